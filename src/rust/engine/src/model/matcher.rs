//! Finds the rows that pass each term of a model, straight from the user's columns.

use super::term::{Term, Test};
use crate::Result;
use crate::data::bitmaps::BitmapIndex;
use crate::data::column::Column;
use crate::kernels::rank::rank;
use crate::kernels::transpose::rows_by_term;
use crate::runtime::monitor::Monitor;
use crate::runtime::parallel::try_parallel_map;
use std::ops::Range;

/// Rows whose bitmaps and scores stay in cache while every rule votes on them.
pub const BATCH: usize = 1024;

/// Up to 64 terms of one variable. A value gets a code, and a code a word with a bit for each term:
///
/// ```text
/// terms: x > 2, x > 5, x <= 5      code  0 (NA)   1 (..2]   2 (2..5]   3 (5..)
///                                  word  000      100       101        011
/// ```
struct Lookup {
    variable: usize,
    terms: Range<usize>,
    /// The terms' bounds; `None` for a factor, whose level is its code.
    cuts: Option<Vec<f64>>,
    passed: Vec<u64>,
}

impl Lookup {
    fn new(first: usize, terms: &[Term]) -> Self {
        let mut cuts: Vec<f64> = terms.iter().filter_map(|term| term.test.bound()).collect();
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        let word = |x: f64| terms.iter().rev().fold(0, |w, t| w << 1 | u64::from(t.test.holds(x)));
        let sets = terms.iter().enumerate().filter_map(|(bit, term)| match &term.test {
            Test::In(levels) => Some((bit, levels)),
            _ => None,
        });
        let last_level = sets.clone().map(|(_, set)| set.last().map_or(0, |&l| l as usize)).max();
        let mut passed = vec![word(f64::NAN)];
        if let Some(last) = last_level {
            // One more entry stands for all the later levels.
            passed.resize(last + 2, word(f64::INFINITY));
            sets.for_each(|(bit, set)| set.iter().for_each(|&l| passed[l as usize] |= 1 << bit));
        } else {
            passed.extend(cuts.iter().chain(&[f64::INFINITY]).map(|&x| word(x)));
        }
        let cuts = last_level.is_none().then_some(cuts);
        Self { variable: terms[0].variable, terms: first..first + terms.len(), cuts, passed }
    }

    /// Writes the bitmaps of its terms, each `stride` words apart, for a batch of `rows`.
    fn fill(&self, column: &Column, rows: Range<usize>, sets: &mut [u64], stride: usize) {
        let (values, codes) = (&mut [0.0; BATCH][..rows.len()], &mut [0; BATCH][..rows.len()]);
        column.read(rows.start, values);
        if let Some(cuts) = &self.cuts {
            let ranks = &mut [0; BATCH][..rows.len()];
            rank(cuts, values, ranks);
            codes.iter_mut().zip(&*ranks).for_each(|(code, &rank)| *code = rank as u32);
        } else {
            let last = self.passed.len() as u32 - 1;
            codes.iter_mut().zip(&*values).for_each(|(code, &x)| *code = (x as u32).min(last));
        }
        rows_by_term(&self.passed, codes, |word, by_term| {
            (0..self.terms.len()).for_each(|term| sets[term * stride + word] = by_term[term]);
        });
    }
}

pub struct Matcher {
    terms: usize,
    lookups: Vec<Lookup>,
}

impl Matcher {
    pub fn new(terms: &[Term]) -> Self {
        let (mut lookups, mut first) = (Vec::new(), 0);
        for own in terms.chunk_by(|a, b| a.variable == b.variable).flat_map(|own| own.chunks(64)) {
            lookups.push(Lookup::new(first, own));
            first += own.len();
        }
        Self { terms: terms.len(), lookups }
    }

    /// An index of `rows` whose literals are the terms' places. It reuses `index` if that fits.
    pub fn refill(
        &self,
        index: &mut BitmapIndex,
        columns: &[Column],
        rows: Range<usize>,
        monitor: &Monitor,
    ) -> Result<()> {
        if index.rows() != rows.len() {
            *index = BitmapIndex::empty(self.terms, rows.len());
        }
        let stride = index.all().len();
        let parts = index.parts(self.lookups.iter().map(|lookup| lookup.terms.len()));
        let fill = |(lookup, sets): (&Lookup, &mut [u64])| {
            for batch in batches(rows.clone(), BATCH) {
                let sets = &mut sets[(batch.start - rows.start) / 64..];
                lookup.fill(&columns[lookup.variable], batch, sets, stride);
                monitor.check()?;
            }
            Ok(())
        };
        let mut work = self.lookups.iter().zip(parts);
        if rows.len() > BATCH {
            try_parallel_map(work, fill).map(drop)
        } else {
            work.try_for_each(fill)
        }
    }

    pub fn index(&self, columns: &[Column], rows: usize, monitor: &Monitor) -> Result<BitmapIndex> {
        let mut index = BitmapIndex::empty(self.terms, rows);
        self.refill(&mut index, columns, 0..rows, monitor).map(|()| index)
    }
}

pub fn batches(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(size).map(move |start| start..rows.end.min(start + size))
}
