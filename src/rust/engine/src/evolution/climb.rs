//! Local search on an offspring: add and drop literals while its measure improves.

use super::quality::Quality;
use super::space::SearchSpace;
use crate::data::condition::{Condition, Literal};
use crate::runtime::random::Random;
use rand::seq::SliceRandom;

/// A search among the rules for `action` that are made of `literals`, which one row satisfies.
pub struct Climb<'a, Q> {
    pub space: &'a SearchSpace<'a>,
    pub quality: &'a Q,
    pub action: usize,
    pub literals: &'a [Literal],
}

impl<Q: Quality> Climb<'_, Q> {
    pub fn from(&self, start: Condition, random: &mut Random) -> Condition {
        let (quality, action) = (self.quality, self.action);
        let promising = self.ascend(start, random, |measure| quality.promise(action, measure));
        self.ascend(promising, random, |measure| quality.fitness(action, measure))
    }

    fn ascend(
        &self,
        mut rule: Condition,
        random: &mut Random,
        score: impl Fn(Q::Measure) -> f64,
    ) -> Condition {
        let mut scratch = Vec::new();
        loop {
            // Adding comes first: a transferred rule looks worthless until its last literal is in.
            let added = self.specialise(&mut rule, &score);
            let mut order = rule.to_vec();
            order.shuffle(random);
            let measure = |a: &[u64], b: &[u64]| self.quality.measure(self.action, a, b);
            let as_good = |without, with| score(without) >= score(with);
            let pruned = self.space.bitmaps.prune(&order, &mut scratch, measure, as_good).0;
            if !added && pruned.len() == rule.len() {
                return pruned;
            }
            rule = pruned;
        }
    }

    /// Adds the allowed literal that raises `score` most, if one does.
    fn specialise(&self, rule: &mut Condition, score: &impl Fn(Q::Measure) -> f64) -> bool {
        let (bitmaps, quality) = (self.space.bitmaps, self.quality);
        let matched = bitmaps.matches(rule);
        let own = quality.measure(self.action, &matched, &matched);
        if quality.is_perfect(own) {
            return false;
        }
        let mut measures = Vec::with_capacity(self.literals.len());
        quality.measure_each(self.action, &matched, bitmaps, self.literals, &mut measures);
        let (mut best, mut top) = (None, score(own));
        for (&literal, measure) in self.literals.iter().zip(measures) {
            let value = score(measure);
            if value > top && !rule.contains(&literal) {
                let longer: Condition = rule.iter().copied().chain([literal]).collect();
                if self.space.allows(self.action, &longer) {
                    (best, top) = (Some(longer), value);
                }
            }
        }
        best.map(|longer| *rule = longer).is_some()
    }
}
