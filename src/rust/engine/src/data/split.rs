//! The one way to part rows into folds.

use super::column::pick;
use super::copies::numbered;
use super::examples::Examples;
use crate::runtime::random::{self, Random};

/// Each row's fold, from 0 to below `folds`. Every fold gets its share of every class, and the rows
/// of a group get one fold. With fewer groups than folds, the last folds are empty.
pub fn stratified(examples: &Examples, folds: usize, random: &mut Random) -> Vec<u32> {
    let (labels, classes) = (examples.outcome.labels(), examples.outcome.scores());
    if examples.groups.is_empty() {
        return deal(examples.rows(), labels, classes, folds, random);
    }
    let (group_of, groups) = numbered(examples.groups.iter().copied());
    // A group goes by its rarest class, which is the one that a fold could lack.
    let mut sizes = vec![0; classes];
    labels.iter().for_each(|&label| sizes[label as usize] += 1);
    let mut rarest = vec![None; groups];
    for (&group, &label) in group_of.iter().zip(labels) {
        let own = rarest[group as usize].get_or_insert(label);
        *own = std::cmp::min_by_key(*own, label, |&class| sizes[class as usize]);
    }
    let labels: Vec<u32> = rarest.into_iter().flatten().collect();
    pick(&deal(groups, &labels, classes, folds, random), &group_of)
}

/// Deals `count` items like cards, one class after another.
fn deal(
    count: usize,
    labels: &[u32],
    classes: usize,
    folds: usize,
    random: &mut Random,
) -> Vec<u32> {
    // The place in the deal at which each class starts, and then goes on.
    let mut places = vec![0; classes + 1];
    labels.iter().for_each(|&label| places[label as usize + 1] += 1);
    (1..places.len()).for_each(|class| places[class] += places[class - 1]);
    let mut fold_of = vec![0; count];
    for row in random::shuffled(count, random) {
        let place = &mut places[labels.get(row as usize).map_or(0, |&label| label as usize)];
        fold_of[row as usize] = *place % folds as u32;
        *place += 1;
    }
    fold_of
}

/// The rows whose fold is `wanted`.
pub fn rows_in(fold_of: &[u32], wanted: impl Fn(u32) -> bool) -> Vec<u32> {
    (0..).zip(fold_of).filter(|&(_, &fold)| wanted(fold)).map(|(row, _)| row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Column, Outcome, Variable};

    #[test]
    fn groups_stay_together_and_each_fold_has_the_rare_class() {
        let labels = (0..600).map(|row| u32::from(row % 60 < 5 && row >= 540)).collect();
        let columns = vec![Column::Real(vec![0.0; 600].into())];
        let outcome = Outcome::Classes { labels, count: 2 };
        let mut all = Examples::new(vec![Variable::Number], columns, outcome, &[]).unwrap();
        all.groups = (0..600).map(|row| 7 * (row % 60)).collect();
        let part = all.select(&Vec::from_iter(100..600));
        for seed in 0..10 {
            let fold_of = stratified(&part, 5, &mut random::stream(seed));
            assert!((60..500).all(|row| fold_of[row] == fold_of[row - 60]));
            for fold in 0..5 {
                let rows = rows_in(&fold_of, |own| own == fold);
                assert_eq!(pick(part.outcome.labels(), &rows).iter().sum::<u32>(), 1);
                assert_eq!(numbered(pick(&part.groups, &rows).into_iter()).1, 12);
            }
        }
    }
}
