//! Temporary tuning knobs.
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
static K: [AtomicU32; 64] = [const { AtomicU32::new(u32::MAX) }; 64];
pub fn load() {
    K.iter().for_each(|k| k.store(u32::MAX, Relaxed));
    for pair in std::env::var("K").unwrap_or_default().split(',') {
        if let Some((i, v)) = pair.split_once('=') {
            K[i.parse::<usize>().unwrap()].store(v.parse::<f32>().unwrap().to_bits(), Relaxed);
        }
    }
}
#[inline(always)]
pub fn k(i: usize, default: f32) -> f32 {
    let v = K[i].load(Relaxed);
    if v == u32::MAX { default } else { f32::from_bits(v) }
}
