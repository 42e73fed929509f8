//! What a policy does in a state, what it expects there, and how well it fares in a world.

use super::list::DecisionList;
use super::task::World;
use super::values::greedy;
use crate::Result;
use crate::data::bitmaps::BitmapIndex;
use crate::data::column::Column;
use crate::kernels::bits;
use crate::model::rule::Rule;
use crate::model::stored::Model;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::{self, Random};
use rand::RngExt;
use rand::seq::IteratorRandom;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Record {
    pub steps: usize,
    pub reward: f64,
    /// The episodes that the world ended.
    pub finished: usize,
}

/// A decision list, and rules that predict payoffs. Where no rule of the list matches, the highest
/// payoff gives the action, and failing that the first action is taken.
#[derive(Debug, Clone)]
pub struct Policy {
    pub(super) list: DecisionList,
    pub(super) payoffs: Model,
}

/// The prediction array of XCS: each action's mean payoff, weighted steeply by accuracy.
#[derive(Clone)]
struct Predictions(Vec<(f64, f64)>);

impl Predictions {
    fn add(&mut self, place: usize, rule: &Rule, say: f64) {
        let (sum, says) = &mut self.0[place];
        (*sum, *says) = (*sum + say * rule.weight, *says + say);
    }

    /// NaN where no rule matches.
    fn means(self) -> Vec<f64> {
        self.0.into_iter().map(|(sum, says)| sum / says).collect()
    }
}

/// The rules that predict payoffs, each with its say in the prediction.
fn says(rules: &[Rule]) -> impl Iterator<Item = (&Rule, f64)> {
    let rules = rules.iter().filter(|rule| rule.priority == 0);
    let least = rules.clone().map(|rule| rule.error).fold(f64::INFINITY, f64::min);
    let say = move |rule: &Rule| (least / rule.error).powi(4).clamp(1e-100, 1.0);
    rules.map(move |rule| (rule, say(rule) * f64::from(rule.numerosity)))
}

impl Policy {
    pub fn new(model: &Model) -> Self {
        let mut payoffs = model.clone();
        payoffs.population.rules.retain(|rule| rule.priority == 0);
        Self { list: DecisionList::of_model(model), payoffs }
    }

    /// The list's rules come first.
    pub(super) fn to_model(&self) -> Model {
        let mut model = self.list.to_model(self.actions());
        model.add(&self.payoffs);
        model
    }

    pub(super) fn empty(actions: usize) -> Self {
        Self::new(&DecisionList::default().to_model(actions))
    }

    /// The steps that it was learned from. Runs that changed nothing do not count.
    pub(super) fn evidence(&self) -> usize {
        let decided: usize = self.list.0.iter().map(|own| own.rule.counts.matched as usize).sum();
        match self.payoffs.population.curve.last() {
            _ if self.is_empty() => 0,
            Some(point) if decided == 0 => point.step as usize,
            _ => decided.max(1),
        }
    }

    pub(super) fn actions(&self) -> usize {
        self.payoffs.population.baseline.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.list.0.is_empty() && self.payoffs.population.rules.is_empty()
    }

    pub(super) fn is_constant(&self) -> bool {
        self.is_empty() || self.list.0.len() == 1
    }

    pub fn action(&self, state: &[f64], random: &mut Random) -> usize {
        let listed = self.list.deciders(state).choose(random).map(|i| self.list.0[i].rule.action);
        listed.or_else(|| greedy(&self.expected(state))).unwrap_or(0)
    }

    /// What the payoff rules expect of each action in `state`.
    pub(super) fn expected(&self, state: &[f64]) -> Vec<f64> {
        let mut predictions = Predictions(vec![(0.0, 0.0); self.actions()]);
        for (rule, say) in says(&self.payoffs.population.rules) {
            if self.payoffs.terms_of(rule).all(|term| term.test.holds(state[term.variable])) {
                predictions.add(rule.action, rule, say);
            }
        }
        predictions.means()
    }

    /// Runs the first agent. A policy without rules acts at random, as a baseline.
    pub fn evaluate(
        &self,
        world: &mut dyn World,
        (episodes, most_steps): (usize, usize),
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Record> {
        let (mut record, mut state, mut random) = (Record::default(), vec![], random::stream(seed));
        for _ in 0..episodes {
            world.reset(0)?;
            for _ in 0..most_steps {
                world.sense(0, &mut state)?;
                let action = match self.is_empty() {
                    true => random.random_range(0..self.actions()),
                    false => self.action(&state, &mut random),
                };
                record.reward += world.act(0, action)?;
                record.steps += 1;
                monitor.advance(1)?;
                if world.is_done(0)? {
                    record.finished += 1;
                    break;
                }
            }
        }
        Ok(record)
    }
}

/// Each row's action, as [`Policy::action`] gives it.
pub fn policy_actions(
    model: &Model,
    rows: &[Column],
    seed: u64,
    monitor: &Monitor,
) -> Result<Vec<usize>> {
    let actions = model.population.baseline.len();
    model.predictor().scan(rows, monitor, |first_row, bitmaps| {
        let random = &mut random::stream(seed ^ first_row as u64);
        let decided =
            deciders(model, bitmaps, Some(random)).into_iter().map(|rule| Some(rule?.action));
        let decided: Vec<_> = decided.collect();
        let scores = if decided.contains(&None) { scores(model, bitmaps) } else { Vec::new() };
        let best = |row: usize| greedy(&scores[row * actions..][..actions]).unwrap_or(0);
        decided.into_iter().enumerate().map(|(row, own)| own.unwrap_or_else(|| best(row))).collect()
    })
}

/// Each action's expected reward in each row, row after row; NaN where no rule says.
/// The first highest is that of the action taken, or of one that may be drawn.
pub fn policy_scores(model: &Model, rows: &[Column], monitor: &Monitor) -> Result<Vec<f64>> {
    model.predictor().scan(rows, monitor, |_, bitmaps| scores(model, bitmaps))
}

fn scores(model: &Model, bitmaps: &BitmapIndex) -> Vec<f64> {
    let (actions, mut matched) = (model.population.baseline.len(), bitmaps.all().to_vec());
    let mut predictions = Predictions(vec![(0.0, 0.0); bitmaps.rows() * actions]);
    for (rule, say) in says(&model.population.rules) {
        bitmaps.match_into(&rule.condition, &mut matched);
        bits::ones(&matched)
            .for_each(|row| predictions.add(row * actions + rule.action, rule, say));
    }
    let mut scores = predictions.means();
    for (decider, scores) in
        deciders(model, bitmaps, None).into_iter().zip(scores.chunks_mut(actions))
    {
        decider.into_iter().for_each(|rule| favour(rule, scores));
    }
    scores
}

/// The rule of the list that decides each row. Of tied rules one is drawn, or else the first taken.
fn deciders<'a>(
    model: &'a Model,
    bitmaps: &BitmapIndex,
    mut random: Option<&mut Random>,
) -> Vec<Option<&'a Rule>> {
    let mut listed: Vec<&Rule> = model.population.rules.iter().filter(|r| r.priority > 0).collect();
    listed.sort_by_key(|rule| rule.priority);
    let (mut deciders, mut matches) = (vec![None; bitmaps.rows()], vec![0; bitmaps.rows()]);
    let mut open = bitmaps.all().to_vec();
    for tied in listed.chunk_by(|a, b| a.priority == b.priority) {
        let reached = open.clone();
        for &rule in tied {
            let mut matched = bitmaps.matches(&rule.condition);
            bits::intersect(&mut matched, &reached);
            bits::subtract(&mut open, &matched);
            for row in bits::ones(&matched) {
                matches[row] += 1;
                if matches[row] == 1
                    || random.as_mut().is_some_and(|own| own.random_ratio(1, matches[row]))
                {
                    deciders[row] = Some(rule);
                }
            }
        }
    }
    deciders
}

/// Keeps the other actions' `scores` below that of the `rule` that decides.
fn favour(rule: &Rule, scores: &mut [f64]) {
    let own = Some(scores[rule.action]).filter(|own| !own.is_nan()).unwrap_or(rule.weight);
    scores.iter_mut().filter(|other| **other >= own).for_each(|other| *other = own.next_down());
    scores[rule.action] = own;
}

#[cfg(test)]
mod tests {
    use super::super::list::Decision;
    use super::*;
    use crate::model::term::{Term, Test};

    /// Random rules on two numbers: `listed` of a list that leaves gaps, and payoff rules.
    fn random_policy(listed: usize, random: &mut Random) -> Policy {
        let mut list = |count: usize| {
            let rule = |_| {
                let tests = [Test::Above(random.random()), Test::AtMost(random.random())];
                let terms = tests.into_iter().enumerate().map(|(i, test)| Term::new(i, test));
                let mut decision = Decision::new(terms.collect(), random.random_range(0..3));
                (decision.rule.weight, decision.rule.error) = (random.random(), random.random());
                decision
            };
            DecisionList((0..count).map(rule).collect())
        };
        let mut payoffs = list(12).to_model(3);
        payoffs.population.rules.iter_mut().for_each(|rule| rule.priority = 0);
        Policy { list: list(listed), payoffs }
    }

    #[test]
    fn one_state_many_rows_and_the_scores_give_one_action() {
        let (mut random, monitor) = (random::stream(1), Monitor::default());
        for listed in 0..6 {
            let policy = random_policy(listed, &mut random);
            let [x, y] = [(); 2].map(|()| (0..200).map(|_| random.random()).collect::<Vec<f64>>());
            let (model, rows) = (policy.to_model(), [Column::real(&x), Column::real(&y)]);
            let one: Vec<_> = (0..200).map(|i| policy.action(&[x[i], y[i]], &mut random)).collect();
            assert_eq!(policy_actions(&model, &rows, 0, &monitor).unwrap(), one);
            let scores = policy_scores(&model, &rows, &monitor).unwrap();
            assert_eq!(
                scores.chunks(3).map(|own| greedy(own).unwrap_or(0)).collect::<Vec<_>>(),
                one
            );
        }
    }

    #[test]
    fn tied_rules_that_match_have_even_chances() {
        let rule = |test, action, tied| Decision {
            tied,
            ..Decision::new(vec![Term::new(0, test)], action)
        };
        let mut list = vec![rule(Test::Present, 0, false), rule(Test::Missing, 1, true)];
        list.extend([rule(Test::Above(0.0), 2, true), rule(Test::Present, 3, false)]);
        let (model, mut random) = (DecisionList(list).to_model(4), random::stream(1));
        let (policy, rows) = (Policy::new(&model), [Column::real(&[1.0; 2000])]);
        let one = (0..2000).map(|_| policy.action(&[1.0], &mut random)).collect();
        for actions in [one, policy_actions(&model, &rows, 1, &Monitor::default()).unwrap()] {
            let count = |action| actions.iter().filter(|&&own| own == action).count();
            assert!(count(0) > 900 && count(2) > 900 && count(0) + count(2) == 2000);
        }
    }
}
