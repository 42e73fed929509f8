//! The supervised classifier system of `rlcs_train_sl()`: rules evolve, and vote by accuracy.

use crate::Result;
use crate::data::dataset::{BinningParams, Dataset};
use crate::data::examples::Examples;
use crate::evolution::cycle::Cycle;
use crate::evolution::settings::Settings;
use crate::model::population::Population;
use crate::model::stored::Model;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::{self, Random};
use crate::search::filter::Filter;
use serde::{Deserialize, Serialize};

parameters! {
    pub struct LcsTuning {}
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lcs {
    pub settings: Settings,
    pub tuning: LcsTuning,
    /// The most rules that a merge keeps; `None` for `max_pop_size`.
    pub merged_size: Option<usize>,
}

impl Lcs {
    pub(crate) fn index<'a>(
        &self,
        examples: &'a Examples,
        monitor: &Monitor,
    ) -> Result<Dataset<'a>> {
        Dataset::new(examples, &BinningParams::default(), monitor)
    }

    pub(crate) fn train(
        &self,
        data: &Dataset,
        filter: &Filter,
        start: Option<&Model>,
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Model> {
        let columns = filter.columns(&data.encoder);
        let bits = columns.flat_map(|column| column.first_bit..column.missing_bit()).collect();
        let mut cycle = Cycle::new(data, &self.settings, bits, random.clone());
        cycle.adopt(start.iter().flat_map(|m| m.population_on(&data.encoder).rules), monitor)?;
        cycle.train(monitor)?;
        Ok(Model::new(cycle.finish(monitor)?, &data.encoder))
    }

    /// Recounts the rules of `models` on `data`, subsumes and caps them.
    pub(crate) fn pool(
        &self,
        models: Vec<Model>,
        data: &Dataset,
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Model> {
        let max_pop_size = self.merged_size.unwrap_or(self.settings.max_pop_size);
        let settings = Settings { max_pop_size, ..self.settings.clone() };
        let curve = models.first().map(|best| best.population.curve.clone()).unwrap_or_default();
        let mut cycle = Cycle::new(data, &settings, Vec::new(), random::fork(random));
        cycle.adopt(models.iter().flat_map(|m| m.population_on(&data.encoder).rules), monitor)?;
        Ok(Model::new(Population { curve, ..cycle.finish(monitor)? }, &data.encoder))
    }
}
