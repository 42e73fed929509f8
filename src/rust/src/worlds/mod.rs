//! The routines of reinforcement learning, for built-in grids and for worlds written in R.

mod observations;

use crate::fields::{Fields, answer, failure, integer_vector, number};
use crate::model::{View, export};
use crate::reading::apply;
use crate::session::{Session, evaluate};
use crate::settings::{settings, tuning};
use extendr_api::prelude::*;
use observations::Observations;
use rlcs_engine::{
    Error, Game, Grid, Monitor, Policy, Reinforcement, Result, Task, Variable, World, ensure,
    policy_actions, policy_scores,
};
use std::cell::Cell;

/// A world in R, as ready-made calls: one for each agent, and to `act` one for each action too.
struct Script<'a> {
    sense: &'a [Robj],
    act: &'a [Robj],
    is_done: &'a [Robj],
    reset: &'a [Robj],
    observations: &'a mut Observations,
    steps: usize,
    session: &'a Session<'a>,
    /// Whether R is waiting to resume an error or an interrupt. No R code may run until it has.
    jumped: Cell<bool>,
}

impl Script<'_> {
    fn evaluate(&self, call: &Robj) -> Result<Robj> {
        evaluate(call).inspect_err(|_| self.jumped.set(true))
    }
}

fn breach(function: &str, expected: &str, steps: usize) -> Error {
    Error::Input(format!("`{function}()` must return {expected}; at step {steps} it did not."))
}

impl World for Script<'_> {
    fn variables(&self) -> Vec<Variable> {
        self.observations.variables()
    }

    fn sense(&mut self, agent: usize, state: &mut Vec<f64>) -> Result<()> {
        let seen = self.evaluate(&self.sense[agent])?;
        let read = self.observations.read(&seen, state);
        read.map_err(|expected| breach("get_agent_env", &expected, self.steps + 1))
    }

    fn act(&mut self, agent: usize, action: usize) -> Result<f64> {
        self.steps += 1;
        if self.steps.is_multiple_of(1024) {
            self.poll()?;
        }
        let reward = number(&self.evaluate(&self.act[action * self.sense.len() + agent])?);
        // The squares of rewards must stay finite.
        let reward = reward.filter(|reward| reward.abs() < 1e100);
        reward.ok_or_else(|| breach("move_agent_and_get_reward", "one finite number", self.steps))
    }

    fn is_done(&mut self, agent: usize) -> Result<bool> {
        let Some(call) = self.is_done.get(agent) else { return Ok(false) };
        self.evaluate(call)?.as_bool().ok_or_else(|| breach("is_done", "TRUE or FALSE", self.steps))
    }

    fn reset(&mut self, agent: usize) -> Result<()> {
        self.reset.get(agent).map_or(Ok(()), |call| self.evaluate(call).map(drop))
    }

    fn poll(&self) -> Result<()> {
        if self.jumped.get() {
            return Ok(());
        }
        self.session.tick(self.steps).inspect_err(|_| self.jumped.set(true))
    }
}

fn grid(spec: &Fields, seed: u64) -> Result<Grid> {
    let game = if spec.string("game")? == "maze" { Game::Maze } else { Game::Forage };
    let cells = spec.get("cells")?.as_raw_slice().unwrap_or_default().to_vec();
    let places = spec.integers("agents")?.iter().map(|&place| (place as usize).wrapping_sub(1));
    Grid::new(game, spec.count("columns")?, cells, places.collect(), seed)
}

/// Runs `work` in a grid on the engine's thread, or in R's world on R's thread.
fn inhabit<T: Send>(
    world: &Fields,
    observations: &mut Observations,
    session: &Session,
    work: impl FnOnce(&mut dyn World, u64, &Monitor) -> Result<T> + Send,
) -> Result<T> {
    let seed = session.seed;
    if let Some(spec) = world.optional("grid") {
        let mut grid = grid(&Fields::new(spec)?, !seed)?;
        ensure(
            grid.fits(observations.variables().len(), world.count("agents")?),
            "it does not fit the world",
        )?;
        grid.tour = world.flag("tour")?.then_some(0);
        return session.run(|monitor, _| work(&mut grid, seed, monitor));
    }
    let mut script = Script {
        sense: world.list("sense")?,
        act: world.list("act")?,
        is_done: world.list("is_done")?,
        reset: world.list("reset")?,
        observations,
        steps: 0,
        jumped: Cell::new(false),
        session,
    };
    work(&mut script, seed, &Monitor::default())
}

/// The policy learned, what was `seen` of the observations, and the `failure` that ended the run
/// early, if one did.
#[extendr]
fn engine_train_rl(world: Robj, start: Robj, plan: Robj, session: Robj) -> List {
    answer(|| {
        let (world, plan) = (Fields::new(&world)?, Fields::new(&plan)?);
        let (view, params) = (View::new(&start)?, plan.get("params")?);
        let mut observations = Observations::new(&Fields::new(&start)?.part("encoder")?, true)?;
        let start = view.model()?;
        let task = Task {
            actions: start.population.baseline.len(),
            agents: world.count("agents")?,
            steps: plan.count("steps")?,
            episode_steps: world.flag("episodic")?.then_some(plan.count("episode_steps")?),
            discount: plan.number("discount")?,
            exploration: plan.number("exploration")?,
        };
        let learner = Reinforcement { task, settings: settings(params)?, tuning: tuning(params)? };
        let (found, error) = inhabit(
            &world,
            &mut observations,
            &Session::new(&session)?,
            |world, seed, monitor| Ok(learner.fit(world, &start, seed, monitor)),
        )?;
        Ok(list!(
            found = export(&found),
            seen = observations.export(),
            failure = error.as_ref().map(failure).unwrap_or_default()
        ))
    })
}

#[extendr]
fn engine_evaluate_rl(
    world: Robj,
    model: Robj,
    episodes: f64,
    most_steps: f64,
    session: Robj,
) -> List {
    answer(|| {
        let policy = Policy::new(&View::new(&model)?.model()?);
        let mut observations = Observations::new(&Fields::new(&model)?.part("encoder")?, false)?;
        let length = (episodes as usize, most_steps as usize);
        let record = inhabit(
            &Fields::new(&world)?,
            &mut observations,
            &Session::new(&session)?,
            |world, seed, monitor| policy.evaluate(world, length, seed, monitor),
        )?;
        Ok(list!(
            steps = record.steps as f64,
            reward = record.reward,
            finished = record.finished as f64
        ))
    })
}

/// A policy's payoffs, state after state; NaN where no rule matches.
#[extendr]
fn engine_payoffs(model: Robj, frame: Robj, session: Robj) -> List {
    answer(|| {
        let view = View::new(&model)?;
        let model = view.model()?;
        apply(&view, &frame, &session, |_, rows, monitor| policy_scores(&model, rows, monitor))
    })
}

/// A policy's action in each state, from 1.
#[extendr]
fn engine_actions(model: Robj, frame: Robj, session: Robj) -> List {
    answer(|| {
        let view = View::new(&model)?;
        let model = view.model()?;
        let seed = Session::new(&session)?.seed;
        let actions = apply(&view, &frame, &session, |_, rows, monitor| {
            policy_actions(&model, rows, seed, monitor)
        })?;
        Ok(integer_vector(actions.into_iter().map(|action| action + 1)))
    })
}

/// Has an agent of a grid take `action` (from 1), start anew (-1) or only look (0).
#[extendr]
fn engine_grid_step(spec: Robj, agent: i32, action: i32, seed: f64) -> List {
    answer(|| {
        let mut grid = grid(&Fields::new(&spec)?, seed as u64)?;
        let (agent, mut state, mut reward) = (agent as usize - 1, Vec::new(), 0.0);
        match action {
            0 => {}
            ..0 => grid.reset(agent)?,
            _ => reward = grid.act(agent, action as usize - 1)?,
        }
        grid.sense(agent, &mut state)?;
        let state: String = state.iter().map(|&bit| if bit > 0.0 { '1' } else { '0' }).collect();
        Ok(list!(
            state = state,
            reward = reward,
            done = grid.is_done(agent)?,
            cells = Raw::from_bytes(&grid.cells),
            agents = integer_vector(grid.agents.iter().map(|place| place + 1))
        ))
    })
}

extendr_module! {
    mod worlds;
    fn engine_train_rl;
    fn engine_evaluate_rl;
    fn engine_payoffs;
    fn engine_actions;
    fn engine_grid_step;
}
