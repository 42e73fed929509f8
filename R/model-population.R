# A population is stored by column, so that the engine reads it in place, and used by rule.
# `literals` holds the conditions one after another, `size` of them for each rule.

no_rules <- list(
  size = integer(),
  literals = integer(),
  action = integer(),
  weight = double(),
  match_count = integer(),
  correct_count = integer(),
  coverage = double(),
  numerosity = integer(),
  first_seen = integer(),
  error = double()
)

new_population <- function(columns, schema) {
  structure(columns, schema = schema, class = "rlcs_population")
}

check_population <- function(pop) {
  ensure(inherits(pop, "rlcs_population") && is.list(pop), "`pop` is not a population")
  ensure(is_sound_schema(schema_of(pop)), "its labels or variables are not described in full")
  sizes <- lengths(unclass(pop))
  whole <- identical(names(sizes), names(no_rules)) && all(sizes[-2L] == sizes[[1L]])
  ensure(whole, "its rules are not all there")
  pop
}

# The columns that every table of rules shares.
rule_statistics <- function(pop) {
  list(
    action = schema_of(pop)$labels[pop$action],
    match_count = pop$match_count,
    correct_count = pop$correct_count,
    accuracy = pop$correct_count / pmax(pop$match_count, 1L),
    numerosity = pop$numerosity,
    first_seen = pop$first_seen,
    coverage = pop$coverage,
    weight = pop$weight
  )
}

# Patterns of 0, 1 and # for states; R code for a data frame.
condition_strings <- function(pop) {
  model <- bare_model(check_population(pop))
  if (schema_of(pop)$kind %in% c("states", "policy")) {
    engine(engine_patterns(engine_model(model)))
  } else {
    rule_code(model)$code
  }
}

#' @export
length.rlcs_population <- function(x) length(.subset2(x, "size"))

#' @export
names.rlcs_population <- function(x) NULL

#' @export
`[.rlcs_population` <- function(x, i) {
  kept <- seq_along(x)[i]
  if (anyNA(kept)) {
    abort("argument", "The population has {length(x)} rule{?s}, and the index asks for another.")
  }
  columns <- lapply(unclass(x), `[`, kept)
  firsts <- cumsum(c(1L, x$size))
  columns$literals <- x$literals[sequence(columns$size, firsts[kept])]
  new_population(columns, schema_of(x))
}

#' @export
`[[.rlcs_population` <- function(x, i) as.list(x[check_count(i, most = length(x))])[[1L]]

#' @export
as.list.rlcs_population <- function(x, ...) {
  columns <- c(list(condition_string = condition_strings(x)), rule_statistics(x))
  if (schema_of(x)$kind == "policy") {
    columns <- c(columns[c("condition_string", "action")], policy_statistics(x))
  }
  lapply(.mapply(list, columns, NULL), `class<-`, "rlcs_rule")
}

#' @export
c.rlcs_population <- function(...) {
  parts <- Filter(Negate(is.null), list(...))
  if (!all(vapply(parts, inherits, NA, "rlcs_population"))) {
    abort("argument", "A population joins only other populations. Take rules with `[`, not `[[`.")
  }
  schema <- common_schema(parts)
  columns <- lapply(parts, function(part) relabelled(bare_model(part), schema$labels)$pop)
  new_population(do.call(Map, c(list(c), unname(columns))), schema)
}

# The schema that holds the rules of all `parts`, which are models or populations.
common_schema <- function(parts) {
  schemas <- lapply(parts, schema_of)
  schema <- schemas[[1L]]
  encoding <- function(schema) schema[c("kind", "encoder")]
  differs <- !vapply(lapply(schemas, encoding), identical, NA, encoding(schema))
  if (any(differs)) {
    abort(
      "argument",
      "Models 1 and {which(differs)[[1]]} have different encodings,",
      "so their rules cannot be joined.",
      "Train them on states of one length, or on the same rows, or from one `pre_trained_lcs`."
    )
  }
  if (schema$kind != "regression") {
    schema$labels <- unique(unlist(lapply(schemas, `[[`, "labels"), use.names = FALSE))
  }
  schema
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

#' @importFrom utils str
#' @export
str.rlcs_population <- function(object, ...) {
  cat(" rlcs_population of ", count_of(length(object), "rule"), "\n", sep = "")
}
