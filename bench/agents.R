# What teams of agents do to accuracy, size and time; and what a second thread buys.

source("bench/common.R")

teams <- list(
  "one agent" = list(),
  "best of 8" = list(n_agents = 8, merge_best_n = 1),
  "best of 8, on validation rows" = list(n_agents = 8, merge_best_n = 1, use_validation = TRUE),
  "best 4 of 8, merged" = list(n_agents = 8, merge_best_n = 4),
  "8 merged" = list(n_agents = 8, merge_best_n = 8),
  "8 merged, 2 generations" = list(n_agents = 8, merge_best_n = 8, second_evolution_iterations = 2),
  "8, rows split" = list(n_agents = 8, split_horizontal = TRUE),
  "8, columns split" = list(n_agents = 8, split_columns = TRUE)
)

suite <- open_suite()
suite_row <- function(name, team) {
  results <- sapply(
    suite,
    cross_validate,
    learner = do.call(rlcs_learner, c(team, max_rules = Inf))
  )
  list(
    team = name,
    accuracy = mean(results["accuracy", ]),
    rules = round(geometric_mean(results["size", ])),
    "fit, ms" = 1000 * geometric_mean(results["cpu", ])
  )
}
report("The open suite, max_rules = Inf", Map(suite_row, names(teams), teams))

# The gain of a merge is as small as the luck of one seed, so it is measured over several.
mean_accuracy <- function(seed, n_agents) {
  learner <- rlcs_learner(max_rules = Inf, n_agents = n_agents, threads = 2)
  fit <- learner$fit
  learner$fit <- function(train) {
    set.seed(sample.int(1e6, 1) + seed)
    fit(train)
  }
  mean(sapply(suite, cross_validate, learner = learner)["accuracy", ])
}
report(
  "Mean accuracy on other seeds",
  lapply(1:4, function(seed) {
    list(seed = seed, "one agent" = mean_accuracy(seed, 1), "8 merged" = mean_accuracy(seed, 8))
  })
)

digits_row <- function(name, team) {
  results <- vapply(
    1:20,
    function(seed) {
      set.seed(seed)
      rows <- sample(nrow(mnist_bin01_49b), 800)
      time <- seconds(model <- do.call(rlcs_train_sl, c(list(mnist_bin01_49b[rows, ]), team)))
      test <- mnist_bin01_49b[-rows, ]
      c(
        accuracy = mean(rlcs_predict_sl(test, model) == test$class),
        rules = length(model$pop),
        "fit, ms" = 1000 * time
      )
    },
    numeric(3)
  )
  c(team = name, as.list(rowMeans(results)))
}
report("MNIST 0/1, 800 rows, rlcs_train_sl()", Map(digits_row, names(teams), teams))

threads_row <- function(name, work) {
  # Taken in turns, so that a drift of the machine hits both alike.
  times <- apply(replicate(7, c(seconds(work(1)), seconds(work(2)))), 1, median)
  list(
    work = name,
    "1 thread, s" = times[[1]],
    "2 threads, s" = times[[2]],
    ratio = times[[1]] / times[[2]]
  )
}
fit_letter <- function(threads, ...) {
  set.seed(1)
  rlcs(y ~ ., suite$letter, threads = threads, ...)
}
page <- fit_letter(2)
whole <- fit_letter(2, max_rules = Inf)
million <- list2DF(lapply(suite$letter, rep, 50))
report(
  "Two threads",
  list(
    threads_row("fit letter", fit_letter),
    threads_row("fit letter, max_rules = Inf", \(threads) fit_letter(threads, max_rules = Inf)),
    threads_row("predict a million rows", \(threads) predict(page, million, threads = threads)),
    threads_row("the same, max_rules = Inf", \(threads) predict(whole, million, threads = threads))
  )
)
