//! Joins the weighted models of several agents.

use crate::model::stored::Model;

/// The mean of several votes, with the record of the first.
pub fn average(mut models: Vec<Model>) -> Model {
    let (share, mut sum) = (1.0 / models.len() as f64, models.remove(0));
    models.iter().for_each(|model| sum.add(model));
    sum.scale(share);
    sum
}
