//! Opens models of format 1, whose rules were lists of bits over cuts kept for each variable.

use super::population::{Population, Stage};
use super::rule::Origin;
use super::stored::Model;
use super::term::{Term, Test};
use crate::data::column::Variable;
use crate::data::condition::{Condition, Literal, bit_of, value_of};
use crate::{Result, ensure};
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OldInput {
    pub name: String,
    pub kind: String,
    pub cuts: Vec<f64>,
    pub levels: Vec<String>,
    pub missing: bool,
}

/// The bits of one variable: one for each cut or level, then perhaps one for `is.na`.
struct Bits<'a> {
    first: usize,
    values: usize,
    cuts: &'a [f64],
    levels: Option<usize>,
}

impl Bits<'_> {
    /// The terms that this variable's `literals` stand for.
    fn terms(&self, variable: usize, literals: &[Literal]) -> Vec<Term> {
        let (mut terms, mut set) = (Vec::new(), None);
        for &literal in literals {
            let (place, value) = (bit_of(literal) as usize - self.first, value_of(literal));
            if place == self.values {
                terms.push(Term::new(variable, if value { Test::Missing } else { Test::Present }));
            } else if let Some(levels) = self.levels {
                // Of two levels, only the second had a bit.
                let own = (place + 1 + levels - self.values) as u32;
                let set: &mut Vec<u32> = set.get_or_insert_with(|| (1..=levels as u32).collect());
                set.retain(|&level| (level == own) == value);
            } else {
                // Cuts lay near even quantiles.
                let below = (place + 1) as f64 / (self.values + 1) as f64;
                let (test, share) = match self.cuts[place] {
                    cut if value => (Test::Above(cut), 1.0 - below),
                    cut => (Test::AtMost(cut), below),
                };
                terms.push(Term { variable, test, share });
            }
        }
        terms.extend(set.map(|levels| Term::new(variable, Test::In(levels))));
        terms
    }
}

/// The same rules in the same order, with the same scores. `kind` is the model's.
pub fn upgrade_conditions(kind: &str, inputs: &[OldInput], old: Population) -> Result<Model> {
    let (mut variables, mut width) = (Vec::new(), 0);
    for input in inputs {
        let (values, levels) = match Variable::of_kind(&input.kind, input.levels.len())? {
            Variable::Levels(levels) => (if levels == 2 { 1 } else { levels }, Some(levels)),
            _ => (input.cuts.len(), None),
        };
        let sound =
            input.cuts.is_sorted_by(|a, b| a < b) && input.cuts.iter().all(|c| c.is_finite());
        ensure(sound, "a variable's cuts are not in order")?;
        variables.push(Bits { first: width, values, cuts: &input.cuts, levels });
        width += values + usize::from(input.missing);
    }
    let owner = |&l: &Literal| variables.partition_point(|v| v.first <= bit_of(l) as usize) - 1;
    let mut model = Model { terms: Vec::new(), population: old };
    let mut places = rustc_hash::FxHashMap::<Condition, std::ops::Range<Literal>>::default();
    for rule in &mut model.population.rules {
        let known = rule.condition.iter().all(|&literal| (bit_of(literal) as usize) < width);
        ensure(known && rule.condition.is_sorted(), "a condition does not fit the variables")?;
        let terms = |own: &[Literal]| {
            let new = || {
                let (variable, first) = (owner(&own[0]), model.terms.len() as Literal);
                model.terms.extend(variables[variable].terms(variable, own));
                first..model.terms.len() as Literal
            };
            places.entry(own.iter().copied().collect()).or_insert_with(new).clone()
        };
        rule.condition =
            rule.condition.chunk_by(|a, b| owner(a) == owner(b)).flat_map(terms).collect();
        // Boosting marked the rules that it took from the GA with round 0.
        if matches!(kind, "states" | "policy") || rule.first_seen == 0 {
            rule.origin = Origin::Evolved;
        }
    }
    let boosted = model.population.curve.iter().rfind(|point| point.stage == Stage::Boosting);
    model.population.held_out_loss = boosted.map(|point| point.loss);
    model.normalise();
    Ok(model)
}
