# The original's interface: its demos, the multiplexers, prediction and the Rosetta stone.

source("bench/common.R")

trial <- function(train, test, params = RLCS_hyperparameters()) {
  time <- seconds(model <- rlcs_train_sl(train, params))
  c(
    ms = 1000 * time,
    rules = length(model$pop),
    accuracy = mean(rlcs_predict_sl(test, model) == test$class)
  )
}

over_seeds <- function(seeds, run) {
  vapply(
    seeds,
    function(seed) {
      set.seed(seed)
      run()
    },
    numeric(3)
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

multiplexer_row <- function(address_bits, rows) {
  width <- address_bits + 2^address_bits
  runs <- over_seeds(1:5, function() {
    data <- rlcs_multiplexer(address_bits, rows + 10000)
    data$state <- do.call(paste0, lapply(sample(width), function(i) substr(data$state, i, i)))
    trial(data[seq_len(rows), ], data[-seq_len(rows), ])
  })
  list(
    bits = width,
    rows = rows,
    "median s" = median(runs["ms", ]) / 1000,
    "slowest s" = max(runs["ms", ]) / 1000,
    "most rules" = max(runs["rules", ]),
    "minimal rules" = 2^(address_bits + 1),
    "worst accuracy" = min(runs["accuracy", ])
  )
}

report("Multiplexers with shuffled bits", Map(multiplexer_row, 5:7, c(10000, 20000, 40000)))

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
