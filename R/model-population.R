# `model$pop`: a true list of rules, as scripts for the original RLCS expect.
# It is built from the model's rule table when asked for, and carries that table along.

new_population <- function(rules, table) {
  structure(rules, table = table, class = c("rlcs_population", "list"))
}

# The last one built, so that `model$pop[[i]]` in a loop costs no more than a list's element.
last_population <- new.env()

population_of <- function(model) {
  if (!identical(last_population$model, model)) {
    checked <- check_model(model)
    rules <- lapply(.mapply(list, rule_fields(checked), NULL), `class<-`, "rlcs_rule")
    last_population$pop <- new_population(rules, rules_of(checked))
    last_population$model <- model
  }
  last_population$pop
}

table_of <- function(pop) {
  if (is_format_1(pop)) {
    return(rules_of(from_format_1(list(pop = pop, baseline = 0, rows = 0))))
  }
  table <- check_rule_table(attr(pop, "table"))
  ensure(length(table) == length(pop), "its population was changed other than by `[` or `c()`")
  table
}

# The elements of an `rlcs_rule`, each a vector over the rules.
rule_fields <- function(model) UseMethod("rule_fields")

#' @export
rule_fields.rlcs <- function(model) {
  rules <- rules_of(model)
  c(list(condition_string = rule_code(model)$code), rule_statistics(rules), weighted_fields(rules))
}

#' @export
`$.rlcs` <- function(x, name) x[[name]]

#' @export
`[[.rlcs` <- function(x, i, ...) if (identical(i, "pop")) population_of(x) else NextMethod()

#' @export
# nolint next: object_name_linter.
`$<-.rlcs` <- function(x, name, value) `[[<-`(x, name, value)

#' @export
`[[<-.rlcs` <- function(x, i, value) {
  if (identical(i, "pop") && inherits(value, "rlcs_population")) {
    return(replace(upgraded(x), "pop", list(table_of(value))))
  }
  NextMethod()
}

#' @export
`[.rlcs_population` <- function(x, i) {
  table <- table_of(x)
  if (is_format_1(x)) {
    x <- population_of(bare_model(table))
  }
  kept <- seq_along(x)[i]
  new_population(.subset(x, kept), table[kept])
}

#' @export
as.list.rlcs_population <- function(x, ...) `attributes<-`(x[], NULL)

#' @export
c.rlcs_population <- function(...) {
  parts <- Filter(Negate(is.null), list(...))
  if (!all(vapply(parts, inherits, NA, "rlcs_population"))) {
    abort("argument", "A population joins only other populations. Take rules with `[`, not `[[`.")
  }
  table <- joined_tables(lapply(parts, table_of))
  new_population(as.list(unlist(lapply(unname(parts), as.list), recursive = FALSE)), table)
}

#' @export
`[<-.rlcs_population` <- function(x, i, value) {
  if (!is.null(value)) {
    abort("argument", "Rules cannot be edited. Choose them with `[`, and join them with `c()`.")
  }
  x[setdiff(seq_along(x), seq_along(x)[i])]
}

#' @export
`[[<-.rlcs_population` <- `[<-.rlcs_population`

#' @export
str.rlcs_population <- function(object, ...) str(table_of(object))
