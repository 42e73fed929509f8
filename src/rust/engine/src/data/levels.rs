//! Bins the levels of a factor.

use super::encoder::{MOST_BITS, Scale};

/// A code for each of the commonest levels, and one for all the rest.
pub fn nominal(values: &[f64], levels: usize) -> Scale {
    if levels <= 2 {
        // One bit tells two levels apart.
        return Scale::Ranked((1..=levels as i8).collect());
    }
    let mut counts = vec![0u32; levels + 1];
    values.iter().for_each(|&level| counts[(level as usize).min(levels)] += 1);
    let mut order: Vec<usize> = (0..levels).collect();
    order.sort_by_key(|&level| std::cmp::Reverse(counts[level + 1]));
    let mut codes = vec![0; levels];
    for (place, level) in order.into_iter().enumerate() {
        codes[level] = place.min(MOST_BITS - 1) as i8 + 2;
    }
    Scale::Nominal(codes)
}
