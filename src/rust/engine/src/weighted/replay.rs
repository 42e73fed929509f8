//! Draws rows in proportion to their surprise, so that the search only has to count them.

use super::scores::Scores;
use crate::bits;
use crate::random::{Random, noise};

/// The rows that want more of the action faced, and those that want less.
#[derive(Debug, Default, Clone)]
pub struct Replay {
    pub wanted: Vec<u32>,
    pub unwanted: Vec<u32>,
}

impl Replay {
    /// Draws about `size` rows; fewer when a few rows hold most of the surprise.
    pub fn draw(&mut self, scores: &Scores, size: f32, random: &mut Random) {
        draw(self, &scores.slopes, scores.surprise / size, random);
    }

    pub fn is_mixed(&self) -> bool {
        !self.wanted.is_empty() && !self.unwanted.is_empty()
    }

    /// Wanted rows for each unwanted one.
    pub fn odds(&self) -> f32 {
        (self.wanted.len() as f32 + 0.5) / (self.unwanted.len() as f32 + 0.5)
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.wanted.clone_from(&other.wanted);
        self.unwanted.clone_from(&other.unwanted);
    }

    /// Keeps the rows that pass, without a branch to mispredict.
    #[inline(always)]
    pub fn retain(&mut self, passes: impl Fn(usize) -> bool) {
        for rows in [&mut self.wanted, &mut self.unwanted] {
            let mut kept = 0;
            for i in 0..rows.len() {
                let row = rows[i];
                rows[kept] = row;
                kept += usize::from(passes(row as usize));
            }
            rows.truncate(kept);
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn draw(replay: &mut Replay, slopes: &[f32], unit: f32, random: &mut Random) {
    let mut drawn = std::mem::take(&mut replay.wanted);
    drawn.clear();
    for (word, slopes) in slopes.as_chunks::<64>().0.iter().enumerate() {
        let noise = noise(random);
        let mut passed = [0u8; 64];
        for i in 0..64 {
            passed[i] = u8::from(slopes[i].abs() > noise[i] * unit);
        }
        // One multiplication gathers eight bytes' low bits.
        let gather =
            |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let set = passed.as_chunks().0.iter().rev().fold(0, |set, bytes| set << 8 | gather(bytes));
        bits::ones_of(set).for_each(|row| drawn.push((word * 64 + row) as u32));
    }
    replay.unwanted.resize(drawn.len(), 0);
    let (mut wanted, mut unwanted) = (0, 0);
    for i in 0..drawn.len() {
        let row = drawn[i];
        (drawn[wanted], replay.unwanted[unwanted]) = (row, row);
        let more = slopes[row as usize] > 0.0;
        (wanted, unwanted) = (wanted + usize::from(more), unwanted + usize::from(!more));
    }
    drawn.truncate(wanted);
    replay.unwanted.truncate(unwanted);
    replay.wanted = drawn;
}
