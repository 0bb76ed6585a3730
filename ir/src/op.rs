//! The instructions. Each comment gives the operands, then `->` and the results.

use std::sync::Arc;

use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::collective::{CollectiveOp, Team};
use refcl_builtins::image::{ImageQuery, PixelType};
use refcl_builtins::op::ScalarOp;
use refcl_builtins::printf::PrintfType;
use refcl_builtins::types::AddressSpace;
use serde::{Deserialize, Serialize};

use crate::queue::QueueCall;
use crate::{FuncId, Remark, Slot, Type};

crate::entities! {
    /// Chosen, and given its meaning, by whoever adds the probe.
    ProbeId = "probe";
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Scalar(ScalarOp),
    /// `Bool, T, T -> T`: the first `T` when true.
    Select,
    /// `Pointer, I64 -> Pointer`: adds `index * scale` bytes, wrapping, in the same allocation.
    PointerAdd {
        scale: u64,
    },
    /// `Pointer -> I64`
    PointerToInt,
    /// `I64 -> Pointer`: the pointer belongs to the allocation that an access through it lands
    /// in, as does one that is loaded.
    IntToPointer,
    /// `Pointer -> Bool`: whether it points into this space. False for null.
    PointsInto(AddressSpace),
    /// `-> I64`
    WorkItem(WorkItemQuery),

    /// `Pointer -> T * count`
    Load(Access),
    /// `Pointer, T * count ->`
    Store(Access),
    /// `destination Pointer, source Pointer ->`: the two are the same or do not overlap.
    /// Undefined bytes stay undefined.
    Copy {
        size: u64,
        align: u32,
    },
    /// `destination Pointer, source Pointer, count I64 -> Bool`: an offer to do a work-group's async copy of
    /// aligned pieces in one go. If the result is false, nothing was done. The code that follows must
    /// then do the same with [`Self::Copy`], which is what analyses go by.
    GroupCopy {
        piece_bytes: u32,
    },
    /// `Pointer ->`: writes zeros.
    Clear {
        size: u64,
        align: u32,
    },
    /// `->`: a declaration is reached, so the slot's contents are undefined again.
    Declare(Slot),
    /// `Pointer, T * value_operands, order I32, scope I32 -> T`, where `T` has 32 or 64 bits and
    /// is a float only for operations with no combiner. A `Store` has no result.
    Atomic(AtomicOp),
    /// `flags I32, order I32, scope I32 ->`
    Fence,
    /// `flags I32, scope I32 ->`
    Barrier(Team),
    /// `T, [I32] -> T`. When `whole_team` is false, only the work-items that are here take part.
    Collective {
        op: CollectiveOp,
        team: Team,
        whole_team: bool,
    },

    /// `image I32, [sampler I32], coordinate * 3, [level I32] -> channel * 4`. Coordinates are all
    /// `I32`, or all `F32` with a sampler, and zero where the image has fewer. Depth is the first
    /// channel.
    ImageRead {
        pixel: PixelType,
        sampled: bool,
    },
    /// `image I32, I32 * 3, [level I32], channel * 4 ->`
    ImageWrite(PixelType),
    /// `image I32 -> I32`
    ImageQuery(ImageQuery),

    /// `-> I64`: the launch's clock, which is later at each reading.
    Clock,
    /// `format Pointer, each argument's components -> I32`
    Printf(Arc<[PrintfType]>),
    Queue(QueueCall),
    /// `Bool, details ->`: reports a fault where the `Bool` is false, and goes on.
    Assert(Assertion),
    /// The callee's parameters `->` its results. No function may reach itself.
    Call(FuncId),
    /// Any operands `->` any scalars: hands the operands to the launch's observer, which writes
    /// the results. Only instrumentation adds these, so no stored program has one.
    Probe(ProbeId),
    /// `Bool, any operands ->`: a probe that is left out unless the `Bool` holds for some work-item there.
    Alarm(ProbeId),
    /// No stored program has one of these either.
    Remark(Remark),
}

/// `count` neighbouring elements that are loaded or stored as one. No element is a `Bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub element: Type,
    pub count: u8,
    /// The alignment that the source promises for the address.
    pub align: u32,
    pub volatile: bool,
}

impl Access {
    pub const MAX_COUNT: u8 = 16;

    pub const fn bytes(self) -> usize {
        self.element.bytes() * self.count as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Assertion {
    /// An integer divisor is not zero, or the quotient is thrown away.
    Divisor,
    /// The index of an array inside a struct is in range. The detail is the index, an `I64`.
    MemberIndex {
        member: Arc<str>,
        length: u64,
    },
    /// Signed arithmetic does not overflow. Only compiled in on request.
    NoSignedOverflow,
    /// `__builtin_unreachable` or `__builtin_trap` is not reached.
    Unreached,
    /// The work-items of a group give an async copy the same arguments.
    SameCopy,
    /// What the program lets a compiler assume is true.
    Assumed,
    Pipe(crate::pipe::Rule),
    /// A whole work-group gives a named barrier one count, which it has sub-groups for.
    NamedBarrierCount,
    /// The condition of an `assert` is true.
    Stated,
}

/// A dimension is 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WorkItemQuery {
    Dimensions,
    GlobalId(u8),
    GlobalSize(u8),
    GlobalOffset(u8),
    LocalId(u8),
    LocalSize(u8),
    EnqueuedLocalSize(u8),
    GroupId(u8),
    GroupCount(u8),
    /// Sub-groups are runs of this many local linear ids, the last perhaps shorter. The other
    /// sub-group queries are computed from it.
    MaxSubGroupSize,
}

/// The operands of an image read or write, in any form.
#[derive(Clone, Copy)]
pub struct ImageOperands<'a, T> {
    pub image: T,
    pub sampler: Option<T>,
    pub position: &'a [T],
    /// Without one, the access is to the first level.
    pub level: Option<T>,
    /// Empty for a read.
    pub channels: &'a [T],
}

impl Op {
    /// Sorts the operands of an image read or write. None if there are too few or too many.
    pub fn image_operands<'a, T: Copy>(&self, args: &'a [T]) -> Option<ImageOperands<'a, T>> {
        let (samplers, channels) = match *self {
            Self::ImageRead { sampled, .. } => (usize::from(sampled), 0),
            Self::ImageWrite(_) => (0, 4),
            _ => return None,
        };
        let (&image, rest) = args.split_first()?;
        let (sampler, rest) = rest.split_at_checked(samplers)?;
        let (position, rest) = rest.split_at_checked(3)?;
        let (level @ ([] | [_]), channels) = rest.split_at(rest.len().checked_sub(channels)?)
        else {
            return None;
        };
        let [sampler, level] = [sampler, level].map(|it| it.first().copied());
        Some(ImageOperands { image, sampler, position, level, channels })
    }

    /// Whether the results depend on the operands and the work-item alone, with no effect: such
    /// an instruction may be moved, merged or dropped.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Self::Scalar(_)
                | Self::Select
                | Self::PointerAdd { .. }
                | Self::PointerToInt
                | Self::IntToPointer
                | Self::PointsInto(_)
                | Self::WorkItem(_)
                | Self::ImageQuery(_)
        ) || matches!(self, Self::Remark(remark) if remark.is_pure())
    }
}
