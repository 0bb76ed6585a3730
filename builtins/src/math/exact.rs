//! The functions that take a number apart, pick an operand or need a single rounding.
//!
//! They work on `f64`, which holds every `half` and `float`.

use crate::number::{Dyadic, Float, Format};
use crate::types::Rounding;

#[inline]
pub(crate) fn min(x: f64, y: f64) -> f64 {
    if x == y {
        f64::from_bits(x.to_bits() | y.to_bits())
    } else if x < y || y.is_nan() {
        x
    } else {
        y
    }
}

#[inline]
pub(crate) fn max(x: f64, y: f64) -> f64 {
    -min(-x, -y)
}

pub(crate) fn min_magnitude(x: f64, y: f64) -> f64 {
    if x.abs() < y.abs() {
        x
    } else if y.abs() < x.abs() {
        y
    } else {
        min(x, y)
    }
}

pub(crate) fn max_magnitude(x: f64, y: f64) -> f64 {
    if x.abs() > y.abs() {
        x
    } else if y.abs() > x.abs() {
        y
    } else {
        max(x, y)
    }
}

pub(crate) fn fdim(x: f64, y: f64) -> f64 {
    if x <= y { 0.0 } else { x - y }
}

pub(crate) fn fract<F: Float>(x: f64) -> u64 {
    if x == 0.0 || x.is_infinite() {
        return F::FORMAT.sign(x.is_sign_negative());
    }
    let fraction = F::nearest(x - x.floor());
    if fraction == F::nearest(1.0) { fraction - 1 } else { fraction }
}

pub(crate) fn modf_fraction(x: f64) -> f64 {
    if x.is_infinite() { 0.0 } else { x - x.trunc() }.copysign(x)
}

pub(crate) fn frexp_fraction(x: f64) -> f64 {
    libm::frexp(x).0
}

pub(crate) fn ilogb(x: f64) -> i32 {
    if x == 0.0 {
        i32::MIN
    } else if x.is_finite() {
        Dyadic::of(x).ilog2()
    } else {
        i32::MAX
    }
}

pub(crate) fn logb(x: f64) -> f64 {
    if x == 0.0 {
        f64::NEG_INFINITY
    } else if x.is_finite() {
        ilogb(x).into()
    } else {
        x.abs()
    }
}

pub(crate) fn ldexp(format: Format, x: f64, n: i32) -> u64 {
    /// Enough to carry any number out of the range of `f64`.
    const LARGEST_STEP: i32 = 4096;
    if !x.is_finite() {
        return format.narrow(x, Rounding::NearestEven);
    }
    let mut scaled = Dyadic::of(x);
    scaled.exponent += n.clamp(-LARGEST_STEP, LARGEST_STEP);
    format.round(x.is_sign_negative(), scaled, Rounding::NearestEven)
}

pub(crate) fn next_after<F: Float>(from: u64, toward: u64) -> u64 {
    let (x, y) = (F::value(from), F::value(toward));
    if x.is_nan() || y.is_nan() {
        F::FORMAT.nan()
    } else if x == y {
        toward
    } else if x == 0.0 {
        F::FORMAT.sign(y < 0.0) | 1
    } else if (x < y) == (x > 0.0) {
        from + 1
    } else {
        from - 1
    }
}
