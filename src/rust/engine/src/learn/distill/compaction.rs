//! Stage 3: a page of rules that votes like the whole population.
//!
//! Rules are added while they earn their penalty, then each is searched again given all the others.

use crate::data::condition::Condition;
use crate::data::dataset::Dataset;
use crate::learn::distill::distiller::{Distillation, Distiller};
use crate::learn::distill::transfer::TransferSet;
use crate::model::population::{Point, Population, Stage};
use crate::model::rule::Rule;
use crate::objective::scores::{Scores, Target};
use crate::runtime::monitor::Monitor;
use crate::runtime::random::{self, Random};
use crate::search::refine::Regularisation;
use crate::{Model, Result};

/// At most `most` rules; without it, as many as the teacher's held-out loss makes gain reading.
pub fn compact(
    model: &Model,
    data: &Dataset,
    observed: &Target,
    most: Option<usize>,
    random: &mut Random,
    monitor: &Monitor,
) -> Result<Population> {
    let teacher = &model.population_on(&data.encoder);
    // A user who names a size wants it used.
    let penalty = penalty(teacher, data) * if most.is_some() { 0.125 } else { 1.0 };
    let distillation = Distillation {
        encoder: &data.encoder,
        rows: TransferSet::new(model, data, observed, random, monitor)?,
        hints: hints(teacher, observed),
        penalty,
        terms: terms(data, penalty),
        monitor,
    };
    let scores = Scores::new(&distillation.rows.target, distillation.rows.weights.clone(), None);
    let mut distiller = Distiller::new(&distillation, scores, random::fork(random));
    let mut curve = vec![note(&mut distiller, &distillation.rows)];
    // A search from scratch would not find again what the GA discovered.
    for rule in teacher
        .rules
        .iter()
        .filter(|rule| rule.origin == crate::Origin::Evolved && !data.is_regression())
    {
        distiller.insert(Rule::evolved(rule.condition.clone(), rule.action, 0));
        monitor.check()?;
    }
    distiller.refit(2)?;
    // The groups follow from the data and not from the threads, so that threads change no result.
    let many = observed.columns() >= 8 && observed.values.len() > 100_000;
    let groups = if many && most.is_none() { 8 } else { 1 };
    let most = most.unwrap_or(1000.max(8 * observed.columns()));
    // Either of two classes can carry the rules, and readers ask what makes the rare one.
    let all_actions = distiller.actions.clone();
    if observed.columns() == 2 {
        distiller.actions.retain(|&class| data.base_rate(class) < 0.8);
    }
    // The best rules come first, and the curve gets a point at each stage.
    for markup in [64.0, 16.0, 4.0, 1.0] {
        distiller.in_groups(groups, |distiller| distiller.extend(most / groups, markup))?;
        curve.push(note(&mut distiller, &distillation.rows));
    }
    distiller.actions = all_actions;
    let revise =
        |distiller: &mut Distiller| distiller.reconsider().and_then(|()| distiller.settle_bounds());
    distiller.in_groups(groups, revise)?;
    distiller.in_groups(groups, |distiller| distiller.extend(most / groups, 1.0))?;
    distiller.in_groups(groups, revise)?;
    while distiller.rules.len() > most {
        distiller.drop_weakest()?;
    }
    distiller.refit(3)?;
    curve.push(note(&mut distiller, &distillation.rows));

    let in_units = |(rule, _): (Rule, _)| {
        let (action, unit) = observed.effect(rule.action);
        Rule { action, weight: rule.weight * unit, ..rule }
    };
    let earlier = teacher.curve.iter().copied().filter(|point| point.stage != Stage::Compaction);
    Ok(Population {
        rules: distiller.rules.into_iter().map(in_units).collect(),
        held_out_loss: teacher.held_out_loss,
        baseline: distiller.scores.baseline,
        curve: earlier.chain(scaled(curve, data.is_regression())).collect(),
    })
}

/// The fall in loss that a rule must earn. More rows and more noise both raise it.
fn penalty(teacher: &Population, data: &Dataset) -> f32 {
    let noise = teacher.held_out_loss.unwrap_or(0.5).clamp(0.01, 1.0) as f32;
    let thousands = data.rows() as f32 / 1000.0;
    let penalty = 0.85 + 0.8 * thousands.powf(0.75) * (noise / 0.25).powf(0.4);
    // The best of very many useless conditions looks good by chance.
    let breadth = (data.encoder.columns.len() as f32).log(100.0).max(1.0).powi(2);
    penalty * breadth * if data.is_regression() { 0.6 * noise.sqrt() } else { 1.0 }
}

fn terms(data: &Dataset, penalty: f32) -> Regularisation {
    let rows = data.rows() as f32;
    Regularisation {
        penalty: penalty * 0.2,
        ridge: 0.3,
        damping: if data.is_regression() { 0.0 } else { 0.2 },
        depth: 6 + (rows.log10() as usize).saturating_sub(3) * 2,
        gradient_sample: 400.0 * (rows / 1000.0).max(1.0).sqrt(),
        weight: None,
    }
}

fn hints(teacher: &Population, target: &Target) -> Vec<Vec<Condition>> {
    let mut rules: Vec<&Rule> = teacher.rules.iter().collect();
    rules.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
    let for_action = |action: usize| {
        let (column, unit) = target.effect(action);
        let own = rules.iter().filter(|rule| rule.action == column && rule.weight * unit > 0.0);
        own.take(64).map(|rule| rule.condition.clone()).collect()
    };
    (0..target.actions()).map(for_action).collect()
}

/// A point of the curve, measured on the real rows. Its loss is not scaled yet.
fn note(distiller: &mut Distiller, rows: &TransferSet) -> Point {
    let weights = &rows.weights[..rows.real_rows];
    let (loss, right) = distiller.scores.assess(weights, &rows.labels);
    let score = right / weights.iter().map(|&weight| f64::from(weight)).sum::<f64>();
    let (step, rules) = (distiller.added as u32, distiller.rules.len() as u32);
    Point { stage: Stage::Compaction, step, rules, score, loss }
}

/// The last point of each step, with the loss as a share of the baseline's.
fn scaled(mut curve: Vec<Point>, regression: bool) -> impl Iterator<Item = Point> {
    let variance = curve[0].loss.max(1e-12);
    curve.reverse();
    curve.dedup_by_key(|point| point.step);
    curve.into_iter().rev().map(move |point| {
        let loss = point.loss / variance;
        Point { loss, score: if regression { 1.0 - loss } else { point.score }, ..point }
    })
}
