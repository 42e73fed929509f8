# Text that is not a set of categories: numbers or dates that were read as text, and identifiers.

blanks <- c("", "-", "--", ".", "?", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "missing")
number_pattern <- paste0(
  "^[(<>'\\p{Sc}+\u2212\\s-]*(\\d[\\d.,'\\s\u00a0\u202f]*|[.,]\\d+)",
  "([eE][+-]?\\d+)?[\\s\u00a0]*[%)\\p{Sc}]*$"
)
date_pattern <- "^\\d{1,4}[-/. ](\\d{1,2}|[A-Za-z]{3,9})[-/. ]\\d{1,4}([ T]+\\d{1,2}:\\d{2}.*)?$"

# Stops if the `levels` in column `x` are numbers or dates. A few such levels get a warning.
check_categories <- function(levels, x, name) {
  if (length(levels) <= 2L || !any(grepl("[0-9]", levels))) {
    return()
  }
  if (is.factor(x) && !anyNA(suppressWarnings(as.double(levels)))) {
    # No reader turns clean numbers into a factor, so the user chose this.
    return()
  }
  filled <- levels[!tolower(levels) %in% blanks]
  is_date <- grepl(date_pattern, filled, perl = TRUE)
  is_numeral <- grepl(number_pattern, filled, perl = TRUE)
  if (mean(is_date | is_numeral) < 0.8) {
    return()
  }
  advice <- misread_advice(x, name, dates = mean(is_date) > 0.5)
  if (length(levels) > 10L) {
    abort("data", "{advice}")
  }
  if (!is.factor(x) || length(filled) < length(levels) || any(grepl(",", filled, fixed = TRUE))) {
    warn("text", "{advice} Its {length(levels)} values are used as categories.")
  }
}

misread_advice <- function(x, name, dates = FALSE) {
  text <- as.character(x)
  row <- c(which(!is.na(text) & is.na(suppressWarnings(as.double(text)))), which(!is.na(text)))[[
    1L
  ]]
  cli::format_inline(paste(
    "Column {quoted(name)} holds {if (dates) 'dates' else 'numbers'} as text:",
    "row {row} is {quoted(text[[row]])}.",
    if (dates) {
      "Convert it with as.Date() or as.POSIXct()."
    } else {
      "Make it numeric, as by reading it with the right `dec` and `na.strings`."
    }
  ))
}

warn_of_case <- function(levels, name) {
  folded <- tolower(levels)
  twins <- levels[folded == folded[anyDuplicated(folded)]]
  # Single letters often differ by case on purpose, as alleles do.
  if (length(twins) > 0L && nchar(twins[[1L]]) > 2L) {
    warn(
      "text",
      "Column {quoted(name)} has levels that differ only in case: {quoted(twins)}.",
      "They are kept apart."
    )
  }
}

is_identifier <- function(levels, present) length(levels) >= 10L && length(levels) > 0.8 * present
