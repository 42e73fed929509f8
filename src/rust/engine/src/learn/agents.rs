//! Independent agents: train, rank, merge, and evolve again. Threads and clusters share this loop.

use crate::Result;
use crate::data::dataset::{Dataset, Examples};
use crate::evolution::cycle::Cycle;
use crate::evolution::settings::Settings;
use crate::learn::weighted;
use crate::model::population::Population;
use crate::model::vote;
use crate::runtime::monitor::{Monitor, try_parallel_map};
use crate::runtime::random::{self, Random};
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// How rules get their say in the vote.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Learner {
    /// Cycle alone: numerosity times accuracy.
    Accuracy,
    Weighted,
}

#[derive(Debug, Clone)]
pub struct Team {
    pub learner: Learner,
    pub settings: Settings,
    pub later_settings: Settings,
    pub agents: usize,
    /// How many of the best agents are merged.
    pub merged: usize,
    pub generations: usize,
    pub validate: bool,
    pub split_rows: bool,
    pub split_columns: bool,
    /// The most rules that a merge of accuracy-based rules keeps.
    pub merged_size: usize,
}

/// One agent's work, apart from its rows.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    learner: Learner,
    settings: Settings,
    /// The variables that its new rules may use.
    open: Vec<bool>,
    start: Option<Population>,
    seed: u64,
}

/// Runs jobs elsewhere, each on its own rows, and returns their results in order.
pub type Cluster<'a> = &'a (dyn Fn(&[(&Job, &Examples)]) -> Result<Vec<Population>> + Sync);

impl Job {
    pub fn run(&self, data: &Dataset, monitor: &Monitor) -> Result<Population> {
        let mut random = random::stream(self.seed);
        if self.learner == Learner::Weighted {
            return weighted::learn(
                data,
                &self.settings,
                &self.open,
                self.start.as_ref(),
                &mut random,
                monitor,
            );
        }
        let lanes = data.encoder.lanes.iter().filter(|lane| self.open[lane.variable]);
        let bits = lanes.flat_map(|lane| lane.first_bit..lane.missing_bit()).collect();
        let mut cycle = Cycle::new(data, &self.settings, bits, random);
        cycle.adopt(self.start.iter().flat_map(|start| start.rules.iter().cloned()), monitor)?;
        cycle.train(monitor)?;
        cycle.finish(monitor)
    }
}

impl Team {
    pub fn alone(learner: Learner, settings: Settings) -> Self {
        Self {
            learner,
            merged_size: settings.max_pop_size,
            later_settings: settings.clone(),
            settings,
            agents: 1,
            merged: 1,
            generations: 1,
            validate: false,
            split_rows: false,
            split_columns: false,
        }
    }

    pub fn train(
        &self,
        data: &Dataset,
        mut start: Option<Population>,
        cluster: Option<Cluster>,
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Population> {
        for generation in 0..self.generations {
            let settings = if generation == 0 { &self.settings } else { &self.later_settings };
            let mut next = self.generation(data, settings, &start, cluster, random, monitor)?;
            if let Some(earlier) = start {
                let done = earlier.curve.last().map_or(0, |point| point.step);
                next.curve
                    .iter_mut()
                    .for_each(|point| point.step = point.step.saturating_add(done));
                next.curve.splice(..0, earlier.curve);
            }
            start = Some(next);
        }
        Ok(start.unwrap_or_default())
    }

    fn generation(
        &self,
        data: &Dataset,
        settings: &Settings,
        start: &Option<Population>,
        cluster: Option<Cluster>,
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Population> {
        let (validation, shares) = self.deal_rows(data, random);
        let jobs: Vec<Job> = self
            .deal_columns(data.encoder.variables.len(), random)
            .into_iter()
            .map(|open| Job {
                learner: self.learner,
                settings: settings.clone(),
                open,
                start: start.clone(),
                seed: random.random(),
            })
            .collect();
        let subset = |rows: &Vec<u32>| Dataset::new(data.select(rows), monitor);
        let shares = try_parallel_map(&shares, subset)?;
        let rows_of = |agent: usize| shares.get(agent).or(shares.first()).unwrap_or(data);
        let mut trained = match cluster {
            Some(cluster) => cluster(
                &jobs.iter().enumerate().map(|(i, job)| (job, &**rows_of(i))).collect::<Vec<_>>(),
            )?,
            None => {
                try_parallel_map(jobs.iter().enumerate(), |(i, job)| job.run(rows_of(i), monitor))?
            }
        };
        if self.agents == 1 {
            return Ok(trained.swap_remove(0));
        }
        if self.merged < self.agents {
            let validation = validation.as_ref().map(subset).transpose()?;
            let judged_on = validation.as_ref().unwrap_or(data);
            let mut ranked = try_parallel_map(trained, |agent| {
                Ok((vote::merit(&agent, judged_on, monitor)?, agent))
            })?;
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.rules.len().cmp(&b.1.rules.len())));
            trained = ranked.into_iter().take(self.merged).map(|(_, agent)| agent).collect();
        }
        let settings = Settings { max_pop_size: self.merged_size, ..settings.clone() };
        merge(self.learner, trained, data, &settings, random, monitor)
    }

    /// The validation rows, and the agents' shares: one each, one for all, or none for all rows.
    fn deal_rows(&self, data: &Dataset, random: &mut Random) -> (Option<Vec<u32>>, Vec<Vec<u32>>) {
        let validate = self.validate && self.merged < self.agents;
        if self.agents == 1 || !(validate || self.split_rows) {
            return (None, Vec::new());
        }
        let mut rows = random::shuffled(data.rows(), random);
        let validation = validate.then(|| rows.split_off(rows.len() - rows.len().div_ceil(10)));
        // Dealt class by class, so that every share has every class.
        rows.sort_by_key(|&row| data.outcome.labels().get(row as usize));
        let hands = if self.split_rows { self.agents.min(rows.len()) } else { 1 };
        let hand = |first: usize| rows.iter().copied().skip(first).step_by(hands).collect();
        (validation, (0..hands).map(hand).collect())
    }

    /// Under a column split each agent sees a random half, and each variable is seen.
    fn deal_columns(&self, variables: usize, random: &mut Random) -> Vec<Vec<bool>> {
        let mut hands = vec![vec![true; variables]; self.agents];
        for pair in
            hands.chunks_mut(2).filter(|_| self.split_columns && self.agents > 1 && variables > 1)
        {
            for (place, variable) in random::shuffled(variables, random).into_iter().enumerate() {
                pair.get_mut(place % 2)
                    .into_iter()
                    .for_each(|hand| hand[variable as usize] = false);
            }
        }
        hands
    }
}

/// Averages weighted votes. Accuracy-based rules are recounted on `data`, subsumed and capped.
pub fn merge(
    learner: Learner,
    populations: Vec<Population>,
    data: &Dataset,
    settings: &Settings,
    random: &mut Random,
    monitor: &Monitor,
) -> Result<Population> {
    if learner == Learner::Weighted {
        return Ok(weighted::average(populations));
    }
    let curve = populations.first().map(|best| best.curve.clone()).unwrap_or_default();
    let mut pool = Cycle::new(data, settings, Vec::new(), random::fork(random));
    pool.adopt(populations.into_iter().flat_map(|population| population.rules), monitor)?;
    Ok(Population { curve, ..pool.finish(monitor)? })
}
