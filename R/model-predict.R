#' Predict from a model
#'
#' Columns are matched by name and levels by label. A level that training did not see is treated
#' as missing, with a warning. Where scores tie, the first class wins.
#'
#' For a model from [rlcs_train_sl()], probabilities are shares of the vote, and a state that no
#' rule matches gets the commonest class. For a policy, the classes are actions, the scores are
#' expected rewards (`NaN` where no rule matches), and an unmatched state gets the first action.
#'
#' @param object An `rlcs` model.
#' @param newdata Data frame or matrix. For a model of states, a data frame with a `state` column
#'   or a character vector.
#' @param type String: `"class"`, `"prob"`, or `"score"` for the baseline plus the weights of the
#'   matching rules. `NULL` gives the class, or for regression the number.
#' @param threads Whole number, or `NULL` for `getOption("RLCS.threads")` or else all cores.
#' @param ... Must be empty.
#' @return One result for each row: a factor with the training levels, a numeric matrix with a
#'   column for each level, or for regression a numeric vector.
#' @examples
#' model <- rlcs(Species ~ ., iris)
#' predict(model, iris[c(1, 71), ], type = "prob")
#' @importFrom stats predict
#' @export
predict.rlcs <- function(object, newdata, type = NULL, threads = NULL, ...) {
  check_no_dots(...)
  schema <- schema_of(check_model(object))
  types <- switch(
    schema$kind,
    regression = c("numeric", "response", "score"),
    policy = c("class", "score"),
    c("class", "prob", "score")
  )
  type <- check_choice(type %||% types[[1L]], types, "type")
  frame <- model_frame(object, newdata)
  model <- engine_model(object)
  host <- new_host(threads)
  by_class <- function(scores) {
    matrix(scores, ncol = length(schema$labels), byrow = TRUE, dimnames = list(NULL, schema$labels))
  }
  as_class <- function(codes) structure(codes, levels = schema$labels, class = "factor")
  if (schema$kind == "policy") {
    payoffs <- by_class(engine(engine_payoffs(model, frame, host)))
    known <- replace(payoffs, is.na(payoffs), -Inf)
    return(if (type == "score") payoffs else as_class(max.col(known, "first")))
  }
  if (type == "class") {
    return(as_class(engine(engine_classify(model, frame, FALSE, host))))
  }
  scores <- engine(engine_score(model, frame, type == "prob" && schema$kind != "states", host))
  if (schema$kind == "regression") {
    return(scores)
  }
  if (type == "prob" && schema$kind == "states") {
    proportions(by_class(scores), 1L)
  } else {
    by_class(scores)
  }
}
