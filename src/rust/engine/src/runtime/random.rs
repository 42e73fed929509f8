//! Seeded random streams.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use std::sync::LazyLock;

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

pub fn stream(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

/// An independent stream, so that threads never share one.
pub fn fork(random: &mut Random) -> Random {
    stream(random.random())
}

pub fn shuffled(n: usize, random: &mut Random) -> Vec<u32> {
    let mut order: Vec<u32> = (0..n as u32).collect();
    order.shuffle(random);
    order
}

/// At most `most` of `n` rows, in row order.
pub fn sample(n: usize, most: usize, random: &mut Random) -> Vec<u32> {
    let drawn = rand::seq::index::sample(random, n, most.min(n));
    let mut rows: Vec<u32> = drawn.iter().map(|row| row as u32).collect();
    rows.sort_unstable();
    rows
}

const OFFSETS: usize = 2048;

static NOISE: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let mut random = stream(0);
    let even = shuffled(OFFSETS, &mut random).into_iter().cycle().take(OFFSETS + 64);
    even.map(|i| (i as f32 + random.random::<f32>()) / OFFSETS as f32).collect()
});

/// 64 uniform numbers for the price of one: a window on a fixed binned.
#[inline(always)]
pub fn noise(random: &mut Random) -> &'static [f32; 64] {
    let offset = random.random::<u32>() as usize % OFFSETS;
    NOISE[offset..].first_chunk().expect("the binned overhangs every offset")
}
