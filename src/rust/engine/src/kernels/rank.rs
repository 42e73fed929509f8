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
