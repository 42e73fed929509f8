//! What a readable model learns from: the training rows and crosses of them, as the whole
//! population votes on them. Its votes are smoother than the labels, so fewer rules fit noise.

use crate::Result;
use crate::data::binned::BinnedMatrix;
use crate::data::bitmaps::BitmapIndex;
use crate::data::dataset::Dataset;
use crate::kernels::bits;
use crate::kernels::thresholds::BLOCK;
use crate::model::tally::Tally;
use crate::objective::scores::Target;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::{self, Random, noise};
use rand::RngExt;

/// More rows than this would not change a page of rules.
const MOST_ROWS: usize = 100_000;

pub struct TransferSet {
    /// The real rows, repeats of them up to a whole word, then the crosses.
    pub binned: BinnedMatrix,
    pub bitmaps: BitmapIndex,
    pub target: Target,
    /// They add up to the number of training rows.
    pub weights: Vec<f32>,
    /// The classes of the real rows.
    pub labels: Vec<u32>,
    pub real_rows: usize,
}

impl TransferSet {
    pub fn new(
        teacher: &crate::Model,
        data: &Dataset,
        observed: &Target,
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut source = random::sample(data.rows(), MOST_ROWS, random);
        let real_rows = source.len();
        let first_cross = bits::words(real_rows) * 64;
        let crosses = (10 * real_rows).min(3000);
        source.extend_from_within(..real_rows.min(first_cross - real_rows));
        source.resize(first_cross, source[0]);
        let order = crate::data::column::pick(&source, &random::shuffled(real_rows, random));
        source.extend(order.iter().cycle().take(crosses));
        let mut binned = data.binned.select(&source);
        (first_cross..binned.rows).for_each(|row| cross(&mut binned, row, real_rows, data, random));
        let bitmaps = BitmapIndex::new(&data.encoder, &binned, monitor)?;

        let teacher = teacher.population_on(&data.encoder);
        let tally =
            Tally::new(&bitmaps, teacher.rules.iter().map(crate::Rule::vote), &teacher.baseline);
        let mut target = Target::zeros(binned.rows, observed.columns(), observed.units);
        let (mut said, crossed_share) =
            (Vec::new(), 0.65 * crosses as f32 / (crosses as f32 + real_rows as f32));
        let mut weights = Vec::with_capacity(binned.rows);
        for (row, &origin) in source.iter().enumerate() {
            said.clear();
            match observed.units {
                Some((centre, spread)) => {
                    said.extend(tally.row(row).map(|score| (score - centre) / spread))
                }
                None => tally.probabilities(row, &mut said),
            }
            // Trust is the teacher's share of a row's target.
            let (trust, share) = match row {
                _ if row < real_rows => (0.2, (1.0 - crossed_share) / real_rows as f32),
                _ if row < first_cross => (1.0, 0.0),
                _ => (1.0, crossed_share / crosses as f32),
            };
            for (column, &said) in said.iter().enumerate() {
                let seen = observed.values[column * observed.stride() + origin as usize];
                *target.at(row, column) = trust * said as f32 + (1.0 - trust) * seen;
            }
            weights.push(share * data.rows() as f32 * data.weights[origin as usize]);
        }
        let labels = data.outcome.labels();
        let labels = source[..real_rows]
            .iter()
            .filter_map(|&row| labels.get(row as usize).copied())
            .collect();
        Ok(Self { binned, bitmaps, target, weights, labels, real_rows })
    }
}

/// Gives `row` some of the variables of the nearest of a few real rows.
fn cross(
    binned: &mut BinnedMatrix,
    row: usize,
    real_rows: usize,
    data: &Dataset,
    random: &mut Random,
) {
    let distance = |&other: &usize| {
        let apart = |block: &Vec<[i8; BLOCK]>| {
            block[row]
                .iter()
                .zip(&block[other])
                .map(|(a, b)| u32::from((*a as u8).abs_diff(*b as u8)))
                .sum::<u32>()
        };
        // Its own original is no mate.
        binned.blocks.iter().map(apart).sum::<u32>().wrapping_sub(1)
    };
    let mates = (0..3).map(|_| random.random_range(0..real_rows));
    let Some(mate) = mates.min_by_key(distance) else { return };
    let mut taken = false;
    for (block, columns) in binned.blocks.iter_mut().zip(data.encoder.columns.chunks(BLOCK)) {
        let (noise, theirs) = (noise(random), block[mate]);
        for (i, column) in columns.iter().enumerate() {
            // A variable's columns move together.
            taken = if column.bits > 0 { noise[i] < 0.5 } else { taken };
            block[row][i] = if taken { theirs[i] } else { block[row][i] };
        }
    }
}
