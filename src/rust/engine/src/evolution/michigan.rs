//! The Michigan cycle. An event picks a poorly served row, makes one offspring that matches it,
//! improves that by local search, and lets it compete in every niche that it belongs to.

use super::climb::Climb;
use super::deletion::set_cover;
use super::niches::{Classifier, Niches};
use super::operators;
use super::quality::Quality;
use super::settings::Settings;
use super::space::SearchSpace;
use crate::Result;
use crate::data::condition::{Condition, Literal, literal};
use crate::kernels::bits;
use crate::model::rule::Rule;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::Random;
use rand::RngExt;
use rand::seq::IndexedRandom;

/// The random rows whose best rules selection chooses a donor from.
const DONORS: usize = 8;

parameters! {
    pub struct CycleParams {
        /// The share of offspring that are covered afresh, which keeps new bits coming in.
        cover_share: f64 = 0.25,
        /// The share of parents that come from another niche and lend only their positions.
        transfer_share: f64 = 0.75,
        /// The share of bred offspring that have two parents.
        crossover_share: f64 = 0.3,
        /// The share of bred offspring that mutate.
        mutation_share: f64 = 0.5,
        /// Whether offspring are improved by local search. Off only to measure what it is worth.
        local_search: bool = true,
        /// The share of covered rules that start from the bits that screening found. The others
        /// can find what it missed.
        hint_share: f64 = 0.75,
        /// The rules that are transferred and measured for selection to choose one parent from.
        guests: usize = 8,
        /// The events without a better rule that end a run whose rows all have a perfect one.
        patience: usize = 300,
    }
}

pub struct MichiganCycle<'a, Q: Quality> {
    space: SearchSpace<'a>,
    quality: Q,
    settings: &'a Settings,
    params: CycleParams,
    /// The rows that call for an action, each with that action.
    rows: Vec<(u32, u32)>,
    niches: Niches<Q::Measure>,
    random: Random,
    events: usize,
    /// The last event that gave a row a better best rule.
    improved: usize,
}

impl<'a, Q: Quality> MichiganCycle<'a, Q> {
    pub fn new(
        space: SearchSpace<'a>,
        quality: Q,
        settings: &'a Settings,
        params: CycleParams,
        random: Random,
    ) -> Self {
        let niches = Niches::new(space.bitmaps.rows(), &quality);
        let sets = (0..).zip(quality.niches());
        let rows = sets.flat_map(|(a, set)| bits::ones(set).map(move |r| (r as u32, a))).collect();
        Self { space, quality, settings, params, rows, niches, random, events: 0, improved: 0 }
    }

    /// Measures rules from elsewhere and lets them compete.
    pub fn adopt(
        &mut self,
        rules: impl IntoIterator<Item = Rule>,
        monitor: &Monitor,
    ) -> Result<()> {
        rules.into_iter().try_for_each(|rule| {
            let rule = (rule.condition, rule.action, rule.first_seen as usize);
            self.niches.offer(rule, self.space.bitmaps, &self.quality);
            monitor.check()
        })
    }

    /// Runs up to `events` more GA events. True when nothing is left to learn.
    pub fn run(&mut self, events: usize, monitor: &Monitor) -> Result<bool> {
        for _ in 0..events {
            let Some((row, action)) = self.pick_row() else { return Ok(true) };
            self.events += 1;
            self.evolve(row, action);
            monitor.advance(1)?;
            let waited = self.events == self.improved + self.params.patience;
            if waited && self.settings.early_stopping && self.is_perfect() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn events(&self) -> usize {
        self.events
    }

    /// Deletes every rule.
    pub fn clear(&mut self) {
        self.niches = Niches::new(self.space.bitmaps.rows(), &self.quality);
    }

    /// The living rules: those that some row keeps.
    pub fn population(&self) -> impl Iterator<Item = &Classifier<Q::Measure>> {
        self.niches.living()
    }

    /// The rules that are the best of some row.
    pub fn leaders(&self) -> impl Iterator<Item = &Classifier<Q::Measure>> {
        self.population().filter(|rule| rule.led > 0)
    }

    /// Few perfect rules that serve every row, if there are any.
    pub fn perfect_cover(&self) -> Option<Vec<&Classifier<Q::Measure>>> {
        let perfect: Vec<_> =
            self.population().filter(|rule| self.quality.is_perfect(rule.measure)).collect();
        let mut left: Vec<Vec<u64>> = self.quality.niches().to_vec();
        let rows_of = |rule: &&Classifier<_>| {
            let mut rows = self.space.bitmaps.matches(&rule.condition);
            bits::subtract(&mut left[rule.action], &rows);
            bits::intersect(&mut rows, &self.quality.niches()[rule.action]);
            bits::ones(&rows).collect()
        };
        let sets: Vec<Vec<usize>> = perfect.iter().map(rows_of).collect();
        left.iter().all(|rows| bits::count(rows) == 0).then(|| {
            set_cover(&sets, self.space.bitmaps.rows()).into_iter().map(|i| perfect[i]).collect()
        })
    }

    /// Whether the best rule of every row is perfect.
    fn is_perfect(&self) -> bool {
        let perfect = self.leaders().filter(|rule| self.quality.is_perfect(rule.measure));
        perfect.map(|rule| rule.led as usize).sum::<usize>() == self.rows.len()
    }

    /// The worst served of a few random rows whose action is not solved, with that action.
    fn pick_row(&mut self) -> Option<(usize, usize)> {
        let (niches, quality, rows) = (&self.niches, &self.quality, &self.rows);
        if niches.solved.iter().all(|&solved| solved) {
            return None;
        }
        let served = |&(row, action): &_| quality.served(row, action, niches.best_fitness(row));
        let entrants = 1 << self.random.random_range(0..7);
        std::iter::from_fn(|| rows.choose(&mut self.random))
            .map(|&(row, action)| (row as usize, action as usize))
            .filter(|&(_, action)| !niches.solved[action])
            .take(entrants.min(1 + rows.len() / 64))
            .min_by(|a, b| served(a).total_cmp(&served(b)))
    }

    fn evolve(&mut self, row: usize, action: usize) {
        let state = self.space.state(row);
        let (mut offspring, varied) = self.breed(row, action, &state);
        while !self.space.allows(action, &offspring) {
            let Some(&extra) = offspring.choose(&mut self.random) else { return };
            offspring = offspring.without(extra);
        }
        if self.params.local_search {
            let (space, quality) = (&self.space, &self.quality);
            let climb = Climb { space, quality, action, literals: &state };
            // Promise would lead a variation straight back to its parent.
            if !varied {
                climb.explore(&mut offspring, &mut self.random);
            }
            climb.refine(&mut offspring, &mut self.random);
        }
        if self.niches.offer((offspring, action, self.events), self.space.bitmaps, &self.quality) {
            self.improved = self.events;
        }
    }

    fn chance(&mut self, share: f64) -> bool {
        self.random.random::<f64>() < share
    }

    /// An offspring for the niche of `row`, and whether it is a variation on its parents.
    fn breed(&mut self, row: usize, action: usize, state: &[Literal]) -> (Condition, bool) {
        if self.niches.rules.is_empty() || self.chance(self.params.cover_share) {
            return (self.cover(state), false);
        }
        let mut child = self.parent(row, action, state);
        let crossed = self.chance(self.params.crossover_share);
        if crossed {
            child = operators::crossover(&child, &self.parent(row, action, state));
        }
        let mutated = self.chance(self.params.mutation_share);
        if mutated {
            let probability = self.settings.mutation_probability;
            child = operators::mutate(&child, state, probability, &mut self.random);
        }
        (child, crossed || mutated)
    }

    /// A rule of the niche of `row`, or one transferred to it. An empty niche is covered.
    fn parent(&mut self, row: usize, action: usize, state: &[Literal]) -> Condition {
        if self.chance(self.params.transfer_share) {
            let mut guests: Vec<_> =
                (0..self.params.guests.max(1)).map(|_| self.transfer(state)).collect();
            let promise = |guest: &Condition| {
                let matched = self.space.bitmaps.matches(guest);
                self.quality
                    .promise(action, self.quality.measure(action, &matched, &matched))
                    .max(0.0)
            };
            let promises: Vec<f64> = guests.iter().map(promise).collect();
            let chosen = operators::select(&promises, self.settings.selection, &mut self.random);
            return guests.swap_remove(chosen);
        }
        let members = self.niches.members(row);
        if members.is_empty() {
            return self.cover(state);
        }
        let fitness: Vec<f64> = members.iter().map(|member| f64::from(member.fitness)).collect();
        let chosen = operators::select(&fitness, self.settings.selection, &mut self.random);
        self.niches.rules[members[chosen].rule as usize].condition.clone()
    }

    fn cover(&mut self, state: &[Literal]) -> Condition {
        if let Some(wildcard_prob) = self.settings.wildcard_prob {
            let fixed = operators::specificity(state.len(), wildcard_prob);
            return operators::cover(state, fixed, &mut self.random);
        }
        // As specific as leaves enough rows to judge the next literal by.
        let most = (self.rows.len().ilog2() as usize).saturating_sub(4).max(2);
        let fixed = self.random.random_range(most / 2..=most);
        let mut condition = Condition::default();
        if self.chance(self.params.hint_share) {
            let hints = &self.space.hints;
            let order =
                operators::roulette_order(hints.iter().map(|hint| hint.1), &mut self.random);
            let positions = order.iter().take(fixed).map(|&place| literal(hints[place].0, false));
            condition = operators::transfer(&positions.collect(), state);
        }
        let rest = operators::cover(state, fixed - condition.len(), &mut self.random);
        rest.iter().for_each(|&literal| condition.insert(literal));
        condition
    }

    /// The positions of a rule selected from the whole population, with the values of `state`.
    fn transfer(&mut self, state: &[Literal]) -> Condition {
        let niches = &self.niches;
        let rows = (0..DONORS).filter_map(|_| self.rows.choose(&mut self.random));
        let donors: Vec<_> = rows.filter_map(|&(row, _)| niches.best_rule(row as usize)).collect();
        if donors.is_empty() {
            return Condition::default();
        }
        let fitness: Vec<f64> = donors.iter().map(|rule| rule.fitness).collect();
        let chosen = operators::select(&fitness, self.settings.selection, &mut self.random);
        operators::transfer(&donors[chosen].condition, state)
    }
}
