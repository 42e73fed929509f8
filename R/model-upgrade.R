# Opens models that were saved in an earlier format. `inst/model-format.md` describes the formats.

upgraded <- function(model) {
  format <- .subset2(model, "format")
  if (identical(format, model_format)) {
    return(model)
  }
  if (is_number(format) && format > model_format) {
    abort("format", "The model has format {format}, which needs a newer version of RLCS.")
  }
  ensure(is_number(format) && format == 1, "its format is not known")
  from_format_1(unclass(model))
}

# `old` has the `pop` of format 1 and perhaps its `baseline`, `curve` and `rows`.
from_format_1 <- function(old) {
  schema <- attr(old$pop, "schema")
  ensure(is_sound_schema(schema) && is_number(old$rows), "it is not described in full")
  read <- engine(engine_upgrade(c(old, schema["encoder"]), schema$kind))
  schema$encoder <- read$encoder
  new_model(read$found, schema, old$rows)
}

# Format 1 kept a population by column, and one may have been saved without its model.
is_format_1 <- function(pop) !is.null(attr(pop, "schema"))

#' @export
length.rlcs_population <- function(x) if (is_format_1(x)) length(table_of(x)) else NextMethod()

#' @export
`[[.rlcs_population` <- function(x, i) .subset2(if (is_format_1(x)) x[] else x, i)
