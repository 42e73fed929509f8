#' The rules of a model as a data frame
#'
#' `eval(str2lang(rule), data) %in% TRUE` gives exactly the rows that a rule matches. A class's
#' score is its `model$baseline` plus the weights of its matching rules. If `data` has levels that
#' training did not see, set them to `NA` first, as [predict()][predict.rlcs] does.
#'
#' @param model An `rlcs` model.
#' @return A data frame with a row for each rule of `model$pop`: the strings `rule` (R code) and
#'   `action`, and the numbers `weight`, `n_conditions`, `match_count`, `correct_count`,
#'   `accuracy` and `coverage`. A policy has `rule`, `condition` (in words, for a built-in world),
#'   `action`, `n_conditions`, `reward`, `error`, `numerosity` and `coverage` (the share of the
#'   moves that it decides). The attribute `baseline` holds the model's, named by class.
#' @examples
#' rules <- rlcs_rules(rlcs(Species ~ ., iris))
#' rules
#' sum(eval(str2lang(rules$rule[1]), iris))
#' @export
rlcs_rules <- function(model) {
  schema <- schema_of(check_model(model))
  worded <- rule_code(model)
  columns <- c(
    list(rule = worded$code, n_conditions = worded$conditions),
    rule_statistics(model$pop)
  )
  columns <- if (schema$kind == "policy") {
    words <- list(condition = policy_conditions(model$pop))
    c(columns["rule"], words, columns[c("action", "n_conditions")], policy_statistics(model$pop))
  } else {
    columns[c(
      "rule",
      "action",
      "weight",
      "n_conditions",
      "match_count",
      "correct_count",
      "accuracy",
      "coverage"
    )]
  }
  structure(list2DF(columns), baseline = stats::setNames(model$baseline, schema$labels))
}

rule_code <- function(model) {
  worded_rules(
    model,
    list(and = " & ", always = "TRUE", bound = r_bound, set = r_set, missing = r_missing)
  )
}

r_name <- function(name) ifelse(make.names(name) == name, name, encodeString(name, quote = "`"))

r_variable <- function(terms) {
  templates <- c(
    padded = 'trimws(%s, whitespace = " ")',
    duration = 'as.numeric(%s, units = "secs")'
  )
  code <- sprintf(
    ifelse(terms$kind %in% names(templates), templates[terms$kind], "%s"),
    r_name(terms$name)
  )
  ifelse(terms$kind == "bit", sprintf("substr(state, %1$d, %1$d)", terms$variable), code)
}

r_bound <- function(terms, operator, cut) {
  value <- number_text(cut)
  templates <- c(date = 'as.Date("%s")', time = 'as.POSIXct("%s", tz = "UTC")')
  dated <- terms$kind %in% names(templates)
  value[dated] <- sprintf(templates[terms$kind[dated]], moment_text(cut[dated], terms$kind[dated]))
  paste(r_variable(terms), operator, value)
}

r_set <- function(terms) {
  word <- function(variable, kind, levels, allowed) {
    # Listing what passes is exact even for new levels, so it is preferred while it is short.
    listed <- sum(allowed) <= max(3L, sum(!allowed)) || all(allowed)
    shown <- levels[allowed == listed]
    if (kind != "logical") {
      shown <- encodeString(shown, quote = '"')
    }
    if (length(shown) == 1L) {
      paste(variable, if (listed) "==" else "!=", shown)
    } else {
      paste0(if (!listed) "!", variable, " %in% c(", toString(c(shown, if (!listed) "NA")), ")")
    }
  }
  unlist(.mapply(word, list(r_variable(terms), terms$kind, terms$levels, terms$allowed), NULL))
}

r_missing <- function(terms) {
  paste0(ifelse(terms$missing, "", "!"), "is.na(", r_name(terms$name), ")")
}
