# States: strings of 0 and 1, all of one length. The engine checks their characters.

state_encoder <- function(width) {
  check_size(0, width)
  new_encoder(paste0("bit", seq_len(width)), "bit")
}

# The `state` column of a data frame, or bare states, as a frame for the engine.
state_frame <- function(data, arg) {
  states <- if (is.list(data)) named_column(data, "state", arg) else data
  if (is.numeric(states) && length(states) > 0L) {
    abort(
      "data",
      "`state` in `{arg}` is a number (row 1 is {states[[1]]}), so its leading zeros are lost.",
      'Read it as text: read.csv(..., colClasses = c(state = "character")).'
    )
  }
  if (is.factor(states) || (length(states) == 0L && is.data.frame(data))) {
    states <- as.character(states)
  }
  if (!is.character(states)) {
    reject(states, "a data frame whose `state` column holds strings of 0 and 1", arg)
  }
  if (anyNA(states)) {
    abort("data", "`state` in row {which(is.na(states))[[1]]} of `{arg}` is missing.")
  }
  list(rows = length(states), values = states)
}

state_width <- function(frame) {
  width <- nchar(gsub("^\\s+|\\s+$", "", frame$values[[1L]], useBytes = TRUE), "bytes")
  if (width == 0L) {
    abort("data", "`state` in row 1 is empty.")
  }
  width
}

named_column <- function(data, name, arg) {
  data[[column_places(names(data), name, arg)]]
}

# Labelled states as the engine takes them, with the `labels` that their codes refer to.
state_examples <- function(data, arg, labels = NULL) {
  if (!is.data.frame(data)) {
    reject(data, "a data frame with the columns `state` and `class`", arg)
  }
  check_size(nrow(data))
  frame <- state_frame(data, arg)
  outcome <- read_outcome(named_column(data, "class", arg), "class", "classification", labels)
  if (!is.null(outcome$kept)) {
    # Checked before rows go, so that an error names the row as the user counts it.
    schema <- new_schema("states", "class", "", state_encoder(state_width(frame)))
    match_pairs(bare_model(no_rules(schema)), frame)
    frame <- state_frame(frame$values[outcome$kept], arg)
  }
  new_examples(frame, outcome)
}

# The vote has no baseline. This trace of the classes' shares settles ties for predict().
with_class_shares <- function(found, examples) {
  found$baseline <- round(tabulate(examples$y, examples$classes) / length(examples$y), 3L) * 1e-6
  found
}
