//! The pure operations on scalars. Each is total: every input has one defined result.
//!
//! A floating-point operation that computes a NaN gives the positive quiet NaN with no payload.
//! `Neg`, `Abs` and `CopySign` only touch the sign bit.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::types::{Rounding, ScalarType, Sign};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ScalarOp {
    /// On `Bool`, only `And`, `Or`, `Xor`, `Not`, `Eq` and `Ne`.
    Int(IntOp, ScalarType),
    Float(FloatOp, ScalarType),
    Math(MathFn, ScalarType),
    /// Truncates or extends. `from` may be `Bool`; `to` may not, as that is a comparison.
    IntToInt {
        from: ScalarType,
        sign: Sign,
        to: ScalarType,
    },
    IntToFloat {
        from: ScalarType,
        sign: Sign,
        to: ScalarType,
        rounding: Rounding,
    },
    /// Always saturates, and gives 0 for NaN.
    FloatToInt {
        from: ScalarType,
        to: ScalarType,
        sign: Sign,
        rounding: Rounding,
    },
    FloatToFloat {
        from: ScalarType,
        to: ScalarType,
        rounding: Rounding,
    },
    /// Between an integer and a float of one size.
    Bitcast {
        from: ScalarType,
        to: ScalarType,
    },
    /// `F32` to the bits of a small format, to nearest even.
    Narrow {
        format: SmallFormat,
        saturate: bool,
    },
    /// The bits of a small format to `F32`.
    Widen(SmallFormat),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum IntOp {
    Not,
    Neg,
    /// Of a signed operand; the result is read as unsigned.
    Abs,
    Clz,
    Ctz,
    Popcount,
    BitReverse,

    Add,
    Sub,
    Mul,
    /// Division by zero gives all ones; the most negative value over -1 gives itself.
    Div(Sign),
    /// The remainder by zero is the dividend; by -1 it is 0.
    Rem(Sign),
    And,
    Or,
    Xor,
    /// Shifts and rotations take the count, of the same type, modulo the width.
    Shl,
    Shr(Sign),
    RotateLeft,
    Min(Sign),
    Max(Sign),
    AbsDiff(Sign),
    AddSat(Sign),
    SubSat(Sign),
    HalfAdd(Sign),
    RoundedHalfAdd(Sign),
    MulHi(Sign),

    Eq,
    Ne,
    Lt(Sign),
    Le(Sign),

    MadSat(Sign),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatOp {
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Rint,
    /// Halfway cases go away from zero.
    Round,
    /// A subnormal becomes the zero of its sign. Any other value keeps its bits.
    Flush,

    Add,
    Sub,
    Mul,
    Div,
    /// `fmin` and `fmax`: a NaN operand is ignored, and -0 is less than +0.
    Min,
    Max,
    CopySign,

    /// All comparisons but `Ne` are false when an operand is NaN.
    Eq,
    Ne,
    Lt,
    Le,

    Fma,
}

/// The correctly rounded library functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MathFn {
    Acos,
    Acosh,
    Acospi,
    Asin,
    Asinh,
    Asinpi,
    Atan,
    Atanh,
    Atanpi,
    Cbrt,
    Cos,
    Cosh,
    Cospi,
    Degrees,
    Erf,
    Erfc,
    Exp,
    Exp2,
    Exp10,
    Expm1,
    /// The value that `fract` returns; it stores `Floor`.
    Fract,
    /// The value that `frexp` returns.
    FrexpFraction,
    Lgamma,
    Log,
    Log2,
    Log10,
    Log1p,
    Logb,
    /// The value that `modf` returns; it stores `Trunc`.
    ModfFraction,
    Radians,
    Rsqrt,
    Sin,
    Sinh,
    Sinpi,
    Tan,
    Tanh,
    Tanpi,
    Tgamma,

    Atan2,
    Atan2pi,
    Fdim,
    Fmod,
    Hypot,
    MaxMag,
    MinMag,
    NextAfter,
    Pow,
    Powr,
    Remainder,

    /// These take a float and an `I32`.
    Ldexp,
    Pown,
    Rootn,

    /// These give an `I32`.
    FrexpExponent,
    Ilogb,
    LgammaSign,
    RemquoQuotient,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SmallFormat {
    BFloat16,
    /// Kept in the top 19 bits of 32, as a `float` would be.
    Tf32,
    E4M3Fn,
    E5M2,
}

impl SmallFormat {
    pub const fn storage(self) -> ScalarType {
        match self {
            Self::BFloat16 => ScalarType::I16,
            Self::Tf32 => ScalarType::I32,
            Self::E4M3Fn | Self::E5M2 => ScalarType::I8,
        }
    }
}

impl IntOp {
    pub const fn arity(self) -> usize {
        use IntOp::*;
        match self {
            Not | Neg | Abs | Clz | Ctz | Popcount | BitReverse => 1,
            MadSat(_) => 3,
            _ => 2,
        }
    }

    pub const fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt(_) | Self::Le(_))
    }
}

impl FloatOp {
    pub const fn arity(self) -> usize {
        use FloatOp::*;
        match self {
            Neg | Abs | Sqrt | Floor | Ceil | Trunc | Rint | Round | Flush => 1,
            Fma => 3,
            _ => 2,
        }
    }

    pub const fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le)
    }
}

impl ScalarOp {
    pub fn operand_types(self) -> SmallVec<[ScalarType; 3]> {
        use MathFn::*;
        match self {
            Self::Int(op, ty) => smallvec![ty; op.arity()],
            Self::Float(op, ty) => smallvec![ty; op.arity()],
            Self::Math(Ldexp | Pown | Rootn, ty) => smallvec![ty, ScalarType::I32],
            Self::Math(
                Atan2 | Atan2pi | Fdim | Fmod | Hypot | MaxMag | MinMag | NextAfter | Pow | Powr
                | Remainder | RemquoQuotient,
                ty,
            ) => smallvec![ty; 2],
            Self::Math(_, from)
            | Self::IntToInt { from, .. }
            | Self::IntToFloat { from, .. }
            | Self::FloatToInt { from, .. }
            | Self::FloatToFloat { from, .. }
            | Self::Bitcast { from, .. } => smallvec![from],
            Self::Narrow { .. } => smallvec![ScalarType::F32],
            Self::Widen(format) => smallvec![format.storage()],
        }
    }

    /// Whether its operands and result are flushed where the subnormals of their types are. Moving
    /// bits, setting signs and the reference conversions of small formats never flush.
    pub fn obeys_flushing(self) -> bool {
        use FloatOp::{Abs, CopySign, Flush, Neg};
        match self {
            Self::Float(Neg | Abs | CopySign | Flush, _) => false,
            Self::Float(..) | Self::Math(..) => true,
            Self::FloatToInt { .. } | Self::FloatToFloat { .. } => true,
            _ => false,
        }
    }

    pub const fn result_type(self) -> ScalarType {
        use MathFn::*;
        match self {
            Self::Int(op, _) if op.is_comparison() => ScalarType::Bool,
            Self::Float(op, _) if op.is_comparison() => ScalarType::Bool,
            Self::Math(FrexpExponent | Ilogb | LgammaSign | RemquoQuotient, _) => ScalarType::I32,
            Self::Int(_, to)
            | Self::Float(_, to)
            | Self::Math(_, to)
            | Self::IntToInt { to, .. }
            | Self::IntToFloat { to, .. }
            | Self::FloatToInt { to, .. }
            | Self::FloatToFloat { to, .. }
            | Self::Bitcast { to, .. } => to,
            Self::Narrow { format, .. } => format.storage(),
            Self::Widen(_) => ScalarType::F32,
        }
    }
}
