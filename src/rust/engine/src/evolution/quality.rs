//! What makes a rule good: the one thing that the Michigan cycle asks of a learner.

use crate::data::bitmaps::BitmapIndex;
use crate::data::condition::Literal;

/// Judges rules by the rows that they match.
///
/// Each row calls for one action: its class, the sign of its gradient, or the move that was made.
/// The rules for that action that match the row are its niche.
pub trait Quality {
    /// What is measured on a rule's rows: counts, sums of gradients, moments of the payoff.
    type Measure: Copy;

    /// For each action, the rows that call for it. No row is in two sets; a row may be in none.
    fn niches(&self) -> &[Vec<u64>];

    /// Measures a rule for `action` that matches the rows that are in both `a` and `b`.
    fn measure(&self, action: usize, a: &[u64], b: &[u64]) -> Self::Measure;

    /// Larger is better. A rule without a fitness above 0 is not kept.
    fn fitness(&self, action: usize, measure: Self::Measure) -> f64;

    /// What local search follows before fitness. It should reward half-built rules.
    fn promise(&self, action: usize, measure: Self::Measure) -> f64 {
        self.fitness(action, measure)
    }

    /// Whether no further literal could make the rule better.
    fn is_perfect(&self, _measure: Self::Measure) -> bool {
        false
    }

    /// Whether the literal that makes the difference `with` and `without` it may owe its gain to
    /// chance. Such a literal is dropped.
    fn is_chance(&self, _action: usize, _without: Self::Measure, _with: Self::Measure) -> bool {
        false
    }

    /// Whether a rule is good enough to be of use. Local search repairs one that is not.
    fn accepts(&self, _measure: Self::Measure) -> bool {
        true
    }

    /// How far a literal brings a rule towards being accepted; 0 if it is no help.
    fn repair(&self, _without: Self::Measure, _with: Self::Measure) -> f64 {
        0.0
    }

    /// How well `row` is served by a best rule of this fitness. The worst served breed most.
    fn served(&self, _row: usize, _action: usize, fitness: f64) -> f64 {
        fitness
    }

    /// Measures the rows of `matched` that satisfy each of `literals`, in their order.
    /// Local search spends its time here, so a quality may have a faster way.
    fn measure_each(
        &self,
        action: usize,
        matched: &[u64],
        bitmaps: &BitmapIndex,
        literals: &[Literal],
        measures: &mut Vec<Self::Measure>,
    ) {
        measures.extend(literals.iter().map(|&l| self.measure(action, matched, bitmaps.bitmap(l))));
    }
}
