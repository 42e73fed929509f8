//! All that one run knows, and the round of planning that turns its memory into a better policy.

use super::contest::{Contender, Contest};
use super::dynamics::{self, Simulator};
use super::imitation::imitate;
use super::list::DecisionList;
use super::memory::Memory;
use super::moments::Moments;
use super::occupancy::occupancy;
use super::planner::{Index, Planner};
use super::policy::Policy;
use super::random_walk::random_walk;
use super::rollouts::Rollouts;
use super::screening::without_noise;
use super::values::Values;
use crate::Result;
use crate::kernels::bits::Counts;
use crate::runtime::random;
use rand::seq::IteratorRandom;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Round {
    Early,
    /// What this round finds can still be tried in the world.
    NextToLast,
    Last,
}

pub struct Learning {
    pub memory: Memory,
    pub values: Values,
    pub contest: Contest,
    /// The payoff rules of this memory, without a list.
    pub predictor: Policy,
    /// Lists that lead to new states. There are some only while a simulator does the planning.
    pub explorers: Vec<DecisionList>,
    /// With fewer steps than this, the run may know less than the policy that it began with.
    steps_to_outgrow: usize,
    /// Whether this run has tried a list that draws against one that does not.
    holds_draw: bool,
    /// The experiences that had been tried when the payoff rules were last bred.
    fitted: usize,
    /// The steps that it takes to set observations aside as noise. A wrong call doubles them.
    screens_from: usize,
}

impl Learning {
    pub fn new(width: usize, start: Policy) -> Self {
        Self {
            memory: Memory::new(width, start.actions()),
            values: Values::default(),
            predictor: Policy::empty(start.actions()),
            explorers: Vec::new(),
            steps_to_outgrow: 2 * start.evidence(),
            contest: Contest { champion: Contender::new(start), challenger: None },
            holds_draw: false,
            fitted: 0,
            screens_from: 0,
        }
    }

    fn is_outgrown(&self) -> bool {
        self.memory.steps >= self.steps_to_outgrow || self.memory.is_full()
    }

    /// The discounted reward of an episode: in the champion's trials, or else in the tabular model.
    pub fn expected_return(&self) -> Option<f64> {
        let mut planned = Moments::default();
        let starts = self.values.of_states.iter().zip(&self.memory.starts);
        starts.filter(|own| *own.1 > 0).for_each(|(&v, &n)| planned.add_weighted(v, f64::from(n)));
        let known =
            [self.contest.champion.returns, planned].into_iter().find(|own| own.count > 0.0);
        known.map(|own| own.mean)
    }

    /// Sets noise aside, or starts again if it proves to matter. True if states were renumbered.
    pub fn screen(&mut self) -> bool {
        let memory = &self.memory;
        let other = if memory.ignored.is_empty() {
            (memory.steps >= self.screens_from && self.explorers.is_empty())
                .then(|| without_noise(memory))
                .flatten()
        } else {
            (!memory.is_deterministic()).then(|| Memory::new(memory.width, memory.actions))
        };
        let Some(other) = other else { return false };
        self.predictor = Policy::empty(other.actions);
        self.screens_from = 2 * memory.steps;
        (self.memory, self.values, self.fitted) = (other, Values::default(), 0);
        true
    }

    /// After the last round, the champion is the result.
    pub fn plan(&mut self, round: Round, planner: &mut Planner) -> Result<()> {
        if self.memory.steps == 0 {
            return Ok(());
        }
        // The simulator has found its challenger better already, so that needs no lead in trials.
        const SIMULATED_MARGIN: f64 = -0.5;
        // A list that draws is the less plain, so it needs a lead too, but less than an inherited
        // one.
        self.contest.settle(match self.is_outgrown() {
            false => planner.tuning.trial_margin,
            true if self.explorers.is_empty() => planner.tuning.trial_margin / 4.0,
            true => SIMULATED_MARGIN,
        });
        // A policy that repeats its episodes exactly must not make the world look like a table.
        if !self.explorers.is_empty() || dynamics::drifts(&self.memory) {
            self.search(round, planner)
        } else {
            self.tabulate(round, planner)
        }
    }

    fn search(&mut self, round: Round, planner: &mut Planner) -> Result<()> {
        let (last, outgrown) = (round == Round::Last, self.is_outgrown());
        if last && !outgrown {
            return Ok(());
        }
        let simulator = Simulator::fit(&self.memory, planner)?;
        let rollouts = Rollouts::new(&self.memory, &simulator, planner);
        let mut policy = self.contest.champion.policy.clone();
        if !last || policy.list.0.is_empty() {
            policy.list = rollouts.improve(policy.list, planner)?;
        }
        let changed = policy.list != self.contest.champion.policy.list;
        if last || (changed && !outgrown) {
            policy.payoffs = rollouts.payoff_rules(&policy.list, planner)?;
            let payoff = |state, action| policy.expected(self.memory.state(state))[action];
            policy.list = self.described(&policy.list, !outgrown, payoff);
        }
        if last {
            self.contest.champion.policy = policy;
        } else {
            (self.explorers, self.values) = (rollouts.explorers(planner), Values::default());
            self.contest.challenger = changed.then(|| Contender::new(policy));
        }
        Ok(())
    }

    fn tabulate(&mut self, round: Round, planner: &mut Planner) -> Result<()> {
        let (memory, last) = (&self.memory, round == Round::Last);
        // An inherited policy stays unless it loses in trials, or every move is known for certain.
        let defers =
            if last { !self.is_outgrown() } else { planner.task.steps < self.steps_to_outgrow };
        let (tried, deterministic) = (memory.tried().count(), memory.is_deterministic());
        let complete = tried == memory.experiences.len();
        let certain = complete && deterministic && memory.steps >= 2 * tried;
        // Without an end to episodes, only trials show whether a fixed choice gets stuck.
        let stays = |place: usize| memory.stays(place / memory.actions, place % memory.actions);
        let may_circle =
            planner.task.episode_steps.is_none() && !deterministic && memory.tried().any(stays);
        let concludes = match round {
            Round::Early => false,
            Round::NextToLast => defers || may_circle,
            Round::Last if defers && !certain => return Ok(()),
            // A list that draws has just won its trials, whose circles have skewed the memory.
            Round::Last if self.holds_draw && self.contest.champion.policy.list.draws() => {
                return Ok(());
            }
            Round::Last => true,
        };
        let inherited = &mut self.values.inherited;
        if defers {
            let new = memory.states().skip(inherited.len() / memory.actions);
            inherited.extend(new.flat_map(|state| self.contest.champion.policy.expected(state)));
        } else {
            inherited.clear();
        }
        self.iterate(concludes, planner)?;
        if complete && !concludes {
            // The table says all, and the rules can wait for its last word.
            return Ok(());
        }
        let news = tried - std::mem::replace(&mut self.fitted, tried);
        let exposures = if concludes { 75 * tried } else { 6 * news };
        let bins = self.fit_rules(exposures / planner.settings.rd_trigger.max(1), planner)?;
        if !concludes {
            return Ok(());
        }
        let (known, champion) = ((&self.memory, &self.values), &self.contest.champion.policy);
        let mut build = |draws: bool| {
            // The inherited rules still speak for the states that this memory has not met.
            let base = if defers { champion.list.clone() } else { DecisionList::default() };
            let list = match draws {
                true => random_walk(known.0, &bins, planner)?,
                false => imitate(known, &bins, &base, planner)?,
            };
            let payoff = |state, action| known.1.of_actions[state * known.0.actions + action];
            let payoffs =
                if defers && !certain { champion } else { &self.predictor }.payoffs.clone();
            let changed = !defers || list != base;
            let policy = Policy { list: self.described(&list, defers, payoff), payoffs };
            Ok(changed.then(|| Contender::new(policy)))
        };
        let (champion, challenger): (Result<_>, Result<_>) = match last {
            true => (build(false), Ok(None)),
            false if defers => (Ok(None), build(false)),
            false => (build(false), build(true)),
        };
        (self.contest.challenger, self.holds_draw) = (challenger?, !defers);
        if let Some(champion) = champion? {
            self.contest.champion = champion;
        }
        Ok(())
    }

    /// Value iteration. For a result, it `minds` that an episode is abandoned at some point.
    fn iterate(&mut self, minds: bool, planner: &Planner) -> Result<()> {
        let (memory, values, task) = (&self.memory, &mut self.values, planner.task);
        values.discount = task.planning_discount();
        values.iterate(memory, planner)?;
        let unfinished = || {
            occupancy(memory, &values.best_actions(memory.actions), 1.0, task.horizon()).unfinished
        };
        if minds && values.discount > task.horizon_discount() && unfinished() > 0.01 {
            // With so little discount, the safest way takes longer than an episode may.
            values.discount = task.horizon_discount();
            values.iterate(memory, planner)?;
        }
        Ok(())
    }

    /// Fitted Q-iteration with this many GA `events` in all. Returns the states on their bins.
    fn fit_rules(&mut self, events: usize, planner: &mut Planner) -> Result<Index> {
        let memory = &self.memory;
        let index = planner.index(&memory.states().collect::<Vec<_>>(), &self.values.of_states)?;
        // Where rules carry the values, each breeding sees only what the one before let through.
        let breedings = 1 + (planner.tuning.breedings * memory.rarity()) as usize;
        for _ in 0..breedings {
            let effort = (&self.predictor.payoffs, events / breedings);
            self.predictor.payoffs = self.values.fit_rules(memory, &index, effort, planner)?;
            self.values.iterate(memory, planner)?;
        }
        Ok(index)
    }

    /// Gives each rule the remembered moves that it would decide, perhaps `adding` them to those of
    /// earlier runs, and the mean and spread of its `payoff(state, action)` there.
    fn described(
        &self,
        list: &DecisionList,
        adding: bool,
        payoff: impl Fn(usize, usize) -> f64,
    ) -> DecisionList {
        const SAMPLE: usize = 8192;
        let (memory, mut list) = (&self.memory, list.clone());
        let mut random = random::stream(0);
        let mut payoffs = vec![Moments::default(); list.0.len()];
        let mut moves: Vec<u32> =
            list.0.iter().map(|own| own.rule.counts.matched * u32::from(adding)).collect();
        for state in (0..memory.len()).filter(|&state| memory.visits(state) > 0) {
            let Some(place) = list.deciders(memory.state(state)).choose(&mut random) else {
                continue;
            };
            moves[place] = moves[place].saturating_add(memory.visits(state));
            if state % (1 + memory.len() / SAMPLE) == 0 || payoffs[place].count == 0.0 {
                let payoff = payoff(state, list.0[place].rule.action);
                if payoff.is_finite() {
                    payoffs[place].add_weighted(payoff, f64::from(memory.visits(state)));
                }
            }
        }
        let total: f64 = moves.iter().map(|&own| f64::from(own)).sum();
        for ((decision, payoff), moves) in list.0.iter_mut().zip(payoffs).zip(moves) {
            let rule = &mut decision.rule;
            if payoff.count > 0.0 {
                (rule.weight, rule.error) = (payoff.mean, payoff.variance().sqrt());
            }
            rule.counts = Counts { matched: moves, correct: moves };
            rule.coverage = f64::from(moves) / total.max(1.0);
        }
        list
    }
}
