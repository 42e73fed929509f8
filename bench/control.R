# Policies on the control and toy-text worlds of bench/worlds.R: Rscript bench/control.R [seeds].

source("bench/common.R")
source("bench/worlds.R")

seeds <- seq_len(as.integer(c(commandArgs(TRUE), 10)[[1]]))
tasks <- list(
  "cart pole" = list(world = cart_pole(), steps = 30000, episodes = 100),
  "mountain car" = list(world = mountain_car(), episodes = 100),
  "frozen lake 4" = list(world = frozen_lake(4), episodes = 1000),
  "frozen lake 8" = list(world = frozen_lake(8), episodes = 1000),
  "cliff walking" = list(world = cliff_walking(), episodes = 1),
  taxi = list(world = taxi(), episodes = 1000),
  blackjack = list(world = blackjack(), episodes = 50000),
  corridor = list(world = corridor(), episodes = 1)
)

# The compacted policy is judged. It takes the same actions as the whole one, and as predict().
control_row <- function(name) {
  task <- utils::modifyList(list(steps = 200000), tasks[[name]])
  world <- task$world
  run <- function(seed) {
    set.seed(seed)
    time <- system.time(policy <- rlcs_train_rl(world, task$steps, max_steps = world$limit))[[1]]
    compact <- rlcs_compact(policy)
    c(
      rlcs_evaluate_rl(compact, world, task$episodes, world$limit)$mean_return,
      length(compact$pop),
      time
    )
  }
  runs <- vapply(seeds, run, numeric(3))
  list(
    world = name,
    steps = task$steps,
    "solved at" = world$solved,
    "seeds solved" = sum(runs[1, ] >= world$solved),
    "mean return" = mean(runs[1, ]),
    worst = min(runs[1, ]),
    "most rules" = max(runs[2, ]),
    "CPU s, with the world's" = mean(runs[3, ])
  )
}
report(paste("Control worlds,", length(seeds), "seeds"), lapply(names(tasks), control_row))
