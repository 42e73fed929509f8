customers <- function(rows) {
  data <- data.frame(a = runif(rows), b = runif(rows), kind = sample(letters[1:4], rows, TRUE))
  data$y <- xor(data$a > 0.6 | (data$b > 0.5 & data$kind == "a"), runif(rows) < 0.1)
  data
}

accuracy <- function(model, data) mean(as.character(predict(model, data)) == data$y)

test_that("small batches forget nothing, and the counts cover all rows", {
  all <- seeded(customers(3060))
  test <- customers(2000)
  for (max_rules in list(NULL, Inf)) {
    model <- first <- rlcs(y ~ ., all[1:3000, ], max_rules = max_rules)
    for (batch in split(all[3001:3060, ], 1:3)) {
      model <- rlcs(y ~ ., batch, pre_trained_lcs = model, max_rules = max_rules)
    }
    expect_gt(accuracy(model, test), accuracy(first, test) - 0.005)
    expect_equal(c(model$rows, model$evidence), c(3060, 3060))
    top <- rlcs_rules(model)[1, ]
    expect_equal(top$match_count, sum(rule_matches(top$rule, all)))
  }
  expect_identical(rlcs_read_json(rlcs_write_json(model, withr::local_tempfile())), model)
})

test_that("large batches bring a poor model up to a fit to all the rows", {
  batches <- seeded(lapply(c(30, 1000, 1000, 1000), customers))
  model <- NULL
  for (batch in batches) {
    model <- rlcs(y ~ ., batch, pre_trained_lcs = model)
  }
  test <- customers(4000)
  expect_gt(accuracy(model, test), accuracy(rlcs(y ~ ., do.call(rbind, batches)), test) - 0.01)
})

test_that("where old and new rows disagree, each side has its share", {
  make <- function(rows, shift) {
    transform(data.frame(x = runif(rows)), y = 10 * (x > 0.5) + shift + rnorm(rows))
  }
  for (old in c(1800, 200)) {
    first <- seeded(rlcs(y ~ x, make(old, 0)))
    model <- rlcs(y ~ x, make(2000 - old, 4), pre_trained_lcs = first)
    moved <- predict(model, data.frame(x = c(0.2, 0.8))) - c(0, 10)
    expect_lt(max(abs(moved - 4 * (2000 - old) / 2000)), 0.35)
  }
  data <- customers(2000)
  first <- rlcs(y ~ ., data)
  for (batch in list(transform(customers(200), y = !y), subset(customers(400), y))) {
    expect_gt(accuracy(rlcs(y ~ ., batch, pre_trained_lcs = first), data), 0.88)
  }
})

test_that("new classes, levels, ranges and columns are learned, and the old ones kept", {
  old <- seeded(customers(1500))
  first <- rlcs(y ~ ., old)
  new <- customers(600)
  changes <- list(
    transform(new, kind = "e", y = "other"),
    transform(new, a = a + 1, y = a < 0.3),
    transform(new, b = NA, y = a < 0.3)
  )
  for (changed in changes) {
    model <- expect_silent(rlcs(y ~ ., changed, pre_trained_lcs = first))
    expect_gt(accuracy(model, changed), 0.96)
    expect_gt(accuracy(model, old), accuracy(first, old) - 0.015)
  }
  wider <- transform(new, flag = a < 0.2, y = y | a < 0.2)
  model <- rlcs(y ~ ., wider, pre_trained_lcs = first)
  expect_gt(accuracy(model, wider[wider$flag, ]), 0.95)
  expect_error(rlcs(y ~ a, new, pre_trained_lcs = first), '"b", "kind"')
})

test_that("a number that goes on rising is followed, without bias", {
  make <- function(days) data.frame(day = as.Date("2024-01-01") + days, y = days / 10 + rnorm(730))
  years <- seeded(list(make(rep(0:364, 2)), make(rep(365:729, 2))))
  for (max_rules in list(NULL, Inf)) {
    first <- rlcs(y ~ ., years[[1]], max_rules = max_rules)
    model <- rlcs(y ~ ., years[[2]], pre_trained_lcs = first, max_rules = max_rules)
    for (year in years) {
      expect_lt(sqrt(mean((predict(model, year) - year$y)^2)), 1.6)
    }
  }
})

test_that("a batch is read as the first rows were", {
  old <- seeded(data.frame(day = as.Date("2024-01-01") + 0:99, sex = c("F", "M"), y = rnorm(100)))
  old$size <- ordered(c("S", "L"), c("S", "L"))
  first <- rlcs(y ~ ., transform(old, day = format(day, "%d/%m/%Y")))
  new <- data.frame(day = "03/06/2024", sex = FALSE, size = "L", y = 1:5)
  encoder <- schema_of(rlcs(y ~ ., new, pre_trained_lcs = first))$encoder
  expect_identical(encoder[c("kind", "levels")], schema_of(first)$encoder[c("kind", "levels")])
  expect_equal(encoder$high[[1]], as.double(as.Date("2024-06-03")))
})

test_that("no held-out figure comes from rows that were trained on", {
  noise <- seeded(data.frame(matrix(runif(1500), 300), y = runif(300) < 0.5))
  eager <- RLCS_hyperparameters(early_stopping = FALSE, max_rounds = 150)
  first <- rlcs(y ~ ., noise, max_rules = Inf, run_params = eager)
  expect_gt(accuracy(first, noise), 0.7)
  again <- rlcs(y ~ ., noise, max_rules = Inf, pre_trained_lcs = first)
  expect_lt(max(again$curve$score), 0.65)
  expect_gt(again$held_out_loss, 0.9)
})
