//! The floating-point operations that have a loop. Tests hold each equal to its definition.
//!
//! IEEE 754 fixes every result of these operations but the bits of a NaN, so each loop uses the
//! processor's own instruction and then makes NaNs canonical.

use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_builtins::types::Rounding::{NearestEven, TowardNegative, TowardZero};
use refcl_builtins::types::ScalarType::{F16, F32, F64, I8, I16, I32, I64};
use refcl_builtins::types::Sign::{Signed, Unsigned};

use crate::compute::{Loop, binary, ternary, unary, wide};
use crate::{Isa, half};

/// Defines a module with the loops of one floating-point type.
macro_rules! float_loops {
    ($module:ident, $float:ty, $bits:ty, $quiet_nan:expr) => {
        pub(crate) mod $module {
            use super::*;

            type F = $float;

            /// Gives bits, because the compiler is free to swap one float NaN for another.
            #[inline(always)]
            pub fn canonical(value: F) -> $bits {
                std::hint::select_unpredictable(value.is_nan(), $quiet_nan, value.to_bits())
            }

            /// `fmin` or `fmax`. `tie` merges the bits of equal operands, which orders the zeros.
            #[inline(always)]
            fn extreme(a: F, b: F, a_wins: bool, tie: $bits) -> $bits {
                let winner = canonical(if a_wins || b.is_nan() { a } else { b });
                if a == b { tie } else { winner }
            }

            #[inline(always)]
            pub fn min(a: F, b: F) -> $bits {
                extreme(a, b, a < b, a.to_bits() | b.to_bits())
            }

            #[inline(always)]
            pub fn max(a: F, b: F) -> $bits {
                extreme(a, b, a > b, a.to_bits() & b.to_bits())
            }

            #[inline(always)]
            fn flush(a: F) -> $bits {
                let zero = a.to_bits() & F::to_bits(-0.0);
                std::hint::select_unpredictable(a.abs() < F::MIN_POSITIVE, zero, a.to_bits())
            }

            pub fn operation(isa: Isa, op: FloatOp) -> Option<Loop> {
                Some(match op {
                    FloatOp::Neg => unary(isa, |a: F| -a),
                    FloatOp::Abs => unary(isa, F::abs),
                    FloatOp::Sqrt => unary(isa, |a: F| canonical(a.sqrt())),
                    FloatOp::Floor => unary(isa, |a: F| canonical(a.floor())),
                    FloatOp::Ceil => unary(isa, |a: F| canonical(a.ceil())),
                    FloatOp::Trunc => unary(isa, |a: F| canonical(a.trunc())),
                    FloatOp::Rint => unary(isa, |a: F| canonical(a.round_ties_even())),
                    FloatOp::Round => unary(isa, |a: F| canonical(a.round())),
                    FloatOp::Flush => unary(isa, flush),
                    FloatOp::Add => binary(isa, |a: F, b| canonical(a + b)),
                    FloatOp::Sub => binary(isa, |a: F, b| canonical(a - b)),
                    FloatOp::Mul => binary(isa, |a: F, b| canonical(a * b)),
                    FloatOp::Div => binary(isa, |a: F, b| canonical(a / b)),
                    FloatOp::Min => binary(isa, min),
                    FloatOp::Max => binary(isa, max),
                    FloatOp::CopySign => binary(isa, F::copysign),
                    FloatOp::Eq => binary(isa, |a: F, b| u8::from(a == b)),
                    FloatOp::Ne => binary(isa, |a: F, b| u8::from(a != b)),
                    FloatOp::Lt => binary(isa, |a: F, b| u8::from(a < b)),
                    FloatOp::Le => binary(isa, |a: F, b| u8::from(a <= b)),
                    FloatOp::Fma => wide(isa, |a: F, b, c| canonical(a.mul_add(b, c)))?,
                })
            }

            pub fn fused(isa: Isa, inner: FloatOp, outer: FloatOp, swapped: bool) -> Option<Loop> {
                match inner {
                    FloatOp::Add => then(isa, |a, b| a + b, outer, swapped),
                    FloatOp::Sub => then(isa, |a, b| a - b, outer, swapped),
                    FloatOp::Mul => then(isa, |a, b| a * b, outer, swapped),
                    _ => None,
                }
            }

            fn then(
                isa: Isa,
                inner: impl Fn(F, F) -> F + Copy,
                outer: FloatOp,
                swapped: bool,
            ) -> Option<Loop> {
                Some(match (outer, swapped) {
                    (FloatOp::Add, _) => ternary(isa, move |a, b, c: F| canonical(inner(a, b) + c)),
                    (FloatOp::Mul, _) => ternary(isa, move |a, b, c: F| canonical(inner(a, b) * c)),
                    (FloatOp::Sub, false) => {
                        ternary(isa, move |a, b, c: F| canonical(inner(a, b) - c))
                    }
                    (FloatOp::Sub, true) => {
                        ternary(isa, move |a, b, c: F| canonical(c - inner(a, b)))
                    }
                    (FloatOp::Div, true) => {
                        ternary(isa, move |a, b, c: F| canonical(c / inner(a, b)))
                    }
                    _ => return None,
                })
            }
        }
    };
}

float_loops!(single, f32, u32, 0x7FC0_0000);
float_loops!(double, f64, u64, 0x7FF8_0000_0000_0000);

/// Rust's own saturating cast is not vectorised.
macro_rules! truncate {
    ($float:ty, $integer:ty, $value:expr) => {{
        let value: $float = $value;
        let (lowest, beyond) = (<$integer>::MIN as $float, <$integer>::MAX as $float + 1.0);
        let inside = if value > lowest && value < beyond { value } else { 0.0 };
        // SAFETY: the value was just made finite and in range.
        let truncated: $integer = unsafe { inside.to_int_unchecked() };
        let truncated = if value <= lowest { <$integer>::MIN } else { truncated };
        if value >= beyond { <$integer>::MAX } else { truncated }
    }};
}

pub(crate) fn operation(isa: Isa, op: ScalarOp) -> Option<Loop> {
    match op {
        ScalarOp::Float(op, F32) => single::operation(isa, op),
        ScalarOp::Float(op, F64) => double::operation(isa, op),
        ScalarOp::Float(op, F16) => half::operation(isa, op),
        ScalarOp::FloatToFloat { from: F16, to: F32, .. } => {
            Some(unary(isa, |a| single::canonical(half::widen(a))))
        }
        ScalarOp::FloatToFloat { from: F32, to: F16, rounding: NearestEven } => {
            Some(unary(isa, half::narrow))
        }
        ScalarOp::FloatToFloat { from: F32, to: F64, .. } => {
            Some(unary(isa, |a: f32| double::canonical(a.into())))
        }
        ScalarOp::FloatToFloat { from: F64, to: F32, rounding: NearestEven } => {
            Some(unary(isa, |a: f64| single::canonical(a as f32)))
        }
        ScalarOp::IntToFloat { from, sign, to, rounding: NearestEven } => {
            Some(match (from, sign, to) {
                (I8, Unsigned, F32) => unary(isa, |a: u8| f32::from(a)),
                (I8, Signed, F32) => unary(isa, |a: i8| f32::from(a)),
                (I16, Unsigned, F32) => unary(isa, |a: u16| f32::from(a)),
                (I16, Signed, F32) => unary(isa, |a: i16| f32::from(a)),
                (I32, Unsigned, F32) => unary(isa, |a: u32| a as f32),
                (I32, Signed, F32) => unary(isa, |a: i32| a as f32),
                (I64, Unsigned, F32) => unary(isa, |a: u64| a as f32),
                (I64, Signed, F32) => unary(isa, |a: i64| a as f32),
                (I32, Unsigned, F64) => unary(isa, |a: u32| f64::from(a)),
                (I32, Signed, F64) => unary(isa, |a: i32| f64::from(a)),
                (I64, Unsigned, F64) => unary(isa, |a: u64| a as f64),
                (I64, Signed, F64) => unary(isa, |a: i64| a as f64),
                _ => return None,
            })
        }
        ScalarOp::FloatToInt { from, to, sign, rounding } => {
            Some(match (from, to, sign, rounding) {
                (F32, I8, Unsigned, TowardZero) => unary(isa, |a| truncate!(f32, u8, a)),
                (F32, I8, Signed, TowardZero) => unary(isa, |a| truncate!(f32, i8, a)),
                (F32, I16, Signed, TowardZero) => unary(isa, |a| truncate!(f32, i16, a)),
                (F32, I16, Unsigned, TowardZero) => unary(isa, |a| truncate!(f32, u16, a)),
                (F32, I32, Signed, TowardZero) => unary(isa, |a| truncate!(f32, i32, a)),
                (F32, I32, Unsigned, TowardZero) => unary(isa, |a| truncate!(f32, u32, a)),
                (F32, I64, Signed, TowardZero) => unary(isa, |a: f32| a as i64),
                (F32, I64, Unsigned, TowardZero) => unary(isa, |a: f32| a as u64),
                (F64, I32, Unsigned, TowardZero) => unary(isa, |a| truncate!(f64, u32, a)),
                (F64, I32, Signed, TowardZero) => unary(isa, |a| truncate!(f64, i32, a)),
                (F64, I64, Signed, TowardZero) => unary(isa, |a: f64| a as i64),
                (F32, I8, Unsigned, NearestEven) => {
                    unary(isa, |a: f32| truncate!(f32, u8, a.round_ties_even()))
                }
                (F32, I16, Signed, NearestEven) => {
                    unary(isa, |a: f32| truncate!(f32, i16, a.round_ties_even()))
                }
                (F32, I16, Unsigned, NearestEven) => {
                    unary(isa, |a: f32| truncate!(f32, u16, a.round_ties_even()))
                }
                (F32, I32, Signed, TowardNegative) => {
                    unary(isa, |a: f32| truncate!(f32, i32, a.floor()))
                }
                (F32, I32, Signed, NearestEven) => {
                    unary(isa, |a: f32| truncate!(f32, i32, a.round_ties_even()))
                }
                _ => return None,
            })
        }
        _ => None,
    }
}

pub(crate) fn fused(isa: Isa, inner: ScalarOp, outer: ScalarOp, swapped: bool) -> Option<Loop> {
    use ScalarOp::Float;
    match (inner, outer) {
        (Float(inner, F32), Float(outer, F32)) => single::fused(isa, inner, outer, swapped),
        (Float(inner, F64), Float(outer, F64)) => double::fused(isa, inner, outer, swapped),
        _ => None,
    }
}
