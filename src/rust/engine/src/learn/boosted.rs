//! The learner of `rlcs()`: gradient boosting of rules, the GA where boosting fails, and a page
//! of rules distilled from the result.

use super::boosting::{ensemble::Ensemble, interactions};
use super::distill::compaction;
use super::tidy;
use crate::Result;
use crate::data::dataset::{BinningParams, Dataset};
use crate::data::examples::Examples;
use crate::evolution::settings::Settings;
use crate::model::stored::Model;
use crate::objective::scores::Target;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::Random;
use crate::search::filter::Filter;
use serde::{Deserialize, Serialize};

/// How many rules a model should have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Size {
    /// As many as are worth reading.
    #[default]
    Readable,
    AtMost(usize),
    Whole,
}

parameters! {
    pub struct BoostingTuning {
        /// The index.
        binning: BinningParams = BinningParams::default(),
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Boosting {
    pub size: Size,
    /// Whether rules may have slopes.
    pub slopes: bool,
    pub settings: Settings,
    pub tuning: BoostingTuning,
}

impl Default for Boosting {
    fn default() -> Self {
        let (size, settings, tuning) = Default::default();
        Self { size, slopes: true, settings, tuning }
    }
}

impl Boosting {
    pub(crate) fn index<'a>(
        &self,
        examples: &'a Examples,
        monitor: &Monitor,
    ) -> Result<Dataset<'a>> {
        Dataset::new(examples, &self.tuning.binning, monitor)
    }

    /// Boosts from the scores of `start`, and again from what the GA finds if it finds anything.
    pub(crate) fn train(
        &self,
        data: &Dataset,
        filter: &Filter,
        start: Option<&Model>,
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Model> {
        let target = Target::observed(data);
        let offsets = start.map(|m| m.predictor().scores(&data.columns, monitor)).transpose()?;
        let settings = &self.settings;
        let ensemble =
            Ensemble { data, target: &target, settings, filter, start: offsets.as_deref() };
        let mut boosted = ensemble.run(&[], random, monitor)?;
        let discovered = interactions::probe(&ensemble, &mut boosted, random, monitor)?;
        let mut best = boosted.population;
        drop(boosted.scores);
        if !discovered.is_empty() {
            let informed = ensemble.run(&discovered, random, monitor)?.population;
            best = if informed.held_out_loss < best.held_out_loss { informed } else { best };
        }
        let mut model = Model::new(best, &data.encoder);
        start.into_iter().for_each(|start| model.add(start));
        Ok(model)
    }

    /// Cuts a model to size, tidies it and counts its rules on `data`.
    pub(crate) fn finish(
        &self,
        mut model: Model,
        data: Dataset,
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Model> {
        let (examples, mut digits) = (data.examples, 4);
        if self.size != Size::Whole {
            let most = if let Size::AtMost(most) = self.size { Some(most) } else { None };
            model.population.rules = tidy::fold(model.population.rules);
            let target = Target::observed(&data);
            let page = compaction::compact(&model, &data, &target, most, random, monitor)?;
            (model, digits) = (Model::new(page, &data.encoder), 3);
        }
        drop(data);
        tidy::tidy(&mut model, examples, digits, monitor)?;
        Ok(model)
    }
}
