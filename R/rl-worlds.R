#' Built-in worlds
#'
#' Both are grids whose edges wrap. An agent sees its eight neighbours, clockwise from north, as
#' two bits each: `00` empty, `01` an obstacle, `11` food and `10` an enemy. A maze with `Q` or `G`
#' has a third bit, which is 1 for those two. [rlcs_train_rl()] and [rlcs_evaluate_rl()] run a copy
#' of the world in Rust, and leave it unchanged.
#'
#' In a maze, an agent has eight moves and starts on any empty cell. Reaching food pays 1,000 and
#' ends the episode. The named layouts are the classics of the literature on classifier systems.
#'
#' In the forage world, agents move left, right, up or down, without end. Food pays 10 and grows
#' again elsewhere. Walking into an enemy costs 10, and into a wall or another agent 1. Each call
#' draws a new map.
#'
#' @param layout Character vector of rows, in which `*` is empty, `O` and `Q` are obstacles and
#'   `F` and `G` food. Or one of `"woods1"`, `"woods2"`, `"woods14"`, `"maze4"`, `"maze5"` and
#'   `"maze6"`.
#' @param width,height Whole numbers: the size of the map, inside its outer wall.
#' @param food,enemies,walls Numbers from 0 to 1: the share of the map that each takes.
#' @param n_agents Whole number: how many agents share the world.
#' @return An environment of class `rlcs_world` that speaks the protocol of [rlcs_train_rl()], with
#'   the character vector `actions` and the number `n_agents`.
#' @examples
#' maze <- rlcs_maze("maze4")
#' maze
#' maze$get_agent_env(1)
#' maze$move_agent_and_get_reward(1, "north")
#' @export
rlcs_maze <- function(layout) {
  if (is_string(layout) && !grepl("*", layout, fixed = TRUE)) {
    layout <- maze_layouts[[check_choice(tolower(layout), names(maze_layouts), "layout")]]
  }
  if (!is.character(layout) || anyNA(layout) || length(layout) == 0L) {
    reject(layout, "the rows of a maze, or the name of one", "layout")
  }
  layout <- trimws(layout)
  bad <- which(!grepl("^[*OQFG]+$", layout) | nchar(layout) != nchar(layout[[1L]]))
  if (length(bad) > 0L) {
    abort(
      "argument",
      "Row {bad[[1]]} of `layout` must be as long as the first, and hold only *, O, Q, F and G."
    )
  }
  cells <- unlist(strsplit(layout, ""))
  if (!"*" %in% cells || !any(c("F", "G") %in% cells)) {
    abort("argument", "`layout` needs an empty cell (*) and food (F or G).")
  }
  grid_world("maze", cells, nchar(layout[[1L]]), match("*", cells))
}

#' @rdname rlcs_maze
#' @export
rlcs_forage_world <- function(
  width = 20,
  height = 20,
  food = 0.1,
  enemies = 0.05,
  walls = 0.05,
  n_agents = 1
) {
  size <- check_count(width, 2, 2000) * check_count(height, 2, 2000)
  counts <- ceiling(
    size * c(F = check_share(food), E = check_share(enemies), O = check_share(walls))
  )
  if (sum(counts) + check_count(n_agents) > size) {
    abort("argument", "The map has no room for its food, enemies, walls and agents.")
  }
  inner <- matrix(sample(rep(c(names(counts), "*"), c(counts, size - sum(counts)))), width)
  cells <- as.vector(cbind("O", rbind("O", inner, "O"), "O"))
  free <- which(cells == "*")
  grid_world("forage", cells, width + 2, free[sample.int(length(free), n_agents)])
}

directions <- c(
  "north",
  "north-east",
  "east",
  "south-east",
  "south",
  "south-west",
  "west",
  "north-west"
)
forage_actions <- c("left", "right", "up", "down")

# `cells` go row by row, and `agents` are places among them.
grid_world <- function(game, cells, columns, agents) {
  state <- new.env(parent = emptyenv())
  state$grid <- list(
    game = game,
    columns = columns,
    cells = charToRaw(paste(cells, collapse = "")),
    agents = agents
  )
  actions <- if (game == "maze") directions else forage_actions
  step <- function(agent_id, action) {
    agent <- as.integer(check_count(agent_id, most = length(agents)))
    result <- engine(engine_grid_step(
      state$grid,
      agent,
      action,
      if (action != 0L) draw_seed() else 0
    ))
    state$grid[c("cells", "agents")] <- result[c("cells", "agents")]
    result
  }
  world <- list2env(list(
    actions = actions,
    n_agents = length(agents),
    get_agent_env = function(agent_id = 1) step(agent_id, 0L)$state,
    move_agent_and_get_reward = function(agent_id, action) {
      step(agent_id, match(check_choice(action, actions), actions))$reward
    },
    is_done = function(agent_id = 1) step(agent_id, 0L)$done,
    reset = function(agent_id = 1) invisible(step(agent_id, -1L)$state),
    get_world_plot = function() plot_world(state$grid),
    get_grid = function() state$grid
  ))
  # Training runs in Rust, and would not notice a function that had been replaced.
  lockEnvironment(world, bindings = TRUE)
  structure(world, class = "rlcs_world")
}

grid_cells <- function(grid) rawToChar(grid$cells, multiple = TRUE)

#' @export
print.rlcs_world <- function(x, ...) {
  grid <- x$get_grid()
  cells <- matrix(replace(grid_cells(grid), grid$agents, "@"), grid$columns)
  writeLines(c(paste("<rlcs_world>", grid$game), apply(cells, 2L, paste, collapse = "")))
  invisible(x)
}
