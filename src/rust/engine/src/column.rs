//! A column of the user's data, borrowed, and its byte codes.

use crate::layout::{Lane, Scale};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy)]
pub enum Column<'a> {
    /// NaN is missing.
    Real(&'a [f64]),
    /// Whole numbers, or level numbers from 1. `i32::MIN` is missing.
    Whole(&'a [i32]),
    /// One position of checked states.
    State(&'a [&'a [u8]], usize),
}

impl<'a> Column<'a> {
    /// A column for each position of `states`, which must all be `width` of `0`, `1` or `_`.
    pub fn of_states(states: &'a [&'a [u8]], width: usize) -> Result<Vec<Self>> {
        for (row, state) in states.iter().enumerate() {
            let sound = state.iter().fold(true, |all, &c| all & (c | 1 == b'1' || c == b'_'));
            let fault = match state.len() {
                _ if !sound => "has characters other than 0 and 1".into(),
                found if found != width => format!("has {found} bits where {width} are expected"),
                _ => continue,
            };
            return Err(Error::Input(format!("`state` in row {} {fault}.", row + 1)));
        }
        Ok((0..width).map(|position| Self::State(states, position)).collect())
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Real(values) => values.len(),
            Self::Whole(values) => values.len(),
            Self::State(states, _) => states.len(),
        }
    }

    /// Writes the values from row `start` on, with NaN for missing ones.
    #[inline(always)]
    pub fn read(&self, start: usize, out: &mut [f64]) {
        let rows = start..start + out.len();
        match *self {
            Self::Real(values) => out.copy_from_slice(&values[rows]),
            Self::Whole(values) => {
                for (out, &x) in out.iter_mut().zip(&values[rows]) {
                    *out = if x == i32::MIN { f64::NAN } else { f64::from(x) };
                }
            }
            Self::State(states, position) => {
                for (out, state) in out.iter_mut().zip(&states[rows]) {
                    let c = state[position];
                    *out = if c == b'_' { f64::NAN } else { f64::from(c & 1) };
                }
            }
        }
    }
}

/// Writes the codes that `lane` gives to the rows from `start` on.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn encode(column: &Column, scale: &Scale, lane: &Lane, start: usize, codes: &mut [i8]) {
    let mut values = [0.0; 32];
    for (index, codes) in codes.chunks_mut(32).enumerate() {
        column.read(start + index * 32, &mut values[..codes.len()]);
        let mut found = [1i64; 32];
        match scale {
            Scale::Cuts(cuts) => {
                for cut in cuts {
                    found.iter_mut().zip(&values).for_each(|(n, x)| *n += i64::from(x > cut));
                }
            }
            Scale::Levels(_) => {
                for (code, x) in found.iter_mut().zip(&values[..codes.len()]) {
                    let level = (*x as i64).saturating_sub(i64::from(lane.skipped));
                    *code += if (1..=i64::from(lane.bits)).contains(&level) { level } else { 0 };
                }
            }
        }
        for ((code, found), x) in codes.iter_mut().zip(found).zip(values) {
            *code = if x.is_nan() { 0 } else { found as i8 };
        }
    }
}
