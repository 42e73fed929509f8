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

test_that("p-values are adjusted for all the findings tested", {
  # Each class has one perfect finding, tested on 20 of 80 held-out rows.
  data <- data.frame(x = gl(4, 40), y = gl(4, 40))
  found <- seeded(rlcs_mine(y ~ x, data))
  expect_equal(found$p_adjusted * choose(80, 20), rep(4, 4))
})

test_that("copies, visits and groups give no findings in noise, and hide no real one", {
  for (seed in 1:4) {
    people <- seeded(data.frame(matrix(runif(900), 300), y = runif(300) < 0.4), seed)
    copies <- people[sample(300, 2000, TRUE), ]
    expect_equal(nrow(rlcs_mine(y ~ ., copies)), 0)
    expect_equal(nrow(rlcs_mine(y ~ ., cbind(copies, spent = runif(2000)))), 0)
    visits <- data.frame(who = rep(1:100, 20), x = runif(100) + runif(2000) / 1e3, z = runif(2000))
    visits$y <- runif(2000) < runif(100)
    expect_equal(nrow(rlcs_mine(y ~ ., visits, groups = who)), 0)
  }
  visits$y <- runif(2000) < 0.2 + 0.5 * (visits$z > 0.5)
  expect_match(rlcs_mine(y ~ ., visits, groups = who)$rule[[1]], "^z ")
})

test_that("a finding is above its class's overall rate", {
  data <- seeded(data.frame(plan = sample(c("a", "b", "c"), 3000, TRUE)))
  data$y <- runif(3000) < c(a = 0.9, b = 0.25, c = 0.01)[data$plan]
  found <- rlcs_mine(y ~ ., data)
  expect_gte(nrow(found), 2)
  expect_gt(min(found$lift), 1)
})

test_that("a numeric outcome is high or low", {
  found <- seeded(rlcs_mine(Petal.Length ~ ., iris))
  high <- found[found$class == "high", ][1, ]
  expect_equal(
    high$accuracy,
    mean(iris$Petal.Length[rule_matches(high$rule, iris)] > mean(iris$Petal.Length))
  )
})
