# Saves one model of each kind in today's format, for the tests that later versions must pass.
# Run it once for each new format, and never overwrite the files of a released one.

library(RLCS)
source("tests/testthat/helper-data.R")

table <- awkward_table(300)
case <- function(model, data) {
  list(model = model, data = data, scores = predict(model, data, type = "score"))
}
cases <- list(
  classification = case(rlcs(y ~ . - amount, table), head(table, 40)),
  regression = case(rlcs(amount ~ . - y, table), head(table, 40)),
  states = case(rlcs_train_sl(rlcs_mux6()), rlcs_mux6()),
  policy = case(rlcs_compact(rlcs_train_rl(rlcs_maze("woods1"), 2000)), random_states(40, 16))
)

stem <- file.path("tests/testthat/fixtures", paste0("format-", cases$states$model$format))
stopifnot(!file.exists(paste0(stem, ".rds")))
saveRDS(cases, paste0(stem, ".rds"))
for (kind in names(cases)) {
  rlcs_write_json(cases[[kind]]$model, paste0(stem, "-", kind, ".json"))
}
