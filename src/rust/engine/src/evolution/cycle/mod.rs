//! Stage 1, the Michigan cycle: pick a poorly served row, then cover it or breed in its correct set.

mod climb;
mod deletion;
mod fitness;
mod niches;

use crate::Result;
use crate::data::condition::{Condition, Literal, literal};
use crate::data::dataset::Dataset;
use crate::evolution::operators;
use crate::evolution::settings::Settings;
use crate::model::population::{Point, Population, Stage};
use crate::model::rule::Rule;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::Random;
use climb::{Climber, Niche};
use niches::Niches;
use rand::RngExt;
use rand::seq::IndexedRandom;

/// A climb on wider states tries only a sample of the bits.
const CLIMB_WIDTH: usize = 160;

pub struct Cycle<'a> {
    data: &'a Dataset<'a>,
    settings: &'a Settings,
    /// The bits that new rules may use, rising.
    bits: Vec<u32>,
    niches: Niches<'a>,
    climber: Climber<'a>,
    random: Random,
    events: usize,
    /// The last event that gave a row a better best rule.
    improved: usize,
    curve: Vec<Point>,
}

impl<'a> Cycle<'a> {
    pub fn new(
        data: &'a Dataset<'a>,
        settings: &'a Settings,
        bits: Vec<u32>,
        random: Random,
    ) -> Self {
        let threshold = settings.deletion_threshold;
        let (niches, climber) = (Niches::new(data, threshold), Climber::new(data, threshold));
        let curve = Vec::new();
        Self { data, settings, bits, niches, climber, random, events: 0, improved: 0, curve }
    }

    /// Recounts rules from elsewhere and lets them compete.
    pub fn adopt(
        &mut self,
        rules: impl IntoIterator<Item = Rule>,
        monitor: &Monitor,
    ) -> Result<()> {
        rules.into_iter().try_for_each(|rule| {
            self.niches.offer(rule);
            monitor.check()
        })
    }

    /// Runs for `n_epochs`, or until learning stalls.
    pub fn train(&mut self, monitor: &Monitor) -> Result<()> {
        let (settings, rows) = (self.settings, self.data.rows());
        let (last, window) = (settings.events(settings.n_epochs, rows), (rows / 4).max(400));
        while self.events < last {
            let before = self.niches.total_fitness;
            let settled = self.run(window.min(last - self.events), monitor)?;
            let stalled = self.niches.total_fitness - before < 0.004 * rows as f64;
            if settled || (stalled && settings.early_stopping) {
                break;
            }
        }
        Ok(())
    }

    /// Runs up to `events` more GA events. True when nothing is left to learn.
    pub fn run(&mut self, events: usize, monitor: &Monitor) -> Result<bool> {
        let clean_up = self.settings.events(self.settings.deletion_trigger, self.data.rows());
        for _ in 0..events {
            self.events += 1;
            let Some(row) = self.pick_row() else { return Ok(true) };
            self.evolve(row);
            if self.events.is_multiple_of(clean_up) {
                self.clean_up(monitor)?;
            }
            if self.events > self.curve.last().map_or(0, |point| point.step as usize * 5 / 4) {
                self.note();
            }
            monitor.advance(1)?;
            let perfect = self.niches.perfect_rows == self.data.rows();
            if perfect && self.events > self.improved + 300 && self.settings.early_stopping {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The rules that are the best of some row.
    pub fn leaders(&self) -> Vec<Rule> {
        self.niches.survivors().into_iter().filter(|(_, led)| *led > 0).map(|(r, _)| r).collect()
    }

    pub fn perfect_cover(&self) -> Option<Vec<Rule>> {
        deletion::perfect_cover(&deletion::cap(&self.niches, self.settings.max_pop_size), self.data)
    }

    pub fn finish(mut self, monitor: &Monitor) -> Result<Population> {
        self.note();
        let most = self.settings.max_pop_size;
        let mut population = deletion::compact(
            deletion::cap(&self.niches, most),
            self.data,
            &mut self.random,
            monitor,
        )?;
        population.curve = self.curve;
        Ok(population)
    }

    /// The worst served of a few random rows, among classes that are not solved.
    fn pick_row(&mut self) -> Option<usize> {
        if self.niches.solved.iter().all(|&solved| solved) {
            return None;
        }
        let (data, niches) = (self.data, &self.niches);
        let class = |row: usize| data.outcome.labels()[row] as usize;
        // Judged against the base rate, or the rows of a rare class would always look worst.
        let served = |row: usize| {
            let base_rate = data.base_rate(class(row));
            (niches.best_fitness(row) - base_rate) / (1.0 - base_rate)
        };
        let entrants = 1 << self.random.random_range(0..7);
        std::iter::repeat_with(|| self.random.random_range(0..data.rows()))
            .filter(|&row| !niches.solved[class(row)])
            .take(entrants.min(1 + data.rows() / 64))
            .min_by(|&a, &b| served(a).total_cmp(&served(b)))
    }

    fn evolve(&mut self, row: usize) {
        let (data, action) = (self.data, self.data.outcome.labels()[row] as usize);
        let read = |&bit: &u32| {
            let column = data.encoder.column_index(literal(bit, false));
            let value = data.encoder.columns[column].value(bit, data.binned.code(row, column));
            value.map(|value| literal(bit, value))
        };
        let mut state: Vec<Literal> = self.bits.iter().filter_map(read).collect();
        let offspring = self.breed(row, &state);
        if state.len() > CLIMB_WIDTH {
            let mut sample =
                operators::cover(&state, CLIMB_WIDTH * 3 / 4, &mut self.random).to_vec();
            (0..4).for_each(|_| sample.extend_from_slice(&self.borrow_positions(&state)));
            state = sample;
        }
        let niche = Niche { action, literals: &state };
        let condition = self.climber.climb(offspring, &niche, &mut self.random);
        if self.niches.offer(Rule::evolved(condition, action, self.events)) {
            self.improved = self.events;
        }
    }

    fn breed(&mut self, row: usize, state: &[Literal]) -> Condition {
        let chance: f64 = self.random.random();
        if chance < 0.4 && !self.niches.rules.is_empty() {
            return self.borrow_positions(state);
        }
        let set = self.niches.correct_set(row);
        if chance > 0.75 || set.is_empty() {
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
        let most = (self.data.rows().ilog2() as usize).saturating_sub(4).max(2);
        let fixed = self.random.random_range(most / 2..=most);
        let mut condition = operators::cover(state, fixed.div_ceil(2), &mut self.random);
        // Feedback: the other half comes from positions that fit rules use.
        for _ in 0..fixed / 2 {
            let used = self.borrow_positions(state);
            let source = if used.is_empty() { state } else { &used };
            source.choose(&mut self.random).into_iter().for_each(|&l| condition.insert(l));
        }
        condition
    }

    /// Transfer from the fittest rule of a few random rows.
    fn borrow_positions(&mut self, state: &[Literal]) -> Condition {
        let (niches, entrants) = (&self.niches, 1 << self.random.random_range(0..6));
        let rows = (0..entrants).map(|_| self.random.random_range(0..self.data.rows()));
        let row = rows.max_by(|&a, &b| niches.best_fitness(a).total_cmp(&niches.best_fitness(b)));
        let donor = row.and_then(|row| niches.best_rule(row));
        donor.map(|rule| operators::transfer(&rule.condition, state)).unwrap_or_default()
    }

    fn clean_up(&mut self, monitor: &Monitor) -> Result<()> {
        let rules = deletion::cap(&self.niches, self.settings.max_pop_size);
        self.niches = Niches::new(self.data, self.settings.deletion_threshold);
        self.adopt(
            crate::evolution::subsumption::subsume(
                rules,
                crate::evolution::subsumption::as_accurate,
            ),
            monitor,
        )
    }

    /// Adds a point to the curve. Its score is the mean accuracy of the rows' best rules.
    fn note(&mut self) {
        let (niches, rows) = (&self.niches, self.data.rows());
        let best = (0..rows).filter_map(|row| niches.best_rule(row));
        self.curve.pop_if(|point| point.step as usize == self.events);
        self.curve.push(Point {
            stage: Stage::Discovery,
            step: self.events as u32,
            rules: niches.rules.iter().filter(|rule| rule.numerosity > 0).count() as u32,
            score: best.map(|rule| rule.counts.accuracy()).sum::<f64>() / rows as f64,
            loss: 1.0 - niches.total_fitness / rows as f64,
        });
    }
}
