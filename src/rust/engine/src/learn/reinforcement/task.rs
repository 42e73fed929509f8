//! What a policy is learned for: a world, and the terms of the run.

use crate::Result;
use crate::data::column::Variable;

/// What agents act in. Agents and actions count from 0.
pub trait World {
    /// What each place of an observation holds. A factor gains levels as they are met.
    fn variables(&self) -> Vec<Variable>;
    /// Replaces `state` with what an agent sees: numbers, level numbers from 1, and NaN for gaps.
    fn sense(&mut self, agent: usize, state: &mut Vec<f64>) -> Result<()>;
    fn act(&mut self, agent: usize, action: usize) -> Result<f64>;
    fn is_done(&mut self, agent: usize) -> Result<bool>;
    /// Starts an episode. A world that cannot does nothing.
    fn reset(&mut self, agent: usize) -> Result<()>;
    /// Called now and then while the learner plans, so that the world's owner can interrupt.
    fn poll(&self) -> Result<()> {
        Ok(())
    }
}

#[derive(Debug, Clone)]
pub struct Task {
    pub actions: usize,
    pub agents: usize,
    pub steps: usize,
    /// An episode this long is abandoned. `None` for a world that cannot be reset.
    pub episode_steps: Option<usize>,
    pub discount: f64,
    /// The share of the moves that explore.
    pub exploration: f64,
}

impl Task {
    /// Without any discount, walking in circles would be as good as arriving.
    pub(super) fn planning_discount(&self) -> f64 {
        self.discount.min(1.0 - 1e-6)
    }

    /// The discount that looks about as far ahead as an episode lasts.
    pub(super) fn horizon_discount(&self) -> f64 {
        self.episode_steps.map_or(1.0, |steps| 1.0 - 1.0 / steps.max(100) as f64)
    }

    /// The steps over which the return of a policy is measured.
    pub(super) fn horizon(&self) -> usize {
        const ENDLESS: usize = 100;
        const LONGEST: usize = 2000;
        self.episode_steps.map_or(ENDLESS, |steps| steps.min(LONGEST))
    }
}
