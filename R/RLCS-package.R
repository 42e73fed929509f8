#' @section Options:
#' `RLCS.threads` is the default number of threads. Without it, all available cores are used,
#' and two under `R CMD check`. `set.seed()` fixes every result, whatever the number of threads.
#'
#' @section Size limits:
#' Training refuses, at once, more than 100 million rows, 1,000 classes, 2 million encoded bits
#' in a row, 40 billion encoded bits in all, or 400 million rows times classes. A column takes up
#' to a few hundred bits, and fewer in very large tables. Running out of memory is an error of
#' class `rlcs_error_size`, or R's own.
#'
#' @section Conditions:
#' Errors have the class `rlcs_error` and one of `rlcs_error_argument`, `rlcs_error_data`,
#' `rlcs_error_size`, `rlcs_error_model`, `rlcs_error_format`, `rlcs_error_cluster` and
#' `rlcs_error_world`. Warnings have the class `rlcs_warning`.
#' @useDynLib RLCS, .registration = TRUE
#' @keywords internal
"_PACKAGE"

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x
