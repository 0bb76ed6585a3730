//! `lgamma`, the sign that `lgamma_r` stores, and `tgamma` at the ends of its range.
//!
//! With `a = |x|`, both halves of the axis come down to `ln Γ(1 + a)`:
//!
//! ```text
//! x > 0:  ln Γ(x)   =  ln Γ(1 + a) - ln a
//! x < 0:  ln |Γ(x)| = -ln Γ(1 + a) - ln(sin(πf) / π)    f is the distance to the nearest integer
//! ```
//!
//! Stirling's series gives `ln Γ(z)` for a large `z`, and `Γ(z + 1) = z Γ(z)` makes `z` large. The
//! terms cancel near the zeros of the function, so each estimate has a bound on its absolute error.
//! Where that leaves the rounding in doubt, the same formulas run with more bits.

use std::f64::consts::LOG2_E;

use num_bigint::BigInt;

use super::fast_double::{FRAC_1_PI, LN_2, SIN_PI, log2_estimate, log2_of_any, two_to};
use super::pair::Pair;
use super::precise::{self, FixedPoint};
use crate::number::{Dyadic, Format};
use crate::types::Rounding::NearestEven;

/// From here on the result overflows in every format.
const OVERFLOWING: f64 = two_to(1015);

/// `metallic` takes Γ of this for infinite, which only that of the next `double` is.
const NEARLY_OVERFLOWING: f64 = 171.6243769563027;
/// From here down `metallic` takes Γ for zero, which it is not beside the next four poles.
const NEARLY_VANISHING: f64 = -179.5;
/// A number with a smaller binary logarithm is zero in `double`, with room for an estimate's error.
const VANISHING_LOG2: f64 = -1076.0;

/// `(ln 2π - 1) / 2`
const STIRLING_CONSTANT: Pair = Pair { high: 0.4189385332046727, low: 1.6728209650585413e-17 };

/// `B(2k) / (2k (2k - 1))`, where `B` are the Bernoulli numbers.
const STIRLING: [Pair; 11] = [
    ratio(1.0, 12.0),
    ratio(-1.0, 360.0),
    ratio(1.0, 1260.0),
    ratio(-1.0, 1680.0),
    ratio(1.0, 1188.0),
    ratio(-691.0, 360360.0),
    ratio(1.0, 156.0),
    ratio(-3617.0, 122400.0),
    ratio(43867.0, 244188.0),
    ratio(-174611.0, 125400.0),
    ratio(77683.0, 5796.0),
];
/// From here on, those terms are within 2^-75 of the whole.
const STIRLING_START: f64 = 12.0;

const fn ratio(numerator: f64, denominator: f64) -> Pair {
    Pair::of(numerator).over(Pair::of(denominator)).tidied()
}

pub(crate) fn lgamma(format: Format, x: f64) -> u64 {
    if x == 1.0 || x == 2.0 {
        return 0;
    } else if sign(x) == 0 || x >= OVERFLOWING {
        return format.narrow(if x.is_nan() { x } else { f64::INFINITY }, NearestEven);
    }
    let ends = if format == Format::DOUBLE { bracket_in_pairs(x) } else { bracket_roughly(x) };
    let [lowest, highest] = ends.map(|end| format.narrow(end, NearestEven));
    if lowest == highest && !format.is_nan(lowest) {
        return lowest;
    }
    // `z` magnifies the error of its logarithm.
    let lost_bits = Dyadic::of(x).ilog2().max(0).unsigned_abs();
    precise::nearest(format, lost_bits.into(), 0, |fixed| in_fixed_point(fixed, x))
}

pub(crate) fn tgamma(x: f64) -> f64 {
    let is_at_an_end = x == NEARLY_OVERFLOWING || x <= NEARLY_VANISHING;
    if !is_at_an_end || sign(x) == 0 {
        return metallic::tgamma(x);
    }
    let log2 = libm::lgamma_r(x).0 * LOG2_E;
    if log2 < VANISHING_LOG2 {
        return 0.0 * f64::from(sign(x));
    }
    let (scale, lost_bits) = (log2.round() as i32, Dyadic::of(x).ilog2().unsigned_abs());
    f64::from_bits(precise::nearest(Format::DOUBLE, lost_bits.into(), scale, |fixed| {
        fixed.exp(&(in_fixed_point(fixed, x) - fixed.ln_2() * scale)) * sign(x)
    }))
}

/// Bounds that are close enough for `half` and `float`. `libm` is within a few units in the last
/// place of its terms, which for a negative `float` may exceed the result by 210.
fn bracket_roughly(x: f64) -> [f64; 2] {
    let estimate = libm::lgamma_r(x).0;
    let error = (estimate.abs() + if x < 0.0 { 256.0 } else { 0.0 }) * two_to(-46);
    [estimate - error, estimate + error]
}

/// The doubles nearest to a lower and an upper bound, or NaN if a term overflows.
fn bracket_in_pairs(x: f64) -> [f64; 2] {
    let (mut z, mut product) = (Pair::ONE.plus(Pair::of(x.abs())), Pair::ONE);
    while z.high < STIRLING_START {
        (product, z) = (product.times(z), z.plus(Pair::ONE));
    }
    let ln_z = log2_estimate(z).times(LN_2);
    let leading = z.plus_smaller(Pair::of(-0.5)).times(ln_z.plus_smaller(Pair::of(-1.0)));
    let inverse = Pair::ONE.over(z);
    let series = inverse.times(inverse).series::<2, _>(&STIRLING).times(inverse);
    let stirling = leading.plus_smaller(STIRLING_CONSTANT).plus_smaller(series);

    let (stirling, log2_of_rest) = if x > 0.0 {
        (stirling, log2_estimate(product).plus(log2_of_any(x)).scaled(-1.0))
    } else {
        let f = distance_to_integer(x);
        let sinc = Pair::product(f, f).series::<7, _>(&SIN_PI).times(FRAC_1_PI);
        (stirling.scaled(-1.0), log2_estimate(product.over(sinc)).plus(log2_of_any(f).scaled(-1.0)))
    };
    let Pair { high, low } = stirling.plus(log2_of_rest.times(LN_2));
    // Each logarithm and series is within 2^-75, and `z` magnifies the error of one of them.
    let error = (z.high + leading.high / 4096.0) * two_to(-72);
    [high + (low - error), high + (low + error)]
}

fn in_fixed_point(fixed: &FixedPoint, x: f64) -> BigInt {
    let ln_factorial = ln_gamma(fixed, fixed.of(x.abs()) + fixed.one());
    if x > 0.0 {
        return ln_factorial - fixed.ln_of_double(x);
    }
    let f = distance_to_integer(x);
    let sinc = fixed.sinc(&fixed.times(&fixed.pi(), &fixed.of(f)));
    -ln_factorial - fixed.ln_of_double(f) - fixed.ln(&sinc)
}

/// `z` is at least 1.
fn ln_gamma(fixed: &FixedPoint, mut z: BigInt) -> BigInt {
    // Term `k` is about `(k / πez)^2k`, so with these the first that is left out is negligible.
    let (start, terms) = (fixed.one() * (fixed.bits / 2), fixed.bits as usize / 8);
    let mut product = fixed.one();
    while z < start {
        product = fixed.times(&product, &z);
        z += fixed.one();
    }
    // Horner's rule, on coefficients `±T(k) / ((2k - 1) 4^k (4^k - 1))` with alternating signs.
    let square = fixed.times(&z, &z);
    let mut series = BigInt::ZERO;
    for (index, tangent) in tangent_numbers(terms).into_iter().enumerate().rev() {
        let power_of_four = BigInt::from(4) << (2 * index);
        let divisor = (&power_of_four - 1) * power_of_four * (2 * index + 1);
        series = fixed.over(&tangent, &divisor) - fixed.over(&series, &square);
    }
    let leading = fixed.times(&(&z - fixed.of(0.5)), &fixed.ln(&z)) - &z;
    leading + fixed.ln(&(fixed.pi() * 2)) / 2 + fixed.over(&series, &z) - fixed.ln(&product)
}

/// 1, 2, 16, 272 and so on: the odd derivatives of the tangent at 0, by Brent and Harvey's method.
fn tangent_numbers(count: usize) -> Vec<BigInt> {
    let mut numbers = vec![BigInt::from(1)];
    for k in 1..count {
        numbers.push(&numbers[k - 1] * k);
    }
    for k in 1..count {
        for j in k..count {
            numbers[j] = &numbers[j - 1] * (j - k) + &numbers[j] * (j - k + 2);
        }
    }
    numbers
}

fn distance_to_integer(x: f64) -> f64 {
    (x - x.round()).abs()
}

/// The sign of the gamma function, and 0 at its poles, at -∞ and for NaN.
pub(crate) fn sign(x: f64) -> i32 {
    if x > 0.0 {
        1
    } else if x.is_nan() || x == x.floor() {
        0
    } else if x.floor() % 2.0 == 0.0 {
        1
    } else {
        -1
    }
}
