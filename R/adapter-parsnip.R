#' RLCS in tidymodels, caret and mlr3
#'
#' Thin adapters of [rlcs()], each with `max_rules` to tune. They need their own packages.
#'
#' @param mode String: `"classification"` or `"regression"`.
#' @param max_rules Whole number, `Inf`, `NULL` or `tune::tune()`: see [rlcs()].
#' @param engine String: `"RLCS"`. Other arguments of `rlcs()` go to `parsnip::set_engine()`.
#' @param range Two whole numbers: the fewest and the most rules to try.
#' @param type String: `"classif"` or `"regr"`.
#' @return `rlcs_classifier()` gives a parsnip model specification, and `rlcs_max_rules()` its
#'   dials parameter. `rlcs_caret()` gives a list for the `method` of `caret::train()`.
#'   `rlcs_mlr3()` gives an mlr3 learner.
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' fitted <- parsnip::fit(rlcs_classifier(max_rules = 4), Species ~ ., iris)
#' predict(fitted, iris[1:2, ])
#' @export
rlcs_classifier <- function(mode = "classification", max_rules = NULL, engine = "RLCS") {
  need("parsnip")
  register_parsnip()
  parsnip::new_model_spec(
    "rlcs_classifier",
    args = list(max_rules = rlang::enquo(max_rules)),
    eng_args = NULL,
    mode = mode,
    method = NULL,
    engine = engine
  )
}

#' @rdname rlcs_classifier
#' @export
rlcs_max_rules <- function(range = c(2L, 50L)) {
  need("dials")
  dials::new_quant_param(
    "integer",
    range,
    inclusive = c(TRUE, TRUE),
    label = c(max_rules = "Most rules")
  )
}

#' @exportS3Method stats::update
update.rlcs_classifier <- function(
  object,
  parameters = NULL,
  max_rules = NULL,
  fresh = FALSE,
  ...
) {
  arguments <- list(max_rules = rlang::enquo(max_rules))
  parsnip::update_spec(object, parameters, arguments, fresh, "rlcs_classifier", ...)
}

need <- function(package) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort("argument", "This needs the package {package}. Install it first.")
  }
}

# Parallel workers and saved workflows load RLCS and parsnip without calling rlcs_classifier().
.onLoad <- function(libname, pkgname) {
  setHook(packageEvent("parsnip", "onLoad"), function(...) register_parsnip())
  if (isNamespaceLoaded("parsnip")) register_parsnip()
}

register_parsnip <- function() {
  model <- "rlcs_classifier"
  if (model %in% parsnip::get_from_env("models")) {
    return()
  }
  parsnip::set_new_model(model)
  predictions <- list(classification = c("class", "prob"), regression = "numeric")
  for (mode in names(predictions)) {
    parsnip::set_model_mode(model, mode)
    parsnip::set_model_engine(model, mode, "RLCS")
    parsnip::set_dependency(model, "RLCS", "RLCS", mode)
    fit <- list(
      # For any other interface, parsnip would drop the rows that have gaps.
      interface = "formula",
      protect = c("formula", "data", "weights"),
      func = c(pkg = "RLCS", fun = "rlcs"),
      defaults = list(task = mode)
    )
    parsnip::set_fit(model, mode, "RLCS", fit)
    encoding <- list(
      predictor_indicators = "none",
      compute_intercept = FALSE,
      remove_intercept = FALSE,
      allow_sparse_x = FALSE
    )
    parsnip::set_encoding(model, mode, "RLCS", encoding)
    for (type in predictions[[mode]]) {
      parsnip::set_pred(model, mode, "RLCS", type, parsnip_prediction(type))
    }
  }
  tunable <- list(pkg = "RLCS", fun = "rlcs_max_rules")
  parsnip::set_model_arg(model, "RLCS", "max_rules", "max_rules", tunable, has_submodel = FALSE)
}

parsnip_prediction <- function(type) {
  list(
    pre = NULL,
    post = if (type == "prob") function(result, object) as.data.frame(result),
    func = c(fun = "predict"),
    args = list(object = quote(object$fit), newdata = quote(new_data), type = type)
  )
}
