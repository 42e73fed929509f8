#' A model as one SQL expression
#'
#' The expression gives the model's prediction for a row, NULLs, blanks and new levels included.
#' It uses `CASE`, double-quoted names and a scalar subquery, and is tested on SQLite. MySQL needs
#' the modes `ANSI_QUOTES` and `NO_BACKSLASH_ESCAPES`.
#'
#' Dates and times may be stored as ISO 8601 text in UTC, or as days and seconds since 1970, as
#' RSQLite writes them. Numbers must be stored as numbers, and durations in seconds;
#' [rlcs_prepare()] gives such a table. Where two levels differ only in case, the column's
#' collation must tell them apart.
#'
#' @param model An `rlcs` model.
#' @return A string, to put after `SELECT`.
#' @examples
#' cat(rlcs_to_sql(rlcs(Species ~ ., iris)))
#' @export
rlcs_to_sql <- function(model) {
  model <- check_model(model)
  dialect <- list(
    and = " AND ",
    always = "1 = 1",
    bound = sql_bound,
    set = sql_set,
    missing = sql_missing
  )
  warn_of_text_columns(model)
  model_sql(model, worded_rules(model, dialect)$code)
}

warn_of_text_columns <- function(model) {
  encoder <- schema_of(model)$encoder
  used <- match(used_variables(model), encoder$name)
  used <- used[encoder$format[used] %in% c(number_formats, names(date_orders)[-1L])]
  if (length(used) > 0L) {
    warn(
      "text",
      "Training read {quoted(encoder$name[used])} from text, which the SQL does not.",
      "Store numbers and dates as such, as rlcs_prepare() gives them."
    )
  }
}

# The prediction, from the `conditions` of the rules.
model_sql <- function(model, conditions) UseMethod("model_sql")

#' @export
model_sql.rlcs_regression <- function(model, conditions) sql_scores(model, conditions)[[1L]]

sql_scores <- function(model, conditions) {
  schema <- schema_of(model)
  per <- function(name, from, to) {
    fill <- gap_values(schema$encoder)[match(name, schema$encoder$name)]
    sql_per(sql_filled(sql_quote(name, '"'), fill), from, to)
  }
  weights <- paste0(number_text(rules_of(model)$weight), worded_slopes(rules_of(model), "", per))
  votes <- sprintf("CASE WHEN %s THEN %s ELSE 0 END", conditions, weights)
  by_class <- split(votes, factor(rules_of(model)$action, seq_along(schema$labels)))
  vapply(Map(c, number_text(model$baseline), by_class), sql_sum, "")
}

#' @export
model_sql.rlcs <- function(model, conditions) {
  scores <- sql_scores(check_model(model, supervised), conditions)
  classes <- sprintf(
    "SELECT %s AS rlcs_class, %d AS rlcs_place, %s AS rlcs_score",
    sql_quote(schema_of(model)$labels, "'"),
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

sql_per <- function(x, from, to) {
  capped <- function(x, end, rising) {
    sprintf("CASE WHEN %1$s %2$s %3$s THEN %1$s ELSE %3$s END", x, ifelse(rising, "<", ">"), end)
  }
  sprintf(" * (%s)", distance_code(x, from, to, capped))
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
  sprintf("%s%s%s", mark, gsub(mark, strrep(mark, 2L), text, fixed = TRUE), mark)
}

sql_filled <- function(x, fill) {
  known <- !is.na(fill)
  replace(x, known, sprintf("COALESCE(%s, %s)", x[known], number_text(fill[known])))
}

sql_variable <- function(clauses) {
  name <- sql_quote(clauses$name, '"')
  name <- ifelse(clauses$kind %in% level_kinds, sprintf("TRIM(%s)", name), name)
  name <- ifelse(clauses$format == "caseless", sprintf("LOWER(%s)", name), name)
  ifelse(clauses$kind == "bit", sprintf('SUBSTR(TRIM("state"), %d, 1)', clauses$variable), name)
}

# A date's column as text, which is NULL if blank.
sql_text <- function(name) sprintf("NULLIF(TRIM(CAST(%s AS VARCHAR(40))), '')", name)

sql_bound <- function(clauses, operator, cut) {
  name <- sql_variable(clauses)
  clause <- paste(sql_filled(name, clauses$fill), operator, number_text(cut))
  dated <- clauses$kind %in% c("date", "time")
  text <- sql_text(name[dated])
  clause[dated] <- sprintf(
    paste(
      "CASE WHEN %1$s LIKE '____-__-__%%' THEN REPLACE(%1$s, 'T', ' ') %2$s '%3$s'",
      "ELSE %4$s %2$s %5$s END"
    ),
    text,
    operator[dated],
    moment_text(cut[dated], clauses$kind[dated]),
    sql_filled(sprintf("CAST(%s AS DOUBLE PRECISION)", text), clauses$fill[dated]),
    number_text(cut[dated])
  )
  clause
}

# For each clause, the list of its `chosen` levels in all their spellings.
sql_levels <- function(clauses, chosen) {
  listed <- function(levels, chosen, aliases, alias_of, kind, format) {
    text <- spelt_levels(levels, chosen, aliases, alias_of)
    if (kind != "logical") {
      text <- sql_quote(trimws(text, whitespace = " "), "'")
    }
    if (format == "caseless") {
      # Databases differ in which letters they lower, so each does its own.
      wide <- nchar(text) < nchar(text, "bytes")
      text <- ifelse(wide, sprintf("LOWER(%s)", text), ascii_lower(text))
    }
    if (length(text) > 0L) toString(unique(text)) else "NULL"
  }
  parts <- clauses[c("levels", "aliases", "alias_of", "kind", "format")]
  unlist(.mapply(listed, c(parts, list(chosen = chosen)), NULL))
}

ascii_lower <- function(text) {
  chartr(paste(LETTERS, collapse = ""), paste(letters, collapse = ""), text)
}

sql_set <- function(clauses) {
  name <- sql_variable(clauses)
  typical <- clauses$fill + (clauses$kind == "logical")
  # Where the typical level passes, so do gaps and new levels.
  open <- unlist(Map(`[`, clauses$allowed, typical)) %in% TRUE
  levels <- sql_levels(clauses, Map(xor, clauses$allowed, open))
  ifelse(
    open,
    ifelse(
      levels == "NULL",
      "1 = 1",
      sprintf("(%1$s IS NULL OR %1$s NOT IN (%2$s))", name, levels)
    ),
    sprintf("%s IN (%s)", name, levels)
  )
}

# A level that training did not see is missing too.
sql_missing <- function(clauses) {
  name <- sql_variable(clauses)
  name <- ifelse(clauses$kind %in% c("date", "time"), sql_text(name), name)
  known <- sprintf("%s IN (%s)", name, sql_levels(clauses, lapply(clauses$levels, Negate(is.na))))
  ifelse(
    clauses$kind %in% level_kinds & lengths(clauses$levels) > 0L,
    ifelse(clauses$missing, sprintf("(%s IS NULL OR NOT %s)", name, known), known),
    paste(name, ifelse(clauses$missing, "IS NULL", "IS NOT NULL"))
  )
}
