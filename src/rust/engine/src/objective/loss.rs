//! What a learner needs to know of a loss.

use crate::data::examples::Outcome;
use crate::kernels::floats::Link;
use crate::model::population::Population;

/// What a vote for an action does: it raises or lowers one column of scores.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Effect {
    pub column: usize,
    pub sign: f32,
}

/// A loss works on one score for each of its columns. It keeps a "fitted" value for each, which is
/// the score under its [`Link`]. "Gradient" means the negative derivative: where the score should go.
pub trait Objective: Send + Sync {
    fn link(&self) -> Link;

    fn columns(&self) -> usize {
        1
    }

    /// Whether a Newton step lands on the minimum, and hessians never change.
    fn is_quadratic(&self) -> bool {
        false
    }

    /// Writes what each column should predict for one row.
    fn target(&self, outcome: &Outcome, row: usize, out: &mut [f32]);

    /// The best constant score of a column, given its weighted sum of targets and the total weight.
    fn start(&self, sum: f64, weight: f64) -> f64;

    /// Writes the weighted derivatives for raising (`sign` 1) or lowering (-1) one column, given
    /// its targets, the case weights, its fitted values and the totals of the softmax.
    /// Returns the sums of the gradients, the hessians and the absolute gradients.
    fn gradients(&self, sign: f32, rows: [&[f32]; 4], out: [&mut [f32]; 2]) -> [f32; 3];

    /// Turns one row's fitted values into predictions of its targets.
    fn predict(&self, fitted: &mut [f64]);

    /// The loss of one row.
    fn loss(&self, target: &[f64], predicted: &[f64]) -> f64;

    /// Whether the prediction picks the row's class; `None` if there are no classes.
    fn is_right(&self, target: &[f64], predicted: &[f64]) -> Option<bool>;

    /// One row's scores, given those of a stored model.
    fn import(&self, stored: &[f64], out: &mut [f64]);

    /// What a score of 1 is in a stored model.
    fn unit(&self) -> f64 {
        1.0
    }

    /// The action that a stored rule votes for.
    fn action_of(&self, stored_action: usize, weight: f64) -> usize;

    /// Restates a population as it is stored: in the outcome's units, with a score for each class.
    fn export(&self, population: &mut Population);

    /// What rules vote for. With one column, action 0 raises it and action 1 lowers it.
    fn actions(&self) -> usize {
        self.columns().max(2)
    }

    fn effect(&self, action: usize) -> Effect {
        match (self.columns(), action) {
            (1, 1) => Effect { column: 0, sign: -1.0 },
            _ => Effect { column: action, sign: 1.0 },
        }
    }
}

/// Stands in for the rows of a class that has none, so that its score is finite.
pub const PRIOR_ROWS: f64 = 0.01;

/// A probability below this costs no more, as in the usual scoring of log loss.
pub const LEAST_PROBABILITY: f64 = 1e-6;
