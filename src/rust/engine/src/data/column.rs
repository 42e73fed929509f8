//! A column of the user's data, borrowed, and its byte codes.

use crate::data::encoder::{BinnedColumn, Scale};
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
pub fn encode(column: &Column, scale: &Scale, lane: &BinnedColumn, start: usize, codes: &mut [i8]) {
    const CHUNK: usize = 256;
    let mut values = [0.0; CHUNK];
    for (index, codes) in codes.chunks_mut(CHUNK).enumerate() {
        let values = &mut values[..codes.len()];
        column.read(start + index * CHUNK, values);
        match scale {
            Scale::Cuts(cuts) => match cuts.len() {
                0..2 => rank::<2>(cuts, values, codes),
                2..8 => rank::<8>(cuts, values, codes),
                8..64 => rank::<64>(cuts, values, codes),
                _ => rank::<128>(cuts, values, codes),
            },
            Scale::Levels(_) => {
                let (skipped, bits) = (f64::from(lane.skipped), f64::from(lane.bits));
                for (code, x) in codes.iter_mut().zip(&*values) {
                    let level = x - skipped;
                    let own = if level >= 1.0 && level <= bits { level } else { 0.0 };
                    *code = (own as i8 + 1) * i8::from(!x.is_nan());
                }
            }
        }
    }
}

/// A binary search of fixed length among fewer than `N` cuts, with no branch to mispredict.
#[inline(always)]
fn rank<const N: usize>(cuts: &[f64], values: &[f64], codes: &mut [i8]) {
    let mut padded = [f64::INFINITY; N];
    padded[..cuts.len()].copy_from_slice(cuts);
    for (code, &x) in codes.iter_mut().zip(values) {
        let mut below = 0;
        for step in (0..N.ilog2()).rev() {
            let above = x > padded[(below + (1 << step) - 1) % N];
            below += std::hint::select_unpredictable(above, 1 << step, 0);
        }
        *code = (below as i8 + 1) * i8::from(!x.is_nan());
    }
}
