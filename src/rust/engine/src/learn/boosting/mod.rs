//! Gradient boosting of rules.

pub mod ensemble;
pub mod interactions;
pub mod params;
