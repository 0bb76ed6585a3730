//! The mistakes that the engine notices in every run.

use refcl_builtins::collective::Team;
use refcl_ir::{Assertion, Site};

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
    OutOfBounds {
        allocation: AllocationId,
        offset: i64,
        bytes: u64,
        direction: Direction,
    },
    /// A null pointer, or an address in no allocation of this launch.
    InvalidPointer {
        address: u64,
        direction: Direction,
    },
    OutsideImage {
        allocation: AllocationId,
        coordinates: [f64; 3],
        direction: Direction,
    },
    /// The access took place all the same.
    Misaligned {
        allocation: AllocationId,
        offset: i64,
        align: u32,
    },
    /// Against the allocation's permission. It took place if the allocation is a buffer.
    Forbidden {
        allocation: AllocationId,
        direction: Direction,
    },
    /// `detail` is the assertion's first detail operand, or zero.
    Assertion {
        assertion: Assertion,
        detail: u64,
    },
    /// Only part of a team reached a barrier or a collective. The work-item is one that did.
    Divergence {
        team: Team,
        arrived: usize,
        expected: usize,
        absent: WorkItem,
    },
    /// The format does not fit its arguments, or the output is over the limit.
    Printf {
        problem: String,
    },
    /// Work-items wait in a loop for a change that nothing is left to make. Ends the launch.
    EndlessWait,
    /// Ends the launch.
    StepLimit,
}
