# Regression on public data sets: RMSE over five folds, beside the peers.

source("bench/common.R")

task <- function(name, package, outcome, transform = identity) {
  env <- new.env()
  utils::data(list = name, package = package, envir = env)
  data <- as.data.frame(env[[name]])
  cbind(data[names(data) != outcome], y = transform(data[[outcome]]))
}

tasks <- list(
  concrete = task("concrete", "modeldata", "compressive_strength"),
  "ames (log10)" = task("ames", "modeldata", "Sale_Price", log10),
  Sacramento = task("Sacramento", "modeldata", "price"),
  BostonHousing = task("BostonHousing", "mlbench", "medv"),
  deliveries = task("deliveries", "modeldata", "time_to_delivery")
)

learners$c50_rules <- NULL
learners$rpart$predict <- learners$xgboost$predict <- function(model, test) predict(model, test)

measure <- function(learner, data) {
  set.seed(1)
  folds <- sample(rep_len(1:5, nrow(data)))
  rowMeans(vapply(
    1:5,
    function(k) {
      set.seed(k)
      time <- seconds(model <- learner$fit(data[folds != k, ]))
      errors <- learner$predict(model, data[folds == k, names(data) != "y"]) - data$y[folds == k]
      c(rmse = sqrt(mean(errors^2)), ms = 1000 * time)
    },
    numeric(2)
  ))
}

invisible(lapply(learners, function(learner) learner$fit(tasks$concrete)))
results <- sapply(tasks, function(data) sapply(learners, measure, data), simplify = "array")
rmse <- t(results["rmse", , ])
ratio <- rmse[, "rlcs_whole"] / pmin(rmse[, "ranger"], rmse[, "xgboost"])
report(
  "RMSE",
  data.frame(task = names(tasks), rmse, "whole / better peer" = ratio, check.names = FALSE)
)
report("Fit, ms", data.frame(task = names(tasks), round(t(results["ms", , ]))))
