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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::random::stream;
    use rand::RngExt;

    const RULES: [(usize, f64); 5] = [(0, 1.0), (0, 9.0), (1, 0.5), (0, 3.0), (1, 0.0)];

    #[test]
    fn the_worst_go_first_but_each_action_keeps_its_best() {
        let kept = |most| survivors(&RULES, most, Deletion::Worst, &mut stream(1));
        assert_eq!([1, 2, 3, 9].map(kept), [&[1][..], &[1, 2], &[1, 2, 3], &[0, 1, 2, 3, 4]]);
    }

    #[test]
    fn a_roulette_spares_rules_in_proportion_to_their_worth() {
        let (mut spared, random) = ([0; 5], &mut stream(1));
        for _ in 0..1000 {
            survivors(&RULES, 3, Deletion::Roulette, random).iter().for_each(|&i| spared[i] += 1);
        }
        assert!((200..300).contains(&spared[0]), "{spared:?}");
        assert_eq!(spared[1..], [1000, 1000, 1000 - spared[0], 0]);
    }

    #[test]
    fn a_set_cover_holds_every_row_and_no_needless_set() {
        let random = &mut stream(1);
        for _ in 0..50 {
            let mut set = |_| Vec::from_iter((0..30).filter(|_| random.random_bool(0.2)));
            let sets: Vec<Vec<usize>> = (0..15).map(&mut set).collect();
            let rows = |chosen: &[usize]| {
                FxHashSet::from_iter(chosen.iter().flat_map(|&i| &sets[i])).len()
            };
            let chosen = set_cover(&sets, 30);
            assert_eq!(rows(&chosen), rows(&Vec::from_iter(0..15)));
            for skipped in 0..chosen.len() {
                assert!(
                    rows(&[&chosen[..skipped], &chosen[skipped + 1..]].concat()) < rows(&chosen)
                );
            }
        }
    }

    #[test]
    fn a_set_cover_starts_with_the_sets_that_nothing_replaces() {
        // Taking the largest first would lead to three sets.
        let sets =
            [vec![0, 1, 2], vec![3, 4, 5], vec![1, 2, 3, 4], vec![0], vec![5], vec![1, 2, 3, 4]];
        let mut chosen = set_cover(&sets, 6);
        chosen.sort_unstable();
        assert_eq!(chosen, [0, 1]);
        assert_eq!(set_cover(&[vec![0, 1, 2], vec![0], vec![1], vec![2]], 4), [0]);
    }
}
