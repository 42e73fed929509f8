//! The living rules. Each row keeps its fittest correct rules, and a rule lives while a row keeps it.

use super::fitness::fitness;
use crate::data::condition::Condition;
use crate::data::dataset::Dataset;
use crate::kernels::bits;
use crate::model::rule::Rule;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// Several rules to a row generalise better than one, and give the GA parents to cross.
const KEPT: usize = 4;

#[derive(Clone, Copy)]
pub struct Member {
    pub rule: u32,
    pub fitness: f32,
}

pub struct Niches<'a> {
    data: &'a Dataset<'a>,
    threshold: f64,
    /// Numerosity is the number of rows that keep a rule; 0 marks a dead one.
    pub rules: Vec<Rule>,
    known: FxHashSet<(Condition, usize)>,
    /// Each row's correct set, fittest first.
    sets: Vec<SmallVec<[Member; KEPT]>>,
    /// The sum of every row's best fitness.
    pub total_fitness: f64,
    /// The rows whose best rule makes no mistake.
    pub perfect_rows: usize,
    /// The classes that one perfect rule covers.
    pub solved: Vec<bool>,
}

impl<'a> Niches<'a> {
    pub fn new(data: &'a Dataset<'a>, threshold: f64) -> Self {
        Self {
            data,
            threshold,
            rules: Vec::new(),
            known: FxHashSet::default(),
            sets: vec![SmallVec::new(); data.rows()],
            total_fitness: 0.0,
            perfect_rows: 0,
            solved: data.class_sizes.iter().map(|&size| size == 0).collect(),
        }
    }

    pub fn correct_set(&self, row: usize) -> &[Member] {
        &self.sets[row]
    }

    pub fn best_fitness(&self, row: usize) -> f64 {
        self.sets[row].first().map_or(0.0, |best| f64::from(best.fitness))
    }

    pub fn best_rule(&self, row: usize) -> Option<&Rule> {
        self.sets[row].first().map(|best| &self.rules[best.rule as usize])
    }

    /// Counts a rule and offers it to the rows that it gets right. True if it is now a row's best.
    pub fn offer(&mut self, mut rule: Rule) -> bool {
        if !self.known.insert((rule.condition.clone(), rule.action)) {
            return false;
        }
        let (class, size) = (&self.data.classes[rule.action], self.data.class_sizes[rule.action]);
        let mut rows = self.data.bitmaps.matches(&rule.condition);
        rule.counts = bits::count_within(&rows, &rows, class);
        rule.coverage = f64::from(rule.counts.correct) / f64::from(size.max(1));
        rule.numerosity = 0;
        bits::intersect(&mut rows, class);
        let is_perfect = |rule: &Rule| rule.counts.correct == rule.counts.matched;
        self.solved[rule.action] |= is_perfect(&rule) && rule.counts.correct == size;
        // Shorter rules win ties.
        let length = 1.0 - 1e-6 * rule.condition.len().min(1000) as f64;
        let fitness = (fitness(rule.counts, self.threshold) * length) as f32;
        let (member, mut leads) = (Member { rule: self.rules.len() as u32, fitness }, false);
        for row in bits::ones(&rows) {
            let set = &mut self.sets[row];
            let rank = set.iter().take_while(|other| other.fitness >= fitness).count();
            if rank == KEPT {
                continue;
            }
            if rank == 0 {
                leads = true;
                self.total_fitness += f64::from(fitness);
                self.perfect_rows += usize::from(is_perfect(&rule));
                if let Some(old) = set.first() {
                    self.total_fitness -= f64::from(old.fitness);
                    self.perfect_rows -= usize::from(is_perfect(&self.rules[old.rule as usize]));
                }
            }
            if set.len() == KEPT {
                self.rules[set.remove(KEPT - 1).rule as usize].numerosity -= 1;
            }
            set.insert(rank, member);
            rule.numerosity += 1;
        }
        if rule.numerosity > 0 {
            self.rules.push(rule);
        }
        leads
    }

    /// The living rules that are accurate enough, each with the number of rows whose best it is.
    pub fn survivors(&self) -> Vec<(Rule, u32)> {
        let mut led = vec![0; self.rules.len()];
        self.sets.iter().filter_map(|set| set.first()).for_each(|b| led[b.rule as usize] += 1);
        let lives = |rule: &Rule| rule.numerosity > 0 && rule.counts.accuracy() >= self.threshold;
        self.rules.iter().zip(led).filter(|(r, _)| lives(r)).map(|(r, n)| (r.clone(), n)).collect()
    }
}
