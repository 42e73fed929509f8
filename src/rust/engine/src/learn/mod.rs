//! The learners.

pub mod agents;
pub mod boosting;
pub mod distill;
pub mod mining;
pub mod reinforcement;
pub mod weighted;
