# Messages are cli templates. Users' text enters only as the value of a {field}, so it stays text.

abort <- function(kind, ..., fields = list(), env = parent.frame()) {
  raise(kind, filled_in(c(...), env), fields)
}

filled_in <- function(parts, env) cli::format_inline(paste(parts, collapse = " "), .envir = env)

raise <- function(kind, message, fields = list()) {
  class <- c(paste0("rlcs_error_", kind), "rlcs_error", "error", "condition")
  stop(structure(c(list(message = message, call = NULL), fields), class = class))
}

warn <- function(kind, ..., env = parent.frame()) {
  message <- filled_in(c(...), env)
  warning(warningCondition(message, class = c(paste0("rlcs_warning_", kind), "rlcs_warning")))
}

# `text` as R would read it back. Outside UTF-8 locales, encodeString() would escape each accent.
in_quotes <- function(text, mark = '"') {
  escaped <- encodeString(text, quote = mark)
  wide <- which(!l10n_info()[["UTF-8"]] & Encoding(text) == "UTF-8")
  inner <- gsub(sprintf("([%s\\\\])", mark), "\\\\\\1", text[wide])
  replace(escaped, wide, sprintf("%s%s%s", mark, inner, mark))
}

# At most `most` quoted values, for a message.
quoted <- function(values, most = 5L) {
  shown <- toString(in_quotes(utils::head(as.character(values), most)))
  if (length(values) > most) paste(shown, "and", length(values) - most, "more") else shown
}

describe <- function(x) {
  if (is.character(x) && length(x) == 1L) {
    quoted(x)
  } else if (is.atomic(x) && length(x) == 1L) {
    format(x)
  } else {
    cli::format_inline("{.obj_type_friendly {x}}")
  }
}
