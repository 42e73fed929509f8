//! Small tables and a plain quality for the tests of this folder.

use super::quality::Quality;
use super::space::SearchSpace;
use crate::data::bitmaps::BitmapIndex;
use crate::data::condition::{Condition, Literal, literal};
use crate::kernels::bits::{self, Counts};

/// A pattern of `0`, `1` and `#`.
pub fn condition(pattern: &str) -> Condition {
    let fixed = (0..).zip(pattern.chars()).filter(|&(_, symbol)| symbol != '#');
    fixed.map(|(bit, symbol)| literal(bit, symbol == '1')).collect()
}

pub fn multiplexer(x: &[bool]) -> bool {
    x[2 + 2 * usize::from(x[0]) + usize::from(x[1])]
}

pub struct Table {
    pub width: u32,
    pub bitmaps: BitmapIndex,
    pub classes: Vec<Vec<u64>>,
}

impl Table {
    /// Rows in counting order, with the first bit highest.
    pub fn of_every_state(width: u32, class: impl Fn(&[bool]) -> bool) -> Self {
        let state = |row: usize| Vec::from_iter((0..width).rev().map(|bit| row >> bit & 1 == 1));
        let literals =
            |row| (0..).zip(state(row)).map(|(bit, value)| literal(bit, value)).collect();
        let rows: Vec<Vec<Literal>> = (0..1 << width).map(literals).collect();
        let of_class = |own| bits::collect(rows.len(), |row| class(&state(row)) == own);
        let classes = [false, true].map(of_class).into();
        Self { width, bitmaps: BitmapIndex::of_literals(width as usize, &rows), classes }
    }

    pub fn space(&self) -> SearchSpace<'_> {
        SearchSpace::new(&self.bitmaps, (0..self.width).collect())
    }

    pub fn quality(&self) -> Laplace<'_> {
        Laplace(&self.classes)
    }
}

/// Accuracy with one more right row and one more wrong, so that the larger perfect rule wins.
pub struct Laplace<'a>(&'a [Vec<u64>]);

impl Quality for Laplace<'_> {
    type Measure = Counts;

    fn niches(&self) -> &[Vec<u64>] {
        self.0
    }

    fn measure(&self, action: usize, a: &[u64], b: &[u64]) -> Counts {
        bits::count_within(a, b, &self.0[action])
    }

    fn fitness(&self, _: usize, counts: Counts) -> f64 {
        f64::from(counts.correct + counts.correct.min(1)) / f64::from(counts.matched + 2)
    }

    fn is_perfect(&self, counts: Counts) -> bool {
        counts.correct == counts.matched
    }
}
