test_that("running out of memory is an R error, and R goes on", {
  skip_on_cran()
  skip_if_not(Sys.info()[["sysname"]] == "Linux")
  # Ballast fills the address space, and is then let go in steps.
  script <- withr::local_tempfile(
    lines = c(
      "library(RLCS)",
      "set.seed(1)",
      "x <- matrix(runif(2e6), ncol = 10)",
      "y <- factor(sample(40, 2e5, TRUE))",
      "whole <- rlcs(iris[1:4], iris$Species, max_rules = Inf, threads = 1)",
      "wide <- rlcs(x[1:400, ], factor(rep(1:200, 2)), max_rules = Inf, threads = 1,",
      "  run_params = RLCS_hyperparameters(max_rounds = 2))",
      "rows <- iris[rep(1:150, 2000), 1:4]",
      "ballast <- list()",
      "grab <- function() tryCatch(raw(3.4e7), error = function(e) NULL)",
      "while (!is.null(block <- grab())) ballast[[length(ballast) + 1]] <- block",
      "attempt <- function(code) writeLines(tryCatch({code; 'fine'}, error = conditionMessage))",
      "for (freed in c(2, 4, 4)) {",
      "  ballast[seq_len(freed)] <- NULL",
      "  invisible(gc())",
      "  attempt(rlcs(x, y, threads = 2, n_agents = 30))",
      "  attempt(predict(wide, x, type = 'prob', threads = 2))",
      "  attempt(rlcs_explain(whole, rows))",
      "}",
      "rm(ballast)",
      "invisible(gc())",
      "print(mean(predict(rlcs(Species ~ ., iris, threads = 1), iris) == iris$Species) > 0.9)"
    )
  )
  withr::local_envvar(
    R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep),
    R_TESTS = "",
    OPENBLAS_NUM_THREADS = "1"
  )
  command <- paste(
    "ulimit -v 1200000;",
    shQuote(file.path(R.home("bin"), "Rscript")),
    script,
    "2>&1"
  )
  printed <- system(command, intern = TRUE, timeout = 120)
  expect_length(printed, 10)
  expect_match(printed[1:9], "not enough memory|cannot allocate|Threads could not")
  expect_identical(printed[10], "[1] TRUE")
})

test_that("mining many classes and continuing stop when they are told to", {
  x <- seeded(as.data.frame(matrix(runif(4e5), ncol = 10)))
  x$y <- factor(sample(400, nrow(x), TRUE))
  first <- rlcs(V1 ~ V2 + V3, x[1:100, ])
  calls <- alist(
    rlcs_mine(y ~ ., x, max_findings = 1e4),
    rlcs(V1 ~ V2 + V3, x, pre_trained_lcs = first, run_params = endless)
  )
  for (call in calls) {
    setTimeLimit(elapsed = 0.3, transient = TRUE)
    expect_error(eval(call), "time limit")
    setTimeLimit()
  }
})
