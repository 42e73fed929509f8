//! The vote: a class scores its baseline plus what its matching rules add.

use super::rule::Vote;
use crate::data::bitmaps::BitmapIndex;
use crate::data::column::Column;
use crate::kernels::bits;
use crate::kernels::votes::{add_ramp, add_weights};

/// Scores this close are equal, so that the order of a sum cannot decide a class.
const TIE: f64 = 5e-10;

/// The scores of some rows, a padded column for each class.
pub struct Tally {
    pub rows: usize,
    scores: Vec<f64>,
}

impl Tally {
    /// Adds the votes that have no slope, in their order, so that SQL and R give the same sums.
    pub fn new<'a>(
        bitmaps: &BitmapIndex,
        votes: impl Iterator<Item = Vote<'a>>,
        baseline: &[f64],
    ) -> Self {
        let stride = bitmaps.all().len() * 64;
        let mut scores = Vec::with_capacity(baseline.len() * stride);
        baseline.iter().for_each(|&score| scores.resize(scores.len() + stride, score));
        cast(bitmaps, votes.filter(|vote| vote.slope.is_none()), &mut scores);
        Self { rows: bitmaps.rows(), scores }
    }

    /// Adds the votes that have a slope. These rows are those of `columns` from `first_row` on.
    pub fn add_slopes<'a>(
        &mut self,
        bitmaps: &BitmapIndex,
        votes: impl Iterator<Item = Vote<'a>>,
        columns: &[Column],
        first_row: usize,
    ) {
        let stride = bitmaps.all().len() * 64;
        let (mut matched, mut values, mut read) = (bitmaps.all().to_vec(), vec![0.0; stride], None);
        for (vote, slope) in votes.filter_map(|vote| Some((vote, vote.slope?))) {
            if read.replace(slope.variable) != Some(slope.variable) {
                columns[slope.variable].read(first_row, &mut values[..self.rows]);
            }
            bitmaps.match_into(vote.literals, &mut matched);
            let scores = &mut self.scores[vote.action * stride..][..stride];
            add_ramp(&matched, vote.weight, (slope.from, slope.to), &values, scores);
        }
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f64> + Clone {
        self.scores[row..].iter().copied().step_by(bits::words(self.rows) * 64)
    }

    /// The first class with the top score, that score, and whether another class ties with it.
    pub fn winner(&self, row: usize) -> (usize, f64, bool) {
        let start = (0, f64::NEG_INFINITY, false);
        self.row(row).enumerate().fold(start, |(best, top, tied), (class, score)| {
            if score > top + TIE {
                (class, score, false)
            } else {
                (best, top, tied || score >= top - TIE)
            }
        })
    }

    /// Appends a row's softmax.
    pub fn probabilities(&self, row: usize, out: &mut Vec<f64>) {
        let (top, start) = (self.winner(row).1, out.len());
        out.extend(self.row(row).map(|score| (score - top).exp()));
        let total: f64 = out[start..].iter().sum();
        out[start..].iter_mut().for_each(|odds| *odds /= total);
    }
}

/// Votes for one action that follow one another are matched first, and then added together.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn cast<'a>(bitmaps: &BitmapIndex, votes: impl Iterator<Item = Vote<'a>>, scores: &mut [f64]) {
    const RUN: usize = 32;
    let words = bitmaps.all().len();
    let (mut matched, mut weights, mut count) = (vec![0; RUN * words], [0.0; RUN], 0);
    let mut votes = votes.peekable();
    while let Some(vote) = votes.next() {
        let rows = &mut matched[count * words..][..words];
        bitmaps.match_into(vote.literals, rows);
        weights[count] = vote.weight;
        count += usize::from(rows.iter().any(|&word| word != 0));
        if count == RUN || (count > 0 && votes.peek().is_none_or(|next| next.action != vote.action))
        {
            let scores = &mut scores[vote.action * words * 64..][..words * 64];
            add_weights(&matched, &weights[..count], scores);
            count = 0;
        }
    }
}
