#' Save a model as JSON, and read it back
#'
#' The file holds the whole model, and later versions of RLCS will read it. Its format is
#' described in `system.file("model-format.md", package = "RLCS")`.
#'
#' @param model An `rlcs` model.
#' @param path String: the path of a file.
#' @return `rlcs_write_json()` gives `path`, invisibly. `rlcs_read_json()` gives an
#'   [rlcs model][rlcs_model].
#' @examples
#' model <- rlcs(Species ~ ., iris)
#' path <- rlcs_write_json(model, tempfile(fileext = ".json"))
#' identical(rlcs_read_json(path), model)
#' @export
rlcs_write_json <- function(model, path) {
  model <- check_model(model)
  schema <- schema_of(model)
  json <- engine(engine_write_json(engine_model(model), schema, as.double(model$rows)))
  # Written beside the file and then moved, so that a full disk cannot cost an earlier model.
  draft <- tempfile(tmpdir = dirname(check_string(path)))
  on.exit(unlink(draft))
  failure <- tryCatch(
    {
      writeBin(json, draft)
      file.rename(draft, path)
      NULL
    },
    warning = identity,
    error = identity
  )
  if (!is.null(failure)) {
    abort("argument", "{quoted(path)} could not be written: {conditionMessage(failure)}")
  }
  invisible(path)
}

#' @rdname rlcs_write_json
#' @export
rlcs_read_json <- function(path) {
  if (!utils::file_test("-f", check_string(path))) {
    abort("argument", "There is no file {quoted(path)}.")
  }
  read <- engine(engine_read_json(readBin(path, "raw", file.size(path))))
  schema <- do.call(new_schema, read[names(formals(new_schema))])
  check_model(new_model(c(read$found, read["evidence"]), schema, read$rows))
}
