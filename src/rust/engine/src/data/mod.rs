//! Training rows: borrowed columns, their bins and their bitmap index.

pub mod binned;
pub mod bitmaps;
pub mod column;
pub mod condition;
pub mod cuts;
pub mod dataset;
pub mod encoder;
