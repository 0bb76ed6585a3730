//! `powr`, `pown` and `rootn`.
//!
//! The last two take an estimate in `f64` whose error is known. Where a rounding boundary lies
//! within that error, an exact comparison of powers says which side of it the result is on.

use std::cmp::Ordering;

use super::compare_power::compare_power;
use crate::number::{Dyadic, Format};
use crate::types::Rounding::NearestEven;

pub(crate) fn powr(x: f64, y: f64) -> f64 {
    if powr_is_undefined(x, y) { f64::NAN } else { core_math::pow(x.abs(), y) }
}

pub(crate) fn powrf(x: f32, y: f32) -> f32 {
    if powr_is_undefined(x.into(), y.into()) { f32::NAN } else { core_math::powf(x.abs(), y) }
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
    let estimate = core_math::pow(x, n.into());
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
    let rough = core_math::pow(x, reciprocal);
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
