#' Predict the class of states
#'
#' Each matching rule votes with its numerosity times its accuracy. [predict()][predict.rlcs]
#' gives a factor or probabilities from the same model, and never a sentinel.
#'
#' @param test_env_df Data frame with a `state` column, or a character vector of states.
#' @param lcs An `rlcs` model from [rlcs_train_sl()], or its population.
#' @param verbose Logical: print each row's scores.
#' @return A character vector with a class for each row: `"rlcs_no_match"` where no rule matches,
#'   and `"rlcs_doubt"` on a tie.
#' @examples
#' model <- rlcs_train_sl(rlcs_mux6())
#' rlcs_predict_sl(data.frame(state = c("001000", "110001")), model)
#' @export
rlcs_predict_sl <- function(test_env_df, lcs, verbose = FALSE) {
  model <- check_model(lcs, "states", bare = TRUE)
  model$baseline[] <- 0
  frame <- state_frame(test_env_df, "test_env_df")
  codes <- engine(engine_classify(engine_model(model), frame, TRUE, new_session()))
  if (check_flag(verbose)) {
    print(predict.rlcs(model, test_env_df, type = "score"))
  }
  c(schema_of(model)$labels, "rlcs_no_match", "rlcs_doubt")[codes]
}

#' Match rules and states
#'
#' `get_match_set()` finds the rules that match one state, and `reverse_match_set()` the states
#' that one rule matches.
#'
#' @param instance_state,state_string One string of 0 and 1.
#' @param lcs An `rlcs` model from [rlcs_train_sl()] or [rlcs_train_rl()], or its population.
#' @param rlcs_classifier One rule: an `rlcs_rule`, a population of one, or a string of `0`, `1`
#'   and `#`.
#' @param rlcs_environment Data frame with a `state` column.
#' @param wildcard_prob Number from 0 to 1: the share of the positions that become `#`.
#' @return `get_match_set()` gives integer indices into `lcs$pop`, and `reverse_match_set()`
#'   integer row numbers; both give `NULL` for none.
#'   `generate_cover_rule_for_unmatched_instance()` gives the state with random positions as `#`,
#'   never all of them.
#' @examples
#' data <- rlcs_example_secret1()
#' model <- rlcs_train_sl(data)
#' get_match_set("00101", model)
#' reverse_match_set(model$pop[[1]], data)
#' generate_cover_rule_for_unmatched_instance("00101", 0.4)
#' @export
get_match_set <- function(instance_state, lcs) {
  model <- check_model(lcs, c("states", "policy"), bare = TRUE)
  frame <- model_frame(model, instance_state, "instance_state")
  if (frame$rows != 1L) {
    reject(instance_state, "one state", "instance_state")
  }
  rules <- match_pairs(model, frame)$rule
  if (length(rules) > 0L) rules
}

#' @rdname get_match_set
#' @export
reverse_match_set <- function(rlcs_classifier, rlcs_environment) {
  model <- pattern_model(rule_pattern(rlcs_classifier, "rlcs_classifier"))
  rows <- match_pairs(model, state_frame(rlcs_environment, "rlcs_environment"))$row
  if (length(rows) > 0L) rows
}

#' @rdname get_match_set
#' @export
# nolint next: object_length_linter. The original's name.
generate_cover_rule_for_unmatched_instance <- function(state_string, wildcard_prob = 0.5) {
  if (!is_string(state_string) || !grepl("^\\s*[01]+\\s*$", state_string, useBytes = TRUE)) {
    reject(state_string, "one string of 0 and 1", "state_string")
  }
  engine(engine_cover(charToRaw(trimws(state_string)), check_share(wildcard_prob), draw_seed()))
}

match_pairs <- function(model, frame) {
  engine(engine_matches(engine_model(model), frame, new_session()))
}

# The characters of one rule's condition.
rule_pattern <- function(rule, arg) {
  if (inherits(rule, "rlcs_population") && length(rule) == 1L) {
    rule <- rule[[1L]]
  }
  pattern <- if (is.list(rule)) rule$condition_string %||% rule$condition else rule
  if (!is_string(pattern) || !grepl("^[01#]+$", pattern, useBytes = TRUE)) {
    reject(rule, "one rule for states, such as `model$pop[[1]]`", arg)
  }
  strsplit(pattern, "", fixed = TRUE)[[1L]]
}

pattern_model <- function(pattern) {
  fixed <- which(pattern != "#")
  rule <- lapply(rule_columns, function(column) vector(typeof(column), 1L))
  rule[c("size", "literals", "action")] <- list(length(fixed), seq_along(fixed) - 1L, 1L)
  terms <- new_terms(fixed, ifelse(pattern[fixed] == "1", "above", "at_most"))
  schema <- new_schema("states", "class", "", state_encoder(length(pattern)))
  bare_model(new_rule_table(rule, terms, schema))
}
