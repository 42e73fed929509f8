//! The running vote on every training row, and each row's surprise: the gradient of its loss.

use crate::data::{dataset::Dataset, examples::Outcome};
use crate::kernels::bits;
use multiversion::multiversion;
use std::hint::black_box;

type Eight = [f32; 8];

/// Odds below this change no vote, and smaller floats are slow.
const FLOOR: f32 = 1e-15;

/// For each eight rows' match bits, a word of ones for each matching row.
static MASKS: [[u32; 8]; 256] = {
    let mut binned = [[0; 8]; 256];
    let mut i = 0;
    while i < 256 * 8 {
        binned[i / 8][i % 8] = ((i / 8) >> (i % 8) & 1) as u32 * u32::MAX;
        i += 1;
    }
    binned
};

/// What the vote should say: a column of probabilities for each class, or one of values.
pub struct Target {
    pub rows: usize,
    pub values: Vec<f32>,
    /// For regression, the mean and spread that `values` are measured in.
    pub units: Option<(f64, f64)>,
}

impl Target {
    pub fn zeros(rows: usize, columns: usize, units: Option<(f64, f64)>) -> Self {
        Self { rows, values: vec![0.0; bits::words(rows) * 64 * columns], units }
    }

    pub fn observed(data: &Dataset) -> Self {
        let mut target = Self::zeros(data.rows(), data.outcome.scores(), None);
        match &data.outcome {
            Outcome::Classes { labels, .. } => {
                (0..data.rows()).for_each(|row| *target.at(row, labels[row] as usize) = 1.0);
            }
            Outcome::Values(values) => {
                let n = values.len() as f64;
                let mean: f64 = values.iter().map(|y| y / n).sum();
                // Scaled first, so that no square overflows.
                let range = values.iter().fold(f64::MIN_POSITIVE, |r, y| r.max((y - mean).abs()));
                let variance = values.iter().map(|y| ((y - mean) / range).powi(2)).sum::<f64>() / n;
                let spread = (range * variance.sqrt()).max(f64::MIN_POSITIVE);
                target
                    .values
                    .iter_mut()
                    .zip(values)
                    .for_each(|(t, y)| *t = ((y - mean) / spread) as f32);
                target.units = Some((mean, spread));
            }
        }
        target
    }

    pub fn stride(&self) -> usize {
        bits::words(self.rows) * 64
    }

    pub fn columns(&self) -> usize {
        self.values.len() / self.stride()
    }

    pub fn at(&mut self, row: usize, column: usize) -> &mut f32 {
        let stride = self.stride();
        &mut self.values[column * stride + row]
    }

    /// What a rule can vote for: a class, or for regression "higher" (0) and "lower" (1).
    pub fn actions(&self) -> usize {
        if self.units.is_some() { 2 } else { self.columns() }
    }

    /// The column that an action moves, and by how much for each unit of weight.
    pub fn effect(&self, action: usize) -> (usize, f64) {
        match self.units {
            Some((_, spread)) => (0, if action == 0 { spread } else { -spread }),
            None => (action, 1.0),
        }
    }
}

/// The first and second derivatives of the fit, summed over some rows.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sums {
    pub gradient: f32,
    pub hessian: f32,
}

impl Sums {
    /// A Newton step. Log loss is no parabola, so `damping` adds hessian for each unit of gradient.
    pub fn step(self, damping: f32, ridge: f32) -> f32 {
        self.gradient / (self.hessian.max(0.0) + damping * self.gradient.abs() + ridge)
    }
}

impl std::ops::Add for Sums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { gradient: self.gradient + other.gradient, hessian: self.hessian + other.hessian }
    }
}

impl std::ops::Sub for Sums {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { gradient: self.gradient - other.gradient, hessian: self.hessian - other.hessian }
    }
}

#[derive(Clone)]
pub struct Scores<'a> {
    pub target: &'a Target,
    pub weights: Vec<f32>,
    /// Each class's exponentiated score, so that no step needs `exp` on a row. Or the fitted value.
    odds: Vec<f32>,
    totals: Vec<f32>,
    /// In the outcome's own units.
    pub baseline: Vec<f64>,
    /// The rest describes the action last passed to `compute_gradients`.
    pub action: usize,
    pub gradients: Vec<f32>,
    pub hessians: Vec<f32>,
    pub sums: Sums,
    /// The sum of the absolute gradients.
    pub surprise: f32,
}

impl<'a> Scores<'a> {
    /// Starts from the scores in `start`, or else from the weighted mean of the target.
    pub fn new(target: &'a Target, mut weights: Vec<f32>, start: Option<&[f64]>) -> Self {
        let stride = target.stride();
        weights.resize(stride, 0.0);
        let total: f64 = weights.iter().map(|&w| f64::from(w)).sum();
        let (mut odds, mut baseline) = (Vec::with_capacity(target.values.len()), Vec::new());
        for column in target.values.chunks(stride) {
            let sum: f64 = column.iter().zip(&weights).map(|(t, w)| f64::from(t * w)).sum();
            let mean = if target.units.is_some() { sum } else { sum + 0.01 } / total.max(1e-9);
            odds.resize(odds.len() + stride, mean as f32);
            baseline
                .push(target.units.map_or(mean.ln(), |(centre, spread)| centre + mean * spread));
        }
        if let Some(start) = start {
            baseline.fill(0.0);
            for (row, scores) in start.chunks(target.columns()).enumerate() {
                let top = scores.iter().copied().fold(f64::MIN, f64::max);
                for (column, score) in scores.iter().enumerate() {
                    let own = target.units.map_or((score - top).exp(), |(c, s)| (score - c) / s);
                    odds[column * stride + row] = own as f32;
                }
            }
        }
        let zeros = vec![0.0; stride];
        let mut scores = Self {
            target,
            weights,
            odds,
            totals: vec![1.0; stride],
            baseline,
            action: 0,
            gradients: zeros.clone(),
            hessians: zeros,
            sums: Sums::default(),
            surprise: 0.0,
        };
        scores.normalise();
        scores
    }

    /// Turns odds into probabilities, which also clears the rounding that builds up in the totals.
    pub fn normalise(&mut self) {
        if self.target.units.is_some() {
            return;
        }
        let stride = self.totals.len();
        self.totals.fill(0.0);
        for column in self.odds.chunks(stride) {
            self.totals.iter_mut().zip(column).for_each(|(total, odds)| *total += odds);
        }
        self.totals.iter_mut().for_each(|total| *total = total.recip());
        for column in self.odds.chunks_mut(stride) {
            column.iter_mut().zip(&self.totals).for_each(|(o, scale)| *o = (*o * scale).max(FLOOR));
        }
        self.totals.fill(1.0);
    }

    /// Each column's probabilities or fitted values, right after `normalise`.
    pub fn fitted(&self) -> std::slice::Chunks<'_, f32> {
        self.odds.chunks(self.totals.len())
    }

    /// Works out every row's gradient and hessian for a vote for `action`.
    pub fn compute_gradients(&mut self, action: usize) {
        self.action = action;
        compute_gradients(self);
    }

    /// The sums over `rows`, for the action faced.
    pub fn within(&self, rows: &[u64]) -> Sums {
        within(rows, &self.gradients, &self.hessians)
    }

    /// Raises the vote for `action` by `inside` on `rows`, and by `outside` elsewhere.
    pub fn shift(&mut self, action: usize, rows: &[u64], inside: f32, outside: f32) {
        let (column, unit) = self.target.effect(action);
        self.baseline[column] += f64::from(outside) * unit;
        let odds = &mut self.odds[column * self.totals.len()..];
        if self.target.units.is_some() {
            let sign = unit.signum() as f32;
            shift::<false>(rows, odds, &mut self.totals, sign * inside, sign * outside);
        } else {
            shift::<true>(rows, odds, &mut self.totals, inside.exp(), outside.exp());
        }
    }

    /// The squared error, and the weight of the right answers, under `weights`.
    pub fn assess(&mut self, weights: &[f32], labels: &[u32]) -> (f64, f64) {
        self.normalise();
        assess(self, weights, labels)
    }
}

#[inline(always)]
fn eights(values: &[f32]) -> &[Eight] {
    values.as_chunks().0
}

#[inline(always)]
fn eights_mut(values: &mut [f32]) -> &mut [Eight] {
    values.as_chunks_mut().0
}

#[inline(always)]
fn each(column: impl FnMut(usize) -> f32) -> Eight {
    std::array::from_fn(column)
}

/// The barrier keeps the compiler from splitting the loop's vector of sums into scalars.
#[inline(always)]
fn total(sums: Eight) -> f32 {
    black_box(sums).iter().sum()
}

/// `max` without the care for NaN, which would cost three instructions.
#[inline(always)]
fn at_least(x: f32, floor: f32) -> f32 {
    if x > floor { x } else { floor }
}

#[multiversion(targets("x86_64+avx2"))]
fn compute_gradients(scores: &mut Scores) {
    let (column, unit) = scores.target.effect(scores.action);
    let (start, sign) = (column * scores.totals.len(), unit.signum() as f32);
    let regression = scores.target.units.is_some();
    let given = eights(&scores.target.values[start..]).iter().zip(eights(&scores.weights));
    let vote = eights(&scores.odds[start..]).iter().zip(eights(&scores.totals));
    let out = eights_mut(&mut scores.gradients).iter_mut().zip(eights_mut(&mut scores.hessians));
    let [mut gradient, mut hessian, mut surprise] = [[0.0f32; 8]; 3];
    for (((&t, &w), (&odds, &total)), (gradients, hessians)) in given.zip(vote).zip(out) {
        let (g, h) = if regression {
            (each(|i| sign * w[i] * (t[i] - odds[i])), w)
        } else {
            let p = each(|i| odds[i] / at_least(total[i], odds[i]));
            (each(|i| w[i] * (t[i] - p[i])), each(|i| w[i] * p[i] * (1.0 - p[i])))
        };
        (*gradients, *hessians) = (g, h);
        gradient = each(|i| gradient[i] + g[i]);
        hessian = each(|i| hessian[i] + h[i]);
        surprise = each(|i| surprise[i] + g[i].abs());
    }
    scores.sums = Sums { gradient: total(gradient), hessian: total(hessian) };
    scores.surprise = total(surprise);
}

#[multiversion(targets("x86_64+avx2"))]
fn within(rows: &[u64], gradients: &[f32], hessians: &[f32]) -> Sums {
    let [mut gradient, mut hessian] = [[0.0f32; 8]; 2];
    let words = gradients.as_chunks::<64>().0.iter().zip(hessians.as_chunks::<64>().0);
    for (&word, (gradients, hessians)) in rows.iter().zip(words).filter(|(word, _)| **word != 0) {
        for (byte, (g, h)) in eights(gradients).iter().zip(eights(hessians)).enumerate() {
            let mask = &MASKS[(word >> (8 * byte)) as usize % 256];
            gradient = each(|i| gradient[i] + f32::from_bits(g[i].to_bits() & mask[i]));
            hessian = each(|i| hessian[i] + f32::from_bits(h[i].to_bits() & mask[i]));
        }
    }
    Sums { gradient: total(gradient), hessian: total(hessian) }
}

#[multiversion(targets("x86_64+avx2"))]
fn shift<const ODDS: bool>(
    rows: &[u64],
    odds: &mut [f32],
    totals: &mut [f32],
    inside: f32,
    outside: f32,
) {
    let words = odds.as_chunks_mut::<64>().0.iter_mut().zip(totals.as_chunks_mut::<64>().0);
    let (outside, difference) = (outside.to_bits(), inside.to_bits() ^ outside.to_bits());
    for (&word, (odds, totals)) in rows.iter().zip(words) {
        for (byte, (odds, totals)) in
            eights_mut(odds).iter_mut().zip(eights_mut(totals)).enumerate()
        {
            // Without the barrier, vectors would run across bytes and not along them.
            black_box(());
            let (mask, old, total) = (&MASKS[(word >> (8 * byte)) as usize % 256], *odds, *totals);
            let step = each(|i| f32::from_bits(outside ^ (difference & mask[i])));
            if ODDS {
                let new = each(|i| at_least(old[i] * step[i], FLOOR));
                (*odds, *totals) = (new, each(|i| at_least(total[i] - old[i], 0.0) + new[i]));
            } else {
                *odds = each(|i| old[i] + step[i]);
            }
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn assess(scores: &Scores, weights: &[f32], labels: &[u32]) -> (f64, f64) {
    let stride = scores.totals.len();
    let (mut errors, mut tops) = (vec![0.0f32; stride], vec![0.0f32; stride]);
    let mut winners = vec![0u32; stride];
    for (class, (fitted, target)) in
        (0..).zip(scores.fitted().zip(scores.target.values.chunks(stride)))
    {
        let rows = errors.iter_mut().zip(&mut tops).zip(&mut winners);
        for (((error, top), winner), (&p, t)) in rows.zip(fitted.iter().zip(target)) {
            *winner = if p > *top { class } else { *winner };
            (*error, *top) = (*error + (t - p) * (t - p), at_least(p, *top));
        }
    }
    let right =
        |(row, &label): (usize, &u32)| f64::from(weights[row] * f32::from(winners[row] == label));
    let error = errors.iter().zip(weights).map(|(error, weight)| f64::from(error * weight)).sum();
    (error, labels.iter().enumerate().map(right).sum())
}
