//! How boldly and how long boosting works, from the shape of the data alone.

use crate::data::dataset::Dataset;
use crate::evolution::settings::Settings;
use crate::kernels::thresholds::BLOCK;
use crate::objective::Objective;
use crate::search::grow::{Effort, NARROW_BLOCKS};

parameters! {
    pub struct BoostingParams {
        /// .
members: usize = 6,
        /// .
        large_members: usize = 4,
        /// .
        large_rows: f32 = 8000.0,
        /// .
        least_folds: usize = 8,
        /// .
        most_folds: usize = 20,
        /// .
        rate: f32 = 0.36,
        /// .
        rate_growth: f32 = 0.1,
        /// .
        ridge: f32 = 2.2,
        /// .
        damping: f32 = 0.55,
        /// .
        regression_rate: f32 = 0.2,
        /// .
        regression_rate_growth: f32 = 0.12,
        /// .
        regression_ridge: f32 = 4.0,
        /// .
        sample_rows: f32 = 160.0,
        /// .
        sample_share: f32 = 0.04,
        /// .
        column_share: f32 = 0.3,
        /// .
        depth: usize = 12,
        /// .
        margin: f32 = 0.01,
        /// .
        least_rise: f32 = 0.0,
        /// .
        slope_share: f32 = 0.25,
        /// .
        least_progress: f64 = 0.005,
        /// .
        least_amount: f64 = 0.0002,
        /// .
        patience: usize = 45,
        /// .
        overshoot: f64 = 0.2,
        /// .
        ample_rules: f64 = 15000.0,
        /// .
        sweeps: usize = 3,
        /// .
        additive_rate: f32 = 0.7,
        /// .
        additive_share: f32 = 1.0,
        /// .
        linear_z: f32 = 2.0,
        /// .
        hinge_z: f32 = 8.0,
        /// .
        knots: usize = 8,
        /// .
        level_ridge: f32 = 1.0,
        /// .
        additive_rows: f32 = 0.0,
        /// .
        additive_every: usize = 2,
        /// .
        regression_damping: f32 = 0.0,
/// .
share_growth: f32 = 0.3,
/// .
sample_growth: f32 = 0.9,
/// .
regression_sample: f32 = 1.0,
        /// .
        amount_power: f64 = 0.0,
        /// .
        robust: f32 = 0.0,
    }
}

/// The parameters as they apply to one table.
pub struct Plan {
    pub params: BoostingParams,
    pub members: usize,
    pub folds: usize,
    pub rate: f32,
    pub ridge: f32,
    pub damping: f32,
    pub sample_rows: f32,
    pub effort: Effort,
    pub slopes: bool,
    /// The least fall in loss that is worth half as many rounds again: a share of the loss now,
    /// plus a share of the loss at the start.
    pub progress: (f64, f64),
    pub ample_rules: f64,
}

impl Plan {
    pub fn new(
        data: &Dataset,
        objective: &dyn Objective,
        settings: &Settings,
        params: BoostingParams,
        slopes: bool,
    ) -> Self {
        let (thousands, columns) = (data.rows() as f32 / 1000.0, data.encoder.columns.len() as f32);
        // On wide data a round sees only some variables, so it commits less and gets more time.
        let seen = ((NARROW_BLOCKS * BLOCK) as f32 / columns).clamp(0.25, 1.0);
        let (rate, ridge, damping) = if objective.is_quadratic() {
            (
                params.regression_rate
                    * thousands.clamp(1.0, 30.0).powf(params.regression_rate_growth),
                params.regression_ridge,
                params.regression_damping,
            )
        } else {
            let rate = params.rate * thousands.min(8.0).powf(params.rate_growth);
            (rate, params.ridge / (thousands / 5.0).max(1.0).powf(0.7), params.damping)
        };
        // Small samples and few variables make rules differ, which small data needs. On large
        // data a search costs less than the passes over all rows, and is better made thorough.
        let sample_rows = if objective.is_quadratic() { params.regression_sample } else { 1.0 }
            * params.sample_rows
            * thousands.powf(params.sample_growth)
            * columns.log(100.0).max(1.0).powi(2);
        let share = params.column_share
            * (thousands / 2.0).max(1.0).powf(params.share_growth)
            * (16.0 / columns.min(512.0)).powf(0.25);
        Self {
            params,
            members: if 1000.0 * thousands > params.large_rows {
                params.large_members
            } else {
                params.members
            }
            .max(1),
            folds: (thousands as usize).max(params.least_folds).min(params.most_folds).max(2),
            rate: settings.learning_rate.map_or(rate * seen.sqrt(), |rate| rate as f32),
            ridge,
            damping,
            sample_rows: sample_rows.min(20_000.0),
            effort: Effort {
                share: share.min(1.0),
                blocks: NARROW_BLOCKS,
                depth: params.depth,
                margin: 1.0 + params.margin,
            },
            slopes,
            ample_rules: params.ample_rules.max(data.rows() as f64),
            progress: (
                params.least_progress * f64::from(seen * (thousands / 50.0).clamp(1.0, 2.0)),
                params.least_amount * f64::from(seen),
            ),
        }
    }
}
