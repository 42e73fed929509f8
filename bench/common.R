# What every section shares. Sections run from the repository root, on one thread unless they say.

library(RLCS)
source("bench/suite.R")
source("bench/peers.R")
options(RLCS.threads = 1)

seconds <- function(code) {
  start <- Sys.time()
  force(code)
  as.double(Sys.time() - start, units = "secs")
}

median_seconds <- function(work, times = 5) median(replicate(times, seconds(work())))

geometric_mean <- function(x) exp(mean(log(x)))

data_folder <- function(name) {
  folder <- file.path(Sys.getenv("RLCS_BENCH_DATA", "."), name)
  if (dir.exists(folder)) folder else message("Skipped: there is no folder ", folder)
}

# Prints a Markdown table, given a data frame or a list of rows.
report <- function(title, rows) {
  if (!is.data.frame(rows)) {
    rows <- do.call(rbind, lapply(rows, data.frame, check.names = FALSE))
  }
  text <- function(x) if (is.numeric(x)) trimws(formatC(x, 4, format = "fg", big.mark = ",")) else x
  body <- do.call(paste, c(unname(lapply(rows, text)), sep = " | "))
  lines <- c(
    paste(names(rows), collapse = " | "),
    paste(rep("---", ncol(rows)), collapse = " | "),
    body
  )
  writeLines(c("", paste("###", title), "", paste("|", lines, "|")))
}

rlcs_learner <- function(...) {
  list(
    fit = function(train) rlcs(y ~ ., train, ...),
    predict = function(model, test) suppressWarnings(predict(model, test), "rlcs_warning_level"),
    size = function(model) glance(model)$n_rules
  )
}

learners <- c(list(rlcs = rlcs_learner(), rlcs_whole = rlcs_learner(max_rules = Inf)), peers)

# Numbers, counts, factors, logicals and gaps, with a noisy outcome that a few of them drive.
mixed_table <- function(rows, columns) {
  draw <- list(
    function() rnorm(rows),
    function() replace(runif(rows), sample.int(rows, rows %/% 20), NA),
    function() rpois(rows, 4),
    function() factor(sample.int(6, rows, TRUE), labels = letters[1:6]),
    function() runif(rows) < 0.3
  )
  data <- list2DF(lapply(rep_len(draw, columns), function(column) column()))
  names(data) <- paste0("x", seq_len(columns))
  signal <- data$x1 +
    2 * (data$x3 > 4 & data$x4 %in% c("a", "b")) -
    data$x5 * data$x6 +
    sin(2 * data$x6)
  data$y <- factor(signal + rnorm(rows, sd = 0.5) > 0.3)
  data
}
