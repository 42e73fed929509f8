//! Stand-alone findings: searched on some rows, and counted on the others.

use super::scores::{Scores, Target};
use super::search::{Searcher, Terms};
use crate::Result;
use crate::bits::{self, Counts};
use crate::condition::Condition;
use crate::dataset::Dataset;
use crate::population::Rule;
use crate::random::{self, Random};
use crate::watch::{Watch, try_spread};

pub struct Finding {
    /// Counted on all rows.
    pub rule: Rule,
    /// Its counts on the held-out rows that no earlier finding for its class matches.
    pub confirmation: Counts,
    /// The counts of all those rows.
    pub background: Counts,
}

/// Up to `most` findings for each class, of at most `depth` conditions. None is tested yet.
pub fn mine(
    data: &Dataset,
    most: usize,
    depth: usize,
    random: &mut Random,
    watch: &Watch,
) -> Result<Vec<Finding>> {
    let target = Target::observed(data);
    let mut order = random::shuffled(data.rows(), random);
    order.sort_by_key(|&row| data.outcome.labels().get(row as usize));
    let mut held_out = vec![0; bits::words(data.rows())];
    order.iter().step_by(2).for_each(|&row| held_out[row as usize / 64] |= 1 << (row % 64));
    // A condition must earn more than the best of the useless ones does by chance.
    let price = (data.layout.width() as f32 + 1.0).ln() * 0.6;
    let terms = Terms { price, ridge: 1.0, damping: 0.3, depth, replay: 2000.0, weight: None };
    let classes = (0..data.classes.len()).map(|action| (action, random::fork(random)));
    let found = try_spread(classes, |(action, mut random)| {
        let mut searcher =
            Searcher::new(&data.layout, &data.table, &data.planes, data.rows(), terms);
        let (class, mut unexplained) = (&data.classes[action], data.planes.all().to_vec());
        let mut findings = Vec::new();
        while findings.len() < most {
            let searched =
                |row| bits::contains(&unexplained, row) && !bits::contains(&held_out, row);
            let mut scores = Scores::new(
                &target,
                (0..data.rows()).map(|row| f32::from(searched(row))).collect(),
                None,
            );
            scores.face(action);
            let offer = searcher.search(&scores, &Condition::default(), &[], 96, &mut random);
            watch.advance(96)?;
            if offer.worth <= 0.0 || offer.condition.is_empty() {
                break;
            }
            let (rows, mut fresh) = (data.planes.matches(&offer.condition), held_out.clone());
            bits::intersect(&mut fresh, &unexplained);
            let counts = bits::count_within(&rows, &rows, class);
            let coverage = f64::from(counts.correct) / f64::from(data.class_sizes[action].max(1));
            findings.push(Finding {
                rule: Rule { counts, coverage, ..Rule::new(offer.condition, action, 1.0, 0) },
                confirmation: bits::count_within(&rows, &fresh, class),
                background: bits::count_within(&fresh, &fresh, class),
            });
            bits::subtract(&mut unexplained, &rows);
        }
        Ok(findings)
    })?;
    Ok(found.into_iter().flatten().collect())
}
