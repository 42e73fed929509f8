//! The Michigan cycle and its operators.

pub mod climb;
pub mod cycle;
pub mod deletion;
pub mod fitness;
pub mod niches;
pub mod operators;
pub mod settings;
pub mod subsumption;
