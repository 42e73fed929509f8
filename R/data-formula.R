# Formulas only choose columns. stats::terms() would take minutes on 20,000 of them.

# The outcome `y`, its name, and the names of the predictors.
new_roles <- function(y, outcome, predictors) {
  structure(list(y = y, outcome = outcome, predictors = predictors), class = "rlcs_roles")
}

# `.` leaves out the `reserved` columns.
read_formula <- function(formula, data, reserved = character()) {
  if (!inherits(formula, "formula") || length(formula) != 3L) {
    reject(formula, "a formula with an outcome, such as y ~ .", "formula")
  }
  names <- column_names(data)
  left <- formula[[2L]]
  used <- enc2utf8(all.vars(left))
  if (is.name(left) || !any(used %in% names)) {
    column_places(names, used, "data")
  }
  used <- intersect(used, names)
  columns <- lapply(column_places(names, used, "data"), table_column, data = data)
  new_roles(
    y = eval(left, stats::setNames(columns, used), environment(formula)),
    outcome = enc2utf8(if (is.name(left)) as.character(left) else deparse1(left)),
    predictors = setdiff(
      chosen_columns(formula[[3L]], names[!names %in% c(used, reserved)], names),
      used
    )
  )
}

chosen_columns <- function(term, dot, names) {
  # The left arm of a long sum is walked in a loop, as recursion would overflow the stack.
  arms <- list()
  while (is.call(term) && length(term) == 3L && deparse1(term[[1L]]) %in% c("+", "-", "*", ":")) {
    arms[[length(arms) + 1L]] <- list(drop = identical(term[[1L]], quote(`-`)), term = term[[3L]])
    term <- term[[2L]]
  }
  chosen <- term_columns(term, dot, names)
  for (arm in rev(arms)) {
    columns <- chosen_columns(arm$term, dot, names)
    chosen <- if (arm$drop) chosen[!chosen %in% columns] else c(chosen, columns)
  }
  chosen
}

term_columns <- function(term, dot, names) {
  if (identical(term, quote(.))) {
    dot
  } else if (is.name(term)) {
    names[column_places(names, enc2utf8(as.character(term)), "data")]
  } else if (is.numeric(term)) {
    character()
  } else if (is.call(term) && deparse1(term[[1L]]) %in% c("(", "^")) {
    chosen_columns(term[[2L]], dot, names)
  } else {
    abort(
      "argument",
      "A predictor must be a column, not `{deparse1(term)}`.",
      "Rules need no transforms; if you want this one, add it to the data."
    )
  }
}
