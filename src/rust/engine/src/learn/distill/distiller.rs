//! A page of rules in the making: adding, varying, dropping and weighing its rules.

use crate::Result;
use crate::data::condition::Condition;
use crate::data::encoder::Encoder;
use crate::learn::distill::transfer::TransferSet;
use crate::model::population::Population;
use crate::model::rule::Rule;
use crate::model::tally::Tally;
use crate::objective::scores::Scores;
use crate::runtime::monitor::Monitor;
use crate::runtime::parallel::try_parallel_map;
use crate::runtime::random::{self, Random};
use crate::search::refine::{Candidate, Regularisation, Searcher};

/// What a distiller works from.
pub struct Distillation<'a> {
    pub encoder: &'a Encoder,
    pub rows: TransferSet,
    /// For each action, the teacher's weightiest conditions.
    pub hints: Vec<Vec<Condition>>,
    /// The fall in loss that a rule must earn.
    pub penalty: f32,
    pub terms: Regularisation,
    pub monitor: &'a Monitor,
}

pub struct Distiller<'a> {
    distillation: &'a Distillation<'a>,
    pub scores: Scores<'a>,
    searcher: Searcher<'a>,
    random: Random,
    /// The actions that it makes rules for.
    pub actions: Vec<usize>,
    /// Each rule with the rows that it matches.
    pub rules: Vec<(Rule, Vec<u64>)>,
    pub added: usize,
}

impl<'a> Distiller<'a> {
    pub fn new(distillation: &'a Distillation, scores: Scores<'a>, random: Random) -> Self {
        let TransferSet { binned, bitmaps, real_rows, target, .. } = &distillation.rows;
        let searcher =
            Searcher::new(distillation.encoder, binned, bitmaps, *real_rows, distillation.terms);
        let actions = (0..target.actions()).collect();
        Self { distillation, scores, searcher, random, actions, rules: Vec::new(), added: 0 }
    }

    /// Has `groups` of classes do `work` side by side, each on the others' rules as they were.
    pub fn in_groups(
        &mut self,
        groups: usize,
        work: impl Fn(&mut Self) -> Result<()> + Sync,
    ) -> Result<()> {
        if groups == 1 {
            return work(self);
        }
        let shares: Vec<_> = (0..groups)
            .map(|group| {
                let rules = self.rules.extract_if(.., |(rule, _)| rule.action % groups == group);
                (group, rules.collect(), random::fork(&mut self.random))
            })
            .collect();
        let done = try_parallel_map(shares, |(group, rules, random)| {
            let mut part = Self {
                rules,
                added: self.added,
                ..Self::new(self.distillation, self.scores.clone(), random)
            };
            part.actions.retain(|action| action % groups == group);
            work(&mut part).map(|()| (part.rules, part.scores.baseline, part.added - self.added))
        })?;
        let baseline = (0..self.actions.len()).map(|class| done[class % groups].1[class]).collect();
        for (rules, _, added) in done {
            self.rules.extend(rules);
            self.added += added;
        }
        let rules = self.rules.iter().map(|(rule, _)| rule.clone()).collect();
        let (joined, rows) =
            (Population { rules, baseline, ..Population::default() }, &self.distillation.rows);
        let tally =
            Tally::new(&rows.bitmaps, joined.rules.iter().map(Rule::vote), &joined.baseline);
        let start: Vec<f64> = (0..tally.rows).flat_map(|row| tally.row(row)).collect();
        self.scores = Scores::new(&rows.target, rows.weights.clone(), Some(&start));
        self.scores.baseline = joined.baseline;
        self.refit(1)
    }

    /// Adds rules, up to `most`, while one earns `markup` times its penalty.
    /// A class is searched again only when it promises most.
    pub fn extend(&mut self, most: usize, markup: f32) -> Result<()> {
        let penalty = self.distillation.penalty * markup;
        let mut promises = vec![f32::INFINITY; self.actions.len()];
        let mut failed = vec![false; promises.len()];
        let best = |promises: &[f32]| {
            (0..promises.len()).max_by(|&a, &b| promises[a].total_cmp(&promises[b])).unwrap_or(0)
        };
        let mut refitted = self.rules.len();
        while self.rules.len() < most && promises[best(&promises)] >= penalty {
            let place = best(&promises);
            let candidate = self.search(self.actions[place], &Condition::default(), 6)?;
            // One failed search does not end a class.
            let failed_before = std::mem::replace(&mut failed[place], candidate.gain < penalty);
            promises[place] =
                if failed_before { candidate.gain } else { candidate.gain.max(penalty) };
            if candidate.gain >= penalty.max(0.7 * promises[best(&promises)]) {
                self.added += 1;
                self.insert(Rule::new(candidate.condition, self.actions[place], 0.0, self.added));
            }
            if self.rules.len() > refitted + refitted / 4 {
                refitted = self.rules.len();
                self.refit(1)?;
            }
        }
        Ok(())
    }

    /// Takes out each rule in turn, and puts back its best variation if that earns its penalty.
    pub fn reconsider(&mut self) -> Result<()> {
        self.refit(1)?;
        for _ in 0..self.rules.len() {
            let rule = self.remove(0);
            // The baseline takes up what the rule did, or any wide rule would look good.
            for _ in 0..2 {
                self.scores.compute_gradients(rule.action);
                let step = self.searcher.terms.step(self.scores.sums);
                self.scores.shift(rule.action, self.distillation.rows.bitmaps.all(), step, step);
            }
            let candidate = self.search(rule.action, &rule.condition, 4)?;
            if candidate.gain > self.distillation.penalty {
                self.insert(Rule { condition: candidate.condition, ..rule });
            }
        }
        self.refit(1)
    }

    /// A Newton step favours wide rules, so each bound is set again for the weight that its rule
    /// has. The loss's gradient at half that weight says what a row gains from all of it.
    pub fn settle_bounds(&mut self) -> Result<()> {
        let all = self.distillation.rows.bitmaps.all();
        for _ in 0..self.rules.len() {
            let rule = self.remove(0);
            let half = rule.weight as f32 / 2.0;
            self.scores.shift(rule.action, all, half, 0.0);
            self.scores.compute_gradients(rule.action);
            self.searcher.terms.weight = Some(2.0 * half);
            let condition = self.searcher.finish(rule.condition, &self.scores).condition;
            self.searcher.terms.weight = None;
            self.scores.shift(rule.action, all, -half, 0.0);
            if !condition.is_empty() {
                self.insert(Rule { condition, ..rule });
            }
            self.distillation.monitor.check()?;
        }
        self.refit(1)
    }

    pub fn drop_weakest(&mut self) -> Result<()> {
        let mut gains = Vec::new();
        for (rule, rows) in &self.rules {
            self.scores.compute_gradients(rule.action);
            gains.push(rule.weight.powi(2) * f64::from(self.scores.within(rows).hessian));
        }
        self.remove((0..gains.len()).min_by(|&a, &b| gains[a].total_cmp(&gains[b])).unwrap_or(0));
        self.distillation.monitor.check()
    }

    fn search(&mut self, action: usize, parent: &Condition, tries: usize) -> Result<Candidate> {
        self.distillation.monitor.advance(tries)?;
        self.scores.compute_gradients(action);
        let hints: &[Condition] =
            if parent.is_empty() { &self.distillation.hints[action] } else { &[] };
        Ok(self.searcher.search(&self.scores, parent, hints, tries, &mut self.random))
    }

    /// Appends a rule, starting from the weight that it has.
    pub fn insert(&mut self, rule: Rule) {
        let rows = self.distillation.rows.bitmaps.matches(&rule.condition);
        if rule.weight > 0.0 {
            self.scores.shift(rule.action, &rows, rule.weight as f32, 0.0);
        }
        self.rules.push((rule, rows));
        (0..2).for_each(|_| self.reweigh(self.rules.len() - 1));
    }

    fn remove(&mut self, index: usize) -> Rule {
        let (rule, rows) = self.rules.remove(index);
        self.scores.shift(rule.action, &rows, -rule.weight as f32, 0.0);
        self.scores.normalise();
        rule
    }

    /// A Newton step on one rule's weight and its class's baseline. Weights stay positive.
    fn reweigh(&mut self, index: usize) {
        let ((rule, rows), terms) = (&mut self.rules[index], &self.searcher.terms);
        self.scores.compute_gradients(rule.action);
        let mut within = self.scores.within(rows);
        let mut without = self.scores.sums - within;
        let pull = 0.15 * rule.weight as f32;
        (within.gradient, without.gradient) = (within.gradient - pull, without.gradient + pull);
        let outside = terms.step(without);
        let inside = terms.step(within).max(outside - rule.weight as f32);
        self.scores.shift(rule.action, rows, inside, outside);
        rule.weight = (rule.weight + f64::from(inside - outside)).max(0.0);
    }

    pub fn refit(&mut self, sweeps: usize) -> Result<()> {
        for _ in 0..sweeps {
            for index in 0..self.rules.len() {
                self.reweigh(index);
                self.distillation.monitor.check()?;
            }
            self.scores.normalise();
        }
        Ok(())
    }
}
