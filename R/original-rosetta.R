#' Turn a data frame into states
#'
#' Encodes each column as a few bits, for [rlcs_train_sl()]. [rlcs()] needs no such step, and its
#' rules are easier to read.
#'
#' A number or date is cut at its quartiles, and each part at its quartiles again, into
#' `2^max_bits` buckets, or fewer when it has few values. Each level of a factor, text or logical
#' column is a bucket, however many there are, and missing values get one more. The buckets are
#' Gray-coded, so that neighbours differ in one bit. In new rows, a level or a missing value that
#' has no bucket is written as `_`, which only `#` matches.
#'
#' The bit strings of the original RLCS differ from one of its versions to the next, and these do
#' not copy any of them.
#'
#' @param input_df Data frame.
#' @param class_col The position (a whole number) or the name (a string) of the class column.
#' @param max_bits Whole number from 1 to 16: the bits for a number or date.
#' @param object,rosetta_stone_obj List from `rlcs_rosetta_stone()`.
#' @param newdata Data frame with the same columns; the class may be absent.
#' @param rule One rule: an `rlcs_rule`, a population of one, or a string of `0`, `1` and `#`.
#' @param ... Must be empty.
#' @return `rlcs_rosetta_stone()` gives a list of class `rlcs_rosetta_stone` with `model` (a data
#'   frame of `rlcs_<column>` for each column, `class` and `state`), `cuts` (a list of each
#'   column's cuts or levels) and `var_names` (character). `predict()` gives a data frame like
#'   `model`. `rlcs_rosetta_decode_rule()` gives a string: the rule's condition as R code, in the
#'   columns' own names and values.
#' @examples
#' stone <- rlcs_rosetta_stone(iris, class_col = 5)
#' head(stone$model, 3)
#' model <- rlcs_train_sl(stone$model)
#' rlcs_rosetta_decode_rule(model$pop[[1]], stone)
#' rlcs_predict_sl(predict(stone, iris[c(1, 150), ]), model)
#' @export
rlcs_rosetta_stone <- function(input_df, class_col = 1, max_bits = 4) {
  data <- training_table(input_df, "input_df")
  check_count(max_bits, most = 16)
  names <- column_names(data)
  if (!is_string(class_col)) {
    class_col <- names[[check_count(class_col, most = length(names))]]
  }
  class_place <- column_places(names, class_col, "input_df")
  if (nrow(data) == 0L) {
    abort("data", "`input_df` has no rows.")
  }
  encoder <- fit_encoder(data, names[-class_place], "input_df")
  # A gap without a bucket has its own mark.
  encoder$typical[] <- NA
  columns <- frame_columns(data, encoder, "input_df")
  encoder$cuts <- lapply(unname(columns), bucket_cuts, max_bits)
  encoder$cuts[encoder$kind %in% level_kinds] <- list(double())
  cuts <- stats::setNames(
    ifelse(encoder$kind %in% level_kinds, encoder$levels, encoder$cuts),
    encoder$name
  )
  stone <- list(
    model = NULL,
    cuts = cuts,
    var_names = encoder$name,
    class_name = class_col,
    encoder = encoder
  )
  stone$model <- stone_table(stone, columns, data)
  structure(stone, class = "rlcs_rosetta_stone")
}

#' @rdname rlcs_rosetta_stone
#' @export
predict.rlcs_rosetta_stone <- function(object, newdata, ...) {
  check_no_dots(...)
  # A stone that an earlier version saved has fewer fields.
  encoder <- do.call(new_encoder, object$encoder[names(object$encoder) != "cuts"])
  stone_table(object, frame_columns(newdata, encoder, "newdata"), newdata)
}

#' @export
print.rlcs_rosetta_stone <- function(x, ...) {
  bits <- bucket_bits(x$encoder)
  writeLines(paste0(
    "<rlcs_rosetta_stone> ",
    count_of(nrow(x$model), "state"),
    " of ",
    count_of(sum(bits), "bit")
  ))
  print(data.frame(
    column = x$var_names,
    buckets = bucket_counts(x$encoder) + x$encoder$missing,
    bits
  ))
  invisible(x)
}

# Two bits are a cut at the quartiles, so each bit halves every part at its median.
bucket_cuts <- function(x, bits) {
  sorted <- sort(as.double(x[is.finite(x)]))
  ends <- which(diff(sorted) > 0)
  if (length(ends) >= 2^bits) {
    rises <- ends
    borders <- (rises[-1L] + rises[-length(rises)]) / 2
    ends <- integer()
    for (bit in seq_len(bits)) {
      middles <- (c(0, ends) + c(ends, length(sorted))) / 2
      nearest <- findInterval(middles, borders) + 1L
      ends <- sort.int(unique(c(ends, rises[nearest])), method = "quick")
    }
  }
  sorted[ends]
}

# The buckets of each variable, apart from the one for missing values.
bucket_counts <- function(encoder) pmax(lengths(encoder$levels), lengths(encoder$cuts) + 1L)

bucket_bits <- function(encoder) pmax(ceiling(log2(bucket_counts(encoder) + encoder$missing)), 1)

# A row of bits for each bucket of variable `i`.
gray_bits <- function(encoder, i) {
  buckets <- seq_len(bucket_counts(encoder)[[i]] + encoder$missing[[i]]) - 1L
  bits_of(bitwXor(buckets, bitwShiftR(buckets, 1L)), bucket_bits(encoder)[[i]])
}

stone_table <- function(stone, columns, data) {
  encoder <- stone$encoder
  encode <- function(x, i) {
    variable <- lapply(encoder, `[`, i)
    codes <- bit_strings(gray_bits(variable, 1L))
    bucket <- if (variable$kind %in% level_kinds) {
      x
    } else {
      findInterval(x, variable$cuts[[1L]], left.open = TRUE) + 1L
    }
    bucket[is.na(bucket)] <- bucket_counts(variable) + 1L
    c(codes, strrep("_", bucket_bits(variable)))[bucket]
  }
  table <- Map(encode, unname(columns), seq_along(columns))
  state <- do.call(paste0, table)
  names(table) <- paste0("rlcs_", encoder$name)
  class_place <- match(stone$class_name, column_names(data))
  table$class <- if (!is.na(class_place)) table_column(data, class_place)
  list2DF(c(table, list(state = state)))
}

#' @rdname rlcs_rosetta_stone
#' @export
rlcs_rosetta_decode_rule <- function(rule, rosetta_stone_obj) {
  if (!inherits(rosetta_stone_obj, "rlcs_rosetta_stone")) {
    reject(rosetta_stone_obj, "made by rlcs_rosetta_stone()", "rosetta_stone_obj")
  }
  encoder <- rosetta_stone_obj$encoder
  pattern <- rule_pattern(rule, "rule")
  owners <- rep(seq_along(encoder$name), bucket_bits(encoder))
  if (length(pattern) != length(owners)) {
    abort(
      "argument",
      "`rule` has {length(pattern)} bits, and this stone's states have {length(owners)}."
    )
  }
  decode <- function(i) {
    own <- pattern[owners == i]
    mismatches <- t(gray_bits(encoder, i)) != own & own != "#"
    bucket_code(colSums(mismatches) == 0, lapply(encoder, `[`, i))
  }
  clauses <- unlist(lapply(unique(owners[pattern != "#"]), decode))
  if (length(clauses) > 0L) paste(clauses, collapse = " & ") else "TRUE"
}

# R code for the `allowed` buckets of one variable; NULL if all are.
bucket_code <- function(allowed, variable) {
  if (all(allowed)) {
    return(NULL)
  }
  or_missing <- variable$missing && allowed[[length(allowed)]]
  allowed <- allowed[seq_len(bucket_counts(variable))]
  clauses <- list(name = variable$name, kind = variable$kind, variable = 1L, missing = or_missing)
  clauses$aliases <- variable$aliases %||% list(character())
  clauses$alias_of <- variable$alias_of %||% list(integer())
  choices <- if (all(allowed)) {
    r_missing(clauses)
  } else if (any(allowed) && variable$kind %in% c(level_kinds, "logical")) {
    levels <- shown_levels(variable$levels, variable$kind)
    r_set(c(clauses, list(levels = levels, allowed = list(allowed))))
  } else {
    edges <- c(-Inf, variable$cuts[[1L]], Inf)
    steps <- diff(c(FALSE, allowed, FALSE))
    bound <- function(cut, above) {
      if (is.finite(cut)) bound_clause(clauses, cut, above, list(bound = r_bound))
    }
    interval <- function(low, high) paste(c(bound(low, TRUE), bound(high, FALSE)), collapse = " & ")
    unlist(Map(interval, edges[steps > 0], edges[steps < 0]))
  }
  choices <- c(choices, if (or_missing) r_missing(clauses))
  if (length(choices) > 1L) {
    paste0("(", paste(choices, collapse = " | "), ")")
  } else {
    choices %||% "FALSE"
  }
}
