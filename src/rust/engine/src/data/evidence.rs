//! How much independent evidence the rows hold.
//!
//! Penalties, hold-outs and p-values all read it from the case weights, which are scaled here, once.
//! Unequal weights are worth their effective sample size, and a group of rows its size over the
//! design effect (Kish, Survey Sampling, 1965).

use super::column::Variable;
use super::copies::{self, numbered};
use super::examples::{Examples, Outcome};
use crate::runtime::monitor::Monitor;
use crate::{Error, Result};

/// A few cases with very many copies do not make their whole class count as oversampled.
const TRIMMED_SHARE: f64 = 0.1;

impl Examples<'_> {
    /// Scales the weights to independent rows, and notes which rows must be held out together:
    /// those of one of the `groups`, or if there are none, those found to be copies.
    pub fn weighed_as_evidence(
        mut self,
        groups: Option<&[u32]>,
        monitor: &Monitor,
    ) -> Result<Self> {
        // The classifier system counts every state that it is shown.
        if self.variables.contains(&Variable::Bit) {
            return Ok(self);
        }
        if groups.is_some_and(|groups| groups.len() != self.rows()) {
            return Err(Error::Input("The rows and their groups do not agree.".into()));
        }
        let found = match groups {
            Some(groups) => Some(numbered(groups.iter().copied())),
            None => copies::find(&self, monitor)?,
        };
        let mut correlation = 0.0;
        if let Some((group_of, count)) = found.filter(|found| found.1 < self.rows()) {
            let mut sizes = vec![0.0; count];
            group_of.iter().for_each(|&group| sizes[group as usize] += 1.0);
            self.groups = group_of;
            if groups.is_some() {
                correlation = self.intraclass_correlation(&sizes);
            } else {
                correlation = 1.0;
                self.keep_class_shares(&sizes);
            }
            for (weight, &group) in self.weights.iter_mut().zip(&self.groups) {
                *weight /= (1.0 + (sizes[group as usize] - 1.0) * correlation) as f32;
            }
        }
        let scale = self.evidence() / self.variance_of_sum(correlation);
        let scaled = |weight: f32| ((f64::from(weight) * scale) as f32).max(f32::MIN_POSITIVE);
        self.weights.iter_mut().for_each(|weight| *weight = scaled(*weight));
        Ok(self)
    }

    /// The variance of a weighted sum of unit errors that have this `correlation` within groups.
    fn variance_of_sum(&self, correlation: f64) -> f64 {
        let mut totals = vec![0.0; self.groups.len()];
        for (&group, &weight) in self.groups.iter().zip(&self.weights) {
            totals[group as usize] += f64::from(weight);
        }
        let alone: f64 = self.weights.iter().map(|&weight| f64::from(weight).powi(2)).sum();
        let together: f64 = totals.iter().map(|total| total * total).sum();
        (1.0 - correlation) * alone + correlation * together
    }

    /// Copies count once, but a class that was oversampled as a whole keeps its larger share.
    fn keep_class_shares(&mut self, sizes: &[f64]) {
        let labels = self.outcome.labels();
        let mut by_class = vec![Vec::new(); self.outcome.scores()];
        let mut seen = 0;
        for (&group, &label) in self.groups.iter().zip(labels) {
            // Groups are numbered as they first appear.
            if group == seen {
                by_class[label as usize].push(sizes[group as usize]);
                seen += 1;
            }
        }
        let usual_size = |mut sizes: Vec<f64>| {
            let trimmed = (sizes.len() as f64 * TRIMMED_SHARE).ceil() as usize;
            let Some(last) = sizes.len().checked_sub(1) else { return 1.0 };
            let cap = *sizes.select_nth_unstable_by(last.saturating_sub(trimmed), f64::total_cmp).1;
            (sizes.iter().map(|size| size.min(cap)).sum::<f64>() / sizes.len() as f64) as f32
        };
        let usual: Vec<f32> = by_class.into_iter().map(usual_size).collect();
        self.weights.iter_mut().zip(labels).for_each(|(w, &label)| *w *= usual[label as usize]);
    }

    /// How alike the outcomes within a group are, from 0 to 1, by one-way analysis of variance.
    /// Too low a value would invent evidence, so this is the top of its confidence interval.
    fn intraclass_correlation(&self, sizes: &[f64]) -> f64 {
        let (rows, groups) = (self.rows() as f64, sizes.len() as f64);
        let (total, within) = match &self.outcome {
            Outcome::Values(values) => {
                let mut means = vec![0.0; sizes.len()];
                let pairs = values.iter().zip(self.groups.iter().map(|&group| group as usize));
                pairs.clone().for_each(|(y, group)| means[group] += y / sizes[group]);
                let mean: f64 = values.iter().map(|y| y / rows).sum();
                let total: f64 = values.iter().map(|y| (y - mean).powi(2)).sum();
                (total, pairs.map(|(y, group)| (y - means[group]).powi(2)).sum())
            }
            // The sums of squares of the classes' indicators.
            Outcome::Classes { labels, count } => {
                let (cell_of, cells) = numbered(labels.iter().zip(&self.groups));
                let (mut in_cell, mut in_class) = (vec![0.0; cells], vec![0.0; *count]);
                cell_of.iter().for_each(|&cell| in_cell[cell as usize] += 1.0);
                labels.iter().for_each(|&label| in_class[label as usize] += 1.0);
                let unlike = |(&cell, &group): (&u32, &u32)| {
                    1.0 - in_cell[cell as usize] / sizes[group as usize]
                };
                let total = in_class.iter().map(|size| size * (1.0 - size / rows)).sum();
                (total, cell_of.iter().zip(&self.groups).map(unlike).sum::<f64>())
            }
        };
        let (between_df, within_df) = (groups - 1.0, rows - groups);
        let ratio = (total - within) / between_df / (within / within_df);
        // Two standard errors of the logarithm of an F ratio.
        let ratio = ratio * (2.0 * (2.0 / between_df + 2.0 / within_df).sqrt()).exp();
        let size = (rows - sizes.iter().map(|size| size * size).sum::<f64>() / rows) / between_df;
        let correlation = (ratio - 1.0) / (ratio + size - 1.0);
        if correlation.is_finite() { correlation.clamp(0.0, 1.0) } else { 1.0 }
    }
}

#[cfg(test)]
mod tests {
    use crate::runtime::random;
    use crate::{Column, Examples, Monitor, Outcome, Variable};
    use rand::RngExt;

    fn noise(rows: usize, seed: u64) -> Vec<f64> {
        random::stream(seed).random_iter().take(rows).collect()
    }

    fn weighed(x: Vec<f64>, y: Outcome, weights: &[f64], groups: Option<&[u32]>) -> Vec<f32> {
        let examples =
            Examples::new(vec![Variable::Number], vec![Column::Real(x.into())], y, weights);
        examples.unwrap().weighed_as_evidence(groups, &Monitor::default()).unwrap().weights
    }

    fn total(weights: Vec<f32>) -> f32 {
        weights.iter().sum::<f32>().round()
    }

    #[test]
    fn weights_are_worth_their_effective_size_at_any_scale() {
        let y = Outcome::Values(noise(100, 1));
        assert_eq!(weighed(noise(100, 2), y.clone(), &[], None), [1.0; 100]);
        assert_eq!(total(weighed(noise(100, 2), y.clone(), &[1e5, 3e5].repeat(50), None)), 80.0);
        assert_eq!(total(weighed(noise(100, 2), y, &[0.1, 0.3].repeat(50), None)), 80.0);
    }

    #[test]
    fn a_group_counts_once_as_far_as_its_outcomes_are_alike() {
        let groups: Vec<u32> = (0..2000).map(|row| row % 200).collect();
        let evidence = |y| total(weighed(noise(2000, 1), y, &[], Some(&groups)));
        let classes = |y: Vec<f64>| Outcome::Classes {
            labels: y.iter().map(|y| (y * 3.0) as u32).collect(),
            count: 3,
        };
        for outcome in [Outcome::Values, classes] {
            assert_eq!(evidence(outcome(noise(200, 2).repeat(10))), 200.0);
            assert!(evidence(outcome(noise(2000, 2))) > 1300.0);
        }
        // A correlation of a half gives a design effect of 5.5.
        let mixed = noise(200, 2).repeat(10).into_iter().zip(noise(2000, 3)).map(|(a, b)| a + b);
        assert!((300.0..380.0).contains(&evidence(Outcome::Values(mixed.collect()))));
    }

    #[test]
    fn an_oversampled_class_keeps_its_share_but_adds_no_evidence() {
        let x = [noise(400, 1), noise(40, 2).repeat(10)].concat();
        let y = Outcome::Classes { labels: [[0; 400], [1; 400]].concat(), count: 2 };
        let weights = weighed(x, y, &[], None);
        assert!((weights[0] / weights[799] - 1.0).abs() < 1e-4);
        assert_eq!(total(weights), (800.0f32 * 800.0 / (400.0 + 40.0 * 100.0)).round());
    }
}
