//! One bagged member. In each round it grows a rule for each action on the rows that surprise it
//! most, and adds the rule with a shrunken Newton step.

use super::additive;
use super::params::Plan;
use crate::Result;
use crate::data::condition::Condition;
use crate::data::dataset::Dataset;
use crate::kernels::floats;
use crate::model::rule::{Rule, Slope};
use crate::objective::scores::{Metrics, Scores, Sums};
use crate::runtime::monitor::Monitor;
use crate::runtime::random::Random;
use crate::search::filter::Filter;
use crate::search::grow::Grower;
use crate::search::sample::GradientSample;
use rand::RngExt;
use rand::seq::IndexedRandom;

/// Rounds between clearings of the rounding in a softmax.
const ROUNDS_TO_NORMALISE: usize = 16;
/// The GA's rules are nearly pure, and take this many bold steps before any other rule is grown.
const ADOPTION: (usize, f32) = (8, 0.8);

pub struct Member<'a> {
    data: &'a Dataset<'a>,
    filter: &'a Filter,
    plan: &'a Plan,
    pub scores: Scores<'a>,
    pub held_out: Vec<u32>,
    /// A rule with a slope has the weight that it adds at the slope's end.
    pub rules: Vec<Rule>,
    grower: Grower<'a>,
    /// The surprise of each action when it last had a turn.
    surprises: Vec<f32>,
    slopes: Vec<(Slope, f32)>,
    sample: GradientSample,
    matched: Vec<u64>,
    scratch: [Vec<f32>; 3],
    random: Random,
}

impl<'a> Member<'a> {
    pub fn new(
        data: &'a Dataset,
        filter: &'a Filter,
        plan: &'a Plan,
        scores: Scores<'a>,
        held_out: Vec<u32>,
        random: Random,
    ) -> Self {
        Self {
            data,
            filter,
            plan,
            surprises: vec![0.0; scores.objective().actions()],
            scores,
            held_out,
            rules: Vec::new(),
            grower: Grower::new(data, filter),
            slopes: Vec::new(),
            sample: GradientSample::default(),
            matched: data.bitmaps.all().to_vec(),
            scratch: Default::default(),
            random,
        }
    }

    pub fn assess(&self) -> Metrics {
        self.scores.assess(
            self.held_out.iter().map(|&row| (row as usize, self.data.weights[row as usize])),
        )
    }

    /// Gives the GA's rules their weights, and then perhaps fits the additive model.
    pub fn start(&mut self, evolved: &[Rule], additive: bool, monitor: &Monitor) -> Result<()> {
        self.rules = evolved.to_vec();
        for _ in 0..ADOPTION.0 {
            for (index, rule) in evolved.iter().enumerate() {
                self.scores.compute_gradients(rule.action);
                self.rules[index].weight += self.step(&rule.condition, ADOPTION.1);
                monitor.check()?;
            }
            self.scores.normalise();
        }
        if additive && additive::is_affordable(self.data, self.scores.objective()) {
            let additive =
                additive::fit(self.data, self.filter, self.plan, &mut self.scores, monitor)?;
            self.rules.extend(additive.rules);
            self.slopes = additive.slopes;
        }
        Ok(())
    }

    pub fn round(&mut self, round: usize, monitor: &Monitor) -> Result<()> {
        let mean = self.surprises.iter().sum::<f32>() / self.surprises.len() as f32;
        for action in 0..self.surprises.len() {
            // A class with little surprise left sits some rounds out.
            if self.random.random::<f32>() * mean > self.surprises[action] {
                continue;
            }
            self.scores.compute_gradients(action);
            self.surprises[action] = self.scores.surprise;
            let sloped = self.random.random::<f32>() < self.plan.params.slope_share;
            match sloped
                .then(|| self.slopes.choose_weighted(&mut self.random, |own| own.1).ok())
                .flatten()
            {
                Some(&(slope, _)) => self.add_slope(slope, round),
                None => self.add_rule(round),
            }
            monitor.check()?;
        }
        if round.is_multiple_of(ROUNDS_TO_NORMALISE) {
            self.scores.normalise();
        }
        monitor.advance(self.surprises.len())
    }

    fn add_rule(&mut self, round: usize) {
        let (scores, plan, random) = (&self.scores, self.plan, &mut self.random);
        self.grower.screen_features(scores, random);
        self.sample.draw(&scores.gradients, scores.surprise, plan.sample_rows, random);
        let condition = self.grower.grow(Condition::default(), &self.sample, &plan.effort, random);
        let weight = self.step(&condition, plan.rate);
        if weight > 0.0 {
            self.rules.push(Rule::new(condition, self.scores.action, weight, round));
        }
    }

    /// Takes a shrunken Newton step on and off the rule's rows, and returns the difference.
    fn step(&mut self, rule: &Condition, rate: f32) -> f64 {
        self.data.bitmaps.match_into(rule, &mut self.matched);
        let within = self.scores.within(&self.matched);
        let newton = |sums: Sums| rate * sums.step(self.plan.damping, self.plan.params.ridge);
        let (inside, outside) = (newton(within), newton(self.scores.sums - within));
        if inside <= outside || rule.is_empty() {
            return 0.0;
        }
        self.scores.shift(self.scores.action, &self.matched, inside, outside);
        f64::from(inside - outside)
    }

    /// Finds the rows on which `slope` should be steeper, and steps on and off them.
    fn add_slope(&mut self, slope: Slope, round: usize) {
        let (ramp, all, plan) = (self.data.ramp(Some(slope)), self.data.bitmaps.all(), self.plan);
        self.scratch.iter_mut().for_each(|own| own.resize(self.scores.gradients.len(), 0.0));
        let ([gradients, cross, hessians], action) = (&mut self.scratch, self.scores.action);
        floats::restrict(all, ramp, &self.scores.gradients, gradients);
        floats::restrict(all, ramp, &self.scores.hessians, cross);
        floats::restrict(all, ramp, cross, hessians);
        self.sample.draw(
            gradients,
            floats::absolute_sum(gradients),
            plan.sample_rows,
            &mut self.random,
        );
        let condition =
            self.grower.grow(Condition::default(), &self.sample, &plan.effort, &mut self.random);
        self.data.bitmaps.match_into(&condition, &mut self.matched);
        let sums = |rows: &[u64]| {
            let [gradient, hessian] = floats::sums_within(rows, [gradients.as_slice(), hessians]);
            Sums { gradient, hessian }
        };
        let (within, total) = (sums(&self.matched), sums(all));
        let ridge = plan.params.ridge * total.hessian / self.scores.sums.hessian;
        let [outside, inside] =
            [total - within, within].map(|sums| plan.rate * sums.step(plan.damping, ridge));
        if inside > outside && !condition.is_empty() {
            let effect = self.scores.objective().effect(action);
            cross.fill(0.0);
            floats::accumulate(
                &self.matched,
                ramp,
                [effect.sign * outside, effect.sign * inside],
                cross,
            );
            self.scores.shift_each(effect.column, cross, 0.0);
            for (condition, weight) in
                [(condition, inside - outside), (Condition::default(), outside)]
            {
                self.rules.push(Rule {
                    slope: Some(slope),
                    ..Rule::new(condition, action, f64::from(weight), round)
                });
            }
        }
    }
}
