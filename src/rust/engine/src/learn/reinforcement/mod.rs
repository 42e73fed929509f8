//! An accuracy-based classifier system (XCS) that learns a policy from discounted rewards.

mod classifiers;
mod grid;
mod memory;
mod moments;
mod policy;

pub use grid::{Game, Grid};
pub use policy::{Policy, Record};

use crate::data::condition::Literal;
use crate::data::encoder::Encoder;
use crate::evolution::settings::Settings;
use crate::model::population::{Point, Population, Stage};
use crate::model::rule::Rule;
use crate::model::stored::Model;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::{self, Random};
use crate::{Error, Result};
use classifiers::Classifiers;
use memory::Memory;
use rand::RngExt;

/// What agents act in. Agents and actions count from 0.
pub trait World {
    /// Replaces `state` with the literals of what an agent sees.
    fn sense(&mut self, agent: usize, state: &mut Vec<Literal>) -> Result<()>;
    fn act(&mut self, agent: usize, action: usize) -> Result<f64>;
    fn is_done(&mut self, agent: usize) -> Result<bool>;
    /// Starts an episode. A world that cannot does nothing.
    fn reset(&mut self, agent: usize) -> Result<()>;
}

#[derive(Debug, Clone)]
pub struct Task {
    pub width: usize,
    pub actions: usize,
    pub agents: usize,
    pub steps: usize,
    /// An episode this long is abandoned.
    pub episode_steps: usize,
    pub discount: f64,
    pub exploration: f64,
}

/// Past this many states the memory starts afresh, and the rules carry what was learned.
const MOST_STATES: usize = 16_384;

struct Trainer<'a> {
    task: &'a Task,
    memory: Memory,
    classifiers: Classifiers<'a>,
    random: Random,
    steps: usize,
    /// The steps since the rules last learned.
    recent: usize,
    curve: Vec<Point>,
}

parameters! {
    pub struct PolicyTuning {}
}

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
        let (task, random) = (&self.task, random::stream(seed));
        let encoder = Encoder::of_states(task.width);
        let start = start.population_on(&encoder);
        let classifiers = Classifiers::new(start.rules, &self.settings);
        let memory = Memory::new(task.actions);
        let mut trainer =
            Trainer { task, memory, classifiers, random, steps: 0, recent: 0, curve: start.curve };
        let failure = trainer.explore(world, monitor).err();
        let failure = trainer.learn(true, monitor).err().or(failure);
        let rules: Vec<Rule> = trainer.classifiers.finish();
        let (baseline, curve) = (vec![0.0; task.actions], trainer.curve);
        (Model::new(Population { rules, baseline, curve, held_out_loss: None }, &encoder), failure)
    }
}

impl Trainer<'_> {
    fn explore(&mut self, world: &mut dyn World, monitor: &Monitor) -> Result<()> {
        let (task, mut seen) = (self.task, Vec::new());
        // A move is remembered once its agent has seen where it led.
        let mut pending: Vec<Option<(usize, f64)>> = vec![None; task.agents];
        let mut ages = vec![0; task.agents];
        (0..task.agents).try_for_each(|agent| world.reset(agent))?;
        for agent in (0..task.agents).cycle().take(task.steps) {
            world.sense(agent, &mut seen)?;
            let state = self.memory.recall(&seen, || self.classifiers.payoffs(&seen, task.actions));
            if let Some((experience, reward)) = pending[agent].take() {
                self.memory.record(experience, reward, Some(state));
            }
            let exploring = self.random.random_bool(task.exploration);
            let action = self.memory.choose(state, exploring, &mut self.random);
            let (experience, reward) = (state * task.actions + action, world.act(agent, action)?);
            (self.steps, ages[agent]) = (self.steps + 1, ages[agent] + 1);
            self.recent += 1;
            let done = world.is_done(agent)?;
            if done {
                self.memory.record(experience, reward, None);
            }
            if done || ages[agent] >= task.episode_steps {
                world.reset(agent)?;
                ages[agent] = 0;
            } else {
                pending[agent] = Some((experience, reward));
            }
            let full = self.memory.states.len() >= MOST_STATES;
            if full || self.recent >= (self.steps / 4).clamp(100, 100_000) {
                self.learn(false, monitor)?;
            }
            if full {
                self.memory = Memory::new(task.actions);
                self.classifiers.settle();
                pending.fill(None);
            }
            monitor.advance(1)?;
        }
        Ok(())
    }

    /// Replays the memory: backs up payoffs, then evaluates and breeds rules on them.
    fn learn(&mut self, last: bool, monitor: &Monitor) -> Result<()> {
        let steps = std::mem::take(&mut self.recent);
        let payoffs = self.memory.value_iteration(self.task.discount, monitor)?;
        let effort = if last { steps + self.steps.min(20_000) } else { steps };
        let bitmaps = self.memory.bitmaps(self.task.width);
        let error = self.classifiers.evolve(
            &mut self.memory,
            &bitmaps,
            &payoffs,
            (effort, self.steps),
            &mut self.random,
            monitor,
        )?;
        if steps > 0 {
            self.curve.push(Point {
                stage: Stage::Reinforcement,
                step: self.curve.last().map_or(0, |point| point.step).saturating_add(steps as u32),
                rules: self.classifiers.len() as u32,
                score: self.memory.mean_worth(),
                loss: error,
            });
        }
        Ok(())
    }
}
