# Where a regression differs from the other kinds of model: it has one score, and no classes.

#' @export
prediction_types.rlcs_regression <- function(model) c("numeric", "response", "score")

#' @export
predicted.rlcs_regression <- function(model, frame, type, session) {
  engine(engine_score(engine_model(model), frame, FALSE, session))
}

#' @export
baseline_lines.rlcs_regression <- function(model) {
  paste0("Start from ", number_text(model$baseline), ", and add each rule that matches.")
}

#' @export
support_text.rlcs_regression <- function(model) sprintf("%d rows", rules_of(model)$match_count)

#' @export
vote_labels.rlcs_regression <- function(model) ifelse(rules_of(model)$weight > 0, "higher", "lower")

#' @export
curve_labels.rlcs_regression <- function(model) c(x = "Steps", y = "R squared")

#' @export
prediction_columns.rlcs_regression <- function(model, rows) list(.pred = predict(model, rows))
