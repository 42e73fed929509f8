# A workload for a profiler: each task of the open suite for half a second, or a large multiplexer.
# perf record Rscript bench/profile.R tables (or states), then perf report --sort symbol.

source("bench/common.R")

if (identical(commandArgs(TRUE), "states")) {
  rlcs_train_sl(rlcs_multiplexer(7, 40000), verbose = TRUE)$rows
} else {
  for (data in open_suite()) {
    spent <- 0
    while (spent < 0.5) {
      spent <- spent + seconds(rlcs(y ~ ., data))
    }
  }
}
