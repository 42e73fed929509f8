//! Rules, and what a training run returns.

use crate::data::condition::Condition;
use crate::kernels::bits::Counts;
use crate::model::vote::Vote;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    pub condition: Condition,
    pub action: usize,
    /// Its say in the vote. In a policy, the reward that it expects.
    pub weight: f64,
    pub counts: Counts,
    /// The share of its class that it gets right.
    pub coverage: f64,
    pub numerosity: u32,
    /// The GA event, review round or step that made it; 0 for one that the GA gave a review.
    pub first_seen: u32,
    /// In a policy, the mean error of `weight`.
    pub error: f64,
}

impl Rule {
    pub fn new(condition: Condition, action: usize, weight: f64, first_seen: usize) -> Self {
        let first_seen = first_seen as u32;
        Self { condition, action, weight, numerosity: 1, first_seen, ..Self::default() }
    }

    pub fn vote(&self) -> Vote<'_> {
        Vote { literals: &self.condition, action: self.action, weight: self.weight }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Discovery,
    Review,
    Compaction,
    Reinforcement,
}

/// A point of the learning curve.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub stage: Stage,
    pub step: u32,
    pub rules: u32,
    /// Accuracy; R squared for regression; for a policy, the mean worth of a state.
    pub score: f64,
    /// Squared error as a share of the baseline's; for cycle, the mean lack of fitness.
    pub loss: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Population {
    pub rules: Vec<Rule>,
    /// The score of each class before any rule votes.
    pub baseline: Vec<f64>,
    pub curve: Vec<Point>,
}

impl Population {
    /// The last loss that the review measured on held-out rows.
    pub fn held_out_loss(&self) -> Option<f64> {
        self.curve.iter().rfind(|point| point.stage == Stage::Review).map(|point| point.loss)
    }
}
