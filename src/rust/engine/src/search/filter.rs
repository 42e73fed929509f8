//! Which conditions a search may use. Every search asks here, the GA too.

use crate::data::encoder::Encoder;
use serde::{Deserialize, Serialize};

/// The default allows everything.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    /// The variables that new rules must leave alone, rising.
    pub barred: Vec<usize>,
    /// The most conditions in a rule, as a reader counts them.
    pub most_conditions: Option<usize>,
}

impl Filter {
    pub fn allows_variable(&self, variable: usize) -> bool {
        self.barred.binary_search(&variable).is_err()
    }

    pub fn allows(&self, encoder: &Encoder, condition: &[u32]) -> bool {
        condition.iter().all(|&literal| self.allows_variable(encoder.column(literal).variable))
            && self.most_conditions.is_none_or(|most| encoder.complexity(condition) <= most)
    }
}
