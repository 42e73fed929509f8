# A term is what a rule asks of one variable. R code, SQL and plots are three wordings of terms.

# The distinct `terms` of a model, and for each use of one, its `rule` and `term`.
rule_terms <- function(model) {
  found <- engine(engine_terms(engine_model(model)))
  encoder <- schema_of(model)$encoder
  terms <- found$terms
  terms$name <- encoder$name[terms$variable]
  terms$kind <- encoder$kind[terms$variable]
  terms$levels <- shown_levels(encoder$levels[terms$variable], terms$kind)
  terms$is_set <- lengths(terms$levels) > 0L &
    (is.finite(terms$low) | is.finite(terms$high) | lengths(terms$required) | lengths(terms$barred))
  terms$allowed <- vector("list", length(terms$name))
  terms$allowed[terms$is_set] <- lapply(which(terms$is_set), allowed_levels, terms)
  terms$low[terms$is_set] <- -Inf
  terms$high[terms$is_set] <- Inf
  found$terms <- terms
  found
}

# Logicals and bits store no levels, but read as if they had two.
shown_levels <- function(levels, kinds) {
  levels[kinds == "logical"] <- list(c("FALSE", "TRUE"))
  levels[kinds == "bit"] <- list(c("0", "1"))
  levels
}

# Which levels pass term `i`, as a logical vector.
allowed_levels <- function(i, terms) {
  codes <- seq_along(terms$levels[[i]]) - terms$kind[[i]] %in% c("logical", "bit")
  required <- terms$required[[i]]
  codes > terms$low[[i]] &
    codes <= terms$high[[i]] &
    !codes %in% terms$barred[[i]] &
    (length(required) == 0L | (length(required) == 1L & codes %in% required))
}

# Each rule's `code` and number of conditions, in a `dialect`: a list of the strings `and` and
# `always`, and of functions that word a `bound`, a `set` of levels and a test for `missing`.
worded_rules <- function(model, dialect) {
  found <- rule_terms(model)
  terms <- found$terms
  part <- function(chosen) lapply(terms, `[`, chosen)
  clause <- function(chosen, word) {
    text <- rep(NA_character_, length(chosen))
    if (any(chosen)) {
      text[chosen] <- word(part(chosen))
    }
    text
  }
  clauses <- rbind(
    clause(is.finite(terms$low), function(terms) bound_clause(terms, terms$low, TRUE, dialect)),
    clause(is.finite(terms$high), function(terms) bound_clause(terms, terms$high, FALSE, dialect)),
    clause(terms$is_set, dialect$set),
    clause(!is.na(terms$missing), dialect$missing)
  )[, found$term, drop = FALSE]
  rule <- rep(found$rule, each = 4L)[!is.na(clauses)]
  conditions <- tabulate(rule, length(model$pop))
  code <- rep(dialect$always, length(conditions))
  by_rule <- split(clauses[!is.na(clauses)], rule)
  code[conditions > 0L] <- vapply(by_rule, paste, "", collapse = dialect$and, USE.NAMES = FALSE)
  list(code = code, conditions = conditions)
}

# Dates and times were rounded down to whole units, so "after c" is "from c + 1 on".
bound_clause <- function(terms, cut, above, dialect) {
  whole <- terms$kind %in% c("date", "time")
  operator <- if (above) ifelse(whole, ">=", ">") else ifelse(whole, "<", "<=")
  dialect$bound(terms, operator, ifelse(whole, floor(cut) + 1, cut))
}

# The shortest of 15 or 17 digits that reads back as the same number.
number_text <- function(x) {
  text <- sprintf("%.15g", x)
  inexact <- which(as.double(text) != x)
  text[inexact] <- sprintf("%.17g", x[inexact])
  text
}

# Days or seconds since 1970 as ISO text in UTC, without the time at midnight.
moment_text <- function(x, kind) {
  text <- format(.POSIXct(x * ifelse(kind == "date", 86400, 1), "UTC"), "%Y-%m-%d %H:%M:%S")
  sub(" 00:00:00", "", text, fixed = TRUE)
}
