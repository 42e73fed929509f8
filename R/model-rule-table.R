# A model keeps its rules by column, so that the engine reads them in place.
# `literals` holds the conditions one after another, `size` of them for each rule. Each is a place,
# from 0, in the attribute `terms`: the distinct tests that the rules make.

rule_columns <- list(
  size = integer(),
  literals = integer(),
  action = integer(),
  weight = double(),
  slope_on = integer(),
  slope_from = double(),
  slope_to = double(),
  match_count = integer(),
  correct_count = integer(),
  coverage = double(),
  numerosity = integer(),
  first_seen = integer(),
  evolved = logical(),
  error = double()
)

term_tests <- c("above", "at_most", "in", "missing", "present")

new_terms <- function(variable = integer(), test = character(), bound = 0) {
  count <- length(variable)
  list(
    variable = variable,
    test = match(test, term_tests),
    bound = rep_len(bound, count),
    levels = vector("list", count),
    share = numeric(count)
  )
}

new_rule_table <- function(columns, terms, schema) {
  structure(columns, terms = terms, schema = schema, class = "rlcs_rule_table")
}

no_rules <- function(schema) new_rule_table(rule_columns, new_terms(), schema)

check_rule_table <- function(rules) {
  ensure(inherits(rules, "rlcs_rule_table") && is.list(rules), "`pop` is not a population")
  ensure(is_sound_schema(schema_of(rules)), "its labels or variables are not described in full")
  sizes <- lengths(unclass(rules))
  whole <- identical(names(sizes), names(rule_columns)) && all(sizes[-2L] == sizes[[1L]])
  ensure(whole, "its rules are not all there")
  rules
}

#' @export
length.rlcs_rule_table <- function(x) length(.subset2(x, "size"))

#' @export
`[.rlcs_rule_table` <- function(x, i) {
  kept <- seq_along(x)[i]
  if (anyNA(kept)) {
    abort("argument", "The population has {length(x)} rule{?s}, and the index asks for another.")
  }
  columns <- lapply(unclass(x), `[`, kept)
  firsts <- cumsum(c(1L, x$size))
  columns$literals <- x$literals[sequence(columns$size, firsts[kept])]
  new_rule_table(columns, attr(x, "terms"), schema_of(x))
}

#' @importFrom utils str
#' @export
str.rlcs_rule_table <- function(object, ...) {
  cat(" rlcs_population of ", count_of(length(object), "rule"), "\n", sep = "")
}

joined_tables <- function(tables) {
  schema <- common_schema(tables)
  terms <- lapply(tables, attr, "terms")
  distinct <- unique(terms)
  offsets <- cumsum(c(0L, lengths(lapply(distinct, `[[`, "variable"))))
  moved <- function(table, own) {
    columns <- unclass(relabelled(bare_model(table), schema$labels)$pop)
    columns$literals <- columns$literals + offsets[[Position(\(x) identical(x, own), distinct)]]
    columns
  }
  stacked <- function(parts) do.call(Map, c(list(c), unname(parts)))
  new_rule_table(stacked(Map(moved, tables, terms)), stacked(distinct), schema)
}

# The schema that holds the rules of all `parts`, which are models or rule tables.
common_schema <- function(parts) {
  schemas <- lapply(parts, schema_of)
  schema <- schemas[[1L]]
  variables <- function(schema) c(schema["kind"], schema$encoder[c("name", "kind", "levels")])
  differs <- !vapply(lapply(schemas, variables), identical, NA, variables(schema))
  if (any(differs)) {
    abort(
      "argument",
      "Models 1 and {which(differs)[[1]]} have different variables,",
      "so their rules cannot be joined."
    )
  }
  if (schema$kind != "regression") {
    schema$labels <- unique(unlist(lapply(schemas, `[[`, "labels"), use.names = FALSE))
  }
  schema
}

# The columns that every table of rules shares.
rule_statistics <- function(rules) {
  list(
    action = schema_of(rules)$labels[rules$action],
    match_count = rules$match_count,
    correct_count = rules$correct_count,
    accuracy = rules$correct_count / pmax(rules$match_count, 1L),
    numerosity = rules$numerosity,
    first_seen = rules$first_seen,
    coverage = rules$coverage,
    weight = rules$weight
  )
}
