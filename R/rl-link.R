# Turns a world into what the engine runs: a grid, or ready-made calls of the world's functions.

# `run$model` is the policy that must fit the world, if there is one.
link_world <- function(world, actions, n_agents, run) {
  check_world(world)
  known <- schema_of(run$model)
  actions <- world_actions(actions %||% world[["actions"]], known)
  agents <- check_count(n_agents %||% world[["n_agents"]] %||% 1, most = 1e5, arg = "n_agents")
  built_in <- inherits(world, "rlcs_world")
  if (built_in && (!identical(actions, world$actions) || agents != world$n_agents)) {
    abort("argument", "A built-in world sets its own `actions` and `n_agents`.")
  }
  calls <- world_calls(world, actions, agents)
  link <- if (built_in) list(grid = world$get_grid()) else calls
  encoder <- in_world(run, {
    lapply(link$reset, eval)
    observation_encoder(eval(calls$sense[[1L]]))
  })
  labels <- if (is.double(actions)) {
    number_text(actions)
  } else {
    as_utf8(as.character(actions), "`actions`")
  }
  schema <- new_schema("policy", "action", labels, encoder, typeof(actions), link$grid$game %||% "")
  if (!is.null(known)) {
    check_fit(known, schema)
  }
  episodic <- if (built_in) link$grid$game == "maze" else length(c(link$reset, link$is_done)) > 0L
  c(link, list(schema = schema, agents = agents, episodic = episodic, tour = FALSE))
}

# What the optional functions of a world get called by mistake, in lower case and without _ or dots.
near_misses <- c(
  is_done = "^(is|has|episode)*(done|over|finished|ended|termina.*)$",
  reset = "^(reset.*|restart)$"
)

check_world <- function(world) {
  has <- function(name) is.function(world[[name]])
  if (
    !(is.list(world) || is.environment(world)) ||
      !has("get_agent_env") ||
      !has("move_agent_and_get_reward")
  ) {
    abort(
      "argument",
      "`world` must have the functions `get_agent_env` and `move_agent_and_get_reward`."
    )
  }
  plain <- function(names) gsub("[^a-z]", "", tolower(names))
  for (name in Filter(Negate(has), names(near_misses))) {
    if (!is.null(world[[name]])) {
      reject(world[[name]], "a function", paste0("world$", name))
    }
    others <- Filter(has, setdiff(names(world), c("", NA)))
    # Two letters that changed places are two edits; a different first letter is another word.
    typo <- utils::adist(plain(others), plain(name))[, 1L] <= 2L &
      startsWith(plain(others), substr(name, 1L, 1L))
    meant <- others[typo | grepl(near_misses[[name]], plain(others))]
    if (length(meant) > 0L) {
      abort("argument", "`world` has {quoted(meant)} but no `{name}`. Is it misspelt?")
    }
  }
}

# The encoder for observations like `seen`. The engine adds the levels and ranges that it meets.
observation_encoder <- function(seen) {
  if (is_string(seen) && grepl("^[01]+$", seen, useBytes = TRUE)) {
    return(state_encoder(nchar(seen)))
  }
  names <- if (is.list(seen) || is.atomic(seen)) names(seen)
  if (length(names) == 0L || any(names %in% c("", NA)) || anyDuplicated(names)) {
    abort(
      "data",
      "`get_agent_env()` must return a list or vector with a different name for each value,",
      "or one string of 0 and 1, not {describe(seen)}."
    )
  }
  values <- lapply(seq_along(seen), function(i) seen[[i]])
  fits <- function(x) is.atomic(x) && length(x) == 1L && (is.factor(x) || !is.object(x))
  unfit <- which(!vapply(values, fits, NA))
  if (length(unfit) > 0L) {
    abort(
      "data",
      "The observation {quoted(names[[unfit[[1]]]])} must be one number, text, factor or logical,",
      "not {.obj_type_friendly {values[[unfit[[1]]]]}}."
    )
  }
  names <- as_utf8(names, "The name of an observation")
  kinds <- unlist(Map(column_kind, values, names))
  kinds[kinds == "logical" & vapply(values, is.na, NA)] <- "empty"
  levels <- lapply(values, function(x) setdiff(trimws(levels(x), whitespace = " "), c("", NA)))
  new_encoder(names, kinds, lapply(levels, as_utf8, "A level of an observation"))
}

reads_bits <- function(schema) schema$encoder$kind[[1L]] == "bit"

check_fit <- function(known, schema) {
  sees <- function(schema) {
    names <- schema$encoder$name
    if (reads_bits(schema)) paste0(length(names), "-bit states") else quoted(names, 20L)
  }
  same <- reads_bits(known) == reads_bits(schema) &&
    setequal(known$encoder$name, schema$encoder$name) &&
    identical(known$labels, schema$labels)
  if (!same) {
    abort(
      "argument",
      "The policy is for {sees(known)} and the actions {quoted(known$labels)},",
      "but this world has {sees(schema)} and {quoted(schema$labels)}."
    )
  }
}

# The `schema` with what the engine has `seen` of each observation.
with_observations <- function(schema, seen) {
  if (!reads_bits(schema)) {
    known <- schema$encoder
    schema$encoder[c("kind", "levels")] <- seen[c("kind", "levels")]
    schema$encoder$missing <- known$missing | seen$missing
    schema$encoder$low <- pmin(known$low, seen$low, na.rm = TRUE)
    schema$encoder$high <- pmax(known$high, seen$high, na.rm = TRUE)
  }
  schema
}

world_actions <- function(actions, known) {
  if (is.null(actions)) {
    return(if (is.null(known)) forage_actions else as.vector(known$labels, known$label_type))
  }
  actions <- as.vector(actions)
  sound <- typeof(actions) %in%
    c("character", "double", "integer", "logical") &&
    length(actions) > 0L
  if (!sound || anyNA(actions) || anyDuplicated(actions)) {
    reject(actions, "a vector of different labels", "actions")
  }
  check_size(0, classes = length(actions))
  unname(actions)
}

world_calls <- function(world, actions, agents) {
  calls <- function(name, ...) {
    f <- world[[name]]
    if (!is.function(f)) {
      return(list())
    }
    arguments <- list(...)
    lapply(seq_len(agents), function(agent) {
      as.call(c(f, if (length(formals(f)) > 0L) agent, arguments))
    })
  }
  list(
    sense = calls("get_agent_env"),
    act = unlist(lapply(actions, function(action) calls("move_agent_and_get_reward", action))),
    is_done = calls("is_done"),
    reset = calls("reset")
  )
}

# Evaluates `code`, and gives any error the model learned so far.
in_world <- function(run, code) {
  tryCatch(code, error = function(error) {
    if (inherits(error, "rlcs_error_model")) {
      stop(error)
    }
    abort(
      "world",
      "The run stopped in the world: {conditionMessage(error)}",
      if (!is.null(run$model)) "\nThis error's `model` element holds the policy so far.",
      fields = list(model = run$model, parent = error)
    )
  })
}
