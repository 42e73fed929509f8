//! A policy for worlds whose places look alike. There any fixed choice may walk in circles, and a
//! random one does better (Singh et al. 1994).

use super::advantage;
use super::imitation::{imitate, sample};
use super::list::{Decision, DecisionList};
use super::memory::Memory;
use super::planner::{Index, Planner};
use super::values::Values;
use crate::Result;
use crate::model::stored::Model;

/// What a rule loses for a state where its move changes nothing, against 1 for any other.
const IN_VAIN: f64 = -10.0;

/// A list that takes the rewards in reach, and else draws among the actions that are not in vain.
/// It does not look further, as the tabular model of such a world is wrong there.
pub fn random_walk(memory: &Memory, bins: &Index, planner: &mut Planner) -> Result<DecisionList> {
    let mut values = Values::new(0.0);
    values.iterate(memory, planner)?;
    values.fit_rules(memory, bins, (&Model::default(), memory.len()), planner)?;
    values.iterate(memory, planner)?;
    let (actions, (states, index)) = (memory.actions, sample(memory, bins, planner)?);
    let mut list = DecisionList::default();
    for action in 0..actions {
        let gain = |&state: &usize| match memory.stays(state, action) {
            true => IN_VAIN,
            false => f64::from(memory.of_state(state)[action].visits > 0),
        };
        let mut gains = vec![vec![0.0; states.len()]; actions];
        gains[action] = states.iter().map(gain).collect();
        // A condition must spare more than one move in vain.
        let cost = -IN_VAIN;
        if let Some(rule) = advantage::breed(&index, &gains, (Vec::new(), cost), planner)?.first() {
            let decision = Decision::of_literals(&rule.condition, action, &index.encoder);
            list.0.push(Decision { tied: !list.0.is_empty(), ..decision });
        }
    }
    if !list.0.iter().any(|decision| decision.terms.is_empty()) {
        list.0.extend(DecisionList::always(0).0);
    }
    imitate((memory, &values), bins, &list, planner)
}
