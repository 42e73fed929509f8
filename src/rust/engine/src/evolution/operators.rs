//! Covering and the niche GA's operators. Every offspring still matches the state it was bred for.

use crate::data::condition::{Condition, Literal, bit_of, literal};
use crate::evolution::settings::Selection;
use crate::runtime::random::{Random, stream};
use rand::RngExt;
use rand::seq::IndexedRandom;

/// How many of `width` bits a covering rule fixes: never none.
pub fn specificity(width: usize, wildcard_prob: f64) -> usize {
    width.saturating_sub((width as f64 * wildcard_prob).round_ties_even() as usize).max(1)
}

/// A condition that fixes `fixed` random literals of `state`.
pub fn cover(state: &[Literal], fixed: usize, random: &mut Random) -> Condition {
    state.sample(random, fixed).copied().collect()
}

/// The index of a parent, given at least one fitness.
pub fn select(fitness: &[f64], selection: Selection, random: &mut Random) -> usize {
    match selection {
        Selection::Tournament(size) => (0..size.clamp(1, 64))
            .map(|_| random.random_range(0..fitness.len()))
            .max_by(|&a, &b| fitness[a].total_cmp(&fitness[b]))
            .unwrap_or(0),
        Selection::Roulette => {
            let mut left = random.random::<f64>() * fitness.iter().sum::<f64>();
            let landed = |share: &f64| {
                left -= share;
                left < 0.0
            };
            fitness.iter().position(landed).unwrap_or(0)
        }
    }
}

/// The places of `weights` in the order in which a roulette wheel draws them without replacement.
pub fn roulette_order(weights: impl Iterator<Item = f64>, random: &mut Random) -> Vec<usize> {
    // Each waits an exponential time whose rate is its weight.
    let wait = |weight: f64| -random.random::<f64>().ln() / weight;
    let mut waits: Vec<(usize, f64)> = weights.map(wait).enumerate().collect();
    waits.sort_by(|a, b| a.1.total_cmp(&b.1));
    waits.into_iter().map(|(place, _)| place).collect()
}

/// The literals of both parents; local search then drops those that do not help. Uniform crossover
/// would tear apart the groups of bits that only work together.
pub fn crossover(a: &Condition, b: &Condition) -> Condition {
    a.iter().chain(b.iter()).copied().collect()
}

/// Flips each position between `#` and the state's bit. Without a `probability`,
/// about one literal goes and one comes, however wide the state is.
pub fn mutate(
    condition: &Condition,
    state: &[Literal],
    probability: Option<f64>,
    random: &mut Random,
) -> Condition {
    let free = probability.unwrap_or(1.0 / (condition.len() + 1) as f64);
    let fix = probability.unwrap_or(1.0 / (state.len() + 1) as f64);
    let mut child = condition.clone();
    child.retain(|_| random.random::<f64>() >= free);
    for &literal in state {
        if random.random::<f64>() < fix && !condition.contains(&literal) {
            child.insert(literal);
        }
    }
    child
}

/// The positions of a rule from another niche, with this state's values.
pub fn transfer(donor: &Condition, state: &[Literal]) -> Condition {
    let own = |&l: &Literal| state.binary_search_by_key(&bit_of(l), |&own| bit_of(own)).ok();
    donor.iter().filter_map(own).map(|position| state[position]).collect()
}

/// A covering rule for a `state` of `0` and `1`, as a pattern with `#`.
pub fn cover_pattern(state: &[u8], wildcard_prob: f64, seed: u64) -> String {
    let literals: Vec<Literal> =
        (0..).zip(state).map(|(bit, &c)| literal(bit, c == b'1')).collect();
    let fixed = cover(&literals, specificity(state.len(), wildcard_prob), &mut stream(seed));
    let symbol = |(l, &c): (&Literal, &u8)| if fixed.contains(l) { char::from(c) } else { '#' };
    literals.iter().zip(state).map(symbol).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evolution::fixtures::condition;

    const DRAWS: usize = 4000;

    /// How often each place is drawn, against what is `expected`.
    fn assert_shares(expected: &[f64], mut draw: impl FnMut(&mut Random) -> Vec<usize>) {
        let (mut shares, random) = (vec![0.0; expected.len()], &mut stream(1));
        (0..DRAWS).flat_map(|_| draw(random)).for_each(|place| shares[place] += 1.0 / DRAWS as f64);
        assert!(shares.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.025), "{shares:?}");
    }

    fn positions(condition: &Condition) -> Vec<usize> {
        condition.iter().map(|&literal| bit_of(literal) as usize).collect()
    }

    #[test]
    fn a_tournament_is_won_by_its_fittest_entrant() {
        let fitness = [0.2, 0.9, 0.5];
        let winner =
            |size| move |r: &mut Random| vec![select(&fitness, Selection::Tournament(size), r)];
        assert_shares(&[1.0 / 3.0; 3], winner(1));
        assert_shares(&[1.0 / 9.0, 5.0 / 9.0, 3.0 / 9.0], winner(2));
        assert_shares(&[0.0, 1.0, 0.0], winner(usize::MAX));
    }

    #[test]
    fn a_roulette_draws_in_proportion_to_fitness() {
        let (fitness, shares) = ([2.0, 0.0, 5.0, 3.0], [0.2, 0.0, 0.5, 0.3]);
        assert_shares(&shares, |random| vec![select(&fitness, Selection::Roulette, random)]);
        assert_shares(&shares, |random| roulette_order(fitness.into_iter(), random)[..1].to_vec());
        assert_shares(&[1.0; 4], |random| roulette_order(fitness.into_iter(), random));
    }

    #[test]
    fn crossover_keeps_the_literals_of_both_parents() {
        assert_eq!(crossover(&condition("10##1#"), &condition("#0#01#")), condition("10#01#"));
    }

    #[test]
    fn mutation_flips_each_position_at_its_rate() {
        let (state, parent) = (condition("0110100"), condition("011####"));
        let child = |probability| {
            let (state, parent) = (&state, &parent);
            move |random: &mut Random| {
                let child = mutate(parent, state, probability, random);
                assert!(child.generalises(state));
                positions(&child)
            }
        };
        assert_shares(&[0.7, 0.7, 0.7, 0.3, 0.3, 0.3, 0.3], child(Some(0.3)));
        assert_shares(&[0.75, 0.75, 0.75, 0.125, 0.125, 0.125, 0.125], child(None));
    }

    #[test]
    fn covering_fixes_random_bits_of_the_state() {
        let state = condition("01101");
        assert_shares(&[0.4; 5], |random| positions(&cover(&state, 2, random)));
        assert_eq!([0.0, 0.2, 0.5, 1.0].map(|share| specificity(10, share)), [10, 8, 5, 1]);
        assert_eq!(cover_pattern(b"01101", 0.0, 1), "01101");
        let pattern = cover_pattern(b"0110100110", 0.3, 1);
        assert_eq!(condition(&pattern).len(), 7);
        assert!(condition(&pattern).generalises(&condition("0110100110")));
    }

    #[test]
    fn transfer_keeps_positions_and_skips_missing_values() {
        assert_eq!(transfer(&condition("1#0#1"), &condition("0111#")), condition("0#1##"));
    }
}
