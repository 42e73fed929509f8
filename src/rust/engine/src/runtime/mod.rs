//! Errors, limits, tuning parameters, random streams, cancelling and threads.

#[macro_use]
mod parameters;

pub mod error;
pub mod limits;
pub mod monitor;
pub mod parallel;
pub mod random;

pub mod public {
    pub use super::error::{Error, Result, ensure};
    pub use super::limits::check as check_size;
    pub use super::monitor::{Monitor, OUT_OF_MEMORY};
}
