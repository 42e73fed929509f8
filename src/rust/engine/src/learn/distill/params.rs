//! The tuning numbers of the page.

use crate::search::refine::RefineParams;

parameters! {
    pub struct DistillParams {
        /// .
        least_penalty: f32 = 0.85,
        /// .
        penalty: f32 = 0.55,
        /// .
        penalty_growth: f32 = 0.75,
        /// .
        regression_penalty: f32 = 0.66,
        /// .
        softmax_penalty: f32 = 1.0,
        /// .
        condition_share: f32 = 0.2,
        /// .
        set_penalty: f32 = 0.35,
        /// .
        ridge: f32 = 0.08,
        /// .
        damping: f32 = 0.2,
        /// .
        depth: usize = 6,
        /// .
        sample_rows: f32 = 400.0,
        /// .
        tries: usize = 6,
        /// .
        variations: usize = 4,
        /// .
        revisions: usize = 2,
        /// .
        crosses: usize = 3000,
        /// .
        cross_weight: f32 = 0.65,
        /// .
        soft_label_weight: f32 = 0.5,
        /// .
        huber: f32 = 8.0,
/// .
regression_soft: f32 = 0.2,
        /// .
        slope_cost: f32 = 1.5,
        /// .
        teacher_members: usize = 2,
        /// .
        teacher_progress: f64 = 0.01,
/// .
teacher_rate: f32 = 1.2,
        /// .
        refine: RefineParams = RefineParams::default(),
    }
}
