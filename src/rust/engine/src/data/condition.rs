//! A ternary condition, stored as its short list of fixed bits.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// `2 * bit + value`, which is also the index of the bitmap of rows that satisfy it.
pub type Literal = u32;

pub fn literal(bit: u32, value: bool) -> Literal {
    2 * bit + u32::from(value)
}

pub fn bit_of(literal: Literal) -> u32 {
    literal / 2
}

pub fn value_of(literal: Literal) -> bool {
    literal % 2 == 1
}

/// Literals in rising order, without repeats.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Condition(SmallVec<[Literal; 8]>);

impl Condition {
    pub fn insert(&mut self, literal: Literal) {
        if let Err(position) = self.0.binary_search(&literal) {
            self.0.insert(position, literal);
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Literal) -> bool) {
        self.0.retain(|literal| keep(*literal));
    }

    pub fn without(&self, unwanted: Literal) -> Self {
        Self(self.iter().copied().filter(|&literal| literal != unwanted).collect())
    }

    /// Whether this matches every state that `other` matches.
    pub fn generalises(&self, other: &[Literal]) -> bool {
        self.iter().all(|literal| other.binary_search(literal).is_ok())
    }
}

impl std::ops::Deref for Condition {
    type Target = [Literal];

    fn deref(&self) -> &[Literal] {
        &self.0
    }
}

impl FromIterator<Literal> for Condition {
    fn from_iter<I: IntoIterator<Item = Literal>>(literals: I) -> Self {
        let mut literals: SmallVec<_> = literals.into_iter().collect();
        literals.sort_unstable();
        literals.dedup();
        Self(literals)
    }
}
