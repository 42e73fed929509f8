//! Turns "the terms that each row passes" into "the rows that pass each term".

/// Transposes a square of 64 by 64 bits: bit `j` of word `i` becomes bit `i` of word `j`.
///
/// It swaps the off-diagonal quarters, then the quarters of every quarter, down to single bits:
///
/// ```text
///            low bits | high bits
/// words  0..32   A    |    B              A | C
/// words 32..64   C    |    D      ->      B | D
/// ```
#[inline(always)]
pub fn transpose(square: &mut [u64; 64]) {
    swap_quarters::<32>(square);
    swap_quarters::<16>(square);
    swap_quarters::<8>(square);
    swap_quarters::<4>(square);
    swap_quarters::<2>(square);
    swap_quarters::<1>(square);
}

#[inline(always)]
fn swap_quarters<const SIDE: usize>(square: &mut [u64; 64]) {
    // Runs of SIDE ones and SIDE zeros.
    let low = u64::MAX / ((1 << SIDE) + 1);
    for pair in square.chunks_exact_mut(2 * SIDE) {
        let (upper, lower) = pair.split_at_mut(SIDE);
        for (upper, lower) in upper.iter_mut().zip(lower) {
            let difference = (*upper >> SIDE ^ *lower) & low;
            *upper ^= difference << SIDE;
            *lower ^= difference;
        }
    }
}

/// Looks up each row's word of passed terms in `table`, and hands `store(word, rows_by_term)` the
/// result for each 64 rows. A code past the table reads its first entry.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn rows_by_term(table: &[u64], codes: &[u32], mut store: impl FnMut(usize, &[u64; 64])) {
    for (word, codes) in codes.chunks(64).enumerate() {
        let mut square = [0; 64];
        for (passed, &code) in square.iter_mut().zip(codes) {
            *passed = *table.get(code as usize).unwrap_or(&table[0]);
        }
        transpose(&mut square);
        store(word, &square);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::random;
    use rand::RngExt;

    #[test]
    fn each_term_gets_the_rows_whose_word_has_its_bit() {
        let random = &mut random::stream(1);
        let table: Vec<u64> = (0..9).map(|_| random.random()).collect();
        let codes: Vec<u32> = (0..150).map(|_| random.random_range(0..9)).collect();
        let mut words = Vec::new();
        rows_by_term(&table, &codes, |_, by_term| words.push(*by_term));
        for (row, term) in (0..192).flat_map(|row| (0..64).map(move |term| (row, term))) {
            let passed = codes.get(row).map_or(0, |&code| table[code as usize]);
            assert_eq!(words[row / 64][term] >> (row % 64) & 1, passed >> term & 1);
        }
    }
}
