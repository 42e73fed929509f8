# Large and awkward shapes, on two threads. Memory is read from Linux's /proc.

source("bench/common.R")
options(RLCS.threads = 2)

megabytes <- function(field) {
  as.double(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE))) / 1024
}

shapes <- list(
  "100,000 x 50 mixed" = function() mixed_table(1e5, 50),
  "1,000,000 x 50 mixed" = function() mixed_table(1e6, 50),
  "2,000 x 20,000" = function() mixed_table(2000, 20000),
  "50,000 x 20, 100 classes" = function() {
    data <- mixed_table(50000, 20)
    transform(data, y = interaction(ceiling(10 * pnorm(x1)), ceiling(10 * pnorm(x6))))
  },
  "100,000 x 20, a factor of 10,000 levels" = function() {
    transform(mixed_table(1e5, 20), x7 = factor(sample.int(10000, 1e5, TRUE)))
  }
)

# Each fit has a process of its own, so that it cannot reuse the memory of the last.
shape_row <- function(name, make) {
  parallel::mccollect(parallel::mcparallel({
    set.seed(1)
    data <- make()
    gc()
    writeLines("5", "/proc/self/clear_refs")
    before <- megabytes("VmRSS")
    time <- seconds(model <- rlcs(y ~ ., data))
    extra <- megabytes("VmHWM") - before
    test <- make()
    list(
      data = name,
      s = time,
      "data, MB" = round(as.double(object.size(data)) / 2^20),
      "extra MB" = round(extra),
      rules = length(model$pop),
      "accuracy on new rows" = mean(as.character(suppressWarnings(predict(model, test))) == test$y)
    )
  }))[[1]]
}
report("Scale", Map(shape_row, names(shapes), shapes))
