//! Adds rules' weights to the scores of the rows that they match.

use multiversion::multiversion;

/// For each byte of match bits, eight words that are all ones where the bit is set. ANDing a
/// weight with them adds it to matching rows and zero to the others, without a branch:
///
/// ```text
/// byte 0b0000_0101  ->  [ones, 0, ones, 0, 0, 0, 0, 0]
/// ```
static MASKS: Aligned = {
    let mut table = [[0; 8]; 256];
    let mut i = 0;
    while i < 256 * 8 {
        table[i / 8][i % 8] = ((i / 8) >> (i % 8) & 1) as u64 * u64::MAX;
        i += 1;
    }
    Aligned(table)
};

/// So that no load crosses a cache line.
#[repr(align(64))]
struct Aligned([[u64; 8]; 256]);

/// `matched` holds a bitmap for each weight. 32 scores stay in registers while all are added.
#[multiversion(targets("x86_64+avx2+bmi2"))]
pub fn add_weights(matched: &[u64], weights: &[f64], scores: &mut [f64]) {
    let words = scores.len() / 64;
    let halves = scores.as_chunks_mut::<8>().0.as_chunks_mut::<4>().0;
    for (half, scores) in halves.iter_mut().enumerate() {
        let mut sums = *scores;
        for (rule, weight) in weights.iter().map(|weight| weight.to_bits()).enumerate() {
            let rows = (matched[rule * words + half / 2] >> (half % 2 * 32)) as u32;
            for (sums, byte) in sums.iter_mut().zip(rows.to_le_bytes()) {
                let mask = &MASKS.0[usize::from(byte)];
                *sums = std::array::from_fn(|i| sums[i] + f64::from_bits(weight & mask[i]));
            }
        }
        *scores = sums;
    }
}

/// How far `x` has gone from `from` towards `to`: 0 before the one, and no further than the other.
/// NaN gives 0.
#[inline(always)]
pub fn ramp(x: f64, from: f64, to: f64) -> f64 {
    let (gone, length) = ((x - from) * (to - from).signum(), (to - from).abs());
    let gone = if gone > 0.0 { gone } else { 0.0 };
    if gone < length { gone } else { length }
}

/// Adds `weight` times the ramp of `values` on the `matched` rows. All are padded to whole words.
#[multiversion(targets("x86_64+avx2"))]
pub fn add_ramp(
    matched: &[u64],
    weight: f64,
    ends: (f64, f64),
    values: &[f64],
    scores: &mut [f64],
) {
    let words = values.as_chunks::<64>().0.iter().zip(scores.as_chunks_mut::<64>().0);
    for (&word, (values, scores)) in matched.iter().zip(words).filter(|(word, _)| **word != 0) {
        let eights = values.as_chunks::<8>().0.iter().zip(scores.as_chunks_mut::<8>().0);
        for (byte, (values, scores)) in word.to_le_bytes().into_iter().zip(eights) {
            // Without the barrier, vectors would run across bytes and not along them.
            std::hint::black_box(());
            let (mask, old) = (&MASKS.0[usize::from(byte)], *scores);
            let vote = |i: usize| (weight * ramp(values[i], ends.0, ends.1)).to_bits();
            *scores = std::array::from_fn(|i| old[i] + f64::from_bits(vote(i) & mask[i]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::bits::contains;
    use crate::runtime::random;
    use crate::testing::uniform;
    use rand::RngExt;

    #[test]
    fn weights_and_ramps_reach_only_their_rows() {
        let random = &mut random::stream(1);
        let matched: Vec<u64> = (0..6).map(|_| random.random()).collect();
        let mut values = uniform(128, random);
        values[5] = f64::NAN;
        let mut scores = vec![1.0; 128];
        add_weights(&matched, &[0.5, -2.0], &mut scores);
        add_ramp(&matched[4..], 3.0, (0.75, 0.25), &values, &mut scores);
        let plain = |row: usize| {
            let per = if row == 5 { 0.0 } else { 0.75 - values[row].clamp(0.25, 0.75) };
            let vote = |rule: usize, weight: f64| {
                if contains(&matched[2 * rule..], row) { weight } else { 0.0 }
            };
            1.0 + vote(0, 0.5) + vote(1, -2.0) + vote(2, 3.0 * per)
        };
        assert_eq!(scores, (0..128).map(plain).collect::<Vec<_>>());
    }
}
