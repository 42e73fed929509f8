//! Finds observations that are noise. They keep states from repeating, and so hide a small table.

use super::memory::Memory;
use super::moments::Moments;

/// Fewer repeated moves than this could agree by chance.
const LEAST_REPEATS: usize = 100;

/// The mean squared change of a variable in one step, over its variance. That is 2 for one that is
/// drawn afresh at each step, and near 0 for one that drifts. NaN for a constant.
pub fn restlessness(memory: &Memory, variable: usize) -> f64 {
    const SAMPLE: usize = 4096;
    let (mut values, mut changes) = (Moments::default(), Moments::default());
    for place in memory.tried().step_by(1 + memory.len() / SAMPLE) {
        let Some(next) = memory.experiences[place].transitions[0].successor else { continue };
        let now = memory.state(place / memory.actions)[variable];
        let change = memory.state(next as usize)[variable] - now;
        if change.is_finite() {
            values.add(now);
            changes.add(change * change);
        }
    }
    changes.mean / values.variance()
}

/// The memory without its restless variables, if each move then still has one result. In a world
/// with chance in it nothing is that sure, and the payoff rules have to ignore the noise.
pub fn without_noise(memory: &Memory) -> Option<Memory> {
    if memory.rarity() < 0.1 && memory.is_deterministic() {
        return None;
    }
    let noise: Vec<usize> = (0..memory.width).filter(|&i| restlessness(memory, i) > 1.5).collect();
    if noise.is_empty() {
        return None;
    }
    let mut plain = Memory::new(memory.width, memory.actions);
    plain.ignored = noise;
    for (state, seen) in memory.states().enumerate() {
        let own = plain.recall(seen);
        plain.starts[own] += memory.starts[state];
        for (action, experience) in memory.of_state(state).iter().enumerate() {
            for transition in &experience.transitions {
                let next = transition.successor.map(|s| plain.recall(memory.state(s as usize)));
                let place = own * plain.actions + action;
                (0..transition.reward.count as usize)
                    .for_each(|_| plain.record(place, transition.reward.mean, next));
                if transition.reward.scatter > 0.0 || !plain.experiences[place].is_deterministic() {
                    return None;
                }
            }
        }
    }
    let repeats = plain.steps - plain.tried().count();
    (repeats >= LEAST_REPEATS && 3 * plain.len() <= 2 * memory.len()).then_some(plain)
}
