# The outcome of training rows.

# The `kind` of task, its `labels`, and `y` as codes or numbers for the rows that are `kept`
# (NULL for all). The `labels` of an earlier model come first.
read_outcome <- function(y, name, kind = NULL, labels = NULL, weights = NULL) {
  y <- unlabelled(y, if (is.null(kind)) NA else kind != "regression")
  if (column_kind(y, name) == "factor" && !identical(kind, "classification")) {
    y <- outcome_numbers(y, name, expected = !is.null(kind)) %||% y
  }
  type <- column_kind(y, name)
  if (!type %in% c("number", "logical", level_kinds)) {
    abort("data", "The outcome {quoted(name)} is a {type}. Turn it into a number or a factor.")
  }
  if (type == "number") {
    y <- as.vector(column_numbers(y, type))
    kind <- kind %||% if (length(unique(y[!is.na(y)])) == 2L) "classification" else "regression"
  }
  outcome <- if (identical(kind, "regression")) {
    read_values(y, name)
  } else {
    read_classes(y, name, labels)
  }
  kept <- !is.na(outcome$y)
  if (!all(kept)) {
    warn("outcome", "Left out {sum(!kept)} row{?s} whose outcome {quoted(name)} is missing.")
  }
  if (!is.null(weights)) {
    weights <- check_weights(weights, length(kept))
    kept <- kept & weights > 0
  }
  if (!all(kept)) {
    outcome$kept <- which(kept)
    outcome$y <- outcome$y[kept]
  }
  outcome$weights <- as.double(weights[kept])
  check_learnable(outcome, name, continuing = !is.null(labels))
}

# The numbers that a text outcome stands for, or NULL if it holds classes.
outcome_numbers <- function(y, name, expected) {
  column <- column_labels(y, name)
  text <- column$labels[column$counts > 0L & !is.na(column$labels)]
  numbered <- length(text) <= max(10, length(y) / 10) && all(grepl("^ *-?[0-9]* *$", text))
  if (!expected && (numbered || length(text) <= 2L || (is.factor(y) && length(text) <= 10L))) {
    return(NULL)
  }
  read <- read_text(y, column, name)
  report_unclear(read$fault)
  if (identical(read$kind, "number")) read$values
}

read_values <- function(y, name) {
  if (!is.numeric(y)) {
    abort("data", "The outcome {quoted(name)} must be numeric, as the model is a regression.")
  }
  if (any(is.infinite(y))) {
    abort("data", "The outcome {quoted(name)} is infinite in row {which(is.infinite(y))[[1]]}.")
  }
  list(kind = "regression", labels = name, y = as.double(y))
}

read_classes <- function(y, name, known) {
  if (is.numeric(y) || is.logical(y)) {
    values <- sort(unique(y))
    # Through double, so that 100000L and 1e5 are one class.
    text <- if (is.logical(y)) as.character(values) else number_text(as.double(values))
    labels <- union(known, text)
    return(list(
      kind = "classification",
      labels = labels,
      y = match(text, labels)[match(y, values)]
    ))
  }
  column <- column_labels(y, name)
  own <- column$labels
  if (is.factor(y)) {
    warn_of_twins(twin_levels(own[column$counts > 0L], name))
  } else {
    own <- main_spellings(own, column$counts)
    warn_of_twins(twin_levels(unique(own), name))
  }
  if (length(known) > 0L) {
    same <- level_numbers(own, list(levels = known, format = "caseless"))
    own <- ifelse(same %in% c(NA, 0L), own, known[pmax(same, 1L)])
  }
  labels <- union(known, level_order(own, y))
  list(kind = "classification", labels = labels, y = match(own, labels)[column$codes])
}

check_learnable <- function(outcome, name, continuing) {
  y <- outcome$y
  if (length(y) < 2L) {
    abort("data", "The data has {c('no rows', 'only one row')[[length(y) + 1L]]} to learn from.")
  }
  if (all(y == y[[1L]]) && !continuing) {
    only <- if (outcome$kind == "regression") y[[1L]] else outcome$labels[[y[[1L]]]]
    abort("data", "The outcome {quoted(name)} has only one class or value, {quoted(only)}.")
  }
  check_size(length(y), classes = length(outcome$labels))
  outcome
}

new_examples <- function(frame, outcome) {
  list(
    frame = frame,
    y = outcome$y,
    labels = outcome$labels,
    classes = length(outcome$labels),
    weights = outcome$weights,
    groups = outcome$groups
  )
}

# The outcome's column, or NULL. Its name may come from a file, so it is never run as code.
outcome_in <- function(data, outcome) {
  places <- match(c(outcome, sub("^(as\\.)?factor\\((.*)\\)$", "\\2", outcome)), column_names(data))
  if (!all(is.na(places))) table_column(data, places[!is.na(places)][[1L]])
}
