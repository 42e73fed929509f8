//! The living rules. Each row keeps its fittest rules, and a rule lives while a row keeps it.

use super::quality::Quality;
use crate::data::bitmaps::BitmapIndex;
use crate::data::condition::Condition;
use crate::kernels::bits;
use crate::model::rule::Rule;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// Several rules to a row generalise better than one, and give the GA parents to cross.
const KEPT: usize = 4;

/// A rule of the population, with what was measured on its rows.
#[derive(Debug, Clone)]
pub struct Classifier<M> {
    pub condition: Condition,
    pub action: usize,
    pub measure: M,
    pub fitness: f64,
    /// The rows that keep it; 0 marks a dead rule.
    pub numerosity: u32,
    /// The rows whose best rule it is.
    pub led: u32,
    /// The GA event that made it.
    pub first_seen: usize,
}

impl<M> Classifier<M> {
    /// The rule for a model, still without its weight and counts.
    pub fn rule(&self) -> Rule {
        let rule = Rule::evolved(self.condition.clone(), self.action, self.first_seen);
        Rule { numerosity: self.numerosity, ..rule }
    }
}

#[derive(Clone, Copy)]
pub struct Member {
    pub rule: u32,
    pub fitness: f32,
}

pub struct Niches<M> {
    pub rules: Vec<Classifier<M>>,
    known: FxHashSet<(Condition, usize)>,
    /// Each row's rules, fittest first.
    sets: Vec<SmallVec<[Member; KEPT]>>,
    /// The actions whose rows one perfect rule covers.
    pub solved: Vec<bool>,
}

impl<M: Copy> Niches<M> {
    pub fn new(rows: usize, quality: &impl Quality) -> Self {
        Self {
            rules: Vec::new(),
            known: FxHashSet::default(),
            sets: vec![SmallVec::new(); rows],
            solved: quality.niches().iter().map(|rows| bits::count(rows) == 0).collect(),
        }
    }

    pub fn members(&self, row: usize) -> &[Member] {
        &self.sets[row]
    }

    pub fn best_fitness(&self, row: usize) -> f64 {
        self.sets[row].first().map_or(0.0, |best| f64::from(best.fitness))
    }

    pub fn best_rule(&self, row: usize) -> Option<&Classifier<M>> {
        self.sets[row].first().map(|best| &self.rules[best.rule as usize])
    }

    pub fn living(&self) -> impl Iterator<Item = &Classifier<M>> {
        self.rules.iter().filter(|rule| rule.numerosity > 0)
    }

    /// Measures a rule and offers it to its rows. True if it is now the best of one.
    pub fn offer(
        &mut self,
        (condition, action, first_seen): (Condition, usize, usize),
        bitmaps: &BitmapIndex,
        quality: &impl Quality<Measure = M>,
    ) -> bool {
        if !self.known.insert((condition.clone(), action)) {
            return false;
        }
        let (mut rows, niche) = (bitmaps.matches(&condition), &quality.niches()[action]);
        let measure = quality.measure(action, &rows, &rows);
        let fitness = quality.fitness(action, measure);
        if fitness <= 0.0 || fitness.is_nan() {
            return false;
        }
        bits::intersect(&mut rows, niche);
        self.solved[action] |= quality.is_perfect(measure) && rows == *niche;
        // Shorter rules win ties.
        let brevity = 1.0 - 1e-6 * condition.len().min(1000) as f64;
        let member = Member { rule: self.rules.len() as u32, fitness: (fitness * brevity) as f32 };
        let (mut numerosity, mut led) = (0, 0);
        for row in bits::ones(&rows) {
            let set = &mut self.sets[row];
            let rank = set.iter().take_while(|other| other.fitness >= member.fitness).count();
            if rank == KEPT {
                continue;
            }
            if rank == 0 {
                led += 1;
                set.first().into_iter().for_each(|old| self.rules[old.rule as usize].led -= 1);
            }
            if set.len() == KEPT {
                self.rules[set.remove(KEPT - 1).rule as usize].numerosity -= 1;
            }
            set.insert(rank, member);
            numerosity += 1;
        }
        if numerosity > 0 {
            let rule =
                Classifier { condition, action, measure, fitness, numerosity, led, first_seen };
            self.rules.push(rule);
        }
        led > 0
    }
}
