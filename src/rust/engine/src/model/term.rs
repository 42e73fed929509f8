//! What a condition asks of one variable, for text, SQL and plots to put in their own words.

use crate::data::condition::{Literal, bit_of, value_of};
use crate::data::encoder::{Encoder, Scale};

#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    pub variable: usize,
    /// The value is above `low` and at most `high`; both are infinite where they say nothing.
    pub low: f64,
    pub high: f64,
    /// The levels, from 1, that the value must be, and those that it must not be.
    pub required: Vec<u32>,
    pub barred: Vec<u32>,
    /// What `is.na` must say.
    pub missing: Option<bool>,
}

impl Term {
    /// Reads one of `Encoder::terms`.
    pub fn new(encoder: &Encoder, literals: &[Literal]) -> Self {
        let mut term = Self {
            variable: encoder.lane(literals[0]).variable,
            low: f64::NEG_INFINITY,
            high: f64::INFINITY,
            required: Vec::new(),
            barred: Vec::new(),
            missing: None,
        };
        for &literal in literals {
            let lane = encoder.lane(literal);
            let place = bit_of(literal) - lane.first_bit;
            match (&encoder.variables[term.variable].scale, value_of(literal)) {
                (_, value) if place == lane.bits => term.missing = Some(value),
                (Scale::Cuts(cuts), true) => term.low = term.low.max(cuts[place as usize]),
                (Scale::Cuts(cuts), false) => term.high = term.high.min(cuts[place as usize]),
                (Scale::Levels(_), true) => term.required.push(lane.skipped + place + 1),
                (Scale::Levels(_), false) => term.barred.push(lane.skipped + place + 1),
            }
        }
        term
    }
}
