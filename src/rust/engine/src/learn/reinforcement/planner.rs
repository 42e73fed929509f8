//! What every step of planning needs, and the bins on which its rules are bred.

use super::task::{Task, World};
use super::tuning::PolicyTuning;
use crate::Result;
use crate::data::bitmaps::BitmapIndex;
use crate::data::column::{Column, Variable};
use crate::data::dataset::Dataset;
use crate::data::encoder::{BinnedColumn, Encoder, MOST_BITS, Scale};
use crate::data::examples::{Examples, Outcome};
use crate::evolution::michigan::MichiganCycle;
use crate::evolution::quality::Quality;
use crate::evolution::settings::Settings;
use crate::evolution::space::SearchSpace;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::{self, Random};

/// Whole numbers with at most this many values get a cut between every two.
const FEW_VALUES: usize = 4 * MOST_BITS;

pub struct Planner<'a> {
    pub task: &'a Task,
    pub settings: &'a Settings,
    pub tuning: &'a PolicyTuning,
    pub world: &'a dyn World,
    pub monitor: &'a Monitor,
    pub random: Random,
}

/// Some states, on the bits of an encoder.
pub struct Index {
    pub encoder: Encoder,
    pub bitmaps: BitmapIndex,
}

impl<'a> Planner<'a> {
    pub fn check(&self) -> Result<()> {
        self.monitor.check().and_then(|()| self.world.poll())
    }

    pub fn space<'b>(&self, index: &'b Index) -> SearchSpace<'b> {
        SearchSpace::new(&index.bitmaps, (0..index.encoder.width() as u32).collect())
    }

    pub fn cycle<'b, Q: Quality>(
        &mut self,
        space: SearchSpace<'b>,
        quality: Q,
    ) -> MichiganCycle<'b, Q>
    where
        'a: 'b,
    {
        let random = random::fork(&mut self.random);
        MichiganCycle::new(space, quality, self.settings, self.tuning.cycle, random)
    }

    /// Bins `states` as `rlcs()` would with `outcome`, except that few values are all kept apart.
    pub fn index(&self, states: &[&[f64]], outcome: &[f64]) -> Result<Index> {
        let examples = self.examples(states, outcome.to_vec())?;
        let exact = examples.variables.iter().zip(&examples.columns).enumerate();
        let exact: Vec<_> = exact.map(|(i, (&kind, column))| exact_bins(i, kind, column)).collect();
        let coarse = if exact.iter().any(Option::is_none) {
            Dataset::new(&examples, &Default::default(), self.monitor)?.encoder
        } else {
            Encoder::new([])
        };
        let own = |(i, exact): (usize, Option<_>)| exact.unwrap_or(coarse.columns_of(i).to_vec());
        let encoder = Encoder::new(exact.into_iter().enumerate().flat_map(own));
        let Dataset { encoder, bitmaps, .. } =
            Dataset::with_encoder(&examples, encoder, self.monitor)?;
        Ok(Index { encoder, bitmaps })
    }

    /// Other `states` on the bins of `index`.
    pub fn reindex(&self, index: &Index, states: &[&[f64]]) -> Result<Index> {
        let examples = self.examples(states, vec![0.0; states.len()])?;
        let Dataset { encoder, bitmaps, .. } =
            Dataset::with_encoder(&examples, index.encoder.clone(), self.monitor)?;
        Ok(Index { encoder, bitmaps })
    }

    fn examples(&self, states: &[&[f64]], outcome: Vec<f64>) -> Result<Examples<'static>> {
        let variables = self.world.variables();
        let column = |i| Column::Real(states.iter().map(|state: &&[f64]| state[i]).collect());
        let columns = (0..variables.len()).map(column).collect();
        Examples::new(variables, columns, Outcome::Values(outcome), &[])
    }
}

/// A bin for each value, if they are few: one cell of a grid can need an action of its own.
fn exact_bins(variable: usize, kind: Variable, column: &Column) -> Option<Vec<BinnedColumn>> {
    let mut values = column.values().into_owned();
    let missing = values.iter().any(|x| x.is_nan());
    if values.iter().all(|x| x.is_nan()) {
        return Some(Vec::new());
    }
    let one = |scale| Some(vec![BinnedColumn::new(variable, scale, missing)]);
    match kind {
        Variable::Bit => return one(Scale::Cuts(vec![0.0])),
        Variable::Levels(count @ ..=2) => return one(Scale::Ranked((1..=count as i8).collect())),
        Variable::Levels(count) if count < MOST_BITS => {
            return one(Scale::Nominal((2..=count as i8 + 1).collect()));
        }
        Variable::Levels(_) => return None,
        _ => values.retain(|x| !x.is_nan()),
    }
    if values.iter().any(|x| x.fract() != 0.0) {
        return None;
    }
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values.pop();
    if values.is_empty() {
        return one(Scale::Cuts(values));
    }
    let part = |(i, cuts): (usize, &[f64])| {
        BinnedColumn::new(variable, Scale::Cuts(cuts.to_vec()), missing && i == 0)
    };
    (values.len() <= FEW_VALUES).then(|| values.chunks(MOST_BITS).enumerate().map(part).collect())
}
