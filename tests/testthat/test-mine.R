inventory <- function(seed) {
  set.seed(seed)
  data <- data.frame(matrix(rnorm(40000), 4000), shelf = sample(letters[1:5], 4000, TRUE))
  data$y <- runif(4000) < ifelse(data$X1 > 0 & data$X2 <= 0.5 & data$shelf == "b", 0.8, 0.2)
  data
}

test_that("a planted rule comes first, with true counts", {
  data <- inventory(1)
  found <- rlcs_mine(y ~ ., data)
  expect_setequal(all.vars(str2lang(found$rule[[1]])), c("X1", "X2", "shelf"))
  matched <- rule_matches(found$rule[[1]], data)
  expect_equal(found$match_count[[1]], sum(matched))
  expect_equal(found$accuracy[[1]], mean(data$y[matched]))
  expect_equal(found$coverage[[1]], mean(matched[data$y]))
  expect_equal(found$lift[[1]], mean(data$y[matched]) / mean(data$y))
  expect_equal(sum(found$class == "TRUE"), 1)
})

test_that("shuffled labels give no findings", {
  findings <- vapply(
    1:20,
    function(seed) nrow(rlcs_mine(y ~ ., transform(inventory(seed), y = sample(y)))),
    1L
  )
  expect_gte(sum(findings == 0), 19)
})

test_that("a numeric outcome is high or low", {
  found <- seeded(rlcs_mine(Petal.Length ~ ., iris))
  high <- found[found$class == "high", ][1, ]
  expect_equal(
    high$accuracy,
    mean(iris$Petal.Length[rule_matches(high$rule, iris)] > mean(iris$Petal.Length))
  )
})
