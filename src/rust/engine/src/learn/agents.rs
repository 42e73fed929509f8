//! Independent agents: train, rank, merge, and evolve again. Threads and clusters share this loop.

use super::learner::Learner;
use crate::Result;
use crate::data::dataset::Dataset;
use crate::data::examples::Examples;
use crate::data::split;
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
        for generation in 0..self.generations {
            let learner = if generation == 0 { &self.learner } else { &self.later_learner };
            let mut next = self.generation(&data, learner, &start, cluster, random, monitor)?;
            if let Some(earlier) = start {
                let (earlier, curve) = (earlier.population.curve, &mut next.population.curve);
                let done = earlier.last().map_or(0, |point| point.step);
                curve.iter_mut().for_each(|point| point.step = point.step.saturating_add(done));
                curve.splice(..0, earlier);
            }
            start = Some(next);
        }
        self.learner.finish(start.unwrap_or_default(), data, random, monitor)
    }

    fn generation(
        &self,
        data: &Dataset,
        learner: &Learner,
        start: &Option<Model>,
        cluster: Option<Cluster>,
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Model> {
        let (validation, mut shares) = self.deal_rows(data, random);
        let filters = self.deal_columns(data.variables.len(), random);
        let job = |filter| Job {
            learner: learner.clone(),
            filter,
            start: start.clone(),
            seed: random.random(),
        };
        let jobs: Vec<Job> = filters.into_iter().map(job).collect();
        let mut trained = if let Some(cluster) = cluster {
            if shares.is_empty() {
                // Borrowed states cannot travel.
                shares.push(data.select(&Vec::from_iter(0..data.rows() as u32)));
            }
            cluster(&jobs.iter().zip(shares.iter().cycle()).collect::<Vec<_>>())?
        } else {
            let shares = try_parallel_map(&shares, |share| learner.index(share, monitor))?;
            let rows_of = |agent: usize| shares.iter().cycle().nth(agent).unwrap_or(data);
            try_parallel_map(jobs.iter().enumerate(), |(i, job)| job.run_on(rows_of(i), monitor))?
        };
        if self.agents == 1 {
            return Ok(trained.swap_remove(0));
        }
        if self.merged < self.agents {
            trained = best(trained, self.merged, validation.as_ref().unwrap_or(data), monitor)?;
        }
        learner.pool(trained, data, random, monitor)
    }

    /// The validation rows, and the agents' shares: one each, one for all, or none for all rows.
    fn deal_rows(
        &self,
        examples: &Examples,
        random: &mut Random,
    ) -> (Option<Examples<'static>>, Vec<Examples<'static>>) {
        let (validate, hands) = (self.validate && self.merged < self.agents, self.agents);
        if self.agents == 1 || !(validate || self.split_rows) {
            return (None, Vec::new());
        }
        let folds = if self.split_rows { hands.min(examples.rows()) } else { VALIDATION_FOLDS };
        let fold_of = split::stratified(examples, folds, random);
        let part =
            |wanted: &dyn Fn(u32) -> bool| examples.select(&split::rows_in(&fold_of, wanted));
        if self.split_rows {
            (None, (0..folds as u32).map(|own| part(&|fold| fold == own)).collect())
        } else {
            (Some(part(&|fold| fold == 0)), vec![part(&|fold| fold != 0)])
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
