//! Integer operations.

use super::Function;
use crate::number::Element;
use crate::op::IntOp;
use crate::types::{ScalarType, Sign};

/// A [`Function`] that reads its operands as `$ty`.
macro_rules! typed {
    ($ty:ty, |$a:ident| $body:expr) => {
        typed!($ty, |$a, _b, _c| $body)
    };
    ($ty:ty, |$a:ident, $b:ident| $body:expr) => {
        typed!($ty, |$a, $b, _c| $body)
    };
    ($ty:ty, |$a:ident, $b:ident, $c:ident| $body:expr) => {
        |a, b, c, _| {
            let ($a, $b, $c) = (<$ty>::from_raw(a), <$ty>::from_raw(b), <$ty>::from_raw(c));
            $body.to_raw()
        }
    };
}

trait Integer {
    /// The operation on operands of this type, whatever sign `op` names.
    fn function(op: IntOp) -> Function;
}

/// Each `$wide` has the sign of its `$ty` and twice the bits.
macro_rules! integers {
    ($($ty:ty: $wide:ty),*) => {$(
        impl Integer for $ty {
            fn function(op: IntOp) -> Function {
                use IntOp::*;
                type T = $ty;
                type Wide = $wide;
                match op {
                    Not => typed!(T, |a| !a),
                    Neg => typed!(T, |a| a.wrapping_neg()),
                    Abs => typed!(T, |a| a.abs_diff(0)),
                    Clz => typed!(T, |a| a.leading_zeros()),
                    Ctz => typed!(T, |a| a.trailing_zeros()),
                    Popcount => typed!(T, |a| a.count_ones()),
                    BitReverse => typed!(T, |a| a.reverse_bits()),
                    Add => typed!(T, |a, b| a.wrapping_add(b)),
                    Sub => typed!(T, |a, b| a.wrapping_sub(b)),
                    Mul => typed!(T, |a, b| a.wrapping_mul(b)),
                    Div(_) => typed!(T, |a, b| if b == 0 { !0 } else { a.wrapping_div(b) }),
                    Rem(_) => typed!(T, |a, b| if b == 0 { a } else { a.wrapping_rem(b) }),
                    And => typed!(T, |a, b| a & b),
                    Or => typed!(T, |a, b| a | b),
                    Xor => typed!(T, |a, b| a ^ b),
                    Shl => typed!(T, |a, b| a.wrapping_shl(b as u32)),
                    Shr(_) => typed!(T, |a, b| a.wrapping_shr(b as u32)),
                    RotateLeft => typed!(T, |a, b| a.rotate_left(b as u32)),
                    Min(_) => typed!(T, |a, b| a.min(b)),
                    Max(_) => typed!(T, |a, b| a.max(b)),
                    AbsDiff(_) => typed!(T, |a, b| a.abs_diff(b)),
                    AddSat(_) => typed!(T, |a, b| a.saturating_add(b)),
                    SubSat(_) => typed!(T, |a, b| a.saturating_sub(b)),
                    HalfAdd(_) => typed!(T, |a, b| (a & b) + ((a ^ b) >> 1)),
                    RoundedHalfAdd(_) => typed!(T, |a, b| (a | b) - ((a ^ b) >> 1)),
                    MulHi(_) => typed!(T, |a, b| ((a as Wide * b as Wide) >> T::BITS) as T),
                    Eq => typed!(T, |a, b| a == b),
                    Ne => typed!(T, |a, b| a != b),
                    Lt(_) => typed!(T, |a, b| a < b),
                    Le(_) => typed!(T, |a, b| a <= b),
                    MadSat(_) => typed!(T, |a, b, c| {
                        (a as Wide * b as Wide + c as Wide).clamp(T::MIN.into(), T::MAX.into()) as T
                    }),
                }
            }
        }
    )*};
}

integers!(i8: i16, u8: u16, i16: i32, u16: u32, i32: i64, u32: u64, i64: i128, u64: u128);

pub(super) fn function(op: IntOp, ty: ScalarType) -> Function {
    use IntOp::*;
    let sign = match op {
        Not if ty == ScalarType::Bool => return |a, _, _, _| a ^ 1,
        Abs => Sign::Signed,
        Div(sign) | Rem(sign) | Shr(sign) | Min(sign) | Max(sign) | AbsDiff(sign)
        | AddSat(sign) | SubSat(sign) | HalfAdd(sign) | RoundedHalfAdd(sign) | MulHi(sign)
        | Lt(sign) | Le(sign) | MadSat(sign) => sign,
        Not | Neg | Clz | Ctz | Popcount | BitReverse | Add | Sub | Mul | And | Or | Xor | Shl
        | RotateLeft | Eq | Ne => Sign::Unsigned,
    };
    with_integer!(ty, sign, T => T::function(op))
}
