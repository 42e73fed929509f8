#' Learn a policy by reinforcement
#'
#' An accuracy-based classifier system (XCS) acts in a world, and learns rules that predict the
#' discounted reward of each action. Rewards of any scale work. Exploration tries untried actions
#' first, and then heads for what it has seen least.
#'
#' @section Worlds:
#' A world is a list, an environment or an R6 object with these functions. Agents count from 1.
#'
#' * `get_agent_env(agent_id)` gives a string of 0 and 1, always of one length.
#' * `move_agent_and_get_reward(agent_id, action)` acts, and gives one finite number.
#' * Optionally, `is_done(agent_id)` says whether the episode has ended, and `reset(agent_id)`
#'   starts one. Either may take no argument. Without them the world has no end.
#' * Optionally, `get_world_plot()` gives a picture, for `plot(model, "world", world = )`.
#'
#' If a world fails or returns something else, the error has the class `rlcs_error_world`, and its
#' `model` element holds what was learned so far.
#'
#' @param world A world: see below, and [rlcs_maze()].
#' @param n_steps Whole number: how many moves are made, by all agents together.
#' @param ... Must be empty.
#' @param actions Vector of the actions' labels. `NULL` takes `world$actions`, or else
#'   `c("left", "right", "up", "down")`.
#' @param n_agents Whole number: how many agents take turns and share the rules. `NULL` takes
#'   `world$n_agents`, or else 1.
#' @param discount Number from 0 to below 1: what a reward is worth one step earlier.
#' @param exploration Number from 0 to 1: the share of the moves that explore.
#' @param max_steps Whole number: an episode this long is abandoned and reset.
#' @param pre_trained_lcs A policy to continue from, which is not changed.
#' @inheritParams rlcs_train_sl
#' @return An [rlcs model][rlcs_model]. Its rules have `reward` (the discounted reward expected),
#'   `error`, `numerosity` and `coverage` (the share of the moves that a rule decides).
#' @seealso [rlcs_evaluate_rl()], [rlcs_predict_rl()], `vignette("reinforcement")`
#' @examples
#' maze <- rlcs_maze("woods1")
#' policy <- rlcs_compact(rlcs_train_rl(maze, 5000))
#' policy
#' rlcs_evaluate_rl(policy, maze)
#' @export
rlcs_train_rl <- function(
  world,
  n_steps = 10000,
  ...,
  actions = NULL,
  n_agents = NULL,
  discount = 0.8,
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
    discount = check_share(discount),
    exploration = check_share(exploration),
    params = check_params(run_params)
  )
  if (discount == 1) {
    reject(discount, "below 1", "discount")
  }
  run <- new.env()
  run$model <- check_start(pre_trained_lcs, "policy")
  link <- link_world(world, actions, n_agents, run)
  start <- run$model <- run$model %||% bare_model(no_rules(link$schema))
  if (!link$episodic) {
    plan$episode_steps <- Inf
  }
  session <- training_session(1, verbose, 0)
  in_world(run, {
    result <- engine(engine_train_rl(link, engine_model(start), plan, session))
    run$model <- new_model(result$found, schema_of(start), max(0, result$found$curve$step))
    if (!is.null(result$failure)) fail(result$failure)
  })
  announce(run$model, verbose)
}

#' Run a policy
#'
#' Runs the first agent greedily, and learns nothing. It draws at random among moves whose rewards
#' differ by less than the rules' error, and among all where no rule matches, so
#' a policy without rules is a random agent. In a built-in maze, one episode starts from each
#' empty cell.
#'
#' @param model A policy from [rlcs_train_rl()].
#' @param world A world, as for [rlcs_train_rl()].
#' @param n_episodes Whole number: how many episodes to run.
#' @param max_steps Whole number: the most steps in an episode.
#' @return A list of numbers: `mean_steps` in an episode, `mean_reward` for a step, `mean_return`
#'   for an episode, and `success_rate`, the share of the episodes that the world ended.
#' @examples
#' policy <- rlcs_train_rl(rlcs_forage_world(), 20000)
#' rlcs_evaluate_rl(policy, rlcs_forage_world())$mean_reward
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
