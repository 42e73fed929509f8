//! Encoded training rows with their outcome.

use crate::data::binned::{BinnedMatrix, pick};
use crate::data::bitmaps::BitmapIndex;
use crate::data::column::Column;
use crate::data::encoder::Encoder;
use crate::kernels::bits;
use crate::runtime::limits;
use crate::runtime::monitor::Monitor;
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
    pub fn columns(&self) -> usize {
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
}

/// What travels to a worker: bitmaps are larger, and quick to rebuild.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Examples {
    pub encoder: Encoder,
    pub binned: BinnedMatrix,
    pub outcome: Outcome,
    pub weights: Vec<f32>,
}

impl Examples {
    /// Encodes `columns`. Case weights are scaled to a mean of 1; none means all equal.
    pub fn new(
        encoder: Encoder,
        columns: &[Column],
        outcome: Outcome,
        weights: &[f64],
        monitor: &Monitor,
    ) -> Result<Self> {
        let rows = outcome.rows();
        limits::check(rows, encoder.width(), outcome.columns())?;
        let sound = rows > 0
            && columns.len() == encoder.variables.len()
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
        Ok(Self {
            binned: BinnedMatrix::new(&encoder, columns, rows, monitor)?,
            encoder,
            outcome,
            weights,
        })
    }

    pub fn rows(&self) -> usize {
        self.binned.rows
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        let outcome = match &self.outcome {
            Outcome::Classes { labels, count } => {
                Outcome::Classes { labels: pick(labels, rows), count: *count }
            }
            Outcome::Values(values) => Outcome::Values(pick(values, rows)),
        };
        let (binned, weights) = (self.binned.select(rows), pick(&self.weights, rows));
        Self { encoder: self.encoder.clone(), binned, outcome, weights }
    }
}

#[derive(Debug)]
pub struct Dataset {
    examples: Examples,
    pub bitmaps: BitmapIndex,
    /// The rows of each class. For regression: the rows above the mean, then the rest.
    pub classes: Vec<Vec<u64>>,
    pub class_sizes: Vec<u32>,
}

impl Dataset {
    pub fn new(examples: Examples, monitor: &Monitor) -> Result<Self> {
        let rows = examples.rows();
        let classes = match &examples.outcome {
            Outcome::Classes { labels, count } => {
                let mut classes = vec![vec![0; bits::words(rows)]; *count];
                for (row, &label) in labels.iter().enumerate() {
                    classes[label as usize][row / 64] |= 1 << (row % 64);
                }
                classes
            }
            Outcome::Values(values) => {
                let mean: f64 = values.iter().map(|y| y / rows as f64).sum();
                let side = |high: bool| bits::collect(rows, |row| (values[row] > mean) == high);
                vec![side(true), side(false)]
            }
        };
        let bitmaps = BitmapIndex::new(&examples.encoder, &examples.binned, monitor)?;
        let class_sizes = classes.iter().map(|class| bits::count(class)).collect();
        Ok(Self { examples, bitmaps, classes, class_sizes })
    }

    pub fn is_regression(&self) -> bool {
        matches!(self.outcome, Outcome::Values(_))
    }

    pub fn base_rate(&self, class: usize) -> f64 {
        f64::from(self.class_sizes[class]) / self.rows() as f64
    }
}

impl std::ops::Deref for Dataset {
    type Target = Examples;

    fn deref(&self) -> &Examples {
        &self.examples
    }
}
