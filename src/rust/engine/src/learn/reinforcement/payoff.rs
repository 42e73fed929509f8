//! Breeds the rules that predict payoffs. As in XCS (Wilson 1995), a rule's quality is the error of
//! its prediction, and among accurate rules the more general wins.

use super::moments::Moments;
use super::planner::{Index, Planner};
use crate::Result;
use crate::data::condition::Condition;
use crate::evolution::quality::Quality;
use crate::kernels::bits::{self, Counts};
use crate::model::population::Population;
use crate::model::rule::Rule;
use crate::model::stored::Model;
use std::ops::Range;

/// Errors below this share of the payoffs' standard deviation make no rule less accurate.
const TOLERANCE: f64 = 1e-3;

/// About how many literals of a wide state local search reads.
const LITERALS_READ: usize = 160;

/// The discounted reward that followed an action in a state.
pub struct Sample<'a> {
    pub state: &'a [f64],
    pub action: usize,
    pub payoff: f64,
}

/// The count, sum and sum of squares of standardised payoffs.
type Sums = (f64, f64, f64);

struct PayoffError {
    payoffs: Vec<f64>,
    /// Rows are sorted by action, so each action has a run of words to itself.
    words: Vec<Range<usize>>,
    niches: Vec<Vec<u64>>,
    /// The squared error that a rule of one row is taken to have on new states.
    doubt: f64,
}

impl PayoffError {
    fn error(&self, (count, sum, squares): Sums) -> f64 {
        let variance = (squares / count - (sum / count).powi(2)).max(TOLERANCE * TOLERANCE);
        (variance + self.doubt / count).sqrt()
    }
}

impl Quality for PayoffError {
    type Measure = Sums;

    fn niches(&self) -> &[Vec<u64>] {
        &self.niches
    }

    fn measure(&self, action: usize, a: &[u64], b: &[u64]) -> Sums {
        let (mut count, mut sum, mut squares) = (0, 0.0, 0.0);
        for i in self.words[action].clone() {
            let word = a[i] & b[i] & self.niches[action][i];
            count += word.count_ones();
            for payoff in bits::ones_of(word).map(|bit| self.payoffs[i * 64 + bit]) {
                (sum, squares) = (sum + payoff, squares + payoff * payoff);
            }
        }
        (f64::from(count), sum, squares)
    }

    fn fitness(&self, _action: usize, sums: Sums) -> f64 {
        if sums.0 > 0.0 { self.error(sums).recip() } else { 0.0 }
    }

    fn is_perfect(&self, (count, sum, squares): Sums) -> bool {
        squares * count - sum * sum <= (TOLERANCE * count).powi(2)
    }
}

/// The rules that are the most accurate for some sample, on the bins of `bins`, the most accurate
/// first. `doubt` is 0 for exact samples of every state, and 1 for noisy ones or new states.
pub fn breed(
    mut samples: Vec<Sample>,
    bins: &Index,
    parents: &Model,
    (events, doubt): (usize, f64),
    planner: &mut Planner,
) -> Result<Population> {
    let (actions, rows) = (planner.task.actions, samples.len());
    samples.sort_by_key(|sample| sample.action);
    let index = planner.reindex(bins, &samples.iter().map(|s| s.state).collect::<Vec<_>>())?;
    let all: Moments = samples.iter().map(|sample| sample.payoff).collect();
    let unit = all.variance().sqrt().max(1e-12 * all.mean.abs()).max(1e-100);
    let first = |action: usize| samples.partition_point(|sample| sample.action < action);
    let quality = || PayoffError {
        payoffs: samples.iter().map(|sample| (sample.payoff - all.mean) / unit).collect(),
        words: (0..actions).map(|a| first(a) / 64..bits::words(first(a + 1))).collect(),
        niches: (0..actions).map(|a| bits::collect(rows, |i| samples[i].action == a)).collect(),
        doubt: doubt + TOLERANCE * TOLERANCE,
    };
    let mut cycle = planner.cycle(planner.space(&index), quality());
    let general = (0..actions).map(|action| Rule::evolved(Condition::default(), action, 0));
    cycle.adopt(general.chain(parents.population_on(&index.encoder).rules), planner.monitor)?;
    let literals = index.encoder.width().min(LITERALS_READ);
    let affordable = planner.tuning.payoff_work / (rows / actions * literals + 1) as f64;
    const BETWEEN_CHECKS: usize = 64;
    for _ in 0..events.min(affordable as usize).div_ceil(BETWEEN_CHECKS) {
        planner.check()?;
        if cycle.run(BETWEEN_CHECKS, planner.monitor)? {
            break;
        }
    }
    let judge = quality();
    let mut rules = Vec::new();
    for leader in cycle.leaders() {
        let (count, sum, _) = leader.measure;
        rules.push(Rule {
            condition: index.encoder.tighten(&leader.condition),
            weight: all.mean + unit * sum / count,
            error: unit * judge.error(leader.measure),
            counts: Counts { matched: count as u32, correct: 0 },
            numerosity: leader.led,
            ..leader.rule()
        });
    }
    rules.sort_by(|a, b| a.error.total_cmp(&b.error));
    Ok(Population { rules, baseline: vec![0.0; actions], ..Population::default() })
}
