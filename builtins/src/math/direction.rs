//! `atan2` and `atan2pi` in `double`. For a point very near an axis, CORE-MATH takes a path that is
//! a hundred times slower, although the answer is plain.

use std::f64::consts::{FRAC_PI_2, PI};

/// An angle this small cannot carry π or π/2 to a rounding boundary. Nor can its cube carry a
/// quotient of two doubles there, which is at least 2^-107 of itself away from one.
const NEGLIGIBLE: f64 = 1.0 / (1u64 << 60) as f64;

pub(crate) fn atan2(y: f64, x: f64) -> f64 {
    let slope = y / x;
    if x > 0.0 && slope.abs() < NEGLIGIBLE && (slope == 0.0 || slope.abs() > f64::MIN_POSITIVE) {
        return slope;
    }
    along_axis(y, x, FRAC_PI_2, PI).unwrap_or_else(|| core_math::atan2(y, x))
}

pub(crate) fn atan2pi(y: f64, x: f64) -> f64 {
    if x > 0.0 && y / x == 0.0 {
        return y / x;
    }
    along_axis(y, x, 0.5, 1.0).unwrap_or_else(|| core_math::atan2pi(y, x))
}

fn along_axis(y: f64, x: f64, quarter_turn: f64, half_turn: f64) -> Option<f64> {
    let steepness = (y / x).abs();
    if steepness > 1.0 / NEGLIGIBLE {
        Some(quarter_turn.copysign(y))
    } else {
        (x < 0.0 && steepness < NEGLIGIBLE).then_some(half_turn.copysign(y))
    }
}
