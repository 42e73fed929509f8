//! Passes rewards back along the remembered transitions. Where states repeat this is value
//! iteration on the tabular model; where they do not, the payoff rules carry the values between
//! states, which is fitted Q-iteration (Ernst et al. 2005).

use super::memory::Memory;
use super::moments::Moments;
use super::payoff::{self, Sample};
use super::planner::{Index, Planner};
use crate::Result;
use crate::kernels::bits;
use crate::model::population::Population;
use crate::model::stored::Model;
use crate::runtime::random;

/// Values that differ by less than this share of their size are equal.
const TIE: f64 = 1e-9;
/// The backups of one value iteration. Small models converge long before.
const BACKUPS: usize = 10_000_000;
const NO_RULE: u32 = u32::MAX;

#[derive(Default)]
pub struct Values {
    pub discount: f64,
    /// The discounted reward of each experience; NaN where nothing is known.
    pub of_actions: Vec<f64>,
    /// That of each state's best action.
    pub of_states: Vec<f64>,
    /// What an inherited policy expects of each experience, or NaN. Empty if none is trusted.
    pub inherited: Vec<f64>,
    /// Each experience's most accurate payoff rule.
    leaders: Vec<u32>,
    predictions: Vec<f64>,
}

/// The first action with the highest known payoff.
pub fn greedy(payoffs: &[f64]) -> Option<usize> {
    let known = (0..payoffs.len()).rev().filter(|&action| !payoffs[action].is_nan());
    known.max_by(|&a, &b| payoffs[a].total_cmp(&payoffs[b]))
}

impl Values {
    pub fn new(discount: f64) -> Self {
        Self { discount, ..Self::default() }
    }

    /// Value iteration, in which each rule predicts the mean backup of the experiences it leads.
    pub fn iterate(&mut self, memory: &Memory, planner: &Planner) -> Result<()> {
        let actions = memory.actions;
        let sweeps = (BACKUPS / (memory.experiences.len() + memory.steps / 8 + 1)).clamp(10, 5000);
        if sweeps >= 1000 {
            // A value that was too high would live on for long in a loop of states.
            self.of_states.clear();
        }
        self.of_states.resize(memory.len(), 0.0);
        self.of_actions.resize(memory.experiences.len(), f64::NAN);
        self.leaders.resize(memory.experiences.len(), NO_RULE);
        // A rule counts for as many visits as the odds that a move is new.
        let rarity = memory.rarity();
        let rule_visits = rarity.powi(2) / (1.0 - rarity).max(1e-3);
        let mut backups = vec![(0.0, 0.0); self.predictions.len()];
        for sweep in 0..sweeps {
            let mut settled = true;
            // Later states are nearer the end, so rewards travel a whole episode in one sweep.
            for state in (0..memory.len()).rev() {
                let mut best = f64::NAN;
                for place in state * actions..(state + 1) * actions {
                    let (experience, leader) = (&memory.experiences[place], self.leaders[place]);
                    let predicted = self.predictions.get(leader as usize).copied();
                    let visits = f64::from(experience.visits);
                    self.of_actions[place] = if experience.visits == 0 {
                        let inherited = self.inherited.get(place).filter(|value| !value.is_nan());
                        inherited.copied().or(predicted).unwrap_or(f64::NAN)
                    } else {
                        let backup = experience.expected(|r, next| self.backup(r, next));
                        if let Some((sum, count)) = backups.get_mut(leader as usize) {
                            (*sum, *count) = (*sum + visits * backup, *count + visits);
                        }
                        let trust = rule_visits / (rule_visits + visits);
                        backup + trust * (predicted.unwrap_or(backup) - backup)
                    };
                    best = best.max(self.of_actions[place]);
                }
                let best = if best.is_nan() { 0.0 } else { best };
                let old = std::mem::replace(&mut self.of_states[state], best);
                settled &= (best - old).abs() <= 0.1 * TIE * best.abs();
            }
            for (prediction, backups) in self.predictions.iter_mut().zip(&mut backups) {
                let (sum, count) = std::mem::take(backups);
                *prediction = if count > 0.0 { sum / count } else { *prediction };
            }
            if settled && sweep > 0 {
                break;
            }
            if sweep % (1 + sweeps / 8) == 0 {
                planner.check()?;
            }
        }
        Ok(())
    }

    pub fn best_actions(&self, actions: usize) -> Vec<usize> {
        self.of_actions.chunks(actions).map(|own| greedy(own).unwrap_or(0)).collect()
    }

    /// What `action` loses against the best. One that is not known loses as much as the worst.
    pub fn regret(&self, state: usize, action: usize, actions: usize) -> f64 {
        let payoffs = &self.of_actions[state * actions..][..actions];
        let (low, high) =
            payoffs.iter().fold((f64::NAN, f64::NAN), |r, &x| (x.min(r.0), x.max(r.1)));
        let regret = high - if payoffs[action].is_nan() { low } else { payoffs[action] };
        if regret > TIE * high.abs() { regret } else { 0.0 }
    }

    #[inline]
    fn backup(&self, reward: f64, successor: Option<u32>) -> f64 {
        reward + self.discount * successor.map_or(0.0, |next| self.of_states[next as usize])
    }

    /// The mean payoff of a tried experience, and the sum of its visits' squares about that.
    pub fn payoff(&self, memory: &Memory, place: usize) -> Moments {
        let mut payoff = Moments::default();
        for transition in &memory.experiences[place].transitions {
            let backup = self.backup(transition.reward.mean, transition.successor);
            payoff.add_weighted(backup, transition.reward.count);
            payoff.scatter += transition.reward.scatter;
        }
        payoff
    }

    /// The variance of one visit's payoff: about its experience's mean where moves repeat, and
    /// about the rules' prediction where they do not.
    pub fn noise(&self, memory: &Memory) -> f64 {
        let scatter = |place: usize| {
            let payoff = self.payoff(memory, place);
            payoff.scatter + payoff.count * (payoff.mean - self.of_actions[place]).powi(2)
        };
        memory.tried().map(scatter).sum::<f64>() / memory.steps.max(1) as f64
    }

    /// Breeds payoff rules on the present backups, and lets them carry values from now on.
    pub fn fit_rules(
        &mut self,
        memory: &Memory,
        index: &Index,
        (parents, events): (&Model, usize),
        planner: &mut Planner,
    ) -> Result<Model> {
        let actions = memory.actions;
        let tried: Vec<usize> = memory.tried().collect();
        let drawn = random::sample(tried.len(), planner.tuning.cycle_rows, &mut planner.random);
        let sample = |place: usize| Sample {
            state: memory.state(place / actions),
            action: place % actions,
            payoff: self.payoff(memory, place).mean,
        };
        let samples: Vec<_> = drawn.iter().map(|&i| sample(tried[i as usize])).collect();
        let spread = samples.iter().map(|s| s.payoff).collect::<Moments>().variance();
        let sampling = self.noise(memory) * tried.len() as f64 / memory.steps as f64;
        let untried = 1.0 - samples.len() as f64 / memory.experiences.len() as f64;
        let doubt = (untried.powi(2) + sampling / spread.max(f64::MIN_POSITIVE)).min(1.0);
        let rules = payoff::breed(samples, index, parents, (events, doubt), planner)?;
        self.assign(&rules, index, actions);
        Ok(Model::new(rules, &index.encoder))
    }

    /// Gives each experience the first of `rules` that matches it.
    fn assign(&mut self, rules: &Population, index: &Index, actions: usize) {
        self.leaders = vec![NO_RULE; index.bitmaps.rows() * actions];
        self.predictions = rules.rules.iter().map(|rule| rule.weight).collect();
        let mut open = vec![index.bitmaps.all().to_vec(); actions];
        for (number, rule) in (0..).zip(&rules.rules) {
            let mut states = index.bitmaps.matches(&rule.condition);
            bits::intersect(&mut states, &open[rule.action]);
            bits::subtract(&mut open[rule.action], &states);
            bits::ones(&states).for_each(|s| self.leaders[s * actions + rule.action] = number);
        }
    }
}
