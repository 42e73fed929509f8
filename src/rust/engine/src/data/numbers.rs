//! Slopes, and the numbers of a fit's rows in the form that slopes are searched on.

use super::decimals;
use super::encoder::{BinnedColumn, Scale};
use crate::kernels::bits;
use crate::kernels::floats::Ramp;
use crate::kernels::votes::ramp;
use serde::{Deserialize, Serialize};

/// Makes a rule add its weight for each unit that a number lies past `from`, as far as `to`.
/// Beyond `to` the rule adds no more, so no prediction runs away outside the training range.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Slope {
    pub variable: usize,
    pub from: f64,
    pub to: f64,
}

impl Slope {
    /// What the weight is multiplied by where the number is `x`.
    pub fn per(&self, x: f64) -> f64 {
        ramp(x, self.from, self.to)
    }

    pub fn length(&self) -> f64 {
        (self.to - self.from).abs()
    }
}

/// With fewer values than this, steps say all there is to say.
const FEWEST_VALUES_FOR_A_SLOPE: usize = 6;

/// One variable, moved and scaled to about 0 to 1 so that single precision is enough.
#[derive(Debug, Clone)]
pub struct Numbers {
    /// Padded to whole words. NaN is missing.
    pub values: Vec<f32>,
    /// Where a slope may start or end, in the data's units: the least value, the cuts, the greatest.
    pub knots: Vec<f64>,
    /// For each code from 1, the mean of `values` in that bin.
    pub bin_means: Vec<f32>,
    origin: f64,
    unit: f64,
}

impl Numbers {
    pub fn takes_slopes(column: &BinnedColumn) -> bool {
        let Scale::Cuts(cuts) = &column.scale else { return false };
        cuts.len() + 1 >= FEWEST_VALUES_FOR_A_SLOPE && (cuts[cuts.len() - 1] - cuts[0]).is_normal()
    }

    /// `column` must take slopes.
    pub fn new(column: &BinnedColumn, raw: &[f64], codes: impl Iterator<Item = i8>) -> Self {
        let Scale::Cuts(cuts) = &column.scale else { unreachable!("only numbers take slopes") };
        let (first, last) = (cuts[0], cuts[cuts.len() - 1]);
        // No slope reaches further past the outer cuts than they are apart, so that a stray value
        // has little leverage.
        let (origin, unit) = (first, last - first);
        let (low, high) =
            raw.iter().fold((first, last), |(low, high), &x| (low.min(x), high.max(x)));
        let [low, high] = [(low.max(first - unit), first), (high.min(last + unit), last)]
            .map(|(end, cut)| if end == cut { end } else { decimals::beyond(end, cut) });
        let knots = [&[low.min(first)], cuts.as_slice(), &[high.max(last)]].concat();
        let mut values: Vec<f32> = raw
            .iter()
            .map(|x| ((x.clamp(low.min(first), high.max(last)) - origin) / unit) as f32)
            .collect();
        let mut bins = vec![(0.0, 0.0); 128];
        for (&x, code) in values.iter().zip(codes) {
            let bin = &mut bins[code as usize % 128];
            *bin = (bin.0 + f64::from(x), bin.1 + 1.0);
        }
        let mean = |(&(sum, count), knot): (&(f64, f64), &f64)| {
            (if count > 0.0 { sum / count } else { (knot - origin) / unit }) as f32
        };
        let bin_means = bins[1..].iter().zip(&knots[1..]).map(mean).collect();
        values.resize(bits::words(raw.len()) * 64, f32::NAN);
        Self { values, knots, bin_means, origin, unit }
    }

    pub fn scaled(&self, x: f64) -> f32 {
        ((x - self.origin) / self.unit) as f32
    }

    /// Rises from 0 at `from` to 1 at `to`, which are in the data's units.
    pub fn ramp(&self, from: f64, to: f64) -> Ramp<'_> {
        Ramp::new(&self.values, self.scaled(from), self.scaled(to))
    }
}
