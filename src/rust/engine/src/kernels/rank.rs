//! Finds the bin of many values at once.

/// Writes 1 more than the number of `cuts` below each value, or 0 for NaN. At most 126 cuts.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn rank(cuts: &[f64], values: &[f64], codes: &mut [i8]) {
    match cuts.len() {
        0..2 => search::<2>(cuts, values, codes),
        2..8 => search::<8>(cuts, values, codes),
        8..64 => search::<64>(cuts, values, codes),
        _ => search::<128>(cuts, values, codes),
    }
}

/// A binary search of fixed length among fewer than `N` cuts, with no branch to mispredict.
#[inline(always)]
fn search<const N: usize>(cuts: &[f64], values: &[f64], codes: &mut [i8]) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_counting_the_cuts_below() {
        for count in [0, 1, 2, 7, 8, 63, 64, 126] {
            let cuts: Vec<f64> = (0..count).map(f64::from).collect();
            let values: Vec<f64> = (-2..260)
                .map(|half| f64::from(half) / 2.0)
                .chain([f64::NAN, f64::INFINITY, f64::NEG_INFINITY])
                .collect();
            let mut codes = vec![-1; values.len()];
            rank(&cuts, &values, &mut codes);
            let plain = |x: &f64| {
                if x.is_nan() { 0 } else { cuts.iter().filter(|cut| x > cut).count() as i8 + 1 }
            };
            assert_eq!(codes, values.iter().map(plain).collect::<Vec<_>>());
        }
    }
}
