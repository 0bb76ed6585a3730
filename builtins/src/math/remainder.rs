//! `fmod`, `remainder` and `remquo`, by long division on 64 bits at a time. All are exact.

use crate::number::Dyadic;

/// How many of the quotient's lowest bits `remquo` stores.
const QUOTIENT_BITS: u32 = 7;

pub(crate) fn fmod(x: f64, y: f64) -> f64 {
    truncated(x, y).1.copysign(x)
}

pub(crate) fn remainder(x: f64, y: f64) -> f64 {
    let rest = nearest(x, y).1;
    if x.is_sign_negative() { -rest } else { rest }
}

/// What `remquo` stores: the lowest bits of the nearest quotient, with its sign.
pub(crate) fn quotient_bits(x: f64, y: f64) -> i32 {
    let bits = (nearest(x, y).0 % (1 << QUOTIENT_BITS)) as i32;
    if x.is_sign_negative() == y.is_sign_negative() { bits } else { -bits }
}

/// As [`truncated`], with the quotient rounded to nearest even.
#[inline]
fn nearest(x: f64, y: f64) -> (u64, f64) {
    let (quotient, rest) = truncated(x, y);
    // This is exact wherever the comparison is close.
    let to_next = y.abs() - rest;
    let goes_up = rest > to_next || rest == to_next && quotient % 2 == 1;
    if goes_up { (quotient + 1, -to_next) } else { (quotient, rest) }
}

/// The lowest bits of the quotient of the magnitudes, and what is left.
#[inline]
fn truncated(x: f64, y: f64) -> (u64, f64) {
    if !x.is_finite() || y.is_nan() || y == 0.0 {
        return (0, f64::NAN);
    }
    if x.abs() < y.abs() {
        return (0, x.abs());
    }
    let (dividend, divisor) = (Dyadic::of(x), Dyadic::of(y));
    let modulus = divisor.significand << QUOTIENT_BITS;
    let (mut rest, mut shift) = (dividend.significand, dividend.exponent - divisor.exponent);
    loop {
        let step = shift.min(64);
        rest = ((u128::from(rest) << step) % u128::from(modulus)) as u64;
        shift -= step;
        if shift == 0 {
            let left = (rest % divisor.significand) as f64;
            return (rest / divisor.significand, libm::scalbn(left, divisor.exponent));
        }
    }
}
