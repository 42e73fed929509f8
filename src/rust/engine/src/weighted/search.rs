//! The careful search behind readable rules: grow on a replay, then set each bound on exact sums.

use super::growth::{Effort, Grower};
use super::replay::Replay;
use super::scores::{Scores, Sums};
use super::tidy::shorten;
use crate::bits;
use crate::condition::{Condition, Literal, bit_of, literal};
use crate::layout::{Lane, Layout};
use crate::planes::Planes;
use crate::random::Random;
use crate::table::{BLOCK, Table};
use rand::seq::IndexedRandom;

/// More levels than this fit any noise when chosen as a set.
const MOST_LEVELS_IN_A_SET: u32 = 32;

#[derive(Debug, Clone, Default)]
pub struct Offer {
    pub condition: Condition,
    /// The fall in loss, less the price of the conditions.
    pub worth: f32,
}

/// What rules are judged by.
#[derive(Debug, Clone, Copy)]
pub struct Terms {
    /// The fall in loss that each condition must earn.
    pub price: f32,
    pub ridge: f32,
    pub damping: f32,
    pub depth: usize,
    pub replay: f32,
    /// A weight to judge by, on scores that have half of it everywhere; `None` for a Newton step.
    pub weight: Option<f32>,
}

impl Terms {
    pub fn step(&self, sums: Sums) -> f32 {
        sums.step(self.damping, self.ridge)
    }

    /// The fall in loss from voting on the rows of `within` rather than on `all`.
    pub fn gain(&self, within: Sums, all: Sums) -> f32 {
        if let Some(weight) = self.weight {
            return weight * within.slope;
        }
        let (inside, outside) = (self.step(within), self.step(all - within));
        let split =
            inside * within.slope + outside * (all - within).slope - self.step(all) * all.slope;
        if inside > outside { split / 2.0 } else { 0.0 }
    }
}

pub struct Searcher<'a> {
    layout: &'a Layout,
    table: &'a Table,
    planes: &'a Planes,
    /// The words of rows on which no literal of a rule may be redundant.
    real_words: usize,
    pub terms: Terms,
    grower: Grower<'a>,
    replay: Replay,
    matched: Vec<u64>,
    scratch: Vec<u64>,
}

impl<'a> Searcher<'a> {
    pub fn new(
        layout: &'a Layout,
        table: &'a Table,
        planes: &'a Planes,
        real_rows: usize,
        terms: Terms,
    ) -> Self {
        Self {
            layout,
            table,
            planes,
            real_words: bits::words(real_rows),
            terms,
            grower: Grower::new(layout, table, &vec![true; layout.variables.len()]),
            replay: Replay::default(),
            matched: planes.all().to_vec(),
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
    ) -> Offer {
        let mut best = self.judge(parent.clone(), scores);
        self.grower.survey(scores, random);
        for hint in hints.sample(random, 20) {
            let offer = self.judge(self.layout.tighten(hint), scores);
            best = if offer.worth > best.worth { offer } else { best };
        }
        for attempt in 0..tries {
            if attempt % 4 == 0 {
                self.replay.draw(scores, self.terms.replay, random);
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
            let grown = self.grower.grow(start, &self.replay, &effort, random);
            let offer = self.judge(self.layout.tighten(&grown), scores);
            if offer.worth > best.worth {
                best = offer;
            }
        }
        self.finish(best.condition, scores)
    }

    /// Sets the bounds of `rule`, and drops those that no real row needs.
    pub fn finish(&mut self, rule: Condition, scores: &Scores) -> Offer {
        let polished = self.polish(rule, scores);
        let real = &self.planes.all()[..self.real_words];
        let short = shorten(&polished, self.layout, self.planes, real, &mut self.scratch).0;
        self.judge(short, scores)
    }

    pub fn judge(&mut self, condition: Condition, scores: &Scores) -> Offer {
        self.planes.match_into(&condition, &mut self.matched);
        let gain = self.terms.gain(scores.within(&self.matched), scores.sums);
        Offer {
            worth: gain - self.terms.price * self.layout.complexity(&condition) as f32,
            condition,
        }
    }

    /// Moves or drops each bound, and chooses each level set anew, given the rest of the rule.
    fn polish(&mut self, mut rule: Condition, scores: &Scores) -> Condition {
        for &own in rule.clone().iter() {
            let (index, lane) = (self.layout.lane_index(own), self.layout.lane(own));
            let as_set = lane.nominal && lane.skipped == 0 && lane.bits <= MOST_LEVELS_IN_A_SET;
            let in_term = |l: Literal| l == own || (as_set && self.layout.lane_index(l) == index);
            if !rule.contains(&own) {
                continue;
            }
            rule.retain(|literal| !in_term(literal));
            self.planes.match_into(&rule, &mut self.matched);
            let mut by_code = [Sums::default(); 128];
            let codes = &self.table.blocks[index / BLOCK];
            bits::ones(&self.matched).for_each(|row| {
                let sums = &mut by_code[codes[row][index % BLOCK] as usize % 128];
                *sums =
                    *sums + Sums { slope: scores.slopes[row], curvature: scores.curvatures[row] };
            });
            let term =
                self.best_term(lane, &by_code[..lane.bits as usize + 2], as_set, scores.sums);
            term.iter().for_each(|&literal| rule.insert(literal));
        }
        self.layout.tighten(&rule)
    }

    /// The literals of one lane, perhaps none, that do best on rows with these sums by code.
    fn best_term(&self, lane: &Lane, by_code: &[Sums], as_set: bool, all: Sums) -> Condition {
        let total = |sums: &[Sums]| sums.iter().fold(Sums::default(), |a, &b| a + b);
        let (missing, present) = (by_code[0], total(&by_code[1..]));
        let worth = |sums: Sums, length: usize| {
            self.terms.gain(sums, all) - self.terms.price * length as f32
        };
        let (mut top, mut best) = (worth(missing + present, 0), Condition::default());
        let mut consider = |bit: u32, zeros: Sums, ones: Sums| {
            for (value, worth) in [(false, worth(zeros, 1)), (true, worth(ones, 1))] {
                if worth > top {
                    (top, best) = (worth, std::iter::once(literal(bit, value)).collect());
                }
            }
        };
        if lane.missing {
            consider(lane.missing_bit(), present, missing);
        }
        let mut ones = Sums::default();
        for bit in (0..lane.bits).rev() {
            // Bounds with no row between them tie, and the middle one leaves the widest margin.
            let empty = |code: u32| by_code[code as usize].curvature == 0.0;
            if !lane.nominal && empty(bit + 2) {
                continue;
            }
            ones = by_code[bit as usize + 2] + if lane.nominal { Sums::default() } else { ones };
            let gap = if lane.nominal {
                0
            } else {
                (1..=bit).rev().take_while(|&b| empty(b + 1)).count()
            };
            consider(lane.first_bit + bit - gap as u32 / 2, present - ones, ones);
        }
        if as_set {
            let sums_of = |level: &Literal| by_code[(bit_of(*level) - lane.first_bit) as usize + 2];
            let mut levels: Vec<Literal> =
                (lane.first_bit..lane.missing_bit()).map(|bit| literal(bit, false)).collect();
            levels.sort_by(|a, b| {
                self.terms.step(sums_of(a)).total_cmp(&self.terms.step(sums_of(b)))
            });
            let mut rest = present;
            for (barred, level) in (1..levels.len().saturating_sub(1)).zip(&levels) {
                rest = rest - sums_of(level);
                let worth = worth(rest, barred.min(levels.len() - barred));
                if worth > top {
                    (top, best) = (worth, levels[..barred].iter().copied().collect());
                }
            }
        }
        best
    }
}
