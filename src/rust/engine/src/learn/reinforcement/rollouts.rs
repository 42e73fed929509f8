//! Policy iteration by rollouts in the simulator (Lagoudakis and Parr 2003). The list's own
//! rollouts give the advantage of each action, the GA turns those into rules, and a change to the
//! list stays if it raises the simulated return.

use super::advantage;
use super::dynamics::{Simulator, Span};
use super::list::{Decision, DecisionList};
use super::memory::Memory;
use super::moments::Moments;
use super::payoff::{self, Sample};
use super::planner::Planner;
use crate::Result;
use crate::model::stored::Model;
use crate::model::term::{Term, Test};
use crate::runtime::random::Random;
use rand::RngExt;
use rand::seq::IndexedRandom;

/// The rules of each breeding that are tried in the list.
const PROPOSALS: usize = 8;
/// The changes to the list that are tried between breedings.
const ADJUSTMENTS: usize = 24;

/// The random lists of one condition that are tried in place of the list.
const RESTARTS: usize = 64;
/// The search ends after so many breedings that change nothing.
const PATIENCE: usize = 8;

pub struct Rollouts<'a> {
    memory: &'a Memory,
    simulator: &'a Simulator,
    starts: Vec<usize>,
    horizon: usize,
}

/// A list, with its return in each of some simulated episodes.
struct Standing {
    list: DecisionList,
    /// The start and the seed, which all lists share so that their returns can be paired.
    episodes: Vec<(usize, u64)>,
    returns: Vec<f64>,
    /// What a rule or a condition must gain.
    cost: f64,
}

impl<'a> Rollouts<'a> {
    pub fn new(memory: &'a Memory, simulator: &'a Simulator, planner: &Planner) -> Self {
        let endless = planner.task.episode_steps.is_none();
        let starts = (0..memory.len()).filter(|&s| endless || memory.starts[s] > 0).collect();
        Self { memory, simulator, starts, horizon: planner.task.horizon() }
    }

    /// The best list that a search from `list` finds.
    pub fn improve(&self, mut list: DecisionList, planner: &mut Planner) -> Result<DecisionList> {
        // The simulator follows the first rule that matches, and so must the result.
        list.0.iter_mut().for_each(|decision| decision.tied = false);
        if list.0.last().is_none_or(|last| !last.terms.is_empty()) {
            let action = planner.random.random_range(0..self.memory.actions);
            list.0.push(Decision::new(Vec::new(), action));
        }
        let end = self.simulator.steps.get() + planner.tuning.search_steps;
        // A fresh start gets off a plateau, and out of a poor local optimum.
        let mut standing = self.standing(list, planner);
        for _ in 0..RESTARTS {
            self.consider(&mut standing, self.stump(&mut planner.random));
        }
        let (mut list, mut idle) = (standing.list, 0);
        while self.simulator.steps.get() < end && idle < PATIENCE {
            let mut standing = self.standing(list.clone(), planner);
            for rule in self.propose(&standing.list, planner)? {
                let mut longer = standing.list.clone();
                let random_place = planner.random.random_range(0..longer.0.len());
                longer.0.insert(if planner.random.random() { 0 } else { random_place }, rule);
                self.consider(&mut standing, longer);
            }
            for _ in 0..ADJUSTMENTS {
                let adjusted = self.adjusted(standing.list.clone(), planner);
                self.consider(&mut standing, adjusted);
                planner.check()?;
            }
            idle = if standing.list == list { idle + 1 } else { 0 };
            list = standing.list;
        }
        let mut standing = self.standing(list, planner);
        for place in (0..standing.list.0.len() - 1).rev() {
            let mut shorter = standing.list.clone();
            shorter.0.remove(place);
            self.consider(&mut standing, shorter);
        }
        Ok(standing.list)
    }

    fn standing(&self, list: DecisionList, planner: &mut Planner) -> Standing {
        let random = &mut planner.random;
        const ANYWHERE_EVERY: usize = 8;
        let episode = |i: usize| {
            // Some begin anywhere, which gives a slope where no start reaches a reward yet.
            let anywhere = random.random_range(0..self.memory.len());
            let start =
                self.starts.choose(random).filter(|_| !(i + 1).is_multiple_of(ANYWHERE_EVERY));
            (start.copied().unwrap_or(anywhere), random.random())
        };
        let episodes: Vec<_> = (0..planner.tuning.search_episodes).map(episode).collect();
        let mut runs: Vec<_> = episodes.iter().map(|&own| (own, self.follow(&list, own))).collect();
        // The worst goes first, as a change that mends nothing there may soon be given up.
        let worst = (0..runs.len()).min_by(|&a, &b| runs[a].1.total_cmp(&runs[b].1));
        runs.swap(0, worst.unwrap_or(0));
        let (episodes, returns): (_, Vec<f64>) = runs.into_iter().unzip();
        let size = returns.iter().map(|own| own.abs()).sum::<f64>() / returns.len() as f64;
        Standing { list, episodes, returns, cost: planner.tuning.size_cost * size }
    }

    fn follow(&self, list: &DecisionList, (start, seed): (usize, u64)) -> f64 {
        self.simulator.follow(list, self.memory.state(start), (self.horizon, seed))
    }

    /// Takes `rival` if it gains more than it costs. One that falls behind is given up early.
    fn consider(&self, standing: &mut Standing, rival: DecisionList) {
        if rival == standing.list {
            return;
        }
        let growth = rival.size() as f64 - standing.list.size() as f64;
        let (needed, mut gains, mut returns) = (standing.cost * growth, Moments::default(), vec![]);
        for (&episode, own) in standing.episodes.iter().zip(&standing.returns) {
            let earned = self.follow(&rival, episode);
            returns.push(earned);
            gains.add(earned - own);
            let doubt = gains.mean_variance().sqrt();
            let behind =
                returns.len() >= 3 && gains.mean < 0.0 && gains.mean + 0.9 * doubt < needed;
            let same = returns.len() >= 8 && growth >= 0.0 && gains.mean == 0.0 && doubt == 0.0;
            if behind || same {
                return;
            }
        }
        let luck = if growth > 0.0 { gains.mean_variance().sqrt() } else { 0.0 };
        if gains.mean - luck > needed || (growth < 0.0 && gains.mean == needed) {
            (standing.list, standing.returns) = (rival, returns);
        }
    }

    /// States that `list` reaches, and as many remembered ones.
    fn states(&self, list: &DecisionList, count: usize, random: &mut Random) -> Vec<Vec<f64>> {
        let mut reached = Vec::new();
        for &start in self.starts.sample(random, 8) {
            self.simulator.run(
                self.memory.state(start),
                (self.horizon, random.random()),
                |_, x| {
                    reached.push(x.to_vec());
                    list.action(x).unwrap_or(0)
                },
            );
        }
        let mut states: Vec<_> = reached.sample(random, count / 2).cloned().collect();
        let remembered = || self.memory.state(random.random_range(0..self.memory.len())).to_vec();
        states.resize_with(count, remembered);
        states
    }

    /// For each action, the return from each state of holding it and then following `list`.
    fn payoffs(
        &self,
        list: &DecisionList,
        states: &[Vec<f64>],
        (hold, steps): (usize, usize),
        random: &mut Random,
    ) -> Vec<Vec<f64>> {
        let seeds: Vec<u64> = states.iter().map(|_| random.random()).collect();
        let payoffs = |action: usize| {
            let act =
                |step, x: &[f64]| if step < hold { action } else { list.action(x).unwrap_or(0) };
            let payoff =
                |(state, &seed): (&Vec<f64>, _)| self.simulator.run(state, (steps, seed), act);
            states.iter().zip(&seeds).map(payoff).collect()
        };
        (0..self.memory.actions).map(payoffs).collect()
    }

    fn propose(&self, list: &DecisionList, planner: &mut Planner) -> Result<Vec<Decision>> {
        const LOOKAHEAD: usize = 150;
        let states = self.states(list, planner.tuning.advantage_states, &mut planner.random);
        let hold = 1 + planner.random.random_range(0..2 * planner.tuning.hold);
        let length = (hold, self.horizon.min(LOOKAHEAD));
        let mut gains = self.payoffs(list, &states, length, &mut planner.random);
        let own = |(i, state): (usize, &Vec<f64>)| gains[list.action(state).unwrap_or(0)][i];
        let own: Vec<f64> = states.iter().enumerate().map(own).collect();
        for gains in &mut gains {
            gains.iter_mut().zip(&own).for_each(|(gain, own)| *gain -= own);
        }
        let index = planner.index(&states.iter().map(Vec::as_slice).collect::<Vec<_>>(), &own)?;
        let rules = advantage::breed(&index, &gains, (Vec::new(), 0.0), planner)?;
        let mut proposals = Vec::new();
        for rule in rules.iter().take(PROPOSALS) {
            let whole = Decision::of_literals(&rule.condition, rule.action, &index.encoder);
            // A rule fits the noise of its few rollouts, so a part of it often does better.
            if whole.terms.len() > 1 {
                let count = planner.random.random_range(1..whole.terms.len().min(3));
                let terms = whole.terms.sample(&mut planner.random, count).cloned().collect();
                proposals.push(Decision::new(terms, rule.action));
            }
            proposals.push(whole);
        }
        Ok(proposals)
    }

    /// `list` with one bound moved, or with one rule or condition less, or with another action.
    fn adjusted(&self, mut list: DecisionList, planner: &mut Planner) -> DecisionList {
        let random = &mut planner.random;
        let place = random.random_range(0..list.0.len());
        let decision = &mut list.0[place];
        let term = random.random_range(0..decision.terms.len().max(1));
        match random.random_range(0..8) {
            0 => decision.rule.action = random.random_range(0..self.memory.actions),
            _ if decision.terms.is_empty() => {}
            1 if decision.terms.len() > 1 => drop(decision.terms.remove(term)),
            1 | 2 => drop(list.0.remove(place)),
            _ => {
                let term = &mut decision.terms[term];
                if let Test::Above(bound) | Test::AtMost(bound) = &mut term.test {
                    *bound = moved(*bound, &self.simulator.spans[term.variable], random);
                }
            }
        }
        list
    }

    /// Payoff rules for the actions of `list`, and for those that it passes over.
    pub fn payoff_rules(&self, list: &DecisionList, planner: &mut Planner) -> Result<Model> {
        let actions = self.memory.actions;
        let count = (planner.tuning.search_steps / (self.horizon * actions)).clamp(16, 1024);
        let states = self.states(list, count, &mut planner.random);
        let payoffs = self.payoffs(list, &states, (1, self.horizon), &mut planner.random);
        let states: Vec<&[f64]> = states.iter().map(Vec::as_slice).collect();
        let sample = |i: usize| {
            let (action, state) = (i / count, i % count);
            Sample { state: states[state], action, payoff: payoffs[action][state] }
        };
        let (samples, bins) =
            ((0..count * actions).map(sample), planner.index(&states, &payoffs[0])?);
        let effort = (count * actions / 4, 1.0);
        let rules = payoff::breed(samples.collect(), &bins, &Model::default(), effort, planner)?;
        Ok(Model::new(rules, &bins.encoder))
    }

    /// A random list of one condition, whose two rules differ in their action if they can.
    fn stump(&self, random: &mut Random) -> DecisionList {
        let (spans, actions) = (&self.simulator.spans, self.memory.actions);
        let real: Vec<usize> = (0..spans.len()).filter(|&i| spans[i].real).collect();
        let mut list = DecisionList::always(random.random_range(0..actions));
        if let Some(&variable) = real.choose(random) {
            let test = Test::Above(moved(spans[variable].mean, &spans[variable], random));
            let other = (list.0[0].rule.action + random.random_range(1..actions.max(2))) % actions;
            list.0.insert(0, Decision::new(vec![Term::new(variable, test)], other));
        }
        list
    }

    /// Of many lists of one random condition, the few that reach the least visited values.
    pub fn explorers(&self, planner: &mut Planner) -> Vec<DecisionList> {
        const TRIED: usize = 64;
        const KEPT: usize = 4;
        const BINS: usize = 20;
        let (spans, random) = (&self.simulator.spans, &mut planner.random);
        let bin = |variable: usize, x: f64| {
            let Span { low, high, .. } = spans[variable];
            variable * BINS + (((x - low) / (high - low) * BINS as f64) as usize).min(BINS - 1)
        };
        let mut visits = vec![1.0f64; spans.len() * BINS];
        for state in self.memory.states() {
            state.iter().enumerate().for_each(|(variable, &x)| visits[bin(variable, x)] += 1.0);
        }
        let mut scored = Vec::new();
        for _ in 0..TRIED {
            let list = self.stump(random);
            let (start, mut reached) = (self.starts.choose(random), vec![false; visits.len()]);
            let episode = (self.horizon, random.random());
            self.simulator.run(
                self.memory.state(start.copied().unwrap_or(0)),
                episode,
                |_, state| {
                    state
                        .iter()
                        .enumerate()
                        .for_each(|(variable, &x)| reached[bin(variable, x)] = true);
                    list.action(state).unwrap_or(0)
                },
            );
            let novelty = visits.iter().zip(reached).filter(|own| own.1).map(|own| own.0.recip());
            scored.push((novelty.sum::<f64>(), list));
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(KEPT).map(|(_, list)| list).collect()
    }
}

/// A short decimal near `bound`, from a twentieth of a standard deviation away to a whole one.
fn moved(bound: f64, span: &Span, random: &mut Random) -> f64 {
    let step = span.deviation * 20f64.powf(-random.random::<f64>());
    let target = bound + if random.random() { step } else { -step };
    let digits = if span.real { -step.log10().floor() } else { 0.0 };
    let unit = 10f64.powf(digits.abs());
    let short =
        if digits > 0.0 { (target * unit).round() / unit } else { (target / unit).round() * unit };
    if short.is_finite() { short + 0.0 } else { bound }
}
