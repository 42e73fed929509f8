# The classifier system of rlcs_train_sl(): the original's demos, standard problems, real data as
# bits, and what each part of the genetic algorithm is worth.

source("bench/common.R")

trial <- function(train, test, params = RLCS_hyperparameters()) {
  force(train)
  time <- seconds(model <- rlcs_train_sl(train, params))
  c(
    ms = 1000 * time,
    rules = length(model$pop),
    accuracy = mean(rlcs_predict_sl(test, model) == test$class),
    events = max(model$curve$step)
  )
}

over_seeds <- function(seeds, run) {
  vapply(
    seeds,
    function(seed) {
      set.seed(seed)
      run()
    },
    numeric(4)
  )
}

demo_row <- function(name, original, run) {
  runs <- over_seeds(1:20, run)
  ms <- median(runs["ms", ])
  list(
    demo = name,
    "original, s" = original,
    "RLCS, ms" = ms,
    "times faster" = round(1000 * original / ms),
    rules = mean(runs["rules", ]),
    accuracy = mean(runs["accuracy", ])
  )
}

report(
  "The original's demos",
  list(
    demo_row("iris", 41.5, function() {
      rows <- sample(150, 120)
      stone <- rlcs_rosetta_stone(iris[rows, ], class_col = 5)
      params <- RLCS_hyperparameters(0.6, 20, 0.25, "tournament", 8, 800, 100, 0.95)
      trial(stone$model, predict(stone, iris[-rows, ]), params)
    }),
    demo_row("MNIST 0/1", 32.7, function() {
      rows <- sample(nrow(mnist_bin01_49b), 800)
      params <- RLCS_hyperparameters(0.4, 20, 0.1, "tournament", 5, 50, 10, 0.9, 1250)
      trial(mnist_bin01_49b[rows, ], mnist_bin01_49b[-rows, ], params)
    }),
    demo_row("11-bit multiplexer", 94.6, function() {
      trial(
        rlcs_mux11(),
        rlcs_mux11(),
        RLCS_hyperparameters(0.3, 25, 0.1, "tournament", 8, 200, 20, 0.99, 600)
      )
    })
  )
)

as_states <- function(x, class) {
  data.frame(state = do.call(paste0, as.data.frame(x)), class = as.integer(class))
}

# A problem is a function that draws `train` and `test`. Only the training labels are flipped.
sampled <- function(rows, width, truth, noise = 0) {
  function() {
    order <- sample(width)
    draw <- function(rows, noise) {
      x <- matrix(rbinom(rows * width, 1, 0.5), rows)
      as_states(x[, order], xor(truth(x), runif(rows) < noise))
    }
    list(train = draw(rows, noise), test = draw(10000, 0))
  }
}

truth_table <- function(width, truth) {
  x <- as.matrix(expand.grid(rep(list(0:1), width)))
  function() list(train = as_states(x, truth(x)), test = as_states(x, truth(x)))
}

addressed <- function(x, k) x[cbind(seq_len(nrow(x)), k + 1 + x[, 1:k] %*% 2^((k - 1):0))]

mux <- function(k, rows, noise = 0) sampled(rows, k + 2^k, \(x) addressed(x, k), noise)

parities <- function(x, size, count) {
  sapply(seq_len(count) - 1, \(block) rowSums(x[, size * block + 1:size]) %% 2)
}

random_tree <- function(rows, width, depth) {
  function() {
    asked <- sample(width, 2^depth, TRUE)
    sampled(rows, width, function(x) {
      step <- function(node, level) 2 * node + x[cbind(seq_along(node), asked[node])]
      Reduce(step, seq_len(depth), rep(1, nrow(x))) %% 2
    })()
  }
}

runs_of <- function(problem, seeds, params = RLCS_hyperparameters()) {
  over_seeds(seeds, \() do.call(trial, c(problem(), list(params))))
}

problem_row <- function(name, problem, seeds = 1:5) {
  runs <- runs_of(problem, seeds)
  list(
    problem = name,
    "mean s" = mean(runs["ms", ]) / 1000,
    "slowest s" = max(runs["ms", ]) / 1000,
    "most rules" = max(runs["rules", ]),
    "worst accuracy" = min(runs["accuracy", ])
  )
}

report(
  "Standard problems",
  list(
    problem_row("majority of 11", truth_table(11, \(x) rowSums(x) > 5)),
    problem_row("carry of 8 bits", truth_table(8, \(x) x %*% rep(2^(3:0), 2) >= 16)),
    problem_row("parity of 10", truth_table(10, \(x) rowSums(x) %% 2)),
    problem_row(
      "multiplexer of parities",
      sampled(20000, 18, \(x) addressed(parities(x, 3, 6), 2))
    ),
    problem_row("37-bit multiplexer, 10,000 rows", mux(5, 10000)),
    problem_row("the same, 10% flipped", mux(5, 10000, 0.1)),
    problem_row("70 bits, 30,000 rows, 10% flipped", mux(6, 30000, 0.1)),
    problem_row("264 bits, 80,000 rows", mux(8, 80000), 1:2),
    problem_row("521 bits, 160,000 rows", mux(9, 160000), 1),
    problem_row(
      "majority of 9 in 30 bits, 10,000 rows, 20% flipped",
      sampled(1e4, 30, \(x) rowSums(x[, 1:9]) > 4, 0.2),
      1:3
    ),
    problem_row("the same, 100,000 rows", sampled(1e5, 30, \(x) rowSums(x[, 1:9]) > 4, 0.2), 1:3)
  )
)

tuned <- function(json, ...) {
  structure(RLCS_hyperparameters(...), tuning = sprintf('{"cycle": {%s}}', json))
}

ablation_row <- function(part, name, problem, params, seeds = 1:20, base = tuned("")) {
  with <- runs_of(problem, seeds, base)
  without <- runs_of(problem, seeds, params)
  events <- function(runs) {
    sprintf("%.0f (%.0f)", mean(runs["events", ]), sd(runs["events", ]) / sqrt(length(seeds)))
  }
  list(
    part = part,
    problem = name,
    "events (s.e.)" = events(with),
    "events without" = events(without),
    accuracy = mean(with["accuracy", ]),
    "accuracy without" = mean(without["accuracy", ])
  )
}

mux_of_pairs <- sampled(4000, 24, \(x) addressed(parities(x, 2, 6), 2))
vote_of_pairs <- sampled(6000, 20, \(x) rowSums(parities(x, 2, 5)) > 2)
report(
  "The genetic algorithm with one part off",
  list(
    ablation_row(
      "selection",
      "multiplexer of XORs",
      mux_of_pairs,
      RLCS_hyperparameters(tournament_pressure = 1)
    ),
    ablation_row("crossover", "majority of 5 XORs", vote_of_pairs, tuned('"crossover_share": 0')),
    ablation_row(
      "mutation",
      "random tree of depth 6",
      random_tree(3000, 30, 6),
      RLCS_hyperparameters(mutation_probability = 0),
      1:40
    ),
    ablation_row(
      "mutation, with local search off",
      "11-bit multiplexer in 14 bits",
      sampled(2000, 14, \(x) addressed(x, 3)),
      tuned('"local_search": false', mutation_probability = 0),
      base = tuned('"local_search": false')
    ),
    ablation_row("transfer", "multiplexer of XORs", mux_of_pairs, tuned('"transfer_share": 0')),
    ablation_row(
      "local search",
      "37-bit multiplexer",
      mux(5, 3000),
      tuned('"local_search": false')
    ),
    ablation_row(
      "screening",
      "135-bit multiplexer",
      mux(7, 10000),
      tuned('"hint_share": 0')
    )
  )
)

# Both learners get the same bits, from a stone that was cut on the training rows.
as_bits <- function(states) {
  bits <- do.call(rbind, strsplit(states$state, ""))
  data.frame(replace(bits == "1", bits == "_", NA), y = factor(states$class))
}

rosetta_row <- function(name, data) {
  folds <- fold_ids(data$y)
  runs <- sapply(1:5, function(fold) {
    stone <- rlcs_rosetta_stone(data[folds != fold, ], "y")
    test <- suppressWarnings(predict(stone, data[folds == fold, ]))
    boosted <- rlcs(y ~ ., as_bits(stone$model))
    right <- as.character(suppressWarnings(predict(boosted, as_bits(test)))) == test$class
    c(
      trial(stone$model, test),
      "rlcs() rules" = length(boosted$pop),
      "rlcs() accuracy" = mean(right)
    )
  })
  data.frame(data = name, t(rowMeans(runs)[rownames(runs) != "events"]), check.names = FALSE)
}

suite <- open_suite()
rows <- do.call(rbind, Map(rosetta_row, names(suite), suite))
means <- Map(
  \(x, name) if (endsWith(name, "accuracy")) mean(x) else geometric_mean(x),
  rows[-1],
  names(rows)[-1]
)
report("The open suite through the Rosetta stone", rbind(rows, c(data = "mean", means)))

set.seed(1)
digits <- mnist_bin01_49b
digits$class <- xor(digits$class, runif(nrow(digits)) < 0.3)
model <- rlcs_train_sl(digits, RLCS_hyperparameters(deletion_threshold = 0.6))
model$pop <- model$pop[rep_len(seq_along(model$pop), 1000)]
states <- digits[sample(nrow(digits), 1e6, TRUE), ]
table <- data.frame(class = sample(3, 10000, TRUE), matrix(rnorm(200000), 10000))
report(
  "Prediction and encoding",
  list(
    list(
      call = "`rlcs_predict_sl()`: a million 49-bit rows, 1,000 rules",
      s = median_seconds(\() rlcs_predict_sl(states, model))
    ),
    list(
      call = "`rlcs_rosetta_stone()`: 10,000 x 20",
      s = median_seconds(\() rlcs_rosetta_stone(table))
    )
  )
)
