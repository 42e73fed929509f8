//! Draws rows in proportion to their surprise, so that the search only has to count them.

use crate::kernels::bits;
use crate::objective::scores::Scores;
use crate::runtime::random::{Random, noise};

/// The rows that want more of the action faced, and those that want less.
#[derive(Debug, Default, Clone)]
pub struct GradientSample {
    pub positive: Vec<u32>,
    pub negative: Vec<u32>,
}

impl GradientSample {
    /// Draws about `size` rows; fewer when a few rows hold most of the surprise.
    pub fn draw(&mut self, scores: &Scores, size: f32, random: &mut Random) {
        draw(self, &scores.gradients, scores.surprise / size, random);
    }

    pub fn is_mixed(&self) -> bool {
        !self.positive.is_empty() && !self.negative.is_empty()
    }

    /// Wanted rows for each negative one.
    pub fn odds(&self) -> f32 {
        (self.positive.len() as f32 + 0.5) / (self.negative.len() as f32 + 0.5)
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.positive.clone_from(&other.positive);
        self.negative.clone_from(&other.negative);
    }

    /// Keeps the rows that pass, without a branch to mispredict.
    #[inline(always)]
    pub fn retain(&mut self, passes: impl Fn(usize) -> bool) {
        for rows in [&mut self.positive, &mut self.negative] {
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
fn draw(gradient_sample: &mut GradientSample, gradients: &[f32], unit: f32, random: &mut Random) {
    let mut drawn = std::mem::take(&mut gradient_sample.positive);
    drawn.clear();
    for (word, gradients) in gradients.as_chunks::<64>().0.iter().enumerate() {
        let noise = noise(random);
        let mut passed = [0u8; 64];
        for i in 0..64 {
            passed[i] = u8::from(gradients[i].abs() > noise[i] * unit);
        }
        // One multiplication gathers eight bytes' low bits.
        let gather =
            |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let set = passed.as_chunks().0.iter().rev().fold(0, |set, bytes| set << 8 | gather(bytes));
        bits::ones_of(set).for_each(|row| drawn.push((word * 64 + row) as u32));
    }
    gradient_sample.negative.resize(drawn.len(), 0);
    let (mut positive, mut negative) = (0, 0);
    for i in 0..drawn.len() {
        let row = drawn[i];
        (drawn[positive], gradient_sample.negative[negative]) = (row, row);
        let more = gradients[row as usize] > 0.0;
        (positive, negative) = (positive + usize::from(more), negative + usize::from(!more));
    }
    drawn.truncate(positive);
    gradient_sample.negative.truncate(negative);
    gradient_sample.positive = drawn;
}
