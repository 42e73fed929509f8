//! The learners and the predictor behind the R package RLCS. This crate knows nothing of R.
//!
//! Describe the rows as [`Examples`], fit a [`Learner`] to them, and predict with the [`Model`]:
//!
//! ```
//! use rlcs_engine::{Boosting, Column, Examples, Learner, Outcome, Variable};
//!
//! let age: Vec<f64> = (0..200).map(f64::from).collect();
//! let labels = age.iter().map(|&age| u32::from(age > 64.0)).collect();
//! let examples = Examples::new(
//!     vec![Variable::Number],
//!     vec![Column::real(&age)],
//!     Outcome::Classes { labels, count: 2 },
//!     &[],
//! )?;
//!
//! let model = Learner::Boosting(Boosting::default()).fit(&examples, 1)?;
//! assert_eq!(model.classify(&[Column::real(&[30.0, 64.0, 65.0])])?, [0, 0, 1]);
//! # Ok::<(), rlcs_engine::Error>(())
//! ```
//!
//! Each module below uses only those listed before it.

#![forbid(unsafe_code)]

#[macro_use]
mod runtime;

mod kernels;

mod data;

mod model;

mod objective;

mod search;

mod evolution;

mod learn;

#[cfg(test)]
mod testing;

pub use data::public::*;
pub use evolution::public::*;
pub use learn::public::*;
pub use model::public::*;
pub use runtime::public::*;
