//! The `half` operations that have a loop. They compute in `float`, whose 24 bits are enough for
//! the second rounding of a sum, a product, a quotient or a root to be harmless.

use std::hint::select_unpredictable as select;

use refcl_builtins::op::FloatOp;

use crate::Isa;
use crate::compute::{Loop, binary, ternary, unary};
use crate::float::single;

const SIGN: u16 = 0x8000;
const INFINITY: u32 = 0x7C00;
const QUIET_NAN: u16 = 0x7E00;
/// How many more fraction bits a `float` has.
const EXTRA_BITS: u32 = 13;
/// What a `float`'s bits gain from its larger exponent bias.
const REBIAS: u32 = (127 - 15) << 23;
const SMALLEST_NORMAL: f32 = 1.0 / 16384.0;

#[inline(always)]
pub(crate) fn widen(bits: u16) -> f32 {
    let magnitude = u32::from(bits & !SIGN);
    let normal = (magnitude << EXTRA_BITS) + select(magnitude >= INFINITY, 2 * REBIAS, REBIAS);
    let subnormal = magnitude.cast_signed() as f32 * (SMALLEST_NORMAL / 1024.0);
    let magnitude = select(magnitude < 0x400, subnormal.to_bits(), normal);
    f32::from_bits(magnitude | u32::from(bits & SIGN) << 16)
}

#[inline(always)]
pub(crate) fn narrow(value: f32) -> u16 {
    let (magnitude, bits) = (value.abs(), value.abs().to_bits());
    // Floats next to one half are as far apart as subnormal halves, so the sum does the rounding.
    let subnormal = (magnitude + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
    let to_even = (1 << (EXTRA_BITS - 1)) - 1 + (bits >> EXTRA_BITS & 1);
    let normal = (bits.wrapping_sub(REBIAS).wrapping_add(to_even) >> EXTRA_BITS).min(INFINITY);
    let rounded = select(magnitude < SMALLEST_NORMAL, subnormal, normal) as u16;
    select(value.is_nan(), QUIET_NAN, rounded | (value.to_bits() >> 16) as u16 & SIGN)
}

/// For a correctly rounded `float`: the `half` that the exact value rounds to, or NaN if the neighbours of
/// the `float`, between which that value lies, round to different ones.
#[inline(always)]
pub(crate) fn narrow_if_sure(value: f32) -> u16 {
    let magnitude = value.abs().to_bits();
    let below = narrow(f32::from_bits(magnitude.saturating_sub(1)));
    let above = narrow(f32::from_bits(magnitude + 1));
    select(
        below == above && !value.is_nan(),
        below | (value.to_bits() >> 16) as u16 & SIGN,
        QUIET_NAN,
    )
}

/// `a * b + c`, with its last bit set if it is inexact, so that it can be rounded again.
#[inline(always)]
fn sum_rounded_to_odd(a: f32, b: f32, c: f32) -> f32 {
    let product = a * b;
    let sum = product + c;
    let taken = sum - product;
    let lost = (product - (sum - taken)) + (c - taken);
    let toward_zero = sum.to_bits().wrapping_sub((lost.to_bits() ^ sum.to_bits()) >> 31);
    select(lost.abs() > 0.0, f32::from_bits(toward_zero | 1), sum)
}

pub(crate) fn operation(isa: Isa, op: FloatOp) -> Option<Loop> {
    macro_rules! widened {
        (|$a:ident, $b:ident| $result:expr) => {
            binary(
                isa,
                #[inline(always)]
                |a, b| {
                    let ($a, $b) = (widen(a), widen(b));
                    $result
                },
            )
        };
    }
    Some(match op {
        FloatOp::Neg => unary(isa, |a: u16| a ^ SIGN),
        FloatOp::Abs => unary(isa, |a: u16| a & !SIGN),
        FloatOp::Add => widened!(|a, b| narrow(a + b)),
        FloatOp::Sub => widened!(|a, b| narrow(a - b)),
        FloatOp::Mul => widened!(|a, b| narrow(a * b)),
        FloatOp::Div => widened!(|a, b| narrow(a / b)),
        FloatOp::Min => widened!(|a, b| narrow(f32::from_bits(single::min(a, b)))),
        FloatOp::Max => widened!(|a, b| narrow(f32::from_bits(single::max(a, b)))),
        FloatOp::CopySign => binary(isa, |a: u16, b| a & !SIGN | b & SIGN),
        FloatOp::Sqrt => unary(isa, |a| narrow(widen(a).sqrt())),
        FloatOp::Fma => ternary(
            isa,
            #[inline(always)]
            |a, b, c| narrow(sum_rounded_to_odd(widen(a), widen(b), widen(c))),
        ),
        FloatOp::Eq => widened!(|a, b| u8::from(a == b)),
        FloatOp::Ne => widened!(|a, b| u8::from(a != b)),
        FloatOp::Lt => widened!(|a, b| u8::from(a < b)),
        FloatOp::Le => widened!(|a, b| u8::from(a <= b)),
        _ => return None,
    })
}
