//! A simulator for worlds whose numbers drift, and whose states therefore never repeat. It is made
//! of model trees fitted to the remembered transitions (as in Hester and Stone 2013).

use super::list::DecisionList;
use super::memory::Memory;
use super::moments::Moments;
use super::planner::Planner;
use super::screening::restlessness;
use super::tree::Tree;
use crate::Result;
use crate::runtime::random::{self, Random};
use rustc_hash::FxHashSet;
use std::cell::Cell;

/// What the memory says of one variable.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub low: f64,
    pub high: f64,
    pub mean: f64,
    pub deviation: f64,
    /// Whether it takes too many values for a table.
    pub real: bool,
}

impl Span {
    fn of(memory: &Memory, variable: usize) -> Self {
        const SAMPLE: usize = 2048;
        let values = memory.states().map(|state| state[variable]).filter(|x| x.is_finite());
        let (low, high) =
            values.clone().fold((f64::MAX, f64::MIN), |r, x| (r.0.min(x), r.1.max(x)));
        let sample: Vec<f64> = values.step_by(1 + memory.len() / SAMPLE).collect();
        let distinct = sample.iter().map(|x| x.to_bits().swap_bytes()).collect::<FxHashSet<_>>();
        // A long corridor has many places too, but they come again.
        let least = if sample.iter().all(|x| x.fract() == 0.0) { 500 } else { 50 };
        let moments: Moments = sample.into_iter().collect();
        let (mean, deviation) = (moments.mean, moments.variance().sqrt());
        Self {
            low: low.min(mean),
            high: high.max(mean),
            mean,
            deviation,
            real: distinct.len() > least,
        }
    }
}

/// Whether states seldom come again because some real number changes a little at each step.
/// Numbers that are drawn afresh at each step need no simulator: the payoff rules ignore or cut
/// them.
pub fn drifts(memory: &Memory) -> bool {
    let drifting = |variable: usize| {
        Span::of(memory, variable).real
            && (f64::MIN_POSITIVE..1.0).contains(&restlessness(memory, variable))
    };
    memory.rarity() > 0.25 && (0..memory.width).any(drifting)
}

pub struct Simulator {
    pub spans: Vec<Span>,
    /// For each action, a tree for each variable: of its change if it is real, else of its value.
    /// Empty for an action that always ended the episode.
    moves: Vec<Vec<Option<Tree>>>,
    /// These two read the next state as predicted, the state, the action and whether it ended.
    ends: Tree,
    rewards: Tree,
    discount: f64,
    /// The steps simulated so far.
    pub steps: Cell<usize>,
}

impl Simulator {
    /// `memory` has at least one transition.
    pub fn fit(memory: &Memory, planner: &mut Planner) -> Result<Self> {
        let (width, actions) = (memory.width, memory.actions);
        let spans: Vec<Span> = (0..width).map(|variable| Span::of(memory, variable)).collect();
        let all = memory.tried().flat_map(|place| {
            memory.experiences[place].transitions.iter().map(move |transition| (place, transition))
        });
        let all: Vec<_> = all.collect();
        // A tree costs the square of the width for each row, and there is one for each variable.
        let most = planner.tuning.dynamics_rows * 8 / width.max(8);
        let drawn = random::sample(all.len(), most, &mut planner.random);
        let drawn: Vec<_> = drawn.into_iter().map(|i| all[i as usize]).collect();
        let mut features = vec![0.0; drawn.len() * (2 * width + 2)];
        for (row, (place, transition)) in features.chunks_mut(2 * width + 2).zip(&drawn) {
            fill_gaps(&spans, memory.state(place / actions), &mut row[width..2 * width]);
            row[2 * width] = (place % actions) as f64;
            row[2 * width + 1] = f64::from(transition.successor.is_none());
        }
        let mut moves = Vec::new();
        for action in 0..actions {
            let tree = |(variable, span): (usize, &Span)| {
                let rows = features.chunks(2 * width + 2).zip(&drawn);
                let rows = rows.filter(|(_, (place, _))| place % actions == action);
                let rows = rows.filter_map(|(row, (_, transition))| {
                    let state = &row[width..2 * width];
                    let next = memory.state(transition.successor? as usize)[variable];
                    let outcome = if span.real { next - state[variable] } else { next };
                    outcome.is_finite().then_some((state, outcome))
                });
                let rows: Vec<_> = rows.collect();
                planner.check().map(|()| (!rows.is_empty()).then(|| Tree::fit(rows, span.real)))
            };
            moves.push(spans.iter().enumerate().map(tree).collect::<Result<Vec<_>>>()?);
        }
        for (row, (place, _)) in features.chunks_mut(2 * width + 2).zip(&drawn) {
            let (next, state) = row.split_at_mut(width);
            advance(
                &moves[place % actions],
                &spans,
                &state[..width],
                next,
                (&mut planner.random, false),
            );
        }
        let rows = features.chunks(2 * width + 2);
        let ends = rows.clone().map(|row| (&row[..=2 * width], row[2 * width + 1])).collect();
        let rewards: Vec<_> = rows.zip(drawn.iter().map(|(_, own)| own.reward.mean)).collect();
        let distinct: FxHashSet<u64> = rewards.iter().map(|row| row.1.to_bits()).collect();
        let graded = distinct.len() > rewards.len() / 4;
        let (ends, rewards) = (Tree::fit(ends, false), Tree::fit(rewards, graded));
        let discount = planner.task.planning_discount();
        Ok(Self { spans, moves, ends, rewards, discount, steps: Cell::new(0) })
    }

    /// The discounted reward of up to `steps` moves from `start`, chosen by `act(step, state)`.
    pub fn run(
        &self,
        start: &[f64],
        (steps, seed): (usize, u64),
        mut act: impl FnMut(usize, &[f64]) -> usize,
    ) -> f64 {
        let (width, mut random) = (start.len(), random::stream(seed));
        let (mut row, mut total, mut worth) = (vec![0.0; 2 * width + 2], 0.0, 1.0);
        fill_gaps(&self.spans, start, &mut row[width..2 * width]);
        // Residuals are the world's chance or the trees' errors, so a policy must do well either
        // way.
        let noisy = seed % 2 == 0;
        for step in 0..steps {
            self.steps.set(self.steps.get() + 1);
            let (next, state) = row.split_at_mut(width);
            let action = act(step, &state[..width]);
            advance(&self.moves[action], &self.spans, &state[..width], next, (&mut random, noisy));
            row[2 * width] = action as f64;
            row[2 * width + 1] = self.ends.draw(&row, Some(&mut random));
            total += worth * self.rewards.draw(&row, None);
            worth *= self.discount;
            if row[2 * width + 1] > 0.0 || worth < 1e-4 {
                break;
            }
            for (i, span) in self.spans.iter().enumerate() {
                row[width + i] = row[i].clamp(span.low, span.high);
            }
        }
        total
    }

    /// The same, for a policy.
    pub fn follow(&self, list: &DecisionList, start: &[f64], episode: (usize, u64)) -> f64 {
        self.run(start, episode, |_, state| list.action(state).unwrap_or(0))
    }
}

fn fill_gaps(spans: &[Span], state: &[f64], filled: &mut [f64]) {
    for ((filled, &x), span) in filled.iter_mut().zip(state).zip(spans) {
        let typical = if span.real { span.mean } else { span.low };
        *filled = if x.is_nan() { typical } else { x.clamp(span.low, span.high) };
    }
}

#[inline]
fn advance(
    trees: &[Option<Tree>],
    spans: &[Span],
    state: &[f64],
    next: &mut [f64],
    (random, noisy): (&mut Random, bool),
) {
    for (i, (tree, span)) in trees.iter().zip(spans).enumerate() {
        next[i] = match tree {
            Some(tree) if span.real => state[i] + tree.draw(state, noisy.then_some(random)),
            Some(tree) => tree.draw(state, Some(random)),
            None => state[i],
        };
    }
}
