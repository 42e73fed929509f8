//! A page of rules in the making: adding, varying, dropping and weighing its rules.

use super::rehearsal::Rehearsal;
use super::scores::Scores;
use super::search::{Offer, Searcher, Terms};
use crate::Result;
use crate::condition::Condition;
use crate::layout::Layout;
use crate::population::{Population, Rule};
use crate::random::{self, Random};
use crate::vote::Tally;
use crate::watch::{Watch, try_spread};

/// What a student works from.
pub struct Lesson<'a> {
    pub layout: &'a Layout,
    pub rows: Rehearsal,
    /// For each action, the teacher's weightiest conditions.
    pub hints: Vec<Vec<Condition>>,
    /// The fall in loss that a rule must earn.
    pub price: f32,
    pub terms: Terms,
    pub watch: &'a Watch,
}

pub struct Student<'a> {
    lesson: &'a Lesson<'a>,
    pub scores: Scores<'a>,
    searcher: Searcher<'a>,
    random: Random,
    /// The actions that it makes rules for.
    pub actions: Vec<usize>,
    /// Each rule with the rows that it matches.
    pub rules: Vec<(Rule, Vec<u64>)>,
    pub added: usize,
}

impl<'a> Student<'a> {
    pub fn new(lesson: &'a Lesson, scores: Scores<'a>, random: Random) -> Self {
        let Rehearsal { table, planes, real_rows, target, .. } = &lesson.rows;
        let searcher = Searcher::new(lesson.layout, table, planes, *real_rows, lesson.terms);
        let actions = (0..target.actions()).collect();
        Self { lesson, scores, searcher, random, actions, rules: Vec::new(), added: 0 }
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
        let done = try_spread(shares, |(group, rules, random)| {
            let mut part = Self {
                rules,
                added: self.added,
                ..Self::new(self.lesson, self.scores.clone(), random)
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
        let (joined, rows) = (Population { rules, baseline, curve: Vec::new() }, &self.lesson.rows);
        self.scores = Scores::new(
            &rows.target,
            rows.weights.clone(),
            Some(&Tally::of(&joined, &rows.planes, self.lesson.watch)?),
        );
        self.scores.baseline = joined.baseline;
        self.refit(1)
    }

    /// Adds rules, up to `most`, while one earns `markup` times its price.
    /// A class is searched again only when it promises most.
    pub fn extend(&mut self, most: usize, markup: f32) -> Result<()> {
        let price = self.lesson.price * markup;
        let mut promises = vec![f32::INFINITY; self.actions.len()];
        let mut failed = vec![false; promises.len()];
        let best = |promises: &[f32]| {
            (0..promises.len()).max_by(|&a, &b| promises[a].total_cmp(&promises[b])).unwrap_or(0)
        };
        let mut refitted = self.rules.len();
        while self.rules.len() < most && promises[best(&promises)] >= price {
            let place = best(&promises);
            let offer = self.search(self.actions[place], &Condition::default(), 6)?;
            // One failed search does not end a class.
            let failed_before = std::mem::replace(&mut failed[place], offer.worth < price);
            promises[place] = if failed_before { offer.worth } else { offer.worth.max(price) };
            if offer.worth >= price.max(0.7 * promises[best(&promises)]) {
                self.added += 1;
                self.insert(Rule::new(offer.condition, self.actions[place], 0.0, self.added));
            }
            if self.rules.len() > refitted + refitted / 4 {
                refitted = self.rules.len();
                self.refit(1)?;
            }
        }
        Ok(())
    }

    /// Takes out each rule in turn, and puts back its best variation if that earns its price.
    pub fn reconsider(&mut self) -> Result<()> {
        self.refit(1)?;
        for _ in 0..self.rules.len() {
            let rule = self.remove(0);
            // The baseline takes up what the rule did, or any wide rule would look good.
            for _ in 0..2 {
                self.scores.face(rule.action);
                let step = self.searcher.terms.step(self.scores.sums);
                self.scores.shift(rule.action, self.lesson.rows.planes.all(), step, step);
            }
            let offer = self.search(rule.action, &rule.condition, 4)?;
            if offer.worth > self.lesson.price {
                self.insert(Rule { condition: offer.condition, ..rule });
            }
        }
        self.refit(1)
    }

    /// A Newton step favours wide rules, so each bound is set again for the weight that its rule
    /// has. The loss's slope at half that weight says what a row gains from all of it.
    pub fn settle_bounds(&mut self) -> Result<()> {
        let all = self.lesson.rows.planes.all();
        for _ in 0..self.rules.len() {
            let rule = self.remove(0);
            let half = rule.weight as f32 / 2.0;
            self.scores.shift(rule.action, all, half, 0.0);
            self.scores.face(rule.action);
            self.searcher.terms.weight = Some(2.0 * half);
            let condition = self.searcher.finish(rule.condition, &self.scores).condition;
            self.searcher.terms.weight = None;
            self.scores.shift(rule.action, all, -half, 0.0);
            if !condition.is_empty() {
                self.insert(Rule { condition, ..rule });
            }
            self.lesson.watch.check()?;
        }
        self.refit(1)
    }

    pub fn drop_weakest(&mut self) -> Result<()> {
        let mut worths = Vec::new();
        for (rule, rows) in &self.rules {
            self.scores.face(rule.action);
            worths.push(rule.weight.powi(2) * f64::from(self.scores.within(rows).curvature));
        }
        self.remove(
            (0..worths.len()).min_by(|&a, &b| worths[a].total_cmp(&worths[b])).unwrap_or(0),
        );
        self.lesson.watch.check()
    }

    fn search(&mut self, action: usize, parent: &Condition, tries: usize) -> Result<Offer> {
        self.lesson.watch.advance(tries)?;
        self.scores.face(action);
        let hints: &[Condition] = if parent.is_empty() { &self.lesson.hints[action] } else { &[] };
        Ok(self.searcher.search(&self.scores, parent, hints, tries, &mut self.random))
    }

    /// Appends a rule, starting from the weight that it has.
    pub fn insert(&mut self, rule: Rule) {
        let rows = self.lesson.rows.planes.matches(&rule.condition);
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
        self.scores.face(rule.action);
        let mut within = self.scores.within(rows);
        let mut without = self.scores.sums - within;
        let pull = 0.15 * rule.weight as f32;
        (within.slope, without.slope) = (within.slope - pull, without.slope + pull);
        let outside = terms.step(without);
        let inside = terms.step(within).max(outside - rule.weight as f32);
        self.scores.shift(rule.action, rows, inside, outside);
        rule.weight = (rule.weight + f64::from(inside - outside)).max(0.0);
    }

    pub fn refit(&mut self, sweeps: usize) -> Result<()> {
        for _ in 0..sweeps {
            for index in 0..self.rules.len() {
                self.reweigh(index);
                self.lesson.watch.check()?;
            }
            self.scores.normalise();
        }
        Ok(())
    }
}
