#' Handwritten digits from MNIST
#'
#' `mnist_bin01_49b` holds the 5,923 zeros and then the 6,742 ones of the MNIST training set, in
#' file order. `mnist_sample` holds the first 300 training images of each of the ten digits.
#'
#' @format `mnist_bin01_49b` is a data frame of 12,665 rows:
#' * `sharp_image`: 784 characters, column by column, 1 where the grey value is above 100.
#' * `class`: the number 0 or 1.
#' * `state`: 49 characters, row by row, each 1 if any pixel of a 4 x 4 block is.
#'
#' `mnist_sample` is a data frame of 3,000 rows: the factor `digit`, and the integers `p1` to
#' `p196`, row by row, each the mean grey (0 to 255) of a 2 x 2 block.
#' @source The MNIST database, by Yann LeCun and Corinna Cortes, under the licence
#'   CC BY-SA 3.0, which these data sets keep.
#' @examples
#' table(mnist_bin01_49b$class)
"mnist_bin01_49b"

#' @rdname mnist_bin01_49b
#' @format NULL
"mnist_sample"
