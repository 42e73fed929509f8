# Turns a world into what the engine runs: a grid, or ready-made calls of the world's functions.

# `run$model` is the policy that must fit the world, if there is one.
link_world <- function(world, actions, n_agents, run) {
  needed <- c("get_agent_env", "move_agent_and_get_reward")
  if (
    !(is.list(world) || is.environment(world)) ||
      !all(vapply(needed, function(f) is.function(world[[f]]), NA))
  ) {
    abort(
      "argument",
      "`world` must have the functions `get_agent_env` and `move_agent_and_get_reward`."
    )
  }
  known <- schema_of(run$model)
  actions <- world_actions(actions %||% world[["actions"]], known)
  agents <- check_count(n_agents %||% world[["n_agents"]] %||% 1, most = 1e5, arg = "n_agents")
  built_in <- inherits(world, "rlcs_world")
  if (built_in && (!identical(actions, world$actions) || agents != world$n_agents)) {
    abort("argument", "A built-in world sets its own `actions` and `n_agents`.")
  }
  link <- if (built_in) list(grid = world$get_grid()) else world_calls(world, actions, agents)
  width <- in_world(run, {
    lapply(link$reset, eval)
    state <- world[["get_agent_env"]](1L)
    if (!is_string(state) || !grepl("^[01]+$", state, useBytes = TRUE)) {
      abort("data", "`get_agent_env()` must return one string of 0 and 1, not {describe(state)}.")
    }
    nchar(state)
  })
  labels <- if (is.double(actions)) {
    number_text(actions)
  } else {
    as_utf8(as.character(actions), "`actions`")
  }
  schema <- new_schema(
    "policy",
    "action",
    labels,
    state_encoder(width),
    typeof(actions),
    link$grid$game %||% ""
  )
  if (
    !is.null(known) && !identical(known[c("labels", "encoder")], schema[c("labels", "encoder")])
  ) {
    abort(
      "argument",
      "The policy is for {length(known$encoder$name)}-bit states",
      "and the actions {quoted(known$labels)},",
      "but this world has {width} bits and {quoted(labels)}."
    )
  }
  episodic <- if (built_in) {
    link$grid$game == "maze"
  } else {
    length(link$reset) > 0L && length(link$is_done) > 0L
  }
  c(link, list(schema = schema, agents = agents, episodic = episodic, tour = FALSE))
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
