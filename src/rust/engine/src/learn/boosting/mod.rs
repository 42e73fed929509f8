//! Gradient boosting of rules (Friedman 2001; Dembczynski et al. 2010), in a few bagged members.

mod additive;
pub mod ensemble;
pub mod interactions;
mod member;
pub mod params;
pub mod recut;
