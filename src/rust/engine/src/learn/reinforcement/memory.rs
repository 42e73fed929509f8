//! The tabular model: every distinct state, and what each action did there.

use super::moments::Moments;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The visits to a state and action that led to the same state, or to the end.
#[derive(Debug, Clone)]
pub struct Transition {
    pub successor: Option<u32>,
    pub reward: Moments,
}

/// One action in one state.
#[derive(Debug, Clone, Default)]
pub struct Experience {
    pub visits: u32,
    pub transitions: SmallVec<[Transition; 1]>,
}

impl Experience {
    /// Whether every visit had the same reward and successor.
    pub fn is_deterministic(&self) -> bool {
        self.transitions.len() <= 1 && self.transitions.iter().all(|own| own.reward.scatter == 0.0)
    }

    /// The mean of `value(reward, successor)` over the visits.
    #[inline]
    pub fn expected(&self, value: impl Fn(f64, Option<u32>) -> f64) -> f64 {
        match self.transitions.as_slice() {
            [only] => value(only.reward.mean, only.successor),
            all => {
                let total = |t: &Transition| t.reward.count * value(t.reward.mean, t.successor);
                all.iter().map(total).sum::<f64>() / f64::from(self.visits)
            }
        }
    }
}

#[derive(Default)]
pub struct Memory {
    pub actions: usize,
    pub width: usize,
    /// At `state * actions + action`.
    pub experiences: Vec<Experience>,
    /// How many episodes began in each state.
    pub starts: Vec<u32>,
    pub steps: usize,
    /// The variables that are set aside as noise. They read as missing.
    pub ignored: Vec<usize>,
    /// State after state.
    observations: Vec<f64>,
    numbers: FxHashMap<Box<[u64]>, u32>,
    key: Vec<u64>,
    /// Where an experience keeps its transition to a state, for all but its first.
    places: FxHashMap<(usize, Option<u32>), u32>,
}

impl Memory {
    pub fn new(width: usize, actions: usize) -> Self {
        Self { actions, width, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.starts.len()
    }

    /// Whether it holds about 200 MB, whichever part of it is large.
    pub fn is_full(&self) -> bool {
        self.len() >= 1 << 18
            || self.observations.len() >= 1 << 23
            || self.experiences.len() + self.places.len() >= 1 << 21
    }

    pub fn state(&self, number: usize) -> &[f64] {
        &self.observations[number * self.width..][..self.width]
    }

    pub fn states(&self) -> impl Iterator<Item = &[f64]> + Clone {
        self.observations.chunks(self.width)
    }

    pub fn of_state(&self, state: usize) -> &[Experience] {
        &self.experiences[state * self.actions..][..self.actions]
    }

    pub fn visits(&self, state: usize) -> u32 {
        self.of_state(state).iter().map(|experience| experience.visits).sum()
    }

    /// The number of a state, which is added if it is new.
    pub fn recall(&mut self, state: &[f64]) -> usize {
        // Whole numbers differ only in their high bits, which the hash mixes least.
        let bits = |x: &f64| if x.is_nan() { u64::MAX } else { (x + 0.0).to_bits().swap_bytes() };
        self.key.clear();
        self.key.extend(state.iter().map(bits));
        self.ignored.iter().for_each(|&variable| self.key[variable] = bits(&f64::NAN));
        if let Some(&number) = self.numbers.get(self.key.as_slice()) {
            return number as usize;
        }
        self.numbers.insert(self.key.as_slice().into(), self.len() as u32);
        let first = self.observations.len();
        self.observations.extend_from_slice(state);
        self.ignored.iter().for_each(|&variable| self.observations[first + variable] = f64::NAN);
        self.starts.push(0);
        self.experiences.resize(self.len() * self.actions, Experience::default());
        self.len() - 1
    }

    pub fn record(&mut self, experience: usize, reward: f64, successor: Option<usize>) {
        let (own, successor) = (&mut self.experiences[experience], successor.map(|s| s as u32));
        let place = if own.transitions.first().is_none_or(|first| first.successor == successor) {
            0
        } else {
            let next = own.transitions.len() as u32;
            *self.places.entry((experience, successor)).or_insert(next) as usize
        };
        if place == own.transitions.len() {
            own.transitions.push(Transition { successor, reward: Moments::default() });
        }
        own.transitions[place].reward.add(reward);
        own.visits += 1;
        self.steps += 1;
    }

    /// The places of the experiences that were tried.
    pub fn tried(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.experiences.len()).filter(|&i| self.experiences[i].visits > 0)
    }

    pub fn is_deterministic(&self) -> bool {
        self.experiences.iter().all(Experience::is_deterministic)
    }

    /// Whether `action` has always left `state` as it was.
    pub fn stays(&self, state: usize, action: usize) -> bool {
        let transitions = &self.of_state(state)[action].transitions;
        transitions.len() == 1 && transitions[0].successor == Some(state as u32)
    }

    /// The Good-Turing estimate of the chance that the next move is a new one.
    pub fn rarity(&self) -> f64 {
        let once = self.experiences.iter().filter(|experience| experience.visits == 1).count();
        once as f64 / self.steps.max(1) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_states_share_a_number() {
        let mut memory = Memory::new(2, 1);
        let states = [[0.0, f64::NAN], [1.0, 2.0], [-0.0, -f64::NAN]];
        assert_eq!(states.map(|state| memory.recall(&state)), [0, 1, 0]);
    }

    #[test]
    fn transitions_are_counted_by_successor() {
        let mut memory = Memory::new(1, 2);
        let [here, there] = [0.0, 1.0].map(|x| memory.recall(&[x]));
        memory.record(1, 5.0, Some(here));
        assert!(memory.is_deterministic() && memory.stays(here, 1) && !memory.stays(here, 0));
        [Some(there), None, Some(there)].into_iter().for_each(|next| memory.record(0, 1.0, next));
        let ends = memory.experiences[0].expected(|_, next| f64::from(next.is_none()));
        assert_eq!((ends, memory.rarity(), memory.is_deterministic()), (1.0 / 3.0, 0.25, false));
    }
}
