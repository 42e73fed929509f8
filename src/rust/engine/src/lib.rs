//! The RLCS engine. It knows nothing of R.

pub mod data;
pub mod evolution;
pub mod kernels;
pub mod learn;
pub mod model;
pub mod objective;
pub mod runtime;
pub mod search;

pub use runtime::error::{Error, Result};
