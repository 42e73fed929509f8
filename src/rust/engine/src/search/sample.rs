//! Draws rows in proportion to their gradients, so that a search only has to count them.

use crate::kernels::draw::draw;
use crate::runtime::random::Random;

/// The rows that want more of an action, and those that want less.
#[derive(Debug, Default, Clone)]
pub struct GradientSample {
    pub positive: Vec<u32>,
    pub negative: Vec<u32>,
}

impl GradientSample {
    /// Draws about `size` rows; fewer when a few rows hold most of the `surprise`, which is the sum
    /// of the absolute gradients.
    pub fn draw(&mut self, gradients: &[f32], surprise: f32, size: f32, random: &mut Random) {
        draw(gradients, surprise / size, random, [&mut self.positive, &mut self.negative]);
    }

    pub fn is_mixed(&self) -> bool {
        !self.positive.is_empty() && !self.negative.is_empty()
    }

    /// Positive rows for each negative one.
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
