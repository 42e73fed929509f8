# A table with every kind of column, gaps in some, and an outcome that depends on several.
awkward_table <- function(rows, seed = 1) {
  set.seed(seed)
  gaps <- function(x) replace(x, sample(rows, rows %/% 10), NA)
  data <- data.frame(
    `0_a` = gaps(round(rnorm(rows), 2)),
    `a+b` = runif(rows) * 1e-7,
    `my "col"` = gaps(sample(c("-", "a,a", "50%", "it's", "caf\u00e9", "{x}", "b\\n"), rows, TRUE)),
    class = sample(1:6, rows, TRUE),
    state = gaps(runif(rows) < 0.5),
    grade = factor(sample(4, rows, TRUE), labels = c("low", "mid", "high", "top"), ordered = TRUE),
    side = gaps(factor(sample(c("left", "right"), rows, TRUE))),
    day = gaps(as.Date("2020-01-01") + sample(400, rows, TRUE)),
    moment = as.POSIXct("2021-06-01", tz = "UTC") + runif(rows, 0, 3e5),
    check.names = FALSE
  )
  yes <- function(x) x %in% TRUE
  signal <- yes(data[[1]] > 0.3) +
    is.na(data[[1]]) +
    (data[[2]] > 5e-8) +
    2 * (data[[3]] %in% c("it's", "-", "caf\u00e9")) -
    is.na(data[[3]]) +
    (data$class > 3) +
    yes(data$state) +
    (data$grade >= "high") +
    yes(data$side == "left") +
    2 * yes(data$day > as.Date("2020-07-01")) +
    (data$moment > as.POSIXct("2021-06-03", tz = "UTC"))
  data$amount <- signal + rnorm(rows, sd = 0.3)
  data$y <- cut(data$amount, c(-Inf, 4, 6, Inf), c("it's low", "50%", "\u00e9lev\u00e9"))
  data
}

random_states <- function(rows, width) {
  apply(matrix(sample(0:1, rows * width, TRUE), rows), 1, paste, collapse = "")
}

bit_table <- function(rows, width) as.data.frame(matrix(rbinom(rows * width, 1, 0.5), rows))

seeded <- function(code, seed = 1) {
  set.seed(seed)
  code
}

# The slow oracles: a regular expression for a pattern, and R itself for a rule's code.
pattern_matches <- function(pattern, states) {
  grepl(paste0("^", chartr("#", ".", pattern), "$"), states)
}

rule_matches <- function(rule, data) rep_len(eval(str2lang(rule), data) %in% TRUE, nrow(data))

oracle_scores <- function(model, data) {
  rules <- rlcs_rules(model)
  baseline <- attr(rules, "baseline")
  scores <- matrix(baseline, nrow(data), length(baseline), TRUE, list(NULL, names(baseline)))
  for (i in seq_len(nrow(rules))) {
    column <- match(rules$action[[i]], names(baseline))
    vote <- rules$weight[[i]] * eval(str2lang(rules$per[[i]]), data)
    scores[, column] <- scores[, column] + ifelse(rule_matches(rules$rule[[i]], data), vote, 0)
  }
  scores
}

rule_table <- function(model) {
  capture.output(table <- print(model))
  table
}

# The bounds that a model's rules put on its variable number `variable`.
bounds_on <- function(model, variable) {
  terms <- attr(rules_of(model), "terms")
  c(0, terms$bound[terms$variable == variable])
}

# Runs R `lines` in a new process that has RLCS attached, and returns what it prints.
in_new_process <- function(lines) {
  script <- withr::local_tempfile(lines = c("library(RLCS)", lines))
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep), R_TESTS = "")
  system2(
    file.path(R.home("bin"), "Rscript"),
    shQuote(script),
    stdout = TRUE,
    stderr = TRUE,
    timeout = 120
  )
}

# Settings under which training goes on until it is stopped.
endless <- RLCS_hyperparameters(n_epochs = 1e9, early_stopping = FALSE, max_rounds = 1e9)
