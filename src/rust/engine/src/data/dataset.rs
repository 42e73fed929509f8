//! Examples with the index that a fit searches.

use super::binned::BinnedMatrix;
use super::bitmaps::BitmapIndex;
use super::column::Variable;
use super::encoder::{BinnedColumn, Encoder, Scale};
use super::examples::{Examples, Outcome};
use super::{cuts, levels};
use crate::Result;
use crate::kernels::bits;
use crate::runtime::limits;
use crate::runtime::monitor::Monitor;
use crate::runtime::parallel::try_parallel_map;

parameters! {
    /// How finely a fit bins its variables.
    pub struct BinningParams {
        /// Cuts at quantiles of a number. More make thresholds no better, and the index larger.
        quantile_cuts: usize = 63,
    }
}

#[derive(Debug)]
pub struct Dataset<'a> {
    pub examples: &'a Examples<'a>,
    pub encoder: Encoder,
    pub binned: BinnedMatrix,
    pub bitmaps: BitmapIndex,
    /// The rows of each class. For regression: the rows above the mean, then the rest.
    pub classes: Vec<Vec<u64>>,
    pub class_sizes: Vec<u32>,
}

impl<'a> Dataset<'a> {
    /// Chooses bins for `examples`, and indexes them.
    pub fn new(examples: &'a Examples, params: &BinningParams, monitor: &Monitor) -> Result<Self> {
        let most =
            cuts::allowance(examples.rows(), examples.columns.len()).min(params.quantile_cuts);
        let columns = try_parallel_map(examples.columns.iter().enumerate(), |(index, column)| {
            monitor.check()?;
            let variable = examples.variables[index];
            if variable == Variable::Bit {
                return Ok(BinnedColumn::new(index, Scale::Cuts(vec![0.0]), false));
            }
            let values = column.values();
            let scale = match variable {
                Variable::Levels(count) => levels::nominal(&values, count),
                _ => Scale::Cuts(cuts::choose(column, most).0),
            };
            Ok(BinnedColumn::new(index, scale, values.iter().any(|x| x.is_nan())))
        })?;
        Self::with_encoder(examples, Encoder::new(columns), monitor)
    }

    pub fn with_encoder(
        examples: &'a Examples,
        encoder: Encoder,
        monitor: &Monitor,
    ) -> Result<Self> {
        limits::check(examples.rows(), encoder.width(), 0)?;
        let binned = BinnedMatrix::new(&encoder, &examples.columns, examples.rows(), monitor)?;
        Self::with_bins(examples, encoder, binned, monitor)
    }

    pub fn with_bins(
        examples: &'a Examples,
        encoder: Encoder,
        binned: BinnedMatrix,
        monitor: &Monitor,
    ) -> Result<Self> {
        let classes = class_rows(&examples.outcome);
        let class_sizes = classes.iter().map(|class| bits::count(class)).collect();
        let bitmaps = BitmapIndex::new(&encoder, &binned, monitor)?;
        Ok(Self { examples, encoder, binned, bitmaps, classes, class_sizes })
    }

    pub fn is_regression(&self) -> bool {
        matches!(self.outcome, Outcome::Values(_))
    }

    pub fn base_rate(&self, class: usize) -> f64 {
        f64::from(self.class_sizes[class]) / self.rows() as f64
    }
}

impl<'a> std::ops::Deref for Dataset<'a> {
    type Target = Examples<'a>;

    fn deref(&self) -> &Examples<'a> {
        self.examples
    }
}

/// The rows of each class. For regression: the rows above the mean, then the rest.
pub fn class_rows(outcome: &Outcome) -> Vec<Vec<u64>> {
    let rows = outcome.rows();
    match outcome {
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
    }
}
