test_that("arguments keep the original's order, and print", {
  params <- RLCS_hyperparameters(0.4, 20, 0.1, "roulette", 6, 50, 10, 0.9, 1250)
  expect_equal(params$tournament_pressure, 6)
  expect_equal(params$max_pop_size, 1250)
  expect_output(print(params), "deletion_threshold +0.9")
})

test_that("bad and misspelt settings are errors", {
  expect_error(
    RLCS_hyperparameters(mutation_probability = 5),
    "mutation_probability",
    class = "rlcs_error_argument"
  )
  expect_error(RLCS_hyperparameters(n_epochs = 0), "n_epochs")
  expect_error(RLCS_hyperparameters(n_epocs = 5), "n_epocs")
  expect_error(rlcs_train_sl(rlcs_mux6(), n_agnets = 2), "n_agnets")
  expect_error(rlcs(Species ~ ., iris, max_rlues = 2), "max_rlues")
})

test_that("a changed setting is checked like the constructor's", {
  params <- RLCS_hyperparameters(wildcard_prob = 0.3)
  params$n_epochs <- 5
  params[["wildcard_prob"]] <- NULL
  params[c("rd_trigger", "max_pop_size")] <- list(10, 99)
  expect_identical(params, RLCS_hyperparameters(n_epochs = 5, rd_trigger = 10, max_pop_size = 99))
  expect_identical(modifyList(params, list(n_epochs = 7))$n_epochs, 7)
  expect_error(params$n_epochs <- 0, "n_epochs", class = "rlcs_error_argument")
  expect_error(params$n_epochs <- NULL, "n_epochs")
  expect_error(params$n_epoch <- 3, "`n_epoch`")
  expect_error(params[[99]] <- 3, "without a name")
})

test_that("each setting steers the engine", {
  data <- seeded(rlcs_multiplexer(4, 1200))
  data$class[1:60] <- 1 - data$class[1:60]
  fit <- function(...) {
    seeded(rlcs_train_sl(
      data,
      do.call(RLCS_hyperparameters, modifyList(list(n_epochs = 40), list(...)))
    ))$pop
  }
  changes <- list(
    wildcard_prob = 0.1,
    rd_trigger = 200,
    mutation_probability = 0.5,
    parents_selection_mode = "roulette",
    tournament_pressure = 1,
    n_epochs = 2,
    deletion_threshold = 0.99,
    max_pop_size = 5
  )
  for (name in names(changes)) {
    expect_false(identical(do.call(fit, changes[name]), fit()), label = name)
  }
  for (threshold in list(NULL, 0.8)) {
    capped <- function(...) fit(max_pop_size = 5, deletion_threshold = threshold, ...)
    expect_length(capped(), 5)
    expect_false(identical(capped(deletion_trigger = 1), capped()))
    expect_length(capped(deletion_mode = "roulette"), 5)
    expect_false(identical(capped(deletion_mode = "roulette"), capped()))
  }
  events <- function(...) max(rlcs_train_sl(data, RLCS_hyperparameters(...))$curve$step)
  expect_lte(events(n_epochs = 5), 5 * 1200 / 25)
  expect_equal(events(n_epochs = 100, early_stopping = FALSE), 100 * 1200 / 25)

  whole <- function(...) {
    seeded(rlcs(Species ~ ., iris, max_rules = Inf, run_params = RLCS_hyperparameters(...)))
  }
  expect_equal(max(whole(max_rounds = 300, early_stopping = FALSE)$curve$step), 300)
  expect_false(identical(whole(learning_rate = 0.05)$pop, whole()$pop))
})
