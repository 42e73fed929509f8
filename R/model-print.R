#' Print and summarise a model
#'
#' A model from [rlcs()] prints as its baseline and IF ... THEN lines. A policy prints as its
#' decision list, and a model of states as a table.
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
  model <- check_model(x)
  write_text(c(paste("<rlcs>", headline(model)), baseline_lines(model), lack_of_rules(model)))
  invisible(print_first(model, n) %||% x)
}

#' @rdname print.rlcs
#' @export
print.rlcs_population <- function(x, n = 40, ...) {
  invisible(print_first(bare_model(table_of(x)), n) %||% x)
}

print_first <- function(model, n) {
  count <- length(rules_of(model))
  shown <- min(check_count(n, least = 0), count)
  table <- print_rules(model, seq_len(shown))
  if (count > shown) {
    writeLines(paste0(
      "... and ",
      count_of(count - shown, "more rule"),
      "; print(n = Inf) shows all."
    ))
  }
  table
}

# Prints the rules numbered `shown`. Kinds that print a table return all of it.
print_rules <- function(model, shown) UseMethod("print_rules")

#' @export
print_rules.rlcs <- function(model, shown) {
  model <- with_rules(model, shown)
  rules <- rules_of(model)
  vote <- paste0(
    label_text(schema_of(rules)$labels[rules$action]),
    ifelse(rules$weight < 0, " ", " +"),
    number_text(rules$weight),
    per_words(rules)
  )
  write_text(if_then(rule_code(as_clean(model), in_quotes)$code, vote, support_text(model)))
}

# People read each level in its main spelling.
as_clean <- function(model) {
  rules <- rules_of(model)
  attr(rules, "schema")$encoder$aliases[] <- list(character())
  attr(rules, "schema")$encoder$alias_of[] <- list(integer())
  replace(model, "pop", list(rules))
}

# In the C locale, writeLines() would spell out each accent's number.
write_text <- function(lines) writeLines(lines, useBytes = in_c_locale())

#' @export
print.rlcs_rule <- function(x, ...) {
  print(list2DF(unclass(x)), digits = 3L, row.names = FALSE)
  invisible(x)
}

# Why a model from rlcs() has no rule, or NULL.
lack_of_rules <- function(model) {
  loss <- model$held_out_loss
  if (length(rules_of(model)) > 0L || is.null(loss)) {
    return(NULL)
  }
  encoder <- schema_of(model)$encoder
  varies <- encoder$missing |
    lengths(encoder$levels) > 1L |
    !(encoder$low == encoder$high) %in% TRUE
  varies[lengths(encoder$levels) == 1L & !encoder$missing | encoder$kind == "empty"] <- FALSE
  cause <- if (!any(varies)) {
    "no predictor varies"
  } else if (model$evidence < 24) {
    "there are too few rows to tell a pattern from chance"
  } else if (loss > 0.98) {
    "none predicted held-out rows better than the baseline"
  } else {
    "none was strong enough for a short model (`max_rules = Inf` keeps weak ones)"
  }
  worth <- if (model$evidence < 0.9 * model$rows) {
    paste("The rows count as", count_of(round(model$evidence), "independent row"), "in all.")
  }
  strwrap(c(paste0("No rule was kept, as ", cause, ". Every row gets the same prediction."), worth))
}

count_of <- function(n, noun) {
  paste0(
    format(n, big.mark = ",", scientific = FALSE, decimal.mark = "."),
    " ",
    noun,
    if (n != 1) "s"
  )
}

headline <- function(model) paste(count_of(length(rules_of(model)), "rule"), subject(model))

subject <- function(model) UseMethod("subject")

#' @export
subject.rlcs <- function(model) {
  paste0("for ", r_name(schema_of(model)$outcome), ", from ", count_of(model$rows, "row"))
}

label_text <- function(labels) {
  plain <- grepl("^[[:alnum:]._-]+$", labels)
  ifelse(plain, labels, in_quotes(labels))
}

baseline_lines <- function(model) UseMethod("baseline_lines")

#' @export
baseline_lines.rlcs <- function(model) {
  scores <- paste(label_text(schema_of(model)$labels), number_text(model$baseline))
  c(
    "Matching rules add to these scores, and the highest wins:",
    strwrap(toString(scores), indent = 2L, exdent = 2L)
  )
}

support_text <- function(model) UseMethod("support_text")

#' @export
support_text.rlcs <- function(model) {
  sprintf("right on %d of %d rows", rules_of(model)$correct_count, rules_of(model)$match_count)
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
    write_text(c(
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
