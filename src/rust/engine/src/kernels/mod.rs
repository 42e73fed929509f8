//! Vectorised loops.

pub mod bits;
