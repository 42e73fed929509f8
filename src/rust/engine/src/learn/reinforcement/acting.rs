//! Acts in the world between rounds of planning, and remembers what happens.

use super::contest::{Contest, Side};
use super::learning::Learning;
use super::memory::Experience;
use super::novelty::Novelty;
use super::task::{Task, World};
use super::tuning::PolicyTuning;
use super::values::greedy;
use crate::Result;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::Random;
use rand::RngExt;

/// How an episode chooses its moves.
#[derive(Debug, Clone, Copy)]
enum Behaviour {
    /// Each move is the most novel with this chance, and otherwise the best known.
    Novel(f64),
    /// The policy alone, to measure its return.
    Trial(Side),
    /// An explorer, or with `None` the newest policy. With this chance, a move starts a random run.
    Wander(Option<usize>, f64),
}

/// Where one agent is in its episode. In a world without resets, that is a stretch of moves.
#[derive(Debug, Clone)]
struct Episode {
    behaviour: Behaviour,
    age: usize,
    earned: f64,
    worth: f64,
    /// The experience and reward of the last move, until the agent has seen where it led.
    pending: Option<(usize, f64)>,
    /// A random action, and for how many more steps it is held.
    held: (usize, usize),
}

impl Episode {
    /// The action of the run that is under way, or with some `chance` of a new one. Runs are mostly
    /// short, and now and then long (Dabney et al. 2021).
    fn run_on(&mut self, chance: f64, actions: usize, random: &mut Random) -> Option<usize> {
        const LONGEST: f64 = 50.0;
        if self.held.1 == 0 && random.random_bool(chance) {
            let length = (1.0 - random.random::<f64>()).recip().min(LONGEST);
            self.held = (random.random_range(0..actions), length as usize);
        }
        self.held.1 = self.held.1.checked_sub(1)?;
        Some(self.held.0)
    }
}

/// The best action. `novel` wins a tie, so that the order of the actions steers nothing.
fn best_or(novel: usize, payoffs: &[f64]) -> usize {
    greedy(payoffs).filter(|&best| payoffs[best] != payoffs[novel]).unwrap_or(novel)
}

pub struct Actors<'a> {
    task: &'a Task,
    episodes: Vec<Episode>,
    novelty: Novelty,
    random_runs: f64,
    random: Random,
    seen: Vec<f64>,
    pub steps: usize,
    /// The steps that were not trials, and all steps, since trials began.
    explored: (usize, usize),
}

impl<'a> Actors<'a> {
    pub fn new(task: &'a Task, tuning: &PolicyTuning, random: Random) -> Self {
        let behaviour = Behaviour::Novel(task.exploration);
        let episode =
            Episode { behaviour, age: 0, earned: 0.0, worth: 1.0, pending: None, held: (0, 0) };
        let (episodes, novelty) =
            (vec![episode; task.agents], Novelty::new(tuning.novelty_discount));
        Self {
            task,
            episodes,
            novelty,
            random_runs: tuning.random_runs,
            random,
            seen: Vec::new(),
            steps: 0,
            explored: (0, 0),
        }
    }

    /// Trials that are under way no longer count, as the policies on trial have changed.
    pub fn end_trials(&mut self) {
        for episode in &mut self.episodes {
            if let Behaviour::Trial(_) = episode.behaviour {
                episode.behaviour = Behaviour::Wander(None, 0.0);
            }
        }
    }

    /// Forgets what refers to states by number, as the memory has numbered them anew.
    pub fn forget_states(&mut self) {
        self.novelty.clear();
        self.episodes.iter_mut().for_each(|episode| episode.pending = None);
    }

    /// Whether the only agent is in the middle of a trial.
    pub fn is_on_trial(&self) -> bool {
        matches!(self.episodes[..], [Episode { behaviour: Behaviour::Trial(_), age: 1.., .. }])
    }

    /// The agent whose turn it is makes one move.
    pub fn step(
        &mut self,
        world: &mut dyn World,
        learning: &mut Learning,
        monitor: &Monitor,
    ) -> Result<()> {
        let agent = self.steps % self.task.agents;
        let state = self.look(world, agent, learning)?;
        if self.episodes[agent].age == 0 {
            learning.memory.starts[state] += 1;
            self.episodes[agent].behaviour = self.next_behaviour(learning);
        }
        let action = self.choose(agent, state, learning);
        let (experience, reward) = (state * self.task.actions + action, world.act(agent, action)?);
        let episode = &mut self.episodes[agent];
        self.steps += 1;
        if !learning.explorers.is_empty() {
            self.explored.0 += usize::from(!matches!(episode.behaviour, Behaviour::Trial(_)));
            self.explored.1 += 1;
        }
        episode.age += 1;
        episode.earned += episode.worth * reward;
        // A stretch of an endless world has no first move that matters more than the others.
        episode.worth *= if self.task.episode_steps.is_some() { self.task.discount } else { 1.0 };
        let done = world.is_done(agent)?;
        if done {
            learning.memory.record(experience, reward, None);
        } else {
            episode.pending = Some((experience, reward));
        }
        if done || episode.age >= self.task.episode_steps.unwrap_or(self.task.horizon()) {
            if let Behaviour::Trial(side) = episode.behaviour {
                learning.contest.side(side).returns.add(episode.earned);
            }
            (episode.age, episode.earned, episode.worth, episode.held) = (0, 0.0, 1.0, (0, 0));
            if self.task.episode_steps.is_some() {
                if !done {
                    // An abandoned episode has not ended: its last move still has a future.
                    self.look(world, agent, learning)?;
                }
                world.reset(agent)?;
            }
        }
        monitor.advance(1)
    }

    fn look(
        &mut self,
        world: &mut dyn World,
        agent: usize,
        learning: &mut Learning,
    ) -> Result<usize> {
        world.sense(agent, &mut self.seen)?;
        let state = learning.memory.recall(&self.seen);
        if let Some((experience, reward)) = self.episodes[agent].pending.take() {
            learning.memory.record(experience, reward, Some(state));
        }
        Ok(state)
    }

    fn next_behaviour(&mut self, learning: &Learning) -> Behaviour {
        let (explored, all) = self.explored;
        // Until a reward has been found, there is nothing to try.
        let Contest { champion, challenger } = &learning.contest;
        let aimless = challenger.iter().chain([champion]).all(|own| own.policy.is_constant());
        if learning.explorers.is_empty() {
            // More trials than this tell little more, and take steps from exploring.
            const ENOUGH: f64 = 40.0;
            match challenger.as_ref().filter(|own| own.returns.count < ENOUGH) {
                Some(_) => Behaviour::Trial(learning.contest.next()),
                None => Behaviour::Novel(self.task.exploration),
            }
        } else if aimless {
            self.wander(learning, 1.0)
        } else if explored as f64 >= self.task.exploration * all as f64 {
            Behaviour::Trial(learning.contest.next())
        } else {
            self.wander(learning, 0.5)
        }
    }

    /// Follows an explorer with some `chance`, and else the newest policy, with more or less noise.
    fn wander(&mut self, learning: &Learning, chance: f64) -> Behaviour {
        const MOST_NOISE: f64 = 0.3;
        let explorer = self.random.random_range(0..learning.explorers.len());
        let explorer = self.random.random_bool(chance).then_some(explorer);
        Behaviour::Wander(explorer, MOST_NOISE * self.random.random::<f64>().powi(2))
    }

    fn choose(&mut self, agent: usize, state: usize, learning: &mut Learning) -> usize {
        let (episode, actions) = (&mut self.episodes[agent], self.task.actions);
        match episode.behaviour {
            Behaviour::Trial(side) => {
                learning.contest.side(side).policy.action(&self.seen, &mut self.random)
            }
            Behaviour::Novel(chance) => {
                let memory = &learning.memory;
                let (mut novel, untried) = self.novelty.choose(memory, state, &mut self.random);
                // Counts say nothing of a new state, and mislead where places look alike. A run of
                // one action then gets further than a random walk.
                let is_new = memory.visits(state) == 0;
                if is_new || !memory.of_state(state).iter().all(Experience::is_deterministic) {
                    let astray = if is_new { 1.0 } else { self.random_runs };
                    novel = episode.run_on(astray, actions, &mut self.random).unwrap_or(novel);
                }
                if self.random.random_bool(chance) {
                    return novel;
                }
                match learning.values.of_actions.get(state * actions..(state + 1) * actions) {
                    Some(_) if untried => novel,
                    Some(payoffs) => best_or(novel, payoffs),
                    None => best_or(novel, &learning.predictor.expected(&self.seen)),
                }
            }
            Behaviour::Wander(explorer, chance) => {
                if let Some(action) = episode.run_on(chance, actions, &mut self.random) {
                    return action;
                }
                match explorer {
                    Some(own) => learning.explorers[own].action(&self.seen).unwrap_or(0),
                    None => learning
                        .contest
                        .side(Side::Challenger)
                        .policy
                        .action(&self.seen, &mut self.random),
                }
            }
        }
    }
}
