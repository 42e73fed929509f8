#' Explain predictions
#'
#' Lists what goes into each row's scores: the baseline, and every rule that matches the row.
#' The contributions for a row and an action add up to `predict(type = "score")`.
#'
#' @param model An `rlcs` model. For a policy, each row gets the rule that decides it, with its
#'   `reward` in place of `contribution`.
#' @param newdata Data frame or matrix, as for [predict()][predict.rlcs].
#' @return A data frame with the integers `row` and `rule_id` (an index into `model$pop`, or `NA`
#'   for the baseline), the strings `rule` and `action`, and the number `contribution`.
#' @examples
#' model <- rlcs(Species ~ ., iris)
#' rlcs_explain(model, iris[71, ])
#' @export
rlcs_explain <- function(model, newdata) {
  model <- check_model(model)
  explained(model, model_frame(model, newdata))
}

explained <- function(model, frame) UseMethod("explained")

#' @export
explained.rlcs <- function(model, frame) {
  labels <- schema_of(check_model(model, supervised))$labels
  pairs <- match_pairs(model, frame)
  used <- which(tabulate(pairs$rule, length(rules_of(model))) > 0L)
  # A row's entries are places in a list of the baselines and then the rules.
  text <- c(rep("baseline", length(labels)), character(length(rules_of(model))))
  text[length(labels) + used] <- rule_code(bare_model(rules_of(model)[used]))$code
  row <- c(rep(seq_len(frame$rows), each = length(labels)), pairs$row)
  by_row <- order(row)
  entry <- c(rep(seq_along(labels), frame$rows), length(labels) + pairs$rule)[by_row]
  list2DF(list(
    row = row[by_row],
    rule_id = c(rep(NA, length(labels)), seq_along(rules_of(model)))[entry],
    rule = text[entry],
    action = c(labels, labels[rules_of(model)$action])[entry],
    contribution = c(rep(model$baseline, frame$rows), pairs$vote)[by_row]
  ))
}

#' Which variables matter, alone and in pairs
#'
#' A rule's influence is the standard deviation of its vote over the training rows. It is shared
#' evenly among the rule's variables, and among its pairs of them.
#'
#' @param model An `rlcs` model.
#' @return A list of two data frames, most important first. `variables` has the string `variable`
#'   and the number `importance`. `pairs` has `variable1`, `variable2` and `importance`. Both are
#'   shares of the influence of all rules.
#' @examples
#' rlcs_importance(rlcs(Species ~ ., iris, max_rules = Inf))
#' @export
rlcs_importance <- function(model) {
  model <- check_model(model)
  names <- schema_of(model)$encoder$name
  found <- engine(engine_importance(engine_model(model), as.double(model$rows)))
  total <- max(sum(found$variables), .Machine$double.xmin)
  ranked <- function(...) {
    columns <- list(...)
    list2DF(lapply(columns, `[`, order(-columns$importance)))
  }
  list(
    variables = ranked(variable = names, importance = found$variables / total),
    pairs = ranked(
      variable1 = names[found$first],
      variable2 = names[found$second],
      importance = found$pairs / total
    )
  )
}
