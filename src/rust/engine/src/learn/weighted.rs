//! Populations whose rules vote with fitted weights: stages 2 and 3.

use super::boosting::{ensemble::Boosting, interactions};
use super::distill::compaction;
use crate::Result;
use crate::data::dataset::Dataset;
use crate::evolution::settings::Settings;
use crate::model::population::Population;
use crate::objective::scores::Target;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::Random;
use crate::search::tidy;

/// Reviews surprises, and again from what the GA finds if it finds anything.
pub fn learn(
    data: &Dataset,
    settings: &Settings,
    open: &[bool],
    start: Option<&Population>,
    random: &mut Random,
    monitor: &Monitor,
) -> Result<Population> {
    let target = Target::observed(data);
    let boosting = Boosting { data, target: &target, settings, open, start };
    let mut boosted = boosting.run(&[], random, monitor)?;
    let discovered = interactions::probe(&boosting, &mut boosted, random, monitor)?;
    let plain = boosted.population;
    drop(boosted.scores);
    if discovered.is_empty() {
        return Ok(plain);
    }
    let informed = boosting.run(&discovered, random, monitor)?.population;
    Ok(if informed.held_out_loss() < plain.held_out_loss() { informed } else { plain })
}

/// The mean of several votes.
pub fn average(populations: Vec<Population>) -> Population {
    let share = 1.0 / populations.len() as f64;
    let mut mean = Population::default();
    for mut population in populations.into_iter().rev() {
        population.rules.iter_mut().for_each(|rule| rule.weight *= share);
        mean.rules.append(&mut population.rules);
        mean.baseline.resize(population.baseline.len(), 0.0);
        mean.baseline.iter_mut().zip(&population.baseline).for_each(|(sum, b)| *sum += b * share);
        mean.curve = population.curve;
    }
    mean
}

/// How many rules a model should have.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Size {
    Readable,
    AtMost(usize),
    Whole,
}

/// Cuts a population to `size`, tidies it and counts its rules on `data`.
pub fn finish(
    mut population: Population,
    data: &Dataset,
    size: Size,
    random: &mut Random,
    monitor: &Monitor,
) -> Result<Population> {
    let most = match size {
        Size::Whole => {
            tidy::tidy(&mut population, data, 4, monitor)?;
            return Ok(population);
        }
        Size::Readable => None,
        Size::AtMost(most) => Some(most),
    };
    population.rules = tidy::fold(population.rules);
    let mut page =
        compaction::compact(&population, data, &Target::observed(data), most, random, monitor)?;
    tidy::tidy(&mut page, data, 3, monitor)?;
    Ok(page)
}
