//! Whole runs, in small worlds whose best policy and payoffs are known.

use super::*;
use crate::data::column::Variable;
use rand::RngExt;

/// `step(state, action, random)` moves, and gives the reward and whether the episode has ended.
struct Toy {
    start: fn(&mut Random) -> Vec<f64>,
    step: fn(&mut [f64], usize, &mut Random) -> (f64, bool),
    state: Vec<f64>,
    done: bool,
    random: Random,
}

impl Toy {
    fn new(
        start: fn(&mut Random) -> Vec<f64>,
        step: fn(&mut [f64], usize, &mut Random) -> (f64, bool),
    ) -> Self {
        let mut random = random::stream(9);
        Self { start, step, state: start(&mut random), done: false, random }
    }

    /// Learns two actions.
    fn learn(&mut self, steps: usize, discount: f64, start: &Policy) -> Policy {
        let task = Task {
            actions: 2,
            agents: 1,
            steps,
            episode_steps: Some(200),
            discount,
            exploration: 0.7,
        };
        let tuning = PolicyTuning { search_steps: 100_000, ..PolicyTuning::default() };
        let learner = Reinforcement { task, settings: Settings::default(), tuning };
        let (model, failure) = learner.fit(self, &start.to_model(), 1, &Monitor::default());
        assert_eq!(failure, None);
        Policy::new(&model)
    }

    fn mean_return(&mut self, policy: &Policy) -> f64 {
        policy.evaluate(self, (200, 200), 1, &Monitor::default()).unwrap().reward / 200.0
    }
}

impl World for Toy {
    fn variables(&self) -> Vec<Variable> {
        vec![Variable::Number; self.state.len()]
    }

    fn sense(&mut self, _agent: usize, state: &mut Vec<f64>) -> Result<()> {
        state.clone_from(&self.state);
        Ok(())
    }

    fn act(&mut self, _agent: usize, action: usize) -> Result<f64> {
        let (reward, done) = (self.step)(&mut self.state, action, &mut self.random);
        self.done = done;
        Ok(reward)
    }

    fn is_done(&mut self, _agent: usize) -> Result<bool> {
        Ok(self.done)
    }

    fn reset(&mut self, _agent: usize) -> Result<()> {
        (self.state, self.done) = ((self.start)(&mut self.random), false);
        Ok(())
    }
}

fn walk(state: &mut [f64], action: usize, random: &mut Random) -> (f64, bool) {
    state[0] = (state[0] + 2.0 * action as f64 - 1.0).max(0.0);
    state[1..].fill_with(|| random.random());
    (f64::from(state[0] == 60.0), state[0] == 60.0)
}

#[test]
fn a_corridor_takes_one_rule_and_its_payoffs_are_the_discounted_reward() {
    let policy = Toy::new(|_| vec![0.0], walk).learn(5000, 0.9, &Policy::empty(2));
    assert_eq!((policy.list.size(), policy.list.action(&[0.0])), (1, Some(1)));
    let payoffs = policy.expected(&[57.0]);
    assert!((payoffs[0] - 0.9f64.powi(4)).abs() < 1e-3 && (payoffs[1] - 0.81).abs() < 1e-3);
}

#[test]
fn noise_does_not_hide_the_corridor() {
    let mut world = Toy::new(|random| vec![0.0, random.random(), random.random()], walk);
    let policy = world.learn(5000, 1.0, &Policy::empty(2));
    assert_eq!((policy.list.size(), world.mean_return(&policy)), (1, 1.0));
}

#[test]
fn payoff_rules_carry_a_delayed_reward_between_states_that_never_repeat() {
    // Paying 1 now earns 3 a step later if the cue is high, and nothing otherwise.
    let mut world = Toy::new(
        |random| vec![0.0, random.random()],
        |state, action, random| match (state[0], action) {
            (0.0, 0) => (0.0, true),
            (0.0, _) => {
                state.copy_from_slice(&[1.0 + f64::from(state[1] > 0.5), random.random()]);
                (-1.0, false)
            }
            (stage, action) => {
                (3.0 * f64::from(stage == 2.0 && (state[1] > 0.3) == (action == 1)), true)
            }
        },
    );
    let policy = world.learn(3000, 1.0, &Policy::empty(2));
    let states = [[0.0, 0.4], [0.0, 0.6], [2.0, 0.2], [2.0, 0.4]];
    assert_eq!(states.map(|state| policy.list.action(&state).unwrap()), [0, 1, 0, 1]);
    assert!((policy.expected(&[0.0, 0.8])[1] - 2.0).abs() < 0.3);
}

#[test]
fn a_falling_stick_is_balanced_and_stays_so_when_learning_continues() {
    let mut world = Toy::new(
        |random| vec![0.2 * random.random::<f64>() - 0.1, 0.0],
        |state, action, _| {
            state[1] += 0.1 * (state[0] + 2.0 * action as f64 - 1.0);
            state[0] += 0.1 * state[1];
            (1.0, state[0].abs() > 0.5)
        },
    );
    let policy = world.learn(4000, 0.99, &Policy::empty(2));
    assert!(world.mean_return(&policy) > 195.0 && policy.list.0.len() <= 5);
    assert_eq!(world.learn(300, 0.99, &policy).list, policy.list);
}

#[test]
fn a_continued_policy_follows_a_world_that_has_changed() {
    let start = |_: &mut Random| vec![0.0];
    let mut before =
        Toy::new(start, |_, action, random| (action as f64 + random.random::<f64>(), true));
    let mut after =
        Toy::new(start, |_, action, random| (random.random::<f64>() - action as f64, true));
    let policy = before.learn(5000, 0.9, &Policy::empty(2));
    assert_eq!(policy.list.action(&[0.0]), Some(1));
    assert_eq!(after.learn(600, 0.9, &policy).list.action(&[0.0]), Some(0));
}
