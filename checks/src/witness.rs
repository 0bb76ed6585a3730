//! The work-items behind a finding, as data, so that a picture of it shows those that its words name.

use refcl_interp::{AllocationId, BatchShape, Mask, WorkItem};
use refcl_ir::{Inst, SpanId};

use crate::{Item, Kind};

/// It means something only in the launch that made the finding, and is in no report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Witness {
    One(WorkItem),
    /// The side that ran first comes first.
    Race([RaceSide; 2]),
}

/// One of the two accesses of a race.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RaceSide {
    pub item: Item,
    pub inst: Inst,
    pub allocation: AllocationId,
    /// Of the first byte that both sides touch.
    pub offset: u64,
    /// `reads`
    pub verb: &'static str,
    /// `tile[3]`
    pub element: String,
}

/// Some lanes of a batch that are doing, just now, what a finding is about.
#[derive(Clone, Copy, Debug)]
pub struct Misstep {
    pub kind: Kind,
    /// The place of the finding.
    pub span: SpanId,
    pub shape: BatchShape,
    pub lanes: Mask,
}

/// Hears of each misstep that a check sees, before other observers hear of the event. A race is
/// none, as it is found later than it happens.
pub type MisstepListener<'a> = &'a (dyn Fn(Misstep) + Sync);
