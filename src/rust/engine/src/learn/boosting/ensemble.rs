//! Stage 2: round after round, each class gets a rule for the rows that surprise the vote most.
//!
//! Four members each hold out other rows. They stop together, and their votes are averaged.

use crate::Result;
use crate::data::condition::Condition;
use crate::data::dataset::Dataset;
use crate::evolution::settings::Settings;
use crate::learn::boosting::params::BoostingParams;
use crate::model::population::{Point, Population, Stage};
use crate::model::rule::Rule;
use crate::objective::scores::{Scores, Sums, Target};
use crate::runtime::monitor::Monitor;
use crate::runtime::parallel::try_parallel_map;
use crate::runtime::random::{self, Random};
use crate::search::filter::Filter;
use crate::search::grow::Grower;
use crate::search::sample::GradientSample;
use rand::RngExt;

const MEMBERS: usize = 4;
/// With fewer rows, none can be spared to decide when to stop.
const FEWEST_TO_HOLD_OUT: usize = 24;

/// What a boosting works on.
pub struct Ensemble<'a> {
    pub data: &'a Dataset<'a>,
    pub target: &'a Target,
    pub settings: &'a Settings,
    /// The variables that new rules may use.
    pub filter: &'a Filter,
    /// A vote to add to.
    pub start: Option<&'a [f64]>,
}

pub struct Boosted<'a> {
    pub population: Population,
    /// One member's last scores.
    pub scores: Scores<'a>,
}

struct Member<'a> {
    data: &'a Dataset<'a>,
    scores: Scores<'a>,
    /// The case weights of its held-out rows, and 0 elsewhere.
    held_out: Vec<f32>,
    grower: Grower<'a>,
    /// The surprise of each action when it was last faced.
    surprises: Vec<f32>,
    gradient_sample: GradientSample,
    matched: Vec<u64>,
    random: Random,
    rules: Vec<Rule>,
}

impl<'a> Ensemble<'a> {
    /// `discovered` rules get their weights first.
    pub fn run(
        &self,
        discovered: &[Rule],
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<Boosted<'a>> {
        let (plan, mut members) =
            (BoostingParams::new(self.data, self.settings), self.members(random)?);
        let held: f64 = members.iter().flat_map(|r| &r.held_out).map(|&w| f64::from(w)).sum();
        let variance = self.variance();
        let (mut curve, mut baselines): (Vec<Point>, Vec<Vec<f64>>) = Default::default();
        let mut rounds = 0..0;
        loop {
            let results = try_parallel_map(&mut members, |member| {
                if curve.is_empty() {
                    member.adopt(discovered, &plan, monitor)?;
                }
                rounds.clone().try_for_each(|round| member.round(round + 1, &plan, monitor))?;
                Ok(member.scores.assess(&member.held_out, self.data.outcome.labels()))
            })?;
            let loss = results.iter().map(|result| result.0).sum::<f64>() / held / variance;
            let accuracy = results.iter().map(|result| result.1).sum::<f64>() / held;
            curve.push(Point {
                stage: Stage::Boosting,
                step: rounds.end as u32,
                rules: members.iter().map(|member| member.rules.len() as u32).sum(),
                score: if self.data.is_regression() { 1.0 - loss } else { accuracy },
                loss,
            });
            let mean = |column: usize| {
                members.iter().map(|r| r.scores.baseline[column] / MEMBERS as f64).sum()
            };
            baselines.push((0..self.target.columns()).map(mean).collect());
            let stalled = self.settings.early_stopping && plan.has_stalled(&curve);
            if stalled || rounds.end >= self.settings.max_rounds {
                break;
            }
            rounds = rounds.end..self.settings.max_rounds.min(rounds.end + 6 + rounds.end / 6);
        }
        curve.truncate(self.last_good(&curve) + 1);
        let (last_round, baseline) =
            (curve[curve.len() - 1].step, baselines.swap_remove(curve.len() - 1));
        let mut rules: Vec<Rule> = members.iter_mut().flat_map(|r| r.rules.drain(..)).collect();
        rules.retain(|rule| rule.first_seen <= last_round);
        for rule in &mut rules {
            let (column, unit) = self.target.effect(rule.action);
            (rule.action, rule.weight) = (column, rule.weight * unit / MEMBERS as f64);
        }
        let held_out_loss = curve.last().map(|point| point.loss);
        let population = Population { rules, baseline, curve, held_out_loss };
        Ok(Boosted { population, scores: members.swap_remove(0).scores })
    }

    /// Holds out each class evenly.
    fn members(&self, random: &mut Random) -> Result<Vec<Member<'a>>> {
        let (data, rows) = (self.data, self.data.rows());
        let mut order = random::shuffled(rows, random);
        if !data.is_regression() {
            order.sort_by_key(|&row| data.outcome.labels()[row as usize]);
        }
        let parts = (rows / 1000).clamp(8, 20);
        let member = |part: usize| {
            let (mut weights, mut held_out) = (data.weights.clone(), vec![0.0; rows]);
            for &row in order.iter().skip(part).step_by(parts) {
                held_out[row as usize] = data.weights[row as usize];
                weights[row as usize] *= f32::from(rows < FEWEST_TO_HOLD_OUT);
            }
            Member {
                data,
                scores: Scores::new(self.target, weights, self.start),
                held_out,
                grower: Grower::new(&data.encoder, &data.binned, self.filter),
                surprises: vec![0.0; self.target.actions()],
                gradient_sample: GradientSample::default(),
                matched: data.bitmaps.all().to_vec(),
                random: random::fork(random),
                rules: Vec::new(),
            }
        };
        Ok((0..MEMBERS).map(member).collect())
    }

    /// The mean squared error of the baseline alone.
    fn variance(&self) -> f64 {
        let weights = &self.data.weights;
        let error = Scores::new(self.target, weights.clone(), None).assess(weights, &[]).0;
        (error / weights.len() as f64).max(1e-12)
    }

    /// Averaging undoes a little overfitting, so rounds somewhat past the best are kept.
    fn last_good(&self, curve: &[Point]) -> usize {
        let best = curve.iter().map(|point| point.loss).fold(f64::INFINITY, f64::min);
        let bearable = best + 0.2 * (curve[0].loss - best);
        curve
            .iter()
            .rposition(|point| point.loss <= bearable || !self.settings.early_stopping)
            .unwrap_or(0)
    }
}

impl Member<'_> {
    fn adopt(
        &mut self,
        discovered: &[Rule],
        plan: &BoostingParams,
        monitor: &Monitor,
    ) -> Result<()> {
        self.rules = discovered
            .iter()
            .map(|rule| Rule::evolved(rule.condition.clone(), rule.action, 0))
            .collect();
        for _ in 0..8 {
            for (index, rule) in discovered.iter().enumerate() {
                self.scores.compute_gradients(rule.action);
                self.rules[index].weight += self.step(&rule.condition, 0.8, plan);
                monitor.check()?;
            }
            self.scores.normalise();
        }
        Ok(())
    }

    fn round(&mut self, round: usize, plan: &BoostingParams, monitor: &Monitor) -> Result<()> {
        let mean = self.surprises.iter().sum::<f32>() / self.surprises.len() as f32;
        for action in 0..self.surprises.len() {
            // A class with little surprise left sits some rounds out.
            if self.random.random::<f32>() * mean > self.surprises[action] {
                continue;
            }
            self.scores.compute_gradients(action);
            self.surprises[action] = self.scores.surprise;
            self.grower.screen_features(&self.scores, &mut self.random);
            self.gradient_sample.draw(&self.scores, plan.gradient_sample, &mut self.random);
            let rule = self.grower.grow(
                Condition::default(),
                &self.gradient_sample,
                &plan.effort,
                &mut self.random,
            );
            let weight = self.step(&rule, plan.rate, plan);
            if weight > 0.0 {
                self.rules.push(Rule::new(rule, action, weight, round));
            }
            monitor.check()?;
        }
        if round.is_multiple_of(16) {
            self.scores.normalise();
        }
        monitor.advance(self.scores.target.actions())
    }

    /// Takes a shrunken Newton step on and off the rule's rows, and returns the difference.
    fn step(&mut self, rule: &Condition, rate: f32, plan: &BoostingParams) -> f64 {
        self.data.bitmaps.match_into(rule, &mut self.matched);
        let within = self.scores.within(&self.matched);
        let newton = |sums: Sums| rate * sums.step(plan.damping, plan.ridge);
        let (inside, outside) = (newton(within), newton(self.scores.sums - within));
        if inside <= outside || rule.is_empty() {
            return 0.0;
        }
        self.scores.shift(self.scores.action, &self.matched, inside, outside);
        f64::from(inside - outside)
    }
}
