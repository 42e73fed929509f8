# Halves and doubles each tuning number of a learner, and reports what that does to its loss, its
# size and its time: Rscript bench/sensitivity.R [boosting | lcs | policy] [pattern of names].
# It uses no test rows of the field suite.

source("bench/common.R")
source("bench/field-suite.R")

arguments <- commandArgs(TRUE)
learner <- c(arguments, "boosting")[[1]]
defaults <- unlist(jsonlite::fromJSON(RLCS:::engine_tuning()$value)[[learner]])
defaults <- defaults[grepl(c(arguments[-1], "")[[1]], names(defaults))]

set.seed(1)
multiplexer_table <- function(address_bits, rows, noise) {
  states <- rlcs_multiplexer(address_bits, rows)
  bits <- lapply(seq_len(nchar(states$state[[1]])), \(i) substr(states$state, i, i) == "1")
  data.frame(
    stats::setNames(bits, paste0("b", seq_along(bits))),
    y = factor(xor(states$class, runif(rows) < noise))
  )
}
parity <- transform(multiplexer_table(4, 5000, 0), y = factor((b1 + b2 + b3 + b4 + b5) %% 2))
puzzles <- list(multiplexer_table(4, 1400, 0.02), multiplexer_table(5, 8000, 0.05), parity)

tables <- function() {
  training <- lapply(
    field_suite()[c("heloc", "hpc", "bird_strike", "hotel", "diamonds", "visits")],
    \(x) x[!is_test_row(x), ]
  )
  shuffled <- lapply(open_suite()[c("sonar", "vehicle", "soybean")], \(x) x[sample(nrow(x)), ])
  c(training, shuffled)
}

# A trial gives a loss, a number of rules and a time.
table_trial <- function(data, max_rules) {
  function(params) field_score(field_rlcs(max_rules = max_rules, run_params = params), data, 1)
}
state_trial <- function(data) {
  states <- data.frame(
    state = do.call(paste0, lapply(predictors(data), as.integer)),
    class = data$y
  )
  test <- is_test_row(states)
  function(params) {
    set.seed(1)
    cpu <- system.time(model <- rlcs_train_sl(states[!test, ], params))[["user.self"]]
    c(
      mean(predict(model, states[test, ]) != states$class[test]) + 0.01,
      length(model$pop),
      cpu + 0.001
    )
  }
}
maze_trial <- function(name) {
  function(params) {
    set.seed(1)
    maze <- rlcs_maze(name)
    cpu <- system.time(policy <- rlcs_train_rl(maze, 2000, run_params = params))[["user.self"]]
    c(rlcs_evaluate_rl(policy, maze)$mean_steps, length(policy$pop), cpu + 0.001)
  }
}

# The trials that a number can have a say in.
trials_for <- switch(
  learner,
  boosting = local({
    real <- tables()
    function(name) {
      page <- grepl("^(distill|teacher)", name)
      lapply(
        if (startsWith(name, "interactions")) c(puzzles, real[1:2]) else real,
        table_trial,
        if (!page) Inf
      )
    }
  }),
  lcs = function(name) lapply(puzzles, state_trial),
  policy = function(name) lapply(c("woods2", "maze5", "woods14"), maze_trial)
)

changed <- function(name, value) {
  nested <- Reduce(
    \(key, inner) stats::setNames(list(inner), key),
    strsplit(name, ".", fixed = TRUE)[[1]],
    value,
    right = TRUE
  )
  do.call(with_tuning, nested)
}
measure <- function(name, params) sapply(trials_for(name), \(trial) pmax(trial(params), 1e-6))

references <- new.env()
effect <- function(name, factor) {
  group <- sub("\\..*", "", name)
  if (is.null(references[[group]])) {
    references[[group]] <- measure(name, RLCS_hyperparameters())
  }
  value <- defaults[[name]] * factor
  # JSON does not say which numbers are counts, so a whole one stays whole.
  value <- if (defaults[[name]] %% 1 == 0) floor(value) else value
  ratios <- tryCatch(
    measure(name, changed(name, value)) / references[[group]],
    rlcs_error = \(error) NULL
  )
  if (is.null(ratios)) {
    return("refused")
  }
  percent <- 100 *
    (c(apply(ratios, 1, geometric_mean), ratios[1, which.max(abs(log(ratios[1, ])))]) - 1)
  sprintf("%+.1f (%+.0f), %+.0f, %+.0f", percent[[1]], percent[[4]], percent[[2]], percent[[3]])
}

report(
  paste0(
    "Sensitivity of ",
    learner,
    ": % change in loss (on the task most changed), rules and time"
  ),
  lapply(names(defaults), function(name) {
    list(
      number = name,
      default = signif(defaults[[name]], 4),
      halved = effect(name, 0.5),
      doubled = effect(name, 2)
    )
  })
)
