//! Greedy searches for one rule.

pub mod filter;
pub mod grow;
pub mod refine;
pub mod sample;
