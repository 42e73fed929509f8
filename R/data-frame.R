# A frame is rows as the engine borrows them: numbers, and level numbers of the model's encoder.

model_frame <- function(model, data, arg = "newdata") {
  if (missing(data)) {
    abort("argument", "`{arg}` is needed: a model keeps no training rows.")
  }
  UseMethod("model_frame")
}

#' @export
model_frame.rlcs <- function(model, data, arg = "newdata") {
  new_frame(data, schema_of(model)$encoder, arg)
}

new_frame <- function(data, encoder, arg) {
  data <- as_table(data, arg)
  rows <- nrow(data)
  places <- column_places(column_names(data), encoder$name, arg)
  if (is.matrix(data)) {
    if (is.null(colnames(data)) && ncol(data) != length(places)) {
      abort("data", "`{arg}` has {ncol(data)} unnamed columns where {length(places)} are expected.")
    }
    if (all(encoder$kind == "number" | (encoder$kind == "logical" & is.logical(data)))) {
      return(list(rows = rows, values = data, places = places))
    }
    data <- as.data.frame(data)
  }
  columns <- .subset(data, places)
  ready <- is_ready(columns, encoder, rows)
  unseen <- character()
  for (i in which(!ready)) {
    if (!encoder$kind[[i]] %in% level_kinds) {
      columns[[i]] <- as_numbers(columns[[i]], encoder, i)
    } else {
      coded <- as_codes(columns[[i]], encoder$levels[[i]], encoder$name[[i]])
      columns[[i]] <- coded$codes
      unseen <- c(unseen, coded$unseen)
    }
  }
  if (length(unseen) > 0L) {
    warn("level", "Not seen in training, and treated as missing: {paste(unseen, collapse = '; ')}.")
  }
  list(rows = rows, values = columns)
}

# Which columns the engine can read as they are. This is most of the time of a one-row prediction.
is_ready <- function(columns, encoder, rows) {
  ready <- encoder$kind == "number"
  ready[ready] <- is_plain_number(columns[ready], rows)
  coded <- which(encoder$kind %in% level_kinds)
  levels <- lapply(unname(columns[coded]), attr, "levels")
  known <- encoder$levels[coded]
  same <- if (identical(levels, known)) TRUE else as.logical(Map(identical, levels, known))
  ready[coded] <- same & vapply(columns[coded], is.object, NA)
  ready
}

as_codes <- function(x, levels, name) {
  column_kind(x, name)
  column <- column_labels(x, name)
  codes <- match(column$labels, levels)
  stray <- which(is.na(codes) & !is.na(column$labels))
  if (length(stray) == 0L) {
    return(list(codes = codes[column$codes]))
  }
  codes[stray] <- match(trim(column$labels[stray]), levels)
  used <- tabulate(column$codes, length(codes)) > 0L
  unseen <- column$labels[stray[is.na(codes[stray]) & used[stray]]]
  list(
    codes = codes[column$codes],
    unseen = if (length(unseen) > 0L) paste(quoted(unseen), "in column", quoted(name))
  )
}

as_numbers <- function(x, encoder, i) {
  name <- encoder$name[[i]]
  expected <- encoder$kind[[i]]
  kind <- column_kind(x, name)
  if (kind == expected || (kind == "logical" && expected == "number")) {
    return(column_numbers(x, kind))
  }
  # An empty column is read as logical, whatever it is meant to hold.
  if (all(is.na(x)) || expected == "empty") {
    return(ifelse(is.na(x), NA_real_, 0))
  }
  if (expected == "logical") {
    flags <- if (kind == "number") {
      c(FALSE, TRUE)[match(x, 0:1)]
    } else {
      as.logical(trim(as.character(x)))
    }
    if (identical(is.na(flags), as.vector(is.na(x)))) {
      return(flags)
    }
  } else if (kind %in% level_kinds) {
    abort("data", "{misread_advice(x, name, dates = expected %in% c('date', 'time'))}")
  }
  row <- which(!is.na(x))[[1L]]
  abort(
    "data",
    "Column {quoted(name)} held {expected} values in training, but row {row} is {describe(x[row])}."
  )
}
