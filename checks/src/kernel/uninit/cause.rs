//! The variable that an undefined value came from, as a number that a kernel can carry.

use refcl_interp::Origin;
use refcl_ir::{GlobalId, Slot};

/// Never zero, which in a shadow means that the value is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cause(u32);

const TAG_BITS: u32 = 2;
const UNKNOWN: u32 = 0;
const SLOT: u32 = 1;
const GLOBAL: u32 = 2;
const PARAMETER: u32 = 3;

impl Cause {
    pub fn new(origin: Option<Origin>) -> Self {
        let (tag, index) = match origin {
            Some(Origin::Slot(slot)) => (SLOT, slot.as_u32()),
            Some(Origin::Global(global)) => (GLOBAL, global.as_u32()),
            Some(Origin::Parameter(index)) => (PARAMETER, index as u32),
            Some(Origin::Nowhere | Origin::Indirect) | None => (UNKNOWN, 1),
        };
        Self(index << TAG_BITS | tag)
    }

    pub fn origin(self) -> Option<Origin> {
        let index = self.0 >> TAG_BITS;
        match self.0 % (1 << TAG_BITS) {
            SLOT => Some(Origin::Slot(Slot::from_u32(index))),
            GLOBAL => Some(Origin::Global(GlobalId::from_u32(index))),
            PARAMETER => Some(Origin::Parameter(index as usize)),
            _ => None,
        }
    }

    pub fn from_bits(bits: u64) -> Self {
        Self(bits as u32)
    }

    pub fn to_bits(self) -> u64 {
        self.0.into()
    }
}
