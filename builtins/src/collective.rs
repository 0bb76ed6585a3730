//! Operations that the work-items of a work-group or a sub-group carry out together.
//!
//! The rest of the collective builtins are made from these: a broadcast or a rotation is a
//! `Shuffle` with a computed index, and a vote is a reduction.

use serde::{Deserialize, Serialize};

use crate::op::ScalarOp;

/// A ballot has one bit for each work-item of a sub-group.
pub const MAX_SUB_GROUP_SIZE: u32 = 128;
/// How many named barriers one kernel may make.
pub const MAX_NAMED_BARRIERS: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Team {
    WorkGroup,
    SubGroup,
}

/// Values combine one by one in the order of the work-items' linear ids, so that floating-point
/// results are repeatable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CollectiveOp {
    Reduce(ScalarOp),
    /// Also takes an `I32`: the number of neighbours that reduce together.
    ClusteredReduce(ScalarOp),
    InclusiveScan(ScalarOp),
    /// The first work-item gets the bits of `identity`.
    ExclusiveScan {
        combine: ScalarOp,
        identity: u64,
    },
    /// Also takes an `I32`: the linear id in the team whose value to read. An id that takes no
    /// part gives zero.
    Shuffle,
    /// The value of the lowest work-item that takes part.
    First,
}

impl CollectiveOp {
    pub const fn combiner(self) -> Option<ScalarOp> {
        match self {
            Self::Reduce(combine)
            | Self::ClusteredReduce(combine)
            | Self::InclusiveScan(combine)
            | Self::ExclusiveScan { combine, .. } => Some(combine),
            Self::Shuffle | Self::First => None,
        }
    }
}
