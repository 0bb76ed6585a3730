//! Basic floating-point operations on the processor, rounded to nearest even.
//!
//! `half` is computed in `double`. That has more than twice the precision, so rounding a sum,
//! product, quotient or square root a second time does no harm. A `half` fma is exact in `double`
//! unless one term is too small to bring the other near a rounding boundary.

use half::f16;

use super::Function;
use crate::math::exact;
use crate::number::{Float, single, single_bits};
use crate::op::FloatOp;
use crate::types::ScalarType;

/// The operations of the type `$ty`, computed on what `$read` gives and `$write` takes.
macro_rules! operations {
    ($op:expr, $ty:ty, $read:path, $write:path, $fma:expr) => {{
        use FloatOp::*;
        const SIGN: u64 = <$ty>::FORMAT.sign_bit();
        match $op {
            Neg => |a, _, _, _| a ^ SIGN,
            Abs => |a, _, _, _| a & !SIGN,
            CopySign => |a, b, _, _| a & !SIGN | b & SIGN,
            Flush => |a, _, _, _| <$ty>::FORMAT.flush(a),
            Sqrt => |a, _, _, _| $write($read(a).sqrt()),
            Floor => |a, _, _, _| $write($read(a).floor()),
            Ceil => |a, _, _, _| $write($read(a).ceil()),
            Trunc => |a, _, _, _| $write($read(a).trunc()),
            Rint => |a, _, _, _| $write($read(a).round_ties_even()),
            Round => |a, _, _, _| $write($read(a).round()),
            Add => |a, b, _, _| $write($read(a) + $read(b)),
            Sub => |a, b, _, _| $write($read(a) - $read(b)),
            Mul => |a, b, _, _| $write($read(a) * $read(b)),
            Div => |a, b, _, _| $write($read(a) / $read(b)),
            Min => |a, b, _, _| <$ty>::nearest(exact::min(<$ty>::value(a), <$ty>::value(b))),
            Max => |a, b, _, _| <$ty>::nearest(exact::max(<$ty>::value(a), <$ty>::value(b))),
            Eq => |a, b, _, _| u64::from($read(a) == $read(b)),
            Ne => |a, b, _, _| u64::from($read(a) != $read(b)),
            Lt => |a, b, _, _| u64::from($read(a) < $read(b)),
            Le => |a, b, _, _| u64::from($read(a) <= $read(b)),
            Fma => |a, b, c, _| $write($fma($read(a), $read(b), $read(c))),
        }
    }};
}

pub(super) fn function(op: FloatOp, ty: ScalarType) -> Function {
    match ty {
        ScalarType::F16 => operations!(op, f16, f16::value, f16::nearest, half_fma),
        ScalarType::F32 => operations!(op, f32, single, single_bits, single_fma),
        ScalarType::F64 => operations!(op, f64, f64::value, f64::nearest, libm::fma),
        other => panic!("{other:?} is not a floating-point type"),
    }
}

fn half_fma(a: f64, b: f64, c: f64) -> f64 {
    a * b + c
}

/// The product is exact in `f64`, and the sum is rounded to odd, which makes the last rounding
/// the only one that counts. `libm::fmaf` misrounds some subnormals on processors without FMA.
#[inline]
fn single_fma(a: f32, b: f32, c: f32) -> f32 {
    let (product, addend) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + addend;
    let addend_part = sum - product;
    let error = (product - (sum - addend_part)) + (addend - addend_part);
    // False for the NaN that infinite terms leave.
    let inexact = error.abs() > 0.0;
    let rounded_outward = inexact & ((error < 0.0) != (sum < 0.0));
    f64::from_bits((sum.to_bits() - u64::from(rounded_outward)) | u64::from(inexact)) as f32
}
