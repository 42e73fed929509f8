//! Losses and their gradients.

pub mod scores;
