//! The Michigan cycle and its operators.

pub mod climb;
pub mod cycle;
pub mod deletion;
pub mod fitness;
pub mod niches;
pub mod operators;
pub mod settings;
pub mod subsumption;

pub mod public {
    pub use super::operators::cover_pattern;
    pub use super::settings::{Selection, Settings};
}
