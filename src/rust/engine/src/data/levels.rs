//! Bins the levels of a factor: one by one, and if there are too many for that, also in the order
//! of their mean outcomes.
//!
//! A threshold on that order is a set of levels. A search must not see a row's own outcome in its
//! level's rank, or a factor of noise would win. So each training row gets
//! the rank that its level has on the other folds (target statistics: Micci-Barreca 2001).

use super::encoder::{MOST_BITS, Scale};
use super::examples::{Examples, Outcome};
use super::params::BinningParams;
use super::sample::mean_and_deviation;
use super::split;
use crate::runtime::random;
use std::sync::OnceLock;

/// A row's rank then rests on four fifths of its level's rows.
const FOLDS: usize = 5;
/// Levels must differ by this many standard errors before they are ranked.
const LEAST_Z_SCORE: f64 = 3.0;
/// Bins of equal weight in a ranking. Wide gaps add at most half as many again.
const BINS: f64 = 32.0;
/// The most classes that get an order of their own. Each costs a byte a row.
const MOST_ORDERS: usize = 8;

/// A code for each of the commonest levels, and one for all the rest.
pub fn nominal(values: &[f64], levels: usize) -> Scale {
    if levels <= 2 {
        // One bit tells two levels apart.
        return Scale::Ranked((1..=levels as i8).collect());
    }
    let mut counts = vec![0u32; levels + 1];
    values.iter().for_each(|&level| counts[(level as usize).min(levels)] += 1);
    let mut order: Vec<usize> = (0..levels).collect();
    order.sort_by_key(|&level| std::cmp::Reverse(counts[level + 1]));
    let mut codes = vec![0; levels];
    for (place, level) in order.into_iter().enumerate() {
        codes[level] = place.min(MOST_BITS - 1) as i8 + 2;
    }
    Scale::Nominal(codes)
}

/// One order of a factor's levels.
pub struct Ranking {
    pub scale: Scale,
    /// Each training row's code from the other folds.
    pub out_of_fold: Vec<i8>,
}

/// The weight of some rows, and their weighted sum of a standardised outcome.
#[derive(Clone, Copy, Default)]
struct Total {
    weight: f64,
    sum: f64,
}

pub struct Ranker<'a> {
    examples: &'a Examples<'a>,
    params: &'a BinningParams,
    fold_of: OnceLock<Vec<u32>>,
}

impl<'a> Ranker<'a> {
    pub fn new(examples: &'a Examples, params: &'a BinningParams) -> Self {
        Self { examples, params, fold_of: OnceLock::new() }
    }

    /// The orders in which these levels differ by more than chance: for numbers or two classes at
    /// most one, and otherwise at most one for each class.
    pub fn rank(&self, values: &[f64], levels: usize) -> Vec<Ranking> {
        if levels <= MOST_BITS {
            return Vec::new();
        }
        match &self.examples.outcome {
            Outcome::Values(outcome) => self.rank_by(values, levels, outcome).into_iter().collect(),
            Outcome::Classes { labels, count } => {
                let rank_by_class = |class: u32| {
                    let outcome: Vec<f64> = labels.iter().map(|&l| f64::from(l == class)).collect();
                    self.rank_by(values, levels, &outcome)
                };
                let classes = u32::from(*count == 2)..*count as u32;
                classes.take(4 * MOST_ORDERS).filter_map(rank_by_class).take(MOST_ORDERS).collect()
            }
        }
    }

    fn rank_by(&self, values: &[f64], levels: usize, outcome: &[f64]) -> Option<Ranking> {
        let (params, weights) = (self.params, &self.examples.weights);
        // Fixed folds, so that agents on a cluster have the same index as on threads.
        let fold_of = self
            .fold_of
            .get_or_init(|| split::stratified(self.examples, FOLDS, &mut random::stream(0)));
        // Level 0 gathers the missing values.
        let cell = |row: usize| (values[row] as usize).min(levels) * FOLDS + fold_of[row] as usize;
        let (mean, deviation) = mean_and_deviation(outcome);
        let mut cells = vec![Total::default(); (levels + 1) * FOLDS];
        for (row, (y, &weight)) in outcome.iter().zip(weights).enumerate() {
            let total = &mut cells[cell(row)];
            total.weight += f64::from(weight);
            total.sum += f64::from(weight) * (y - mean) / deviation;
        }
        let add = |a: Total, b: &Total| Total { weight: a.weight + b.weight, sum: a.sum + b.sum };
        let totals: Vec<Total> =
            cells.chunks(FOLDS).skip(1).map(|own| own.iter().fold(Total::default(), add)).collect();
        let all = totals.iter().fold(Total::default(), add);
        let (centre, ridge) = (all.sum / all.weight, ridge(&totals, all)?);
        let seen = totals.iter().filter(|total| total.weight > 0.0);
        let reliability =
            seen.map(|own| own.weight * own.weight / (own.weight + ridge)).sum::<f64>()
                / all.weight;
        if reliability < params.least_reliability {
            return None;
        }
        let effect = |own: Total| (own.sum - centre * own.weight) / (own.weight + ridge);
        let effects: Vec<f64> = totals.iter().map(|&total| effect(total)).collect();
        let cuts = cuts(&effects, &totals, all.weight / BINS);
        let code = |effect: f64| cuts.partition_point(|&cut| cut < effect) as i8 + 1;
        let out_of_fold = {
            let others = |(place, own): (usize, &Total)| match (place / FOLDS).checked_sub(1) {
                Some(level) => {
                    code(effect(add(totals[level], &Total { weight: -own.weight, sum: -own.sum })))
                }
                None => 0,
            };
            let codes: Vec<i8> = cells.iter().enumerate().map(others).collect();
            (0..values.len()).map(|row| codes[cell(row)]).collect()
        };
        Some(Ranking { scale: Scale::Ranked(effects.into_iter().map(code).collect()), out_of_fold })
    }
}

/// The ratio of the variance within levels to that between them, which is the ridge penalty of a
/// random effect. `None` unless the levels differ by more than chance.
fn ridge(totals: &[Total], all: Total) -> Option<f64> {
    let seen = totals.iter().filter(|total| total.weight > 0.0);
    let freedom = seen.clone().count() as f64 - 1.0;
    let statistic =
        seen.map(|own| own.sum.powi(2) / own.weight).sum::<f64>() - all.sum.powi(2) / all.weight;
    let between = ((statistic - freedom) / (all.weight - freedom)).min(0.99);
    (freedom > 0.0 && between > 0.0 && statistic - freedom > LEAST_Z_SCORE * (2.0 * freedom).sqrt())
        .then(|| (1.0 - between) / between)
}

/// Cuts between the `effects`: after each `step` of weight, and across every wide gap.
fn cuts(effects: &[f64], totals: &[Total], step: f64) -> Vec<f64> {
    let mut order: Vec<usize> = (0..effects.len()).collect();
    order.sort_by(|&a, &b| effects[a].total_cmp(&effects[b]));
    let all: f64 = totals.iter().map(|total| total.weight).sum();
    let wide = (effects[order[order.len() - 1]] - effects[order[0]]) * step / all * 2.0;
    let (mut cuts, mut weight, mut first) = (Vec::new(), 0.0, effects[order[0]]);
    for pair in order.windows(2) {
        let (low, high) = (effects[pair[0]], effects[pair[1]]);
        weight += totals[pair[0]].weight;
        if high > low && (weight >= step || high - first > wide) {
            cuts.push(low + (high - low) / 2.0);
            (weight, first) = (0.0, high);
        }
    }
    cuts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Variable;
    use crate::testing::{examples, uniform};

    /// The rankings of 200 levels of 10 rows each.
    fn rankings(outcome: impl Fn(usize, f64) -> f64) -> Vec<Ranking> {
        let levels: Vec<f64> = (0..2000).map(|row| f64::from(row % 200 + 1)).collect();
        let noise = uniform(2000, &mut random::stream(1));
        let outcome = Outcome::Values((0..2000).map(|row| outcome(row, noise[row])).collect());
        let examples = examples(vec![Variable::Levels(200)], vec![levels.clone()], outcome);
        Ranker::new(&examples, &BinningParams::default()).rank(&levels, 200)
    }

    #[test]
    fn levels_are_ranked_by_outcome_and_noise_is_not() {
        let Scale::Ranked(codes) = &rankings(|row, noise| (row % 2) as f64 * 3.0 + noise)[0].scale
        else {
            panic!()
        };
        assert!(codes.iter().step_by(2).max() < codes.iter().skip(1).step_by(2).min());
        assert!(rankings(|_, noise| noise).is_empty());
    }

    #[test]
    fn a_row_does_not_see_its_own_outcome() {
        let ranking =
            &rankings(|row, noise| if row == 0 { 60.0 } else { (row % 2) as f64 * 3.0 + noise })[0];
        let (own, same_level) =
            (ranking.out_of_fold[0], ranking.out_of_fold.iter().step_by(200).max());
        assert!(own < ranking.out_of_fold[1] && Some(&own) < same_level);
    }
}
