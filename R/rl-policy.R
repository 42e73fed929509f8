#' The best action among matched rules
#'
#' Each action's reward is the mean of its rules' rewards, in which accurate rules count most.
#' [predict()][predict.rlcs] matches states and chooses in one step.
#'
#' @param pop An `rlcs_population` of a policy: the rules that match a state.
#' @param verbose Logical: print each action's expected reward.
#' @param possible_actions Vector of the actions to choose from. If it is not given, all the
#'   policy's actions are possible.
#' @return A string. If no rule proposes a possible action, one is drawn at random.
#' @examples
#' maze <- rlcs_maze("woods1")
#' policy <- rlcs_train_rl(maze, 5000)
#' rlcs_predict_rl(policy$pop[get_match_set(maze$get_agent_env(1), policy)])
#' @export
rlcs_predict_rl <- function(
  pop,
  verbose = FALSE,
  possible_actions = c("left", "right", "up", "down")
) {
  payoffs <- NULL
  if (!is.null(pop)) {
    model <- engine_model(check_model(pop, "policy", bare = TRUE))
    # The rules have matched already, so their conditions are set aside.
    model$pop$size[] <- 0L
    model$pop$literals <- integer()
    model$terms <- new_terms()
    model$encoder <- state_encoder(1L)
    payoffs <- engine(engine_payoffs(model, state_frame("0", "pop"), new_session()))
    names(payoffs) <- schema_of(model$pop)$labels
  }
  if (missing(possible_actions)) {
    possible_actions <- names(payoffs) %||% possible_actions
  }
  possible <- as.character(world_actions(possible_actions, NULL))
  payoffs <- payoffs[names(payoffs) %in% possible]
  if (check_flag(verbose)) {
    print(payoffs)
  }
  if (all(is.na(payoffs))) {
    possible[[sample.int(length(possible), 1L)]]
  } else {
    names(which.max(payoffs))
  }
}

compact_policy <- function(model, max_rules) {
  with_rules(model, utils::head(which(rules_of(model)$coverage > 0), max_rules))
}

policy_statistics <- function(pop) {
  list(reward = pop$weight, error = pop$error, numerosity = pop$numerosity, coverage = pop$coverage)
}

#' @export
model_frame.rlcs_policy <- function(model, data, arg = "newdata") state_frame(data, arg)

#' @export
prediction_types.rlcs_policy <- function(model) c("class", "score")

#' @export
predicted.rlcs_policy <- function(model, frame, type, session) {
  payoffs <- by_class(engine(engine_payoffs(engine_model(model), frame, session)), model)
  known <- replace(payoffs, is.na(payoffs), -Inf)
  if (type == "score") payoffs else as_class(max.col(known, "first"), model)
}

#' @export
rule_fields.rlcs_policy <- function(model) {
  rules <- rules_of(model)
  c(
    list(condition_string = condition_patterns(model)),
    rule_statistics(rules)["action"],
    policy_statistics(rules)
  )
}

#' @export
rule_frame.rlcs_policy <- function(model, worded) {
  table <- policy_table(rules_of(model))
  c(list(rule = worded$code), table[1:2], list(n_conditions = worded$conditions), table[-(1:2)])
}

#' @export
subject.rlcs_policy <- function(model) paste("of a policy, from", count_of(model$rows, "step"))

#' @export
baseline_lines.rlcs_policy <- function(model) character()

#' @export
print_rules.rlcs_policy <- function(model, shown) {
  table <- policy_table(rules_of(model))
  if (nzchar(schema_of(model)$senses)) {
    support <- sprintf(
      "reward %.4g, error %.2g, numerosity %d",
      table$reward,
      table$error,
      table$numerosity
    )
    writeLines(if_then(table$condition[shown], table$action[shown], support[shown]))
  } else if (length(shown) > 0L) {
    print(table[shown, ], digits = 3L, right = FALSE)
  }
  table
}

#' @export
plot_types.rlcs_policy <- function(model) {
  c("curve", "bits", "policy", "world", "rules", "focus", "interactions")
}

#' @export
curve_labels.rlcs_policy <- function(model) c(x = "Moves", y = "Discounted reward")

policy_table <- function(pop) {
  action <- schema_of(pop)$labels[pop$action]
  list2DF(c(list(condition = policy_conditions(pop), action = action), policy_statistics(pop)))
}

# In words for a built-in world, and otherwise as patterns.
policy_conditions <- function(pop) {
  patterns <- condition_patterns(bare_model(pop))
  schema <- schema_of(pop)
  bits <- length(schema$encoder$name) / length(directions)
  if (!nzchar(schema$senses) || !bits %in% 2:3) {
    return(patterns)
  }
  sights <- if (bits == 3) {
    c(
      "000" = "space",
      "010" = "obstacle O",
      "011" = "obstacle Q",
      "110" = "food F",
      "111" = "food G"
    )
  } else {
    c(
      "00" = "space",
      "01" = "obstacle",
      "11" = "food",
      if (schema$senses == "forage") c("10" = "enemy")
    )
  }
  clauses <- lapply(seq_along(directions), function(i) {
    seen <- substr(patterns, bits * (i - 1) + 1, bits * i)
    distinct <- unique(seen)
    words <- vapply(distinct, sight_words, "", sights)[match(seen, distinct)]
    ifelse(nzchar(words), paste0(words, " to the ", directions[[i]], ", "), "")
  })
  text <- sub(", $", "", do.call(paste0, clauses))
  replace(text, !nzchar(text), "always")
}

# What the `pattern` of one neighbour allows, by the shorter of saying what is and is not there.
sight_words <- function(pattern, sights) {
  allowed <- grepl(chartr("#", ".", pattern), names(sights))
  name <- function(chosen) {
    kinds <- sub(" .$", "", sights)
    whole <- !kinds %in% kinds[!chosen]
    unique(ifelse(whole, kinds, sights)[chosen])
  }
  if (all(allowed)) {
    ""
  } else if (any(allowed) && length(name(allowed)) <= length(name(!allowed))) {
    paste(name(allowed), collapse = " or ")
  } else {
    paste("no", paste(name(!allowed), collapse = " or "))
  }
}
