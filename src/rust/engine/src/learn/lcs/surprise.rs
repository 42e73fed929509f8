//! A rule's quality by what it would add to the vote. Each row counts by its surprise: the
//! difference between its class and the vote's probability, which is the gradient of the log loss.

use super::problem::Problem;
use super::vote::Vote;
use crate::data::bitmaps::BitmapIndex;
use crate::data::condition::Literal;
use crate::evolution::quality::Quality;
use crate::kernels::bits;
use crate::runtime::random::Random;
use rand::RngExt;

/// Rows with less surprise are sampled and weighed up to this, which saves most of the work.
const LEAST_SURPRISE: f32 = 0.1;

/// The surprise of a rule's rows that are of its class, and of its other rows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Surprises {
    right: f32,
    wrong: f32,
}

pub struct Surprise<'a> {
    problem: &'a Problem<'a>,
    /// For each class, the sampled rows.
    sampled: Vec<Vec<u64>>,
    /// For each class, the sampled rows that are of it.
    niches: Vec<Vec<u64>>,
    /// For each class, the surprise of every sampled row.
    surprises: Vec<Vec<f32>>,
    penalties: Vec<f64>,
}

impl<'a> Surprise<'a> {
    pub fn new(problem: &'a Problem, vote: &Vote, random: &mut Random) -> Self {
        let (data, labels) = (problem.data, problem.data.outcome.labels());
        let of_class = |class: usize| -> Vec<f32> {
            let surprise = |(row, &label): (usize, &u32)| {
                let p = vote.probability(row, class) as f32;
                let surprise = if label as usize == class { 1.0 - p } else { p };
                let drawn = surprise > LEAST_SURPRISE * random.random::<f32>();
                surprise.max(LEAST_SURPRISE) * f32::from(drawn)
            };
            labels.iter().enumerate().map(surprise).collect()
        };
        let surprises: Vec<_> = (0..data.classes.len()).map(of_class).collect();
        let sampled: Vec<_> =
            surprises.iter().map(|own| bits::collect(own.len(), |row| own[row] > 0.0)).collect();
        let mut niches = sampled.clone();
        niches.iter_mut().zip(&data.classes).for_each(|(rows, class)| bits::intersect(rows, class));
        Self { problem, sampled, niches, surprises, penalties: vote.penalties().to_vec() }
    }

    /// Calls `visit(row, surprise)` on the sampled rows in `a` and `b` that are `right`, or not.
    #[inline(always)]
    fn visit(
        &self,
        (action, right): (usize, bool),
        (a, b): (&[u64], &[u64]),
        mut visit: impl FnMut(usize, f32),
    ) {
        let sides = self.sampled[action].iter().zip(&self.niches[action]);
        let surprises = &self.surprises[action];
        for (word, ((a, b), (sampled, own))) in a.iter().zip(b).zip(sides).enumerate() {
            let side = if right { *own } else { sampled & !own };
            bits::ones_of(a & b & side)
                .for_each(|i| visit(word * 64 + i, surprises[word * 64 + i]));
        }
    }
}

impl Quality for Surprise<'_> {
    type Measure = Surprises;

    fn niches(&self) -> &[Vec<u64>] {
        &self.niches
    }

    fn measure(&self, action: usize, a: &[u64], b: &[u64]) -> Surprises {
        let mut sums = Surprises::default();
        self.visit((action, true), (a, b), |_, surprise| sums.right += surprise);
        self.visit((action, false), (a, b), |_, surprise| sums.wrong += surprise);
        sums
    }

    /// The gain of a Newton step, signed. The hessian is about half the sum of the surprises.
    fn fitness(&self, _: usize, sums: Surprises) -> f64 {
        let gradient = sums.right - sums.wrong;
        f64::from(gradient * gradient.abs() / (sums.right + sums.wrong + 1.0))
    }

    fn is_chance(&self, action: usize, without: Surprises, with: Surprises) -> bool {
        self.fitness(action, with) - self.fitness(action, without) <= self.penalties[action]
    }

    fn served(&self, row: usize, action: usize, fitness: f64) -> f64 {
        (1.0 + fitness / self.penalties[action]) / f64::from(self.surprises[action][row])
    }

    fn measure_each(
        &self,
        action: usize,
        matched: &[u64],
        _: &BitmapIndex,
        literals: &[Literal],
        measures: &mut Vec<Surprises>,
    ) {
        let [right, wrong] = [true, false].map(|right| {
            let mut rows = Vec::new();
            self.visit((action, right), (matched, matched), |row, own| {
                rows.push((row as u32, own))
            });
            self.problem.rows.sums(&rows)
        });
        let sums = |&l: &Literal| Surprises { right: right[l as usize], wrong: wrong[l as usize] };
        measures.extend(literals.iter().map(sums));
    }
}
