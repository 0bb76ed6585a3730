//! Where an undefined value came from, as a number that a kernel can carry.
//!
//! Where two meet, the greater number goes on. So the tag is in the high bits, and the causes that
//! are only worth a warning have the lowest.

use refcl_interp::{AllocationId, Origin};
use refcl_ir::{GlobalId, Inst, Op, Slot};

use super::latitude;
use crate::Severity;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// An operation whose result the device chooses.
    Operation(Inst),
    /// A buffer, an image or shared memory.
    Unwritten(AllocationId),
    /// Private or local memory, if it is known which.
    Variable(Option<Origin>),
}

/// Never zero, which in a shadow means that the value is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cause(u32);

/// Set once something has been computed from the value, so that it is no mere copy.
pub const COMPUTED: u32 = 1;
const TAG_SHIFT: u32 = 29;

const HARMLESS_OPERATION: u32 = 1;
const OPERATION: u32 = 2;
const UNWRITTEN: u32 = 3;
const UNKNOWN: u32 = 4;
const SLOT: u32 = 5;
const GLOBAL: u32 = 6;
const PARAMETER: u32 = 7;

impl Cause {
    fn new(tag: u32, index: u32) -> Self {
        Self(tag << TAG_SHIFT | index << 1)
    }

    pub fn of_variable(origin: Option<Origin>) -> Self {
        match origin {
            Some(Origin::Slot(slot)) => Self::new(SLOT, slot.as_u32()),
            Some(Origin::Global(global)) => Self::new(GLOBAL, global.as_u32()),
            Some(Origin::Parameter(index)) => Self::new(PARAMETER, index as u32),
            Some(Origin::Nowhere | Origin::Indirect) | None => Self::new(UNKNOWN, 0),
        }
    }

    pub fn of_unwritten(allocation: AllocationId) -> Self {
        Self::new(UNWRITTEN, allocation.as_u32())
    }

    pub fn of_operation(inst: Inst, op: &Op) -> Self {
        let is_harmless = latitude::wording(op).0.severity() == Severity::Warning;
        Self::new(if is_harmless { HARMLESS_OPERATION } else { OPERATION }, inst.as_u32())
    }

    pub fn source(self) -> Source {
        let index = (self.0 % (1 << TAG_SHIFT)) >> 1;
        Source::Variable(match self.0 >> TAG_SHIFT {
            HARMLESS_OPERATION | OPERATION => return Source::Operation(Inst::from_u32(index)),
            UNWRITTEN => return Source::Unwritten(AllocationId::from_u32(index)),
            SLOT => Some(Origin::Slot(Slot::from_u32(index))),
            GLOBAL => Some(Origin::Global(GlobalId::from_u32(index))),
            PARAMETER => Some(Origin::Parameter(index as usize)),
            _ => None,
        })
    }

    /// Whether the value is unwritten global memory that has only been moved, which is no fault.
    pub fn is_mere_copy(self) -> bool {
        self.0 >> TAG_SHIFT == UNWRITTEN && self.0 & COMPUTED == 0
    }

    pub fn is_harmless(self) -> bool {
        self.0 >> TAG_SHIFT == HARMLESS_OPERATION
    }

    pub fn from_bits(bits: u64) -> Self {
        Self(bits as u32)
    }

    pub fn to_bits(self) -> u64 {
        self.0.into()
    }
}
