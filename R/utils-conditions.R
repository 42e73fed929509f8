# Messages are cli templates. Users' text enters only as the value of a {field}, so it stays text.

abort <- function(kind, ..., fields = list(), env = parent.frame()) {
  raise(kind, cli::format_inline(paste(...), .envir = env), fields)
}

raise <- function(kind, message, fields = list()) {
  class <- c(paste0("rlcs_error_", kind), "rlcs_error", "error", "condition")
  stop(structure(c(list(message = message, call = NULL), fields), class = class))
}

warn <- function(kind, ..., env = parent.frame()) {
  message <- cli::format_inline(paste(...), .envir = env)
  warning(warningCondition(message, class = c(paste0("rlcs_warning_", kind), "rlcs_warning")))
}

# At most `most` quoted values, for a message.
quoted <- function(values, most = 5L) {
  shown <- toString(encodeString(utils::head(as.character(values), most), quote = '"'))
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
