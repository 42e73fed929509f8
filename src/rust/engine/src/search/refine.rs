//! The careful search behind readable rules: grow on a gradient_sample, then set each bound on exact sums.

use super::filter::Filter;
use crate::data::binned::BinnedMatrix;
use crate::data::bitmaps::BitmapIndex;
use crate::data::condition::{Condition, Literal, bit_of, literal};
use crate::data::encoder::{BinnedColumn, Encoder};
use crate::kernels::bits;
use crate::kernels::thresholds::BLOCK;
use crate::objective::scores::{Scores, Sums};
use crate::runtime::random::Random;
use crate::search::grow::{Effort, Grower};
use crate::search::sample::GradientSample;
use rand::seq::IndexedRandom;

/// More levels than this fit any noise when chosen as a set.
const MOST_LEVELS_IN_A_SET: u32 = 32;

#[derive(Debug, Clone, Default)]
pub struct Candidate {
    pub condition: Condition,
    /// The fall in loss, less the penalty of the conditions.
    pub gain: f32,
}

/// What rules are judged by.
#[derive(Debug, Clone, Copy)]
pub struct Regularisation {
    /// The fall in loss that each condition must earn.
    pub penalty: f32,
    pub ridge: f32,
    pub damping: f32,
    pub depth: usize,
    pub gradient_sample: f32,
    /// A weight to judge by, on scores that have half of it everywhere; `None` for a Newton step.
    pub weight: Option<f32>,
}

impl Regularisation {
    pub fn step(&self, sums: Sums) -> f32 {
        sums.step(self.damping, self.ridge)
    }

    /// The fall in loss from voting on the rows of `within` rather than on `all`.
    pub fn gain(&self, within: Sums, all: Sums) -> f32 {
        if let Some(weight) = self.weight {
            return weight * within.gradient;
        }
        let (inside, outside) = (self.step(within), self.step(all - within));
        let split = inside * within.gradient + outside * (all - within).gradient
            - self.step(all) * all.gradient;
        if inside > outside { split / 2.0 } else { 0.0 }
    }
}

pub struct Searcher<'a> {
    encoder: &'a Encoder,
    binned: &'a BinnedMatrix,
    bitmaps: &'a BitmapIndex,
    /// The words of rows on which no literal of a rule may be redundant.
    real_words: usize,
    pub terms: Regularisation,
    grower: Grower<'a>,
    gradient_sample: GradientSample,
    matched: Vec<u64>,
    scratch: Vec<u64>,
}

impl<'a> Searcher<'a> {
    pub fn new(
        encoder: &'a Encoder,
        binned: &'a BinnedMatrix,
        bitmaps: &'a BitmapIndex,
        real_rows: usize,
        terms: Regularisation,
    ) -> Self {
        Self {
            encoder,
            binned,
            bitmaps,
            real_words: bits::words(real_rows),
            terms,
            grower: Grower::new(encoder, binned, &Filter::default()),
            gradient_sample: GradientSample::default(),
            matched: bitmaps.all().to_vec(),
            scratch: Vec::new(),
        }
    }

    /// The best of `tries` rules for the action faced: new ones, or variations of `parent`.
    /// Some `hints` compete too, as no single literal leads to an interaction.
    pub fn search(
        &mut self,
        scores: &Scores,
        parent: &Condition,
        hints: &[Condition],
        tries: usize,
        random: &mut Random,
    ) -> Candidate {
        let mut best = self.judge(parent.clone(), scores);
        self.grower.screen_features(scores, random);
        for hint in hints.sample(random, 20) {
            let candidate = self.judge(self.encoder.tighten(hint), scores);
            best = if candidate.gain > best.gain { candidate } else { best };
        }
        for attempt in 0..tries {
            if attempt % 4 == 0 {
                self.gradient_sample.draw(scores, self.terms.gradient_sample, random);
            }
            // The later tries vary the best so far.
            let mut start = Condition::default();
            if !parent.is_empty() || attempt >= tries * 2 / 3 {
                start = best.condition.clone();
                for _ in 0..attempt % 3 {
                    start = start.without(start.choose(random).copied().unwrap_or(0));
                }
            }
            let share = if start.is_empty() && attempt > 0 { 0.5 } else { 1.0 };
            let effort = Effort { share, blocks: 24, depth: self.terms.depth, margin: 1.1 };
            let grown = self.grower.grow(start, &self.gradient_sample, &effort, random);
            let candidate = self.judge(self.encoder.tighten(&grown), scores);
            if candidate.gain > best.gain {
                best = candidate;
            }
        }
        self.finish(best.condition, scores)
    }

    /// Sets the bounds of `rule`, and drops those that no real row needs.
    pub fn finish(&mut self, rule: Condition, scores: &Scores) -> Candidate {
        let polished = self.polish(rule, scores);
        let real = &self.bitmaps.all()[..self.real_words];
        let count = |a: &[u64], b: &[u64]| bits::count_within(a, b, real).matched;
        let short = self.bitmaps.prune(&polished, &mut self.scratch, count, |a, b| a == b).0;
        self.judge(short, scores)
    }

    pub fn judge(&mut self, condition: Condition, scores: &Scores) -> Candidate {
        self.bitmaps.match_into(&condition, &mut self.matched);
        let gain = self.terms.gain(scores.within(&self.matched), scores.sums);
        Candidate {
            gain: gain - self.terms.penalty * self.encoder.complexity(&condition) as f32,
            condition,
        }
    }

    /// Moves or drops each bound, and chooses each level set anew, given the rest of the rule.
    fn polish(&mut self, mut rule: Condition, scores: &Scores) -> Condition {
        for &own in rule.clone().iter() {
            let (index, column) = (self.encoder.column_index(own), self.encoder.column(own));
            let as_set = column.is_nominal() && column.bits <= MOST_LEVELS_IN_A_SET;
            let in_term =
                |l: Literal| l == own || (as_set && self.encoder.column_index(l) == index);
            if !rule.contains(&own) {
                continue;
            }
            rule.retain(|literal| !in_term(literal));
            self.bitmaps.match_into(&rule, &mut self.matched);
            let mut by_code = [Sums::default(); 128];
            let codes = &self.binned.blocks[index / BLOCK];
            bits::ones(&self.matched).for_each(|row| {
                let sums = &mut by_code[codes[row][index % BLOCK] as usize % 128];
                *sums =
                    *sums + Sums { gradient: scores.gradients[row], hessian: scores.hessians[row] };
            });
            let term =
                self.best_term(column, &by_code[..column.bits as usize + 2], as_set, scores.sums);
            term.iter().for_each(|&literal| rule.insert(literal));
        }
        self.encoder.tighten(&rule)
    }

    /// The literals of one column, perhaps none, that do best on rows with these sums by code.
    fn best_term(
        &self,
        column: &BinnedColumn,
        by_code: &[Sums],
        as_set: bool,
        all: Sums,
    ) -> Condition {
        let total = |sums: &[Sums]| sums.iter().fold(Sums::default(), |a, &b| a + b);
        let (missing, present) = (by_code[0], total(&by_code[1..]));
        let gain = |sums: Sums, length: usize| {
            self.terms.gain(sums, all) - self.terms.penalty * length as f32
        };
        let (mut top, mut best) = (gain(missing + present, 0), Condition::default());
        let mut consider = |bit: u32, zeros: Sums, ones: Sums| {
            for (value, gain) in [(false, gain(zeros, 1)), (true, gain(ones, 1))] {
                if gain > top {
                    (top, best) = (gain, std::iter::once(literal(bit, value)).collect());
                }
            }
        };
        if column.missing {
            consider(column.missing_bit(), present, missing);
        }
        let mut ones = Sums::default();
        for bit in (0..column.bits).rev() {
            // Bounds with no row between them tie, and the middle one leaves the widest margin.
            let empty = |code: u32| by_code[code as usize].hessian == 0.0;
            if !column.is_nominal() && empty(bit + 2) {
                continue;
            }
            ones = by_code[bit as usize + 2]
                + if column.is_nominal() { Sums::default() } else { ones };
            let gap = if column.is_nominal() {
                0
            } else {
                (1..=bit).rev().take_while(|&b| empty(b + 1)).count()
            };
            consider(column.first_bit + bit - gap as u32 / 2, present - ones, ones);
        }
        if as_set {
            let sums_of =
                |level: &Literal| by_code[(bit_of(*level) - column.first_bit) as usize + 2];
            let mut levels: Vec<Literal> =
                (column.first_bit..column.missing_bit()).map(|bit| literal(bit, false)).collect();
            levels.sort_by(|a, b| {
                self.terms.step(sums_of(a)).total_cmp(&self.terms.step(sums_of(b)))
            });
            let mut rest = present;
            for (barred, level) in (1..levels.len().saturating_sub(1)).zip(&levels) {
                rest = rest - sums_of(level);
                let gain = gain(rest, barred.min(levels.len() - barred));
                if gain > top {
                    (top, best) = (gain, levels[..barred].iter().copied().collect());
                }
            }
        }
        best
    }
}
