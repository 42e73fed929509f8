//! Independent agents: train, rank, merge, and evolve again. Threads and clusters share this loop.

use super::learner::Learner;
use crate::Result;
use crate::data::dataset::Dataset;
use crate::data::examples::Examples;
use crate::data::split;
use crate::model::population::Population;
use crate::model::stored::Model;
use crate::runtime::monitor::Monitor;
use crate::runtime::parallel::try_parallel_map;
use crate::runtime::random::{self, Random};
use crate::search::filter::Filter;
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// Agents are ranked on one fold of this many, as in the original RLCS.
const VALIDATION_FOLDS: usize = 10;

#[derive(Debug, Clone)]
pub struct Team {
    pub learner: Learner,
    /// For the generations after the first.
    pub later_learner: Learner,
    pub agents: usize,
    /// How many of the best agents are merged.
    pub merged: usize,
    pub generations: usize,
    pub validate: bool,
    pub split_rows: bool,
    pub split_columns: bool,
}

/// One agent's work, apart from its rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    learner: Learner,
    filter: Filter,
    start: Option<Model>,
    seed: u64,
}

/// Runs jobs elsewhere, each on its own rows, and returns their results in order.
pub type Cluster<'a> = &'a (dyn Fn(&[(&Job, &Examples)]) -> Result<Vec<Model>> + Sync);

impl Job {
    pub fn run(&self, examples: &Examples, monitor: &Monitor) -> Result<Model> {
        self.run_on(&self.learner.index(examples, monitor)?, monitor)
    }

    fn run_on(&self, data: &Dataset, monitor: &Monitor) -> Result<Model> {
        let random = &mut random::stream(self.seed);
        self.learner.train(data, &self.filter, self.start.as_ref(), random, monitor)
    }
}

/// The rows of a team, dealt once for all generations.
#[derive(Default)]
struct Deal {
    /// The rows that agents are ranked on, if not all.
    validation: Option<Examples<'static>>,
    /// One share for each agent, one for all, or none if they train on all rows.
    shares: Vec<Examples<'static>>,
}

impl Team {
    /// Fits `examples`, continuing from `start` if there is one.
    pub fn fit(
        &self,
        examples: &Examples,
        mut start: Option<Model>,
        cluster: Option<Cluster>,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Model> {
        let (data, random) = (self.learner.index(examples, monitor)?, &mut random::stream(seed));
        let Deal { validation, shares } = self.deal_rows(&data, random);
        let whole = Vec::from_iter(0..data.rows() as u32);
        // Borrowed states cannot travel.
        let travelling =
            Vec::from_iter((cluster.is_some() && shares.is_empty()).then(|| data.select(&whole)));
        let indexed = try_parallel_map(&shares, |share| self.learner.index(share, monitor))?;
        for generation in 0..self.generations {
            let learner = if generation == 0 { &self.learner } else { &self.later_learner };
            let jobs = self.jobs(learner, data.variables.len(), &start, random);
            let mut trained = if let Some(cluster) = cluster {
                cluster(
                    &jobs.iter().zip(shares.iter().chain(&travelling).cycle()).collect::<Vec<_>>(),
                )?
            } else {
                let rows_of = |agent: usize| indexed.iter().cycle().nth(agent).unwrap_or(&data);
                try_parallel_map(jobs.iter().enumerate(), |(i, job)| {
                    job.run_on(rows_of(i), monitor)
                })?
            };
            if self.merged < self.agents {
                trained =
                    best(trained, self.merged, validation.as_ref().unwrap_or(&data), monitor)?;
            }
            // Validation rows stay unseen until the last ranking is done.
            let unseen = validation.is_some() && generation + 1 < self.generations;
            let (rows, split) =
                (if unseen { &indexed[0] } else { &data }, self.split_rows || self.split_columns);
            let mut next = match self.agents {
                1 => trained.swap_remove(0),
                _ => learner.pool(trained, rows, split, random, monitor)?,
            };
            if let Some(earlier) = start {
                // A later generation of boosting holds out rows that its start was trained on.
                let honest = generation == 0 || matches!(learner, Learner::Lcs(_));
                continue_record(earlier.population, &mut next.population, honest);
            }
            start = Some(next);
        }
        drop(indexed);
        self.learner.finish(start.unwrap_or_default(), data, random, monitor)
    }

    fn jobs(
        &self,
        learner: &Learner,
        variables: usize,
        start: &Option<Model>,
        random: &mut Random,
    ) -> Vec<Job> {
        let filters = self.deal_columns(variables, random);
        let job = |filter| Job {
            learner: learner.clone(),
            filter,
            start: start.clone(),
            seed: random.random(),
        };
        filters.into_iter().map(job).collect()
    }

    fn deal_rows(&self, examples: &Examples, random: &mut Random) -> Deal {
        let validate = self.validate && self.merged < self.agents;
        if self.agents == 1 || !(validate || self.split_rows) {
            return Deal::default();
        }
        let folds = if self.split_rows { self.agents } else { VALIDATION_FOLDS };
        let fold_of = split::stratified(examples, folds, random);
        // With few rows or groups, a part may have none.
        let part = |wanted: &dyn Fn(u32) -> bool| {
            Some(examples.select(&split::rows_in(&fold_of, wanted))).filter(|part| part.rows() > 0)
        };
        if self.split_rows {
            let shares = (0..folds as u32).filter_map(|own| part(&|fold| fold == own)).collect();
            return Deal { validation: None, shares };
        }
        match (part(&|fold| fold == 0), part(&|fold| fold != 0)) {
            (Some(validation), Some(rest)) => {
                Deal { validation: Some(validation), shares: vec![rest] }
            }
            _ => Deal::default(),
        }
    }

    /// Under a column split each agent sees a random half, and each variable is seen.
    fn deal_columns(&self, variables: usize, random: &mut Random) -> Vec<Filter> {
        let mut filters = vec![Filter::default(); self.agents];
        if self.split_columns && self.agents > 1 && variables > 1 {
            for pair in filters.chunks_mut(2) {
                let order = random::shuffled(variables, random);
                for (side, filter) in pair.iter_mut().enumerate() {
                    filter.barred =
                        order.iter().skip(side).step_by(2).map(|&v| v as usize).collect();
                    filter.barred.sort_unstable();
                }
            }
        }
        filters
    }
}

/// Puts the learning curve of `earlier` before that of `next`. If the figures of `next` are not
/// `honest`, those of `earlier` replace them.
fn continue_record(earlier: Population, next: &mut Population, honest: bool) {
    if !honest {
        next.curve.clear();
        next.held_out_loss = earlier.held_out_loss;
    }
    let done = earlier.curve.last().map_or(0, |point| point.step);
    next.curve.iter_mut().for_each(|point| point.step = point.step.saturating_add(done));
    next.curve.splice(..0, earlier.curve);
}

/// The `count` models that do best on `examples`, best first. The smaller wins a tie.
fn best(
    models: Vec<Model>,
    count: usize,
    examples: &Examples,
    monitor: &Monitor,
) -> Result<Vec<Model>> {
    let mut ranked =
        try_parallel_map(models, |model| Ok((model.merit(examples, monitor)?, model)))?;
    let size = |model: &Model| model.population.rules.len();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(size(&a.1).cmp(&size(&b.1))));
    Ok(ranked.into_iter().take(count).map(|(_, model)| model).collect())
}
