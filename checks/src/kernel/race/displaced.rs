//! The accesses to a cell that its two stamps of each class have no room for.
//!
//! Two stamps are enough while only barriers order accesses. A work-item that acquires, though, may
//! follow two readers and not a third. So kernels in which that can happen keep a list for each
//! such cell, as FastTrack keeps a vector clock for a variable with concurrent readers. A plain
//! write empties it: each access in it is then either reported or before that write.

use smallvec::SmallVec;

use super::history::Stamp;
use super::{AccessKind, Scope};
use crate::lanes::Item;

/// The lists of one cell.
pub type Lists = SmallVec<[Displaced; 1]>;

/// Accesses of one kind.
#[derive(Clone)]
pub struct Displaced {
    pub kind: AccessKind,
    /// All their work-items are within `spread` of `first`.
    pub first: Item,
    pub spread: Scope,
    pub runs: Vec<Run>,
}

/// The accesses of neighbouring lanes of one work-group, in one event.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: Stamp,
    pub lanes: u32,
}

impl Run {
    pub fn stamps(self) -> impl Iterator<Item = Stamp> {
        (0..self.lanes).map(move |count| self.first.later_lane(count))
    }
}

impl Displaced {
    /// Gives whether the access needed a run of its own. With no room for one, the list only notes
    /// that it is incomplete.
    pub fn add(&mut self, stamp: Stamp, item: Item, has_room: bool) -> bool {
        match self.runs.last_mut() {
            Some(run) if run.first == Stamp::FORGOTTEN => {}
            Some(run) if (run.first..run.first.later_lane(run.lanes)).contains(&stamp) => {}
            Some(run) if run.first.later_lane(run.lanes) == stamp && item.local > 0 => {
                run.lanes += 1;
            }
            _ => {
                self.runs
                    .push(Run { first: if has_room { stamp } else { Stamp::FORGOTTEN }, lanes: 1 });
                return true;
            }
        }
        false
    }
}

/// Keeps the lists' memory bounded, and the time of searching them in proportion to the accesses.
pub struct Allowance {
    pub runs: usize,
    pub steps: usize,
    pub is_used: bool,
}

impl Allowance {
    pub const STEPS_PER_ACCESS: usize = 64;
}

impl Default for Allowance {
    fn default() -> Self {
        Self { runs: 1 << 25, steps: 1 << 28, is_used: false }
    }
}
