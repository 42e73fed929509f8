//! The bins of one fit: which bytes and which bits of a row belong to which variable.

use super::column::Column;
use super::condition::{Condition, Literal, bit_of, literal, value_of};
use crate::kernels::rank::rank;

/// What fits in a signed byte beside the code for "missing" and the lowest bin.
pub const MOST_BITS: usize = 126;

/// How values become byte codes. Code 0 is always "missing".
#[derive(Debug, Clone, PartialEq)]
pub enum Scale {
    /// The code is 1 more than the number of cuts below the value.
    Cuts(Vec<f64>),
    /// Each level's code, from 1, in an order that was learned from the outcome.
    Ranked(Vec<i8>),
    /// Each level's code, from 2, in no order. Rare levels may share one.
    Nominal(Vec<i8>),
}

/// One byte of a row. A factor may have several: one nominal, and others ranked.
///
/// Bit `j` is `code == j + 2` on a nominal scale, and `code >= j + 2` on the others.
#[derive(Debug, Clone, PartialEq)]
pub struct BinnedColumn {
    pub variable: usize,
    pub scale: Scale,
    pub first_bit: u32,
    pub bits: u32,
    /// Whether one more bit follows, for `is.na(x)`.
    pub missing: bool,
}

impl BinnedColumn {
    pub fn new(variable: usize, scale: Scale, missing: bool) -> Self {
        let bits = match &scale {
            Scale::Cuts(cuts) => cuts.len() as u32,
            Scale::Ranked(codes) | Scale::Nominal(codes) => {
                codes.iter().fold(1, |top, &code| code.max(top)) as u32 - 1
            }
        };
        Self { variable, scale, first_bit: 0, bits, missing }
    }

    #[inline(always)]
    pub fn is_nominal(&self) -> bool {
        matches!(self.scale, Scale::Nominal(_))
    }

    pub fn width(&self) -> usize {
        self.bits as usize + usize::from(self.missing)
    }

    pub fn missing_bit(&self) -> u32 {
        self.first_bit + self.bits
    }

    /// The value of one of this column's bits in a row with `code`.
    #[inline(always)]
    pub fn value(&self, bit: u32, code: i8) -> Option<bool> {
        let own = (bit - self.first_bit) as i32 + 2;
        match i32::from(code) {
            code if bit == self.missing_bit() => Some(code == 0),
            0 => None,
            code if self.is_nominal() => Some(code == own),
            code => Some(code >= own),
        }
    }

    /// Writes the codes of the rows of `column` from `start` on.
    pub fn encode(&self, column: &Column, start: usize, codes: &mut [i8]) {
        const CHUNK: usize = 256;
        let mut values = [0.0; CHUNK];
        for (index, codes) in codes.chunks_mut(CHUNK).enumerate() {
            let values = &mut values[..codes.len()];
            column.read(start + index * CHUNK, values);
            match &self.scale {
                Scale::Cuts(cuts) => rank(cuts, values, codes),
                Scale::Ranked(of_level) | Scale::Nominal(of_level) => {
                    for (code, &level) in codes.iter_mut().zip(&*values) {
                        *code = *of_level.get((level as usize).wrapping_sub(1)).unwrap_or(&0);
                    }
                }
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Encoder {
    /// In the order of their variables.
    pub columns: Vec<BinnedColumn>,
    column_of_bit: Vec<u32>,
}

impl Encoder {
    /// Numbers the bits of `columns`, and leaves out those that have none.
    pub fn new(columns: impl IntoIterator<Item = BinnedColumn>) -> Self {
        let mut columns: Vec<_> = columns.into_iter().filter(|own| own.width() > 0).collect();
        let mut column_of_bit = Vec::new();
        for (index, column) in (0..).zip(&mut columns) {
            column.first_bit = column_of_bit.len() as u32;
            column_of_bit.extend(std::iter::repeat_n(index, column.width()));
        }
        Self { columns, column_of_bit }
    }

    /// For states, whose bit `j` is variable `j`.
    pub fn of_states(width: usize) -> Self {
        Self::new((0..width).map(|bit| BinnedColumn::new(bit, Scale::Cuts(vec![0.0]), false)))
    }

    pub fn width(&self) -> usize {
        self.column_of_bit.len()
    }

    pub fn column_index(&self, literal: Literal) -> usize {
        self.column_of_bit[bit_of(literal) as usize] as usize
    }

    pub fn column(&self, literal: Literal) -> &BinnedColumn {
        &self.columns[self.column_index(literal)]
    }

    pub fn columns_of(&self, variable: usize) -> &[BinnedColumn] {
        let first = |variable| self.columns.partition_point(|own| own.variable < variable);
        &self.columns[first(variable)..first(variable + 1)]
    }

    /// The literals of a condition, a slice for each variable.
    pub fn by_variable<'a>(
        &'a self,
        literals: &'a [Literal],
    ) -> impl Iterator<Item = &'a [Literal]> {
        literals.chunk_by(|&a, &b| self.column(a).variable == self.column(b).variable)
    }

    /// How many conditions a reader sees: each bound is one, and so is each set of levels.
    pub fn complexity(&self, condition: &[Literal]) -> usize {
        let length = |own: &[Literal]| match self.column(own[0]).scale {
            Scale::Cuts(_) => own.len(),
            _ => 1,
        };
        self.by_variable(condition).map(length).sum()
    }

    /// The same condition without the literals that its others imply.
    pub fn tighten(&self, condition: &Condition) -> Condition {
        let tight =
            |own: &[Literal], l: Literal| !own.iter().any(|&k| k != l && self.implies(k, l));
        let variables = self.by_variable(condition);
        variables.flat_map(|own| own.iter().copied().filter(move |&l| tight(own, l))).collect()
    }

    /// Whether `known` implies `other`, another literal of the same variable.
    fn implies(&self, known: Literal, other: Literal) -> bool {
        let column = self.column(other);
        if bit_of(other) == column.missing_bit() {
            return other == literal(column.missing_bit(), false) && bit_of(known) != bit_of(other);
        }
        if !(column.first_bit..column.missing_bit()).contains(&bit_of(known)) {
            return false;
        }
        match (value_of(known), value_of(other)) {
            (true, false) => column.is_nominal() && bit_of(known) != bit_of(other),
            (true, true) => !column.is_nominal() && known > other,
            (false, false) => !column.is_nominal() && known < other,
            (false, true) => false,
        }
    }
}
