//! Which bits and which bytes of a row belong to which variable.

use crate::data::condition::{Condition, Literal, bit_of, literal, value_of};
use crate::runtime::error::{Result, ensure};
use serde::{Deserialize, Serialize};

/// What fits in a signed byte beside the codes for "missing" and "none of these".
pub const LANE_BITS: usize = 126;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Scale {
    /// A thermometer: bit `j` is `x > cuts[j]`.
    Cuts(Vec<f64>),
    /// Bit `j` is `x == j + 1`.
    Levels(usize),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub scale: Scale,
    /// Whether one more bit follows, for `is.na(x)`.
    pub missing: bool,
}

impl Variable {
    pub fn value_bits(&self) -> usize {
        match &self.scale {
            Scale::Cuts(cuts) => cuts.len(),
            Scale::Levels(levels) => *levels,
        }
    }
}

/// One byte of a row. A variable has one lane, unless it has more levels than fit.
///
/// Code 0 is missing. On a thermometer, bit `j` is `code > j + 1`; for levels, `code == j + 2`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct BinnedColumn {
    pub variable: usize,
    pub first_bit: u32,
    pub bits: u32,
    /// The levels in the variable's earlier lanes.
    pub skipped: u32,
    pub nominal: bool,
    /// Whether the variable's `is.na` bit follows this lane's bits.
    pub missing: bool,
}

impl BinnedColumn {
    pub fn width(&self) -> usize {
        self.bits as usize + usize::from(self.missing)
    }

    pub fn missing_bit(&self) -> u32 {
        self.first_bit + self.bits
    }

    /// The value of one of this lane's bits in a row with `code`.
    #[inline(always)]
    pub fn value(&self, bit: u32, code: i8) -> Option<bool> {
        let step = (bit - self.first_bit) as i32 + 1;
        match i32::from(code) {
            code if bit == self.missing_bit() => Some(code == 0),
            0 => None,
            code if self.nominal => Some(code == step + 1),
            code => Some(code > step),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Encoder {
    pub variables: Vec<Variable>,
    pub lanes: Vec<BinnedColumn>,
    lane_of_bit: Vec<u32>,
}

impl Encoder {
    pub fn new(variables: Vec<Variable>) -> Result<Self> {
        let width = variables.iter().fold(0usize, |sum, v| sum.saturating_add(v.value_bits()));
        crate::runtime::limits::check(0, width, 0)?;
        let (mut lanes, mut lane_of_bit) = (Vec::new(), Vec::new());
        for (index, variable) in variables.iter().enumerate() {
            if let Scale::Cuts(cuts) = &variable.scale {
                let sound = cuts.is_sorted_by(|a, b| a < b) && cuts.iter().all(|c| c.is_finite());
                ensure(sound && cuts.len() <= LANE_BITS, "a variable's cuts are not in order")?;
            }
            let bits = variable.value_bits();
            for skipped in (0..bits.max(1)).step_by(LANE_BITS) {
                let lane = BinnedColumn {
                    variable: index,
                    first_bit: lane_of_bit.len() as u32,
                    bits: (bits - skipped).min(LANE_BITS) as u32,
                    skipped: skipped as u32,
                    nominal: matches!(variable.scale, Scale::Levels(_)),
                    missing: variable.missing && skipped + LANE_BITS >= bits,
                };
                if lane.width() > 0 {
                    lane_of_bit.extend(std::iter::repeat_n(lanes.len() as u32, lane.width()));
                    lanes.push(lane);
                }
            }
        }
        Ok(Self { variables, lanes, lane_of_bit })
    }

    pub fn width(&self) -> usize {
        self.lane_of_bit.len()
    }

    pub fn lane_index(&self, literal: Literal) -> usize {
        self.lane_of_bit[bit_of(literal) as usize] as usize
    }

    pub fn lane(&self, literal: Literal) -> &BinnedColumn {
        &self.lanes[self.lane_index(literal)]
    }

    /// The literals of a condition, a slice for each variable.
    pub fn terms<'a>(&'a self, literals: &'a [Literal]) -> impl Iterator<Item = &'a [Literal]> {
        literals.chunk_by(|&a, &b| self.lane(a).variable == self.lane(b).variable)
    }

    /// How much there is to read: bounds, and the shorter way to list each level set.
    pub fn complexity(&self, condition: &Condition) -> usize {
        let length = |term: &[Literal]| match self.variables[self.lane(term[0]).variable].scale {
            Scale::Levels(levels) => term.len().min(levels.saturating_sub(term.len())).max(1),
            Scale::Cuts(_) => term.len(),
        };
        self.terms(condition).map(length).sum()
    }

    /// The same condition without the literals that its others imply.
    pub fn tighten(&self, condition: &Condition) -> Condition {
        let mut tight = Condition::default();
        for term in self.terms(condition) {
            let needed = |&&l: &&Literal| !term.iter().any(|&k| k != l && self.implies(k, l));
            term.iter().filter(needed).for_each(|&literal| tight.insert(literal));
        }
        tight
    }

    /// Whether `known` implies `other`, another literal of the same variable.
    fn implies(&self, known: Literal, other: Literal) -> bool {
        let lane = self.lane(other);
        if bit_of(other) == lane.missing_bit() {
            return other == literal(lane.missing_bit(), false) && bit_of(known) != bit_of(other);
        }
        match (value_of(known), value_of(other)) {
            _ if bit_of(known) == self.lane(known).missing_bit() => false,
            (true, false) => lane.nominal && bit_of(known) != bit_of(other),
            (true, true) => !lane.nominal && known > other,
            (false, false) => !lane.nominal && known < other,
            (false, true) => false,
        }
    }
}
