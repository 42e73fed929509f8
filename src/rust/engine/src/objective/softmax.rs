//! Log loss for three classes or more, with a score for each.

use super::loss::{LEAST_PROBABILITY, Objective, PRIOR_ROWS};
use crate::data::examples::Outcome;
use crate::kernels::floats::{Link, at_least, derivatives};
use crate::model::population::Population;

pub struct Softmax {
    pub classes: usize,
}

impl Objective for Softmax {
    fn link(&self) -> Link {
        Link::Softmax
    }

    fn columns(&self) -> usize {
        self.classes
    }

    fn actions(&self) -> usize {
        self.classes
    }

    fn target(&self, outcome: &Outcome, row: usize, out: &mut [f32]) {
        out.fill(0.0);
        out[outcome.labels()[row] as usize] = 1.0;
    }

    fn start(&self, sum: f64, weight: f64) -> f64 {
        ((sum + PRIOR_ROWS) / weight).ln()
    }

    fn gradients(&self, _: f32, rows: [&[f32]; 4], out: [&mut [f32]; 2]) -> [f32; 3] {
        derivatives(
            rows,
            out,
            #[inline(always)]
            |target, odds, total| {
                // The running total may have been rounded to below one of its parts.
                let p = odds / at_least(total, odds);
                (target - p, p * (1.0 - p))
            },
        )
    }

    fn predict(&self, fitted: &mut [f64]) {
        let share = fitted.iter().sum::<f64>().recip();
        fitted.iter_mut().for_each(|odds| *odds *= share);
    }

    fn loss(&self, target: &[f64], predicted: &[f64]) -> f64 {
        let classes = target.iter().zip(predicted).filter(|(target, _)| **target > 0.0);
        classes.map(|(target, p)| -target * p.max(LEAST_PROBABILITY).ln()).sum()
    }

    fn is_right(&self, target: &[f64], predicted: &[f64]) -> Option<bool> {
        let top = |x: &[f64]| (0..x.len()).fold(0, |top, i| if x[i] > x[top] { i } else { top });
        Some(top(target) == top(predicted))
    }

    fn import(&self, stored: &[f64], out: &mut [f64]) {
        let top = stored.iter().copied().fold(f64::MIN, f64::max);
        out.iter_mut().zip(stored).for_each(|(out, score)| *out = score - top);
    }

    fn action_of(&self, stored_action: usize, _: f64) -> usize {
        stored_action
    }

    fn export(&self, _: &mut Population) {}
}
