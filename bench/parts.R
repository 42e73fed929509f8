# What each part of rlcs() adds: the loss without it, over the loss with it. Three seeds.

source("bench/common.R")
source("bench/field-suite.R")

without <- function(...) list(run_params = with_tuning(...))
parts <- list(
  all = list(),
  "exact thresholds" = without(
    binning = list(least_chi_squared = 1e12),
    distill = list(least_move = 1e12)
  ),
  "sets of levels" = without(
    binning = list(least_reliability = 2),
    distill = list(most_levels_in_a_set = 1)
  ),
  slopes = list(slopes = FALSE),
  "additive start" = without(boosting = list(additive = list(sweeps = 0))),
  GA = without(interactions = list(events_per_row = 0, small_table_events = 0, blind_events = 0))
)

# Each has a known truth that calls for one part.
set.seed(1)
bits <- function(rows) as.data.frame(matrix(rbinom(rows * 20, 1, 0.5), rows))
flipped <- function(class, share) factor(xor(class, runif(length(class)) < share))
shop <- sample(1000, 30000, TRUE)
multiplexed <- bits(2000)
address <- 5 + as.matrix(multiplexed[1:4]) %*% 2^(3:0)
planted <- list(
  "top 0.2% of a number" = transform(data.frame(x = rlnorm(6e4, 4)), y = flipped(x > 950, 0.001)),
  "1,000 shops" = data.frame(shop = factor(shop), y = flipped((runif(1000) > 0.5)[shop], 0.1)),
  "a line" = transform(
    data.frame(a = runif(6000), b = runif(6000)),
    y = 30 * a - 20 * b + rnorm(6000)
  ),
  "20-bit multiplexer" = cbind(multiplexed, y = flipped(multiplexed[cbind(1:2000, address)], 0)),
  "5-bit parity in a number" = transform(
    bits(6000),
    y = 10 * ((V1 + V2 + V3 + V4 + V5) %% 2) + rnorm(6000)
  )
)

part_table <- function(title, max_rules) {
  tasks <- c(field_suite(), planted)
  loss <- function(part, data) {
    learner <- do.call(field_rlcs, c(part, max_rules = max_rules))
    mean(vapply(1:3, \(seed) field_score(learner, data, seed)[["loss"]], 0))
  }
  losses <- t(sapply(tasks, \(data) sapply(parts, loss, data)))
  ratios <- losses[, -1] / losses[, 1]
  real <- ratios[!rownames(ratios) %in% names(planted), , drop = FALSE]
  most <- apply(real, 2, \(x) sprintf("%.2f (%s)", max(x), names(which.max(x))))
  cells <- rbind(
    "field suite" = sprintf("%.3f", apply(real, 2, geometric_mean)),
    "its task that gains most" = most,
    formatC(ratios[names(planted), ], 2, format = "f")
  )
  report(title, data.frame(task = rownames(cells), cells, check.names = FALSE))
}

if (!is.null(field_suite())) {
  part_table("The default model without each part", NULL)
  part_table("The whole population without each part", Inf)
}
