//! The user's rows, borrowed from R: a list of columns, a matrix or states.

use crate::fields::{Fields, elements, integers, texts};
use extendr_api::prelude::*;
use rlcs_engine::data::column::Column;
use rlcs_engine::data::dataset::{Dataset, Examples, Outcome};
use rlcs_engine::data::encoder::Encoder;
use rlcs_engine::runtime::monitor::Monitor;
use rlcs_engine::{Error, Result};

pub struct Frame<'a> {
    pub rows: usize,
    columns: Vec<Column<'a>>,
    states: Option<Vec<&'a [u8]>>,
}

fn misfit() -> Error {
    Error::Input("The columns do not fit the model's variables.".into())
}

/// Part `index` of a vector that holds columns of `rows` values.
fn column(values: &Robj, rows: usize, index: usize) -> Option<Column<'_>> {
    let range = index.checked_mul(rows)?..index.checked_add(1)?.checked_mul(rows)?;
    match values.as_real_slice() {
        Some(reals) => reals.get(range).map(Column::Real),
        None => integers(values)?.get(range).map(Column::Whole),
    }
}

impl<'a> Frame<'a> {
    /// `frame` has `rows`, `values` and, for a matrix, the `places` of the columns in it.
    pub fn new(frame: &'a Robj) -> Result<Self> {
        let frame = Fields::new(frame)?;
        let (rows, values) = (frame.count("rows")?, frame.get("values")?);
        if let Some(mut states) = texts(values) {
            states.iter_mut().for_each(|state| *state = state.trim_ascii());
            return Ok(Self { rows: states.len(), columns: Vec::new(), states: Some(states) });
        }
        let columns: Option<_> = match elements(values) {
            Some(list) => list.iter().map(|values| column(values, rows, 0)).collect(),
            None => {
                let at = |&place: &i32| column(values, rows, (place as usize).wrapping_sub(1));
                frame.integers("places")?.iter().map(at).collect()
            }
        };
        Ok(Self { rows, columns: columns.ok_or_else(misfit)?, states: None })
    }

    pub fn plain_columns(&self) -> &[Column<'a>] {
        &self.columns
    }

    /// A column for each of `variables`.
    pub fn columns(&self, variables: usize) -> Result<Vec<Column<'_>>> {
        match &self.states {
            Some(states) => Column::of_states(states, variables),
            None if self.columns.len() == variables => Ok(self.columns.clone()),
            None => Err(misfit()),
        }
    }
}

/// A frame with its outcome and case weights.
pub struct Labelled<'a> {
    frame: Frame<'a>,
    pub outcome: Outcome,
    weights: &'a [f64],
}

impl<'a> Labelled<'a> {
    /// `data` has `frame`, `weights`, and `y`: numbers, or codes from 1 for that many `classes`.
    pub fn new(data: &'a Robj) -> Result<Self> {
        let data = Fields::new(data)?;
        let outcome = match data.reals("y") {
            Ok(values) => Outcome::Values(values.to_vec()),
            Err(_) => Outcome::Classes {
                labels: data.integers("y")?.iter().map(|&y| (y as u32).wrapping_sub(1)).collect(),
                count: data.count("classes")?,
            },
        };
        Ok(Self {
            frame: Frame::new(data.get("frame")?)?,
            outcome,
            weights: data.reals("weights")?,
        })
    }

    pub fn encode(self, layout: Encoder, monitor: &Monitor) -> Result<Dataset> {
        let columns = self.frame.columns(layout.variables.len())?;
        Dataset::new(Examples::new(layout, &columns, self.outcome, self.weights, monitor)?, monitor)
    }
}
