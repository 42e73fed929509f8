# The rules as a chart: a row for each rule, a column for each variable, a bar for what passes.

most_chart_columns <- 7L

plot_rules <- function(model, n) {
  pop <- rules_of(model)[seq_len(min(n, length(rules_of(model))))]
  votes <- vote_labels(bare_model(pop))
  found <- rule_clauses(bare_model(pop))
  clauses <- lapply(found$clauses, `[`, found$clause)
  by_use <- as.integer(names(sort(table(clauses$variable), decreasing = TRUE)))
  shown <- utils::head(by_use, most_chart_columns)
  hidden <- tabulate(found$rule[!clauses$variable %in% shown], length(pop))
  drawn <- which(clauses$variable %in% shown)
  if (length(drawn) == 0L) {
    abort("argument", "These rules have no conditions to plot.")
  }
  cells <- data.frame(
    x = match(clauses$variable[drawn], shown),
    y = found$rule[drawn],
    label = vapply(drawn, clause_label, "", clauses, room = 100L %/% max(length(shown), 3L)),
    vote = votes[found$rule[drawn]]
  )
  spans <- lapply(drawn, clause_spans, clauses)
  bars <- cbind(
    cells[rep(seq_along(drawn), vapply(spans, nrow, 1L)), ],
    do.call(rbind, spans),
    row.names = NULL
  )
  rule_names <- sprintf(
    "%d. %s (%+.15g%s)%s",
    seq_along(pop),
    clipped(votes, 18L),
    signif(pop$weight, 3L),
    worded_slopes(pop, "", function(name, from, to) {
      paste0("\nfor each ", clipped(name, 14L), ifelse(to > from, " up", " down"))
    }),
    ifelse(hidden > 0L, sprintf("\n(and %d more)", hidden), "")
  )
  bar <- function(from, to) {
    ggplot2::aes(
      xmin = .data$x - 0.46 + 0.92 * {{ from }},
      xmax = .data$x - 0.46 + 0.92 * {{ to }},
      ymin = .data$y + 0.08,
      ymax = .data$y + 0.32
    )
  }
  canvas(cells, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_rect(bar(0, 1), fill = "grey88") +
    ggplot2::geom_rect(
      utils::modifyList(bar(.data$from, .data$to), ggplot2::aes(fill = .data$vote)),
      bars
    ) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$label),
      nudge_y = 0.16,
      size = if (length(shown) > 5L) 2.3 else 2.8
    ) +
    ggplot2::scale_x_continuous(
      breaks = seq_along(shown),
      labels = clipped(schema_of(pop)$encoder$name[shown], 24L),
      position = "top",
      guide = ggplot2::guide_axis(angle = if (length(shown) > 4L) 25 else 0)
    ) +
    ggplot2::scale_y_reverse(
      breaks = seq_along(pop),
      labels = rule_names,
      limits = c(length(pop) + 0.5, 0.5),
      expand = c(0, 0)
    ) +
    ggplot2::geom_hline(yintercept = seq_len(length(pop) + 1L) - 0.5, colour = "grey92") +
    ggplot2::labs(
      x = NULL,
      y = NULL,
      title = if (length(pop) < length(rules_of(model))) {
        paste("The first", length(pop), "of", headline(model))
      } else {
        headline(model)
      },
      caption = "A bar covers the rows or levels that pass."
    ) +
    no_grid(legend.position = "none", plot.margin = ggplot2::margin(6, 60, 6, 6))
}

# The parts of a variable's range, from 0 to 1, that pass clause `i`.
clause_spans <- function(i, clauses) {
  if (clauses$is_set[[i]]) {
    steps <- diff(c(FALSE, clauses$allowed[[i]], FALSE))
    return(
      data.frame(from = which(steps > 0) - 1, to = which(steps < 0) - 1) /
        length(clauses$allowed[[i]])
    )
  }
  to <- if (isTRUE(clauses$missing[[i]])) 0 else clauses$share_up_to_high[[i]]
  data.frame(from = min(1 - clauses$share_above_low[[i]], to), to = to)
}

clause_label <- function(i, clauses, room) {
  clause <- lapply(clauses, `[[`, i)
  if (clause$is_set) {
    listed <- sum(clause$allowed) <= sum(!clause$allowed)
    return(clipped(
      paste0(if (!listed) "not ", toString(clause$levels[clause$allowed == listed])),
      room
    ))
  }
  bounds <- c(clause$low, clause$high)
  if (all(is.infinite(bounds))) {
    return(if (clause$missing) "missing" else "not missing")
  }
  dated <- clause$kind %in% c("date", "time")
  text <- if (dated) {
    sub(" .*", "", moment_text(bounds[is.finite(bounds)] + 1, clause$kind))
  } else {
    format(bounds[is.finite(bounds)], trim = TRUE, drop0trailing = TRUE)
  }
  sign <- (if (dated) c(">=", "<") else c(">", "<="))[is.finite(bounds)]
  if (length(text) == 2L) {
    paste(text, collapse = " to ")
  } else {
    paste(sign, text, sep = if (dated) "" else " ")
  }
}
