//! Breeds rules for a decision list. A rule's quality is the payoff error that it repairs: the
//! advantage of its action over the one that is taken now, summed over the states it matches.

use super::planner::{Index, Planner};
use crate::Result;
use crate::evolution::quality::Quality;
use crate::kernels::bits;
use crate::model::rule::Rule;
use rand::RngExt;

struct Advantage<'a> {
    /// For each action, its advantage in each state.
    gains: &'a [Vec<f64>],
    /// For each action, the states where its advantage is not 0.
    affected: Vec<Vec<u64>>,
    niches: Vec<Vec<u64>>,
    /// What a condition must gain.
    cost: f64,
}

impl Quality for Advantage<'_> {
    type Measure = f64;

    fn niches(&self) -> &[Vec<u64>] {
        &self.niches
    }

    fn measure(&self, action: usize, a: &[u64], b: &[u64]) -> f64 {
        let words = a.iter().zip(b).zip(&self.affected[action]).zip(self.gains[action].chunks(64));
        let sum = |word: u64, gains: &[f64]| bits::ones_of(word).map(|i| gains[i]).sum::<f64>();
        words.map(|(((a, b), affected), gains)| sum(a & b & affected, gains)).sum()
    }

    fn fitness(&self, _action: usize, gain: f64) -> f64 {
        gain
    }

    fn is_chance(&self, _action: usize, without: f64, with: f64) -> bool {
        with - without <= self.cost
    }
}

/// The rules with a positive sum of `gains`, which is their weight. The best come first.
/// A condition that adds no more than `cost` to that sum is dropped.
pub fn breed(
    index: &Index,
    gains: &[Vec<f64>],
    (parents, cost): (Vec<Rule>, f64),
    planner: &mut Planner,
) -> Result<Vec<Rule>> {
    let states = index.bitmaps.rows();
    // The cycle ranks in single precision, which would lose very small or very large rewards.
    let unit = gains.iter().flatten().fold(f64::MIN_POSITIVE, |top, &gain| top.max(gain));
    let scaled: Vec<Vec<f64>> =
        gains.iter().map(|own| own.iter().map(|gain| gain / unit).collect()).collect();
    let mut niches = vec![vec![0; bits::words(states)]; gains.len()];
    for state in 0..states {
        // A state with several best actions calls for one of them, drawn at random.
        let first = planner.random.random_range(0..gains.len());
        let actions = (0..gains.len()).map(|i| (first + i) % gains.len());
        let best = actions.max_by(|&a, &b| gains[a][state].total_cmp(&gains[b][state]));
        if let Some(action) = best.filter(|&action| gains[action][state] > 0.0) {
            niches[action][state / 64] |= 1 << (state % 64);
        }
    }
    let affected = gains.iter().map(|own| bits::collect(states, |i| own[i] != 0.0)).collect();
    let quality = Advantage { gains: &scaled, affected, niches, cost: cost / unit };
    let mut cycle = planner.cycle(planner.space(index), quality);
    cycle.adopt(parents, planner.monitor)?;
    cycle.run(planner.tuning.list_events, planner.monitor)?;
    let leaders = cycle.leaders().map(|own| Rule { weight: own.measure * unit, ..own.rule() });
    let mut rules: Vec<Rule> = leaders.collect();
    rules.sort_by(|a, b| {
        b.weight.total_cmp(&a.weight).then(a.condition.len().cmp(&b.condition.len()))
    });
    planner.check().map(|()| rules)
}
