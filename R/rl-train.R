#' Learn a policy by reinforcement
#'
#' Agents act in a world, and the result is a short decision list: the first rule that matches what
#' an agent sees gives its action. Rewards of any scale work.
#'
#' @section Worlds:
#' A world is a list, an environment or an R6 object with these functions. Agents count from 1.
#'
#' * `get_agent_env(agent_id)` gives what the agent sees: a named list or vector of numbers, text,
#'   factors and logicals, any of which may be `NA`; or a string of 0 and 1, always of one length.
#' * `move_agent_and_get_reward(agent_id, action)` acts, and gives one finite number.
#' * Optionally, `is_done(agent_id)` says whether the episode has ended, and `reset(agent_id)`
#'   starts one. Either may take no argument. Without them the world has no end. A time limit
#'   belongs in `max_steps`, not in `is_done()`.
#' * Optionally, `get_world_plot()` gives a picture, for `plot(model, "world", world = )`.
#'
#' If a world fails or returns something else, the error has the class `rlcs_error_world`, and its
#' `model` element holds what was learned so far.
#'
#' @section How it learns:
#' The learner is model-based: it remembers its transitions and plans on them, so it needs few
#' steps. The genetic algorithm of [rlcs_train_sl()] breeds the rules.
#'
#' * Where states come again, it runs value iteration on a tabular model, and explores the moves
#'   that it has tried least. Rules that predict the payoff, as in XCS, carry values to new states
#'   (fitted Q-iteration). The list then imitates the best actions, and is checked in the model.
#' * Where real numbers drift from step to step, it fits a simulator of model trees, and improves
#'   the list by rollouts in it. Each new list is tried in the world against the one before.
#'
#' A policy holds no transitions, so one long run learns more than many short ones. A continued
#' policy is replaced only by one that beats it in trials, has learned from twice its steps, or
#' knows the result of every move.
#'
#' A policy sees only the present. Where places that need different actions look alike, a fixed
#' choice can walk in circles; if you can, let the world show what tells them apart. In a world
#' without episodes, a list that draws among the moves that are not blocked is tried too, and kept
#' if it earns more. Its drawn rules share a `priority`, and `predict()` draws as evaluation does.
#'
#' @param world A world: see below, and [rlcs_maze()].
#' @param n_steps Whole number: how many moves are made, by all agents together.
#' @param ... Must be empty.
#' @param actions Vector of the actions' labels. `NULL` takes `world$actions`, or else
#'   `c("left", "right", "up", "down")`.
#' @param n_agents Whole number: how many agents take turns and share the rules. `NULL` takes
#'   `world$n_agents`, or else 1.
#' @param discount Number from 0 to 1: what a reward is worth one step earlier. It may be 1 only in
#'   a world with episodes. `NULL` looks a whole episode ahead: `1 - 1 / max_steps`, kept between
#'   0.99 and 0.999, and 0.99 in a world without episodes.
#' @param exploration Number from 0 to 1: the share of the moves that explore.
#' @param max_steps Whole number: an episode this long is abandoned and reset.
#' @param pre_trained_lcs A policy to continue from, which is not changed.
#' @inheritParams rlcs_train_sl
#' @return An [rlcs model][rlcs_model]. Its first rules are the list, numbered by `priority`, with
#'   their `coverage`: the share of the remembered moves that each would decide. The others, of
#'   priority 0, predict rewards for `predict(type = "score")`, and [rlcs_compact()] drops them.
#'   Every rule has a `reward` (the discounted reward expected), its `error` and a `numerosity`.
#' @seealso [rlcs_evaluate_rl()], [rlcs_predict_rl()], `vignette("reinforcement")`
#' @examples
#' heat <- 15
#' room <- list(
#'   actions = c("off", "on"),
#'   get_agent_env = function(agent_id) list(heat = heat),
#'   move_agent_and_get_reward = function(agent_id, action) {
#'     heat <<- 0.95 * heat + 1.5 * (action == "on") + rnorm(1, sd = 0.1)
#'     -abs(heat - 20)
#'   }
#' )
#' policy <- rlcs_train_rl(room, 2000)
#' policy
#' predict(policy, data.frame(heat = c(17, 23)))
#' @export
rlcs_train_rl <- function(
  world,
  n_steps = 10000,
  ...,
  actions = NULL,
  n_agents = NULL,
  discount = NULL,
  exploration = 0.7,
  max_steps = 1000,
  run_params = RLCS_hyperparameters(),
  pre_trained_lcs = NULL,
  verbose = NULL
) {
  check_no_dots(...)
  plan <- list(
    steps = check_count(n_steps, most = 2e9),
    episode_steps = check_count(max_steps),
    exploration = check_share(exploration),
    params = check_params(run_params)
  )
  check_share(discount, null = TRUE)
  run <- new.env()
  run$model <- check_start(pre_trained_lcs, "policy")
  link <- link_world(world, actions, n_agents, run)
  plan$discount <- policy_discount(discount, link$episodic, max_steps)
  start <- run$model <- run$model %||% bare_model(no_rules(link$schema))
  session <- training_session(1, verbose, 0)
  in_world(run, {
    result <- engine(engine_train_rl(link, engine_model(start), plan, session))
    schema <- with_observations(schema_of(start), result$seen)
    model <- new_model(result$found, schema, max(0, result$found$curve$step))
    run$model <- trimmed_policy(model, run_params$max_pop_size)
    if (!is.null(result$failure)) fail(result$failure)
  })
  announce(run$model, verbose)
}

policy_discount <- function(discount, episodic, max_steps) {
  if (!episodic && isTRUE(discount == 1)) {
    reject(discount, "below 1 in a world without `is_done` or `reset`", "discount")
  }
  as.double(discount %||% if (episodic) 1 - 1 / min(max(max_steps, 100), 1000) else 0.99)
}

#' Run a policy
#'
#' The first agent takes the actions of [predict()][predict.rlcs], and learns nothing. A policy
#' with no rules at all acts at random, as a baseline. In a built-in maze, one episode starts from
#' each empty cell.
#'
#' @param model A policy from [rlcs_train_rl()].
#' @param world A world, as for [rlcs_train_rl()].
#' @param n_episodes Whole number: how many episodes to run.
#' @param max_steps Whole number: the most steps in an episode.
#' @return A list of numbers: `mean_steps` in an episode, `mean_reward` for a step, `mean_return`
#'   for an episode, and `success_rate`, the share of the episodes that the world ended.
#' @examples
#' maze <- rlcs_maze("woods1")
#' rlcs_evaluate_rl(rlcs_train_rl(maze, 2000), maze)$mean_steps
#' @export
rlcs_evaluate_rl <- function(model, world, n_episodes = 100, max_steps = 100) {
  run <- list(model = check_model(model, "policy"))
  episodes <- check_count(n_episodes, most = 2e9)
  steps <- check_count(max_steps, most = 2e9)
  link <- link_world(world, NULL, NULL, run)
  link$tour <- identical(link$grid$game, "maze")
  if (link$tour) {
    episodes <- sum(grid_cells(link$grid) == "*") + 0
  }
  session <- training_session(1, NULL, 0)
  record <- in_world(
    run,
    engine(engine_evaluate_rl(link, engine_model(run$model), episodes, steps, session))
  )
  list(
    mean_steps = record$steps / episodes,
    mean_reward = record$reward / record$steps,
    mean_return = record$reward / episodes,
    success_rate = record$finished / episodes
  )
}
