//! Rows as bit bitmaps: for each literal, the set of rows that satisfy it. This is the matcher.

use crate::Result;
use crate::data::binned::BinnedMatrix;
use crate::data::condition::{Condition, Literal, literal};
use crate::data::encoder::{BinnedColumn, Encoder};
use crate::kernels::bits::{self, Counts};
use crate::runtime::monitor::{Monitor, try_parallel_map};

#[derive(Debug, Clone)]
pub struct BitmapIndex {
    words: usize,
    all: Vec<u64>,
    sets: Vec<u64>,
}

impl BitmapIndex {
    /// BitmapIndex in which no row satisfies anything yet.
    pub fn empty(width: usize, rows: usize) -> Self {
        let words = bits::words(rows);
        Self { words, all: bits::full(rows), sets: vec![0; 2 * width * words] }
    }

    pub fn new(encoder: &Encoder, binned: &BinnedMatrix, monitor: &Monitor) -> Result<Self> {
        let mut bitmaps = Self::empty(encoder.width(), binned.rows);
        let mut rest = bitmaps.sets.as_mut_slice();
        let parts = encoder.lanes.iter().enumerate().map(|(index, lane)| {
            let sets = rest.split_off_mut(..2 * lane.width() * bitmaps.words);
            (index, lane, sets.expect("the lanes add up to the width"))
        });
        try_parallel_map(parts, |(index, lane, sets)| {
            let codes: Vec<i8> = (0..binned.rows).map(|row| binned.code(row, index)).collect();
            fill(lane, &codes, sets);
            monitor.check()
        })?;
        Ok(bitmaps)
    }

    /// The bitmaps of rows given as their literals.
    pub fn of_literals(width: usize, rows: &[impl AsRef<[Literal]>]) -> Self {
        let mut bitmaps = Self::empty(width, rows.len());
        for (row, literals) in rows.iter().enumerate() {
            for &literal in literals.as_ref() {
                bitmaps.sets[literal as usize * bitmaps.words + row / 64] |= 1 << (row % 64);
            }
        }
        bitmaps
    }

    /// Replaces the bitmaps of one lane, given a code for every row.
    pub fn set_lane(&mut self, lane: &BinnedColumn, codes: &[i8]) {
        let start = literal(lane.first_bit, false) as usize * self.words;
        let sets = &mut self.sets[start..start + 2 * lane.width() * self.words];
        sets.fill(0);
        fill(lane, codes, sets);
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

    /// Drops literals, in the given order, wherever `as_good(without, with)`.
    /// Only the rows of the first `class.len()` words are counted.
    pub fn prune(
        &self,
        order: &[Literal],
        class: &[u64],
        scratch: &mut Vec<u64>,
        as_good: impl Fn(Counts, Counts) -> bool,
    ) -> (Condition, Counts) {
        // The rows that pass each tail of the order, so that a drop costs one count.
        let words = class.len();
        scratch.resize((order.len() + 2) * words, 0);
        let (passed, tails) = scratch.split_at_mut(words);
        passed.copy_from_slice(&self.all[..words]);
        tails[order.len() * words..].copy_from_slice(passed);
        for (i, &literal) in order.iter().enumerate().rev() {
            let (tail, shorter) = tails[i * words..].split_at_mut(words);
            let sources = shorter.iter().zip(self.bitmap(literal));
            tail.iter_mut().zip(sources).for_each(|(word, (a, b))| *word = a & b);
        }
        let mut counts = bits::count_within(passed, tails, class);
        let mut kept = Condition::default();
        for (i, &literal) in order.iter().enumerate() {
            let without = bits::count_within(passed, &tails[(i + 1) * words..], class);
            if as_good(without, counts) {
                counts = without;
            } else {
                bits::intersect(passed, self.bitmap(literal));
                kept.insert(literal);
            }
        }
        (kept, counts)
    }
}

/// Sets the bitmaps of `lane` in `sets`, which starts at zero.
fn fill(lane: &BinnedColumn, codes: &[i8], sets: &mut [u64]) {
    let (words, bits) = (bits::words(codes.len()), lane.bits as usize);
    let mut with_code = [0u64; 128];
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
            ones = with_code[bit + 2] | if lane.nominal { 0 } else { ones };
            set(bit, present & !ones, ones);
        }
        if lane.missing {
            set(bits, present, with_code[0]);
        }
    }
}
