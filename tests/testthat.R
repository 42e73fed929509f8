library(testthat)
library(RLCS)

test_check("RLCS")
