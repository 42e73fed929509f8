//! Makes a population smaller.

use std::collections::BinaryHeap;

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
