#' Settings of the learning classifier system
#'
#' The first nine arguments are those of the original RLCS, in its order. They steer the genetic
#' algorithm: all of [rlcs_train_sl()], and the search for interactions in [rlcs()]. Nobody should
#' need to tune them. `deletion_threshold` and `max_pop_size` do not cut an `rlcs()` model, whose
#' size is set by `max_rules`. [rlcs_train_rl()] uses the first five and `max_pop_size`.
#'
#' @param wildcard_prob Number from 0 to 1: the share of `#` in a covering rule. `NULL` chooses
#'   it from the data.
#' @param rd_trigger Whole number: exposures between events of the genetic algorithm, so that an
#'   epoch is `rows / rd_trigger` events.
#' @param mutation_probability Number from 0 to 1: for each position, the chance that a fixed bit
#'   becomes `#`, or a `#` the row's bit. With `NULL`, about one bit goes and one comes. An
#'   offspring mutates when it would be a copy of an earlier rule.
#' @param parents_selection_mode String: `"tournament"` or `"roulette"`.
#' @param tournament_pressure Whole number: the size of a tournament.
#' @param n_epochs Whole number: the most passes over the data.
#' @param deletion_trigger Whole number: epochs between clean-ups, which subsume, delete and cap.
#'   One always runs at the end.
#' @param deletion_threshold Number from 0 to 1: a clean-up drops rules less accurate than this.
#'   With `NULL`, the accuracy that a rule needs follows from the noise in the data.
#' @param max_pop_size Whole number: the most distinct rules in the result.
#' @param ... Must be empty; the later settings are passed by name.
#' @param deletion_mode String: which rules go when there are more than `max_pop_size`. `"worst"`
#'   deletes those that the rows rely on least. `"roulette"` draws the rules that stay in
#'   proportion to that reliance. Either way the best rule of each class goes last.
#' @param early_stopping Logical: stop once learning has stalled, before `n_epochs` or
#'   `max_rounds`.
#' @param learning_rate Number above 0 and at most 1: in [rlcs()], the share of its best weight
#'   that a new rule gets. `NULL` chooses it from the data.
#' @param max_rounds Whole number: in [rlcs()], the most rounds of replaying surprising rows.
#' @return A list of class `rlcs_hyperparameters`. A change such as `params$n_epochs <- 5` is
#'   checked like the arguments.
#' @examples
#' RLCS_hyperparameters(n_epochs = 280, deletion_trigger = 40, deletion_threshold = 0.9)
#' @export
# nolint next: object_name_linter. The original's name.
RLCS_hyperparameters <- function(
  wildcard_prob = NULL,
  rd_trigger = 25,
  mutation_probability = NULL,
  parents_selection_mode = "tournament",
  tournament_pressure = 5,
  n_epochs = 1000,
  deletion_trigger = 200,
  deletion_threshold = NULL,
  max_pop_size = 10000,
  ...,
  deletion_mode = "worst",
  early_stopping = TRUE,
  learning_rate = NULL,
  max_rounds = 5000
) {
  check_no_dots(...)
  params <- list(
    wildcard_prob = check_share(wildcard_prob, null = TRUE),
    rd_trigger = check_count(rd_trigger),
    mutation_probability = check_share(mutation_probability, null = TRUE),
    parents_selection_mode = check_choice(parents_selection_mode, c("tournament", "roulette")),
    tournament_pressure = check_count(tournament_pressure),
    n_epochs = check_count(n_epochs),
    deletion_trigger = check_count(deletion_trigger),
    deletion_threshold = check_share(deletion_threshold, null = TRUE),
    max_pop_size = check_count(max_pop_size),
    deletion_mode = check_choice(deletion_mode, c("worst", "roulette")),
    early_stopping = check_flag(early_stopping),
    learning_rate = check_share(learning_rate, null = TRUE),
    max_rounds = check_count(max_rounds)
  )
  if (identical(params$learning_rate, 0)) {
    reject(0, "above 0", "learning_rate")
  }
  structure(params, class = "rlcs_hyperparameters")
}

check_params <- function(params, arg = deparse1(substitute(params))) {
  if (!inherits(params, "rlcs_hyperparameters")) {
    reject(params, "made by RLCS_hyperparameters()", arg)
  }
  params
}

#' @export
print.rlcs_hyperparameters <- function(x, ...) {
  shown <- vapply(x, function(value) format(value %||% "from the data"), "")
  writeLines(c("<rlcs_hyperparameters>", paste0("  ", format(names(x)), "  ", shown)))
  invisible(x)
}

#' @export
# nolint next: object_name_linter.
`$<-.rlcs_hyperparameters` <- function(x, name, value) `[<-`(x, name, list(value))

#' @export
`[[<-.rlcs_hyperparameters` <- function(x, i, value) `[<-`(x, i, list(value))

#' @export
`[<-.rlcs_hyperparameters` <- function(x, i, value) {
  changed <- unclass(x)
  changed[i] <- if (is.null(value)) list(NULL) else value
  # A call would take a part of a name for the whole.
  unknown <- setdiff(names(changed), setdiff(names(formals(RLCS_hyperparameters)), "..."))
  do.call(check_no_dots, changed[names(changed) %in% unknown])
  structure(do.call(RLCS_hyperparameters, changed, quote = TRUE), tuning = attr(x, "tuning"))
}
