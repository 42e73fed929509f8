#' Find rules that stand alone
#'
#' Looks for short descriptions of rows in which one class is unusually common. Half of the rows
#' are searched, and the other half test each finding (a one-sided Fisher test, adjusted by Holm's
#' method over all findings tested). A finding is searched and tested only on rows that no earlier
#' finding for its class matches, so findings do not repeat one another. Its class must also be
#' commoner in it than overall. Copies and `groups` are kept on one side of the split, and the test
#' counts independent rows, as in [rlcs()].
#'
#' A numeric outcome has two classes: `"high"` (above its mean) and `"low"`.
#'
#' @inheritParams rlcs
#' @param data Data frame or matrix.
#' @param ... Must be empty.
#' @param max_findings Whole number: the most findings to search for each class.
#' @param max_conditions Whole number: the most conditions in a finding.
#' @param alpha Number from 0 to 1: the largest adjusted p-value to report.
#' @return A data frame, strongest evidence first, with the strings `rule` (R code) and `class`,
#'   and the numbers `n_conditions`, `match_count` (rows matched), `correct_count`, `accuracy`,
#'   `coverage` (the share of the class that is matched), `lift` (accuracy over the class's
#'   share), `held_out_accuracy` (on the rows that tested it) and `p_adjusted`. The other counts
#'   are over all rows.
#' @examples
#' rlcs_mine(Species ~ ., iris)
#' @export
rlcs_mine <- function(
  formula,
  data,
  ...,
  max_findings = 10,
  max_conditions = 4,
  alpha = 0.01,
  groups = NULL,
  threads = NULL,
  verbose = NULL
) {
  check_no_dots(...)
  check_share(alpha)
  data <- training_table(data, "data")
  groups <- column_argument(substitute(groups), groups, data, parent.frame())
  roles <- read_formula(formula, data, groups$column)
  table <- table_examples(data, roles, "data", groups = groups$value)
  schema <- table$schema
  if (schema$kind == "regression") {
    schema[c("kind", "labels")] <- list("classification", c("high", "low"))
  }
  session <- training_session(threads, verbose, nrow(data) * ncol(data))
  mined <- engine(engine_mine(
    table$examples,
    schema$encoder,
    check_count(max_findings),
    check_count(max_conditions),
    session
  ))
  model <- bare_model(new_rule_table(mined$found$pop, mined$found$terms, schema))
  worded <- rule_code(model)
  counts <- rule_statistics(rules_of(model))
  # A finding must beat both the rows that earlier findings left, and all the rows.
  first <- match(counts$action, counts$action)
  log_p <- pmax(
    fisher_log_p(mined, mined$in_class, mined$rows),
    fisher_log_p(mined, mined$in_class[first], mined$rows[first])
  )
  findings <- data.frame(
    rule = worded$code,
    class = counts$action,
    n_conditions = worded$conditions,
    counts[c("match_count", "correct_count", "accuracy", "coverage")],
    lift = counts$coverage / (counts$match_count / table$examples$frame$rows),
    held_out_accuracy = mined$correct / mined$matched,
    p_adjusted = stats::p.adjust(exp(log_p), "holm")
  )[order(log_p), ]
  `rownames<-`(findings[findings$p_adjusted <= alpha & findings$lift > 1, ], NULL)
}

# One-sided, against `rows` of which `in_class` have the finding's class. Counts of independent rows
# need not be whole, and are rounded against the finding.
fisher_log_p <- function(mined, in_class, rows) {
  down <- function(x) floor(x + 1e-3)
  up <- function(x) ceiling(x - 1e-3)
  hits <- down(mined$correct)
  misses <- up(mined$matched - mined$correct)
  others <- pmax(down(rows - in_class), misses)
  stats::phyper(hits - 1, up(in_class), others, hits + misses, lower.tail = FALSE, log.p = TRUE)
}
