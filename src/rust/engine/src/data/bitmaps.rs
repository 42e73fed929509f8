//! The bitmap index: for each literal, the set of rows that satisfy it.
//!
//! A rule's rows are the AND of its literals' bitmaps, 64 rows to a word:
//!
//! ```text
//! row          0 1 2 3 4 5 6 7
//! age > 40     1 0 1 1 0 1 0 1
//! debt <= 9    1 1 0 1 0 1 1 0
//! both         1 0 0 1 0 1 0 0     a popcount says 3 rows
//! ```

use super::binned::BinnedMatrix;
use super::condition::{Condition, Literal};
use super::encoder::{BinnedColumn, Encoder};
use crate::Result;
use crate::kernels::bits;
use crate::runtime::monitor::Monitor;
use crate::runtime::parallel::try_parallel_map;

#[derive(Debug, Clone)]
pub struct BitmapIndex {
    rows: usize,
    words: usize,
    all: Vec<u64>,
    sets: Vec<u64>,
}

impl BitmapIndex {
    /// An index in which no row satisfies any of its `literals` yet.
    pub fn empty(literals: usize, rows: usize) -> Self {
        let words = bits::words(rows);
        Self { rows, words, all: bits::full(rows), sets: vec![0; literals * words] }
    }

    pub fn new(encoder: &Encoder, binned: &BinnedMatrix, monitor: &Monitor) -> Result<Self> {
        let mut bitmaps = Self::empty(2 * encoder.width(), binned.rows);
        let parts = bitmaps.parts(encoder.columns.iter().map(|column| 2 * column.width()));
        try_parallel_map(parts.enumerate(), |(index, sets)| {
            fill(&encoder.columns[index], &binned.codes(index).collect::<Vec<_>>(), sets);
            monitor.check()
        })?;
        Ok(bitmaps)
    }

    /// The index of rows of `width` bits, given as their literals.
    #[cfg(test)]
    pub fn of_literals(width: usize, rows: &[impl AsRef<[Literal]>]) -> Self {
        let mut bitmaps = Self::empty(2 * width, rows.len());
        for (row, literals) in rows.iter().enumerate() {
            for &literal in literals.as_ref() {
                bitmaps.sets[literal as usize * bitmaps.words + row / 64] |= 1 << (row % 64);
            }
        }
        bitmaps
    }

    /// The bitmaps of consecutive runs of literals, to be filled side by side.
    pub fn parts(
        &mut self,
        literals: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = &mut [u64]> {
        let (mut rest, words) = (self.sets.as_mut_slice(), self.words);
        literals.map_while(move |count| rest.split_off_mut(..count * words))
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn all(&self) -> &[u64] {
        &self.all
    }

    #[inline(always)]
    pub fn bitmap(&self, literal: Literal) -> &[u64] {
        &self.sets[literal as usize * self.words..][..self.words]
    }

    #[inline(always)]
    pub fn match_into(&self, literals: &[Literal], matched: &mut [u64]) {
        if let [word] = matched {
            *word = literals.iter().fold(self.all[0], |word, &l| word & self.bitmap(l)[0]);
        } else {
            matched.copy_from_slice(&self.all);
            literals.iter().for_each(|&literal| bits::intersect(matched, self.bitmap(literal)));
        }
    }

    pub fn matches(&self, literals: &[Literal]) -> Vec<u64> {
        let mut matched = vec![0; self.words];
        self.match_into(literals, &mut matched);
        matched
    }

    /// Drops literals, in the given order, wherever `as_good(without, with)`. `measure(a, b)`
    /// judges the rows that are in both sets. Returns what is left, and its measure.
    pub fn prune<M: Copy>(
        &self,
        order: &[Literal],
        scratch: &mut Vec<u64>,
        measure: impl Fn(&[u64], &[u64]) -> M,
        as_good: impl Fn(M, M) -> bool,
    ) -> (Condition, M) {
        // The rows that pass each tail of the order, so that a drop costs one measure.
        let words = self.words;
        scratch.resize((order.len() + 2) * words, 0);
        let (passed, tails) = scratch.split_at_mut(words);
        passed.copy_from_slice(&self.all);
        tails[order.len() * words..].copy_from_slice(passed);
        for (i, &literal) in order.iter().enumerate().rev() {
            let (tail, shorter) = tails[i * words..].split_at_mut(words);
            let sources = shorter.iter().zip(self.bitmap(literal));
            tail.iter_mut().zip(sources).for_each(|(word, (a, b))| *word = a & b);
        }
        let mut with = measure(passed, &tails[..words]);
        let mut kept = Condition::default();
        for (i, &literal) in order.iter().enumerate() {
            let without = measure(passed, &tails[(i + 1) * words..][..words]);
            if as_good(without, with) {
                with = without;
            } else {
                bits::intersect(passed, self.bitmap(literal));
                kept.insert(literal);
            }
        }
        (kept, with)
    }
}

/// Sets the bitmaps of `column` in `sets`, given every row's code.
fn fill(column: &BinnedColumn, codes: &[i8], sets: &mut [u64]) {
    let (words, bits) = (bits::words(codes.len()), column.bits as usize);
    let (mut with_code, nominal) = ([0u64; 128], column.is_nominal());
    for (word, codes) in codes.chunks(64).enumerate() {
        with_code[..bits + 2].fill(0);
        for (row, &code) in codes.iter().enumerate() {
            with_code[code as usize % 128] |= 1 << row;
        }
        let present = !with_code[0] & u64::MAX >> (64 - codes.len());
        let mut set = |bit: usize, zeros: u64, ones: u64| {
            sets[2 * bit * words + word] = zeros;
            sets[(2 * bit + 1) * words + word] = ones;
        };
        let mut ones = 0;
        for bit in (0..bits).rev() {
            ones = with_code[bit + 2] | if nominal { 0 } else { ones };
            set(bit, present & !ones, ones);
        }
        if column.missing {
            set(bits, present, with_code[0]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::random;
    use crate::testing::{SIZES, condition, index, mixed, rows_of};

    #[test]
    fn matching_tightening_and_pruning_keep_the_rows_of_a_plain_reading() {
        let random = &mut random::stream(1);
        for examples in SIZES.map(mixed) {
            let data = index(&examples);
            for _ in 0..30 {
                let rule = condition(&data, 6, random);
                let rows = rows_of(&data, &rule);
                assert_eq!(bits::ones(&data.bitmaps.matches(&rule)).collect::<Vec<_>>(), rows);
                assert_eq!(rows_of(&data, &data.encoder.tighten(&rule)), rows);
                let count = |a: &[u64], b: &[u64]| bits::count_within(a, b, a).matched as usize;
                let (short, matched) =
                    data.bitmaps.prune(&rule, &mut Vec::new(), count, |a, b| a == b);
                assert_eq!((rows_of(&data, &short), matched), (rows.clone(), rows.len()));
                assert!(
                    short.iter().all(|&own| rows_of(&data, &short.without(own)).len() > rows.len())
                );
            }
        }
    }
}
