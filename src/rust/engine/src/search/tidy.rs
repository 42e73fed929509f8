//! Puts a weighted population in its final form: short rules, no repeats, counted, best first.

use crate::Result;
use crate::data::bitmaps::BitmapIndex;
use crate::data::condition::{Condition, Literal};
use crate::data::dataset::Dataset;
use crate::data::encoder::Encoder;
use crate::kernels::bits::{self, Counts};
use crate::model::importance::influence;
use crate::model::population::{Population, Rule};
use crate::runtime::monitor::{Monitor, try_parallel_map};
use rustc_hash::FxHashMap;

/// The rule without literals that change nothing on the rows of the first `class.len()` words.
pub fn shorten(
    rule: &Condition,
    encoder: &Encoder,
    bitmaps: &BitmapIndex,
    class: &[u64],
    scratch: &mut Vec<u64>,
) -> (Condition, Counts) {
    let tight = encoder.tighten(rule);
    // Lone literals are tried first, as dropping one drops a variable.
    let mut terms: smallvec::SmallVec<[&[Literal]; 8]> = encoder.terms(&tight).collect();
    terms.sort_by_key(|term| term.len());
    let order: smallvec::SmallVec<[Literal; 8]> = terms.into_iter().flatten().copied().collect();
    bitmaps.prune(&order, class, scratch, |without, with| without.matched == with.matched)
}

/// Weights are rounded to `digits` significant digits, so that the printed model is the model.
pub fn tidy(
    population: &mut Population,
    data: &Dataset,
    digits: i32,
    monitor: &Monitor,
) -> Result<()> {
    let class_of = |rule: &Rule| {
        if data.is_regression() { usize::from(rule.weight < 0.0) } else { rule.action }
    };
    try_parallel_map(population.rules.chunks_mut(256), |rules| {
        let mut scratch = Vec::new();
        rules.iter_mut().try_for_each(|rule| {
            let class = &data.classes[class_of(rule)];
            (rule.condition, rule.counts) =
                shorten(&rule.condition, &data.encoder, &data.bitmaps, class, &mut scratch);
            monitor.check()
        })
    })?;
    let mut rules = fold(std::mem::take(&mut population.rules));
    for rule in &mut rules {
        if data.is_regression() {
            // Folding may have turned the rule round.
            let rows = data.bitmaps.matches(&rule.condition);
            rule.counts = bits::count_within(&rows, &rows, &data.classes[class_of(rule)]);
        }
        rule.coverage =
            f64::from(rule.counts.correct) / f64::from(data.class_sizes[class_of(rule)].max(1));
        rule.weight = round(rule.weight, digits, rule.weight);
        if rule.condition.is_empty() {
            population.baseline[rule.action] += std::mem::take(&mut rule.weight);
        }
    }
    rules.retain(|rule| rule.weight != 0.0);
    rules.sort_by_cached_key(|rule| std::cmp::Reverse(influence(rule, data.rows()).to_bits()));
    let top = population.baseline.iter().copied().fold(f64::MIN, f64::max);
    let (origin, scale) = if data.is_regression() {
        (0.0, rules.first().map_or(top * 1e-3, |rule| rule.weight))
    } else {
        (top, 1.0)
    };
    population.baseline.iter_mut().for_each(|score| *score = round(*score - origin, digits, scale));
    population.rules = rules;
    Ok(())
}

/// Makes one rule of those with the same condition and action.
pub fn fold(rules: Vec<Rule>) -> Vec<Rule> {
    let mut places: FxHashMap<(Condition, usize), usize> = FxHashMap::default();
    places.reserve(rules.len());
    let mut folded: Vec<Rule> = Vec::with_capacity(rules.len());
    for rule in rules {
        let place = *places.entry((rule.condition.clone(), rule.action)).or_insert(folded.len());
        match folded.get_mut(place) {
            Some(first) => {
                first.weight += rule.weight;
                first.numerosity = first.numerosity.saturating_add(rule.numerosity);
                first.first_seen = first.first_seen.min(rule.first_seen);
            }
            None => folded.push(rule),
        }
    }
    folded
}

/// Rounds `x` at the place where `scale` has `digits` significant digits.
fn round(x: f64, digits: i32, scale: f64) -> f64 {
    let places = (f64::from(digits - 1) - scale.abs().log10().floor()).clamp(-300.0, 300.0) as i32;
    let unit = 10f64.powi(places.abs());
    let rounded = if places >= 0 { (x * unit).round() / unit } else { (x / unit).round() * unit };
    if rounded.is_finite() { rounded + 0.0 } else { x }
}
