//! The replay memory: every distinct state, and what each action did there.

use super::moments::Moments;
use super::policy::greedy;
use crate::Result;
use crate::data::bitmaps::BitmapIndex;
use crate::data::condition::Literal;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::Random;
use rand::RngExt;
use rustc_hash::FxHashMap;

/// One action in one state, at index `state * actions + action`.
#[derive(Debug, Clone, Default)]
pub struct Experience {
    pub reward: Moments,
    tries: u32,
    last_successor: Option<usize>,
}

impl Experience {
    pub fn visits(&self) -> u32 {
        self.reward.count as u32
    }
}

/// The visits to an experience that led to the same state, or to the end.
struct Transition {
    experience: usize,
    successor: Option<usize>,
    reward: Moments,
}

/// What the rules must predict.
pub struct Payoffs {
    /// The discounted reward of each experience.
    pub values: Vec<f64>,
    /// The variance of a single visit's payoff.
    pub noise: f64,
    /// The same for the reward alone.
    pub reward_noise: f64,
    /// The share of the experiences that came only once: high where new states keep coming.
    pub rarity: f64,
    /// Errors below this make no rule less accurate. It follows the scale of the rewards.
    pub tolerance: f64,
}

pub struct Memory {
    pub actions: usize,
    pub states: Vec<Vec<Literal>>,
    pub experiences: Vec<Experience>,
    /// The rules' prediction for each experience; NaN where no rule matches.
    pub expected: Vec<f64>,
    numbers: FxHashMap<Vec<Literal>, usize>,
    /// How near each state is to something seldom tried.
    novelty: Vec<f32>,
    worth: Vec<f64>,
    transitions: Vec<Transition>,
    places: FxHashMap<(usize, Option<usize>), usize>,
}

impl Memory {
    pub fn new(actions: usize) -> Self {
        Self {
            actions,
            states: Vec::new(),
            experiences: Vec::new(),
            expected: Vec::new(),
            numbers: FxHashMap::default(),
            novelty: Vec::new(),
            worth: Vec::new(),
            transitions: Vec::new(),
            places: FxHashMap::default(),
        }
    }

    /// The number of a state. A new one starts with the payoffs that `expect` gives.
    pub fn recall(&mut self, state: &[Literal], expect: impl FnOnce() -> Vec<f64>) -> usize {
        if let Some(&number) = self.numbers.get(state) {
            return number;
        }
        self.numbers.insert(state.to_vec(), self.states.len());
        self.states.push(state.to_vec());
        self.experiences.resize(self.states.len() * self.actions, Experience::default());
        self.expected.extend(expect());
        self.novelty.push(10.0);
        self.worth.push(0.0);
        self.states.len() - 1
    }

    /// An untried action if there is one; else the most novel when `exploring`, or the best.
    pub fn choose(&mut self, state: usize, exploring: bool, random: &mut Random) -> usize {
        let own = state * self.actions..(state + 1) * self.actions;
        let novelty = |experience: &Experience| match experience.tries {
            0 => 10.0,
            tries => {
                (tries as f32).sqrt().recip()
                    + 0.9 * experience.last_successor.map_or(0.0, |next| self.novelty[next])
            }
        };
        let (mut newest, mut top, mut most) = (0, -1.0, 0.0f32);
        for (action, experience) in self.experiences[own.clone()].iter().enumerate() {
            let (novelty, untried) = (novelty(experience), f32::from(experience.tries == 0));
            let appeal = novelty * (1.0 + 0.1 * random.random::<f32>()) + 100.0 * untried;
            (newest, top) = if appeal > top { (action, appeal) } else { (newest, top) };
            most = most.max(novelty);
        }
        self.novelty[state] = most;
        let best = greedy(&self.expected[own.clone()]).filter(|_| !exploring && top < 100.0);
        let action = best.unwrap_or(newest);
        self.experiences[own.start + action].tries += 1;
        action
    }

    pub fn record(&mut self, experience: usize, reward: f64, successor: Option<usize>) {
        self.experiences[experience].reward.add(reward);
        self.experiences[experience].last_successor = successor;
        let place = *self.places.entry((experience, successor)).or_insert(self.transitions.len());
        if place == self.transitions.len() {
            self.transitions.push(Transition { experience, successor, reward: Moments::default() });
        }
        self.transitions[place].reward.add(reward);
    }

    /// The discounted reward of the best known moves, over the states seen.
    pub fn mean_worth(&self) -> f64 {
        self.worth.iter().sum::<f64>() / self.worth.len().max(1) as f64
    }

    pub fn bitmaps(&self, width: usize) -> BitmapIndex {
        BitmapIndex::of_literals(width, &self.states)
    }

    /// Passes rewards back along the remembered moves. The rules stand in for untried actions.
    pub fn value_iteration(&mut self, discount: f64, monitor: &Monitor) -> Result<Payoffs> {
        let mut values = self.expected.clone();
        let payoff = |t: &Transition, worth: &[f64]| {
            t.reward.mean + discount * t.successor.map_or(0.0, |next| worth[next])
        };
        let visits = |experience: usize| self.experiences[experience].reward.count;
        let largest = self.transitions.iter().fold(0.0, |top: f64, t| top.max(t.reward.mean.abs()));
        for _ in 0..(2_000_000 / (self.transitions.len() + values.len() + 1)).clamp(20, 1000) {
            self.transitions.iter().for_each(|t| values[t.experience] = 0.0);
            for t in &self.transitions {
                values[t.experience] +=
                    payoff(t, &self.worth) * t.reward.count / visits(t.experience);
            }
            let mut change = 0.0f64;
            for (worth, values) in self.worth.iter_mut().zip(values.chunks(self.actions)) {
                let best = greedy(values).map_or(0.0, |action| values[action]);
                change = change.max((best - std::mem::replace(worth, best)).abs());
            }
            monitor.check()?;
            if change <= 1e-6 * largest {
                break;
            }
        }
        let scatter = |t: &Transition| {
            t.reward.scatter
                + t.reward.count * (payoff(t, &self.worth) - values[t.experience]).powi(2)
        };
        let tried: Vec<f64> =
            (0..values.len()).filter(|&i| visits(i) > 0.0).map(|i| values[i]).collect();
        let total: f64 = self.transitions.iter().map(|t| t.reward.count).sum();
        let repeats = total - tried.len() as f64;
        let (low, high) =
            tried.iter().fold((f64::MAX, f64::MIN), |(a, b), &v| (a.min(v), b.max(v)));
        let range = if high > low { high - low } else { largest.max(1e-100) };
        // Where states seldom come again, noise cannot be measured, and some is assumed.
        let assumed = (tried.len() as f64 / total.max(1.0)).powi(4) * (range / 10.0).powi(2);
        let noise = self.transitions.iter().map(scatter).sum::<f64>() / repeats.max(1.0) + assumed;
        let once =
            self.experiences.iter().filter(|experience| experience.reward.count == 1.0).count();
        let rarity = once as f64 / tried.len().max(1) as f64;
        let reward_noise =
            self.experiences.iter().map(|e| e.reward.scatter).sum::<f64>() / repeats.max(1.0);
        Ok(Payoffs { values, noise, reward_noise, rarity, tolerance: range / 2000.0 })
    }
}
