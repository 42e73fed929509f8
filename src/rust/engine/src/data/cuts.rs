//! Chooses where a number column is cut: near its quantiles, on short decimals.

use crate::data::column::Column;
use crate::runtime::random;

/// More values than this move no quantile enough to matter.
const SAMPLE: usize = 8192;

/// How many cuts each column gets. Very large tables get fewer, as each costs two bits a row.
pub fn allowance(rows: usize, columns: usize) -> usize {
    (600_000_000 / rows.saturating_mul(columns).max(1)).clamp(15, 63)
}

/// At most `most` rising cuts, each with values on both sides, and whether a value is missing.
pub fn choose(column: &Column, most: usize) -> (Vec<f64>, bool) {
    let mut values = vec![0.0; column.rows()];
    column.read(0, &mut values);
    let missing = values.iter().fold(false, |any, x| any | x.is_nan());
    values.retain(|x| !x.is_nan());
    let whole = values.iter().all(|&x| x == (x as i64) as f64 || x.is_infinite());
    let mut sorted = thin(values);
    sorted.sort_unstable_by(f64::total_cmp);
    let rises: Vec<usize> = (1..sorted.len()).filter(|&i| sorted[i - 1] < sorted[i]).collect();
    let windows: Vec<(usize, usize)> = if rises.len() <= most {
        rises.iter().map(|&rise| (rise, rise)).collect()
    } else {
        quantile_windows(&rises, sorted.len(), most)
    };
    let cut = |&(first, last): &(usize, usize)| shortest(sorted[first - 1], sorted[last], whole);
    let mut cuts: Vec<f64> = windows.iter().map(cut).filter(|cut| cut.is_finite()).collect();
    cuts.sort_unstable_by(f64::total_cmp);
    cuts.dedup();
    (cuts, missing)
}

/// A sample of a long column that keeps the rare values of a nearly constant one.
fn thin(values: Vec<f64>) -> Vec<f64> {
    if values.len() <= SAMPLE {
        return values;
    }
    let rows = random::sample(values.len(), SAMPLE, &mut random::stream(0));
    let mut kept: Vec<f64> = rows.iter().map(|&row| values[row as usize]).collect();
    let (low, high) = kept.iter().fold((kept[0], kept[0]), |(a, b), &x| (a.min(x), b.max(x)));
    kept.extend(values.iter().filter(|&&x| x < low || x > high).take(SAMPLE / 8));
    kept
}

/// Runs of `rises` around even quantiles. A heavily tied value uses up only one cut.
fn quantile_windows(rises: &[usize], n: usize, most: usize) -> Vec<(usize, usize)> {
    let mut windows = Vec::with_capacity(most);
    let (mut next, mut reached) = (0, 0);
    while windows.len() < most && next < rises.len() {
        let left = most - windows.len();
        // The outer steps are half as long, as rules often isolate a tail.
        let step = (n - reached) as f64 / (left as f64 + if next == 0 { 0.0 } else { 0.5 });
        let aim = reached as f64 + if next == 0 { step / 2.0 } else { step };
        let from = |rank: f64| rises.partition_point(|&rise| (rise as f64) < rank);
        let first = from(aim - step / 3.0).clamp(next, rises.len().saturating_sub(left).max(next));
        let last = from(aim + step / 3.0).saturating_sub(1).clamp(first, rises.len() - 1);
        windows.push((rises[first], rises[last]));
        (next, reached) = (last + 1, (rises[first] + rises[last]) / 2);
    }
    windows
}

/// The decimal with the fewest digits between two values. Whole numbers may be cut on `low`.
fn shortest(low: f64, high: f64, whole: bool) -> f64 {
    if !(high - low).is_finite() {
        return if high.is_finite() { high - high.abs().max(1.0) } else { low };
    }
    let middle = low + (high - low) / 2.0;
    let coarsest = (high - low).log10().ceil() as i32 + 1;
    let on_grid = |exponent: i32| {
        let (unit, fine) = (10f64.powi(exponent.abs()), exponent < 0);
        // Halves round down, so that 3 and 4 are cut at 3.
        let steps = (if fine { middle * unit } else { middle / unit } - 0.5).ceil();
        (if fine { steps / unit } else { steps * unit }) + 0.0
    };
    let between = |exponent: i32| {
        let cut = on_grid(exponent);
        let above = cut > low || (whole && exponent == 0 && cut == low);
        (above && cut < high).then_some(cut)
    };
    (coarsest - 4..=coarsest).rev().find_map(between).unwrap_or(low)
}
