//! The Michigan cycle on accuracy, with its clean-ups and its ways to stop.

use super::accuracy::Accuracy;
use super::problem::{Problem, Progress};
use crate::Result;
use crate::data::condition::{Literal, bit_of, value_of};
use crate::evolution::deletion::survivors;
use crate::evolution::michigan::MichiganCycle;
use crate::evolution::niches::Classifier;
use crate::evolution::quality::Quality;
use crate::evolution::subsumption::subsume;
use crate::kernels::bits::Counts;
use crate::model::rule::Rule;
use crate::runtime::random::{self, Random};
use rand::RngExt;

parameters! {
    pub struct DiscoveryParams {
        /// The fewest events between two looks at progress. Later windows are a third of the run.
        least_window: usize = 400,
        /// The events that large data gets before any progress is asked: interactions show late.
        most_patience: usize = 1500,
        /// The least rise in a row's mean fitness that earns another window.
        least_progress: f64 = 0.004,
        /// The fitness, summed over rows, that each new leading rule must add to count as progress.
        /// Without it, ever finer rules would keep a run on large noisy data going.
        rule_price: f64 = 1.0,
        /// The share of all states that perfect rules may leave open or disagree on, and still be
        /// worth more events.
        most_unanswered: f64 = 0.25,
        /// The windows without a smaller cover that end the search for one.
        idle_windows: usize = 2,
    }
}

/// Few rules without a mistake that together match every row.
pub struct Cover {
    pub rules: Vec<Rule>,
    /// The share of all possible states to which they give exactly one class.
    pub answered: f64,
}

impl Cover {
    /// Whether it answers every state, with no rules so small that they might be for flipped labels.
    pub fn is_beyond_doubt(&self) -> bool {
        self.answered == 1.0 && self.rules.iter().all(|rule| rule.counts.matched > 2)
    }
}

pub struct Discovery<'a> {
    problem: &'a Problem<'a>,
    params: DiscoveryParams,
    quality: Accuracy<'a>,
    cycle: MichiganCycle<'a, Accuracy<'a>>,
    random: Random,
    finished: bool,
}

fn counted(classifier: &Classifier<Counts>) -> Rule {
    Rule { counts: classifier.measure, ..classifier.rule() }
}

impl<'a> Discovery<'a> {
    pub fn new(
        problem: &'a Problem,
        params: DiscoveryParams,
        quality: Accuracy<'a>,
        start: Vec<Rule>,
        random: &mut Random,
    ) -> Result<Self> {
        let (space, stream) = (problem.space.clone(), random::fork(random));
        let mut cycle = MichiganCycle::new(space, quality, problem.settings, problem.cycle, stream);
        cycle.adopt(start, problem.monitor)?;
        Ok(Self { problem, params, quality, cycle, random: random::fork(random), finished: false })
    }

    /// Evolves until fitness stalls, for at most `events`.
    pub fn evolve(&mut self, events: usize, progress: &mut Progress) -> Result<()> {
        let (last, rows) = (progress.events + events, self.problem.data.rows());
        let merit = |own: &Self| {
            let price = own.params.rule_price * own.cycle.leaders().count() as f64;
            own.mean(|rule| rule.fitness) - price / rows as f64
        };
        while progress.events < last && !self.finished {
            let before = merit(self);
            self.run(self.window().min(last - progress.events), progress)?;
            let stalled = merit(self) - before < self.params.least_progress
                && self.cycle.events() >= (rows / 4).min(self.params.most_patience);
            self.finished |= self.problem.settings.early_stopping
                && (stalled || self.cover().is_some_and(|cover| cover.answered == 1.0));
        }
        Ok(())
    }

    /// Evolves until the cover stops shrinking, or until perfect rules are seen to fit only noise:
    /// such rules contradict each other more and more on states that were not in the data.
    pub fn evolve_cover(&mut self, events: usize, progress: &mut Progress) -> Result<()> {
        let (params, last) = (self.params, progress.events + events);
        let (mut fewest, mut idle, mut contradicted) = (usize::MAX, 0, f64::MAX);
        let mut window = self.window();
        while progress.events < last && !self.finished {
            self.run(window.min(last - progress.events), progress)?;
            window = self.window();
            self.finished |= if let Some(Cover { rules, answered }) = self.cover() {
                idle = if rules.len() < fewest { 0 } else { idle + 1 };
                fewest = fewest.min(rules.len());
                // A rule that is missing from a large cover is only found after many events.
                window = (4 * fewest).max(if answered < 1.0 { window } else { window / 4 });
                let patience = if answered < 1.0 { params.idle_windows } else { 1 };
                let stalled = idle >= patience && self.problem.settings.early_stopping;
                stalled || 1.0 - answered > params.most_unanswered
            } else {
                let leaders =
                    self.cycle.leaders().filter(|rule| self.quality.accepts(rule.measure));
                let perfect: Vec<Rule> = leaders.map(counted).collect();
                let (one, several) = self.answers(&perfect);
                let before = std::mem::replace(&mut contradicted, several / one);
                contradicted > before.max(params.most_unanswered / 10.0)
                    || several > params.most_unanswered
                    || perfect.len() > self.problem.settings.max_pop_size
            };
        }
        Ok(())
    }

    pub fn cover(&mut self) -> Option<Cover> {
        let rules: Vec<Rule> = self.cycle.perfect_cover()?.into_iter().map(counted).collect();
        let answered = self.answers(&rules).0;
        (rules.len() <= self.problem.settings.max_pop_size).then_some(Cover { rules, answered })
    }

    pub fn population(&self) -> Vec<Rule> {
        self.cycle.population().map(counted).collect()
    }

    /// What a clean-up leaves: the rules that are accurate enough, at most `max_pop_size` of them,
    /// without those that a more general one absorbs.
    pub fn cleaned(&mut self) -> Vec<Rule> {
        let (quality, settings) = (self.quality, self.problem.settings);
        let rules: Vec<_> =
            self.cycle.population().filter(|r| quality.accepts(r.measure)).collect();
        // The rows whose best rule it is count first, then those that keep it as a spare.
        let rows = self.problem.data.rows() as f64;
        let worth = |rule: &Classifier<_>| f64::from(rule.led) + f64::from(rule.numerosity) / rows;
        let worths: Vec<_> = rules.iter().map(|rule| (rule.action, worth(rule))).collect();
        let kept = survivors(&worths, settings.max_pop_size, settings.deletion, &mut self.random);
        let kept = kept.into_iter().map(|place| counted(rules[place])).collect();
        subsume(kept, |general, specific| !quality.stands_out(general.counts, specific.counts))
    }

    fn window(&self) -> usize {
        self.params.least_window.max(self.cycle.events() / 3)
    }

    /// Runs `events`, with the clean-ups and the points of the curve that fall among them.
    fn run(&mut self, events: usize, progress: &mut Progress) -> Result<()> {
        let Problem { settings, monitor, data, .. } = self.problem;
        let (last, period) =
            (progress.events + events, settings.events(settings.deletion_trigger, data.rows()));
        while progress.events < last {
            let (now, before) = (progress.events, self.cycle.events());
            let stretch = (1 + now / 4).min(last - now).min(period - now % period);
            self.cycle.run(stretch, monitor)?;
            progress.events += self.cycle.events() - before;
            let (accuracy, fitness) =
                (self.mean(|rule| rule.measure.accuracy()), self.mean(|rule| rule.fitness));
            progress.note(self.cycle.population().count(), accuracy, 1.0 - fitness);
            if self.cycle.events() == before {
                self.finished = true;
                break;
            }
            if progress.events.is_multiple_of(period) {
                let rules = self.cleaned();
                self.cycle.clear();
                self.cycle.adopt(rules, monitor)?;
            }
        }
        Ok(())
    }

    /// The mean over the rows of a `value` of their best rule, which is 0 where there is none.
    fn mean(&self, value: impl Fn(&Classifier<Counts>) -> f64) -> f64 {
        let sum: f64 = self.cycle.leaders().map(|rule| f64::from(rule.led) * value(rule)).sum();
        sum / self.problem.data.rows() as f64
    }

    fn answers(&mut self, rules: &[Rule]) -> (f64, f64) {
        answers(rules, self.problem.data.encoder.width(), &mut self.random)
    }
}

/// The shares of random states of `width` bits to which `rules` give one class, and several.
fn answers(rules: &[Rule], width: usize, random: &mut Random) -> (f64, f64) {
    const WORDS: u32 = 64;
    let (mut one, mut several) = (0, 0);
    for _ in 0..WORDS {
        let states: Vec<u64> = (0..width).map(|_| random.random()).collect();
        let passing = |&literal: &Literal| {
            let ones = states[bit_of(literal) as usize];
            if value_of(literal) { ones } else { !ones }
        };
        let mut said = vec![0u64; rules.iter().map(|rule| rule.action + 1).max().unwrap_or(0)];
        for rule in rules {
            said[rule.action] |= rule.condition.iter().map(passing).fold(u64::MAX, |a, b| a & b);
        }
        let (any, twice) = said.iter().fold((0, 0), |(a, b), said| (a | said, b | (a & said)));
        one += (any & !twice).count_ones();
        several += twice.count_ones();
    }
    (f64::from(one) / f64::from(64 * WORDS), f64::from(several) / f64::from(64 * WORDS))
}
