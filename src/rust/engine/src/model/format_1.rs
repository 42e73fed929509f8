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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::rule::Rule;
    use crate::runtime::random;
    use crate::{Column, Monitor};
    use rand::RngExt;
    use rand::seq::IndexedRandom;

    fn input(kind: &str, cuts: &[f64], levels: usize, missing: bool) -> OldInput {
        let levels = (0..levels).map(|level| level.to_string()).collect();
        OldInput { name: kind.into(), kind: kind.into(), cuts: cuts.into(), levels, missing }
    }

    fn inputs() -> Vec<OldInput> {
        vec![
            input("number", &[1.0, 2.5, 3.0], 0, true),
            input("number", &[], 0, false),
            input("factor", &[], 4, true),
            input("padded", &[], 2, false),
            input("factor", &[], 1, true),
            input("ordered", &[1.0, 2.0], 3, false),
        ]
    }

    /// A value's bits, as format 1 defines them.
    fn bits(input: &OldInput, x: f64) -> Vec<Option<bool>> {
        let values: Vec<bool> = match (input.kind.as_str(), input.levels.len()) {
            ("factor" | "padded", 2) => vec![x == 2.0],
            ("factor" | "padded", count) => (1..=count).map(|level| x == level as f64).collect(),
            _ => input.cuts.iter().map(|&cut| x > cut).collect(),
        };
        let known = values.into_iter().map(|value| (!x.is_nan()).then_some(value));
        known.chain(input.missing.then_some(Some(x.is_nan()))).collect()
    }

    fn population(rules: Vec<Rule>) -> Population {
        Population { rules, baseline: vec![0.0], ..Population::default() }
    }

    #[test]
    fn any_rule_matches_the_rows_that_its_bits_did() {
        let (inputs, random) = (inputs(), &mut random::stream(1));
        let column = |input: &OldInput| {
            let top = if input.levels.is_empty() { 4 } else { input.levels.len() };
            let values: Vec<f64> = (1..=top).map(|x| x as f64).chain([f64::NAN]).collect();
            Column::Real((0..200).map(|_| *values.choose(random).unwrap()).collect())
        };
        let columns: Vec<Column> = inputs.iter().map(column).collect();
        let state =
            |row| inputs.iter().zip(&columns).flat_map(|(i, c)| bits(i, c.value(row))).collect();
        let states: Vec<Vec<Option<bool>>> = (0..200).map(state).collect();
        let literals = 2 * states[0].len() as Literal;
        let rule = |i: usize| {
            let condition = (0..=i % 4).map(|_| random.random_range(0..literals)).collect();
            Rule::new(condition, 0, (i + 1) as f64, i)
        };
        let old = population((0..500).map(rule).collect());
        let score = |state: &Vec<Option<bool>>| {
            let holds = |&l: &Literal| state[bit_of(l) as usize] == Some(value_of(l));
            old.rules
                .iter()
                .filter(|rule| rule.condition.iter().all(holds))
                .map(|rule| rule.weight)
                .sum()
        };
        let model = upgrade_conditions("regression", &inputs, old.clone()).unwrap();
        let scores = model.predictor().scores(&columns, &Monitor::default()).unwrap();
        assert_eq!(scores, states.iter().map(score).collect::<Vec<f64>>());
        let origins: Vec<Origin> = model.population.rules.iter().map(|rule| rule.origin).collect();
        assert_eq!(origins[..2], [Origin::Evolved, Origin::Greedy]);
    }

    #[test]
    fn a_bit_past_the_last_and_cuts_out_of_order_are_damage() {
        let with =
            |literal| population(vec![Rule::new(Condition::from_iter([literal]), 0, 1.0, 1)]);
        let model = upgrade_conditions("states", &inputs(), with(1)).unwrap();
        assert_eq!(model.terms, [Term { variable: 0, test: Test::Above(1.0), share: 0.75 }]);
        assert_eq!(model.population.rules[0].origin, Origin::Evolved);
        assert!(upgrade_conditions("states", &inputs(), with(27)).is_ok());
        assert!(upgrade_conditions("states", &inputs(), with(28)).is_err());
        assert!(
            upgrade_conditions("states", &[input("number", &[2.0, 1.0], 0, false)], with(0))
                .is_err()
        );
    }
}
