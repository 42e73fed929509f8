//! Populations whose rules vote with fitted weights: stages 2 and 3.

mod compaction;
mod growth;
mod interactions;
pub mod mining;
mod plan;
mod rehearsal;
mod replay;
mod review;
mod scores;
mod search;
mod student;
mod tidy;

use crate::Result;
use crate::dataset::Dataset;
use crate::population::Population;
use crate::random::Random;
use crate::settings::Settings;
use crate::watch::Watch;
use review::Review;
use scores::Target;

/// Reviews surprises, and again from what the GA finds if it finds anything.
pub fn learn(
    data: &Dataset,
    settings: &Settings,
    open: &[bool],
    start: Option<&Population>,
    random: &mut Random,
    watch: &Watch,
) -> Result<Population> {
    let target = Target::observed(data);
    let review = Review { data, target: &target, settings, open, start };
    let mut reviewed = review.run(&[], random, watch)?;
    let discovered = interactions::probe(&review, &mut reviewed, random, watch)?;
    let plain = reviewed.population;
    drop(reviewed.scores);
    if discovered.is_empty() {
        return Ok(plain);
    }
    let informed = review.run(&discovered, random, watch)?.population;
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
    watch: &Watch,
) -> Result<Population> {
    let most = match size {
        Size::Whole => {
            tidy::tidy(&mut population, data, 4, watch)?;
            return Ok(population);
        }
        Size::Readable => None,
        Size::AtMost(most) => Some(most),
    };
    population.rules = tidy::fold(population.rules);
    let mut page =
        compaction::compact(&population, data, &Target::observed(data), most, random, watch)?;
    tidy::tidy(&mut page, data, 3, watch)?;
    Ok(page)
}
