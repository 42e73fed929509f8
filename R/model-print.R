#' Print and summarise a model
#'
#' A model from [rlcs()] prints as its baseline and IF ... THEN lines. So does the policy of a
#' built-in world; other policies and models of states print as a table.
#' `summary()` adds the size of the model and its main variables.
#'
#' @param x,object An `rlcs` model or population.
#' @param n Whole number or `Inf`: the most rules to show.
#' @param ... Ignored.
#' @return For states and policies, `print()` returns the whole table as a data frame, invisibly;
#'   otherwise `x`. `summary()` returns a list of class `summary.rlcs` with `model`, `rules` (from
#'   [rlcs_rules()]) and `importance` (from [rlcs_importance()]).
#' @examples
#' summary(rlcs(Species ~ ., iris))
#' head(print(rlcs_train_sl(rlcs_mux6())), 2)
#' @export
print.rlcs <- function(x, n = 40, ...) {
  writeLines(paste("<rlcs>", headline(check_model(x))))
  schema <- schema_of(x)
  if (schema$kind %in% c("states", "policy")) {
    return(print(x$pop, n = n))
  }
  writeLines(baseline_lines(x$baseline, schema))
  print(x$pop, n = n)
  invisible(x)
}

#' @rdname print.rlcs
#' @export
print.rlcs_population <- function(x, n = 40, ...) {
  kind <- schema_of(check_population(x))$kind
  shown <- seq_len(min(check_count(n, least = 0), length(x)))
  table <- switch(kind, states = state_table(x), policy = policy_table(x))
  if (is.null(table)) {
    writeLines(rule_lines(x[shown]))
  } else if (nzchar(schema_of(x)$senses)) {
    writeLines(policy_lines(table[shown, ]))
  } else if (length(shown) > 0L) {
    print(table[shown, ], digits = 3L, right = kind == "states")
  }
  if (length(x) > length(shown)) {
    writeLines(paste0(
      "... and ",
      count_of(length(x) - length(shown), "more rule"),
      "; print(n = Inf) shows all."
    ))
  }
  invisible(table %||% x)
}

#' @export
print.rlcs_rule <- function(x, ...) {
  print(list2DF(unclass(x)), digits = 3L, row.names = FALSE)
  invisible(x)
}

state_table <- function(pop) {
  columns <- c(list(condition = condition_strings(pop)), rule_statistics(pop))
  list2DF(columns[names(columns) != "weight"])
}

count_of <- function(n, noun) {
  paste0(
    format(n, big.mark = ",", scientific = FALSE, decimal.mark = "."),
    " ",
    noun,
    if (n != 1) "s"
  )
}

headline <- function(model) {
  schema <- schema_of(model)
  subject <- switch(
    schema$kind,
    states = paste0("for ", length(schema$encoder$name), "-bit states"),
    policy = "of a policy",
    paste("for", r_name(schema$outcome))
  )
  source <- count_of(model$rows, if (schema$kind == "policy") "step" else "row")
  paste0(count_of(length(model$pop), "rule"), " ", subject, ", from ", source)
}

label_text <- function(labels) {
  plain <- grepl("^[[:alnum:]._-]+$", labels)
  ifelse(plain, labels, encodeString(labels, quote = '"'))
}

baseline_lines <- function(baseline, schema) {
  scores <- paste(label_text(schema$labels), number_text(baseline))
  if (schema$kind == "regression") {
    return(paste0("Start from ", number_text(baseline), ", and add each rule that matches."))
  }
  c(
    "Matching rules add to these scores, and the highest wins:",
    strwrap(toString(scores), indent = 2L, exdent = 2L)
  )
}

rule_lines <- function(pop) {
  rules <- rule_statistics(pop)
  support <- if (schema_of(pop)$kind == "regression") {
    sprintf("%d rows", rules$match_count)
  } else {
    sprintf("right on %d of %d rows", rules$correct_count, rules$match_count)
  }
  vote <- paste0(
    label_text(rules$action),
    ifelse(rules$weight < 0, " ", " +"),
    number_text(rules$weight)
  )
  if_then(condition_strings(pop), vote, support)
}

policy_lines <- function(table) {
  support <- sprintf(
    "reward %.4g, error %.2g, numerosity %d",
    table$reward,
    table$error,
    table$numerosity
  )
  if_then(table$condition, table$action, support)
}

if_then <- function(condition, action, support) {
  number <- format(seq_along(condition))
  sprintf(
    "%s IF %s\n%s THEN %s  (%s)",
    number,
    condition,
    strrep(" ", nchar(number)),
    action,
    support
  )
}

#' @rdname print.rlcs
#' @export
summary.rlcs <- function(object, ...) {
  parts <- list(model = object, rules = rlcs_rules(object), importance = rlcs_importance(object))
  structure(parts, class = "summary.rlcs")
}

#' @export
print.summary.rlcs <- function(x, n = 40, ...) {
  print(x$model, n = n)
  if (nrow(x$rules) > 0L) {
    top <- utils::head(x$importance$variables[x$importance$variables$importance > 0, ], 8L)
    writeLines(c(
      "",
      sprintf(
        "Conditions in a rule: median %g, at most %d.",
        stats::median(x$rules$n_conditions),
        max(x$rules$n_conditions)
      ),
      "Main variables:",
      sprintf("  %s %3.0f%%", format(r_name(top$variable)), 100 * top$importance)
    ))
  }
  invisible(x)
}
