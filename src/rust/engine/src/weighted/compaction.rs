//! Stage 3: a page of rules that votes like the whole population.
//!
//! Rules are added while they earn their price, then each is searched again given all the others.

use super::rehearsal::Rehearsal;
use super::scores::{Scores, Target};
use super::search::{Offer, Searcher, Terms};
use crate::Result;
use crate::condition::Condition;
use crate::dataset::Dataset;
use crate::knob::k;
use crate::population::{Point, Population, Rule, Stage};
use crate::random::Random;
use crate::watch::Watch;

struct Student<'a> {
    lesson: &'a Rehearsal,
    scores: Scores<'a>,
    searcher: Searcher<'a>,
    random: &'a mut Random,
    watch: &'a Watch,
    /// Each rule with the rows that it matches.
    rules: Vec<(Rule, Vec<u64>)>,
    /// The fall in loss that a rule must earn.
    price: f32,
    most: usize,
    added: usize,
    curve: Vec<Point>,
}

/// At most `most` rules; without it, as many as the teacher's held-out loss makes worth reading.
pub fn compact(
    teacher: &Population,
    data: &Dataset,
    observed: &Target,
    most: Option<usize>,
    random: &mut Random,
    watch: &Watch,
) -> Result<Population> {
    let lesson = Rehearsal::new(teacher, data, observed, random, watch)?;
    let (rows, noise) =
        (data.rows() as f32, teacher.held_out_loss().unwrap_or(0.5).clamp(0.01, 1.0) as f32);
    let mut price =
        k(40, 1.5) * (rows / 1000.0).powf(k(41, 0.5)) * (noise / 0.25).powf(k(42, 0.25));
    if data.is_regression() {
        price *= k(43, 1.0) * noise.sqrt();
    }
    // The best of very many useless conditions looks good by chance.
    price *= (data.layout.lanes.len() as f32).log(100.0).max(1.0).powf(k(39, 2.0));
    // A user who names a size wants it used.
    price *= if most.is_some() { 0.125 } else { 1.0 };
    let terms = Terms {
        price: price * k(45, 0.2),
        ridge: k(46, 0.3),
        damping: if data.is_regression() { 0.0 } else { k(47, 0.3) },
        depth: k(48, 6.0) as usize + (rows.log10() as usize).saturating_sub(3) * 2,
        replay: k(49, 400.0) * (rows / 1000.0).max(1.0).sqrt(),
        weight: None,
    };
    let mut student = Student {
        lesson: &lesson,
        scores: Scores::new(&lesson.target, lesson.weights.clone(), None),
        searcher: Searcher::new(
            &data.layout,
            &lesson.table,
            &lesson.planes,
            lesson.real_rows,
            terms,
        ),
        random,
        watch,
        rules: Vec::new(),
        price,
        most: most.unwrap_or(1000),
        added: 0,
        curve: Vec::new(),
    };
    student.note();
    // A search from scratch would not find again what the GA discovered.
    for rule in teacher.rules.iter().filter(|rule| rule.first_seen == 0 && !data.is_regression()) {
        student.insert(Rule::new(rule.condition.clone(), rule.action, 0.0, 0));
        watch.check()?;
    }
    student.refit(2)?;
    for pass in 0..k(50, 2.0) as usize {
        student.extend(if pass == 0 { k(54, 1.0) } else { 1.0 })?;
        student.reconsider()?;
        for _ in 0..k(10, 1.0) as usize {
            student.settle_bounds()?;
        }
    }
    while student.rules.len() > student.most {
        student.drop_weakest()?;
    }
    student.refit(k(51, 4.0) as usize)?;
    Ok(student.finish(teacher))
}

impl Student<'_> {
    /// Adds rules while one earns its price. A class is searched again only when it promises most.
    fn extend(&mut self, discount: f32) -> Result<()> {
        let mut promises = vec![f32::INFINITY; self.lesson.target.actions()];
        let mut refitted = self.rules.len();
        let best = |promises: &[f32]| {
            (0..promises.len()).max_by(|&a, &b| promises[a].total_cmp(&promises[b])).unwrap_or(0)
        };
        while self.rules.len() < self.most && promises[best(&promises)] > self.price * discount {
            let action = best(&promises);
            let offer = self.search(action, &Condition::default(), k(52, 9.0) as usize)?;
            promises[action] = offer.worth;
            if offer.worth > self.price * discount
                && offer.worth >= k(55, 0.7) * promises[best(&promises)]
            {
                self.added += 1;
                self.insert(Rule::new(offer.condition, action, 0.0, self.added));
            }
            if self.rules.len() > refitted + refitted / 4 {
                refitted = self.rules.len();
                self.refit(1)?;
            }
        }
        Ok(())
    }

    /// Takes out each rule in turn, and puts back its best variation if that earns its price.
    fn reconsider(&mut self) -> Result<()> {
        self.refit(1)?;
        for _ in 0..self.rules.len() {
            let rule = self.remove(0);
            for _ in 0..k(58, 2.0) as usize {
                self.scores.face(rule.action);
                let step = self.searcher.terms.step(self.scores.sums);
                self.scores.shift(rule.action, self.lesson.planes.all(), step, step);
            }
            let offer = self.search(rule.action, &rule.condition, k(53, 4.0) as usize)?;
            if offer.worth > self.price {
                self.insert(Rule { condition: offer.condition, ..rule });
            }
        }
        self.refit(1)
    }

    /// A Newton step favours wide rules, so each bound is set again for the weight that its rule
    /// has. The loss's slope at half that weight says what a row gains from all of it.
    fn settle_bounds(&mut self) -> Result<()> {
        let all = self.lesson.planes.all();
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
            self.watch.check()?;
        }
        self.refit(1)
    }

    fn drop_weakest(&mut self) -> Result<()> {
        let mut worths = Vec::new();
        for (rule, rows) in &self.rules {
            self.scores.face(rule.action);
            worths.push(rule.weight.powi(2) * f64::from(self.scores.within(rows).curvature));
        }
        self.remove(
            (0..worths.len()).min_by(|&a, &b| worths[a].total_cmp(&worths[b])).unwrap_or(0),
        );
        self.watch.check()
    }

    fn search(&mut self, action: usize, parent: &Condition, tries: usize) -> Result<Offer> {
        self.watch.advance(tries)?;
        self.scores.face(action);
        Ok(self.searcher.search(&self.scores, parent, tries, self.random))
    }

    /// Appends a rule, starting from the weight that it has.
    fn insert(&mut self, rule: Rule) {
        let rows = self.lesson.planes.matches(&rule.condition);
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
        let pull = k(56, 0.03) * rule.weight as f32;
        (within.slope, without.slope) = (within.slope - pull, without.slope + pull);
        let outside = terms.step(without);
        let inside = terms.step(within).max(outside - rule.weight as f32);
        self.scores.shift(rule.action, rows, inside, outside);
        rule.weight = (rule.weight + f64::from(inside - outside)).max(0.0);
    }

    fn refit(&mut self, sweeps: usize) -> Result<()> {
        for _ in 0..sweeps {
            for index in 0..self.rules.len() {
                self.reweigh(index);
                self.watch.check()?;
            }
            self.scores.normalise();
        }
        self.note();
        Ok(())
    }

    /// Adds a point to the curve, measured on the real rows.
    fn note(&mut self) {
        let weights = &self.lesson.weights[..self.lesson.real_rows];
        let (error, right) = self.scores.assess(weights, &self.lesson.labels);
        let total: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
        let (step, rules) = (self.added as u32, self.rules.len() as u32);
        self.curve.push(Point {
            stage: Stage::Compaction,
            step,
            rules,
            score: right / total,
            loss: error,
        });
    }

    fn finish(mut self, teacher: &Population) -> Population {
        let target = &self.lesson.target;
        let variance = self.curve[0].loss.max(1e-12);
        self.curve.reverse();
        self.curve.dedup_by_key(|point| point.step);
        let scale = |point: Point| {
            let loss = point.loss / variance;
            Point {
                loss,
                score: if target.units.is_some() { 1.0 - loss } else { point.score },
                ..point
            }
        };
        let earlier =
            teacher.curve.iter().copied().filter(|point| point.stage != Stage::Compaction);
        let in_units = |(rule, _): (Rule, _)| {
            let (action, unit) = target.effect(rule.action);
            Rule { action, weight: rule.weight * unit, ..rule }
        };
        Population {
            rules: self.rules.into_iter().map(in_units).collect(),
            baseline: self.scores.baseline,
            curve: earlier.chain(self.curve.into_iter().rev().map(scale)).collect(),
        }
    }
}
