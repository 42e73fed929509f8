//! The Michigan cycle and its operators. A learner says what makes a rule good, as a
//! [`quality::Quality`], and [`michigan::MichiganCycle`] evolves rules for it.

pub mod breeding;
pub mod climb;
pub mod deletion;
pub mod michigan;
pub mod niches;
pub mod operators;
pub mod quality;
pub mod screening;
pub mod settings;
pub mod space;
pub mod subsumption;

#[cfg(test)]
mod fixtures;

pub mod public {
    pub use super::operators::cover_pattern;
    pub use super::settings::{Deletion, Selection, Settings};
}
