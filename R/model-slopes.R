# A rule with a slope multiplies its weight by how far a number has gone from the slope's start
# towards its end. The rule's condition holds only past the start.

# `word(name, from, to)` for each rule that has a slope, and `plain` for the others.
worded_slopes <- function(rules, plain, word) {
  on <- rules$slope_on > 0L
  names <- schema_of(rules)$encoder$name[rules$slope_on[on]]
  replace(rep(plain, length(on)), on, word(names, rules$slope_from[on], rules$slope_to[on]))
}

# `capped(x, end, rising)` words `x` held at `end`, which R and SQL do differently.
distance_code <- function(x, from, to, capped) {
  x <- capped(x, number_text(to), to > from)
  ifelse(
    to < from,
    paste(number_text(from), "-", x),
    ifelse(from == 0, x, paste(x, ifelse(from < 0, "+", "-"), number_text(abs(from))))
  )
}

per_code <- function(rules) {
  capped <- function(x, end, rising) sprintf("%s(%s, %s)", ifelse(rising, "pmin", "pmax"), x, end)
  worded_slopes(rules, "1", function(name, from, to) distance_code(r_name(name), from, to, capped))
}

per_words <- function(rules) {
  worded_slopes(rules, "", function(name, from, to) {
    template <- c(" for each %s below %s, down to %s", " for each %s above %s, up to %s")
    sprintf(template[1L + (to > from)], r_name(name), number_text(from), number_text(to))
  })
}

# The most that each rule adds to a score.
largest_votes <- function(rules) {
  rules$weight * ifelse(rules$slope_on > 0L, abs(rules$slope_to - rules$slope_from), 1)
}
