//! Covering on a gradient_sample: adds the literal that best parts positive rows from negative ones, and repeats.
//!
//! Candidate bounds lie between a positive and an negative row, for 32 variables at once.

use super::filter::Filter;
use crate::data::binned::BinnedMatrix;
use crate::data::condition::{Condition, Literal, bit_of, literal, value_of};
use crate::data::encoder::Encoder;
use crate::kernels::thresholds::{BLOCK, Block};
use crate::objective::scores::Scores;
use crate::runtime::random::{Random, noise};
use crate::search::sample::GradientSample;
use rand::RngExt;
use std::array::from_fn;

/// Pairs of rows that suggest bounds at each step; more would not stay in registers.
const PIVOTS: usize = 4;

/// How hard to look.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// The share of columns that each step may choose from.
    pub share: f32,
    /// The most blocks of columns that a step reads.
    pub blocks: usize,
    pub depth: usize,
    /// The factor by which a literal must raise the fitness.
    pub margin: f32,
}

/// What a search needs to know of 32 columns.
struct BlockColumns {
    index: usize,
    bits: Block,
    nominal: Block,
    /// 1 where the column has value bits that may be used, else 0; likewise for its `is.na` bit.
    open: [f32; BLOCK],
    missing: [f32; BLOCK],
    has_gaps: bool,
    binary: bool,
}

/// BinnedColumn `i` of a row passes if `code + shift > bound`, which tests a level or a threshold alike.
#[derive(Clone, Copy)]
struct Test {
    shift: Block,
    bound: Block,
}

const PRESENT: Test = Test { shift: [0; BLOCK], bound: [0; BLOCK] };

pub struct Grower<'a> {
    encoder: &'a Encoder,
    binned: &'a BinnedMatrix,
    blocks: Vec<BlockColumns>,
    /// On wide data, the blocks that won a screen_features, once for each win.
    screened: Vec<u32>,
    calls: usize,
    rows: GradientSample,
}

#[derive(Clone, Copy)]
struct Step<'a> {
    rows: &'a GradientSample,
    /// Wanted rows for each negative one in the whole gradient_sample.
    odds: f32,
    share: f32,
    pivots: [(usize, usize); PIVOTS],
}

impl<'a> Step<'a> {
    fn new(rows: &'a GradientSample, odds: f32, share: f32, random: &mut Random) -> Self {
        let pivots = from_fn(|_| (pick(&rows.positive, random), pick(&rows.negative, random)));
        Self { rows, odds, share, pivots }
    }
}

fn pick(among: &[u32], random: &mut Random) -> usize {
    among[random.random_range(0..among.len() as u32) as usize] as usize
}

impl<'a> Grower<'a> {
    /// `open` says which variables new literals may use.
    pub fn new(encoder: &'a Encoder, binned: &'a BinnedMatrix, filter: &Filter) -> Self {
        let describe = |(index, columns): (usize, &[crate::data::encoder::BinnedColumn])| {
            let column =
                |i: usize| columns.get(i).filter(|column| filter.allows_variable(column.variable));
            let lowest = binned.blocks[index]
                .iter()
                .fold([1; BLOCK], |low: Block, row| from_fn(|i| low[i].min(row[i])));
            (0..BLOCK).any(|i| column(i).is_some()).then(|| BlockColumns {
                index,
                bits: from_fn(|i| column(i).map_or(0, |column| column.bits as i8)),
                nominal: from_fn(|i| {
                    -i8::from(column(i).is_some_and(|column| column.is_nominal()))
                }),
                open: from_fn(|i| f32::from(column(i).is_some_and(|column| column.bits > 0))),
                missing: from_fn(|i| f32::from(column(i).is_some_and(|column| column.missing))),
                has_gaps: lowest[..columns.len()].contains(&0),
                binary: columns.iter().all(|column| column.bits <= 1),
            })
        };
        let blocks = encoder.columns.chunks(BLOCK).enumerate().filter_map(describe).collect();
        Self {
            encoder,
            binned,
            blocks,
            screened: Vec::new(),
            calls: 0,
            rows: GradientSample::default(),
        }
    }

    /// Now and then on wide data, reads every block on many rows to see where rules should look.
    pub fn screen_features(&mut self, scores: &Scores, random: &mut Random) {
        self.calls += 1;
        if self.blocks.len() <= 8 || self.calls % (self.blocks.len() / 64 * 2 + 7) != 1 {
            return;
        }
        self.rows.draw(scores, 1500.0, random);
        if self.rows.is_mixed() {
            let step = Step::new(&self.rows, self.rows.odds(), 1.0, random);
            let value = |columns: &BlockColumns| {
                best_in(columns, &self.binned.blocks[columns.index], &step, noise(random)).0
            };
            let mut ranked: Vec<(f32, u32)> = self.blocks.iter().map(value).zip(0..).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            // The median block stands for chance.
            let chance = ranked[ranked.len() / 2].0.max(1e-3);
            for (value, block) in ranked.into_iter().take(8) {
                let wins = (value / chance - 2.0).clamp(0.0, 8.0) as usize;
                self.screened.extend(std::iter::repeat_n(block, wins));
            }
        }
    }

    /// Specialises `rule` on the rows of `gradient_sample`.
    pub fn grow(
        &mut self,
        mut rule: Condition,
        gradient_sample: &GradientSample,
        effort: &Effort,
        random: &mut Random,
    ) -> Condition {
        self.rows.copy_from(gradient_sample);
        rule.iter().for_each(|&literal| self.narrow(literal));
        let odds = gradient_sample.odds();
        let mut reached =
            fitness(self.rows.positive.len() as f32, self.rows.negative.len() as f32, odds)
                .max(1e-3);
        let mut misses = 0;
        while rule.len() < effort.depth && self.rows.is_mixed() {
            let step = Step::new(&self.rows, odds, effort.share, random);
            let mut best = (reached * effort.margin, None);
            for turn in 0..self.blocks.len().min(effort.blocks) {
                let block = match turn {
                    _ if self.blocks.len() <= effort.blocks => turn,
                    _ if turn % 4 != 0 && !self.screened.is_empty() => pick(&self.screened, random),
                    _ => random.random_range(0..self.blocks.len()),
                };
                let columns = &self.blocks[block];
                let (value, column, bit, side) =
                    best_in(columns, &self.binned.blocks[columns.index], &step, noise(random));
                if value > best.0 {
                    let column = &self.encoder.columns[columns.index * BLOCK + column];
                    best = (value, Some(literal(column.first_bit + bit, side)));
                }
            }
            let (value, Some(literal)) = best else {
                misses += 1;
                // A draw of variables may hold nothing useful, so a first literal gets more tries.
                if !rule.is_empty() || misses > 3 {
                    break;
                }
                continue;
            };
            reached = value;
            rule.insert(literal);
            self.narrow(literal);
        }
        rule
    }

    fn narrow(&mut self, literal: Literal) {
        let index = self.encoder.column_index(literal);
        let (column, codes) = (&self.encoder.columns[index], &self.binned.blocks[index / BLOCK]);
        // Every literal holds on a range of codes, or off one, and a missing code is 0.
        let code = (bit_of(literal) - column.first_bit) as u8 + 2;
        let (low, span, least) = match value_of(literal) {
            missing if bit_of(literal) == column.missing_bit() => {
                (u8::from(!missing), if missing { 0 } else { 127 }, 0)
            }
            true => (code, if column.is_nominal() { 0 } else { 127 }, 1),
            false if column.is_nominal() => (code + 1, 254, 1),
            false => (1, code - 2, 1),
        };
        self.rows.retain(|row| {
            let code = codes[row][index % BLOCK] as u8;
            (code.wrapping_sub(low) <= span) & (code >= least)
        });
    }
}

/// The square of the positive rows' excess, in standard deviations.
#[inline(always)]
fn fitness(positive: f32, negative: f32, odds: f32) -> f32 {
    let excess = positive - odds * negative;
    excess * excess.abs() / (positive + negative + 2.0)
}

#[inline(always)]
fn tally<const N: usize>(codes: &[Block], rows: &[u32], tests: &[Test; N]) -> [[f32; BLOCK]; N] {
    let mut totals = [[0.0; BLOCK]; N];
    for rows in rows.chunks(255) {
        let counts = count_passes(codes, rows, tests);
        for (totals, counts) in totals.iter_mut().zip(&counts) {
            totals.iter_mut().zip(counts).for_each(|(total, &count)| *total += f32::from(count));
        }
    }
    totals
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
#[inline(never)]
fn count_passes<const N: usize>(
    codes: &[Block],
    rows: &[u32],
    tests: &[Test; N],
) -> [[u8; BLOCK]; N] {
    let mut counts = [[0u8; BLOCK]; N];
    for &row in rows {
        let codes = &codes[row as usize];
        for (counts, test) in counts.iter_mut().zip(tests) {
            for i in 0..BLOCK {
                counts[i] = counts[i]
                    .wrapping_add(u8::from(codes[i].wrapping_add(test.shift[i]) > test.bound[i]));
            }
        }
    }
    counts
}

/// Each column's best candidate. Positive floats order as integers, so a candidate's number
/// rides in the low bits of its fitness.
struct Best {
    odds: f32,
    tags: [i32; BLOCK],
}

impl Best {
    /// Judges both sides of a test, given the positive and negative rows that `passed` it.
    #[inline(always)]
    fn judge(
        &mut self,
        pivot: usize,
        passed: [&[f32; BLOCK]; 2],
        among: &[[f32; BLOCK]; 2],
        open: &[f32; BLOCK],
    ) {
        for i in 0..BLOCK {
            let (positive, negative) = (passed[0][i], passed[1][i]);
            let yes = fitness(positive, negative, self.odds) * open[i];
            let no = fitness(among[0][i] - positive, among[1][i] - negative, self.odds) * open[i];
            let number = (pivot << 6 | i) as i32;
            let tags = [(yes.to_bits() & !511) as i32 | 32, (no.to_bits() & !511) as i32];
            self.tags[i] = self.tags[i].max(tags[0].max(tags[1]) | number);
        }
    }
}

/// The fittest literal of a block: its fitness, column, bit within the column, and value.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn best_in(
    columns: &BlockColumns,
    codes: &[Block],
    step: &Step,
    noise: &[f32; 64],
) -> (f32, usize, u32, bool) {
    let (positive, negative) = (&step.rows.positive, &step.rows.negative);
    // Bit `j` of a column is tested by `bits[pivot][column] == j + 1`.
    let mut bits = [[0i8; BLOCK]; PIVOTS];
    let mut tests = [PRESENT; PIVOTS];
    for (pivot, (bits, test)) in bits.iter_mut().zip(&mut tests).enumerate() {
        let (a, b) = (codes[step.pivots[pivot].0], codes[step.pivots[pivot].1]);
        let level = if pivot % 2 == 0 { a } else { b };
        for i in 0..BLOCK {
            let nominal = columns.nominal[i];
            let middle = ((i16::from(a[i]) + i16::from(b[i])) >> 1) as i8;
            bits[i] = ((level[i] - 1) & nominal | middle & !nominal).min(columns.bits[i]).max(1);
            test.shift[i] = (126 - bits[i]) & nominal;
            test.bound[i] = 126 & nominal | bits[i] & !nominal;
        }
    }
    let all = [[positive.len() as f32; BLOCK], [negative.len() as f32; BLOCK]];
    let present = if columns.has_gaps {
        [tally(codes, positive, &[PRESENT])[0], tally(codes, negative, &[PRESENT])[0]]
    } else {
        all
    };
    let chosen: [f32; BLOCK] = from_fn(|i| f32::from(noise[i] < step.share));
    let open: [f32; BLOCK] = from_fn(|i| columns.open[i] * chosen[i]);
    let mut best = Best { odds: step.odds, tags: [0; BLOCK] };
    if columns.binary {
        let passed = [tally(codes, positive, &[tests[0]]), tally(codes, negative, &[tests[0]])];
        best.judge(0, [&passed[0][0], &passed[1][0]], &present, &open);
    } else {
        let passed = [tally(codes, positive, &tests), tally(codes, negative, &tests)];
        for (pivot, (positive, negative)) in passed[0].iter().zip(&passed[1]).enumerate() {
            best.judge(pivot, [positive, negative], &present, &open);
        }
    }
    if columns.has_gaps {
        let open = from_fn(|i| columns.missing[i] * chosen[i]);
        best.judge(PIVOTS, [&present[0], &present[1]], &all, &open);
    }
    let best = best.tags.into_iter().fold(0, i32::max) as usize;
    let (value, column, side) = (f32::from_bits(best as u32 & !511), best % 32, best & 32 != 0);
    match bits.get(best % 512 / 64) {
        Some(bits) => (value, column, bits[column] as u32 - 1, side),
        None => (value, column, columns.bits[column] as u32, !side),
    }
}
