//! The vote: a class scores its baseline plus the weights of its matching rules.

use crate::Result;
use crate::data::bitmaps::BitmapIndex;
use crate::data::column::{Column, encode};
use crate::data::condition::Literal;
use crate::data::dataset::{Dataset, Outcome};
use crate::data::encoder::Encoder;
use crate::kernels::bits;
use crate::model::population::Population;
use crate::runtime::monitor::{Monitor, parallel_map, try_parallel_map};
use std::ops::Range;

#[derive(Debug, Clone, Copy)]
pub struct Vote<'a> {
    pub literals: &'a [Literal],
    pub action: usize,
    pub weight: f64,
}

/// Scores this close are equal, so that the order of a sum cannot decide a class.
const TIE: f64 = 5e-10;

/// The scores of some rows, a padded column for each class.
pub struct Tally {
    pub rows: usize,
    scores: Vec<f64>,
}

impl Tally {
    /// Weights are added in rule order, so that SQL and plain R give the same sums.
    pub fn new<'a>(
        bitmaps: &BitmapIndex,
        votes: impl Iterator<Item = Vote<'a>>,
        baseline: &[f64],
    ) -> Self {
        let (rows, stride) = (bits::count(bitmaps.all()) as usize, bitmaps.all().len() * 64);
        let mut scores = Vec::with_capacity(baseline.len() * stride);
        baseline.iter().for_each(|&score| scores.resize(scores.len() + stride, score));
        cast(bitmaps, votes, &mut scores);
        Self { rows, scores }
    }

    /// The same, with a thread for each class.
    pub fn of(population: &Population, bitmaps: &BitmapIndex, monitor: &Monitor) -> Result<Self> {
        let mut tally = Self::new(bitmaps, std::iter::empty(), &population.baseline);
        parallel_map(
            tally.scores.chunks_mut(bitmaps.all().len().max(1) * 64).enumerate(),
            |(class, column)| {
                let own = population.rules.iter().filter(|rule| rule.action == class);
                let own = own.take_while(|_| monitor.check().is_ok());
                cast(bitmaps, own.map(|rule| Vote { action: 0, ..rule.vote() }), column);
            },
        );
        monitor.check().map(|()| tally)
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

/// For each eight rows' match bits, a word of ones for each row that takes a weight.
static TAKERS: Aligned = {
    let mut binned = [[0; 8]; 256];
    let mut i = 0;
    while i < 256 * 8 {
        binned[i / 8][i % 8] = ((i / 8) >> (i % 8) & 1) as u64 * u64::MAX;
        i += 1;
    }
    Aligned(binned)
};

/// So that no load crosses a cache line.
#[repr(align(64))]
struct Aligned([[u64; 8]; 256]);

/// Votes for one action that follow one another are added together, with the scores in registers.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn cast<'a>(bitmaps: &BitmapIndex, votes: impl Iterator<Item = Vote<'a>>, scores: &mut [f64]) {
    const RUN: usize = 32;
    let words = bitmaps.all().len();
    let (mut matched, mut weights, mut count) = (vec![0; RUN * words], [0; RUN], 0);
    let mut votes = votes.peekable();
    while let Some(vote) = votes.next() {
        let rows = &mut matched[count * words..][..words];
        bitmaps.match_into(vote.literals, rows);
        weights[count] = vote.weight.to_bits();
        count += usize::from(rows.iter().any(|&word| word != 0));
        if count == RUN || (count > 0 && votes.peek().is_none_or(|next| next.action != vote.action))
        {
            add(&matched, &weights[..count], &mut scores[vote.action * words * 64..][..words * 64]);
            count = 0;
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi2"))]
fn add(matched: &[u64], weights: &[u64], scores: &mut [f64]) {
    let words = scores.len() / 64;
    for (half, scores) in
        scores.as_chunks_mut::<8>().0.as_chunks_mut::<4>().0.iter_mut().enumerate()
    {
        let mut sums = *scores;
        for (rule, weight) in weights.iter().enumerate() {
            let rows = (matched[rule * words + half / 2] >> (half % 2 * 32)) as u32;
            for (sums, byte) in sums.iter_mut().zip(rows.to_le_bytes()) {
                let takers = &TAKERS.0[usize::from(byte)];
                *sums = std::array::from_fn(|i| sums[i] + f64::from_bits(weight & takers[i]));
            }
        }
        *scores = sums;
    }
}

/// Encodes new rows in batches that fit in cache, and maps `read(first_row, bitmaps)` over them.
/// Only the lanes of `literals` are encoded.
pub fn scan<T: Send>(
    encoder: &Encoder,
    columns: &[Column],
    rows: usize,
    literals: &[Literal],
    monitor: &Monitor,
    read: impl Fn(usize, &BitmapIndex) -> T + Sync + Send,
) -> Result<Vec<T>> {
    const BATCH: usize = 1024;
    const SHARE: usize = 16 * BATCH;
    let mut used = vec![false; encoder.lanes.len()];
    literals.iter().for_each(|&literal| used[encoder.lane_index(literal)] = true);
    let pieces = |rows: Range<usize>, size: usize| {
        rows.clone().step_by(size).map(move |start| start..rows.end.min(start + size))
    };
    let shares = try_parallel_map(pieces(0..rows, SHARE), |share| {
        let (mut bitmaps, mut codes) = (BitmapIndex::empty(0, 0), Vec::new());
        let batch = |batch: Range<usize>| {
            if batch.len() != codes.len() {
                (bitmaps, codes) =
                    (BitmapIndex::empty(encoder.width(), batch.len()), vec![0; batch.len()]);
            }
            for (lane, _) in encoder.lanes.iter().zip(&used).filter(|(_, used)| **used) {
                let scale = &encoder.variables[lane.variable].scale;
                encode(&columns[lane.variable], scale, lane, batch.start, &mut codes);
                bitmaps.set_lane(lane, &codes);
            }
            monitor.check().map(|()| read(batch.start, &bitmaps))
        };
        pieces(share, BATCH).map(batch).collect::<Result<Vec<T>>>()
    })?;
    Ok(shares.into_iter().flatten().collect())
}

/// Weighted accuracy, or the negated mean squared error. A tie counts as wrong.
pub fn merit(population: &Population, data: &Dataset, monitor: &Monitor) -> Result<f64> {
    let tally = Tally::of(population, &data.bitmaps, monitor)?;
    let merit = |row: usize| match (&data.outcome, tally.winner(row)) {
        (Outcome::Values(values), (_, fitted, _)) => -(values[row] - fitted).powi(2),
        (Outcome::Classes { labels, .. }, (class, _, tied)) => {
            f64::from(!tied && class == labels[row] as usize)
        }
    };
    let rows = data.weights.iter().enumerate();
    Ok(rows.map(|(row, &weight)| f64::from(weight) * merit(row)).sum::<f64>() / data.rows() as f64)
}
