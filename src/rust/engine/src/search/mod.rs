//! Greedy searches for one rule.

pub mod grow;
pub mod refine;
pub mod sample;
pub mod tidy;
