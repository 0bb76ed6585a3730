//! What builtins mean, apart from their names in C. The types of an overload say the rest.

use crate::atomic::{AtomicOp, MemoryOrder};
use crate::collective::Team;
use crate::image::{ImageQuery, PixelType};
use crate::op::{FloatOp, IntOp, MathFn, SmallFormat};
use crate::types::{AddressSpace, Rounding, Sign};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// One operation on each component.
    Int(IntOp),
    Float(FloatOp),
    Math(MathFn),
    Narrow {
        format: SmallFormat,
        saturate: bool,
    },
    Widen(SmallFormat),
    /// `convert_type`
    Convert {
        saturate: bool,
        rounding: Option<Rounding>,
    },
    /// `as_type`
    Reinterpret,
    Integer(IntegerFn),
    Real(RealFn),
    TwoResults(TwoResultFn),
    Geometric(GeometricFn),
    Predicate(Predicate),
    Choice(ChoiceFn),
    WorkItem(WorkItemFn),
    Memory(MemoryFn),
    Atomic(AtomicFn),
    Collective(CollectiveFn, Participants),
    Ballot(BallotFn),
    Image(ImageFn),
    Printf,
}

/// The integer functions that take more than one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntegerFn {
    Clamp,
    MulAdd,
    MulHiAdd,
    Upsample,
    RotateRight,
    SwapBytes,
    BitfieldInsert,
    /// Extends as the result's sign says.
    BitfieldExtract,
    /// Of four bytes, as vectors or packed in a `uint`. A third argument is added, saturating.
    Dot {
        signs: [Sign; 2],
    },
    /// Stores the wrapped result, and tells whether it differs from the exact one.
    Checked(CheckedOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CheckedOp {
    Add,
    Sub,
    Mul,
}

/// The floating-point functions that take more than one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RealFn {
    Clamp,
    Max,
    Min,
    Mix,
    Nan,
    Reciprocal,
    Sign,
    SmoothStep,
    Step,
}

/// These return one result, and store another through their last argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TwoResultFn {
    Fract,
    Frexp,
    Lgamma,
    Modf,
    Remquo,
    SinCos,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GeometricFn {
    Cross,
    Distance,
    Dot,
    Length,
    Normalize,
}

/// Tests of floating-point values. True is 1 for a scalar and -1 in a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    Equal,
    NotEqual,
    Greater,
    GreaterEqual,
    Less,
    LessEqual,
    LessGreater,
    Ordered,
    Unordered,
    Finite,
    Infinite,
    Nan,
    Normal,
    SignBit,
}

/// Functions that are steered by the bits of a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChoiceFn {
    Any,
    All,
    Select,
    BitSelect,
    /// Of all the arguments before the mask.
    Shuffle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WorkItemFn {
    Dimensions,
    GlobalId,
    GlobalSize,
    GlobalOffset,
    LocalId,
    LocalSize,
    EnqueuedLocalSize,
    GroupId,
    GroupCount,
    GlobalLinearId,
    LocalLinearId,
    SubGroupSize,
    MaxSubGroupSize,
    SubGroupCount,
    EnqueuedSubGroupCount,
    SubGroupId,
    SubGroupLocalId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryFn {
    /// Converts from the pointee's type. An `aligned` vector lies as its own type would.
    VectorLoad {
        aligned: bool,
    },
    VectorStore {
        aligned: bool,
        rounding: Option<Rounding>,
    },
    /// A stride, if there is one, is in global memory.
    AsyncCopy,
    WaitForCopies,
    Prefetch,
    Barrier(Team),
    /// Has this order and the work-group's scope, unless arguments give them.
    Fence(MemoryOrder),
    CastTo(AddressSpace),
    FenceFlagsOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicFn {
    /// Relaxed. An operand that the call lacks is 1.
    Legacy(AtomicOp),
    /// The C11 functions, whose order and scope follow their operands, or are left out.
    Ordered(AtomicOp),
    Init,
    CompareExchange,
    FlagTestAndSet,
    FlagClear,
}

/// Which work-items carry out a collective function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Participants {
    Whole(Team),
    /// Those of the sub-group that reach the call.
    Active,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CollectiveFn {
    Combine(Extent, Combiner),
    /// Reads the work-item whose id follows the value, in one to three dimensions.
    Read,
    ReadFirst,
    ReadXor,
    ReadBelow,
    ReadAbove,
    /// In clusters, if a third argument gives their size.
    Rotate,
    Elect,
    AllEqual,
}

/// Whose values a work-item gets combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    All,
    Cluster,
    UpToSelf,
    BeforeSelf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combiner {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
}

/// A ballot is a `uint4` with a bit for each work-item of the sub-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BallotFn {
    Vote,
    /// The work-item's own bit, unless an argument gives another index.
    Bit,
    Count(Members),
    Lowest,
    Highest,
    Mask(Members),
}

/// Work-items of the sub-group, by how their id compares with the caller's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Members {
    All,
    Equal,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageFn {
    Read(PixelType),
    Write(PixelType),
    Query(ImageQuery),
    /// `get_image_dim`
    Extents,
}
