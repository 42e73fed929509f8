# A corridor of six cells with a prize at its right end. Its actions are numbers.
corridor <- function(prize = 1) {
  place <- 1
  list(
    get_agent_env = function(agent_id) paste(as.integer(1:6 == place), collapse = ""),
    move_agent_and_get_reward = function(agent_id, action) {
      place <<- max(place + action, 1)
      if (place == 6) prize else 0
    },
    is_done = function(agent_id) place == 6,
    reset = function() place <<- 1
  )
}

test_that("the mazes are solved, also by the compacted policy", {
  optimal <- c(
    woods1 = 1.6875,
    woods2 = 1.6875,
    maze4 = 3.5,
    maze5 = 4.6111,
    maze6 = 5.1944,
    woods14 = 9.5
  )
  for (name in names(optimal)) {
    maze <- rlcs_maze(name)
    policy <- seeded(rlcs_train_rl(maze, 20000))
    expect_equal(rlcs_evaluate_rl(policy, maze)$mean_steps, optimal[[name]], tolerance = 1e-4)
    expect_equal(
      rlcs_evaluate_rl(rlcs_compact(policy), maze)$mean_steps,
      optimal[[name]],
      tolerance = 1e-4
    )
    expect_lte(length(rlcs_compact(policy)$pop), 40)
  }
})

test_that("delayed rewards of any scale are learned in a world written in R", {
  for (prize in c(1e-6, 1, 1e9)) {
    policy <- seeded(rlcs_train_rl(corridor(prize), 2000, actions = c(-1, 1)))
    expect_equal(rlcs_evaluate_rl(policy, corridor(prize))$mean_steps, 5)
    expect_equal(
      predict(policy, "100000", type = "score")[[1, "1"]],
      prize * 0.8^4,
      tolerance = 0.01
    )
  }
})

test_that("agents share an endless, noisy world", {
  world <- new.env()
  world$seen <- c("00", "00", "00")
  world$moves <- c(0, 0, 0)
  world$get_agent_env <- function(agent_id) world$seen[[agent_id]]
  world$move_agent_and_get_reward <- function(agent_id, action) {
    good <- if (startsWith(world$seen[[agent_id]], "1")) "up" else "left"
    world$seen[[agent_id]] <- random_states(1, 2)
    world$moves[[agent_id]] <- world$moves[[agent_id]] + 1
    (action == good) + rnorm(1)
  }
  policy <- seeded(rlcs_train_rl(world, 6000, n_agents = 3))
  expect_equal(world$moves, rep(2000, 3))
  expect_equal(
    as.character(predict(policy, c("00", "01", "10", "11"))),
    c("left", "left", "up", "up")
  )
  matched <- policy$pop[get_match_set("10", policy)]
  expect_equal(rlcs_predict_rl(matched), "up")
  expect_true(
    rlcs_predict_rl(matched, possible_actions = c("down", "right")) %in% c("down", "right")
  )
  expect_equal(rlcs_predict_rl(policy$pop[NULL], possible_actions = "down"), "down")
})

test_that("a failing world gives an error that carries the policy so far", {
  failing <- function(name, fault) {
    world <- corridor()
    sound <- world[[name]]
    calls <- 0
    world[[name]] <- function(...) if ((calls <<- calls + 1) > 1500) fault() else sound(...)
    world
  }
  worlds <- list(
    "100% {broken}" = failing("move_agent_and_get_reward", function() stop("100% {broken}")),
    "finite number" = failing("move_agent_and_get_reward", function() NA_real_),
    "6 zeros and ones" = failing("get_agent_env", function() "01"),
    "TRUE or FALSE" = failing("is_done", function() NA)
  )
  for (cause in names(worlds)) {
    error <- tryCatch(
      rlcs_train_rl(worlds[[cause]], 5000, actions = c(-1, 1)),
      rlcs_error_world = identity
    )
    expect_match(conditionMessage(error), cause, fixed = TRUE)
    expect_equal(rlcs_evaluate_rl(error$model, corridor())$mean_steps, 5)
  }
  expect_error(rlcs_train_rl(list()), "get_agent_env")
})

test_that("built-in worlds speak the protocol", {
  maze <- rlcs_maze(c("OOOO", "O*FO", "OOOO"))
  expect_equal(maze$get_agent_env(1), "0101110101010101")
  expect_equal(maze$move_agent_and_get_reward(1, "north"), 0)
  expect_equal(maze$move_agent_and_get_reward(1, "east"), 1000)
  expect_true(maze$is_done(1))
  through_r <- as.list.environment(rlcs_maze("woods1"))
  expect_equal(
    rlcs_evaluate_rl(seeded(rlcs_train_rl(through_r, 3000)), rlcs_maze("woods1"))$mean_steps,
    1.6875
  )
  expect_error(rlcs_maze(c("O*F", "OO")), "Row 2")
  expect_error(rlcs_maze("maze9"), "maze4")
})

test_that("a policy prints in words, saves and continues", {
  maze <- rlcs_maze("woods1")
  policy <- seeded(rlcs_train_rl(maze, 3000))
  expect_named(
    rule_table(policy),
    c("condition", "action", "reward", "error", "numerosity", "coverage")
  )
  expect_match(rlcs_rules(policy)$condition, "food to the", all = FALSE)
  longer <- rlcs_train_rl(maze, 1000, pre_trained_lcs = unserialize(serialize(policy, NULL)))
  expect_equal(longer$rows, 4000)
  expect_equal(rlcs_evaluate_rl(longer, maze)$mean_steps, 1.6875)
  expect_error(rlcs_evaluate_rl(policy, rlcs_maze("woods2")), "16-bit")
})

test_that("foragers beat random agents on a new map", {
  policy <- seeded(rlcs_train_rl(rlcs_forage_world(n_agents = 3), 30000))
  unseen <- rlcs_forage_world()
  random <- policy
  random$pop <- policy$pop[0]
  expect_gt(
    rlcs_evaluate_rl(policy, unseen)$mean_reward,
    rlcs_evaluate_rl(random, unseen)$mean_reward + 0.4
  )
})
