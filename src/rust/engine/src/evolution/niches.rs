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

    /// Whether such a rule was ever offered.
    pub fn knows(&self, condition: &Condition, action: usize) -> bool {
        self.known.contains(&(condition.clone(), action))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evolution::fixtures::{Table, condition, multiplexer};
    use crate::evolution::operators::cover;
    use crate::runtime::random::stream;

    #[test]
    fn each_row_keeps_its_fittest_rules_as_a_slow_count_would() {
        let table = Table::of_every_state(7, multiplexer);
        let (quality, space, random) = (table.quality(), table.space(), &mut stream(1));
        let (mut niches, mut offered) = (Niches::new(128, &quality), Vec::new());
        let class = |row| usize::from(bits::contains(&table.classes[1], row));
        let best =
            |niches: &Niches<_>| Vec::from_iter((0..128).map(|row| niches.best_fitness(row)));
        for event in 0..150 {
            let row = event * 37 % 128;
            let rule = (cover(&space.state(row), 1 + event % 4, random), class(row), event);
            let matched = table.bitmaps.matches(&rule.0);
            let fitness = quality.fitness(rule.1, quality.measure(rule.1, &matched, &matched));
            let before = best(&niches);
            assert_eq!(
                niches.offer(rule.clone(), &table.bitmaps, &quality),
                best(&niches) != before
            );
            if offered.iter().all(|(own, action, _, _)| (own, *action) != (&rule.0, rule.1)) {
                offered.push((rule.0, rule.1, matched, fitness));
            }
        }
        let mut counts = vec![(0, 0); niches.rules.len()];
        for row in 0..128 {
            let own =
                offered.iter().filter(|own| own.1 == class(row) && bits::contains(&own.2, row));
            let mut expected: Vec<f64> = own.map(|own| own.3).collect();
            expected.sort_by(|a, b| b.total_cmp(a));
            expected.truncate(KEPT);
            let members = niches.members(row).iter().map(|member| member.rule as usize);
            assert_eq!(Vec::from_iter(members.clone().map(|i| niches.rules[i].fitness)), expected);
            assert!((niches.best_fitness(row) - expected[0]).abs() < 1e-4);
            assert_eq!(niches.best_rule(row).unwrap().fitness, expected[0]);
            members.enumerate().for_each(|(rank, i)| {
                counts[i] = (counts[i].0 + 1, counts[i].1 + u32::from(rank == 0))
            });
        }
        assert_eq!(
            Vec::from_iter(niches.rules.iter().map(|own| (own.numerosity, own.led))),
            counts
        );
        assert_eq!(niches.living().count(), counts.iter().filter(|own| own.0 > 0).count());
        assert!(niches.living().count() < niches.rules.len());
    }

    #[test]
    fn one_perfect_rule_solves_its_action_and_useless_rules_are_not_kept() {
        let table = Table::of_every_state(4, |x| x[0]);
        let quality = table.quality();
        let mut niches = Niches::new(16, &quality);
        let mut offer = |pattern, action| {
            let leads = niches.offer((condition(pattern), action, 7), &table.bitmaps, &quality);
            (leads, niches.solved.clone(), niches.rules.len())
        };
        assert_eq!(offer("0###", 1), (false, vec![false, false], 0));
        assert_eq!(offer("####", 1), (true, vec![false, false], 1));
        assert_eq!(offer("11##", 1), (true, vec![false, false], 2));
        assert_eq!(offer("1###", 1), (true, vec![false, true], 3));
        assert_eq!(offer("1###", 1), (false, vec![false, true], 3));
        let expected = Rule { numerosity: 8, ..Rule::evolved(condition("1###"), 1, 7) };
        assert_eq!(niches.rules[2].rule(), expected);
    }

    #[test]
    fn the_shorter_of_two_equal_rules_leads() {
        let rows = [condition("11").to_vec(), condition("00").to_vec()];
        let table =
            Table { width: 2, bitmaps: BitmapIndex::of_literals(2, &rows), classes: vec![vec![1]] };
        let mut niches = Niches::new(2, &table.quality());
        for pattern in ["11", "1#", "#1"] {
            niches.offer((condition(pattern), 0, 0), &table.bitmaps, &table.quality());
        }
        assert_eq!(niches.best_rule(0).unwrap().condition, condition("1#"));
    }
}
