//! Half the squared error of a number, in standard deviations from its mean.

use super::loss::Objective;
use crate::data::examples::Outcome;
use crate::data::sample::mean_and_deviation;
use crate::kernels::floats::{Link, derivatives};
use crate::model::population::Population;

/// Fewer rows than this are no pattern, however far out they lie.
const MOST_OUTLIERS: usize = 8;
/// An outlier is this many times as far from the median as the rows just inside it.
const OUTLIER_REACH: f64 = 3.0;

pub struct SquaredError {
    /// Outcomes are winsorised to these, so that one mistyped value cannot decide a model.
    limits: (f64, f64),
    mean: f64,
    deviation: f64,
}

impl SquaredError {
    pub fn new(values: &[f64]) -> Self {
        let mut values = values.to_vec();
        let (last, outliers) = (values.len() - 1, (values.len() / 20).min(MOST_OUTLIERS));
        let [low, median, high] = [outliers, last / 2, last - outliers]
            .map(|place| *values.select_nth_unstable_by(place, f64::total_cmp).1);
        let reach = OUTLIER_REACH * (high - median).max(median - low);
        let reach = if reach > 0.0 { reach } else { f64::INFINITY };
        let limits = (median - reach, median + reach);
        values.iter_mut().for_each(|y| *y = y.clamp(limits.0, limits.1));
        let (mean, deviation) = mean_and_deviation(&values);
        Self { limits, mean, deviation }
    }
}

impl Objective for SquaredError {
    fn link(&self) -> Link {
        Link::Identity
    }

    fn is_quadratic(&self) -> bool {
        true
    }

    fn target(&self, outcome: &Outcome, row: usize, out: &mut [f32]) {
        let Outcome::Values(values) = outcome else { return };
        out[0] =
            ((values[row].clamp(self.limits.0, self.limits.1) - self.mean) / self.deviation) as f32;
    }

    fn start(&self, sum: f64, weight: f64) -> f64 {
        sum / weight
    }

    fn gradients(&self, sign: f32, rows: [&[f32]; 4], out: [&mut [f32]; 2]) -> [f32; 3] {
        derivatives(
            rows,
            out,
            #[inline(always)]
            move |target, fitted, _| (sign * (target - fitted), 1.0),
        )
    }

    fn predict(&self, _: &mut [f64]) {}

    fn loss(&self, target: &[f64], predicted: &[f64]) -> f64 {
        (target[0] - predicted[0]).powi(2) / 2.0
    }

    fn is_right(&self, _: &[f64], _: &[f64]) -> Option<bool> {
        None
    }

    fn import(&self, stored: &[f64], out: &mut [f64]) {
        out[0] = (stored[0] - self.mean) / self.deviation;
    }

    fn unit(&self) -> f64 {
        self.deviation
    }

    fn action_of(&self, _: usize, weight: f64) -> usize {
        usize::from(weight < 0.0)
    }

    fn export(&self, population: &mut Population) {
        for rule in &mut population.rules {
            rule.weight *= self.deviation * f64::from(self.effect(rule.action).sign);
            rule.action = 0;
        }
        population.baseline[0] = self.mean + self.deviation * population.baseline[0];
    }
}
