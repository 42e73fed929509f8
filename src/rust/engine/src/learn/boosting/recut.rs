//! A second look at the cuts of a regression. A step in one variable is hard to place while the
//! others' effects count as noise, and easy once an additive fit has taken them out.

use super::additive;
use super::params::Plan;
use crate::Result;
use crate::data::dataset::{BinningParams, Dataset};
use crate::data::examples::Outcome;
use crate::objective::Objective;
use crate::objective::scores::{Scores, Target};
use crate::runtime::monitor::Monitor;
use crate::search::filter::Filter;

/// What an additive model leaves of each row's outcome.
fn residuals(
    data: &Dataset,
    objective: &dyn Objective,
    plan: &Plan,
    monitor: &Monitor,
) -> Result<Outcome> {
    let target = Target::observed(objective, &data.outcome);
    let mut scores = Scores::new(&target, data.weights.clone());
    additive::fit(data, &Filter::default(), plan, &mut scores, monitor)?;
    scores.compute_gradients(0);
    Ok(Outcome::Values(
        scores.gradients.iter().zip(&data.weights).map(|(g, w)| f64::from(g / w)).collect(),
    ))
}

/// `data` with one more cut in each bin within which the residuals jump.
pub fn recut<'a>(
    data: Dataset<'a>,
    objective: &dyn Objective,
    plan: &Plan,
    params: &BinningParams,
    monitor: &Monitor,
) -> Result<Dataset<'a>> {
    if !objective.is_quadratic() || !additive::is_affordable(&data, objective) {
        return Ok(data);
    }
    let residuals = residuals(&data, objective, plan, monitor)?;
    data.with_more_cuts(&residuals, params, monitor)
}
