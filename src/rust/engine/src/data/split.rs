//! The one way to part rows into folds.

use super::examples::Examples;
use crate::runtime::random::{self, Random};

/// Each row's fold, from 0 to below `folds`. Every fold gets its share of every class.
pub fn stratified(examples: &Examples, folds: usize, random: &mut Random) -> Vec<u32> {
    let labels = examples.outcome.labels();
    // The place in the deal at which each class starts, and then goes on.
    let mut places = vec![0; examples.outcome.scores() + 1];
    labels.iter().for_each(|&label| places[label as usize + 1] += 1);
    (1..places.len()).for_each(|class| places[class] += places[class - 1]);
    let mut fold_of = vec![0; examples.rows()];
    for row in random::shuffled(examples.rows(), random) {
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
