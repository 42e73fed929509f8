uniform <- function(rows, width = 4) as.data.frame(matrix(runif(rows * width), rows))

held_out_accuracy <- function(model) max(model$curve$score[model$curve$stage == "boosting"])

test_that("a table of counts gives the model of its cases, which are no copies", {
  table <- as.data.frame(Titanic)
  people <- table[rep(1:32, table$Freq), -5]
  for (formula in c(Survived ~ ., Survived ~ Sex)) {
    model <- seeded(rlcs(formula, table, weights = Freq))
    expect_identical(model, seeded(rlcs(formula, people)))
    expect_equal(model$evidence, 2201)
    expect_gt(mean(predict(model, people) == people$Survived), 0.77)
  }
  sparse <- seeded(data.frame(bit_table(1500, 9), y = runif(1500) < 0.3))
  sparse <- aggregate(n ~ ., cbind(sparse, n = 1), sum)
  expect_equal(rlcs(y ~ ., sparse, weights = n)$evidence, 1500)
  cases <- counted_cases(c(3e8, 1e8, 5))
  expect_lt(length(cases$row), 2.1e5)
  expect_equal(as.vector(rowsum(cases$weight, cases$row)), c(3e8, 1e8, 5))
})

test_that("survey weights and balance add no evidence", {
  coarse <- seeded(bit_table(1000, 3))
  for (data in list(uniform(1000), coarse)) {
    for (y in list(runif(1000) < 0.2 + 0.5 * (data$V1 > 0.5), data$V1 + rnorm(1000))) {
      weights <- round(runif(1000, 1e5, 9e5))
      model <- seeded(rlcs(data, y, weights = weights))
      expect_equal(model$evidence, sum(weights)^2 / sum(weights^2), tolerance = 1e-3)
      expect_lte(length(model$pop), 5)
    }
  }
  rare <- seq_len(3000) <= 150
  expect_equal(rlcs(uniform(3000), rare, balance = TRUE)$evidence, 4 * 150 * 0.95)
})

test_that("copies count once, and are held out together", {
  for (data in seeded(list(uniform(300), bit_table(300, 10), round(50 * uniform(300))))) {
    data$y <- runif(300) < 0.5
    model <- rlcs(y ~ ., data[rep(1:300, 4), ])
    expect_equal(model$evidence, 300, tolerance = 0.1)
    expect_lt(held_out_accuracy(model), 0.65)
  }
  numbers <- transform(uniform(300), y = rnorm(300))[sample(300, 1500, TRUE), ]
  expect_gt(rlcs(y ~ ., numbers)$held_out_loss, 0.85)
})

test_that("groups are held out together, and are no predictor", {
  visits <- seeded(data.frame(who = rep(1:150, 8), x = runif(150) + runif(1200) / 1e4))
  visits$y <- runif(150) < 0.5
  model <- seeded(rlcs(y ~ ., visits, groups = who))
  expect_equal(model$evidence, 150)
  expect_lt(held_out_accuracy(model), 0.68)
  expect_gt(held_out_accuracy(rlcs(y ~ x, visits)), held_out_accuracy(model) + 0.08)
  expect_identical(seeded(rlcs(y ~ x, visits, groups = paste(visits$who))), model)
  expect_identical(seeded(rlcs(visits[1:2], visits$y, groups = who)), model)
  expect_error(rlcs(y ~ x, visits, groups = "who"), "bare name")
  expect_error(rlcs(y ~ x, visits, groups = rep(1, 1200)), "only one group")
})

test_that("a model without a rule says so, and why", {
  expect_output(print(rlcs(data.frame(x = rep(1, 60), z = "a"), gl(2, 30))), "no predictor varies")
  table <- expand.grid(x = 1:3, y = c("a", "b"))
  expect_output(print(rlcs(y ~ x, table)), "too few rows")
  expect_output(print(seeded(rlcs(y ~ x, table[rep(1:6, 200), ]))), "none predicted held-out rows")
})
