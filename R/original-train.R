#' Learn ternary rules from states
#'
#' Runs the Michigan cycle (covering, a genetic algorithm in each niche, subsumption and
#' deletion) on strings of 0 and 1, as the original RLCS does. For a data frame, see [rlcs()].
#'
#' @param train_env_df Data frame with the columns `state` (strings of 0 and 1, all of one length;
#'   `_` marks a missing bit) and `class` (numbers, strings, logicals or a factor). Other columns
#'   are ignored.
#' @param run_params List from [RLCS_hyperparameters()].
#' @param pre_trained_lcs An `rlcs` model to continue from, which is not changed. `NULL` or an
#'   empty list starts afresh.
#' @param verbose Logical or `NULL`. `NULL` shows a progress bar on long interactive work, `TRUE`
#'   also reports the result, and `FALSE` is silent.
#' @param ... The settings of agents: see [rlcs_agents].
#' @param threads Whole number, or `NULL` for `getOption("RLCS.threads")` or else all cores.
#' @param use_gpu Logical. `TRUE` says once that matching runs on the CPU.
#' @return An [rlcs model][rlcs_model]. If no rule survives it is empty, with a warning.
#' @seealso [rlcs_predict_sl()], [rlcs_rosetta_stone()]
#' @examples
#' model <- rlcs_train_sl(rlcs_example_secret2())
#' model
#' @export
rlcs_train_sl <- function(
  train_env_df,
  run_params = RLCS_hyperparameters(),
  pre_trained_lcs = NULL,
  verbose = NULL,
  ...,
  threads = NULL,
  use_gpu = FALSE
) {
  plan <- agent_plan(..., run_params = run_params, weighted = FALSE)
  start <- check_start(pre_trained_lcs, "states", bare = TRUE)
  if (check_flag(use_gpu) && is.null(said$gpu)) {
    said$gpu <- TRUE
    message("Matching runs on the CPU's vector units; no GPU is used.")
  }
  examples <- state_examples(train_env_df, "train_env_df", schema_of(start)$labels)
  encoder <- schema_of(start)$encoder %||% state_encoder(state_width(examples$frame))
  schema <- new_schema("states", "class", examples$labels, encoder)
  model <- train(examples, schema, start, plan, threads, verbose)
  if (length(rules_of(model)) == 0L) {
    warn(
      "empty",
      "The model is empty: no rule reached the accuracy of {run_params$deletion_threshold}",
      "that `deletion_threshold` asks for."
    )
  }
  model
}

said <- new.env()

train <- function(examples, schema, start, plan, threads, verbose) {
  cells <- plan$agents * examples$frame$rows * length(schema$encoder$name)
  session <- training_session(threads, verbose, cells)
  session$cluster <- plan$cluster
  start <- if (!is.null(start)) relabelled(start, schema$labels)
  found <- engine(engine_train(examples, schema$encoder, start, plan, session))
  announce(supervised_model(found, schema, examples), verbose)
}

supervised_model <- function(found, schema, examples) {
  if (schema$kind == "states") {
    found <- with_class_shares(found, examples)
  }
  new_model(found, schema, examples$frame$rows)
}
