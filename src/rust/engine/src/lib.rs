//! A Michigan-style learning classifier system on bit planes. It knows nothing of R.

pub mod agents;
pub mod bits;
pub mod column;
pub mod condition;
pub mod cuts;
pub mod dataset;
pub mod discovery;
pub mod document;
pub mod error;
pub mod genetic;
pub mod importance;
pub mod layout;
pub mod limits;
pub mod planes;
pub mod population;
pub mod random;
pub mod reinforcement;
pub mod settings;
pub mod subsumption;
pub mod table;
pub mod term;
pub mod vote;
pub mod watch;
pub mod weighted;

pub use error::{Error, Result};
