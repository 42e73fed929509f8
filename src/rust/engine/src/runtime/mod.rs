//! Errors, limits, random streams, cancelling and threads.

pub mod error;
pub mod limits;
pub mod monitor;
pub mod random;
