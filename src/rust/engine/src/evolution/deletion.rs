//! Makes a population smaller.

use super::operators::roulette_order;
use super::settings::Deletion;
use crate::runtime::random::Random;
use rustc_hash::FxHashSet;
use std::collections::BinaryHeap;

/// The places, rising, of the `most` rules that stay, given each rule's action and worth.
/// The best rule of each action is the last to go. Roulette draws the others without replacement,
/// in proportion to their worth.
pub fn survivors(
    rules: &[(usize, f64)],
    most: usize,
    deletion: Deletion,
    random: &mut Random,
) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rules.len()).collect();
    if rules.len() <= most {
        return order;
    }
    order.sort_by(|&a, &b| rules[b].1.total_cmp(&rules[a].1));
    let mut seen = FxHashSet::default();
    let (leaders, mut rest): (Vec<usize>, Vec<usize>) =
        order.iter().partition(|&&place| seen.insert(rules[place].0));
    if deletion == Deletion::Roulette {
        let drawn = roulette_order(rest.iter().map(|&place| rules[place].1), random);
        rest = drawn.into_iter().map(|place| rest[place]).collect();
    }
    order = leaders.into_iter().chain(rest).take(most).collect();
    order.sort_unstable();
    order
}

/// Greedy set cover: few of `sets` that hold every row that any of them holds.
pub fn set_cover(sets: &[Vec<usize>], rows: usize) -> Vec<usize> {
    let mut takers = vec![0u64; rows];
    sets.iter().flatten().for_each(|&row| takers[row] += 1);
    // Rows that few sets hold weigh most, so the sets that nothing replaces are taken first.
    let mut need: Vec<u64> = takers.iter().map(|n| ((1 << 24) / (n * n).max(1)).max(1)).collect();
    let gain = |i: usize, need: &[u64]| sets[i].iter().map(|&row| need[row]).sum::<u64>();
    let mut candidates: BinaryHeap<_> = (0..sets.len()).map(|i| (gain(i, &need), i)).collect();
    let (mut chosen, mut covered) = (Vec::new(), vec![0u32; rows]);
    while let Some((promised, i)) = candidates.pop() {
        match gain(i, &need) {
            0 => {}
            now if now < promised => candidates.push((now, i)),
            _ => {
                sets[i].iter().for_each(|&row| (need[row], covered[row]) = (0, covered[row] + 1));
                chosen.push(i);
            }
        }
    }
    chosen.reverse();
    chosen.retain(|&i| {
        let needed = sets[i].iter().any(|&row| covered[row] == 1);
        sets[i].iter().for_each(|&row| covered[row] -= u32::from(!needed));
        needed
    });
    chosen
}
