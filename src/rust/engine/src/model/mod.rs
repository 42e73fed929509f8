//! What a fit returns, and how it predicts.

pub mod importance;
pub mod json;
pub mod population;
pub mod term;
pub mod vote;
