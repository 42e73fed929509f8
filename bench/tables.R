# Classification on the open suite, beside the peers; and on tasks that played no part in tuning.

source("bench/common.R")

log_loss <- function(model, test, truth) {
  p <- suppressWarnings(predict(
    model,
    test,
    type = if (inherits(model, "rlcs")) "prob" else "response"
  ))
  p <- if (is.matrix(p)) p[, levels(truth)] else cbind(1 - p, p)
  -mean(log(pmax(p[cbind(seq_along(truth), truth)], 1e-15)))
}

measure <- function(name, data) {
  learner <- learners[[name]]
  folds <- fold_ids(data$y)
  rowMeans(vapply(
    1:5,
    function(k) {
      train <- data[folds != k, ]
      test <- data[folds == k, names(data) != "y"]
      truth <- data$y[folds == k]
      set.seed(k)
      time <- seconds(model <- learner$fit(train))
      c(
        accuracy = mean(as.character(learner$predict(model, test)) == truth),
        size = max(learner$size(model), 1),
        ms = 1000 * time,
        log_loss = if (name %in% c("rlcs", "rlcs_whole", "xgboost")) {
          log_loss(model, test, truth)
        } else {
          NA
        },
        conditions = if (name == "rlcs") median(rlcs_rules(model)$n_conditions) else NA
      )
    },
    numeric(5)
  ))
}

compare <- function(title, tasks) {
  results <- sapply(
    tasks,
    function(data) sapply(names(learners), measure, data),
    simplify = "array"
  )
  over_tasks <- function(what, summary) apply(results[what, , ], 1, summary)
  report(
    title,
    data.frame(
      learner = names(learners),
      accuracy = over_tasks("accuracy", mean),
      "log loss" = over_tasks("log_loss", mean),
      "rules or leaves" = over_tasks("size", geometric_mean),
      conditions = over_tasks("conditions", median),
      "fit, ms" = over_tasks("ms", geometric_mean),
      check.names = FALSE
    )
  )
  cells <- sprintf("%.3f, %.0f ms", results["accuracy", , ], results["ms", , ])
  cells <- matrix(cells, length(tasks), byrow = TRUE, dimnames = list(NULL, names(learners)))
  report(
    paste(title, "by task"),
    data.frame(
      task = names(tasks),
      rules = round(results["size", "rlcs", ], 1),
      cells[, colnames(cells) != "rpart"]
    )
  )
}

# Loading a peer is not part of its time.
invisible(lapply(learners, function(learner) learner$fit(open_suite()$iris)))
compare("The open suite", open_suite())

# A fixed sample keeps the larger tasks quick. C5.0 takes no logical columns.
thinned <- function(data) {
  data[] <- lapply(data, function(x) if (is.logical(x)) factor(x) else x)
  data[round(seq(1, nrow(data), length.out = min(nrow(data), 6000))), ]
}
compare(
  "Other tasks",
  lapply(
    list(
      zoo = from_package("Zoo", "mlbench", "type"),
      shuttle = from_package("Shuttle", "mlbench", "Class"),
      stackoverflow = from_package("stackoverflow", "modeldata", "Remote"),
      lending_club = from_package("lending_club", "modeldata", "Class"),
      pd_speech = from_package("pd_speech", "modeldata", "class"),
      oils = from_package("oils", "modeldata", "class"),
      taxi = from_package("taxi", "modeldata", "tip"),
      leaves = from_package("leaf_id_flavia", "modeldata", "species")
    ),
    thinned
  )
)

balanced <- sapply(
  list(rlcs_learner(balance = TRUE), peers$xgboost),
  cross_validate,
  open_suite()$attrition
)
report(
  "Attrition",
  data.frame(
    learner = c("rlcs, balance = TRUE", "xgboost"),
    "balanced accuracy" = balanced["balanced", ],
    check.names = FALSE
  )
)
