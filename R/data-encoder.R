# The encoder: each variable's kind and levels, and whether it had gaps in training.

new_encoder <- function(name, kind, levels = list(character()), missing = FALSE) {
  parts <- list(name = name, kind = kind, levels = levels, missing = missing)
  lapply(parts, function(part) rep_len(unname(part), length(name)))
}

level_kinds <- c("factor", "padded", "ordered")

# Fits an encoder to the columns `names` of the training rows.
fit_encoder <- function(data, names, arg) {
  if (anyNA(names) || !all(nzchar(names))) {
    abort("data", "Column {which(is.na(names) | !nzchar(names))[[1]]} of `{arg}` has no name.")
  }
  places <- column_places(column_names(data), names, arg)
  if (is.matrix(data)) {
    gaps <- if (anyNA(data)) vapply(places, function(place) anyNA(data[, place]), NA) else FALSE
    return(new_encoder(names, if (is.logical(data)) "logical" else "number", missing = gaps))
  }
  columns <- .subset(data, places)
  other <- which(!is_plain_number(columns, nrow(data)))
  variables <- Map(fit_variable, columns[other], names[other])
  part <- function(name) lapply(variables, `[[`, name)
  encoder <- new_encoder(names, "number", missing = vapply(columns, anyNA, NA))
  encoder$kind[other] <- as.character(part("kind"))
  encoder$levels[other] <- lapply(part("levels"), as.character)
  encoder$missing[other] <- vapply(part("missing"), isTRUE, NA)
  without_identifiers(encoder, arg)
}

is_plain_number <- function(columns, rows) {
  vapply(columns, is.numeric, NA) & !vapply(columns, is.object, NA) & lengths(columns) == rows
}

# A variable's part of the encoder.
fit_variable <- function(x, name) {
  kind <- column_kind(x, name)
  if (kind %in% level_kinds) {
    return(fit_levels(x, name, kind))
  }
  # An empty column is read as logical, whatever it is meant to hold.
  list(kind = if (kind == "logical" && all(is.na(x))) "empty" else kind, missing = anyNA(x))
}

fit_levels <- function(x, name, kind) {
  column <- column_labels(x, name)
  counts <- tabulate(column$codes, length(column$labels))
  counts[is.na(column$labels)] <- 0L
  typed <- column$labels[counts > 0L]
  levels <- level_order(trim(typed), x)
  is_code <- !is.factor(x) && all(grepl("^[0-9]+$", levels))
  if (kind != "ordered" && !(is_code && length(levels) == sum(counts))) {
    check_categories(levels, x, name)
  }
  if (kind != "ordered" && is_identifier(levels, sum(counts))) {
    return(list(kind = "identifier"))
  }
  warn_of_case(levels, name)
  if (!all(typed %in% levels)) {
    kind <- "padded"
  } else if (length(levels) > 127L) {
    # A thermometer has at most 126 cuts, and no two levels may merge.
    kind <- "factor"
  }
  list(kind = kind, levels = levels, missing = sum(counts) < length(x))
}

without_identifiers <- function(encoder, arg) {
  unused <- encoder$kind == "identifier"
  if (all(unused)) {
    abort(
      "data",
      "`{arg}` has no predictor to learn from.",
      if (any(unused)) "Nearly every row has its own value in {quoted(encoder$name)}, as in an ID.",
      if (length(unused) < 2L) "If it was read from a file, is `sep` right?"
    )
  }
  if (any(unused)) {
    warn(
      "identifier",
      "Left out, as nearly every row has its own value, like an ID:",
      "{quoted(encoder$name[unused], 20L)}."
    )
  }
  lapply(encoder, `[`, !unused)
}
