//! Size limits, checked before anything large is allocated.

use crate::{Error, Result};

const LIMITS: [(&str, usize); 5] = [
    ("rows", 100_000_000),
    ("classes", 1_000),
    ("encoded bits in a row", 2_000_000),
    ("encoded bits in all", 40_000_000_000),
    ("rows times classes", 400_000_000),
];

pub fn check(rows: usize, width: usize, classes: usize) -> Result<()> {
    let sizes = [rows, classes, width, rows.saturating_mul(width), rows.saturating_mul(classes)];
    match LIMITS.into_iter().zip(sizes).find(|((_, limit), found)| found > limit) {
        Some(((what, limit), found)) => Err(Error::TooLarge { what, found, limit }),
        None => Ok(()),
    }
}
