//! Labelled rows as the user gave them.

use super::column::{Column, Variable, pick};
use crate::runtime::limits;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Classes { labels: Vec<u32>, count: usize },
    Values(Vec<f64>),
}

impl Outcome {
    pub fn rows(&self) -> usize {
        match self {
            Self::Classes { labels, .. } => labels.len(),
            Self::Values(values) => values.len(),
        }
    }

    /// How many scores a row gets.
    pub fn scores(&self) -> usize {
        match self {
            Self::Classes { count, .. } => *count,
            Self::Values(_) => 1,
        }
    }

    /// Each row's class; none for regression.
    pub fn labels(&self) -> &[u32] {
        match self {
            Self::Classes { labels, .. } => labels,
            Self::Values(_) => &[],
        }
    }

    pub(crate) fn select(&self, rows: &[u32]) -> Self {
        match self {
            Self::Classes { labels, count } => {
                Self::Classes { labels: pick(labels, rows), count: *count }
            }
            Self::Values(values) => Self::Values(pick(values, rows)),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Examples<'a> {
    pub(crate) variables: Vec<Variable>,
    pub(crate) columns: Vec<Column<'a>>,
    pub(crate) outcome: Outcome,
    /// In units of independent rows.
    pub(crate) weights: Vec<f32>,
    /// Rows with one number are held out together. Empty if each row stands alone.
    pub(crate) groups: Vec<u32>,
}

impl<'a> Examples<'a> {
    /// Case weights are scaled to a mean of 1; none means all equal.
    pub fn new(
        variables: Vec<Variable>,
        columns: Vec<Column<'a>>,
        outcome: Outcome,
        weights: &[f64],
    ) -> Result<Self> {
        let rows = outcome.rows();
        limits::check(rows, variables.len(), outcome.scores())?;
        let sound = rows > 0
            && columns.len() == variables.len()
            && columns.iter().all(|column| column.rows() == rows)
            && (weights.is_empty() || weights.len() == rows)
            && weights.iter().all(|w| w.is_finite() && *w > 0.0)
            && match &outcome {
                Outcome::Classes { labels, count } => labels.iter().all(|&l| (l as usize) < *count),
                Outcome::Values(values) => values.iter().all(|y| y.is_finite()),
            };
        if !sound {
            return Err(Error::Input("The columns, outcome and weights do not agree.".into()));
        }
        let mean: f64 = weights.iter().map(|w| w / rows as f64).sum();
        let weights =
            (0..rows).map(|i| weights.get(i).map_or(1.0, |w| (w / mean) as f32)).collect();
        Ok(Self { variables, columns, outcome, weights, groups: Vec::new() })
    }

    pub fn rows(&self) -> usize {
        self.outcome.rows()
    }

    /// The number of independent rows that these are worth. Penalties follow it.
    pub fn evidence(&self) -> f64 {
        self.weights.iter().map(|&weight| f64::from(weight)).sum()
    }

    pub(crate) fn select(&self, rows: &[u32]) -> Examples<'static> {
        Examples {
            variables: self.variables.clone(),
            columns: self.columns.iter().map(|column| column.select(rows)).collect(),
            outcome: self.outcome.select(rows),
            weights: pick(&self.weights, rows),
            groups: if self.groups.is_empty() { Vec::new() } else { pick(&self.groups, rows) },
        }
    }
}
