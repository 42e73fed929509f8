//! The routines of reinforcement learning, for built-in grids and for worlds written in R.

use crate::fields::{Fields, answer, failure, integer_vector, number, texts};
use crate::model::{self, Model, export};
use crate::session::{Session, evaluate};
use extendr_api::prelude::*;
use rlcs_engine::data::condition::{Literal, literal, value_of};
use rlcs_engine::learn::reinforcement::grid::{Game, Grid};
use rlcs_engine::learn::reinforcement::{self, Task, World, policy};
use rlcs_engine::runtime::error::ensure;
use rlcs_engine::runtime::monitor::Monitor;
use rlcs_engine::runtime::random;
use rlcs_engine::runtime::random::Random;
use rlcs_engine::{Error, Result};

/// A world in R, as ready-made calls: one for each agent, and to `act` one for each action too.
struct Script<'a> {
    sense: &'a [Robj],
    act: &'a [Robj],
    is_done: &'a [Robj],
    reset: &'a [Robj],
    width: usize,
    steps: usize,
    host: &'a Session<'a>,
}

fn breach(function: &str, expected: &str, steps: usize) -> Error {
    Error::Input(format!("`{function}()` must return {expected}; at step {steps} it did not."))
}

impl World for Script<'_> {
    fn sense(&mut self, agent: usize, state: &mut Vec<Literal>) -> Result<()> {
        let seen = evaluate(&self.sense[agent])?;
        let sound = |text: &[u8]| text.len() == self.width && text.iter().all(|c| c | 1 == b'1');
        match texts(&seen).as_deref() {
            Some([text]) if sound(text) => {
                state.clear();
                state.extend((0..).zip(*text).map(|(bit, &c)| literal(bit, c == b'1')));
                Ok(())
            }
            _ => {
                let expected = format!("one string of {} zeros and ones", self.width);
                Err(breach("get_agent_env", &expected, self.steps + 1))
            }
        }
    }

    fn act(&mut self, agent: usize, action: usize) -> Result<f64> {
        self.steps += 1;
        if self.steps.is_multiple_of(1024) {
            self.host.tick(self.steps)?;
        }
        let reward = number(&evaluate(&self.act[action * self.sense.len() + agent])?);
        // The squares of rewards must stay finite.
        let reward = reward.filter(|reward| reward.abs() < 1e100);
        reward.ok_or_else(|| breach("move_agent_and_get_reward", "one finite number", self.steps))
    }

    fn is_done(&mut self, agent: usize) -> Result<bool> {
        let Some(call) = self.is_done.get(agent) else { return Ok(false) };
        evaluate(call)?.as_bool().ok_or_else(|| breach("is_done", "TRUE or FALSE", self.steps))
    }

    fn reset(&mut self, agent: usize) -> Result<()> {
        self.reset.get(agent).map_or(Ok(()), |call| evaluate(call).map(drop))
    }
}

fn grid(spec: &Fields, random: Random) -> Result<Grid> {
    let game = if spec.string("game")? == "maze" { Game::Maze } else { Game::Forage };
    let cells = spec.get("cells")?.as_raw_slice().unwrap_or_default().to_vec();
    let places = spec.integers("agents")?.iter().map(|&place| (place as usize).wrapping_sub(1));
    Grid::new(game, spec.count("columns")?, cells, places.collect(), random)
}

/// Runs `work` in a grid on the engine's thread, or in R's world on R's thread.
fn inhabit<T: Send>(
    world: &Fields,
    width: usize,
    host: &Session,
    work: impl FnOnce(&mut dyn World, Random, &Monitor) -> Result<T> + Send,
) -> Result<T> {
    let mut random = host.random();
    if let Some(spec) = world.optional("grid") {
        let mut grid = grid(&Fields::new(spec)?, random::fork(&mut random))?;
        ensure(grid.fits(width, world.count("agents")?), "it does not fit the world")?;
        grid.tour = world.flag("tour")?.then_some(0);
        return host.run(|monitor, _| work(&mut grid, random, monitor));
    }
    let mut script = Script {
        sense: world.list("sense")?,
        act: world.list("act")?,
        is_done: world.list("is_done")?,
        reset: world.list("reset")?,
        width,
        steps: 0,
        host,
    };
    work(&mut script, random, &Monitor::default())
}

/// The policy learned, and the `failure` that ended the run early, if one did.
#[extendr]
fn engine_train_rl(world: Robj, start: Robj, plan: Robj, host: Robj) -> List {
    answer(|| {
        let (world, plan) = (Fields::new(&world)?, Fields::new(&plan)?);
        let (start, settings) = (Model::new(&start)?, model::settings(plan.get("params")?)?);
        let task = Task {
            width: start.layout.width(),
            actions: start.baseline.len(),
            agents: world.count("agents")?,
            steps: plan.count("steps")?,
            episode_steps: plan.count("episode_steps")?,
            discount: plan.number("discount")?,
            exploration: plan.number("exploration")?,
        };
        let start = start.population()?;
        let (found, error) =
            inhabit(&world, task.width, &Session::new(&host)?, |world, random, monitor| {
                Ok(reinforcement::train(world, &task, &settings, start, random, monitor))
            })?;
        Ok(list!(found = export(&found), failure = error.as_ref().map(failure).unwrap_or_default()))
    })
}

#[extendr]
fn engine_evaluate_rl(
    world: Robj,
    model: Robj,
    episodes: f64,
    most_steps: f64,
    host: Robj,
) -> List {
    answer(|| {
        let model = Model::new(&model)?;
        let policy = model.population()?;
        let length = (episodes as usize, most_steps as usize);
        let record = inhabit(
            &Fields::new(&world)?,
            model.layout.width(),
            &Session::new(&host)?,
            |world, mut random, monitor| {
                policy::evaluate(
                    world,
                    &policy.rules,
                    policy.baseline.len(),
                    length,
                    &mut random,
                    monitor,
                )
            },
        )?;
        Ok(list!(
            steps = record.steps as f64,
            reward = record.reward,
            finished = record.finished as f64
        ))
    })
}

/// Has an agent of a grid take `action` (from 1), start anew (-1) or only look (0).
#[extendr]
fn engine_grid_step(spec: Robj, agent: i32, action: i32, seed: f64) -> List {
    answer(|| {
        let mut grid = grid(&Fields::new(&spec)?, random::stream(seed as u64))?;
        let (agent, mut state, mut reward) = (agent as usize - 1, Vec::new(), 0.0);
        match action {
            0 => {}
            ..0 => grid.reset(agent)?,
            _ => reward = grid.act(agent, action as usize - 1)?,
        }
        grid.sense(agent, &mut state)?;
        let state: String = state.iter().map(|&l| if value_of(l) { '1' } else { '0' }).collect();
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
    fn engine_grid_step;
}
