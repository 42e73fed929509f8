noisy_states <- function() {
  data <- seeded(rlcs_multiplexer(4, 500))
  data$class[1:50] <- 1 - data$class[1:50]
  data
}

local_cluster <- function(env = parent.frame()) {
  withr::local_envvar(
    R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep),
    R_TESTS = "",
    .local_envir = env
  )
  cluster <- parallel::makeCluster(2, master = "127.0.0.1")
  withr::defer(
    for (i in 1:2) {
      try(parallel::stopCluster(cluster[i]), silent = TRUE)
    },
    env
  )
  cluster
}

teams <- list(
  list(n_agents = 3, merge_best_n = 2, use_validation = TRUE, second_evolution_iterations = 2),
  list(n_agents = 3, split_horizontal = TRUE),
  list(n_agents = 3, split_columns = TRUE)
)

test_that("one seed gives one model on any number of threads, and on a cluster", {
  cluster <- local_cluster()
  table <- awkward_table(400)
  states <- noisy_states()
  for (team in teams) {
    fit <- function(...) {
      seeded(list(
        do.call(rlcs, c(list(y ~ . - amount, table, ...), team)),
        do.call(rlcs_train_sl, c(list(states, ...), team))
      ))
    }
    alone <- fit(threads = 1)
    expect_identical(fit(threads = 2), alone)
    expect_identical(fit(threads = 8), alone)
    expect_identical(fit(cluster = cluster), alone)
  }
})

test_that("a mirai cluster gives the same model", {
  skip_if_not_installed("mirai")
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = "")
  cluster <- mirai::make_cluster(2)
  withr::defer(mirai::stop_cluster(cluster))
  fit <- function(...) seeded(rlcs(Species ~ ., iris, n_agents = 3, ...))
  expect_identical(fit(cluster = cluster), fit())
})

test_that("with a row split, a worker is sent only its share", {
  sent <- function(...) {
    plan <- agent_plan(n_agents = 4, ..., run_params = RLCS_hyperparameters(), weighted = FALSE)
    plan$cluster <- function(parcels) stop(max(lengths(parcels)))
    examples <- state_examples(rlcs_mux11(), "data")
    schema <- new_schema("states", "class", examples$labels, state_encoder(11))
    as.double(tryCatch(train(examples, schema, NULL, plan, 1, FALSE), error = conditionMessage))
  }
  expect_lt(sent(split_horizontal = TRUE), 0.3 * sent())
})

test_that("a merge is recounted on all rows, and capped", {
  data <- noisy_states()
  table <- rule_table(rlcs_train_sl(
    data,
    n_agents = 4,
    split_horizontal = TRUE,
    max_pop_size_parallel = 20
  ))
  expect_lte(nrow(table), 20)
  expect_equal(
    table$match_count,
    vapply(table$condition, function(p) sum(pattern_matches(p, data$state)), 1, USE.NAMES = FALSE)
  )
})

test_that("later generations take their own settings", {
  later <- RLCS_hyperparameters(max_pop_size = 4)
  model <- rlcs_train_sl(
    rlcs_mux11(),
    second_evolution_iterations = 2,
    second_evolution_run_params = later
  )
  expect_length(model$pop, 4)
})

test_that("rlcs_merge() joins models that were trained apart", {
  data <- rlcs_mux11()
  halves <- seeded(lapply(split(data, sample(2, 2048, TRUE)), rlcs_train_sl))
  expect_equal(rule_table(rlcs_merge(halves, data))$correct_count, rep(128, 16))

  expect_error(rlcs_merge(list(halves[[1]], rlcs_train_sl(rlcs_mux6())), data), "different")
})

additive_table <- function(rows) {
  data <- as.data.frame(matrix(runif(rows * 4), rows))
  transform(data, y = 1000 + rowSums(sin(3 * data)) + rnorm(rows, sd = 0.05))
}

r_squared <- function(model, data) 1 - mean((predict(model, data) - data$y)^2) / var(data$y)

test_that("a split by rows or columns loses nothing on effects that add up", {
  train <- seeded(additive_table(600))
  test <- additive_table(1000)
  fit <- function(...) r_squared(rlcs(y ~ ., train, max_rules = Inf, ...), test)
  alone <- fit()
  expect_gt(fit(n_agents = 2, split_columns = TRUE), alone - 0.01)
  expect_gt(fit(n_agents = 8, split_horizontal = TRUE), alone - 0.01)
})

test_that("merged models may have their own variables, ranges, levels and classes", {
  data <- seeded(additive_table(600))
  parts <- list(rlcs(y ~ V1 + V2, data[data$V1 < 0.5, ]), rlcs(y ~ V3 + V4, data[data$V1 > 0.5, ]))
  expect_gt(r_squared(rlcs_merge(parts, data), additive_table(1000)), 0.95)

  shops <- data.frame(shop = sample(letters[1:6], 600, TRUE), z = runif(600))
  shops$y <- ifelse(shops$z > 0.5, "big", ifelse(shops$shop < "d", "west", "east"))
  sites <- lapply(split(shops, shops$shop < "d"), function(site) rlcs(y ~ ., site))
  merged <- rlcs_merge(sites, shops, max_rules = NULL)
  expect_equal(as.character(predict(merged, shops)), shops$y)
  expect_lte(length(merged$pop), 6)
})

test_that("a merge on few rows keeps what the models learned from many", {
  models <- seeded(replicate(2, rlcs(y ~ ., additive_table(1000)), simplify = FALSE))
  test <- additive_table(1000)
  expect_gt(r_squared(rlcs_merge(models, test[1:30, ]), test), r_squared(models[[1]], test) - 0.02)
})

test_that("rlcs_compact() keeps the rules of states that the vote needs most", {
  data <- noisy_states()
  model <- rlcs_train_sl(data, RLCS_hyperparameters(deletion_threshold = 0.75))
  small <- rlcs_compact(model, data, 12)
  expect_lte(length(small$pop), 12)
  expect_gt(mean(rlcs_predict_sl(data, small) == data$class), 0.65)
  expect_in(rule_table(small)$condition, c(rule_table(model)$condition, strrep("#", 20)))
})

test_that("a time limit stops training, and the next call works", {
  stopped <- function(code) {
    on.exit(setTimeLimit())
    setTimeLimit(elapsed = 0.3, transient = TRUE)
    tryCatch(code, error = conditionMessage)
  }
  expect_match(stopped(rlcs_train_sl(noisy_states(), endless, n_agents = 2)), "time limit")
  expect_match(stopped(rlcs(y ~ ., awkward_table(500), run_params = endless)), "time limit")
  expect_match(stopped(rlcs_train_rl(rlcs_maze("maze5"), 2e9)), "time limit")
  expect_length(rlcs_train_sl(rlcs_mux6())$pop, 8)
})

test_that("Ctrl-C is an interrupt, and leaves no thread behind", {
  skip_if_not(dir.exists("/proc/self/task"))
  printed <- in_new_process(c(
    "threads <- length(dir('/proc/self/task'))",
    "params <- RLCS_hyperparameters(early_stopping = FALSE, max_rounds = 1e9)",
    "system(sprintf('(sleep 0.5; kill -INT %d)', Sys.getpid()), wait = FALSE)",
    "fit <- function() rlcs(mpg ~ ., mtcars, n_agents = 8, run_params = params)",
    "tryCatch(fit(), interrupt = function(i) writeLines('stopped'))",
    "Sys.sleep(0.1)",
    "writeLines(format(length(dir('/proc/self/task')) - threads))"
  ))
  expect_equal(printed, c("stopped", "0"))
})

test_that("a worker killed in mid-run is a clear error", {
  skip_on_os("windows")
  cluster <- local_cluster()
  workers <- unlist(parallel::clusterCall(cluster, Sys.getpid))
  withr::defer(tools::pskill(workers, tools::SIGKILL))
  system(sprintf("(sleep 0.5; kill -KILL %d)", workers[[1]]), wait = FALSE)
  expect_error(
    rlcs_train_sl(noisy_states(), endless, n_agents = 2, cluster = cluster),
    class = "rlcs_error_cluster"
  )
})

test_that("answers left over from an interrupted call are never used", {
  cluster <- local_cluster()
  for (node in cluster) {
    serialize(
      list(type = "EXEC", data = list(fun = list, args = list(), return = TRUE, tag = NULL)),
      node$con
    )
  }
  expect_error(rlcs_train_sl(rlcs_mux6(), n_agents = 2, cluster = cluster), "earlier call")
})

test_that("training works in forked children after the parent has trained", {
  skip_on_os("windows")
  data <- awkward_table(500)
  fit <- function(seed) seeded(rlcs(y ~ . - amount, data, threads = 2), seed)
  expected <- lapply(1:2, fit)
  expect_identical(parallel::mclapply(1:2, fit, mc.cores = 2), expected)
})
