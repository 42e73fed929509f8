//! Seeded random data, and slow plain readings of it, for the unit tests.

use crate::data::condition::{Condition, Literal, bit_of, value_of};
use crate::data::dataset::{BinningParams, Dataset};
use crate::runtime::random::{self, Random};
use crate::{Column, Examples, Model, Monitor, Outcome, Rule, Variable};
use rand::RngExt;

/// On both sides of a word, and past a batch.
pub const SIZES: [usize; 5] = [2, 63, 64, 65, 1030];

pub fn uniform(rows: usize, random: &mut Random) -> Vec<f64> {
    (0..rows).map(|_| random.random()).collect()
}

pub fn examples(
    variables: Vec<Variable>,
    columns: Vec<Vec<f64>>,
    outcome: Outcome,
) -> Examples<'static> {
    let columns = columns.into_iter().map(|values| Column::Real(values.into())).collect();
    Examples::new(variables, columns, outcome, &[]).unwrap()
}

pub fn two_classes(labels: impl IntoIterator<Item = bool>) -> Outcome {
    Outcome::Classes { labels: labels.into_iter().map(u32::from).collect(), count: 2 }
}

/// Numbers and factors of few and many values, some with gaps, and three noisy classes.
pub fn mixed(rows: usize) -> Examples<'static> {
    let random = &mut random::stream(rows as u64);
    let shapes = [
        (2, true),
        (5, false),
        (3, true),
        (200, false),
        (130, true),
        (1, false),
        (7, true),
        (40, false),
    ];
    let column = |(index, &(distinct, _)): (usize, &(u32, bool))| {
        let gaps = if index % 3 == 0 { 0.1 } else { 0.0 };
        let draw = |_| {
            if random.random_bool(gaps) {
                f64::NAN
            } else {
                f64::from(random.random_range(1..=distinct))
            }
        };
        (0..rows).map(draw).collect()
    };
    let columns: Vec<Vec<f64>> = shapes.iter().enumerate().map(column).collect();
    let label =
        |row: usize| if random.random_bool(0.1) { 2 } else { u32::from(columns[1][row] > 2.0) };
    let outcome = Outcome::Classes { labels: (0..rows).map(label).collect(), count: 3 };
    let variable = |(distinct, factor): (u32, bool)| {
        if factor { Variable::Levels(distinct as usize) } else { Variable::Number }
    };
    examples(shapes.map(variable).to_vec(), columns, outcome)
}

pub fn index<'a>(examples: &'a Examples) -> Dataset<'a> {
    Dataset::new(examples, &BinningParams::default(), &Monitor::default()).unwrap()
}

/// Up to `most` literals that hold on one random row.
pub fn condition(data: &Dataset, most: usize, random: &mut Random) -> Condition {
    let row = random.random_range(0..data.rows());
    let columns = &data.encoder.columns;
    let mut literal = |_| {
        let column = &columns[random.random_range(0..columns.len())];
        let bit = column.first_bit + random.random_range(0..column.width() as u32);
        [2 * bit, 2 * bit + 1].into_iter().find(|&literal| holds(data, literal, row))
    };
    (0..most).filter_map(&mut literal).collect()
}

pub fn holds(data: &Dataset, literal: Literal, row: usize) -> bool {
    let code = data.binned.code(row, data.encoder.column_index(literal));
    data.encoder.column(literal).value(bit_of(literal), code) == Some(value_of(literal))
}

pub fn rows_of(data: &Dataset, condition: &[Literal]) -> Vec<usize> {
    (0..data.rows()).filter(|&row| condition.iter().all(|&own| holds(data, own, row))).collect()
}

pub fn matches(model: &Model, rule: &Rule, columns: &[Column], row: usize) -> bool {
    model.terms_of(rule).all(|term| term.test.holds(columns[term.variable].value(row)))
}

/// Each row's scores, one rule and one row at a time.
pub fn plain_scores(model: &Model, columns: &[Column]) -> Vec<f64> {
    let row = |row: usize| {
        let mut scores = model.population.baseline.clone();
        for rule in model.population.rules.iter().filter(|rule| matches(model, rule, columns, row))
        {
            let per = rule.slope.map_or(1.0, |slope| {
                let x = columns[slope.variable].value(row);
                (x.clamp(slope.from.min(slope.to), slope.from.max(slope.to)) - slope.from).abs()
            });
            scores[rule.action] += rule.weight * per;
        }
        scores
    };
    (0..columns[0].rows()).flat_map(row).collect()
}

#[track_caller]
pub fn assert_near<T: Copy + Into<f64> + std::fmt::Debug>(
    found: &[T],
    expected: &[T],
    tolerance: f64,
) {
    assert_eq!(found.len(), expected.len());
    for (place, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let scale = expected.into().abs().max(1.0);
        assert!(
            (found.into() - expected.into()).abs() <= tolerance * scale,
            "{found:?} is not {expected:?} at {place}"
        );
    }
}
