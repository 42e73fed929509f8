in_sqlite <- function(model, data) {
  database <- DBI::dbConnect(RSQLite::SQLite(), ":memory:")
  on.exit(DBI::dbDisconnect(database))
  DBI::dbWriteTable(database, "rows", data)
  DBI::dbGetQuery(
    database,
    paste("SELECT", rlcs_to_sql(model), "AS prediction FROM rows")
  )$prediction
}

test_that("SQL gives the model's predictions, with NULLs, dates, quotes, new levels and bounds", {
  skip_if_not_installed("RSQLite")
  train <- awkward_table(800)
  test <- awkward_table(300, 2)
  test[[3]][1:20] <- "'; DROP TABLE rows; --"
  test$class[21:40] <- NA
  test$grade[31:60] <- NA
  test[[2]][51:70] <- NA
  test$side <- replace(as.character(test$side), 61:80, c("LEFT ", ""))
  brief <- RLCS_hyperparameters(max_rounds = 40)
  for (max_rules in list(NULL, Inf)) {
    model <- rlcs(y ~ . - amount, train, max_rules = max_rules, run_params = brief)
    test[[1]][1:100] <- sample(bounds_on(model, 1), 100, TRUE)
    test$moment[1:100] <- .POSIXct(
      sample(bounds_on(model, 9), 100, TRUE) + c(0, 0.5, 1, 1.5),
      "UTC"
    )
    test$moment[101:110] <- NA
    expected <- as.character(suppressWarnings(predict(model, test)))
    expect_identical(in_sqlite(model, test), expected)
    as_text <- replace(
      test,
      c("day", "moment"),
      list(format(test$day), format(test$moment, "%Y-%m-%dT%H:%M:%OS3Z"))
    )
    as_text$day[is.na(as_text$day)] <- ""
    expect_identical(in_sqlite(model, as_text), expected)

    regression <- rlcs(amount ~ . - y, train, max_rules = max_rules, run_params = brief)
    expect_equal(
      in_sqlite(regression, test),
      suppressWarnings(predict(regression, test)),
      tolerance = 1e-13
    )
  }
  states <- rlcs_train_sl(rlcs_mux6())
  states$pop <- states$pop[-1]
  expect_identical(in_sqlite(states, rlcs_mux6()), as.character(predict(states, rlcs_mux6())))
})

test_that("SQL follows spellings and first gaps, and tells of columns that it cannot read", {
  skip_if_not_installed("RSQLite")
  data <- seeded(data.frame(
    town = sample(c("\u00c9vian", "Oslo", "oslo\t", "Bern"), 400, TRUE, c(20, 30, 1, 20)),
    paid = runif(400) < 0.7,
    price = paste0("$", sample(90, 400, TRUE))
  ))
  data$y <- 4 * (data$town == "Bern") - 2 * (data$town == "\u00c9vian") + data$paid
  model <- rlcs(y ~ town + paid, data, max_rules = Inf)
  test <- expand.grid(town = c(unique(data$town), "BERN", "Rome", NA), paid = c(TRUE, FALSE, NA))
  expect_equal(in_sqlite(model, test), suppressWarnings(predict(model, test)))
  expect_warning(rlcs_to_sql(rlcs(nchar(price) ~ price + paid, data)), '"price" from text')
})

test_that("SQL, JSON and explanations follow slopes and sets of levels", {
  skip_if_not_installed("RSQLite")
  data <- seeded(data.frame(
    x = runif(1500, -5, 5),
    z = runif(1500),
    shop = sample(letters, 1500, TRUE)
  ))
  data$y <- 3 * abs(data$x + 1) + 8 * (data$shop %in% letters[1:12]) * data$z + rnorm(1500)
  model <- rlcs(y ~ ., data)
  rules <- rlcs_rules(model)
  expect_gte(sum(rules$per != "1"), 2)
  expect_match(rules$rule, "%in% c(", fixed = TRUE, all = FALSE)
  test <- expand.grid(x = c(-99, -3, 0, 2.5, 99, NA), z = c(0.3, 7, NA), shop = c("a", "z", "new"))
  suppressWarnings({
    expected <- drop(oracle_scores(model, rlcs_prepare(model, test)))
    parts <- rlcs_explain(model, test)
    read <- rlcs_read_json(rlcs_write_json(model, withr::local_tempfile()))
    expect_equal(predict(read, test), expected)
  })
  expect_equal(in_sqlite(model, test), expected)
  expect_equal(as.vector(rowsum(parts$contribution, parts$row)), expected)
})

test_that("every kind of model comes back from JSON as it was", {
  data <- awkward_table(300)
  models <- list(
    rlcs(y ~ . - amount, data, max_rules = Inf),
    rlcs(amount ~ . - y, data),
    rlcs(y ~ x, data.frame(x = 1, y = c("NA", "b"))),
    rlcs_train_sl(rlcs_mux6()),
    rlcs_train_rl(rlcs_maze("woods2"), 2000)
  )
  for (model in models) {
    expect_identical(rlcs_read_json(rlcs_write_json(model, withr::local_tempfile())), model)
  }
})

test_that("a damaged JSON file is a clear error", {
  path <- rlcs_write_json(rlcs(Species ~ ., iris), withr::local_tempfile())
  json <- readLines(path, warn = FALSE)
  read <- function(text) rlcs_read_json(withr::local_tempfile(lines = text))
  damaged <- c(
    "",
    "100%s {x}",
    substr(json, 1, 500),
    sub('"action":\\d', '"action":7', json),
    sub('"condition":\\[', '"condition":[99999,', json),
    sub('"setosa",', "", json),
    sub('"classification"', '"other"', json),
    sub('"setosa"', '"a\\\\u0000"', json)
  )
  for (text in damaged) {
    expect_error(read(text), "damaged", class = "rlcs_error_model")
  }
  expect_error(read(sub('"format":2', '"format":3', json)), class = "rlcs_error_format")
  expect_error(rlcs_read_json(tempfile()), "no file")
  expect_error(
    rlcs_write_json(read(json), file.path(tempfile(), "model.json")),
    "could not be written"
  )
})
