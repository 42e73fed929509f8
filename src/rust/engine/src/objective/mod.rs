//! Losses. Each is one file behind [`Objective`], and [`scores::Scores`] runs any of them.

mod logistic;
mod loss;
pub mod scores;
mod softmax;
mod squared_error;

use crate::data::examples::Outcome;
pub use loss::Objective;

pub fn for_outcome(outcome: &Outcome) -> Box<dyn Objective> {
    match outcome {
        Outcome::Values(values) => Box::new(squared_error::SquaredError::new(values)),
        Outcome::Classes { count: 2, .. } => Box::new(logistic::Logistic),
        Outcome::Classes { count, .. } => Box::new(softmax::Softmax { classes: *count }),
    }
}

#[cfg(test)]
mod tests;
