//! The user's rows, borrowed from R: a list of columns, a matrix or states.

use crate::fields::{Fields, elements, integers, texts};
use crate::model::variables;
use extendr_api::prelude::*;
use rlcs_engine::{Column, Error, Examples, Monitor, Outcome, Result, Variable};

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
        Some(reals) => reals.get(range).map(Column::real),
        None => integers(values)?.get(range).map(Column::whole),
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
    pub variables: Vec<Variable>,
    pub outcome: Outcome,
    weights: &'a [f64],
    groups: Option<&'a [u32]>,
}

impl<'a> Labelled<'a> {
    /// `data` has `frame`, `weights`, perhaps `groups`, and `y`: numbers, or codes from 1 for that many `classes`.
    pub fn new(data: &'a Robj, encoder: &Robj) -> Result<Self> {
        let data = Fields::new(data)?;
        // The outcome is copied before the work, and its reserve, begin.
        let bytes = 8 * data.get("y")?.len();
        Vec::<u8>::new().try_reserve_exact(bytes).map_err(|_| Error::OutOfMemory)?;
        let outcome = match data.reals("y") {
            Ok(values) => Outcome::Values(values.to_vec()),
            Err(_) => Outcome::Classes {
                labels: data.integers("y")?.iter().map(|&y| (y as u32).wrapping_sub(1)).collect(),
                count: data.count("classes")?,
            },
        };
        Ok(Self {
            frame: Frame::new(data.get("frame")?)?,
            variables: variables(encoder)?,
            outcome,
            weights: data.reals("weights")?,
            groups: data.integers("groups").ok().map(bytemuck::cast_slice),
        })
    }

    /// A bound on the bytes that a fit asks for between two looks at its monitor: a copy or an
    /// index of the rows, and their scores.
    pub fn headroom(&self) -> usize {
        self.headroom_with(0)
    }

    /// The same for a fit that makes `more` rows of its own.
    pub fn headroom_with(&self, more: usize) -> usize {
        let rows = self.frame.rows + more;
        let cells = rows * self.variables.len();
        (8 * cells).max((20 * cells).min(1 << 28)) + rows * (160 + 24 * self.outcome.scores())
    }

    pub fn examples(&self, monitor: &Monitor) -> Result<Examples<'_>> {
        let columns = self.frame.columns(self.variables.len())?;
        Examples::new(self.variables.clone(), columns, self.outcome.clone(), self.weights)?
            .weighed_as_evidence(self.groups, monitor)
    }
}
