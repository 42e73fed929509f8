//! How boldly and how long a boosting works, from the shape of the data alone.

use crate::data::dataset::Dataset;
use crate::evolution::settings::Settings;
use crate::kernels::thresholds::BLOCK;
use crate::model::population::Point;
use crate::search::grow::Effort;

/// The blocks of columns that one step of a search reads.
const BLOCKS: usize = 8;

pub struct BoostingParams {
    pub rate: f32,
    pub ridge: f32,
    pub damping: f32,
    /// The rows in a gradient_sample.
    pub gradient_sample: f32,
    pub effort: Effort,
    /// The least fall in loss that is gain half as many rounds again: a share, plus an amount.
    progress: (f64, f64),
    ample_rules: f64,
}

impl BoostingParams {
    pub fn new(data: &Dataset, settings: &Settings) -> Self {
        let (thousands, columns) = (data.rows() as f32 / 1000.0, data.encoder.columns.len() as f32);
        // On wide data a round sees only some variables, so it commits less and gets more time.
        let seen = ((BLOCKS * BLOCK) as f32 / columns).clamp(0.25, 1.0);
        let (rate, ridge, damping) = if data.is_regression() {
            (0.2, 4.0, 0.0)
        } else {
            (0.42 * thousands.min(8.0).powf(0.15), 2.2 / (thousands / 5.0).max(1.0).powf(0.7), 0.45)
        };
        // Small replays and few variables make rules differ, which small data needs. On large
        // data a search costs less than the passes over all rows, and is better made thorough.
        let gradient_sample = 115.0 * thousands.sqrt() * columns.log(100.0).max(1.0).powi(2);
        let share =
            0.3 * (thousands / 2.0).max(1.0).powf(0.3) * (16.0 / columns.min(512.0)).powf(0.25);
        Self {
            rate: settings.learning_rate.map_or(rate * seen.sqrt(), |rate| rate as f32),
            ridge,
            damping,
            gradient_sample: gradient_sample.max(40.0 * thousands.min(500.0)),
            effort: Effort { share: share.min(1.0), blocks: BLOCKS, depth: 12, margin: 1.03 },
            ample_rules: data.rows().max(15_000) as f64,
            progress: (
                f64::from(0.01 * seen),
                f64::from(0.001 * seen * (20.0 / thousands).min(1.0)),
            ),
        }
    }

    /// Whether the latest stretch of rounds bought too little.
    pub fn has_stalled(&self, curve: &[Point]) -> bool {
        let (now, (share, amount)) = (curve[curve.len() - 1], self.progress);
        // Once rules outnumber the rows, each further one must buy more.
        let share = share * (f64::from(now.rules) / self.ample_rules).max(1.0).powf(1.5);
        let then = curve.iter().rfind(|point| point.step + point.step / 2 + 45 <= now.step);
        then.is_some_and(|then| then.loss - now.loss < share * now.loss + amount)
    }
}
