test_that("the tidiers describe a model and its predictions", {
  model <- seeded(rlcs(Species ~ ., iris))
  expect_identical(tidy(model), rlcs_rules(model))
  expect_equal(
    glance(model)[c("n_rules", "nobs")],
    data.frame(n_rules = length(model$pop), nobs = 150)
  )
  added <- augment(model, iris)
  expect_equal(added$.pred_class, predict(model, iris))
  expect_equal(added$.pred_setosa, predict(model, iris, type = "prob")[, "setosa"])
  regression <- rlcs(mpg ~ ., mtcars)
  expect_equal(augment(regression, mtcars)$.pred, predict(regression, mtcars))
})

test_that("tune_grid() tunes max_rules in a workflow with a recipe", {
  skip_if_not_installed("tune")
  set.seed(1)
  recipe <- recipes::step_normalize(
    recipes::recipe(Species ~ ., iris),
    recipes::all_numeric_predictors()
  )
  workflow <- workflows::workflow(recipe, rlcs_classifier(max_rules = tune::tune()))
  tuned <- tune::tune_grid(
    workflow,
    rsample::vfold_cv(iris, 3),
    grid = data.frame(max_rules = c(1, 6))
  )
  metrics <- tune::collect_metrics(tuned)
  accuracy <- metrics$mean[metrics$.metric == "accuracy"]
  expect_lt(accuracy[[1]], 0.7)
  expect_gt(accuracy[[2]], 0.9)
  expect_equal(tune::extract_parameter_set_dials(workflow)$name, "max_rules")
  final <- parsnip::fit(tune::finalize_workflow(workflow, list(max_rules = 2)), iris)
  expect_length(parsnip::extract_fit_engine(final)$pop, 2)
  regression <- parsnip::fit(rlcs_classifier("regression"), am ~ ., mtcars)
  expect_type(predict(regression, mtcars)$.pred, "double")
})

test_that("parsnip keeps rows with gaps, odd names, padded classes and case weights", {
  skip_if_not_installed("parsnip")
  data <- data.frame(`my x` = c(rep(NA, 30), 1:60 / 7), check.names = FALSE)
  data$y <- factor(rep(c(" no data", "low", "high "), each = 30))
  spec <- rlcs_classifier()
  for (fitted in list(parsnip::fit(spec, y ~ ., data), parsnip::fit_xy(spec, data[1], data$y))) {
    expect_equal(fitted$fit$rows, 90)
    expect_identical(predict(fitted, data)$.pred_class, data$y)
  }
  table <- as.data.frame(Titanic)
  counts <- parsnip::frequency_weights(table$Freq)
  expect_equal(parsnip::fit(spec, Survived ~ ., table[-5], case_weights = counts)$fit$rows, 2201)
})

test_that("caret trains and predicts", {
  skip_if_not_installed("caret")
  control <- caret::trainControl("cv", 3, classProbs = TRUE)
  fitted <- seeded(suppressMessages(caret::train(
    iris[1:4],
    iris$Species,
    rlcs_caret(),
    trControl = control,
    tuneLength = 2
  )))
  expect_gt(min(fitted$results$Accuracy), 0.88)
  expect_named(predict(fitted, iris, type = "prob"), levels(iris$Species))
  code <- str2expression(rlcs_rules(fitted$finalModel)$rule)
  expect_setequal(caret::predictors(fitted), all.vars(code))
})

test_that("mlr3 takes dates", {
  skip_if_not_installed("mlr3", "1.0.0")
  data <- data.frame(day = as.Date("2024-01-01") + 1:60, z = 1, y = gl(2, 30))
  task <- mlr3::as_task_classif(data, "y")
  learner <- rlcs_mlr3()$train(task)
  expect_identical(learner$predict(task)$response, data$y)
  expect_identical(learner$selected_features(), "day")
})

test_that("mlr3 resamples", {
  skip_if_not_installed("mlr3")
  learner <- rlcs_mlr3()
  learner$predict_type <- "prob"
  capture.output(
    result <- suppressWarnings(
      seeded(mlr3::resample(mlr3::tsk("penguins"), learner, mlr3::rsmp("cv", folds = 3))),
      "rlcs_warning_gap"
    )
  )
  expect_lt(result$aggregate(mlr3::msr("classif.ce")), 0.08)
  task <- mlr3::tsk("mtcars")
  expect_gt(cor(rlcs_mlr3("regr")$train(task)$predict(task)$response, task$truth()), 0.8)
})
