//! The model of a GPU that every count is made under.
//!
//! A sub-group runs in lock-step, and each access that it makes is one *request*. Every buffer
//! starts on a cache line and every local array in bank 0. There is no cache between requests.

use std::ops::Range;

use refcl_builtins::types::AddressSpace;
use refcl_interp::BatchShape;
use serde::Serialize;

/// The width of a bank of local memory.
pub const BANK_BYTES: u64 = 4;

/// No size may be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Model {
    pub sub_group_size: u32,
    pub line_bytes: u32,
    pub banks: u32,
}

/// What a request is charged in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// One for each cache line of global or constant memory that it touches.
    Transaction,
    /// One for each different word that it needs from its busiest bank of local memory.
    Pass,
    /// One for each lane of an atomic at its busiest address.
    Turn,
}

impl Unit {
    pub fn of(space: AddressSpace, is_atomic: bool) -> Self {
        match space {
            _ if is_atomic => Self::Turn,
            AddressSpace::Local => Self::Pass,
            _ => Self::Transaction,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Transaction => "transaction",
            Self::Pass => "pass",
            Self::Turn => "turn",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Cost {
    pub actual: u64,
    /// What the same number of different bytes would cost if they were laid out best.
    pub ideal: u64,
}

impl Cost {
    pub fn excess(self) -> u64 {
        self.actual - self.ideal
    }
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.actual += other.actual;
        self.ideal += other.ideal;
    }
}

impl Model {
    /// The cost of a request for `bytes` at each of `offsets`, which are in ascending order.
    pub(crate) fn cost(&self, unit: Unit, offsets: &[u64], bytes: u64) -> Cost {
        match unit {
            Unit::Transaction => {
                let line_bytes = self.line_bytes.into();
                let covered = |size| cover(offsets, bytes, size).map(|run| run.end - run.start);
                let ideal = covered(1).sum::<u64>().div_ceil(line_bytes);
                Cost { actual: covered(line_bytes).sum(), ideal }
            }
            Unit::Pass => {
                let banks = u64::from(self.banks);
                let mut depths = vec![0; self.banks as usize];
                for word in cover(offsets, bytes, BANK_BYTES).flatten() {
                    depths[(word % banks) as usize] += 1;
                }
                let ideal = depths.iter().sum::<u64>().div_ceil(banks);
                Cost { actual: depths.into_iter().max().unwrap_or(0), ideal }
            }
            Unit::Turn => {
                let queues = offsets.chunk_by(u64::eq).map(|queue| queue.len() as u64);
                Cost { actual: queues.max().unwrap_or(0), ideal: 1 }
            }
        }
    }

    /// A request costs the same if all its offsets move by a multiple of this.
    pub(crate) fn period(&self, unit: Unit) -> u64 {
        match unit {
            Unit::Transaction => self.line_bytes.into(),
            Unit::Pass => BANK_BYTES,
            Unit::Turn => 1,
        }
    }

    /// The lanes of a batch that are in one sub-group with `lane`.
    pub(crate) fn sub_group_of(&self, shape: BatchShape, lane: usize) -> Range<usize> {
        let (width, local) = (self.sub_group_size as usize, lane % shape.group_size);
        let start = lane - local % width;
        start..(start + width).min(lane - local + shape.group_size)
    }
}

/// The pieces of memory, each `size` bytes long, that the accesses touch: every piece once.
fn cover(offsets: &[u64], bytes: u64, size: u64) -> impl Iterator<Item = Range<u64>> {
    let mut covered = 0;
    offsets.iter().map(move |&offset| {
        let start = covered.max(offset / size);
        covered = (offset + bytes).div_ceil(size);
        start..covered
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODEL: Model = Model { sub_group_size: 32, line_bytes: 128, banks: 32 };

    fn cost(unit: Unit, start: u64, stride: u64, bytes: u64) -> (u64, u64) {
        let offsets: Vec<u64> = (0..32).map(|lane| start + lane * stride).collect();
        let Cost { actual, ideal } = MODEL.cost(unit, &offsets, bytes);
        (actual, ideal)
    }

    #[test]
    fn a_request_pays_for_every_line_that_it_touches() {
        assert_eq!(cost(Unit::Transaction, 4, 4, 4), (2, 1));
        assert_eq!(cost(Unit::Transaction, 0, 16, 16), (4, 4));
        assert_eq!(cost(Unit::Transaction, 120, 0, 300), (4, 3));
    }

    #[test]
    fn lanes_that_share_a_word_do_not_conflict() {
        assert_eq!(cost(Unit::Pass, 0, 1, 1), (1, 1));
        assert_eq!(cost(Unit::Pass, 0, 8, 4), (2, 1));
        assert_eq!(cost(Unit::Pass, 0, 8, 8), (2, 2));
    }
}
