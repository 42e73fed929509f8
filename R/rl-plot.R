# Built-in worlds, and a policy drawn on one.

grid_places <- function(grid, places) {
  data.frame(x = (places - 1) %% grid$columns, y = -((places - 1) %/% grid$columns))
}

plot_grid <- function(grid) {
  kinds <- c("*" = "space", O = "obstacle", Q = "obstacle", F = "food", G = "food", E = "enemy")
  cells <- data.frame(
    grid_places(grid, seq_along(grid$cells)),
    kind = unname(kinds[grid_cells(grid)])
  )
  canvas(cells, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$kind), colour = "white") +
    ggplot2::scale_fill_manual(
      values = c(space = "grey94", obstacle = "grey45", food = "#5aae61", enemy = warm)
    ) +
    ggplot2::coord_equal() +
    ggplot2::labs(x = NULL, y = NULL, fill = NULL) +
    no_grid(axis.text = ggplot2::element_blank())
}

plot_world <- function(grid) {
  plot_grid(grid) +
    ggplot2::geom_point(data = grid_places(grid, grid$agents), colour = ink, size = 3)
}

world_picture <- function(world) {
  if (is.atomic(world) || !is.function(world[["get_world_plot"]])) {
    reject(world, "a world with a function `get_world_plot`", "world")
  }
  world[["get_world_plot"]]()
}

plot_policy <- function(model, world) {
  if (!inherits(world, "rlcs_world")) {
    reject(world, "a world from rlcs_maze() or rlcs_forage_world()", "world")
  }
  grid <- link_world(world, NULL, NULL, list(model = model))$grid
  free <- which(grid_cells(grid) == "*")
  look <- function(place) engine(engine_grid_step(replace(grid, "agents", place), 1L, 0L, 0))$state
  moves <- as.character(predict(model, vapply(free, look, "")))
  headings <- c(stats::setNames(0:7, directions), stats::setNames(c(6, 2, 0, 4), forage_actions))
  angle <- unname(headings[moves]) * pi / 4
  arrows <- data.frame(grid_places(grid, free), dx = 0.33 * sin(angle), dy = 0.33 * cos(angle))
  plot_grid(grid) +
    ggplot2::geom_segment(
      ggplot2::aes(
        .data$x - .data$dx,
        .data$y - .data$dy,
        xend = .data$x + .data$dx,
        yend = .data$y + .data$dy
      ),
      arrows,
      colour = ink,
      arrow = ggplot2::arrow(
        length = ggplot2::unit(0.22 / max(grid$columns, length(grid$cells) / grid$columns), "npc")
      )
    ) +
    ggplot2::labs(title = headline(model))
}
