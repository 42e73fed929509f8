//! How much of the vote's variation each variable, and each pair of them, takes part in.

use crate::data::encoder::Encoder;
use crate::model::population::Rule;
use std::collections::BTreeMap;

pub struct Importance {
    pub variables: Vec<f64>,
    pub pairs: BTreeMap<(usize, usize), f64>,
}

/// A rule's influence is the spread of its vote over the `rows` it was counted on.
pub fn influence(rule: &Rule, rows: usize) -> f64 {
    let share = (f64::from(rule.counts.matched) / rows.max(1) as f64).min(1.0);
    rule.weight.abs() * (share * (1.0 - share)).sqrt()
}

/// Shares each rule's influence evenly among its variables, and among its pairs of them.
pub fn importance(rules: &[Rule], encoder: &Encoder, rows: usize) -> Importance {
    let mut found =
        Importance { variables: vec![0.0; encoder.variables.len()], pairs: BTreeMap::new() };
    for rule in rules {
        let used: Vec<usize> =
            encoder.terms(&rule.condition).map(|term| encoder.lane(term[0]).variable).collect();
        let (influence, n) = (influence(rule, rows), used.len() as f64);
        for (i, &a) in used.iter().enumerate() {
            found.variables[a] += influence / n;
            for &b in &used[i + 1..] {
                *found.pairs.entry((a, b)).or_default() += influence * 2.0 / (n * (n - 1.0));
            }
        }
    }
    found
}
