//! What a population of payoff rules does in a state, and how well it fares in a world.

use super::World;
use crate::Result;
use crate::data::bitmaps::BitmapIndex;
use crate::data::condition::Literal;
use crate::data::{column::Column, encoder::Encoder};
use crate::model::rule::Rule;
use crate::model::stored::Model;
use crate::model::{rule::Vote, tally::Tally};
use crate::runtime::monitor::Monitor;
use crate::runtime::random;
use rand::RngExt;
use rustc_hash::FxHashMap;

/// The prediction array: for each state and action, the mean payoff of the matching rules,
/// weighted steeply by accuracy. NaN where none matches.
pub fn payoffs<'a>(
    rules: impl Iterator<Item = &'a Rule> + Clone,
    bitmaps: &BitmapIndex,
    actions: usize,
) -> Vec<f64> {
    let least = rules.clone().map(|rule| rule.error).fold(f64::INFINITY, f64::min);
    let tally = |payoff: fn(&Rule) -> f64| {
        let say = |rule: &Rule| {
            (least / rule.error).powi(4).clamp(1e-100, 1.0) * f64::from(rule.numerosity)
        };
        let votes =
            rules.clone().map(|rule| Vote { weight: say(rule) * payoff(rule), ..rule.vote() });
        Tally::new(bitmaps, votes, &vec![0.0; actions])
    };
    let (sums, says) = (tally(|rule| rule.weight), tally(|_| 1.0));
    (0..sums.rows)
        .flat_map(|row| sums.row(row).zip(says.row(row)).map(|(sum, say)| sum / say))
        .collect()
}

/// The prediction array of one state.
pub fn payoffs_in<'a>(
    rules: impl Iterator<Item = &'a Rule>,
    state: &[Literal],
    actions: usize,
) -> Vec<f64> {
    let bitmaps = BitmapIndex::of_literals(state.len(), &[state]);
    let satisfied = |&literal: &Literal| bitmaps.bitmap(literal)[0] == 1;
    let match_set: Vec<&Rule> = rules.filter(|rule| rule.condition.iter().all(satisfied)).collect();
    payoffs(match_set.into_iter(), &bitmaps, actions)
}

/// The first action with the highest known payoff.
pub fn greedy(payoffs: &[f64]) -> Option<usize> {
    (0..payoffs.len())
        .rev()
        .filter(|&a| !payoffs[a].is_nan())
        .max_by(|&a, &b| payoffs[a].total_cmp(&payoffs[b]))
}

/// The actions whose payoff is within the rules' error of the best; all if no rule matches.
fn best_actions(rules: &[Rule], state: &[Literal], actions: usize) -> Vec<usize> {
    let payoffs = payoffs_in(rules.iter(), state, actions);
    let Some(best) = greedy(&payoffs) else { return (0..actions).collect() };
    let backers = rules.iter().filter(|r| r.action == best && r.condition.generalises(state));
    let error = backers.map(|rule| rule.error).fold(f64::INFINITY, f64::min);
    (0..actions)
        .filter(|&action| action == best || payoffs[action] >= payoffs[best] - error)
        .collect()
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Record {
    pub steps: usize,
    pub reward: f64,
    /// The episodes that the world ended.
    pub finished: usize,
}

/// A model whose rules predict payoffs.
pub struct Policy<'a>(pub &'a Model);

impl Policy<'_> {
    /// The prediction array of each row, row after row.
    pub fn payoffs(&self, rows: &[Column], monitor: &Monitor) -> Result<Vec<f64>> {
        let population = &self.0.population;
        let read =
            |_, bitmaps: &_| payoffs(population.rules.iter(), bitmaps, population.baseline.len());
        self.0.predictor().scan(rows, monitor, read)
    }

    /// Runs the first agent greedily. It draws among equal moves, as always taking the first would
    /// walk in circles where places look alike.
    pub fn evaluate(
        &self,
        world: &mut dyn World,
        width: usize,
        (episodes, most_steps): (usize, usize),
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Record> {
        let population = self.0.population_on(&Encoder::of_states(width));
        let (rules, actions) = (&population.rules, population.baseline.len());
        let mut random = random::stream(seed);
        let (mut record, mut state) = (Record::default(), Vec::new());
        let mut choices: FxHashMap<Vec<Literal>, Vec<usize>> = FxHashMap::default();
        for _ in 0..episodes {
            world.reset(0)?;
            for _ in 0..most_steps {
                world.sense(0, &mut state)?;
                let best = choices
                    .entry(state.clone())
                    .or_insert_with(|| best_actions(rules, &state, actions));
                record.reward += world.act(0, best[random.random_range(0..best.len())])?;
                record.steps += 1;
                monitor.advance(1)?;
                if world.is_done(0)? {
                    record.finished += 1;
                    break;
                }
            }
        }
        Ok(record)
    }
}
