# Problems that no single variable hints at, through rlcs(); and a planted rule for rlcs_mine().

source("bench/common.R")

learners$rpart <- NULL
random_bits <- function(rows, width) as.data.frame(matrix(rbinom(rows * width, 1, 0.5), rows))

holdout_row <- function(name, data, rows) {
  cells <- lapply(learners, function(learner) {
    time <- seconds(model <- learner$fit(data[seq_len(rows), ]))
    test <- data[-seq_len(rows), ]
    sprintf("%.3f, %.2f s", mean(learner$predict(model, test[names(test) != "y"]) == test$y), time)
  })
  c(task = name, cells)
}

set.seed(1)
multiplexed <- random_bits(25000, 70)
address <- as.matrix(multiplexed[1:6]) %*% 2^(5:0)
multiplexed <- data.frame(
  multiplexed[sample(70)],
  y = factor(multiplexed[cbind(1:25000, address + 7)])
)
parity <- random_bits(10000, 20)
parity$y <- factor(rowSums(parity[sample(20, 5)]) %% 2)
report(
  "Accuracy on new rows, and time to fit",
  list(
    holdout_row("70-bit multiplexer, 20,000 rows", multiplexed, 20000),
    holdout_row("5-bit parity among 20 bits, 5,000 rows", parity, 5000)
  )
)

folder <- data_folder("gametes")
if (!is.null(folder)) {
  files <- c("two_way", "two_way_missing", "two_way_numeric_outcome")
  sets <- lapply(file.path(folder, paste0(files, ".tsv.gz")), function(path) {
    data <- read.delim(path)
    stats::setNames(data, sub("^[Cc]lass$", "y", names(data)))
  })
  two_way <- transform(sets[[1]], y = factor(y))
  report(
    "GAMETES two_way, five folds",
    list(lapply(learners, \(learner) cross_validate(learner, two_way)[["accuracy"]]))
  )
  top_pair <- function(data) toString(rlcs_importance(rlcs(y ~ ., data))$pairs[1, 1:2])
  report(
    "The first pair of rlcs_importance()",
    data.frame(file = files, pair = vapply(sets, top_pair, ""))
  )
}

mining_trial <- function(seed) {
  set.seed(seed)
  data <- mixed_table(10000, 20)
  planted <- data$x1 > 0.5 & data$x4 %in% c("a", "b") & data$x8 <= 4
  data$y <- runif(10000) < ifelse(planted, 0.7, 0.2)
  time <- seconds(found <- rlcs_mine(y ~ ., data))
  overlap <- function(rule) {
    rows <- eval(str2lang(rule), data) %in% TRUE
    sum(rows & planted) / sum(rows | planted)
  }
  data$y <- sample(data$y)
  c(time, any(vapply(head(found$rule, 3), overlap, 0) > 0.9), nrow(rlcs_mine(y ~ ., data)) == 0)
}

trials <- vapply(1:20, mining_trial, numeric(3))
report(
  "Mining 10,000 x 20, 20 runs",
  list(list(
    "median s" = median(trials[1, ]),
    "planted rule in the top three" = sum(trials[2, ]),
    "nothing found on shuffled labels" = sum(trials[3, ])
  ))
)
