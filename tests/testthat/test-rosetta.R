test_that("numbers fall into even buckets whose codes differ by one bit", {
  stone <- rlcs_rosetta_stone(data.frame(y = 0:1, x = 1:160))
  expect_named(stone$model, c("rlcs_x", "class", "state"))
  expect_equal(stone$cuts, list(x = seq(10, 150, 10)))
  expect_equal(stone$var_names, "x")
  bits <- do.call(rbind, strsplit(unique(stone$model$state), ""))
  expect_equal(rowSums(bits[-1, ] != bits[-16, ]), rep(1, 15))
  expect_equal(unique(nchar(rlcs_rosetta_stone(iris, "Species", max_bits = 2)$model$state)), 8)
})

test_that("no two levels share a code, nor does NA", {
  for (levels in c(7, 500)) {
    data <- data.frame(y = 0:1, x = factor(rep(c(paste0("v", seq_len(levels)), NA), 4)))
    expect_length(unique(rlcs_rosetta_stone(data)$model$state), levels + 1)
  }
})

test_that("new rows get the training codes, and what has none matches only #", {
  stone <- rlcs_rosetta_stone(iris, 5)
  expect_equal(predict(stone, iris[5:1]), stone$model)
  row <- transform(iris[1, 1:4], Sepal.Length = NA)
  expect_match(predict(stone, row)$state, "^____[01]{12}$")
  expect_length(rlcs_predict_sl(predict(stone, row), rlcs_train_sl(stone$model)), 1)
})

test_that("a decoded rule matches the rows that the rule does", {
  data <- awkward_table(300)
  stone <- rlcs_rosetta_stone(data, "y")
  for (i in 1:60) {
    pattern <- generate_cover_rule_for_unmatched_instance(stone$model$state[[i]], 0.85)
    code <- rlcs_rosetta_decode_rule(pattern, stone)
    expect_equal(
      which(rule_matches(code, data)),
      reverse_match_set(pattern, stone$model),
      label = code
    )
  }
  expect_error(rlcs_rosetta_decode_rule("1#", stone), "2 bits")
})
