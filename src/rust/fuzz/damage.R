# Records the engine calls that real work makes, and replays them with the fuzzer's edits.

library(RLCS)
set.seed(1)

calls <- list()
routines <- c(
  "classify",
  "score",
  "payoffs",
  "matches",
  "clauses",
  "patterns",
  "importance",
  "write_json",
  "continue",
  "train",
  "merge",
  "mine",
  "train_rl",
  "evaluate_rl"
)
record <- function(name) {
  routine <- getFromNamespace(paste0("engine_", name), "RLCS")
  recorder <- function(...) {
    calls[[length(calls) + 1]] <<- list(name, ...)
    routine(...)
  }
  utils::assignInNamespace(paste0("engine_", name), recorder, "RLCS")
}
invisible(lapply(routines, record))

rows <- transform(iris[seq(1, 150, 5), ], wide = replace(Sepal.Width > 3, 1:3, NA))
quick <- RLCS_hyperparameters(n_epochs = 20, max_rounds = 10)
states <- rlcs_train_sl(rlcs_mux6(), quick)
states <- rlcs_train_sl(rlcs_mux6(), quick, states, n_agents = 2, split_horizontal = TRUE)
invisible(list(
  rlcs_predict_sl(rlcs_mux6(), states),
  states$pop[[1]],
  rlcs_compact(states, rlcs_mux6(), 4)
))
for (formula in c(Species ~ ., Petal.Width ~ .)) {
  model <- rlcs(
    formula,
    rows,
    run_params = quick,
    pre_trained_lcs = rlcs(formula, rows, run_params = quick)
  )
  invisible(list(
    predict(model, rows),
    rlcs_explain(model, rows),
    summary(model),
    rlcs_compact(model, rows, 2)
  ))
  rlcs_mine(formula, rows, max_findings = 2)
  rlcs_write_json(model, tempfile())
}
maze <- rlcs_maze("woods1")
policy <- rlcs_train_rl(maze, 100, pre_trained_lcs = rlcs_train_rl(maze, 100))
invisible(list(
  rlcs_evaluate_rl(policy, maze, max_steps = 5),
  predict(policy, maze$get_agent_env(1))
))

# The paths to all parts of `x` that a user's data or model can reach.
paths <- function(x, path = integer()) {
  settings <- is.list(x) && any(c("seed", "params") %in% names(x))
  if (settings || (length(path) == 1 && !is.list(x))) {
    return(list())
  }
  inner <- if (is.list(x)) lapply(seq_along(x), function(i) paths(x[[i]], c(path, i)))
  c(if (length(path) > 0) list(path), unlist(inner, recursive = FALSE))
}
targets <- lapply(calls, paths)

numbers <- c(
  0,
  1,
  2,
  -1,
  3,
  126,
  127,
  128,
  255,
  1000,
  0.5,
  1e-300,
  1e308,
  -1e308,
  Inf,
  -Inf,
  NaN,
  NA,
  2^31 - 1
)

edited <- function(x, how, place, value) {
  at <- place %% max(length(x), 1) + 1
  number <- numbers[[value %% length(numbers) + 1]]
  like <- if (is.character(x)) {
    c("", "_", "factor", "number", "0101", "\xff", NA)[[value %% 7 + 1]]
  } else {
    number
  }
  switch(
    how %% 8 + 1,
    replace(x, at, as.vector(like, typeof(x))),
    replace(x, at, as.vector(value, typeof(x))),
    replace(x, TRUE, as.vector(like, typeof(x))),
    x[-at],
    c(x, x[at]),
    x[0],
    rev(x),
    list(NULL, number, "a", list(), list(x), NA)[[place %% 6 + 1]]
  )
}

edit_at <- function(x, path, edit) {
  if (length(path) == 0) {
    return(edited(x, edit[[2]], edit[[3]], edit[[4]]))
  }
  x <- unclass(x)
  replace(x, path[[1]], list(edit_at(x[[path[[1]]]], path[-1], edit)))
}

damaged_call <- function(bytes) {
  bytes <- c(as.integer(bytes), 0L)
  chosen <- bytes[[1]] %% length(calls) + 1
  call <- calls[[chosen]]
  edits <- matrix(bytes[1 + seq_len(min((length(bytes) - 1) %/% 4, 6) * 4)], 4)
  for (edit in asplit(edits, 2)) {
    path <- targets[[chosen]][[edit[[1]] %% length(targets[[chosen]]) + 1]]
    # An earlier edit may have removed this part.
    call <- tryCatch(suppressWarnings(edit_at(call, path, edit)), error = function(error) call)
  }
  call
}
