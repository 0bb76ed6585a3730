//! The types of OpenCL C, as far as builtin signatures tell them apart.

use refcl_builtins::image::ImageKind;
use refcl_builtins::types::{AddressSpace, Arithmetic, Permission};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CType {
    Void,
    /// A scalar when `count` is 1, else a vector. Enumerations are their integer type.
    Numbers {
        element: Arithmetic,
        count: u8,
    },
    Pointer {
        space: AddressSpace,
        is_const: bool,
        pointee: Box<CType>,
    },
    /// The literal 0 or `NULL`: an `int` that also converts to any pointer or event.
    NullConstant,
    /// `atomic_int` and its kin.
    Atomic(Arithmetic),
    AtomicFlag,
    Image(ImageType),
    Sampler,
    Event,
    Pipe {
        permission: Permission,
        packet_bytes: u64,
    },
    ReserveId,
    Enqueue(EnqueueType),
    /// A struct, a union or an array.
    Aggregate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub kind: ImageKind,
    pub depth: bool,
    pub permission: Permission,
}

/// The opaque types of device-side enqueue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EnqueueType {
    Queue,
    Event,
    Range,
}

impl EnqueueType {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Queue => "queue_t",
            Self::Event => "clk_event_t",
            Self::Range => "ndrange_t",
        }
    }

    /// How many `I64` a value has. A range is padded to the length of a vector, so that it can be
    /// stored and passed as one.
    pub const fn words(self) -> u8 {
        if matches!(self, Self::Range) { 16 } else { 1 }
    }
}

impl CType {
    pub const fn scalar(element: Arithmetic) -> Self {
        Self::Numbers { element, count: 1 }
    }
}
