//! The integer operations that have a loop. Tests hold each equal to its definition.
//!
//! A loop computes inactive lanes too, whose operands may be anything, so no operation here can trap:
//! shifts wrap their counts, and divisions define their edge cases.

use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::ScalarType::{self, Bool, I8, I16, I32, I64};
use refcl_builtins::types::Sign::{self, Signed, Unsigned};

use crate::Isa;
use crate::compute::{Loop, binary, ternary, unary};

/// The operations that have a loop at every width.
macro_rules! every_width {
    ($isa:expr, $op:expr, $unsigned:ty, $signed:ty) => {{
        type U = $unsigned;
        type S = $signed;
        let isa = $isa;
        Some(match $op {
            IntOp::Not => unary(isa, |a: U| !a),
            IntOp::Neg => unary(isa, U::wrapping_neg),
            IntOp::Abs => unary(isa, S::unsigned_abs),
            IntOp::Add => binary(isa, U::wrapping_add),
            IntOp::Sub => binary(isa, U::wrapping_sub),
            IntOp::Mul => binary(isa, U::wrapping_mul),
            IntOp::And => binary(isa, |a: U, b| a & b),
            IntOp::Or => binary(isa, |a: U, b| a | b),
            IntOp::Xor => binary(isa, |a: U, b| a ^ b),
            IntOp::Shl => binary(isa, |a: U, b| a.wrapping_shl(b as u32)),
            IntOp::Shr(Unsigned) => binary(isa, |a: U, b| a.wrapping_shr(b as u32)),
            IntOp::Shr(Signed) => binary(isa, |a: S, b| a.wrapping_shr(b as u32)),
            IntOp::Min(Unsigned) => binary(isa, <U as Ord>::min),
            IntOp::Min(Signed) => binary(isa, <S as Ord>::min),
            IntOp::Max(Unsigned) => binary(isa, <U as Ord>::max),
            IntOp::Max(Signed) => binary(isa, <S as Ord>::max),
            IntOp::AbsDiff(Unsigned) => binary(isa, U::abs_diff),
            IntOp::AddSat(Unsigned) => binary(isa, U::saturating_add),
            IntOp::SubSat(Unsigned) => binary(isa, U::saturating_sub),
            IntOp::AbsDiff(Signed) => binary(isa, S::abs_diff),
            IntOp::AddSat(Signed) => binary(isa, S::saturating_add),
            IntOp::SubSat(Signed) => binary(isa, S::saturating_sub),
            IntOp::HalfAdd(Unsigned) => binary(isa, |a: U, b| (a & b) + ((a ^ b) >> 1)),
            IntOp::HalfAdd(Signed) => binary(isa, |a: S, b| (a & b) + ((a ^ b) >> 1)),
            IntOp::RoundedHalfAdd(Unsigned) => binary(isa, |a: U, b| (a | b) - ((a ^ b) >> 1)),
            IntOp::RoundedHalfAdd(Signed) => binary(isa, |a: S, b| (a | b) - ((a ^ b) >> 1)),
            IntOp::Eq => binary(isa, |a: U, b| u8::from(a == b)),
            IntOp::Ne => binary(isa, |a: U, b| u8::from(a != b)),
            IntOp::Lt(Unsigned) => binary(isa, |a: U, b| u8::from(a < b)),
            IntOp::Lt(Signed) => binary(isa, |a: S, b| u8::from(a < b)),
            IntOp::Le(Unsigned) => binary(isa, |a: U, b| u8::from(a <= b)),
            IntOp::Le(Signed) => binary(isa, |a: S, b| u8::from(a <= b)),
            _ => return None,
        })
    }};
}

/// The operations on 8 and 16 bits that go through 32.
macro_rules! narrow {
    ($isa:expr, $op:expr, $unsigned:ty, $signed:ty) => {{
        type U = $unsigned;
        type S = $signed;
        let isa = $isa;
        let quotient = |a: i32, b: i32| if b == 0 { -1 } else { short_quotient(a, b) };
        let remainder = move |a: i32, b: i32| a - quotient(a, b) * b;
        match $op {
            IntOp::Div(Unsigned) => {
                Some(binary(isa, move |a: U, b| quotient(a.into(), b.into()) as U))
            }
            IntOp::Div(Signed) => {
                Some(binary(isa, move |a: S, b| quotient(a.into(), b.into()) as S))
            }
            IntOp::Rem(Unsigned) => {
                Some(binary(isa, move |a: U, b| remainder(a.into(), b.into()) as U))
            }
            IntOp::Rem(Signed) => {
                Some(binary(isa, move |a: S, b| remainder(a.into(), b.into()) as S))
            }
            IntOp::MulHi(Unsigned) => {
                Some(binary(isa, |a: U, b| ((u32::from(a) * u32::from(b)) >> U::BITS) as U))
            }
            IntOp::MulHi(Signed) => {
                Some(binary(isa, |a: S, b| ((i32::from(a) * i32::from(b)) >> S::BITS) as S))
            }
            IntOp::RotateLeft => Some(binary(isa, |a: U, b| a.rotate_left(b.into()))),
            IntOp::Popcount => Some(unary(isa, |a: U| a.count_ones() as U)),
            _ => None,
        }
    }};
}

pub(crate) fn operation(isa: Isa, op: IntOp, ty: ScalarType) -> Option<Loop> {
    match ty {
        Bool if op == IntOp::Not => Some(unary(isa, |a: u8| a ^ 1)),
        Bool => every_width!(isa, op, u8, i8),
        I8 => narrow!(isa, op, u8, i8).or_else(|| every_width!(isa, op, u8, i8)),
        I16 => narrow!(isa, op, u16, i16).or_else(|| every_width!(isa, op, u16, i16)),
        I32 => only_32_bits(isa, op).or_else(|| every_width!(isa, op, u32, i32)),
        I64 => only_64_bits(isa, op).or_else(|| every_width!(isa, op, u64, i64)),
        _ => None,
    }
}

/// Floats divide 16-bit integers exactly.
#[inline(always)]
fn short_quotient(a: i32, b: i32) -> i32 {
    let quotient = (a as f32 / b as f32).clamp(-65536.0, 65536.0);
    // SAFETY: the quotient was just made finite and small.
    unsafe { if quotient.is_nan() { 0.0 } else { quotient }.to_int_unchecked() }
}

/// Doubles divide 32-bit integers exactly, and unlike integers they do so in vectors.
#[inline(always)]
fn quotient_u32(a: u32, b: u32) -> u32 {
    // SAFETY: the divisor is at least 1, so the quotient is finite and at most the dividend.
    let quotient = unsafe { (f64::from(a) / f64::from(b.max(1))).to_int_unchecked() };
    if b == 0 { u32::MAX } else { quotient }
}

#[inline(always)]
fn quotient_i32(a: i32, b: i32) -> i32 {
    let divisor = if b == 0 || b == -1 { 1 } else { b };
    // SAFETY: the divisor is neither 0 nor -1, so the quotient is finite and fits.
    let quotient = unsafe { (f64::from(a) / f64::from(divisor)).to_int_unchecked() };
    let quotient = if b == -1 { a.wrapping_neg() } else { quotient };
    if b == 0 { -1 } else { quotient }
}

fn only_32_bits(isa: Isa, op: IntOp) -> Option<Loop> {
    Some(match op {
        IntOp::Div(Unsigned) => binary(isa, quotient_u32),
        IntOp::Div(Signed) => binary(isa, quotient_i32),
        IntOp::Rem(Unsigned) => {
            binary(isa, |a: u32, b| a.wrapping_sub(quotient_u32(a, b).wrapping_mul(b)))
        }
        IntOp::Rem(Signed) => {
            binary(isa, |a: i32, b| a.wrapping_sub(quotient_i32(a, b).wrapping_mul(b)))
        }
        IntOp::MulHi(Unsigned) => {
            binary(isa, |a: u32, b| ((u64::from(a) * u64::from(b)) >> 32) as u32)
        }
        IntOp::MulHi(Signed) => {
            binary(isa, |a: i32, b| ((i64::from(a) * i64::from(b)) >> 32) as i32)
        }
        IntOp::RotateLeft => binary(isa, u32::rotate_left),
        IntOp::Clz => unary(isa, u32::leading_zeros),
        IntOp::Ctz => unary(isa, u32::trailing_zeros),
        IntOp::Popcount => unary(isa, u32::count_ones),
        _ => return None,
    })
}

fn only_64_bits(isa: Isa, op: IntOp) -> Option<Loop> {
    Some(match op {
        IntOp::Div(Unsigned) => binary(isa, |a: u64, b| a.checked_div(b).unwrap_or(u64::MAX)),
        IntOp::Rem(Unsigned) => binary(isa, |a: u64, b| a.checked_rem(b).unwrap_or(a)),
        IntOp::Div(Signed) => binary(isa, |a: i64, b| if b == 0 { -1 } else { a.wrapping_div(b) }),
        IntOp::Rem(Signed) => binary(isa, |a: i64, b| if b == 0 { a } else { a.wrapping_rem(b) }),
        IntOp::MulHi(Unsigned) => {
            binary(isa, |a: u64, b| ((u128::from(a) * u128::from(b)) >> 64) as u64)
        }
        IntOp::RotateLeft => binary(isa, |a: u64, b| a.rotate_left(b as u32)),
        IntOp::Clz => unary(isa, |a: u64| u64::from(a.leading_zeros())),
        IntOp::Popcount => unary(isa, |a: u64| u64::from(a.count_ones())),
        _ => return None,
    })
}

pub(crate) fn resize(isa: Isa, from: ScalarType, sign: Sign, to: ScalarType) -> Option<Loop> {
    macro_rules! casts {
        ($($pattern:pat => $from:ty as $to:ty,)*) => {
            match (from, sign, to) {
                $($pattern => Some(unary(isa, |a: $from| a as $to)),)*
                (Bool, Signed, I8) => Some(unary(isa, u8::wrapping_neg)),
                (Bool, Signed, I16) => Some(unary(isa, |a: u8| -i16::from(a))),
                (Bool, Signed, I32) => Some(unary(isa, |a: u8| -i32::from(a))),
                (Bool, Signed, I64) => Some(unary(isa, |a: u8| -i64::from(a))),
                _ => None,
            }
        };
    }
    casts! {
        (Bool, Unsigned, I8) => u8 as i8,
        (Bool | I8, Unsigned, I16) => u8 as u16,
        (Bool | I8, Unsigned, I32) => u8 as u32,
        (Bool | I8, Unsigned, I64) => u8 as u64,
        (I8, Signed, I16) => i8 as i16,
        (I8, Signed, I32) => i8 as i32,
        (I8, Signed, I64) => i8 as i64,
        (I16, _, I8) => u16 as u8,
        (I16, Unsigned, I32) => u16 as u32,
        (I16, Unsigned, I64) => u16 as u64,
        (I16, Signed, I32) => i16 as i32,
        (I16, Signed, I64) => i16 as i64,
        (I32, _, I8) => u32 as u8,
        (I32, _, I16) => u32 as u16,
        (I32, Unsigned, I64) => u32 as u64,
        (I32, Signed, I64) => i32 as i64,
        (I64, _, I8) => u64 as u8,
        (I64, _, I16) => u64 as u16,
        (I64, _, I32) => u64 as u32,
    }
}

/// Only outer operations that commute, so that the order of their operands does not matter.
pub(crate) fn fused(isa: Isa, inner: ScalarOp, outer: ScalarOp) -> Option<Loop> {
    macro_rules! pairs {
        ($inner:expr, $outer:expr, $unsigned:ty) => {{
            type U = $unsigned;
            fn then(isa: Isa, inner: impl Fn(U, U) -> U + Copy, outer: IntOp) -> Option<Loop> {
                Some(match outer {
                    IntOp::Add => ternary(isa, move |a, b, c: U| inner(a, b).wrapping_add(c)),
                    IntOp::And => ternary(isa, move |a, b, c: U| inner(a, b) & c),
                    IntOp::Or => ternary(isa, move |a, b, c: U| inner(a, b) | c),
                    IntOp::Xor => ternary(isa, move |a, b, c: U| inner(a, b) ^ c),
                    _ => return None,
                })
            }
            match $inner {
                IntOp::Add => then(isa, U::wrapping_add, $outer),
                IntOp::Mul => then(isa, U::wrapping_mul, $outer),
                IntOp::And => then(isa, |a, b| a & b, $outer),
                IntOp::Xor => then(isa, |a, b| a ^ b, $outer),
                IntOp::Shl => then(isa, |a, b| a.wrapping_shl(b as u32), $outer),
                IntOp::Shr(Unsigned) => then(isa, |a, b| a.wrapping_shr(b as u32), $outer),
                IntOp::RotateLeft => then(isa, |a, b| a.rotate_left(b as u32), $outer),
                _ => None,
            }
        }};
    }
    use ScalarOp::Int;
    match (inner, outer) {
        (Int(IntOp::Max(Signed), I32), Int(IntOp::Min(Signed), I32)) => {
            Some(ternary(isa, |a: i32, b: i32, c: i32| a.max(b).min(c)))
        }
        (Int(inner, I32), Int(outer, I32)) => pairs!(inner, outer, u32),
        (Int(inner, I64), Int(outer, I64)) => pairs!(inner, outer, u64),
        _ => None,
    }
}
