//! Draws rows with chances in proportion to their gradients.

use super::bits;
use crate::runtime::random::{Random, noise};

/// Draws each row with the chance `|gradient| / unit`, at most once, and parts the rows by sign.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
pub fn draw(
    gradients: &[f32],
    unit: f32,
    random: &mut Random,
    [positive, negative]: [&mut Vec<u32>; 2],
) {
    let mut drawn = std::mem::take(positive);
    let mut count = 0;
    for (word, gradients) in gradients.as_chunks::<64>().0.iter().enumerate() {
        let noise = noise(random);
        let mut passed = [0u8; 64];
        for i in 0..64 {
            passed[i] = u8::from(gradients[i].abs() > noise[i] * unit);
        }
        // One multiplication gathers the low bits of eight bytes into the top byte:
        // 0000000h .. 0000000b 0000000a  ->  hgfedcba
        let gather =
            |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let set = passed.as_chunks().0.iter().rev().fold(0, |set, bytes| set << 8 | gather(bytes));
        if drawn.len() < count + 64 {
            drawn.resize(2 * count + 64, 0);
        }
        count += bits::list_ones(set, word as u32 * 64, &mut drawn[count..count + 64]);
    }
    negative.resize(count, 0);
    let (mut up, mut down) = (0, 0);
    for i in 0..count {
        let row = drawn[i];
        (drawn[up], negative[down]) = (row, row);
        let more = gradients[row as usize] > 0.0;
        (up, down) = (up + usize::from(more), down + usize::from(!more));
    }
    drawn.truncate(up);
    negative.truncate(down);
    *positive = drawn;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::random;

    #[test]
    fn rows_come_as_often_as_their_gradients_say() {
        let gradients: Vec<f32> = (0..128).map(|row| [0.0, 0.25, -0.5, 3.0][row % 4]).collect();
        let (random, mut times) = (&mut random::stream(1), [0.0f32; 4]);
        let (mut positive, mut negative) = (Vec::new(), Vec::new());
        for _ in 0..200 {
            draw(&gradients, 1.0, random, [&mut positive, &mut negative]);
            assert!(positive.is_sorted_by(|a, b| a < b) && negative.iter().all(|row| row % 4 == 2));
            positive
                .iter()
                .chain(&negative)
                .for_each(|row| times[*row as usize % 4] += 1.0 / 6400.0);
        }
        crate::testing::assert_near(&times, &[0.0, 0.25, 0.5, 1.0], 0.02);
    }
}
