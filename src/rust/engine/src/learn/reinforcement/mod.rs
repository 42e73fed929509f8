//! Model-based reinforcement learning of a decision list. Agents act and remember every
//! transition; now and then the learner plans on that memory, in one of two ways:
//!
//! ```text
//! states repeat, or differ by noise     memory -> values (with payoff) -> imitation -> list
//! real numbers drift from step to step  memory -> dynamics -> rollouts -> contest   -> list
//! ```
//!
//! The Michigan cycle breeds every rule, with the qualities in `payoff` and `advantage`.

mod acting;
mod advantage;
mod contest;
mod dynamics;
mod grid;
mod imitation;
mod learning;
mod list;
mod memory;
mod moments;
mod novelty;
mod occupancy;
mod payoff;
mod planner;
mod policy;
mod random_walk;
mod rollouts;
mod screening;
mod task;
mod tree;
mod tuning;
mod values;

pub use grid::{Game, Grid};
pub use policy::{Policy, Record, policy_actions, policy_scores};
pub use task::{Task, World};
pub use tuning::PolicyTuning;

use crate::evolution::settings::Settings;
use crate::model::population::{Point, Stage};
use crate::model::stored::Model;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::{self, Random};
use crate::{Error, Result};
use acting::Actors;
use learning::{Learning, Round};
use planner::Planner;

/// Planning on fewer steps than this finds nothing.
const FIRST_ROUND: f64 = 150.0;

/// The learner of `rlcs_train_rl()`.
#[derive(Debug, Clone)]
pub struct Reinforcement {
    pub task: Task,
    pub settings: Settings,
    pub tuning: PolicyTuning,
}

impl Reinforcement {
    /// The policy learned, and the error that ended the run early, if one did.
    pub fn fit(
        &self,
        world: &mut dyn World,
        start: &Model,
        seed: u64,
        monitor: &Monitor,
    ) -> (Model, Option<Error>) {
        let (curve, random) = (start.population.curve.clone(), random::stream(seed));
        let earlier = curve.last().map_or(0, |point| point.step as usize);
        let mut run = Run { learner: self, world, monitor, random, curve, earlier };
        let (mut policy, mut failure, mut left) = (Policy::new(start), None, self.task.steps);
        // When the memory is full, a new one continues from the policy so far.
        while left > 0 && failure.is_none() {
            let mut learning = Learning::new(run.world.variables().len(), policy);
            let mut actors = Actors::new(&self.task, &self.tuning, random::fork(&mut run.random));
            failure = run.explore(&mut learning, &mut actors, left).err();
            failure = failure.or(run.plan(&mut learning, Round::Last, actors.steps).err());
            (left, run.earlier) = (left - actors.steps, run.earlier + actors.steps);
            policy = learning.contest.champion.policy;
        }
        let mut model = policy.to_model();
        model.population.curve = run.curve;
        (model, failure)
    }
}

struct Run<'a> {
    learner: &'a Reinforcement,
    world: &'a mut dyn World,
    monitor: &'a Monitor,
    random: Random,
    curve: Vec<Point>,
    /// The steps before the present memory.
    earlier: usize,
}

impl Run<'_> {
    /// Acts and plans in turns, for `steps` or until the memory is full.
    fn explore(
        &mut self,
        learning: &mut Learning,
        actors: &mut Actors,
        steps: usize,
    ) -> Result<()> {
        (0..self.learner.task.agents).try_for_each(|agent| self.world.reset(agent))?;
        // Counted back from the end, so that the last policy gets the longest trial.
        let growth = self.learner.tuning.round_growth.max(1.1);
        let rounds = std::iter::successors(Some(steps as f64 / growth), |end| Some(end / growth));
        let mut rounds: Vec<f64> = rounds.take_while(|&end| end >= FIRST_ROUND).collect();
        while actors.steps < steps && !learning.memory.is_full() {
            actors.step(self.world, learning, self.monitor)?;
            let now = actors.steps as f64;
            if rounds.last().is_some_and(|&end| now >= end) && !actors.is_on_trial() {
                rounds.retain(|&end| now < end);
                if learning.screen() {
                    actors.forget_states();
                }
                let round = if rounds.is_empty() { Round::NextToLast } else { Round::Early };
                self.plan(learning, round, actors.steps)?;
                actors.end_trials();
            }
        }
        Ok(())
    }

    /// Plans after `steps` with this memory, and adds a point to the curve.
    fn plan(&mut self, learning: &mut Learning, round: Round, steps: usize) -> Result<()> {
        let (Reinforcement { task, settings, tuning }, monitor) = (self.learner, self.monitor);
        let (world, random) = (&*self.world, random::fork(&mut self.random));
        learning.plan(round, &mut Planner { task, settings, tuning, world, monitor, random })?;
        let step = (self.earlier + steps).min(i32::MAX as usize) as u32;
        let rules = learning.contest.champion.policy.list.0.len() as u32;
        let score = match learning.expected_return() {
            Some(score) => score,
            // The last point says how many steps the policy has had.
            None if round == Round::Last => self.curve.last().map_or(0.0, |point| point.score),
            None => return Ok(()),
        };
        self.curve.pop_if(|point| point.step == step);
        self.curve.push(Point { stage: Stage::Reinforcement, step, rules, score, loss: 0.0 });
        Ok(())
    }
}

#[cfg(test)]
mod tests;
