//! Times the counting kernel beside this machine's limits: scalar popcount, and reading memory.

use rlcs_engine::kernels::bits::count_within;
use std::hint::black_box;
use std::time::Instant;

/// The best rate of `pass` over `words` words, in words a nanosecond.
fn rate(words: usize, mut pass: impl FnMut()) -> f64 {
    let passes = (50_000_000 / words).max(2);
    let timed = |_| {
        let start = Instant::now();
        (0..passes).for_each(|_| pass());
        (passes * words) as f64 / start.elapsed().as_nanos() as f64
    };
    (0..7).map(timed).fold(0.0, f64::max)
}

#[multiversion::multiversion(targets("x86_64+popcnt"))]
fn popcounts(words: &[u64]) -> u32 {
    words.iter().map(|word| word.count_ones()).sum()
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn read(a: &[u64], b: &[u64], c: &[u64]) -> u64 {
    a.iter().zip(b).zip(c).fold(0, |sum, ((a, b), c)| sum ^ a ^ b ^ c)
}

fn main() {
    println!("\n### The counting kernel, in billions of rows a second\n");
    println!("| rows | kernel | two `popcnt` for each word | only reading its three sets |");
    println!("| --- | --- | --- | --- |");
    for words in [1 << 9, 1 << 14, 1 << 24] {
        let set = |odd: u64| (0..words as u64).map(|i| i.wrapping_mul(odd)).collect::<Vec<_>>();
        let (a, b, c) = (set(0x9e37_79b9_7f4a_7c15), set(0xbf58_476d), set(0x94d0_49bb));
        let kernel = rate(words, || _ = black_box(count_within(black_box(&a), &b, &c)));
        let popcount = rate(words, || _ = black_box(popcounts(black_box(&a)))) / 2.0;
        let memory = rate(words, || _ = black_box(read(black_box(&a), &b, &c)));
        let rows = words * 64;
        println!(
            "| {rows} | {:.0} | {:.0} | {:.0} |",
            64.0 * kernel,
            64.0 * popcount,
            64.0 * memory
        );
    }
}
