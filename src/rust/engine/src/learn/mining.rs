//! Stand-alone findings: searched on some rows, and counted on the others.

use crate::Result;
use crate::data::condition::Condition;
use crate::data::dataset::Dataset;
use crate::kernels::bits::{self, Counts};
use crate::model::rule::Rule;
use crate::objective::scores::{Scores, Target};
use crate::runtime::monitor::Monitor;
use crate::runtime::parallel::try_parallel_map;
use crate::runtime::random::{self, Random};
use crate::search::refine::{Regularisation, Searcher};

pub struct Finding {
    /// Counted on all rows.
    pub rule: Rule,
    /// Its counts on the held-out rows that no earlier finding for its class matches.
    pub confirmation: Counts,
    /// The counts of all those rows.
    pub background: Counts,
}

/// The learner of `rlcs_mine()`.
pub struct Mining {
    /// For each class.
    pub most_findings: usize,
    pub most_conditions: usize,
}

impl Mining {
    /// The findings as the rules of a model, and the counts that test each.
    pub fn fit(
        &self,
        examples: &crate::Examples,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<(crate::Model, Vec<Finding>)> {
        let data = Dataset::new(examples, &Default::default(), monitor)?;
        let found = mine(
            &data,
            self.most_findings,
            self.most_conditions,
            &mut random::stream(seed),
            monitor,
        )?;
        let rules = found.iter().map(|finding| finding.rule.clone()).collect();
        Ok((
            crate::Model::new(crate::Population { rules, ..Default::default() }, &data.encoder),
            found,
        ))
    }
}

fn mine(
    data: &Dataset,
    most: usize,
    depth: usize,
    random: &mut Random,
    monitor: &Monitor,
) -> Result<Vec<Finding>> {
    let target = Target::observed(data);
    let mut order = random::shuffled(data.rows(), random);
    order.sort_by_key(|&row| data.outcome.labels().get(row as usize));
    let mut held_out = vec![0; bits::words(data.rows())];
    order.iter().step_by(2).for_each(|&row| held_out[row as usize / 64] |= 1 << (row % 64));
    // A condition must earn more than the best of the useless ones does by chance.
    let penalty = (data.encoder.width() as f32 + 1.0).ln() * 0.6;
    let terms = Regularisation {
        penalty,
        ridge: 1.0,
        damping: 0.3,
        depth,
        gradient_sample: 2000.0,
        weight: None,
    };
    let classes = (0..data.classes.len()).map(|action| (action, random::fork(random)));
    let found = try_parallel_map(classes, |(action, mut random)| {
        let mut searcher =
            Searcher::new(&data.encoder, &data.binned, &data.bitmaps, data.rows(), terms);
        let (class, mut unexplained) = (&data.classes[action], data.bitmaps.all().to_vec());
        let mut findings = Vec::new();
        while findings.len() < most {
            let searched =
                |row| bits::contains(&unexplained, row) && !bits::contains(&held_out, row);
            let mut scores = Scores::new(
                &target,
                (0..data.rows()).map(|row| f32::from(searched(row))).collect(),
                None,
            );
            scores.compute_gradients(action);
            let candidate = searcher.search(&scores, &Condition::default(), &[], 96, &mut random);
            monitor.advance(96)?;
            if candidate.gain <= 0.0 || candidate.condition.is_empty() {
                break;
            }
            let (rows, mut fresh) = (data.bitmaps.matches(&candidate.condition), held_out.clone());
            bits::intersect(&mut fresh, &unexplained);
            let counts = bits::count_within(&rows, &rows, class);
            let coverage = f64::from(counts.correct) / f64::from(data.class_sizes[action].max(1));
            findings.push(Finding {
                rule: Rule { counts, coverage, ..Rule::new(candidate.condition, action, 1.0, 0) },
                confirmation: bits::count_within(&rows, &fresh, class),
                background: bits::count_within(&fresh, &fresh, class),
            });
            bits::subtract(&mut unexplained, &rows);
        }
        Ok(findings)
    })?;
    Ok(found.into_iter().flatten().collect())
}
