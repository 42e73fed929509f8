//! Passes over a single-precision number for every row, eight rows at a time.
//!
//! Slices are padded to whole words of 64 rows. Sums keep eight partial sums on every processor,
//! so that a seed gives one model everywhere.

use multiversion::multiversion;
use std::array::from_fn;
use std::hint::black_box;

type Eight = [f32; 8];

/// Odds below this change no vote, and smaller floats are slow.
pub const LEAST_ODDS: f32 = 1e-15;

/// For each byte of a bitmap, eight words that are all ones where the bit is set:
///
/// ```text
/// byte 0b0000_0101   ->   [ones, 0, ones, 0, 0, 0, 0, 0]
/// AND eight numbers       [   a, b,    c, d, e, f, g, h]   ->   [a, 0, c, 0, 0, 0, 0, 0]
/// ```
static MASKS: Masks = {
    let mut table = [[0; 8]; 256];
    let mut i = 0;
    while i < 256 * 8 {
        table[i / 8][i % 8] = ((i / 8) >> (i % 8) & 1) as u32 * u32::MAX;
        i += 1;
    }
    Masks(table)
};

/// So that no load crosses a cache line.
#[repr(align(32))]
struct Masks([[u32; 8]; 256]);

#[inline(always)]
fn mask(word: u64, byte: usize) -> &'static [u32; 8] {
    &MASKS.0[(word >> (8 * byte)) as usize % 256]
}

#[inline(always)]
fn masked(x: f32, mask: u32) -> f32 {
    f32::from_bits(x.to_bits() & mask)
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
fn words(values: &[f32]) -> &[[Eight; 8]] {
    eights(values).as_chunks().0
}

#[inline(always)]
fn words_mut(values: &mut [f32]) -> &mut [[Eight; 8]] {
    eights_mut(values).as_chunks_mut().0
}

/// The barrier keeps the compiler from splitting the loop's vector of sums into scalars.
#[inline(always)]
fn total(sums: Eight) -> f32 {
    black_box(sums).iter().sum()
}

/// `max` without the care for NaN, which would cost three instructions. NaN gives `floor`.
#[inline(always)]
pub fn at_least(x: f32, floor: f32) -> f32 {
    if x > floor { x } else { floor }
}

#[inline(always)]
fn at_most(x: f32, ceiling: f32) -> f32 {
    if x < ceiling { x } else { ceiling }
}

/// `exp` to about six digits for `x` within 30 of 0, in plain arithmetic that vectorises.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding this leaves the nearest whole number in a float's low bits.
    const ROUND: f32 = 12_582_912.0;
    let x = at_most(at_least(x, -30.0), 30.0);
    let twos = x * std::f32::consts::LOG2_E + ROUND;
    let rest = x - (twos - ROUND) * std::f32::consts::LN_2;
    let tail = 1.0 / 24.0 + rest * (1.0 / 120.0 + rest * (1.0 / 720.0));
    let small = 1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * tail)));
    f32::from_bits(small.to_bits().wrapping_add(twos.to_bits() << 23))
}

/// Writes `derive(target, fitted, total)` times the weight as each row's gradient and hessian.
/// Returns the sums of the gradients, the hessians and the absolute gradients.
#[multiversion(targets("x86_64+avx2"))]
pub fn derivatives(
    [target, weights, fitted, totals]: [&[f32]; 4],
    [gradients, hessians]: [&mut [f32]; 2],
    derive: impl Fn(f32, f32, f32) -> (f32, f32),
) -> [f32; 3] {
    let given = eights(target).iter().zip(eights(weights));
    let vote = eights(fitted).iter().zip(eights(totals));
    let out = eights_mut(gradients).iter_mut().zip(eights_mut(hessians));
    let [mut gradient, mut hessian, mut size] = [[0.0f32; 8]; 3];
    for (((&t, &w), (&fitted, &total)), (gradients, hessians)) in given.zip(vote).zip(out) {
        let g: Eight = from_fn(|i| w[i] * derive(t[i], fitted[i], total[i]).0);
        let h: Eight = from_fn(|i| w[i] * derive(t[i], fitted[i], total[i]).1);
        (*gradients, *hessians) = (g, h);
        gradient = from_fn(|i| gradient[i] + g[i]);
        hessian = from_fn(|i| hessian[i] + h[i]);
        size = from_fn(|i| size[i] + g[i].abs());
    }
    [total(gradient), total(hessian), total(size)]
}

/// The sum of each of `values` over `rows`.
#[multiversion(targets("x86_64+avx2"))]
pub fn sums_within<const N: usize>(rows: &[u64], values: [&[f32]; N]) -> [f32; N] {
    let values = values.map(|values| &words(values)[..rows.len()]);
    // Two sets of sums, as each addition waits for the one before it.
    let mut sums = [[[0.0f32; 8]; N]; 2];
    for (place, &word) in rows.iter().enumerate().filter(|(_, word)| **word != 0) {
        for byte in 0..8 {
            let mask = mask(word, byte);
            for (sums, values) in sums[byte % 2].iter_mut().zip(&values) {
                *sums = from_fn(|i| sums[i] + masked(values[place][byte][i], mask[i]));
            }
        }
    }
    let [even, odd] = black_box(sums);
    from_fn(|n| total(even[n]) + total(odd[n]))
}

/// A number's way from one value to another, as a share from 0 to 1. A missing number gives 0.
#[derive(Debug, Clone, Copy)]
pub struct Ramp<'a> {
    values: &'a [f32],
    from: f32,
    steepness: f32,
}

impl<'a> Ramp<'a> {
    pub fn new(values: &'a [f32], from: f32, to: f32) -> Self {
        Self { values, from, steepness: (to - from).recip() }
    }

    /// The same ramp on the rows from `first` on.
    pub fn skipping(self, first: usize) -> Self {
        Self { values: &self.values[first..], ..self }
    }

    #[inline(always)]
    pub fn at(&self, x: f32) -> f32 {
        at_most(at_least((x - self.from) * self.steepness, 0.0), 1.0)
    }
}

/// The sum over `rows` of `values` times `ramp`.
#[multiversion(targets("x86_64+avx2"))]
pub fn ramp_dot(rows: &[u64], ramp: Ramp, values: &[f32]) -> f32 {
    let mut sums = [[0.0f32; 8]; 2];
    for ((&word, x), values) in rows.iter().zip(words(ramp.values)).zip(words(values)) {
        for byte in 0..8 {
            let (mask, sums) = (mask(word, byte), &mut sums[byte % 2]);
            *sums = from_fn(|i| sums[i] + masked(ramp.at(x[byte][i]) * values[byte][i], mask[i]));
        }
    }
    let [even, odd] = black_box(sums);
    total(even) + total(odd)
}

/// Writes `values` times `ramp` (or times 1) on `rows`, and 0 elsewhere.
#[multiversion(targets("x86_64+avx2"))]
pub fn restrict(rows: &[u64], ramp: Option<Ramp>, values: &[f32], out: &mut [f32]) {
    for (place, (out, values)) in words_mut(out).iter_mut().zip(words(values)).enumerate() {
        for (byte, (out, &values)) in out.iter_mut().zip(values).enumerate() {
            // Without the barrier, vectors would run across bytes and not along them.
            black_box(());
            let mask = mask(rows[place], byte);
            let mut scaled = values;
            if let Some(ramp) = ramp {
                let x = words(ramp.values)[place][byte];
                scaled = from_fn(|i| ramp.at(x[i]) * values[i]);
            }
            *out = from_fn(|i| masked(scaled[i], mask[i]));
        }
    }
}

/// How a change in a score moves the fitted value that is kept for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Identity,
    /// The value is the score's `exp`, so that a step multiplies and no row needs an `exp`.
    Log,
    /// The same, with a running total of all classes' values.
    Softmax,
}

/// `step` is added under the identity, and is otherwise a factor.
#[inline(always)]
fn apply(link: Link, step: Eight, fitted: &mut Eight, totals: &mut Eight) {
    let (old, total) = (*fitted, *totals);
    if link == Link::Identity {
        *fitted = from_fn(|i| old[i] + step[i]);
        return;
    }
    let new: Eight = from_fn(|i| at_most(at_least(old[i] * step[i], LEAST_ODDS), 1.0 / LEAST_ODDS));
    *fitted = new;
    if link == Link::Softmax {
        *totals = from_fn(|i| at_least(total[i] - old[i], 0.0) + new[i]);
    }
}

/// Calls `$loop` with the link as a constant, so that each link gets a loop of its own.
macro_rules! for_link {
    ($link:expr, $loop:ident($($argument:expr),*)) => {
        match $link {
            Link::Identity => $loop(Link::Identity, $($argument),*),
            Link::Log => $loop(Link::Log, $($argument),*),
            Link::Softmax => $loop(Link::Softmax, $($argument),*),
        }
    };
}

/// Raises the score by `steps[1]` on `rows` and by `steps[0]` elsewhere.
#[multiversion(targets("x86_64+avx2"))]
pub fn shift(link: Link, rows: &[u64], steps: [f32; 2], fitted: &mut [f32], totals: &mut [f32]) {
    #[inline(always)]
    fn run(link: Link, rows: &[u64], steps: [f32; 2], fitted: &mut [f32], totals: &mut [f32]) {
        let [outside, inside] =
            steps.map(|step| if link == Link::Identity { step } else { exp(step) }.to_bits());
        for ((&word, fitted), totals) in rows.iter().zip(words_mut(fitted)).zip(words_mut(totals)) {
            for (byte, (fitted, totals)) in fitted.iter_mut().zip(totals).enumerate() {
                black_box(());
                let mask = mask(word, byte);
                let step = from_fn(|i| f32::from_bits(outside ^ ((inside ^ outside) & mask[i])));
                apply(link, step, fitted, totals);
            }
        }
    }
    for_link!(link, run(rows, steps, fitted, totals));
}

/// Raises each row's score by its own step.
#[multiversion(targets("x86_64+avx2"))]
pub fn shift_each(link: Link, steps: &[f32], fitted: &mut [f32], totals: &mut [f32]) {
    #[inline(always)]
    fn run(link: Link, steps: &[f32], fitted: &mut [f32], totals: &mut [f32]) {
        for ((&steps, fitted), totals) in
            eights(steps).iter().zip(eights_mut(fitted)).zip(eights_mut(totals))
        {
            black_box(());
            let mut step = steps;
            if link != Link::Identity {
                for step in &mut step {
                    *step = exp(*step);
                }
            }
            apply(link, step, fitted, totals);
        }
    }
    for_link!(link, run(steps, fitted, totals));
}

/// Adds `weights[1]` times `ramp` (or times 1) to `steps` on `rows`, and `weights[0]` times it elsewhere.
#[multiversion(targets("x86_64+avx2"))]
pub fn accumulate(rows: &[u64], ramp: Option<Ramp>, weights: [f32; 2], steps: &mut [f32]) {
    let [outside, inside] = weights.map(f32::to_bits);
    for (place, (&word, steps)) in rows.iter().zip(words_mut(steps)).enumerate() {
        for (byte, steps) in steps.iter_mut().enumerate() {
            black_box(());
            let (mask, old) = (mask(word, byte), *steps);
            let weight: Eight =
                from_fn(|i| f32::from_bits(outside ^ ((inside ^ outside) & mask[i])));
            *steps = match ramp {
                None => from_fn(|i| old[i] + weight[i]),
                Some(ramp) => {
                    let x = words(ramp.values)[place][byte];
                    from_fn(|i| old[i] + weight[i] * ramp.at(x[i]))
                }
            };
        }
    }
}

/// The sum of the absolute values.
#[multiversion(targets("x86_64+avx2"))]
pub fn absolute_sum(values: &[f32]) -> f32 {
    total(eights(values).iter().fold([0.0; 8], |sums, x| from_fn(|i| sums[i] + x[i].abs())))
}

#[cfg(test)]
mod tests;
