//! `float` functions without branches or tables, so that a plain loop over one is vectorised.
//!
//! Each computes an `f64` estimate whose relative error has a known bound. If both ends of that
//! interval round to the same `float`, it is the correctly rounded result. Otherwise, and for
//! unusual inputs, the function gives NaN and the caller asks the [`Evaluator`]. They know nothing
//! of flushing subnormals.
//!
//! They are only fast in a caller that is compiled with fused multiply-add instructions. Each
//! polynomial interpolates its function at the Chebyshev nodes of its interval.
//!
//! [`Evaluator`]: crate::eval::Evaluator

use std::f64::consts::{FRAC_1_PI, FRAC_PI_4, LN_2, LOG2_10, LOG2_E, LOG10_2, SQRT_2};
use std::hint::select_unpredictable as select;

/// `(2^f - 1) / f` for `|f| <= 1/2`, within a relative 2^-37.5.
const EXP2: [f64; 8] = [
    0.6931471805568324,
    0.24022650695888503,
    0.055504109063258665,
    0.00961812913523614,
    0.0013333478473685416,
    0.00015403475186530786,
    1.5303700711365693e-5,
    1.325080551750225e-6,
];

/// `log2((1 + s) / (1 - s)) / s` in powers of `s^2`, for `|s| <= 3 - √8`, within 2^-37.7.
const LOG2: [f64; 5] = [
    2.885390081789987,
    0.9617966734514652,
    0.5770835660218503,
    0.4116737651593994,
    0.34071206251272274,
];

/// The same within 2^-45, since a power magnifies the error of its logarithm.
const LOG2_PRECISE: [f64; 6] = [
    2.885390081777851,
    0.9617966941122658,
    0.5770779426600041,
    0.4122092240937952,
    0.3199068023779123,
    0.28288504499961026,
];

/// `sin(πf) / f` in powers of `f^2`, for `|f| <= 1/2`, within 2^-35.1.
const SIN_PI: [f64; 6] = [
    3.141592653536132,
    -5.167712764593,
    2.550163317938427,
    -0.599252186531583,
    0.08205035020147247,
    -0.007028303855203096,
];

/// `atan(t) / t` in powers of `t^2`, for `|t| <= √2 - 1`, within 2^-40.1.
const ATAN: [f64; 8] = [
    0.9999999999992442,
    -0.3333333327688608,
    0.19999993049762435,
    -0.1428538640718612,
    0.11103454236491274,
    -0.08992528079362637,
    0.06974084047595203,
    -0.03765307369056794,
];

/// Adding this rounds a small number to an integer, which lands in the sum's lowest bits.
pub(super) const TO_INTEGER: f64 = (3u64 << 51) as f64;

/// Beyond this, every exponential function is 0 or infinite in `float`.
const EXPONENT_LIMIT: f32 = 200.0;

/// Beyond this, two parts of 1/π do not reduce an angle accurately.
const ANGLE_LIMIT: f32 = 1_048_576.0;

#[inline(always)]
pub fn exp(x: f32) -> f32 {
    rounded(exp2_estimate(limit_exponent(x) * LOG2_E), 38, true)
}

#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    rounded(exp2_estimate(limit_exponent(x)), 38, true)
}

#[inline(always)]
pub fn exp10(x: f32) -> f32 {
    rounded(exp2_estimate(limit_exponent(x) * LOG2_10), 38, true)
}

#[inline(always)]
pub fn log(x: f32) -> f32 {
    rounded(log2_estimate(x, LOG2) * LN_2, 37, is_positive_normal(x))
}

#[inline(always)]
pub fn log2(x: f32) -> f32 {
    rounded(log2_estimate(x, LOG2), 37, is_positive_normal(x))
}

#[inline(always)]
pub fn log10(x: f32) -> f32 {
    rounded(log2_estimate(x, LOG2) * LOG10_2, 37, is_positive_normal(x))
}

#[inline(always)]
pub fn log1p(x: f32) -> f32 {
    let exponent = binade(x + 1.0);
    let scale = f64::from(f32::from_bits(((127 - exponent) << 23) as u32));
    let excess = f64::from(x).mul_add(scale, scale - 1.0);
    let estimate = log2_of_parts(exponent, excess, LOG2) * LN_2;
    rounded(estimate, 37, (x > -1.0) & (x < f32::MAX / 4.0)).copysign(x)
}

#[inline(always)]
pub fn sin(x: f32) -> f32 {
    rounded(sin_estimate(x), 35, x.abs() < ANGLE_LIMIT)
}

#[inline(always)]
pub fn cos(x: f32) -> f32 {
    rounded(cos_estimate(x), 35, x.abs() < ANGLE_LIMIT)
}

#[inline(always)]
pub fn tan(x: f32) -> f32 {
    rounded(sin_estimate(x) / cos_estimate(x), 34, x.abs() < ANGLE_LIMIT)
}

#[inline(always)]
pub fn expm1(x: f32) -> f32 {
    rounded(expm1_estimate(limit_exponent(x)), 36, true).copysign(x)
}

#[inline(always)]
pub fn sinh(x: f32) -> f32 {
    let excess = expm1_estimate(limit_exponent(x.abs()));
    rounded(0.5 * (excess + excess / (excess + 1.0)), 36, true).copysign(x)
}

#[inline(always)]
pub fn cosh(x: f32) -> f32 {
    let power = exp2_estimate(limit_exponent(x) * LOG2_E);
    rounded(0.5 * (power + 1.0 / power), 38, true)
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let excess = expm1_estimate(2.0 * limit_exponent(x.abs()));
    rounded(excess / (excess + 2.0), 36, true).copysign(x)
}

#[inline(always)]
pub fn atan2(y: f32, x: f32) -> f32 {
    rounded(direction(y.abs().into(), x.into()), 39, true).copysign(y)
}

#[inline(always)]
pub fn atan(x: f32) -> f32 {
    atan2(x, 1.0)
}

#[inline(always)]
pub fn asin(x: f32) -> f32 {
    rounded(direction(x.abs().into(), other_leg(x.into())), 39, true).copysign(x)
}

#[inline(always)]
pub fn acos(x: f32) -> f32 {
    rounded(direction(other_leg(x.into()), x.into()), 39, true)
}

#[inline(always)]
pub fn hypot(x: f32, y: f32) -> f32 {
    let (x, y) = (f64::from(x), f64::from(y));
    rounded(x.mul_add(x, y * y).sqrt(), 50, true)
}

/// One Newton step from the `float` estimate. Zeros and infinities turn into NaN on the way.
#[inline(always)]
pub fn rsqrt(x: f32) -> f32 {
    let rough = f64::from(1.0 / x.sqrt());
    rounded(rough * f64::mul_add(f64::from(x) * rough, -0.5 * rough, 1.5), 44, true)
}

#[inline(always)]
pub fn powr(x: f32, y: f32) -> f32 {
    let limit = f64::from(EXPONENT_LIMIT);
    let exponent = (f64::from(y) * log2_estimate(x, LOG2_PRECISE)).clamp(-limit, limit);
    let power = rounded(exp2_estimate(exponent), 37, is_positive_normal(x));
    if (x == 0.0) & (y > 0.0) { 0.0 } else { power }
}

#[inline(always)]
pub fn pow(x: f32, y: f32) -> f32 {
    const TO_SINGLE_INTEGER: f32 = (1 << 23) as f32;
    let shifted = y.abs() + TO_SINGLE_INTEGER;
    let is_integer = (y.abs() < TO_SINGLE_INTEGER) & (shifted - TO_SINGLE_INTEGER == y.abs());
    let sign = x.to_bits() & (shifted.to_bits() << 31);
    let power = f32::from_bits(powr(x.abs(), y).to_bits() | sign);
    if x.is_sign_positive() | is_integer { power } else { f32::NAN }
}

#[inline(always)]
pub fn pown(x: f32, n: i32) -> f32 {
    select(n.unsigned_abs() <= 1 << f32::MANTISSA_DIGITS, pow(x, n as f32), f32::NAN)
}

/// Rounds an `estimate` that is within a relative `2^-good_bits` of the truth, if it is `valid`.
#[inline(always)]
fn rounded(estimate: f64, good_bits: u32, valid: bool) -> f32 {
    let error = 1.0 / (1u64 << good_bits) as f64;
    let (inner, outer) = ((estimate * (1.0 - error)) as f32, (estimate * (1.0 + error)) as f32);
    if valid & (inner == outer) { inner } else { f32::NAN }
}

/// Horner's rule in `x^2` on pairs of terms, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let square = x * x;
    let mut index = (N - 1) & !1;
    let mut sum = coefficients[index];
    if index + 1 < N {
        sum = f64::mul_add(coefficients[index + 1], x, sum);
    }
    while index > 0 {
        index -= 2;
        let pair = f64::mul_add(coefficients[index + 1], x, coefficients[index]);
        sum = f64::mul_add(sum, square, pair);
    }
    sum
}

#[inline(always)]
fn limit_exponent(x: f32) -> f64 {
    x.clamp(-EXPONENT_LIMIT, EXPONENT_LIMIT).into()
}

/// A power of two `scale` and a small `excess`, such that `2^x = scale * (1 + excess)`.
#[inline(always)]
fn exp2_parts(x: f64) -> (f64, f64) {
    const TO_BIASED_EXPONENT: f64 = TO_INTEGER + 1023.0;
    let shifted = x + TO_BIASED_EXPONENT;
    let fraction = x - (shifted - TO_BIASED_EXPONENT);
    (f64::from_bits(shifted.to_bits() << 52), fraction * polynomial(fraction, EXP2))
}

#[inline(always)]
fn exp2_estimate(x: f64) -> f64 {
    let (scale, excess) = exp2_parts(x);
    f64::mul_add(scale, excess, scale)
}

#[inline(always)]
fn expm1_estimate(x: f64) -> f64 {
    let (scale, excess) = exp2_parts(x * LOG2_E);
    scale.mul_add(excess, scale - 1.0)
}

#[inline(always)]
fn is_positive_normal(x: f32) -> bool {
    (x >= f32::MIN_POSITIVE) & x.is_finite()
}

/// The power of two that leaves a factor between √½ and √2 of a positive normal `x`.
#[inline(always)]
fn binade(x: f32) -> i32 {
    x.to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits()) as i32 >> 23
}

#[inline(always)]
fn log2_estimate<const N: usize>(x: f32, coefficients: [f64; N]) -> f64 {
    let exponent = binade(x);
    let factor = f64::from(f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32)));
    log2_of_parts(exponent, factor - 1.0, coefficients)
}

/// `log2(2^exponent * (1 + excess))`.
#[inline(always)]
fn log2_of_parts<const N: usize>(exponent: i32, excess: f64, coefficients: [f64; N]) -> f64 {
    let s = excess / (excess + 2.0);
    s.mul_add(polynomial(s * s, coefficients), exponent.into())
}

#[inline(always)]
fn sin_estimate(x: f32) -> f64 {
    let shifted = f64::mul_add(x.into(), FRAC_1_PI, TO_INTEGER);
    reduced_sine(x.into(), shifted - TO_INTEGER, shifted)
}

/// The cosine is the sine a quarter turn later.
#[inline(always)]
fn cos_estimate(x: f32) -> f64 {
    let shifted = f64::mul_add(x.into(), FRAC_1_PI, 0.5) + TO_INTEGER;
    reduced_sine(x.into(), (shifted - TO_INTEGER) - 0.5, shifted)
}

/// `sin(x - half_turns * π)`, negated if the lowest bit of `parity` is set.
#[inline(always)]
fn reduced_sine(x: f64, half_turns: f64, parity: f64) -> f64 {
    // The high part has 29 bits, so its product with a `float` is exact.
    const FRAC_1_PI_HIGH: f64 = 341_782_637.0 / (1u64 << 30) as f64;
    const FRAC_1_PI_LOW: f64 = 7.340831634506093e-10;
    let high = f64::mul_add(x, FRAC_1_PI_HIGH, -half_turns);
    let fraction = f64::mul_add(x, FRAC_1_PI_LOW, high);
    let signed = f64::from_bits(fraction.to_bits() ^ (parity.to_bits() << 63));
    signed * polynomial(fraction * fraction, SIN_PI)
}

/// `√(1 - x²)`.
#[inline(always)]
fn other_leg(x: f64) -> f64 {
    x.mul_add(-x, 1.0).sqrt()
}

/// The angle of a point that is not below the x axis.
#[inline(always)]
fn direction(y: f64, x: f64) -> f64 {
    let is_steep = y > x.abs();
    let (short, long) = (select(is_steep, x.abs(), y), select(is_steep, y, x.abs()));
    let is_diagonal = short > long * (SQRT_2 - 1.0);
    let slope = select(is_diagonal, short - long, short) / select(is_diagonal, short + long, long);
    let (eighth_turns, sign) = nearest_ray(is_steep, is_diagonal, x < 0.0);
    (sign * slope).mul_add(polynomial(slope * slope, ATAN), eighth_turns * FRAC_PI_4)
}

/// The axis or diagonal that is nearest to a point, in eighths of a turn; and -1 if the point was
/// mirrored an odd number of times on its way to the first octant, or else 1.
#[inline(always)]
pub(super) fn nearest_ray(is_steep: bool, is_diagonal: bool, is_left: bool) -> (f64, f64) {
    let on_the_right = select(is_diagonal, 1.0, select(is_steep, 2.0, 0.0));
    (select(is_left, 4.0 - on_the_right, on_the_right), select(is_steep ^ is_left, -1.0, 1.0))
}
