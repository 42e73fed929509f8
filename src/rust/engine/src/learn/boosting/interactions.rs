//! Gives the GA time only while it finds what the boosting could not.

use crate::Result;
use crate::evolution::cycle::Cycle;
use crate::evolution::settings::Settings;
use crate::learn::boosting::ensemble::{Boosted, Ensemble};
use crate::model::rule::Rule;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::{self, Random};

/// Standard deviations by which a rule must beat the boosting: more than the best of its tries would.
const LEAST_Z_SCORE: f32 = 5.0;
/// Deep interactions show in this many rows, and more would only slow the search.
const MOST_ROWS: usize = 50_000;

/// Rules that explain what still surprises the boosting; usually none.
pub fn probe(
    boosting: &Ensemble,
    boosted: &mut Boosted,
    random: &mut Random,
    monitor: &Monitor,
) -> Result<Vec<Rule>> {
    let data = boosting.data;
    let unexplained = boosted.population.held_out_loss.unwrap_or(0.0).min(1.0);
    let rows = data.rows().min(MOST_ROWS);
    let mut events = (unexplained.powi(3) * 0.25 * rows as f64
        + unexplained.powi(16) * 2.0 * rows.min(1500) as f64) as usize;
    if data.is_regression() || events < 16 {
        return Ok(Vec::new());
    }
    // A number takes part by its median alone, which keeps states short.
    let columns = boosting.filter.columns(&data.encoder);
    let bits = columns.flat_map(|column| match column.bits {
        0..=4 => column.first_bit..column.missing_bit(),
        _ if column.is_nominal() => 0..0,
        bits => column.first_bit + bits / 2..column.first_bit + bits / 2 + 1,
    });
    let drawn = random::sample(data.rows(), rows, random);
    let examples = data.select(&drawn);
    let sample = crate::data::dataset::Dataset::with_bins(
        &examples,
        data.encoder.clone(),
        data.binned.select(&drawn),
        monitor,
    )?;
    let settings = Settings { deletion_threshold: 0.0, ..boosting.settings.clone() };
    let mut cycle = Cycle::new(&sample, &settings, bits.collect(), random::fork(random));
    let (mut explained, mut left) = (0, settings.events(settings.n_epochs, rows));
    let scores = &mut boosted.scores;
    scores.weights[..data.rows()].copy_from_slice(&data.weights);
    let mut news = |mut rules: Vec<Rule>| {
        rules.sort_by_key(|rule| rule.action);
        scores.compute_gradients(0);
        rules.retain(|rule| {
            if scores.action != rule.action {
                scores.compute_gradients(rule.action);
            }
            let sums = scores.within(&data.bitmaps.matches(&rule.condition));
            // Case weights above 1 widen the spread of a sum.
            let spread =
                (sums.hessian + 1.0) * data.weights.iter().take(256).copied().fold(1.0, f32::max);
            sums.gradient > LEAST_Z_SCORE * spread.sqrt()
        });
        rules
    };
    loop {
        let settled = cycle.run(events.min(left), monitor)?;
        left = left.saturating_sub(events);
        let found = news(cycle.leaders());
        let mut covered = data.bitmaps.all().to_vec();
        found.iter().for_each(|rule| {
            crate::kernels::bits::subtract(&mut covered, &data.bitmaps.matches(&rule.condition))
        });
        let now = data.rows() - crate::kernels::bits::count(&covered) as usize;
        if found.is_empty() || settled || left == 0 || now * 20 <= explained * 21 {
            return Ok(if found.is_empty() {
                found
            } else {
                cycle.perfect_cover().unwrap_or(found)
            });
        }
        (explained, events) = (now, events + events / 2);
    }
}
