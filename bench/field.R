# The field suite beside LightGBM and CatBoost: three seeds, one thread, CPU time.
# CatBoost takes five minutes a seed. `Rscript bench/field.R quick` leaves it out.

source("bench/common.R")
source("bench/field-suite.R")

tasks <- field_suite()
learners <- list(
  lightgbm = field_lightgbm,
  rlcs = field_rlcs(),
  rlcs_whole = field_rlcs(max_rules = Inf),
  "rlcs_whole, 300 rounds" = field_rlcs(
    max_rules = Inf,
    run_params = RLCS_hyperparameters(max_rounds = 300)
  ),
  catboost = if (!"quick" %in% commandArgs(TRUE)) field_catboost
)
learners <- Filter(Negate(is.null), learners)

if (!is.null(tasks)) {
  # Loading a peer is not part of its time.
  invisible(lapply(learners, field_score, head(tasks$visits, 200), 1))
  one_seed <- function(seed) {
    sapply(tasks, \(data) sapply(learners, field_score, data, seed), simplify = "array")
  }
  # Measures by learner, task and seed.
  results <- sapply(1:3, one_seed, simplify = "array")
  relative <- sweep(results, c(1, 3, 4), results[, "lightgbm", , ], "/")
  by_seed <- apply(relative["loss", , , ], c(1, 3), geometric_mean)
  loss <- apply(relative["loss", , , ], 1:2, mean)
  means <- apply(results, 1:3, mean)
  time <- sweep(means["cpu", , ], 2, means["cpu", "lightgbm", ], "/")
  report(
    "The field suite",
    data.frame(
      learner = names(learners),
      "loss over LightGBM's" = rowMeans(by_seed),
      "range over seeds" = sprintf("%.3f to %.3f", apply(by_seed, 1, min), apply(by_seed, 1, max)),
      "worst task" = apply(loss, 1, max),
      rules = round(apply(means["rules", , ], 1, geometric_mean), 1),
      "fit, s" = apply(means["cpu", , ], 1, geometric_mean),
      "time over LightGBM's" = apply(time, 1, geometric_mean),
      check.names = FALSE
    )
  )
  cells <- matrix(sprintf("%.3f, %.2fx", t(loss), t(time)), length(tasks))
  colnames(cells) <- names(learners)
  report(
    "Loss and time over LightGBM's, by task",
    data.frame(
      task = names(tasks),
      "lightgbm, s" = means["cpu", "lightgbm", ],
      rules = round(means["rules", "rlcs", ], 1),
      cells[, -1],
      check.names = FALSE
    )
  )
}
