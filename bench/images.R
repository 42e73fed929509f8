# Full MNIST and Fashion-MNIST, on grey values, beside xgboost. Both use two threads.

source("bench/common.R")

image_row <- function(name, folder) {
  train <- read_images(folder, "train")
  test <- read_images(folder, "t10k")
  set.seed(1)
  own <- seconds(model <- rlcs(train$x, train$y, max_rules = Inf, threads = 2))
  peer <- seconds(boosted <- xgboost::xgboost(train$x, train$y, nthreads = 2))
  accuracy <- function(model) mean(predict(model, test$x, type = "class") == test$y)
  list(
    data = name,
    rlcs_whole = accuracy(model),
    "its s" = own,
    xgboost = accuracy(boosted),
    "xgboost's s" = peer
  )
}

debian <- "/usr/share/datasets/fashion-mnist"
folders <- c(
  MNIST = data_folder("mnist"),
  "Fashion-MNIST" = if (dir.exists(debian)) debian else data_folder("fashion-mnist")
)
if (length(folders) > 0) {
  report("Test accuracy, and time to fit", Map(image_row, names(folders), folders))
}
