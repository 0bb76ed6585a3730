//! Atomic operations, and the values of the memory model's constants in OpenCL C.

use serde::{Deserialize, Serialize};

use crate::op::{FloatOp, IntOp, ScalarOp};
use crate::types::{ScalarType, Sign};

/// Every atomic but `Store` gives the value that memory held before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicOp {
    Load,
    Store,
    Exchange,
    /// Takes the expected value, then the new one, and compares bits.
    CompareExchange,
    Add,
    Sub,
    And,
    Or,
    Xor,
    Min(Sign),
    Max(Sign),
    /// `Add`, `Sub`, `Min` or `Max`, which round as they do anywhere else.
    Float(FloatOp),
}

impl AtomicOp {
    pub const fn value_operands(self) -> usize {
        match self {
            Self::Load => 0,
            Self::CompareExchange => 2,
            _ => 1,
        }
    }

    /// The operation that makes the new value from the old one and the operand.
    pub const fn combiner(self, ty: ScalarType) -> Option<ScalarOp> {
        let op = match self {
            Self::Load | Self::Store | Self::Exchange | Self::CompareExchange => return None,
            Self::Float(op) => return Some(ScalarOp::Float(op, ty)),
            Self::Add => IntOp::Add,
            Self::Sub => IntOp::Sub,
            Self::And => IntOp::And,
            Self::Or => IntOp::Or,
            Self::Xor => IntOp::Xor,
            Self::Min(sign) => IntOp::Min(sign),
            Self::Max(sign) => IntOp::Max(sign),
        };
        Some(ScalarOp::Int(op, ty))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryOrder {
    Relaxed = 0,
    /// The order of OpenCL 1.x atomics, which no source can name. They are older than the memory
    /// model, so the race check has rules of its own for them.
    Legacy = 1,
    Acquire = 2,
    Release = 3,
    AcquireRelease = 4,
    SequentiallyConsistent = 5,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryScope {
    WorkItem = 0,
    WorkGroup = 1,
    Device = 2,
    AllDevices = 3,
    SubGroup = 4,
}

bitflags::bitflags! {
    /// `cl_mem_fence_flags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FenceFlags: u32 {
        const LOCAL = 1;
        const GLOBAL = 2;
        const IMAGE = 4;
    }
}
