#' Learn IF-THEN rules from a data frame
#'
#' Each rule adds its weight to the score of one class, and the highest score wins. For a numeric
#' outcome the score is the prediction. The printed rules and baseline are the whole model.
#'
#' @section Data:
#' Predictors may be numbers, factors, text, logicals, dates, times and durations, with missing
#' values, and need no preparation. A missing value fails every condition on its column but
#' `is.na()`. Spaces around text are ignored. Text with its own value in nearly every row, like an
#' ID, is left out with a warning. Numbers or dates that were read as text are an error; to use
#' numeric codes as categories, make them a factor.
#'
#' A factor, text or logical outcome is classified. A numeric one is regressed, unless it has just
#' two values. Rows whose outcome is missing, or blank text, are left out, with a warning.
#'
#' @param formula Formula that names the outcome and the predictors, such as `y ~ .`,
#'   `y ~ a + b` or `factor(y) ~ . - id`. Predictors are plain columns.
#' @param data,x Data frame or matrix.
#' @param y Vector with the outcome of each row of `x`.
#' @param ... The later arguments, and the settings of agents: see [rlcs_agents].
#' @param max_rules Whole number, `NULL` or `Inf`. `NULL` picks a readable size from the error on
#'   held-out rows, a number caps the size, and `Inf` keeps the whole population, which is the
#'   most accurate and the fastest to fit.
#' @param slopes Logical: may a rule add its weight for each unit of one number? `FALSE` gives only
#'   rules with constant weights.
#' @param task String: `"classification"` or `"regression"`, to overrule what the outcome suggests.
#' @param weights Numeric vector of case weights, or with a formula the bare name of a column.
#'   Only their ratios count.
#' @param balance Logical: give all classes the same total weight.
#' @param pre_trained_lcs An `rlcs` model to continue from, which is not changed. Its variables,
#'   cuts and levels are kept.
#' @inheritParams rlcs_train_sl
#' @return An [rlcs model][rlcs_model].
#' @seealso [predict.rlcs()], [rlcs_rules()], [rlcs_explain()], [plot.rlcs()], [rlcs_mine()]
#' @examples
#' model <- rlcs(Species ~ ., iris)
#' model
#' predict(model, iris[c(1, 51, 101), ])
#'
#' rlcs(mpg ~ ., mtcars, max_rules = 3)
#' @export
rlcs <- function(x, ...) UseMethod("rlcs", dispatched_on(if (!missing(x)) x, ...))

# So that `rlcs(data = d, formula = y ~ .)` and `d |> rlcs(formula = y ~ .)` are formulas too.
dispatched_on <- function(first, ..., formula = NULL) formula %||% first

#' @rdname rlcs
#' @export
rlcs.formula <- function(formula, data, ..., weights = NULL) {
  data <- training_table(data, "data")
  named <- substitute(weights)
  reserved <- if (is.data.frame(data)) intersect(all.vars(named), names(data))
  if (length(reserved) > 0L && (is.name(named) || !"$" %in% all.names(named))) {
    weights <- eval(named, data, parent.frame())
  }
  roles <- read_formula(formula, data, if (is.name(named)) reserved)
  rlcs.default(data, roles, ..., weights = weights)
}

#' @rdname rlcs
#' @export
rlcs.default <- function(
  x,
  y,
  ...,
  max_rules = NULL,
  slopes = TRUE,
  weights = NULL,
  balance = FALSE,
  task = NULL,
  run_params = RLCS_hyperparameters(),
  pre_trained_lcs = NULL,
  threads = NULL,
  verbose = NULL
) {
  if (missing(y) || inherits(y, "formula")) {
    abort("argument", "Give the outcome as `y`, or put a formula first: rlcs(y ~ ., data).")
  }
  arg <- if (inherits(y, "rlcs_roles")) "data" else "x"
  data <- training_table(x, arg)
  roles <- as_roles(y, data)
  plan <- agent_plan(..., run_params = run_params, weighted = TRUE)
  plan$max_rules <- check_count(max_rules, null = TRUE)
  plan$slopes <- check_flag(slopes)
  start <- check_start(pre_trained_lcs, c("classification", "regression"))
  dropped <- setdiff(schema_of(start)$encoder$name, roles$predictors)
  if (length(dropped) > 0L) {
    abort("data", "`pre_trained_lcs` uses {quoted(dropped)}, which the predictors now lack.")
  }
  known <- schema_of(start) %||%
    list(kind = if (!is.null(task)) check_choice(task, model_kinds[1:2]))
  table <- table_examples(data, roles, arg, known, weights, balance)
  train(table$examples, table$schema, start, plan, threads, verbose)
}

as_roles <- function(y, data) {
  if (inherits(y, "rlcs_roles")) {
    y
  } else if (is.data.frame(y) && ncol(y) == 1L) {
    new_roles(y[[1L]], column_names(y), column_names(data))
  } else {
    new_roles(y, "y", column_names(data))
  }
}

# The `examples` of a table and their `schema`, which extends the one `known` if there is one.
table_examples <- function(
  data,
  roles,
  arg,
  known = NULL,
  weights = NULL,
  balance = FALSE
) {
  if (NROW(roles$y) != nrow(data)) {
    abort(
      "data",
      "The outcome has {NROW(roles$y)} value{?s} for the {nrow(data)} row{?s} of `{arg}`."
    )
  }
  outcome <- read_outcome(roles$y, roles$outcome, known$kind, known$labels, weights)
  if (check_flag(balance)) {
    outcome$weights <- balanced(outcome)
  }
  if (!is.null(outcome$kept)) {
    data <- table_rows(data, outcome$kept)
  }
  encoder <- known$encoder %||% fit_encoder(data, roles$predictors, arg)
  list(
    examples = new_examples(new_frame(data, encoder, arg), outcome),
    schema = new_schema(outcome$kind, roles$outcome, outcome$labels, encoder)
  )
}
