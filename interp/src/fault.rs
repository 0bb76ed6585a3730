//! The mistakes that the engine notices in every run.
//!
//! Each machine keeps a log, and the logs are merged at the end. Counts add up and the lowest work-item
//! wins, so the result does not depend on which thread ran what.

use std::collections::hash_map::Entry;
use std::mem::{Discriminant, discriminant};

use refcl_builtins::collective::Team;
use refcl_ir::{Assertion, Site};
use rustc_hash::FxHashMap;

use crate::{AllocationId, WorkItem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Read,
    Write,
}

/// All the faults of one kind at one place, told by the first work-item that had one.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    pub site: Site,
    pub work_item: WorkItem,
    pub count: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FaultKind {
    /// The read gave zeros, or the write was dropped; so too for the next two.
    OutOfBounds { allocation: AllocationId, offset: i64, bytes: u64, direction: Direction },
    /// A null pointer, or an address in no allocation of this launch.
    InvalidPointer { address: u64, direction: Direction },
    OutsideImage {
        allocation: AllocationId,
        coordinates: [f64; 3],
        level: i32,
        direction: Direction,
    },
    /// The access took place all the same.
    Misaligned { allocation: AllocationId, offset: i64, align: u32 },
    /// Against the allocation's permission. It took place if the allocation is a buffer.
    Forbidden { allocation: AllocationId, direction: Direction },
    /// `detail` is the assertion's first detail operand, or zero.
    Assertion { assertion: Assertion, detail: u64 },
    /// Only part of a team reached a barrier or a collective. The work-item is one that did.
    Divergence { team: Team, arrived: usize, expected: usize, absent: WorkItem },
    /// The format does not fit its arguments, or the output is over the limit.
    Printf { problem: String },
    /// Work-items wait in a loop for a change that nothing is left to make. Ends the launch.
    EndlessWait,
    /// Ends the launch.
    StepLimit,
}

impl FaultKind {
    fn direction(&self) -> Option<Direction> {
        match *self {
            Self::OutOfBounds { direction, .. }
            | Self::InvalidPointer { direction, .. }
            | Self::OutsideImage { direction, .. }
            | Self::Forbidden { direction, .. } => Some(direction),
            _ => None,
        }
    }
}

/// A work-item's linear group id and linear local id.
type Rank = (u64, usize);
type FaultKey = (Site, Discriminant<FaultKind>, Option<Direction>);

/// Counts faults by place and kind, and keeps that of the lowest work-item.
#[derive(Default)]
pub(crate) struct FaultLog(FxHashMap<FaultKey, (Rank, Fault)>);

impl FaultLog {
    pub fn has(&self, site: Site, kind: &FaultKind) -> bool {
        self.0.contains_key(&(site, discriminant(kind), kind.direction()))
    }

    pub fn record(
        &mut self,
        site: Site,
        kind: FaultKind,
        rank: Rank,
        count: u64,
        work_item: impl FnOnce() -> WorkItem,
    ) {
        match self.0.entry((site, discriminant(&kind), kind.direction())) {
            Entry::Vacant(entry) => {
                _ = entry.insert((rank, Fault { kind, site, work_item: work_item(), count }))
            }
            Entry::Occupied(entry) => {
                let (lowest, fault) = entry.into_mut();
                fault.count += count;
                if rank < *lowest {
                    (*lowest, fault.kind, fault.work_item) = (rank, kind, work_item());
                }
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (rank, Fault { kind, site, work_item, count }) in other.0.into_values() {
            self.record(site, kind, rank, count, || work_item);
        }
    }

    pub fn take_sorted(&mut self) -> Vec<Fault> {
        let mut faults: Vec<Fault> = self.0.drain().map(|(_, (_, fault))| fault).collect();
        faults.sort_by_cached_key(|fault| (fault.site, format!("{:?}", fault.kind)));
        faults
    }
}
