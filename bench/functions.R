# Every function that users call, on a small, a tall and a wide table; and predict() beside xgboost.

source("bench/common.R")

time_functions <- function(rows, columns) {
  set.seed(1)
  data <- mixed_table(rows, columns)
  page <- rlcs(y ~ ., data)
  whole <- rlcs(y ~ ., data, max_rules = Inf)
  stone <- rlcs_rosetta_stone(data, "y")
  few <- head(stone$model, 10000)
  states <- rlcs_train_sl(few)
  path <- tempfile()
  calls <- alist(
    rlcs(y ~ ., data),
    rlcs(y ~ ., data, max_rules = Inf),
    rlcs(x1 ~ ., data),
    rlcs_compact(whole, data, 10),
    rlcs_merge(list(whole, page), data),
    rlcs_mine(y ~ ., data),
    predict(page, data),
    predict(whole, data, type = "prob"),
    rlcs_explain(page, data),
    augment(page, data),
    rlcs_rules(whole),
    rlcs_importance(whole),
    capture.output(summary(whole)),
    as.list(whole$pop),
    rlcs_to_sql(whole),
    rlcs_write_json(whole, path),
    rlcs_read_json(path),
    rlcs_rosetta_stone(data, "y"),
    predict(stone, data),
    rlcs_train_sl(few),
    rlcs_predict_sl(stone$model, states),
    get_match_set(few$state[[1]], states),
    reverse_match_set(states$pop[[1]], stone$model),
    rlcs_rosetta_decode_rule(states$pop[[1]], stone)
  )
  here <- environment()
  times <- vapply(calls, function(call) median_seconds(\() eval(call, here), 3), 0)
  stats::setNames(signif(1000 * times, 2), paste0("`", vapply(calls, deparse1, ""), "`"))
}

times <- cbind(
  "200 x 10" = time_functions(200, 10),
  "200,000 x 20" = time_functions(2e5, 20),
  "1,000 x 2,000" = time_functions(1000, 2000)
)
report("Milliseconds", data.frame(call = rownames(times), times, check.names = FALSE))

prediction_row <- function(name, data) {
  set.seed(1)
  models <- lapply(learners[c("rlcs", "rlcs_whole", "xgboost")], function(learner) {
    learner$fit(data)
  })
  many <- list2DF(lapply(data[names(data) != "y"], `[`, sample(nrow(data), 2e5, TRUE)))
  one <- many[1, ]
  bulk <- vapply(
    models,
    function(model) 1000 * median_seconds(\() predict(model, many, type = "class"), 3),
    0
  )
  single <- vapply(
    models,
    function(model) 1000 * median_seconds(\() predict(model, one, type = "class"), 200),
    0
  )
  c(task = name, as.list(signif(bulk, 3)), "one row" = paste(signif(single, 2), collapse = " / "))
}
tasks <- open_suite()[c(
  "iris",
  "attrition",
  "credit",
  "churn",
  "cells",
  "dna",
  "satellite",
  "letter"
)]
report("predict() on 200,000 rows, ms", Map(prediction_row, names(tasks), tasks))

load_time <- function() {
  as.double(system2(
    "Rscript",
    c("-e", shQuote("cat(system.time(library(RLCS))[[3]])")),
    stdout = TRUE
  ))
}
report("Loading", list(list("library(RLCS), s" = median(replicate(5, load_time())))))
