//! A model that stands on its own: its rules refer to its terms, and not to the bins of a fit.

use super::population::Population;
use super::rule::Rule;
use super::term::{Term, Test};
use crate::data::condition::{Condition, Literal, bit_of};
use crate::data::encoder::{Encoder, Scale};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::mem::discriminant;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub terms: Vec<Term>,
    pub population: Population,
}

impl Model {
    /// Restates rules that were found on the bits of `encoder`.
    pub(crate) fn new(population: Population, encoder: &Encoder) -> Self {
        let is_level = |literal: Literal| {
            let column = encoder.column(literal);
            !matches!(column.scale, Scale::Cuts(_)) && bit_of(literal) != column.missing_bit()
        };
        let mut model = Self { terms: Vec::new(), population };
        let mut places: FxHashMap<Condition, Literal> = FxHashMap::default();
        for rule in &mut model.population.rules {
            let mut condition = Condition::default();
            let mut add = |literals: Condition| {
                condition.insert(*places.entry(literals).or_insert_with_key(|literals| {
                    model.terms.push(Term::of_literals(encoder, literals));
                    model.terms.len() as Literal - 1
                }));
            };
            for own in encoder.by_variable(&rule.condition) {
                let set: Condition = own.iter().copied().filter(|&l| is_level(l)).collect();
                own.iter().filter(|&&l| !is_level(l)).for_each(|&l| add(Condition::from_iter([l])));
                if !set.is_empty() {
                    add(set);
                }
            }
            rule.condition = condition;
        }
        model.bound_slopes();
        model.normalise();
        model
    }

    /// The rules on the bits of `encoder`: exactly, if it has their bounds and levels.
    pub(crate) fn population_on(&self, encoder: &Encoder) -> Population {
        let literals: Vec<_> = self.terms.iter().map(|term| term.literals(encoder)).collect();
        let mut population = self.population.clone();
        for rule in &mut population.rules {
            let own = rule.condition.iter().flat_map(|&term| &literals[term as usize]);
            rule.condition = own.copied().collect();
        }
        population
    }

    pub fn terms_of<'a>(&'a self, rule: &'a Rule) -> impl Iterator<Item = &'a Term> {
        rule.condition.iter().map(|&term| &self.terms[term as usize])
    }

    /// Adds the votes of `other`, which has the same variables and classes.
    pub(crate) fn add(&mut self, other: &Self) {
        let offset = self.terms.len() as Literal;
        let moved = |rule: &Rule| Rule {
            condition: rule.condition.iter().map(|term| term + offset).collect(),
            ..rule.clone()
        };
        self.terms.extend_from_slice(&other.terms);
        self.population.rules.extend(other.population.rules.iter().map(moved));
        let baseline = &mut self.population.baseline;
        baseline.resize(other.population.baseline.len(), 0.0);
        baseline.iter_mut().zip(&other.population.baseline).for_each(|(own, more)| *own += more);
        self.normalise();
    }

    /// Multiplies every score by `factor`.
    pub(crate) fn scale(&mut self, factor: f64) {
        self.population.rules.iter_mut().for_each(|rule| rule.weight *= factor);
        self.population.baseline.iter_mut().for_each(|score| *score *= factor);
    }

    /// Sorts the terms, and drops those that repeat or that no rule uses.
    pub(crate) fn normalise(&mut self) {
        let mut used = vec![false; self.terms.len()];
        let rules = &mut self.population.rules;
        rules.iter().flat_map(|rule| rule.condition.iter()).for_each(|&t| used[t as usize] = true);
        let mut kept: Vec<_> = self.terms.drain(..).enumerate().filter(|(i, _)| used[*i]).collect();
        kept.sort_by(|a, b| a.1.order(&b.1));
        let mut places = vec![0; used.len()];
        for (old, term) in kept {
            if self.terms.last().is_none_or(|last| last.order(&term).is_ne()) {
                self.terms.push(term);
            }
            places[old] = self.terms.len() as Literal - 1;
        }
        for rule in rules {
            rule.condition = rule.condition.iter().map(|&term| places[term as usize]).collect();
        }
    }

    /// Makes each rule with a slope match only past the slope's start, where it adds something.
    pub(crate) fn bound_slopes(&mut self) {
        for rule in &mut self.population.rules {
            let Some(slope) = rule.slope else { continue };
            let (from, rising) = (slope.from, slope.to > slope.from);
            let on_slope = |term: Literal| {
                Some(&self.terms[term as usize]).filter(|term| term.variable == slope.variable)
            };
            rule.condition.retain(|term| match on_slope(term).map(|term| &term.test) {
                Some(&Test::Above(bound)) if rising => bound >= from,
                Some(&Test::AtMost(bound)) if !rising => bound <= from,
                test => test != Some(&Test::Present),
            });
            let test = if rising { Test::Above(from) } else { Test::AtMost(from) };
            let same_side = |term: &Term| discriminant(&term.test) == discriminant(&test);
            if !rule.condition.iter().filter_map(|&term| on_slope(term)).any(same_side) {
                rule.condition.insert(self.terms.len() as Literal);
                self.terms.push(Term::new(slope.variable, test));
            }
        }
    }
}
