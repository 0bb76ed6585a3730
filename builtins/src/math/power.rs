//! `pow` in `double`, `powr`, `pown` and `rootn`, and the top of `expm1`'s range.
//!
//! `pow` tries the estimate that the vector form uses. If that leaves the rounding in doubt, the
//! power is either exact in 64 bits, or no rounding boundary, so that enough precision decides it.
//!
//! `pown` and `rootn` take an estimate in `f64` whose error is known. Where a rounding boundary lies
//! within that error, an exact comparison of powers says which side of it the result is on.

use std::cmp::Ordering;

use super::compare_power::compare_power;
use super::fast_double::{log2_of_any, rounded_power};
use super::precise;
use crate::number::{Dyadic, Format};
use crate::types::Rounding::NearestEven;

pub(crate) fn pow(x: f64, y: f64) -> f64 {
    let is_special = x == 0.0 || x.abs() == 1.0 || !x.is_finite() || !y.is_finite();
    if is_special || (x < 0.0 && y != y.trunc()) {
        // The C standard lists each of these results, and none is rounded.
        return libm::pow(x, y);
    }
    let magnitude = positive_power(x.abs(), y);
    let is_odd = || (y / 2.0).fract() != 0.0;
    if x < 0.0 && is_odd() { -magnitude } else { magnitude }
}

pub(crate) fn powf(x: f32, y: f32) -> f32 {
    // Where `y * log2(x)` is a NaN, `metallic` converts that to an integer unchecked, which is
    // undefined, and traps in WebAssembly.
    if y.is_finite() { metallic::powf(x, y) } else { pow(x.into(), y.into()) as f32 }
}

/// `metallic::expm1` overflows one input early. That far out the 1 is some 2^-1000 of the power, and
/// no power of e is so close to halfway, so `exp` rounds alike.
pub(crate) fn expm1(x: f64) -> f64 {
    if x > 709.0 { metallic::exp(x) } else { metallic::expm1(x) }
}

/// `x` is positive and not 1, and both are finite.
fn positive_power(x: f64, y: f64) -> f64 {
    /// Two to a power outside these is zero or infinite, by a wide margin.
    const LOWEST: f64 = -1076.0;
    const HIGHEST: f64 = 1025.0;
    /// `y` magnifies the error of the logarithm, and is below 2^64 if the power is in range.
    const LOST_BITS: u64 = 64;

    // The roots of numbers next to 1 are common, and all but halfway between two doubles.
    if y == 0.5 {
        return x.sqrt();
    }
    let exponent = log2_of_any(x).times_double(y);
    if !(LOWEST..HIGHEST).contains(&exponent.high) {
        return if exponent.high < 0.0 { 0.0 } else { f64::INFINITY };
    }
    let estimate = rounded_power(exponent);
    if !estimate.is_nan() {
        return estimate;
    }
    if let Some(power) = exact_power(Dyadic::of(x), y) {
        return f64::from_bits(Format::DOUBLE.round(false, power, NearestEven));
    }
    let scale = exponent.high.round() as i32;
    f64::from_bits(precise::nearest(Format::DOUBLE, LOST_BITS, scale, |fixed| {
        let logarithm = fixed.times(&fixed.of(y), &fixed.ln_of_double(x));
        fixed.exp(&(logarithm - fixed.ln_2() * scale))
    }))
}

/// `base^y`, if a [`Dyadic`] holds it exactly. The base is not 1, and the power is about in range.
fn exact_power(base: Dyadic, mut y: f64) -> Option<Dyadic> {
    let zeros = base.significand.trailing_zeros();
    let (mut odd, mut exponent) = (base.significand >> zeros, base.exponent + zeros as i32);
    // Half a power is a power of the square root, which is irrational unless it is exact.
    while y != y.trunc() {
        let root = odd.isqrt();
        if root * root != odd || exponent % 2 != 0 {
            return None;
        }
        (odd, exponent, y) = (root, exponent / 2, 2.0 * y);
    }
    let significand = match odd {
        1 => 1,
        _ if y < 0.0 => return None,
        _ => odd.checked_pow(y as u32)?,
    };
    Some(Dyadic { significand, exponent: exponent * y as i32 })
}

pub(crate) fn powr(x: f64, y: f64) -> f64 {
    if powr_is_undefined(x, y) { f64::NAN } else { pow(x.abs(), y) }
}

pub(crate) fn powrf(x: f32, y: f32) -> f32 {
    if powr_is_undefined(x.into(), y.into()) { f32::NAN } else { powf(x.abs(), y) }
}

/// Whether `exp(y * log(x))` is NaN.
fn powr_is_undefined(x: f64, y: f64) -> bool {
    x < 0.0
        || x.is_nan()
        || y.is_nan()
        || (y == 0.0 && (x == 0.0 || x.is_infinite()))
        || (x == 1.0 && y.is_infinite())
}

pub(crate) fn pown(format: Format, x: f64, n: i32) -> u64 {
    let estimate = pow(x, n.into());
    if format == Format::DOUBLE || !estimate.is_normal() {
        return format.narrow(estimate, NearestEven);
    }
    let base = Dyadic::of(x);
    let magnitude = round_estimate(format, estimate.abs(), |midpoint| {
        if n >= 0 {
            compare_power(base, n.unsigned_abs(), Dyadic::ONE, midpoint)
        } else {
            compare_power(base, n.unsigned_abs(), midpoint, Dyadic::ONE).reverse()
        }
    });
    format.sign(estimate < 0.0) | magnitude
}

pub(crate) fn rootn(format: Format, x: f64, n: i32) -> u64 {
    let odd = n % 2 != 0;
    if n == 0 || x.is_nan() || (x < 0.0 && !odd) {
        return format.nan();
    }
    let sign = format.sign(odd && x.is_sign_negative());
    let x = x.abs();
    if x == 0.0 || x.is_infinite() || n.unsigned_abs() == 1 {
        return sign | format.narrow(if n > 0 { x } else { x.recip() }, NearestEven);
    }

    // x^(1/n) = x^reciprocal * (1 + residue * log x), to first order in what rounding 1/n lost.
    let degree = f64::from(n);
    let reciprocal = degree.recip();
    let residue = libm::fma(-reciprocal, degree, 1.0) * reciprocal;
    let rough = pow(x, reciprocal);
    let estimate = rough + rough * (residue * libm::log(x));

    let radicand = Dyadic::of(x);
    sign | round_estimate(format, estimate, |midpoint| {
        if n > 0 {
            compare_power(midpoint, n.unsigned_abs(), Dyadic::ONE, radicand).reverse()
        } else {
            compare_power(midpoint, n.unsigned_abs(), radicand, Dyadic::ONE).reverse()
        }
    })
}

/// Rounds a positive number to nearest even, given an `estimate` that is within a relative 2^-52
/// or so of it and a way to `compare` it with a midpoint between neighbours in `format`.
fn round_estimate(format: Format, estimate: f64, compare: impl Fn(Dyadic) -> Ordering) -> u64 {
    const TOLERANCE: f64 = 2.0 * f64::EPSILON;
    let lowest = format.narrow(estimate * (1.0 - TOLERANCE), NearestEven);
    let highest = format.narrow(estimate * (1.0 + TOLERANCE), NearestEven);
    for candidate in lowest..highest {
        let Dyadic { significand, exponent } = format.magnitude(candidate);
        match compare(Dyadic { significand: 2 * significand + 1, exponent: exponent - 1 }) {
            Ordering::Less => return candidate,
            Ordering::Equal => return candidate + candidate % 2,
            Ordering::Greater => {}
        }
    }
    highest
}
