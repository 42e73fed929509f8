# What kind of variable a column is, and its values as the engine reads them.

# A data frame or a numeric matrix, with usable column names.
as_table <- function(data, arg) {
  if (is.matrix(data) && is.character(data)) {
    data <- as.data.frame(data)
  }
  if (!is.data.frame(data) && !(is.matrix(data) && (is.numeric(data) || is.logical(data)))) {
    reject(data, "a data frame or a matrix", arg)
  }
  data
}

training_table <- function(data, arg) {
  data <- as_table(if (!missing(data)) data, arg)
  check_size(nrow(data), ncol(data))
  data
}

column_names <- function(data) {
  names <- if (is.matrix(data)) colnames(data) else names(data)
  as_utf8(names %||% sprintf("V%d", seq_len(ncol(data))), "A column name")
}

table_column <- function(data, place) if (is.matrix(data)) data[, place] else data[[place]]

table_rows <- function(data, rows) {
  if (is.matrix(data)) data[rows, , drop = FALSE] else as.data.frame(data)[rows, , drop = FALSE]
}

as_utf8 <- function(text, what) {
  # enc2utf8() would write bad bytes as "<e9>", so they are looked for first.
  if (!all(validEnc(text)) || !all(validUTF8(text <- enc2utf8(text)))) {
    abort(
      "data",
      "{what} holds text that is not valid in its encoding.",
      'For a file saved on Windows, try read.csv(..., fileEncoding = "windows-1252").'
    )
  }
  text
}

column_places <- function(names, wanted, arg) {
  places <- match(wanted, names)
  if (anyNA(places)) {
    absent <- wanted[is.na(places)]
    abort("data", "`{arg}` has no column {quoted(absent)}. It has {quoted(names)}.")
  }
  twice <- if (anyDuplicated(names)) intersect(wanted, names[duplicated(names)])
  if (length(twice) > 0L) {
    abort("data", "`{arg}` has more than one column named {quoted(twice)}.")
  }
  places
}

column_kind <- function(x, name) {
  if (is.factor(x)) {
    return(if (is.ordered(x)) "ordered" else "factor")
  }
  classes <- c(date = "Date", time = "POSIXt", duration = "difftime")
  types <- c(character = "factor", logical = "logical", integer = "number", double = "number")
  kind <- c(names(classes)[inherits(x, classes, which = TRUE) > 0L], types[typeof(x)])[[1L]]
  if (is.na(kind) || NCOL(x) != 1L) {
    abort(
      "data",
      "Column {quoted(name)} is {.obj_type_friendly {unclass(x)}}.",
      "A column must hold one number, text, logical or date for each row."
    )
  }
  kind
}

# Dates count whole days and times whole seconds, so that their bounds print exactly.
column_numbers <- function(x, kind) {
  if (inherits(x, "integer64")) {
    # Without bit64's method, as.double() would read the bits as something else.
    loadNamespace("bit64")
  }
  switch(
    kind,
    date = floor(as.double(x)),
    time = floor(as.double(as.POSIXct(x))),
    duration = as.double(x, units = "secs"),
    if (is.object(x)) as.double(x) else x
  )
}

# The distinct `labels` of a column, and each row's number among them.
column_labels <- function(x, name) {
  labels <- if (is.factor(x)) levels(x) else unique(x)
  codes <- if (is.factor(x)) x else match(x, labels)
  list(labels = as_utf8(as.character(labels), paste("Column", quoted(name))), codes = codes)
}

# Spaces only, as in SQL's TRIM. The test is much quicker than a regular expression.
trim <- function(text) {
  if (any(startsWith(text, " "), endsWith(text, " "), na.rm = TRUE)) {
    trimws(text, whitespace = " ")
  } else {
    text
  }
}

# Factors keep their order of levels; text is sorted the same way in every locale.
level_order <- function(labels, x) {
  labels <- unique(labels[!is.na(labels)])
  if (is.factor(x)) labels else sort(labels, method = "radix")
}
