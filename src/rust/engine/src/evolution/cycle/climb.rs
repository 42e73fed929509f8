//! Local search on an offspring: add and drop literals while its exact counts improve.

use super::fitness::{confidence, contrast, fitness};
use crate::data::condition::{Condition, Literal};
use crate::data::dataset::Dataset;
use crate::kernels::bits::{self, Counts};
use crate::runtime::random::Random;
use rand::seq::SliceRandom;

pub struct Climber<'a> {
    data: &'a Dataset<'a>,
    threshold: f64,
    matched: Vec<u64>,
    scratch: Vec<u64>,
    order: Vec<Literal>,
}

/// Where a climb may go: rules for `action`, from literals of one row.
pub struct Niche<'a> {
    pub action: usize,
    pub literals: &'a [Literal],
}

impl<'a> Climber<'a> {
    pub fn new(data: &'a Dataset<'a>, threshold: f64) -> Self {
        let matched = data.bitmaps.all().to_vec();
        Self { data, threshold, matched, scratch: Vec::new(), order: Vec::new() }
    }

    pub fn climb(&mut self, start: Condition, niche: &Niche, random: &mut Random) -> Condition {
        let (base_rate, threshold) = (self.data.base_rate(niche.action), self.threshold);
        let (rule, _) = self.ascend(start, niche, random, |c| contrast(c, base_rate));
        let (mut rule, mut counts) = self.ascend(rule, niche, random, confidence);
        if counts.accuracy() >= threshold {
            return rule;
        }
        while counts.accuracy() < threshold {
            let before = counts.accuracy();
            let purer = |c: Counts| if c.accuracy() > before { confidence(c) } else { -1.0 };
            match self.specialise(&mut rule, niche, &purer) {
                Some(better) => counts = better,
                None => break,
            }
        }
        self.ascend(rule, niche, random, |c| fitness(c, threshold)).0
    }

    fn ascend(
        &mut self,
        mut rule: Condition,
        niche: &Niche,
        random: &mut Random,
        measure: impl Fn(Counts) -> f64,
    ) -> (Condition, Counts) {
        let class = &self.data.classes[niche.action];
        loop {
            // Adding comes first: a transferred rule looks worthless until its last literal is in.
            let added = self.specialise(&mut rule, niche, &measure).is_some();
            self.order.clear();
            self.order.extend_from_slice(&rule);
            self.order.shuffle(random);
            let as_good = |without, with| measure(without) >= measure(with);
            let count = |a: &[u64], b: &[u64]| bits::count_within(a, b, class);
            let (pruned, counts) =
                self.data.bitmaps.prune(&self.order, &mut self.scratch, count, as_good);
            if !added && pruned.len() == rule.len() {
                return (pruned, counts);
            }
            rule = pruned;
        }
    }

    /// Adds the literal that raises `measure` most, if one does.
    fn specialise(
        &mut self,
        rule: &mut Condition,
        niche: &Niche,
        measure: &impl Fn(Counts) -> f64,
    ) -> Option<Counts> {
        let (bitmaps, class) = (&self.data.bitmaps, &self.data.classes[niche.action]);
        bitmaps.match_into(rule, &mut self.matched);
        let own = bits::count_within(&self.matched, &self.matched, class);
        if own.correct == own.matched {
            return None;
        }
        let (mut best, mut top) = (None, measure(own));
        for &literal in niche.literals {
            let counts = bits::count_within(&self.matched, bitmaps.bitmap(literal), class);
            let value = measure(counts);
            if value > top {
                (best, top) = (Some((literal, counts)), value);
            }
        }
        best.inspect(|&(literal, _)| rule.insert(literal)).map(|(_, counts)| counts)
    }
}
