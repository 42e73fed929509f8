//! Stage 3: the vote takes the rules that earn their place, and each generation of the Michigan
//! cycle brings more for the rows that still surprise it.

use super::problem::{Problem, Progress};
use super::surprise::Surprise;
use super::vote::{Vote, VoteParams};
use crate::Result;
use crate::data::condition::Condition;
use crate::evolution::michigan::MichiganCycle;
use crate::model::rule::Rule;
use crate::runtime::random::{self, Random};

parameters! {
    pub struct NoisyParams {
        /// The choice of rules and their weights.
        vote: VoteParams = VoteParams::default(),
        /// A generation's events for each class. It has at least one for each rule of the vote.
        events: usize = 20,
        /// The generations without progress that end the stage.
        patience: usize = 2,
        /// The share by which the loss must fall to count as progress.
        least_progress: f64 = 0.015,
        /// The passes over the weights after a generation. The first candidates overlap far more,
        /// and get four times as many.
        sweeps: usize = 3,
    }
}

pub fn evolve<'a>(
    problem: &'a Problem,
    params: NoisyParams,
    candidates: Vec<Rule>,
    progress: &mut Progress,
    random: &mut Random,
) -> Result<Vote<'a>> {
    let (data, classes) = (problem.data, problem.data.classes.len());
    let mut vote = Vote::new(problem, params.vote, &candidates);
    // Effects that add up need rules of one literal, which are too weak to lead any niche.
    let literals = (0..2 * data.encoder.width() as u32).map(|l| Condition::from_iter([l]));
    let singles = literals
        .flat_map(|single| (0..classes).map(move |class| Rule::evolved(single.clone(), class, 0)))
        .filter(|rule| problem.space.allows(rule.action, &rule.condition) && progress.left() > 0);
    let (singles, candidates) = (vote.promising(singles)?, vote.promising(candidates)?);
    vote.offer(singles)?;
    vote.settle(params.sweeps)?;
    // Where effects add up, thousands of longer rules would only say the same again.
    let candidates = vote.wanted(candidates);
    vote.admit(candidates.clone())?;
    vote.assess();
    vote.settle(4 * params.sweeps)?;
    let (mut best, mut idle) = (f64::MAX, 0);
    loop {
        let fit = vote.assess();
        progress.note(fit.rules, fit.accuracy, fit.loss);
        // A fall that one more literal for each class would outweigh is no progress.
        let least = vote.penalties().iter().sum::<f64>() / data.rows() as f64;
        let improved = fit.loss < best * (1.0 - params.least_progress) - least;
        (best, idle) = if improved { (fit.loss, 0) } else { (best, idle + 1) };
        let events = (params.events * classes).max(fit.rules).min(progress.left());
        if events == 0 || (idle >= params.patience && problem.settings.early_stopping) {
            return Ok(vote);
        }
        let (space, quality) = (problem.space.clone(), Surprise::new(problem, &vote, random));
        let mut cycle = MichiganCycle::new(
            space,
            quality,
            problem.settings,
            problem.cycle,
            random::fork(random),
        );
        cycle.run(events, problem.monitor)?;
        let mut found: Vec<_> = cycle.population().collect();
        found.sort_by(|a, b| b.fitness.total_cmp(&a.fitness));
        let dated =
            |rule: Rule| Rule { first_seen: rule.first_seen + progress.events as u32, ..rule };
        vote.offer(found.into_iter().map(|found| dated(found.rule())))?;
        // With the others settled, a candidate that was crowded out may now fill a gap.
        vote.offer(candidates.clone())?;
        vote.settle(params.sweeps)?;
        progress.events += events;
    }
}
