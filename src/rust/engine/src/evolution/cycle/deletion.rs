//! From living rules to a result: cap, subsume, and cover with few rules where that is safe.

use super::niches::Niches;
use crate::Result;
use crate::data::condition::{bit_of, value_of};
use crate::data::dataset::Dataset;
use crate::evolution::subsumption::{as_accurate, subsume};
use crate::kernels::bits;
use crate::model::population::Population;
use crate::model::rule::Rule;
use crate::model::stored::Model;
use crate::runtime::monitor::Monitor;
use crate::runtime::random::Random;
use rand::RngExt;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// At most `most` survivors. Each class's leader goes first, then the rules that rows rely on most.
pub fn cap(niches: &Niches, most: usize) -> Vec<Rule> {
    let mut rules = niches.survivors();
    rules.sort_by_key(|(rule, led)| Reverse((*led, rule.numerosity)));
    let mut seen = vec![false; niches.solved.len()];
    let (leaders, rest): (Vec<_>, Vec<_>) =
        rules.into_iter().partition(|(rule, _)| !std::mem::replace(&mut seen[rule.action], true));
    leaders.into_iter().chain(rest).take(most).map(|(rule, _)| rule).collect()
}

/// Gives rules their vote, numerosity times accuracy, and puts the best first.
pub fn rank(mut rules: Vec<Rule>, classes: usize) -> Population {
    rules.iter_mut().for_each(|r| r.weight = f64::from(r.numerosity) * r.counts.accuracy());
    let merit = |rule: &Rule| super::fitness::confidence(rule.counts);
    rules.sort_by(|a, b| merit(b).total_cmp(&merit(a)).then(a.action.cmp(&b.action)));
    Population { rules, baseline: vec![0.0; classes], ..Population::default() }
}

/// The smallest form of `rules` that loses no training accuracy.
pub fn compact(
    rules: Vec<Rule>,
    data: &Dataset,
    random: &mut Random,
    monitor: &Monitor,
) -> Result<Population> {
    let classes = data.classes.len();
    let cover = perfect_cover(&rules, data);
    if let Some(cover) = cover.filter(|cover| tiles(cover, data.encoder.width(), random)) {
        return Ok(rank(cover, classes));
    }
    let subsumed = rank(subsume(rules.clone(), as_accurate), classes);
    let whole = rank(rules, classes);
    let merit = |own: &Population| Model::new(own.clone(), &data.encoder).merit(data, monitor);
    Ok(if merit(&subsumed)? >= merit(&whole)? { subsumed } else { whole })
}

/// Few rules without a mistake that match every row, if there are any.
pub fn perfect_cover(rules: &[Rule], data: &Dataset) -> Option<Vec<Rule>> {
    let perfect: Vec<&Rule> = rules.iter().filter(|r| r.counts.accuracy() == 1.0).collect();
    let rows_of = |rule: &&Rule| bits::ones(&data.bitmaps.matches(&rule.condition)).collect();
    let rows: Vec<Vec<usize>> = perfect.iter().map(rows_of).collect();
    let mut takers = vec![0u64; data.rows()];
    rows.iter().flatten().for_each(|&row| takers[row] += 1);
    if takers.contains(&0) {
        return None;
    }
    // Rows that few rules match weigh most, so the rules that nothing replaces are taken first.
    let mut need: Vec<u64> = takers.iter().map(|n| ((1 << 24) / (n * n)).max(1)).collect();
    let gain = |i: usize, need: &[u64]| rows[i].iter().map(|&row| need[row]).sum::<u64>();
    let mut offers: BinaryHeap<_> = (0..rows.len()).map(|i| (gain(i, &need), i)).collect();
    let (mut chosen, mut covered) = (Vec::new(), vec![0u32; data.rows()]);
    while let Some((promised, i)) = offers.pop() {
        match gain(i, &need) {
            0 => {}
            now if now < promised => offers.push((now, i)),
            _ => {
                rows[i].iter().for_each(|&row| (need[row], covered[row]) = (0, covered[row] + 1));
                chosen.push(i);
            }
        }
    }
    chosen.reverse();
    chosen.retain(|&i| {
        let needed = rows[i].iter().any(|&row| covered[row] == 1);
        rows[i].iter().for_each(|&row| covered[row] -= u32::from(!needed));
        needed
    });
    Some(chosen.into_iter().map(|i| perfect[i].clone()).collect())
}

/// Whether nearly every random state gets one answer. Otherwise new rows need the spare rules.
fn tiles(rules: &[Rule], width: usize, random: &mut Random) -> bool {
    const WORDS: u32 = 16;
    let mut answered = 0;
    for _ in 0..WORDS {
        let states: Vec<u64> = (0..width).map(|_| random.random()).collect();
        let mut said = vec![0u64; rules.iter().map(|rule| rule.action + 1).max().unwrap_or(0)];
        for rule in rules {
            let bitmap =
                |&l: &u32| states[bit_of(l) as usize] ^ (u64::MAX * u64::from(!value_of(l)));
            said[rule.action] |= rule.condition.iter().map(bitmap).fold(u64::MAX, |a, b| a & b);
        }
        let (once, twice) = said.iter().fold((0, 0), |(a, b), said| (a | said, b | (a & said)));
        answered += (once & !twice).count_ones();
    }
    answered >= WORDS * 63
}
