//! How good a rule is, from its exact counts.

use crate::kernels::bits::Counts;

/// Standard deviations by which a rule beats its class's base rate, squared and signed.
/// It rewards half-built rules, so a climb can follow it towards a deep interaction.
pub fn contrast(counts: Counts, base_rate: f64) -> f64 {
    let excess = f64::from(counts.correct) - base_rate * f64::from(counts.matched);
    excess * excess.abs() / (f64::from(counts.matched) + 2.0)
}

/// Wilson's lower confidence bound on accuracy.
pub fn confidence(counts: Counts) -> f64 {
    const Z: f64 = 3.0;
    let (n, correct) = (f64::from(counts.matched), f64::from(counts.correct));
    let spread = (correct * (n - correct) / n.max(1.0) + Z * Z / 4.0).sqrt();
    (correct + Z * Z / 2.0 - Z * spread) / (n + Z * Z)
}

/// Confidence, marked down for a rule that the next clean-up would delete.
pub fn fitness(counts: Counts, threshold: f64) -> f64 {
    confidence(counts) * if counts.accuracy() >= threshold { 1.0 } else { 0.125 }
}
