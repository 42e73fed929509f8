#' @rdname rlcs_classifier
#' @export
rlcs_mlr3 <- function(type = "classif") {
  need("mlr3")
  classify <- check_choice(type, c("classif", "regr")) == "classif"
  # R6 defines these inside methods.
  self <- super <- private <- NULL
  initialize <- function() {
    super$initialize(
      id = paste0(type, ".rlcs"),
      param_set = paradox::ps(
        max_rules = paradox::p_int(1L, special_vals = list(Inf), tags = "train"),
        n_agents = paradox::p_int(1L, tags = "train"),
        balance = paradox::p_lgl(tags = "train"),
        threads = paradox::p_int(1L, tags = c("train", "threads"))
      ),
      predict_types = c("response", if (classify) "prob"),
      feature_types = intersect(
        c("logical", "integer", "numeric", "character", "factor", "ordered", "POSIXct", "Date"),
        mlr3::mlr_reflections$task_feature_types
      ),
      properties = c(
        "weights",
        "missings",
        "importance",
        "selected_features",
        if (classify) c("twoclass", "multiclass")
      ),
      packages = "RLCS",
      label = "Learning classifier system"
    )
  }
  importance <- function() {
    variables <- rlcs_importance(self$model)$variables
    stats::setNames(variables$importance, variables$variable)
  }
  train <- function(task) {
    rows <- list(
      task$data(cols = task$feature_names),
      task$truth(),
      weights = private$.get_weights(task)
    )
    settings <- self$param_set$get_values(tags = "train")
    do.call(rlcs, c(rows, settings, task = if (classify) "classification" else "regression"))
  }
  predict_task <- function(task) {
    rows <- task$data(cols = task$feature_names)
    type <- if (self$predict_type == "prob") "prob"
    stats::setNames(list(predict(self$model, rows, type = type)), self$predict_type)
  }
  R6::R6Class(
    "LearnerRLCS",
    inherit = if (classify) mlr3::LearnerClassif else mlr3::LearnerRegr,
    public = list(initialize = initialize, importance = importance, selected_features = function() {
      used_variables(self$model)
    }),
    private = list(.train = train, .predict = predict_task)
  )$new()
}
