#' A model as one SQL expression
#'
#' The expression gives the model's prediction for a row, NULLs and new levels included. It uses
#' `CASE`, double-quoted names and a scalar subquery, and is tested on SQLite. MySQL needs the
#' modes `ANSI_QUOTES` and `NO_BACKSLASH_ESCAPES`.
#'
#' Dates and times may be stored as ISO 8601 text in UTC, or as days and seconds since 1970, as
#' RSQLite writes them. Durations must be stored in seconds. Text is compared with `=`, so the
#' column's collation must tell case apart.
#'
#' @param model An `rlcs` model from [rlcs()] or [rlcs_train_sl()].
#' @return A string, to put after `SELECT`.
#' @examples
#' cat(rlcs_to_sql(rlcs(Species ~ ., iris)))
#' @export
rlcs_to_sql <- function(model) {
  model <- check_model(model, supervised)
  schema <- schema_of(model)
  dialect <- list(
    and = " AND ",
    always = "1 = 1",
    bound = sql_bound,
    set = sql_set,
    missing = sql_missing
  )
  conditions <- worded_rules(model, dialect)$code
  weights <- paste0(
    number_text(rules_of(model)$weight),
    worded_slopes(rules_of(model), "", sql_per)
  )
  votes <- sprintf("CASE WHEN %s THEN %s ELSE 0 END", conditions, weights)
  by_class <- split(votes, factor(rules_of(model)$action, seq_along(schema$labels)))
  scores <- vapply(Map(c, number_text(model$baseline), by_class), sql_sum, "")
  if (inherits(model, "rlcs_regression")) {
    return(scores[[1L]])
  }
  classes <- sprintf(
    "SELECT %s AS rlcs_class, %d AS rlcs_place, %s AS rlcs_score",
    sql_quote(schema$labels, "'"),
    seq_along(scores),
    scores
  )
  # Rounding makes ties the same as in the engine, whatever the order of the sums.
  paste0(
    "(SELECT rlcs_class FROM (\n",
    sql_chain(classes, "\nUNION ALL ", "SELECT * FROM (%s) AS rlcs_part"),
    "\n) AS rlcs_votes ORDER BY ROUND(rlcs_score * 1e9) DESC, rlcs_place LIMIT 1)"
  )
}

sql_per <- function(name, from, to) {
  capped <- function(x, end, rising) {
    sprintf("CASE WHEN %1$s %2$s %3$s THEN %1$s ELSE %3$s END", x, ifelse(rising, "<", ">"), end)
  }
  sprintf(" * (%s)", distance_code(sql_quote(name, '"'), from, to, capped))
}

sql_sum <- function(parts) sql_chain(parts, "\n  + ", "(%s)")

# Databases limit the length of a chain, so a long one is nested.
sql_chain <- function(parts, link, group) {
  if (length(parts) <= 150L) {
    return(paste(parts, collapse = link))
  }
  chains <- vapply(split(parts, (seq_along(parts) - 1L) %/% 100L), paste, "", collapse = link)
  sql_chain(sprintf(group, chains), link, group)
}

sql_quote <- function(text, mark) {
  paste0(mark, gsub(mark, strrep(mark, 2L), text, fixed = TRUE), mark)
}

sql_variable <- function(clauses) {
  name <- sql_quote(clauses$name, '"')
  name <- ifelse(clauses$kind %in% level_kinds, sprintf("TRIM(%s)", name), name)
  ifelse(clauses$kind == "bit", sprintf('SUBSTR(TRIM("state"), %d, 1)', clauses$variable), name)
}

sql_bound <- function(clauses, operator, cut) {
  name <- sql_variable(clauses)
  clause <- paste(name, operator, number_text(cut))
  dated <- clauses$kind %in% c("date", "time")
  clause[dated] <- sprintf(
    paste(
      "CASE WHEN %1$s LIKE '____-__-__%%' THEN REPLACE(%1$s, 'T', ' ') %2$s '%3$s'",
      "ELSE CAST(%1$s AS DOUBLE PRECISION) %2$s %4$s END"
    ),
    sprintf("CAST(%s AS VARCHAR(40))", name[dated]),
    operator[dated],
    moment_text(cut[dated], clauses$kind[dated]),
    number_text(cut[dated])
  )
  clause
}

sql_levels <- function(levels, kind) {
  toString(if (kind == "logical") levels else sql_quote(levels, "'"))
}

sql_set <- function(clauses) {
  allowed <- unlist(Map(sql_levels, Map(`[`, clauses$levels, clauses$allowed), clauses$kind))
  sprintf(
    "%s IN (%s)",
    sql_variable(clauses),
    ifelse(vapply(clauses$allowed, any, NA), allowed, "NULL")
  )
}

# A level that training did not see is missing too.
sql_missing <- function(clauses) {
  name <- sql_variable(clauses)
  known <- sprintf("%s IN (%s)", name, unlist(Map(sql_levels, clauses$levels, clauses$kind)))
  ifelse(
    clauses$kind %in% level_kinds & lengths(clauses$levels) > 0L,
    ifelse(clauses$missing, sprintf("(%s IS NULL OR NOT %s)", name, known), known),
    paste(name, ifelse(clauses$missing, "IS NULL", "IS NOT NULL"))
  )
}
