# Steps and CPU seconds to the thresholds of Gymnasium's own worlds, through reticulate.
# RLCS plans on remembered transitions; xcsf and DQN are model-free.
# Rscript bench/gymnasium.R [seeds] [seeds of the peers]; RETICULATE_PYTHON names a Python that has
# gymnasium, xcsf and stable-baselines3.

source("bench/common.R")

counts <- replace(c(5, 2), seq_along(commandArgs(TRUE)), as.integer(commandArgs(TRUE)))
gymnasium <- reticulate::import("gymnasium")
observations <- list(
  "CartPole-v1" = c("position", "speed", "angle", "spin"),
  "MountainCar-v0" = c("position", "speed"),
  "Acrobot-v1" = c(
    "cos_shoulder",
    "sin_shoulder",
    "cos_elbow",
    "sin_elbow",
    "shoulder_spin",
    "elbow_spin"
  )
)

# Running out of time is not an end, so it is left to `max_steps`.
gymnasium_world <- function(name, seed) {
  made <- gymnasium$make(name)
  step <- made$step
  last <- list(made$reset(seed = as.integer(seed))[[1]], 0, FALSE)
  list(
    actions = seq_len(reticulate::import_builtins()$int(made$action_space$n)) - 1L,
    limit = made$spec$max_episode_steps,
    solved = made$spec$reward_threshold,
    get_agent_env = function() stats::setNames(as.vector(last[[1]]), observations[[name]]),
    move_agent_and_get_reward = function(agent_id, action) (last <<- step(action))[[2]],
    is_done = function() last[[3]],
    reset = function() last <<- list(made$reset()[[1]], 0, FALSE)
  )
}

# RLCS is trained afresh with twice the steps until it is good enough, and all those runs count.
rlcs_run <- function(seed, name) {
  set.seed(seed)
  world <- gymnasium_world(name, seed)
  exam <- gymnasium_world(name, seed + 1000)
  spent <- c(0, 0)
  for (steps in 2000 * 2^(0:5)) {
    time <- system.time(policy <- rlcs_train_rl(world, steps, max_steps = world$limit))[[1]]
    spent <- spent + c(steps, time)
    judged <- function(n) rlcs_evaluate_rl(policy, exam, n, world$limit)$mean_return
    first <- judged(10)
    near <- first >= world$solved - 0.1 * abs(world$solved)
    solved <- near && 0.1 * first + 0.9 * judged(90) >= world$solved
    if (solved) break
  }
  c(solved, spent)
}

peer_run <- function(seed, name, peer, most_seconds) {
  arguments <- c("bench/gymnasium_peers.py", peer, name, seed, most_seconds)
  scan(text = system2(reticulate::py_exe(), arguments, stdout = TRUE), n = 3, quiet = TRUE)
}

race_row <- function(name, learner, seeds, run, ...) {
  runs <- vapply(seq_len(seeds), run, numeric(3), name, ...)
  list(
    world = name,
    learner = learner,
    solved = paste(sum(runs[1, ]), "of", seeds),
    steps = mean(runs[2, ]),
    "CPU s" = mean(runs[3, ])
  )
}

race <- function(name) {
  c(
    list(race_row(name, "RLCS", counts[[1]], rlcs_run)),
    if (counts[[2]] > 0) {
      list(
        race_row(name, "DQN", counts[[2]], peer_run, "dqn", 150),
        race_row(name, "xcsf", counts[[2]], peer_run, "xcsf", 20)
      )
    }
  )
}
report("Gymnasium: to the threshold", do.call(c, lapply(names(observations), race)))
