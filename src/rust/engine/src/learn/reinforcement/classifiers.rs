//! The rules of a policy. Each is evaluated exactly on the whole memory, and each experience
//! keeps the most accurate rule that matches it.

use super::memory::{Memory, Payoffs};
use super::moments::Moments;
use super::policy;
use crate::Result;
use crate::data::bitmaps::BitmapIndex;
use crate::data::condition::{Condition, Literal};
use crate::evolution::operators;
use crate::evolution::settings::Settings;
use crate::evolution::subsumption::subsume;
use crate::kernels::bits::{self, Counts};
use crate::model::rule::Rule;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::Random;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

pub struct Classifiers<'a> {
    settings: &'a Settings,
    rules: Vec<Rule>,
    /// Rules from before this memory. They stay until it contradicts them.
    inherited: Vec<Rule>,
}

/// One replay of the memory.
struct Replay<'a> {
    memory: &'a Memory,
    bitmaps: &'a BitmapIndex,
    payoffs: &'a Payoffs,
    /// For each action, the states where it was tried.
    tried: Vec<Vec<u64>>,
    matched: Vec<u64>,
    rules: Vec<Rule>,
    /// Each experience's best rule.
    leaders: Vec<Option<usize>>,
}

impl<'a> Classifiers<'a> {
    pub fn new(inherited: Vec<Rule>, settings: &'a Settings) -> Self {
        Self { settings, rules: Vec::new(), inherited }
    }

    pub fn len(&self) -> usize {
        self.rules.len() + self.inherited.len()
    }

    pub fn payoffs(&self, state: &[Literal], actions: usize) -> Vec<f64> {
        policy::payoffs_in(self.rules.iter().chain(&self.inherited), state, actions)
    }

    /// Makes every rule an inherited one, as its memory is about to go.
    pub fn settle(&mut self) {
        let mut rules = std::mem::take(&mut self.rules);
        rules.append(&mut self.inherited);
        rules.sort_by(|a, b| (a.action, &a.condition).cmp(&(b.action, &b.condition)));
        rules.dedup_by(|old, new| (old.action, &old.condition) == (new.action, &new.condition));
        self.inherited = subsume(rules, |general, specific| {
            general.error <= specific.error
                && (general.weight - specific.weight).abs() <= general.error
        });
        self.inherited.sort_by(|a, b| {
            b.coverage.total_cmp(&a.coverage).then(b.numerosity.cmp(&a.numerosity))
        });
        self.inherited.truncate(self.settings.max_pop_size);
    }

    /// The rules that decide most moves come first.
    pub fn finish(mut self) -> Vec<Rule> {
        self.settle();
        self.inherited
    }

    /// Covers what no rule matches, and runs the GA events due for `steps`. Returns the mean error.
    pub fn evolve(
        &mut self,
        memory: &mut Memory,
        bitmaps: &BitmapIndex,
        payoffs: &Payoffs,
        (steps, now): (usize, usize),
        random: &mut Random,
        monitor: &Monitor,
    ) -> Result<f64> {
        let mut replay = Replay::new(memory, bitmaps, payoffs);
        self.inherited.retain(|old| {
            let new = replay.evaluate(old.clone());
            new.counts.matched == 0
                || (new.weight - old.weight).abs() <= new.error.max(old.error)
                    && new.error <= 2.0 * old.error
                || new.counts.matched < old.counts.matched / 8
        });
        for rule in self.rules.iter().chain(&self.inherited) {
            replay.offer(rule.clone());
            monitor.check()?;
        }
        let tried: Vec<usize> =
            (0..memory.experiences.len()).filter(|&i| memory.experiences[i].visits() > 0).collect();
        let breed = |replay: &mut Replay, experience: usize, random: &mut Random| {
            let child = replay.breed(experience, self.settings, random);
            let child = replay.climb(
                Rule::evolved(child, experience % memory.actions, now),
                experience,
                random,
            );
            replay.offer(child);
            monitor.check()
        };
        // A rule that payoffs have moved away from is replaced at once where that is certain.
        let certain = payoffs.noise < payoffs.tolerance.powi(2) * 100.0;
        let mut repairs = steps;
        for &experience in &tried {
            let miss = replay.miss(experience);
            if miss.is_infinite() || (certain && miss > 2.0 * payoffs.tolerance && repairs > 0) {
                repairs = repairs.saturating_sub(1);
                breed(&mut replay, experience, random)?;
            }
        }
        for _ in 0..(steps / self.settings.rd_trigger.max(1)).min(tried.len()) {
            let entrants = tried.sample(random, 2).copied();
            let worst = entrants.max_by(|&a, &b| replay.miss(a).total_cmp(&replay.miss(b)));
            if let Some(experience) = worst {
                breed(&mut replay, experience, random)?;
            }
        }
        let error = tried.iter().map(|&experience| replay.miss(experience)).sum::<f64>()
            / tried.len().max(1) as f64;
        self.rules = replay.survivors();
        memory.expected =
            policy::payoffs(self.rules.iter().chain(&self.inherited), bitmaps, memory.actions);
        Ok(error)
    }
}

impl<'a> Replay<'a> {
    fn new(memory: &'a Memory, bitmaps: &'a BitmapIndex, payoffs: &'a Payoffs) -> Self {
        let tried = |action: usize| {
            bits::collect(memory.states.len(), |state| {
                memory.experiences[state * memory.actions + action].visits() > 0
            })
        };
        Self {
            memory,
            bitmaps,
            payoffs,
            tried: (0..memory.actions).map(tried).collect(),
            matched: bitmaps.all().to_vec(),
            rules: Vec::new(),
            leaders: vec![None; memory.experiences.len()],
        }
    }

    /// How far an experience's best rule is from its payoff.
    fn miss(&self, experience: usize) -> f64 {
        self.leaders[experience].map_or(f64::INFINITY, |rule| {
            (self.rules[rule].weight - self.payoffs.values[experience]).abs()
        })
    }

    /// Sets a rule's prediction, and its error: the spread of its payoffs, plus doubt.
    fn evaluate(&mut self, mut rule: Rule) -> Rule {
        self.bitmaps.match_into(&rule.condition, &mut self.matched);
        bits::intersect(&mut self.matched, &self.tried[rule.action]);
        let experiences =
            bits::ones(&self.matched).map(|state| state * self.memory.actions + rule.action);
        // States weigh alike, or a common one would hide a rule's mistakes on the rare ones.
        let (mut payoff, mut reward, mut visits) = (Moments::default(), Moments::default(), 0);
        for experience in experiences {
            payoff.add(self.payoffs.values[experience]);
            reward.add(self.memory.experiences[experience].reward.mean);
            visits += self.memory.experiences[experience].visits();
        }
        rule.counts = Counts { matched: visits, correct: 0 };
        if visits == 0 {
            return rule;
        }
        let Payoffs { noise, reward_noise, rarity, tolerance, .. } = *self.payoffs;
        let floor = tolerance.powi(2);
        // A reward is surer than what follows it, so a mistake about it counts for more.
        let spread = payoff.variance().max(floor)
            + 100.0 * (reward.variance() - 2.0 * reward_noise).max(0.0);
        // While new states keep coming, a rule must have held on many.
        let doubt =
            8.0 * noise / f64::from(visits) + (floor + 200.0 * rarity * noise) / payoff.count;
        (rule.weight, rule.error) = (payoff.mean, (spread + doubt).sqrt());
        rule
    }

    fn offer(&mut self, rule: Rule) {
        let rule = self.evaluate(rule);
        for state in bits::ones(&self.matched) {
            let leader = &mut self.leaders[state * self.memory.actions + rule.action];
            let standing = |rule: &Rule| (rule.error, rule.condition.len());
            if leader.is_none_or(|leader| standing(&rule) < standing(&self.rules[leader])) {
                *leader = Some(self.rules.len());
            }
        }
        self.rules.push(rule);
    }

    /// Covers the experience's state, or crosses its best rule with that of another state.
    fn breed(&self, experience: usize, settings: &Settings, random: &mut Random) -> Condition {
        let (state, action) = (
            &self.memory.states[experience / self.memory.actions],
            experience % self.memory.actions,
        );
        let Some(own) = self.leaders[experience].filter(|_| random.random_bool(0.6)) else {
            let wildcard_prob =
                settings.wildcard_prob.unwrap_or(f64::from(random.random::<bool>()));
            return operators::cover(
                state,
                operators::specificity(state.len(), wildcard_prob),
                random,
            );
        };
        let others = (0..8).filter_map(|_| {
            self.leaders
                [random.random_range(0..self.memory.states.len()) * self.memory.actions + action]
        });
        let mates: Vec<&Rule> = others.chain([own]).map(|rule| &self.rules[rule]).collect();
        let accuracy: Vec<f64> = mates.iter().map(|rule| rule.error.recip()).collect();
        let mate = operators::transfer(
            &mates[operators::select(&accuracy, settings.selection, random)].condition,
            state,
        );
        operators::mutate(
            &operators::uniform_crossover(&self.rules[own].condition, &mate, random),
            state,
            settings.mutation_probability,
            random,
        )
    }

    /// Adds literals while the error falls, then drops those that it does not need.
    fn climb(&mut self, rule: Rule, experience: usize, random: &mut Random) -> Rule {
        let state = &self.memory.states[experience / self.memory.actions];
        let mut rule = self.evaluate(rule);
        while rule.error > 1.5 * self.payoffs.tolerance {
            let unused =
                state.sample(random, 32).filter(|literal| !rule.condition.contains(literal));
            let children = unused.map(|&literal| {
                let mut child = rule.clone();
                child.condition.insert(literal);
                self.evaluate(child)
            });
            match children.min_by(|a, b| a.error.total_cmp(&b.error)) {
                Some(child) if child.error < rule.error => rule = child,
                _ => break,
            }
        }
        let mut order = rule.condition.to_vec();
        order.shuffle(random);
        for literal in order {
            let shorter =
                self.evaluate(Rule { condition: rule.condition.without(literal), ..rule.clone() });
            if shorter.error <= rule.error {
                rule = shorter;
            }
        }
        if self.payoffs.rarity > 0.1 {
            // While new states keep coming, a `#` must have been seen with both its values.
            rule = self.evaluate(rule);
            let shared = |&&literal: &&Literal| {
                self.matched.iter().zip(self.bitmaps.bitmap(literal)).all(|(m, p)| m & !p == 0)
            };
            rule.condition = state.iter().filter(shared).copied().collect();
        }
        rule
    }

    /// The rules that lead an experience. Numerosity counts those; coverage, the moves they decide.
    fn survivors(mut self) -> Vec<Rule> {
        self.rules.iter_mut().for_each(|rule| (rule.numerosity, rule.counts.correct) = (0, 0));
        let (mut moves, memory) = (0.0, self.memory);
        for (state, leaders) in self.leaders.chunks(memory.actions).enumerate() {
            let own = state * memory.actions..(state + 1) * memory.actions;
            leaders.iter().flatten().for_each(|&leader| self.rules[leader].numerosity += 1);
            // An untried move may be the best, and then no rule here decides.
            let payoff = |(leader, &expected): (&Option<usize>, &f64)| {
                leader.map_or(expected, |rule| self.rules[rule].weight)
            };
            let best = leaders
                .iter()
                .zip(&memory.expected[own.clone()])
                .map(payoff)
                .fold(f64::MIN, f64::max);
            // Among equally good moves the most general rule decides, so that few rules decide all.
            let good = leaders
                .iter()
                .flatten()
                .filter(|&&l| self.rules[l].weight >= best - self.payoffs.tolerance);
            let decider = good.min_by(|&&a, &&b| {
                self.rules[a].error.total_cmp(&self.rules[b].error).then(a.cmp(&b))
            });
            let visits: u32 =
                memory.experiences[own].iter().map(|experience| experience.visits()).sum();
            decider.copied().into_iter().for_each(|rule| self.rules[rule].counts.correct += visits);
            moves += f64::from(visits);
        }
        self.rules.retain(|rule| rule.numerosity > 0);
        self.rules
            .iter_mut()
            .for_each(|rule| rule.coverage = f64::from(rule.counts.correct) / moves);
        self.rules
    }
}
