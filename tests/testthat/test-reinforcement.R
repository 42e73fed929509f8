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
    expect_lte(length(rlcs_compact(policy)$pop), 20)
  }
})

test_that("delayed rewards of any scale are learned in a world written in R", {
  for (prize in c(1e-6, 1, 1e9)) {
    policy <- seeded(rlcs_train_rl(corridor(prize), 2000, actions = c(-1, 1), discount = 0.8))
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
    c("condition", "action", "reward", "error", "numerosity", "coverage", "priority")
  )
  expect_match(rlcs_rules(policy)$condition, "food to the", all = FALSE)
  longer <- rlcs_train_rl(maze, 1000, pre_trained_lcs = unserialize(serialize(policy, NULL)))
  expect_equal(longer$rows, 4000)
  expect_equal(rlcs_evaluate_rl(longer, maze)$mean_steps, 1.6875)
  expect_error(rlcs_evaluate_rl(policy, rlcs_maze("woods2")), "16-bit")
})

test_that("foragers beat random agents on a new map, by drawing among the free moves", {
  policy <- seeded(rlcs_train_rl(rlcs_forage_world(n_agents = 3), 30000))
  unseen <- rlcs_forage_world()
  random <- policy
  random$pop <- policy$pop[0]
  expect_gt(
    rlcs_evaluate_rl(policy, unseen)$mean_reward,
    rlcs_evaluate_rl(random, unseen)$mean_reward + 0.4
  )
  # The way up is blocked.
  walled <- rep("0100000000000000", 200)
  expect_setequal(as.character(predict(policy, walled)), c("left", "right", "down"))
  matched <- policy$pop[get_match_set(walled[[1]], policy)]
  expect_setequal(replicate(40, rlcs_predict_rl(matched)), c("left", "right", "down"))
  expect_output(print(policy), "drawn by lot")
  expect_error(rlcs_to_sql(policy), "at random")
})

# `step(state, action)` gives the next state, the reward and whether the episode has ended.
toy_world <- function(actions, start, step) {
  state <- start()
  done <- FALSE
  list(
    actions = actions,
    get_agent_env = function() state,
    move_agent_and_get_reward = function(agent_id, action) {
      result <- step(state, action)
      state <<- result[[1]]
      done <<- result[[3]]
      result[[2]]
    },
    is_done = function() done,
    reset = function() state <<- start()
  )
}

# Stopping pays 0.1 at once, and the far end pays 1.
long_walk <- function(length, actions = c("back", "on", "stop")) {
  toy_world(actions, \() list(place = 1), function(s, action) {
    s$place <- max(s$place + (action == "on") - (action == "back"), 1)
    stopped <- action == "stop" && s$place == 1
    list(s, (s$place == length) + 0.1 * stopped, stopped || s$place == length)
  })
}

cliff <- function() {
  start <- function() c(row = 4, column = 1)
  moves <- list(up = c(-1, 0), right = c(0, 1), down = c(1, 0), left = c(0, -1))
  toy_world(names(moves), start, function(s, action) {
    s[] <- pmin(pmax(s + moves[[action]], 1), c(4, 12))
    fallen <- s[[1]] == 4 && s[[2]] %in% 2:11
    if (fallen) list(start(), -100, FALSE) else list(s, -1, all(s == c(4, 12)))
  })
}

# One choice, on every kind of observation, with gaps and with names in changing order.
umbrella <- function() {
  start <- function() {
    sample(list(
      sky = sample(c("clear", "it's grey", "caf\u00e9", NA), 1),
      `wind speed` = runif(1, 0, 10),
      far = sample(c(TRUE, FALSE), 1),
      load = factor(sample(3, 1), 1:3, c("light", "fair", "heavy"), ordered = TRUE)
    ))
  }
  toy_world(c("leave", "take"), start, \(s, action) list(s, +(action == right_choice(s)), TRUE))
}

right_choice <- function(s) {
  wet <- s$sky %in% c("it's grey", NA) & s$`wind speed` < 6
  ifelse(wet | (s$far & s$load < "heavy"), "take", "leave")
}

# What a reader of the rules would do.
by_hand <- function(policy, data) {
  rules <- rlcs_rules(policy)
  matches <- vapply(rules$rule, rule_matches, logical(nrow(data)), data)
  rules$action[max.col(matches, "first")]
}

return_of_predict <- function(policy, world, steps) {
  force(policy)
  world$reset()
  total <- 0
  for (step in seq_len(steps)) {
    action <- as.character(predict(policy, world$get_agent_env()))
    total <- total + world$move_agent_and_get_reward(1, action)
    if (world$is_done()) break
  }
  total
}

test_that("named observations give a short list that prints, explains and exports as it acts", {
  world <- umbrella()
  policy <- seeded(rlcs_train_rl(world, 4000))
  data <- expand.grid(
    sky = c("clear", "it's grey", "caf\u00e9", NA),
    `wind speed` = c(1, 5.5, 6.5, 9),
    far = c(TRUE, FALSE),
    load = factor(1:3, 1:3, c("light", "fair", "heavy"), ordered = TRUE),
    stringsAsFactors = FALSE
  )
  actions <- as.character(predict(policy, data))
  expect_equal(actions, right_choice(data))
  expect_equal(by_hand(policy, data), actions)
  expect_equal(world$actions[max.col(predict(policy, data, "score"), "first")], actions)
  compact <- rlcs_compact(policy)
  expect_lte(length(compact$pop), 8)
  expect_equal(as.character(predict(compact, data)), actions)
  expect_output(print(policy), "`wind speed` [<>]=? [56]")
  why <- rlcs_explain(policy, data)
  matches <- vapply(rlcs_rules(compact)$rule, rule_matches, logical(nrow(data)), data)
  expect_equal(why$rule_id, max.col(matches, "first"))
  expect_equal(why$action, actions)
  expect_identical(rlcs_read_json(rlcs_write_json(policy, tempfile())), policy)
  expect_equal(utils::tail(rlcs_rules(rlcs_compact(policy, max_rules = 2))$rule, 2)[[2]], "TRUE")

  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_setequal(as.character(plot(policy)$data$action), c("leave", "take"))
  tiles <- plot_policy(
    policy,
    NULL,
    list(sky = "clear", load = "fair"),
    c("wind speed", "far")
  )$data
  expect_equal(tiles$action == "take", tiles$y)

  skip_if_not_installed("RSQLite")
  con <- DBI::dbConnect(RSQLite::SQLite())
  on.exit(DBI::dbDisconnect(con), add = TRUE)
  DBI::dbWriteTable(con, "seen", data)
  expect_equal(
    DBI::dbGetQuery(con, paste("SELECT", rlcs_to_sql(policy), "FROM seen"))[[1]],
    actions
  )
})

test_that("evaluation and predict() are one policy, which continuing and compacting keep", {
  world <- cliff()
  policy <- seeded(rlcs_train_rl(world, 4000, max_steps = 100, discount = 1))
  expect_equal(predict(policy, c(row = 4, column = 1), "score")[[1, "up"]], -13, tolerance = 0.01)
  continued <- lapply(c(1, 100, 1000), \(n) rlcs_train_rl(world, n, pre_trained_lcs = policy))
  for (own in c(list(policy, rlcs_compact(policy)), continued)) {
    expect_equal(rlcs_evaluate_rl(own, world, 2)$mean_return, -13)
    expect_equal(return_of_predict(own, world, 100), -13)
    expect_lte(length(rlcs_compact(own)$pop), 5)
  }
  poor <- rlcs_train_rl(world, 30, max_steps = 100)
  expect_equal(rlcs_evaluate_rl(poor, world, 1)$mean_return, return_of_predict(poor, world, 100))
  expect_equal(
    return_of_predict(rlcs_train_rl(world, 4000, pre_trained_lcs = poor), world, 100),
    -13
  )
})

test_that("the default discount sees a far reward, whatever the order of the actions", {
  for (actions in list(c("back", "on", "stop"), c("stop", "on", "back"), c("on", "stop", "back"))) {
    world <- long_walk(120, actions)
    compact <- rlcs_compact(seeded(rlcs_train_rl(world, 6000)))
    expect_equal(rlcs_rules(compact)[c("rule", "action")], data.frame(rule = "TRUE", action = "on"))
    expect_equal(rlcs_evaluate_rl(compact, world, 1, 1000)$mean_return, 1)
  }
})

test_that("an action that ends the episode is explored as much as one that does not", {
  taken <- character()
  world <- toy_world(c("go", "end"), \() list(x = 1), function(s, action) {
    taken[[length(taken) + 1L]] <<- action
    list(s, 0, action == "end")
  })
  seeded(rlcs_train_rl(world, 1000))
  expect_equal(mean(taken == "end"), 0.5, tolerance = 0.1)
})

test_that("real numbers that never repeat are steered by a few rules", {
  world <- toy_world(
    c("left", "right"),
    \() list(lean = runif(1, -0.1, 0.1), spin = 0),
    function(s, action) {
      s$spin <- s$spin + 0.1 * (s$lean + if (action == "right") 1 else -1)
      s$lean <- s$lean + 0.1 * s$spin
      list(s, 1, abs(s$lean) > 0.5)
    }
  )
  policy <- seeded(rlcs_train_rl(world, 4000, max_steps = 100))
  expect_gt(rlcs_evaluate_rl(policy, world, 50)$mean_return, 97)
  expect_equal(return_of_predict(rlcs_compact(policy), world, 100), 100)
  expect_lte(length(rlcs_compact(policy)$pop), 5)
})

test_that("a world with a slip of the pen is refused", {
  world <- cliff()
  for (name in c("is_dnoe", "isDone", "is.done", "done", "is_finished")) {
    misspelt <- stats::setNames(world, sub("is_done", name, names(world)))
    expect_error(rlcs_train_rl(misspelt), "no `is_done`")
  }
  expect_error(rlcs_train_rl(replace(world, "is_done", FALSE)), "must be a function")
  expect_error(rlcs_train_rl(world[1:3], discount = 1), "below 1")
  seeing <- function(...) {
    sights <- list(...)
    calls <- 0
    replace(world, "get_agent_env", list(\() sights[[min(calls <<- calls + 1, length(sights))]]))
  }
  expect_error(rlcs_train_rl(seeing(c(1, 2))), "a different name for each")
  expect_error(rlcs_train_rl(seeing(list(at = 1:2))), '"at" must be one number')
  expect_error(rlcs_train_rl(seeing(c(x = 1), c(x = 1), list(x = "far"))), 'a number as "x"')
  expect_error(rlcs_train_rl(seeing(c(x = 1), c(x = 1), c(y = 1))), 'named "x"')
  expect_error(rlcs_evaluate_rl(rlcs_train_rl(world, 10), seeing(c(x = 1))), '"row", "column"')
  gaps <- rlcs_train_rl(seeing(list(x = NA), list(x = NA), list(x = "far")), 50)
  expect_equal(schema_of(gaps)$encoder$levels, list("far"))
})
