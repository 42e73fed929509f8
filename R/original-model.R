# Where a model of states differs from one of a data frame.

# Each rule's condition as 0, 1 and #.
condition_patterns <- function(model) engine(engine_patterns(engine_model(model)))

#' @export
model_frame.rlcs_states <- function(model, data, arg = "newdata") state_frame(data, arg)

#' @export
predicted.rlcs_states <- function(model, frame, type, session) {
  if (type == "prob") proportions(predicted(model, frame, "score", session), 1L) else NextMethod()
}

#' @export
rule_fields.rlcs_states <- function(model) {
  c(list(condition_string = condition_patterns(model)), rule_statistics(rules_of(model)))
}

#' @export
subject.rlcs_states <- function(model) {
  paste0(
    "for ",
    length(schema_of(model)$encoder$name),
    "-bit states, from ",
    count_of(model$rows, "row")
  )
}

#' @export
baseline_lines.rlcs_states <- function(model) character()

#' @export
print_rules.rlcs_states <- function(model, shown) {
  columns <- rule_fields(model)
  table <- list2DF(c(
    list(condition = columns[[1L]]),
    columns[-1L][names(columns[-1L]) != "weight"]
  ))
  if (length(shown) > 0L) {
    print(table[shown, ], digits = 3L)
  }
  table
}

#' @export
plot_types.rlcs_states <- function(model) c("bits", setdiff(NextMethod(), "scatter"))

#' @export
curve_labels.rlcs_states <- function(model) c(x = "Events of the genetic algorithm", y = "Accuracy")
