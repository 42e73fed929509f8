//! Stage 3: a page of rules that votes like the whole population.
//!
//! Rules are added while they earn their price, then each is searched again given all the others.

use super::rehearsal::Rehearsal;
use super::scores::{Scores, Target};
use super::search::Terms;
use super::student::{Lesson, Student};
use crate::Result;
use crate::condition::Condition;
use crate::dataset::Dataset;
use crate::population::{Point, Population, Rule, Stage};
use crate::random::{self, Random};
use crate::watch::Watch;

/// At most `most` rules; without it, as many as the teacher's held-out loss makes worth reading.
pub fn compact(
    teacher: &Population,
    data: &Dataset,
    observed: &Target,
    most: Option<usize>,
    random: &mut Random,
    watch: &Watch,
) -> Result<Population> {
    // A user who names a size wants it used.
    let price = price(teacher, data) * if most.is_some() { 0.125 } else { 1.0 };
    let lesson = Lesson {
        layout: &data.layout,
        rows: Rehearsal::new(teacher, data, observed, random, watch)?,
        hints: hints(teacher, observed),
        price,
        terms: terms(data, price),
        watch,
    };
    let scores = Scores::new(&lesson.rows.target, lesson.rows.weights.clone(), None);
    let mut student = Student::new(&lesson, scores, random::fork(random));
    let mut curve = vec![note(&mut student, &lesson.rows)];
    // A search from scratch would not find again what the GA discovered.
    for rule in teacher.rules.iter().filter(|rule| rule.first_seen == 0 && !data.is_regression()) {
        student.insert(Rule::new(rule.condition.clone(), rule.action, 0.0, 0));
        watch.check()?;
    }
    student.refit(2)?;
    // The groups follow from the data and not from the threads, so that threads change no result.
    let many = observed.columns() >= 8 && observed.values.len() > 100_000;
    let groups = if many && most.is_none() { 8 } else { 1 };
    let most = most.unwrap_or(1000.max(8 * observed.columns()));
    // Either of two classes can carry the rules, and readers ask what makes the rare one.
    let all_actions = student.actions.clone();
    if observed.columns() == 2 {
        student.actions.retain(|&class| data.base_rate(class) < 0.8);
    }
    // The best rules come first, and the curve gets a point at each stage.
    for markup in [64.0, 16.0, 4.0, 1.0] {
        student.in_groups(groups, |student| student.extend(most / groups, markup))?;
        curve.push(note(&mut student, &lesson.rows));
    }
    student.actions = all_actions;
    let revise =
        |student: &mut Student| student.reconsider().and_then(|()| student.settle_bounds());
    student.in_groups(groups, revise)?;
    student.in_groups(groups, |student| student.extend(most / groups, 1.0))?;
    student.in_groups(groups, revise)?;
    while student.rules.len() > most {
        student.drop_weakest()?;
    }
    student.refit(3)?;
    curve.push(note(&mut student, &lesson.rows));

    let in_units = |(rule, _): (Rule, _)| {
        let (action, unit) = observed.effect(rule.action);
        Rule { action, weight: rule.weight * unit, ..rule }
    };
    let earlier = teacher.curve.iter().copied().filter(|point| point.stage != Stage::Compaction);
    Ok(Population {
        rules: student.rules.into_iter().map(in_units).collect(),
        baseline: student.scores.baseline,
        curve: earlier.chain(scaled(curve, data.is_regression())).collect(),
    })
}

/// The fall in loss that a rule must earn. More rows and more noise both raise it.
fn price(teacher: &Population, data: &Dataset) -> f32 {
    let noise = teacher.held_out_loss().unwrap_or(0.5).clamp(0.01, 1.0) as f32;
    let thousands = data.rows() as f32 / 1000.0;
    let price = 0.85 + 0.8 * thousands.powf(0.75) * (noise / 0.25).powf(0.4);
    // The best of very many useless conditions looks good by chance.
    let breadth = (data.layout.lanes.len() as f32).log(100.0).max(1.0).powi(2);
    price * breadth * if data.is_regression() { 0.6 * noise.sqrt() } else { 1.0 }
}

fn terms(data: &Dataset, price: f32) -> Terms {
    let rows = data.rows() as f32;
    Terms {
        price: price * 0.2,
        ridge: 0.3,
        damping: if data.is_regression() { 0.0 } else { 0.2 },
        depth: 6 + (rows.log10() as usize).saturating_sub(3) * 2,
        replay: 400.0 * (rows / 1000.0).max(1.0).sqrt(),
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
fn note(student: &mut Student, rows: &Rehearsal) -> Point {
    let weights = &rows.weights[..rows.real_rows];
    let (loss, right) = student.scores.assess(weights, &rows.labels);
    let score = right / weights.iter().map(|&weight| f64::from(weight)).sum::<f64>();
    let (step, rules) = (student.added as u32, student.rules.len() as u32);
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
