//! Count-based exploration where states repeat: head for the moves that were tried least.

use super::memory::{Experience, Memory};
use crate::runtime::random::Random;
use rand::RngExt;

/// An untried move is far more novel than one that was tried once, whose novelty is 1.
const UNTRIED: f32 = 100.0;
/// Only so many successors of a move are read, so that a step costs the same however many it has.
const SUCCESSORS: usize = 6;

pub struct Novelty {
    /// The discounted novelty of the newest move in reach of each state.
    of_state: Vec<f32>,
    discount: f32,
    since_sweep: usize,
}

impl Novelty {
    pub fn new(discount: f64) -> Self {
        Self { of_state: Vec::new(), discount: discount as f32, since_sweep: 0 }
    }

    pub fn clear(&mut self) {
        self.of_state.clear();
    }

    fn of(&self, experience: &Experience) -> f32 {
        if experience.visits == 0 {
            return UNTRIED;
        }
        let (mut ahead, mut visits) = (0.0, 0.0);
        for transition in experience.transitions.iter().take(SUCCESSORS) {
            let count = transition.reward.count as f32;
            ahead += count * transition.successor.map_or(0.0, |next| self.of_state[next as usize]);
            visits += count;
        }
        (experience.visits as f32).recip().max(self.discount * ahead / visits)
    }

    /// Brings every state up to date, also those that the agent has not been back to.
    fn sweep(&mut self, memory: &Memory) {
        for state in (0..memory.len()).rev() {
            let novelties = memory.of_state(state).iter().map(|own| self.of(own));
            self.of_state[state] = novelties.fold(0.0, f32::max);
        }
    }

    /// The most novel action, and whether it is untried. Ties are drawn at random.
    pub fn choose(&mut self, memory: &Memory, state: usize, random: &mut Random) -> (usize, bool) {
        self.of_state.resize(memory.len(), UNTRIED);
        self.since_sweep += 1;
        if self.since_sweep > 2 * memory.len() {
            self.since_sweep = 0;
            self.sweep(memory);
        }
        // Staying in place is no way to the novelty that is here.
        self.of_state[state] = 0.0;
        let (mut chosen, mut top, mut ties, mut second) = (0, -1.0, 0, 0.0f32);
        for (action, experience) in memory.of_state(state).iter().enumerate() {
            let novelty = self.of(experience);
            second = second.max(novelty.min(top));
            ties = if novelty > top { 1 } else { ties + u32::from(novelty == top) };
            if novelty > top || (novelty == top && random.random_ratio(1, ties)) {
                (chosen, top) = (action, novelty);
            }
        }
        let untried = top == UNTRIED;
        self.of_state[state] = if untried { second.max(1.0) } else { top };
        (chosen, untried)
    }
}
