//! Rows as bytes, 32 lanes to a block, so that one vector tests 32 variables of a row.

use crate::column::{Column, encode};
use crate::layout::Layout;
use crate::watch::{Watch, spread};
use crate::{Result, limits};
use serde::{Deserialize, Serialize};

pub const BLOCK: usize = 32;
pub type Block = [i8; BLOCK];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub rows: usize,
    /// For each block of lanes, every row's codes.
    pub blocks: Vec<Vec<Block>>,
}

impl Table {
    pub fn new(layout: &Layout, columns: &[Column], rows: usize, watch: &Watch) -> Result<Self> {
        const BATCH: usize = 1024;
        limits::check(rows, layout.width(), 0)?;
        let mut blocks = Vec::new();
        for lanes in layout.lanes.chunks(BLOCK) {
            let mut block = vec![[0; BLOCK]; rows];
            spread(block.chunks_mut(BATCH).enumerate(), |(batch, rows)| {
                let codes = &mut [0; BATCH][..rows.len()];
                for (index, lane) in lanes.iter().enumerate().take_while(|_| watch.check().is_ok())
                {
                    let scale = &layout.variables[lane.variable].scale;
                    encode(&columns[lane.variable], scale, lane, batch * BATCH, codes);
                    rows.iter_mut().zip(&*codes).for_each(|(row, &code)| row[index] = code);
                }
            });
            watch.check()?;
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
