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
use crate::data::condition::{Condition, Literal};
use crate::kernels::bits;
use crate::model::rule::Rule;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::Random;
use rand::RngExt;
use rand::seq::IndexedRandom;

parameters! {
    pub struct CycleParams {
        /// The share of offspring that take the positions of a rule from another niche.
        transfer_share: f64 = 0.4,
        /// The share of offspring that are covered afresh. The rest are bred in the niche.
        cover_share: f64 = 0.25,
        /// Local search on wider states tries only a sample of the bits.
        climb_width: usize = 160,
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
        let mut state = self.space.state(row);
        let mut offspring = self.breed(row, &state);
        while !self.space.allows(action, &offspring) {
            let Some(&extra) = offspring.choose(&mut self.random) else { return };
            offspring = offspring.without(extra);
        }
        if state.len() > self.params.climb_width {
            let drawn = self.params.climb_width * 3 / 4;
            let mut sample = operators::cover(&state, drawn, &mut self.random).to_vec();
            (0..4).for_each(|_| sample.extend_from_slice(&self.transfer(&state)));
            state = sample;
        }
        let climb = Climb { space: &self.space, quality: &self.quality, action, literals: &state };
        let rule = (climb.from(offspring, &mut self.random), action, self.events);
        if self.niches.offer(rule, self.space.bitmaps, &self.quality) {
            self.improved = self.events;
        }
    }

    fn breed(&mut self, row: usize, state: &[Literal]) -> Condition {
        let chance: f64 = self.random.random();
        if chance < self.params.transfer_share && !self.niches.rules.is_empty() {
            return self.transfer(state);
        }
        let set = self.niches.members(row);
        if chance > 1.0 - self.params.cover_share || set.is_empty() {
            return self.cover(state);
        }
        let fitness: Vec<f64> = set.iter().map(|member| f64::from(member.fitness)).collect();
        let [a, b] = [(); 2].map(|()| {
            let parent =
                set[operators::select(&fitness, self.settings.selection, &mut self.random)];
            &self.niches.rules[parent.rule as usize].condition
        });
        let child = operators::crossover(a, b, &mut self.random);
        operators::mutate(&child, state, self.settings.mutation_probability, &mut self.random)
    }

    fn cover(&mut self, state: &[Literal]) -> Condition {
        if let Some(wildcard_prob) = self.settings.wildcard_prob {
            let fixed = operators::specificity(state.len(), wildcard_prob);
            return operators::cover(state, fixed, &mut self.random);
        }
        // As specific as leaves enough rows to judge the next literal by.
        let most = (self.rows.len().ilog2() as usize).saturating_sub(4).max(2);
        let fixed = self.random.random_range(most / 2..=most);
        let mut condition = operators::cover(state, fixed.div_ceil(2), &mut self.random);
        // The other half comes from positions that fit rules use.
        for _ in 0..fixed / 2 {
            let used = self.transfer(state);
            let source = if used.is_empty() { state } else { &used };
            source.choose(&mut self.random).into_iter().for_each(|&l| condition.insert(l));
        }
        condition
    }

    /// The positions of the fittest rule of a few random rows, with the values of `state`.
    fn transfer(&mut self, state: &[Literal]) -> Condition {
        let (niches, entrants) = (&self.niches, 1 << self.random.random_range(0..6));
        let rows = (0..entrants).filter_map(|_| self.rows.choose(&mut self.random));
        let rules = rows.filter_map(|&(row, _)| niches.best_rule(row as usize));
        let donor = rules.max_by(|a, b| a.fitness.total_cmp(&b.fitness));
        donor.map(|rule| operators::transfer(&rule.condition, state)).unwrap_or_default()
    }
}
