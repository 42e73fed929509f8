//! The routines that learn from labelled rows.

use crate::fields::{Fields, answer, elements, integer_vector, real_vector};
use crate::frame::{Frame, Labelled};
use crate::model::{self, Model, export};
use crate::session::{Line, Session};
use extendr_api::prelude::*;
use rlcs_engine::data::cuts;
use rlcs_engine::data::dataset::{Dataset, Examples};
use rlcs_engine::learn::agents::{self, Cluster, Job, Learner, Team};
use rlcs_engine::learn::mining;
use rlcs_engine::learn::weighted::{self, Size};
use rlcs_engine::model::population::Population;
use rlcs_engine::runtime::error::ensure;
use rlcs_engine::runtime::limits;
use rlcs_engine::runtime::monitor::{Monitor, try_parallel_map};
use rlcs_engine::runtime::random::Random;
use rlcs_engine::{Error, Result};

/// The cuts of each column of `frame`, and whether it has missing values.
#[extendr]
fn engine_cuts(frame: Robj, host: Robj) -> List {
    answer(|| {
        let frame = Frame::new(&frame)?;
        let columns = frame.plain_columns();
        let most = cuts::allowance(frame.rows, columns.len());
        let found = Session::new(&host)?.run_sized(
            frame.rows.saturating_mul(32 * columns.len()),
            |monitor| {
                try_parallel_map(columns, |column| {
                    monitor.check().map(|()| cuts::choose(column, most))
                })
            },
        )?;
        let missing: Vec<bool> = found.iter().map(|found| found.1).collect();
        let cuts = List::from_values(found.into_iter().map(|found| real_vector(found.0)));
        Ok(list!(cuts = cuts, missing = missing))
    })
}

#[extendr]
fn engine_check_size(rows: f64, width: f64, classes: f64) -> List {
    answer(|| limits::check(rows as usize, width as usize, classes as usize))
}

/// What every supervised routine is told: how rules vote, and how many to keep.
struct Goal {
    learner: Learner,
    size: Size,
}

impl Goal {
    fn new(plan: &Fields) -> Result<Self> {
        let learner = if plan.flag("weighted")? { Learner::Weighted } else { Learner::Accuracy };
        let size = match plan.count("max_rules") {
            Ok(usize::MAX) => Size::Whole,
            Ok(most) => Size::AtMost(most),
            Err(_) => Size::Readable,
        };
        Ok(Self { learner, size })
    }

    fn finish(
        &self,
        found: Population,
        data: &Dataset,
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Population> {
        match self.learner {
            Learner::Weighted => weighted::finish(found, data, self.size, random, monitor),
            Learner::Accuracy => Ok(found),
        }
    }
}

fn team(plan: &Fields, learner: Learner) -> Result<Team> {
    Ok(Team {
        learner,
        settings: model::settings(plan.get("params")?)?,
        later_settings: model::settings(plan.get("later_params")?)?,
        agents: plan.count("agents")?.max(1),
        merged: plan.count("merged")?.max(1),
        generations: plan.count("generations")?.max(1),
        validate: plan.flag("validate")?,
        split_rows: plan.flag("split_rows")?,
        split_columns: plan.flag("split_columns")?,
        merged_size: plan.count("merged_size")?,
    })
}

fn in_transit(error: postcard::Error) -> Error {
    Error::Input(format!("A message to or from the cluster could not be read: {error}."))
}

fn on_cluster(line: &Line, jobs: &[(&Job, &Examples)]) -> Result<Vec<Population>> {
    let parcels = jobs.iter().map(|job| postcard::to_stdvec(job).map_err(in_transit));
    let replies = line.dispatch(parcels.collect::<Result<_>>()?)?;
    replies.iter().map(|reply| postcard::from_bytes(reply).map_err(in_transit)).collect()
}

/// Trains on `data`, continuing from `start` unless that is NULL.
#[extendr]
fn engine_train(data: Robj, encoder: Robj, start: Robj, plan: Robj, host: Robj) -> List {
    answer(|| {
        let (data, layout) = (Labelled::new(&data)?, model::layout(&encoder)?);
        let (plan, host) = (Fields::new(&plan)?, Session::new(&host)?);
        let goal = Goal::new(&plan)?;
        let team = team(&plan, goal.learner)?;
        let start = (!start.is_null())
            .then(|| Model::fitting(&start, &layout, data.outcome.columns()))
            .transpose()?;
        let (mut random, remote) = (host.random(), host.cluster.is_some());
        let trained = host.run(|monitor, line| {
            let data = data.encode(layout, monitor)?;
            let cluster: Cluster = &|jobs| on_cluster(line, jobs);
            let found =
                team.train(&data, start, remote.then_some(cluster), &mut random, monitor)?;
            goal.finish(found, &data, &mut random, monitor)
        })?;
        Ok(export(&trained))
    })
}

/// Runs one agent on a cluster's worker.
#[extendr]
fn engine_run_agent(parcel: &[u8], host: Robj) -> List {
    answer(|| {
        let (job, examples): (Job, Examples) = postcard::from_bytes(parcel).map_err(in_transit)?;
        let trained = Session::new(&host)?
            .run(|monitor, _| job.run(&Dataset::new(examples, monitor)?, monitor))?;
        Ok(Raw::from_bytes(&postcard::to_stdvec(&trained).map_err(in_transit)?))
    })
}

/// Merges models of one encoding on `data`. Given one model, this compacts it.
#[extendr]
fn engine_merge(data: Robj, encoder: Robj, models: Robj, plan: Robj, host: Robj) -> List {
    answer(|| {
        let (data, layout) = (Labelled::new(&data)?, model::layout(&encoder)?);
        let (plan, host) = (Fields::new(&plan)?, Session::new(&host)?);
        let (goal, settings) = (Goal::new(&plan)?, model::settings(plan.get("params")?)?);
        let models = elements(&models).unwrap_or_default().iter();
        ensure(models.len() > 0, "there is none to merge")?;
        let all = models
            .map(|model| Model::fitting(model, &layout, data.outcome.columns()))
            .collect::<Result<_>>()?;
        let mut random = host.random();
        let merged = host.run(|monitor, _| {
            let data = data.encode(layout, monitor)?;
            let found = agents::merge(goal.learner, all, &data, &settings, &mut random, monitor)?;
            goal.finish(found, &data, &mut random, monitor)
        })?;
        Ok(export(&merged))
    })
}

/// Untested findings, with their counts on held-out rows.
#[extendr]
fn engine_mine(data: Robj, encoder: Robj, most: f64, depth: f64, host: Robj) -> List {
    answer(|| {
        let (data, layout) = (Labelled::new(&data)?, model::layout(&encoder)?);
        let host = Session::new(&host)?;
        let mut random = host.random();
        let found = host.run(|monitor, _| {
            let data = data.encode(layout, monitor)?;
            mining::mine(&data, most as usize, depth as usize, &mut random, monitor)
        })?;
        let count = |field: fn(&mining::Finding) -> u32| integer_vector(found.iter().map(field));
        let rules = found.iter().map(|finding| finding.rule.clone()).collect();
        Ok(list!(
            found = export(&Population { rules, ..Population::default() }),
            matched = count(|finding| finding.confirmation.matched),
            correct = count(|finding| finding.confirmation.correct),
            rows = count(|finding| finding.background.matched),
            in_class = count(|finding| finding.background.correct)
        ))
    })
}

extendr_module! {
    mod training;
    fn engine_cuts;
    fn engine_check_size;
    fn engine_train;
    fn engine_run_agent;
    fn engine_merge;
    fn engine_mine;
}
