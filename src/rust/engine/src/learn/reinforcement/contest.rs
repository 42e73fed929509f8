//! Checks returns in the world itself: a new policy replaces the old only if its trials allow.

use super::moments::Moments;
use super::policy::Policy;

pub struct Contender {
    pub policy: Policy,
    /// Of the episodes in which it did not explore.
    pub returns: Moments,
}

impl Contender {
    pub fn new(policy: Policy) -> Self {
        Self { policy, returns: Moments::default() }
    }
}

pub struct Contest {
    pub champion: Contender,
    pub challenger: Option<Contender>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Champion,
    Challenger,
}

impl Contest {
    /// Who gets the next trial. The champion keeps its earlier ones, so it needs fewer.
    pub fn next(&self) -> Side {
        let behind = |rival: &Contender| rival.returns.count <= 2.0 * self.champion.returns.count;
        let due = self.champion.policy.is_empty() || self.challenger.as_ref().is_some_and(behind);
        if due && self.challenger.is_some() { Side::Challenger } else { Side::Champion }
    }

    pub fn side(&mut self, side: Side) -> &mut Contender {
        match (side, &mut self.challenger) {
            (Side::Challenger, Some(challenger)) => challenger,
            _ => &mut self.champion,
        }
    }

    /// Ends the contest. The challenger wins with a lead of `margin` standard errors, and a margin
    /// above 0 also asks for enough trials to tell.
    pub fn settle(&mut self, margin: f64) {
        const ENOUGH: f64 = 5.0;
        let Some(challenger) = self.challenger.take() else { return };
        let (old, new) = (self.champion.returns, challenger.returns);
        let (lead, trials) = (new.mean - old.mean, old.count.min(new.count));
        // A few trials can agree by chance, so each side is taken to vary as the more varied one.
        let variance = old.variance().max(new.variance());
        let error = (variance / old.count + variance / new.count).sqrt();
        let wins = match margin > 0.0 {
            _ if self.champion.policy.is_empty() => true,
            true => trials >= ENOUGH && lead > margin * error,
            false => trials == 0.0 || lead >= margin * error,
        };
        if wins {
            self.champion = challenger;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::list::DecisionList;
    use super::*;

    /// Whether a challenger with the `new` returns replaces a champion with the `old`.
    fn wins(old: &[f64], new: &[f64], margin: f64) -> bool {
        let contender = |action, returns: &[f64]| Contender {
            policy: Policy::new(&DecisionList::always(action).to_model(2)),
            returns: returns.iter().copied().collect(),
        };
        let mut contest =
            Contest { champion: contender(0, old), challenger: Some(contender(1, new)) };
        contest.settle(margin);
        contest.champion.policy.list.action(&[]) == Some(1)
    }

    #[test]
    fn a_margin_asks_for_a_clear_lead_in_enough_trials() {
        let old = [0.0, 2.0, 0.0, 2.0, 0.0, 2.0];
        assert!(wins(&old, &[3.0; 6], 2.0));
        assert!(!wins(&old, &[2.0; 6], 2.0) && !wins(&old, &[99.0; 2], 2.0));
    }

    #[test]
    fn without_a_margin_only_a_loss_keeps_the_champion() {
        assert!(wins(&[1.0; 3], &[1.0; 3], -0.5) && wins(&[1.0; 3], &[], -0.5));
        assert!(!wins(&[1.0; 3], &[0.9; 3], -0.5));
    }
}
