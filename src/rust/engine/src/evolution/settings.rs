//! The hyperparameters of the Michigan cycle. R's `RLCS_hyperparameters()` documents them.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Selection {
    Tournament(usize),
    Roulette,
}

/// Which rules go when there are too many.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Deletion {
    Worst,
    Roulette,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub wildcard_prob: Option<f64>,
    pub rd_trigger: usize,
    pub mutation_probability: Option<f64>,
    pub selection: Selection,
    pub n_epochs: usize,
    pub deletion_trigger: usize,
    pub deletion_threshold: Option<f64>,
    pub deletion: Deletion,
    pub max_pop_size: usize,
    /// Whether to stop before `n_epochs` once learning has stalled.
    pub early_stopping: bool,
    /// The share of its Newton step that a boosted rule takes.
    pub learning_rate: Option<f64>,
    pub max_rounds: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            wildcard_prob: None,
            rd_trigger: 25,
            mutation_probability: None,
            selection: Selection::Tournament(5),
            n_epochs: 1000,
            deletion_trigger: 200,
            deletion_threshold: None,
            deletion: Deletion::Worst,
            max_pop_size: 10_000,
            early_stopping: true,
            learning_rate: None,
            max_rounds: 5000,
        }
    }
}

impl Settings {
    /// The GA events in `epochs` passes over `rows`.
    pub fn events(&self, epochs: usize, rows: usize) -> usize {
        epochs.saturating_mul(rows).div_ceil(self.rd_trigger.max(1)).max(1)
    }
}

parameters! {
    /// The tuning numbers of the cycle, which users do not set.
    pub struct CycleParams {
        /// The share of offspring that are covered afresh, which keeps new bits coming in.
        cover_share: f64 = 0.25,
        /// The share of parents that come from another niche and lend only their positions.
        transfer_share: f64 = 0.75,
        /// The share of bred offspring that have two parents.
        crossover_share: f64 = 0.3,
        /// Whether offspring are improved by local search. Off only to measure what it is worth.
        local_search: bool = true,
        /// The share of covered rules that start from the bits that screening found. The others
        /// can find what it missed.
        hint_share: f64 = 0.75,
        /// The rules that are transferred and measured for selection to choose one parent from.
        transfers: usize = 8,
        /// The events without a better rule that end a run whose rows all have a perfect one.
        patience: usize = 300,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_epoch_has_an_event_for_every_few_rows() {
        let settings = Settings { rd_trigger: 20, ..Settings::default() };
        assert_eq!([settings.events(3, 110), settings.events(1, 0)], [17, 1]);
    }
}
