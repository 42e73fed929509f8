# Reinforcement learning: the mazes, a race with xcsf, a world in R, and foraging.
# In the race, RLCS plans on remembered transitions, and xcsf is model-free.

source("bench/common.R")

optimal <- c(
  woods1 = 1.6875,
  woods2 = 1.6875,
  maze4 = 3.5,
  maze5 = 4.6111,
  maze6 = 5.1944,
  woods14 = 9.5
)
near_optimal <- function(policy, name) {
  rlcs_evaluate_rl(policy, rlcs_maze(name))$mean_steps <= 1.02 * optimal[[name]]
}

maze_row <- function(name) {
  runs <- vapply(
    1:10,
    function(seed) {
      set.seed(seed)
      time <- seconds(policy <- rlcs_train_rl(rlcs_maze(name), 200000))
      compact <- rlcs_compact(policy)
      c(near_optimal(policy, name), near_optimal(compact, name), length(compact$pop), time)
    },
    numeric(4)
  )
  list(
    maze = name,
    "seeds within 2%" = sum(runs[1, ]),
    "after compaction" = sum(runs[2, ]),
    "most compacted rules" = max(runs[3, ]),
    s = median(runs[4, ])
  )
}
report("200,000 steps, 10 seeds", lapply(names(optimal), maze_row))

# The time of all the runs, each twice as long as the last, until one is good enough.
time_to_optimal <- function(seed, name) {
  set.seed(seed)
  total <- 0
  for (steps in 500 * 2^(0:9)) {
    total <- total + seconds(policy <- rlcs_train_rl(rlcs_maze(name), steps))
    if (near_optimal(policy, name)) break
  }
  total
}

race_row <- function(name) {
  layout <- sub("@", "*", capture.output(print(rlcs_maze(name)))[-1], fixed = TRUE)
  xcsf <- system2(
    "python3",
    c("bench/xcsf_maze.py", optimal[[name]], shQuote(layout)),
    stdout = TRUE
  )
  own <- median(vapply(1:5, time_to_optimal, 0, name))
  list(
    maze = name,
    "RLCS, s" = own,
    "xcsf, s" = as.double(xcsf),
    ratio = round(as.double(xcsf) / own)
  )
}
if (system2("python3", c("-c", shQuote("import xcsf")), stderr = FALSE) == 0) {
  report("Time to come within 2% of optimal", lapply(c("maze4", "maze5"), race_row))
} else {
  message("Skipped the race: pip install xcsf numpy")
}

place <- 1
states <- rlcs_mux6()$state
ring <- list(
  get_agent_env = function(agent_id) states[[place]],
  move_agent_and_get_reward = function(agent_id, action) {
    place <<- (place + if (action == "left") -2 else 0) %% 64 + 1
    as.double(place == 20)
  }
)
alone <- function() {
  for (step in 1:200000) {
    ring$get_agent_env(1L)
    ring$move_agent_and_get_reward(1L, "left")
  }
}
costs <- 5 * c(median_seconds(alone), median_seconds(\() rlcs_train_rl(ring, 200000)))
report(
  "A world written in R, microseconds a step",
  list(list(world = costs[[1]], "added by learning" = diff(costs)))
)

rewards <- vapply(
  1:5,
  function(seed) {
    set.seed(seed)
    time <- seconds(policy <- rlcs_train_rl(rlcs_forage_world(n_agents = 4), 100000))
    unseen <- rlcs_forage_world()
    random <- policy
    random$pop <- policy$pop[0]
    reward <- function(model) rlcs_evaluate_rl(model, unseen)$mean_reward
    c(
      trained = reward(policy),
      compacted = reward(rlcs_compact(policy)),
      random = reward(random),
      "training, s" = time
    )
  },
  numeric(4)
)
report("Foraging on a new map, reward a step", list(as.list(rowMeans(rewards))))
