//! Runs a policy in the tabular model, to see where it spends its time.

use super::memory::Memory;

pub struct Occupancy {
    /// The discounted visits to each state in one episode.
    pub visits: Vec<f64>,
    /// The discounted share of the episodes that are still going when they are abandoned.
    pub unfinished: f64,
}

/// Takes each state's one of `actions`, for at most `steps`. An untried move ends the episode.
pub fn occupancy(memory: &Memory, actions: &[usize], discount: f64, steps: usize) -> Occupancy {
    const MOST_WORK: usize = 4_000_000;
    let episodes: f64 = memory.starts.iter().map(|&count| f64::from(count)).sum();
    let mut now: Vec<f64> =
        memory.starts.iter().map(|&n| f64::from(n) / episodes.max(1.0)).collect();
    let mut total = vec![0.0; now.len()];
    for _ in 0..steps.min(MOST_WORK / memory.len()) {
        let mut next = vec![0.0; now.len()];
        for (state, &share) in now.iter().enumerate().filter(|(_, share)| **share > 1e-12) {
            total[state] += share;
            let experience = &memory.of_state(state)[actions[state]];
            for transition in &experience.transitions {
                let Some(successor) = transition.successor else { continue };
                let chance = transition.reward.count / f64::from(experience.visits);
                next[successor as usize] += discount * share * chance;
            }
        }
        now = next;
        if now.iter().sum::<f64>() < 1e-4 {
            break;
        }
    }
    Occupancy { visits: total, unfinished: now.iter().sum() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coin_that_may_end_the_episode_gives_a_geometric_series() {
        let mut memory = Memory::new(1, 1);
        let state = memory.recall(&[0.0]);
        memory.starts[state] = 3;
        [Some(state), None].into_iter().for_each(|next| memory.record(0, 0.0, next));
        let found = occupancy(&memory, &[0], 0.5, 3);
        assert_eq!((found.visits, found.unfinished), (vec![1.0 + 0.25 + 0.0625], 0.25f64.powi(3)));
    }
}
