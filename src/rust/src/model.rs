//! Models and settings, between R's lists and the engine's types.

use crate::fields::{Fields, integer_vector, number, real_vector};
use extendr_api::prelude::*;
use rlcs_engine::Result;
use rlcs_engine::data::encoder::Encoder;
use rlcs_engine::evolution::settings::{Selection, Settings};
use rlcs_engine::kernels::bits::Counts;
use rlcs_engine::model::json::{check_rule, variable};
use rlcs_engine::model::population::{Point, Population, Rule, Stage};
use rlcs_engine::model::vote::Vote;
use rlcs_engine::runtime::error::ensure;

const STAGES: [Stage; 4] =
    [Stage::Discovery, Stage::Review, Stage::Compaction, Stage::Reinforcement];

pub fn layout(encoder: &Robj) -> Result<Encoder> {
    let encoder = Fields::new(encoder)?;
    let (kinds, missing) = (encoder.strings("kind")?, encoder.integers("missing")?);
    let (cuts, levels) = (encoder.list("cuts")?, encoder.list("levels")?);
    let sound = [missing.len(), cuts.len(), levels.len()] == [kinds.len(); 3]
        && cuts.iter().all(Robj::is_real)
        && levels.iter().all(Robj::is_string);
    ensure(sound, "its variables are not described in full")?;
    let describe = |i: usize| {
        let cuts = cuts[i].as_real_slice().unwrap_or_default();
        variable(kinds[i], cuts, levels[i].len(), missing[i] == 1)
    };
    Encoder::new((0..kinds.len()).map(describe).collect::<Result<_>>()?)
}

/// A checked model whose rules stay in R's memory, so that one row is predicted at once.
pub struct Model<'a> {
    pub layout: Encoder,
    pub literals: &'a [u32],
    pub votes: Vec<Vote<'a>>,
    pub baseline: &'a [f64],
    pop: Fields<'a>,
    curve: Option<&'a Robj>,
}

impl<'a> Model<'a> {
    /// `model` has `encoder`, `pop`, `baseline` and perhaps `curve`.
    pub fn new(model: &'a Robj) -> Result<Self> {
        let model = Fields::new(model)?;
        let (layout, pop) = (layout(model.get("encoder")?)?, model.part("pop")?);
        let (sizes, actions) = (pop.integers("size")?, pop.integers("action")?);
        let (weights, baseline) = (pop.reals("weight")?, model.reals("baseline")?);
        let literals: &[u32] = bytemuck::cast_slice(pop.integers("literals")?);
        let total = sizes.iter().map(|&size| u64::from(size as u32)).sum::<u64>();
        let sound = [actions.len(), weights.len()] == [sizes.len(); 2];
        ensure(sound && total == literals.len() as u64, "its rules are not all there")?;
        let sound = !baseline.is_empty() && baseline.iter().all(|score| score.is_finite());
        ensure(sound, "its baseline is not a number")?;
        let (mut rest, mut votes) = (literals, Vec::with_capacity(sizes.len()));
        for ((&size, &action), &weight) in sizes.iter().zip(actions).zip(weights) {
            let literals = rest.split_off(..size as usize).unwrap_or_default();
            let action = (action as usize).wrapping_sub(1);
            check_rule(literals, action, weight, layout.width(), baseline.len())?;
            votes.push(Vote { literals, action, weight });
        }
        Ok(Self { layout, literals, votes, baseline, pop, curve: model.optional("curve") })
    }

    /// The population of `model`, if it is for this encoding and this many scores.
    pub fn fitting(model: &Robj, layout: &Encoder, columns: usize) -> Result<Population> {
        let model = Model::new(model)?;
        ensure(
            model.layout == *layout && model.baseline.len() == columns,
            "it does not fit the data",
        )?;
        model.population()
    }

    pub fn population(&self) -> Result<Population> {
        let pop = &self.pop;
        let (matched, correct) = (pop.integers("match_count")?, pop.integers("correct_count")?);
        let (numerosity, first_seen) = (pop.integers("numerosity")?, pop.integers("first_seen")?);
        let (coverage, error) = (pop.reals("coverage")?, pop.reals("error")?);
        let rules = self.votes.len();
        let sound = [matched, correct, numerosity, first_seen]
            .iter()
            .all(|counts| counts.len() == rules && counts.iter().all(|&count| count >= 0))
            && [coverage, error]
                .iter()
                .all(|x| x.len() == rules && x.iter().all(|x| x.is_finite()));
        ensure(sound, "its rules' counts are not all there")?;
        let rule = |(i, vote): (usize, &Vote)| Rule {
            condition: vote.literals.iter().copied().collect(),
            action: vote.action,
            weight: vote.weight,
            counts: Counts { matched: matched[i] as u32, correct: correct[i] as u32 },
            coverage: coverage[i],
            numerosity: numerosity[i] as u32,
            first_seen: first_seen[i] as u32,
            error: error[i],
        };
        Ok(Population {
            rules: self.votes.iter().enumerate().map(rule).collect(),
            baseline: self.baseline.to_vec(),
            curve: self.curve.map(curve).transpose()?.unwrap_or_default(),
        })
    }
}

fn curve(curve: &Robj) -> Result<Vec<Point>> {
    let curve = Fields::new(curve)?;
    let (stages, steps) = (curve.integers("stage")?, curve.integers("step")?);
    let (rules, scores, losses) =
        (curve.integers("rules")?, curve.reals("score")?, curve.reals("loss")?);
    // JSON has no NaN, and a point of the curve must not cost a saved model.
    let finite = |x: f64| if x.is_finite() { x } else { 0.0 };
    let point = |i: usize| {
        Some(Point {
            stage: *STAGES.get((stages[i] as usize).wrapping_sub(1))?,
            step: u32::try_from(*steps.get(i)?).ok()?,
            rules: u32::try_from(*rules.get(i)?).ok()?,
            score: finite(*scores.get(i)?),
            loss: finite(*losses.get(i)?),
        })
    };
    let points: Vec<Point> = (0..stages.len()).filter_map(point).collect();
    ensure(points.len() == stages.len(), "its learning curve is not all there")?;
    Ok(points)
}

/// The lists that R's `new_model()` takes.
pub fn export(population: &Population) -> Robj {
    let (rules, curve) = (population.rules.iter(), population.curve.iter());
    let count = |field: fn(&Rule) -> u32| integer_vector(rules.clone().map(field));
    let pop = list!(
        size = count(|rule| rule.condition.len() as u32),
        literals = integer_vector(rules.clone().flat_map(|rule| rule.condition.iter().copied())),
        action = count(|rule| rule.action as u32 + 1),
        weight = real_vector(rules.clone().map(|rule| rule.weight)),
        match_count = count(|rule| rule.counts.matched),
        correct_count = count(|rule| rule.counts.correct),
        coverage = real_vector(rules.clone().map(|rule| rule.coverage)),
        numerosity = count(|rule| rule.numerosity),
        first_seen = count(|rule| rule.first_seen),
        error = real_vector(rules.clone().map(|rule| rule.error))
    );
    let curve = list!(
        stage = integer_vector(curve.clone().map(|point| point.stage as u32 + 1)),
        step = integer_vector(curve.clone().map(|point| point.step)),
        rules = integer_vector(curve.clone().map(|point| point.rules)),
        score = real_vector(curve.clone().map(|point| point.score)),
        loss = real_vector(curve.clone().map(|point| point.loss))
    );
    list!(pop = pop, baseline = real_vector(population.baseline.clone()), curve = curve).into()
}

pub fn settings(params: &Robj) -> Result<Settings> {
    let params = Fields::new(params)?;
    let optional = |name: &str| params.optional(name).and_then(number);
    Ok(Settings {
        wildcard_prob: optional("wildcard_prob"),
        rd_trigger: params.count("rd_trigger")?,
        mutation_probability: optional("mutation_probability"),
        selection: match params.string("parents_selection_mode")? {
            "roulette" => Selection::Roulette,
            _ => Selection::Tournament(params.count("tournament_pressure")?),
        },
        n_epochs: params.count("n_epochs")?,
        deletion_trigger: params.count("deletion_trigger")?,
        deletion_threshold: params.number("deletion_threshold")?,
        max_pop_size: params.count("max_pop_size")?,
        early_stopping: params.flag("early_stopping")?,
        learning_rate: optional("learning_rate"),
        max_rounds: params.count("max_rounds")?,
    })
}
