# The outcome and the case weights of training rows.

# The `kind` of task, its `labels`, and `y` as codes or numbers for the rows that are `kept`
# (NULL for all). The `labels` of an earlier model come first.
read_outcome <- function(y, name, kind = NULL, labels = NULL, weights = NULL) {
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
    kept <- kept & check_weights(weights, length(kept)) > 0
  }
  if (!all(kept)) {
    outcome$kept <- which(kept)
    outcome$y <- outcome$y[kept]
  }
  outcome$weights <- as.double(weights[kept])
  check_learnable(outcome, name, continuing = !is.null(labels))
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
  text <- trim(column$labels)
  if (!is.factor(y)) {
    # read.csv() reads an empty cell of text as "".
    text[text %in% ""] <- NA
  }
  own <- level_order(text, y)
  if (length(own) > 10L && !all(grepl("^[0-9]+$", own))) {
    check_categories(own, y, name)
  }
  warn_of_case(own, name)
  labels <- union(known, own)
  list(kind = "classification", labels = labels, y = match(text, labels)[column$codes])
}

check_weights <- function(weights, rows) {
  if (!is.numeric(weights) || length(weights) != rows) {
    reject(weights, paste("a number for each of the", rows, "rows"), "weights")
  }
  weights <- as.double(unclass(weights))
  bad <- which(!is.finite(weights) | weights < 0)
  if (length(bad) > 0L) {
    abort("argument", "`weights` must be 0 or more, but row {bad[[1]]} is {weights[[bad[[1]]]]}.")
  }
  weights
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

# Case weights under which all classes weigh the same.
balanced <- function(outcome) {
  if (outcome$kind == "regression") {
    abort("argument", "`balance` is for classes, and this outcome is a number.")
  }
  weights <- if (length(outcome$weights) > 0L) outcome$weights else rep(1, length(outcome$y))
  weights / stats::ave(weights, outcome$y, FUN = sum)
}

new_examples <- function(frame, outcome) {
  list(
    frame = frame,
    y = outcome$y,
    labels = outcome$labels,
    classes = length(outcome$labels),
    weights = outcome$weights
  )
}

# The outcome's column, or NULL. Its name may come from a file, so it is never run as code.
outcome_in <- function(data, outcome) {
  places <- match(c(outcome, sub("^(as\\.)?factor\\((.*)\\)$", "\\2", outcome)), column_names(data))
  if (!all(is.na(places))) table_column(data, places[!is.na(places)][[1L]])
}
