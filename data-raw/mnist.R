# Builds data/ from the MNIST files (Y. LeCun and C. Cortes, CC BY-SA 3.0).
# From the repository root: Rscript data-raw/mnist.R <folder with the four standard files>

source("bench/suite.R")
images <- read_images(commandArgs(TRUE)[[1]], "train")

# The files hold each image row by row.
pixel_row <- rep(0:27, each = 28)
pixel_column <- rep(0:27, times = 28)

block_sums <- function(pixels, side) {
  t(rowsum(t(pixels), (pixel_row %/% side) * (28 / side) + pixel_column %/% side))
}

as_strings <- function(bits) apply(bits + 0L, 1, paste, collapse = "")

chosen <- c(which(images$y == "0"), which(images$y == "1"))
sharp <- (images$x[chosen, ] > 100) + 0L
mnist_bin01_49b <- data.frame(
  sharp_image = as_strings(sharp[, order(pixel_column, pixel_row)]),
  class = as.numeric(as.character(images$y[chosen])),
  state = as_strings(block_sums(sharp, 4) > 0)
)

chosen <- which(ave(seq_along(images$y), images$y, FUN = seq_along) <= 300)
grey <- block_sums(images$x[chosen, ], 2) %/% 4L
colnames(grey) <- paste0("p", seq_len(ncol(grey)))
mnist_sample <- data.frame(digit = images$y[chosen], grey)

dir.create("data", showWarnings = FALSE)
save(mnist_bin01_49b, file = "data/mnist_bin01_49b.rda", compress = "xz")
save(mnist_sample, file = "data/mnist_sample.rda", compress = "xz")
