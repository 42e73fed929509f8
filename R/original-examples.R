#' Small problems to learn
#'
#' Each holds all states of its length, in counting order, with bit 1 leftmost.
#'
#' * `rlcs_example_secret1()`, or `rlcs_demo_secret1()`: 5 bits; the class is NOT bit 4.
#' * `rlcs_example_secret2()`, or `rlcs_demo_secret2()`: 5 bits; bit 4 XOR bit 5.
#' * `rlcs_not_bit_4_10()`: 10 bits; NOT bit 4.
#' * `rlcs_mux6()`, `rlcs_mux11()` and `rlcs_multiplexer()`: the first bits are the address of the
#'   later bit that is the class.
#'
#' @param address_bits Whole number from 1 to 10.
#' @param n Whole number of random rows, or `NULL` for all states (up to 4 address bits).
#' @return A data frame with the columns `state` (character) and `class` (numeric).
#' @examples
#' head(rlcs_mux6())
#' rlcs_multiplexer(5, n = 3)
#' @name rlcs_examples
NULL

all_bits <- function(width) bits_of(seq_len(2^width) - 1L, width)

# A row of `width` bits for each code, highest bit first.
bits_of <- function(codes, width) {
  outer(codes, rev(seq_len(width)) - 1L, function(code, place) bitwAnd(bitwShiftR(code, place), 1L))
}

bit_strings <- function(bits) {
  readChar(as.raw(t(bits) + 48L), rep(ncol(bits), nrow(bits)), useBytes = TRUE)
}

labelled_states <- function(bits, class) {
  data.frame(state = bit_strings(bits), class = as.double(class))
}

not_bit_4 <- function(width) {
  bits <- all_bits(width)
  labelled_states(bits, !bits[, 4L])
}

#' @rdname rlcs_examples
#' @export
rlcs_example_secret1 <- function() not_bit_4(5L)

#' @rdname rlcs_examples
#' @export
rlcs_example_secret2 <- function() {
  bits <- all_bits(5L)
  labelled_states(bits, xor(bits[, 4L], bits[, 5L]))
}

#' @rdname rlcs_examples
#' @export
rlcs_demo_secret1 <- rlcs_example_secret1

#' @rdname rlcs_examples
#' @export
rlcs_demo_secret2 <- rlcs_example_secret2

#' @rdname rlcs_examples
#' @export
rlcs_not_bit_4_10 <- function() not_bit_4(10L)

#' @rdname rlcs_examples
#' @export
rlcs_mux6 <- function() rlcs_multiplexer(2L)

#' @rdname rlcs_examples
#' @export
rlcs_mux11 <- function() rlcs_multiplexer(3L)

#' @rdname rlcs_examples
#' @export
rlcs_multiplexer <- function(address_bits, n = NULL) {
  width <- check_count(address_bits, most = if (is.null(n)) 4 else 10) + 2^address_bits
  n <- check_count(n, most = floor(1e9 / width), null = TRUE)
  bits <- if (is.null(n)) all_bits(width) else matrix(stats::rbinom(n * width, 1L, 0.5), n)
  address <- bits[, seq_len(address_bits), drop = FALSE] %*% 2^(rev(seq_len(address_bits)) - 1L)
  labelled_states(bits, bits[cbind(seq_len(nrow(bits)), address_bits + address + 1L)])
}
