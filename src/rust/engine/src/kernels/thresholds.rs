//! Counts the rows that pass a test, for 32 binned columns at once.
//!
//! A row's codes are one vector of bytes. One addition and one signed comparison test a threshold
//! and a level alike, as the addition wraps every code above the level round to negative:
//!
//! ```text
//!                    shift  bound | code 0   1   2   3   4    5
//! threshold, bit 2     0      3   |     no  no  no  no  yes  yes
//! level,     bit 2   123    126   |    123 124 125 126  127 -128     only code 4 passes
//! ```

use std::array::from_fn;

pub const BLOCK: usize = 32;
pub type Block = [i8; BLOCK];

/// Column `i` of a row passes if `code + shift[i] > bound[i]`.
#[derive(Clone, Copy)]
pub struct Test {
    shift: Block,
    bound: Block,
}

impl Test {
    /// Passes every code but that of a missing value.
    pub const PRESENT: Self = Self { shift: [0; BLOCK], bound: [0; BLOCK] };

    /// Tests bit `places[i] - 1` of each column. `nominal[i]` is all ones for levels, or else 0.
    #[inline(always)]
    pub fn new(places: &Block, nominal: &Block) -> Self {
        Self {
            shift: from_fn(|i| (126 - places[i]) & nominal[i]),
            bound: from_fn(|i| 126 & nominal[i] | places[i] & !nominal[i]),
        }
    }
}

/// For each test and column, how many of `rows` pass.
#[inline(always)]
pub fn count<const N: usize>(
    codes: &[Block],
    rows: &[u32],
    tests: &[Test; N],
) -> [[f32; BLOCK]; N] {
    let mut totals = [[0.0; BLOCK]; N];
    // A byte counts no further.
    for rows in rows.chunks(255) {
        let counts = count_in_bytes(codes, rows, tests);
        for (totals, counts) in totals.iter_mut().zip(&counts) {
            totals.iter_mut().zip(counts).for_each(|(total, &count)| *total += f32::from(count));
        }
    }
    totals
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
#[inline(never)]
fn count_in_bytes<const N: usize>(
    codes: &[Block],
    rows: &[u32],
    tests: &[Test; N],
) -> [[u8; BLOCK]; N] {
    let mut counts = [[0u8; BLOCK]; N];
    for &row in rows {
        let codes = &codes[row as usize];
        for (counts, test) in counts.iter_mut().zip(tests) {
            for i in 0..BLOCK {
                let passes = codes[i].wrapping_add(test.shift[i]) > test.bound[i];
                counts[i] = counts[i].wrapping_add(u8::from(passes));
            }
        }
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::random;
    use rand::RngExt;

    #[test]
    fn counts_thresholds_and_levels_as_a_loop_does() {
        let random = &mut random::stream(1);
        let codes: Vec<Block> =
            (0..700).map(|_| from_fn(|i| random.random_range(0..=[4, 127][i / 16]))).collect();
        let places: Block = from_fn(|i| random.random_range(1..=[3, 126][i / 16]));
        let nominal: Block = from_fn(|i| -i8::from(i % 2 == 0));
        let rows: Vec<u32> = (50..700).collect();
        let [passed, present] =
            count(&codes, &rows, &[Test::new(&places, &nominal), Test::PRESENT]);
        for i in 0..BLOCK {
            let own = codes[50..].iter().map(|row| row[i]);
            let passes =
                |&code: &i8| if i % 2 == 0 { code == places[i] + 1 } else { code > places[i] };
            assert_eq!(passed[i] as usize, own.clone().filter(passes).count());
            assert_eq!(present[i] as usize, own.filter(|&code| code > 0).count());
        }
    }
}
