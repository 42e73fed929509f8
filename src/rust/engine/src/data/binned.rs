//! Rows as bytes, 32 lanes to a block, so that one vector tests 32 variables of a row.

use crate::Result;
use crate::data::column::{Column, encode};
use crate::data::encoder::Encoder;
use crate::runtime::limits;
use crate::runtime::monitor::{Monitor, parallel_map};
use serde::{Deserialize, Serialize};

pub const BLOCK: usize = 32;
pub type Block = [i8; BLOCK];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BinnedMatrix {
    pub rows: usize,
    /// For each block of lanes, every row's codes.
    pub blocks: Vec<Vec<Block>>,
}

impl BinnedMatrix {
    pub fn new(
        encoder: &Encoder,
        columns: &[Column],
        rows: usize,
        monitor: &Monitor,
    ) -> Result<Self> {
        const BATCH: usize = 1024;
        limits::check(rows, encoder.width(), 0)?;
        let mut blocks = Vec::new();
        for lanes in encoder.lanes.chunks(BLOCK) {
            let mut block = vec![[0; BLOCK]; rows];
            parallel_map(block.chunks_mut(BATCH).enumerate(), |(batch, rows)| {
                let codes = &mut [0; BATCH][..rows.len()];
                for (index, lane) in
                    lanes.iter().enumerate().take_while(|_| monitor.check().is_ok())
                {
                    let scale = &encoder.variables[lane.variable].scale;
                    encode(&columns[lane.variable], scale, lane, batch * BATCH, codes);
                    rows.iter_mut().zip(&*codes).for_each(|(row, &code)| row[index] = code);
                }
            });
            monitor.check()?;
            blocks.push(block);
        }
        Ok(Self { rows, blocks })
    }

    #[inline(always)]
    pub fn code(&self, row: usize, lane: usize) -> i8 {
        self.blocks[lane / BLOCK][row][lane % BLOCK]
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        let blocks = self.blocks.iter().map(|block| pick(block, rows)).collect();
        Self { rows: rows.len(), blocks }
    }
}

pub fn pick<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize]).collect()
}
