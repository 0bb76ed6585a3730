//! `atan2` and `atan2pi` in `double`.
//!
//! For a point very near an axis the answer is plain. Others get the estimate that the vector form
//! uses, and more bits if that leaves the rounding in doubt. The angle is irrational in either
//! unit, except at multiples of an eighth of a turn, so it is never halfway between two doubles.

use std::f64::consts::{FRAC_PI_2, PI};

use num_bigint::BigInt;

use super::fast_double::{FRAC_1_PI, direction, rounded, two_to};
use super::pair::Pair;
use super::precise::{self, FixedPoint, shifted};
use crate::number::{Dyadic, Format};

/// An angle this small cannot carry π or π/2 to a rounding boundary.
const NEGLIGIBLE: f64 = two_to(-60);
/// Below two to this power, an angle is its slope less a relative 2^-400. That is too little to
/// carry a quotient of two doubles, or such a quotient over π, past a rounding boundary, except
/// from exactly on one, and there only its sign counts. So such angles all round as if in proportion.
const STRAIGHT_EXPONENT: i32 = -200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Radians,
    HalfTurns,
}

pub(crate) fn atan2(y: f64, x: f64) -> f64 {
    angle(y.abs(), x, Unit::Radians).copysign(y)
}

pub(crate) fn atan2pi(y: f64, x: f64) -> f64 {
    angle(y.abs(), x, Unit::HalfTurns).copysign(y)
}

/// `y` is not negative.
fn angle(y: f64, x: f64, unit: Unit) -> f64 {
    let (quarter_turn, half_turn) =
        if unit == Unit::Radians { (FRAC_PI_2, PI) } else { (0.5, 1.0) };
    let steepness = y / x.abs();
    if x.is_nan() || y.is_nan() {
        f64::NAN
    } else if steepness.is_nan() {
        // Two zeros count as a point on the x axis, and two infinities as one on a diagonal.
        angle(y.min(1.0), x.signum(), unit)
    } else if steepness > 1.0 / NEGLIGIBLE {
        quarter_turn
    } else if x < 0.0 && steepness < NEGLIGIBLE {
        half_turn
    } else if steepness == 0.0 {
        0.0
    } else {
        off_the_axes(y, x, unit)
    }
}

/// Scales the point so that nothing underflows. A tiny angle is scaled with it, and then back.
fn off_the_axes(y: f64, x: f64, unit: Unit) -> f64 {
    let ((y, y_exponent), (x, x_exponent)) = (libm::frexp(y), libm::frexp(x));
    let exponent = y_exponent - x_exponent;
    let kept = exponent.max(STRAIGHT_EXPONENT);
    let (y, scale) = (y * two_to(kept.into()), exponent - kept);
    let radians = direction(Pair::of(y), Pair::of(x.abs()), x < 0.0);
    let in_unit = if unit == Unit::Radians { radians } else { radians.times(FRAC_1_PI) };
    let estimate = libm::scalbn(rounded(in_unit, true), scale);
    // False for NaN, and for a subnormal, which would have been rounded twice.
    if estimate > f64::MIN_POSITIVE {
        return estimate;
    }
    let compute = |fixed: &FixedPoint| in_fixed_point(fixed, y, x, unit);
    f64::from_bits(precise::nearest(Format::DOUBLE, 0, scale, compute))
}

fn in_fixed_point(fixed: &FixedPoint, y: f64, x: f64, unit: Unit) -> BigInt {
    let legs = [y, x].map(Dyadic::of);
    let lowest = legs[0].exponent.min(legs[1].exponent);
    let [rise, run] = legs.map(|it| shifted(&it.significand.into(), (it.exponent - lowest).into()));
    // Measured from the nearest axis or diagonal, the slope is at most 1/2.
    let acute = if &rise * 2 < run {
        fixed.atan(&fixed.over(&rise, &run))
    } else if &run * 2 < rise {
        fixed.pi() / 2 - fixed.atan(&fixed.over(&run, &rise))
    } else {
        fixed.pi() / 4 + fixed.atan(&fixed.over(&(&rise - &run), &(&rise + &run)))
    };
    let radians = if x < 0.0 { fixed.pi() - acute } else { acute };
    if unit == Unit::Radians { radians } else { fixed.over(&radians, &fixed.pi()) }
}
