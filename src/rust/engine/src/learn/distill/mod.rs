//! A page of rules from a whole population.

pub mod compaction;
pub mod distiller;
pub mod transfer;
