//! Rows as bytes, 32 binned columns to a block, so that one vector tests 32 variables of a row.

use super::column::{Column, pick};
use super::encoder::Encoder;
use crate::Result;
use crate::kernels::thresholds::{BLOCK, Block};
use crate::runtime::monitor::Monitor;
use crate::runtime::parallel::try_parallel_map;

#[derive(Debug, Clone, PartialEq)]
pub struct BinnedMatrix {
    pub rows: usize,
    /// For each block of columns, every row's codes.
    pub blocks: Vec<Vec<Block>>,
}

impl BinnedMatrix {
    pub fn new(
        encoder: &Encoder,
        columns: &[Column],
        rows: usize,
        monitor: &Monitor,
    ) -> Result<Self> {
        // A batch of rows stays in the first-level cache while its columns are filled.
        const BATCH: usize = 1024;
        let mut blocks = Vec::new();
        for binned in encoder.columns.chunks(BLOCK) {
            let mut block = vec![[0; BLOCK]; rows];
            try_parallel_map(block.chunks_mut(BATCH).enumerate(), |(batch, rows)| {
                let codes = &mut [0; BATCH][..rows.len()];
                for (index, own) in binned.iter().enumerate() {
                    own.encode(&columns[own.variable], batch * BATCH, codes);
                    rows.iter_mut().zip(&*codes).for_each(|(row, &code)| row[index] = code);
                }
                monitor.check()
            })?;
            blocks.push(block);
        }
        Ok(Self { rows, blocks })
    }

    #[cfg(test)]
    pub fn code(&self, row: usize, column: usize) -> i8 {
        self.blocks[column / BLOCK][row][column % BLOCK]
    }

    /// Every row's code in one column.
    #[inline(always)]
    pub fn codes(&self, column: usize) -> impl ExactSizeIterator<Item = i8> {
        self.blocks[column / BLOCK].iter().map(move |row| row[column % BLOCK])
    }

    pub fn set_codes(&mut self, column: usize, codes: &[i8]) {
        let rows = self.blocks[column / BLOCK].iter_mut().zip(codes);
        rows.for_each(|(row, &code)| row[column % BLOCK] = code);
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        let blocks = self.blocks.iter().map(|block| pick(block, rows)).collect();
        Self { rows: rows.len(), blocks }
    }
}
