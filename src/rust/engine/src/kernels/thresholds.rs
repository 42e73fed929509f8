//! Counts the rows that pass a test, for 32 binned columns at once.

pub const BLOCK: usize = 32;
pub type Block = [i8; BLOCK];
