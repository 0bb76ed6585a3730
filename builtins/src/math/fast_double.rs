//! The `double` counterparts of [`super::fast`]. Each sums a Taylor series in [`Pair`]s, and gives
//! NaN where the rounding is in doubt or the input is unusual.

use std::f64::consts;
use std::hint::select_unpredictable as select;

use super::fast::TO_INTEGER;
use super::pair::Pair;

/// No estimate's relative error is above half of this. Most are within 2^-67; the worst are powers
/// near the ends of the range, which magnify the error of their logarithm 700 times.
const ERROR: f64 = two_to(-63);
/// Below this, the low parts of pairs may underflow.
const TINY: f64 = two_to(-900);
/// Two to a power of up to this size is normal.
const EXPONENT_LIMIT: f64 = 1000.0;
/// Two to a power below this rounds to zero.
const VANISHING_EXPONENT: f64 = -1080.0;

pub(super) const PI: Pair = Pair { high: consts::PI, low: 1.2246467991473532e-16 };
pub(super) const LN_2: Pair = Pair { high: consts::LN_2, low: 2.3190468138462996e-17 };
const LOG2_10: Pair = Pair { high: consts::LOG2_10, low: 1.661617516973592e-16 };
const LOG2_E: Pair = Pair { high: consts::LOG2_E, low: 2.0355273740931033e-17 };
const LOG10_2: Pair = Pair { high: consts::LOG10_2, low: -2.8037281277851704e-18 };
pub(super) const FRAC_1_PI: Pair = Pair { high: consts::FRAC_1_PI, low: -1.9678676675182486e-17 };

/// Coefficients from the first, and a rule that gives number `n` from the one before.
macro_rules! coefficients {
    ($first:expr, |$previous:ident, $n:ident| $next:expr) => {{
        let (mut all, mut index) = ([$first; _], 1);
        while index < all.len() {
            let ($previous, $n): (Pair, f64) = (all[index - 1], index as f64);
            all[index] = $next.tidied();
            index += 1;
        }
        all
    }};
}

/// `(2^f - 1) / f` for `|f| <= 1/2`, within 2^-72.
const EXP2: [Pair; 16] = coefficients!(LN_2, |last, n| last.times(LN_2).over(Pair::of(n + 1.0)));

/// `log2((1 + s) / (1 - s)) / s` in powers of `s^2`, for `|s| <= 3 - √8`, within 2^-81.
const LOG2: [Pair; 15] = coefficients!(LOG2_E.scaled(2.0), |last, n| {
    last.times_double(2.0 * n - 1.0).over(Pair::of(2.0 * n + 1.0))
});

/// `sin(πf) / f` in powers of `f^2`, for `|f| <= 1/2`, within 2^-75.
pub(super) const SIN_PI: [Pair; 13] = coefficients!(PI, |last, n| {
    last.times(PI).times(PI).over(Pair::of(-2.0 * n * (2.0 * n + 1.0)))
});

/// `atan(t) / t` in powers of `t^2`, for `|t| <= √2 - 1`, within 2^-71.
const ATAN: [Pair; 26] = coefficients!(Pair::ONE, |last, n| {
    last.times_double(1.0 - 2.0 * n).over(Pair::of(2.0 * n + 1.0))
});

#[inline(always)]
pub fn exp(x: f64) -> f64 {
    rounded_power(LOG2_E.times_double(x))
}

#[inline(always)]
pub fn exp2(x: f64) -> f64 {
    rounded_power(Pair::of(x))
}

#[inline(always)]
pub fn exp10(x: f64) -> f64 {
    rounded_power(LOG2_10.times_double(x))
}

#[inline(always)]
pub fn expm1(x: f64) -> f64 {
    or_zero(x, rounded(expm1_estimate(x), x.abs() < EXPONENT_LIMIT * consts::LN_2))
}

#[inline(always)]
pub fn sinh(x: f64) -> f64 {
    let excess = expm1_estimate(x.abs());
    let twice = excess.plus_smaller(excess.over(excess.plus(Pair::ONE)));
    or_zero(x, (rounded(twice, x.abs() < EXPONENT_LIMIT / 2.0) / 2.0).copysign(x))
}

#[inline(always)]
pub fn cosh(x: f64) -> f64 {
    let power = expm1_estimate(x.abs()).plus(Pair::ONE);
    rounded(power.plus_smaller(Pair::ONE.over(power)), x.abs() < EXPONENT_LIMIT / 2.0) / 2.0
}

#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    // From here on the result is 1.
    let excess = expm1_estimate(2.0 * x.abs().clamp(0.0, 32.0));
    or_zero(x, rounded(excess.over(excess.plus(Pair::of(2.0))), true).copysign(x))
}

#[inline(always)]
pub fn log(x: f64) -> f64 {
    or_zero(x - 1.0, rounded(log2_estimate(Pair::of(x)).times(LN_2), is_ordinary(x)))
}

#[inline(always)]
pub fn log2(x: f64) -> f64 {
    or_zero(x - 1.0, rounded(log2_estimate(Pair::of(x)), is_ordinary(x)))
}

#[inline(always)]
pub fn log10(x: f64) -> f64 {
    or_zero(x - 1.0, rounded(log2_estimate(Pair::of(x)).times(LOG10_2), is_ordinary(x)))
}

#[inline(always)]
pub fn log1p(x: f64) -> f64 {
    let sum = Pair::ONE.plus(Pair::of(x));
    or_zero(x, rounded(log2_estimate(sum).times(LN_2), is_ordinary(sum.high)))
}

#[inline(always)]
pub fn powr(x: f64, y: f64) -> f64 {
    let power = rounded_power(log2_estimate(Pair::of(x)).times_double(y));
    select((x == 0.0) & (y > 0.0), 0.0, select(is_ordinary(x), power, f64::NAN))
}

#[inline(always)]
pub fn pow(x: f64, y: f64) -> f64 {
    let shifted = y + TO_INTEGER;
    let is_integer = (y.abs() < two_to(50)) & (shifted - TO_INTEGER == y);
    let sign = x.to_bits() & (shifted.to_bits() << 63);
    let power = f64::from_bits(powr(x.abs(), y).to_bits() | sign);
    select(x.is_sign_positive() | is_integer, power, f64::NAN)
}

#[inline(always)]
pub fn pown(x: f64, n: i32) -> f64 {
    pow(x, n.into())
}

#[inline(always)]
pub fn rsqrt(x: f64) -> f64 {
    rounded(Pair::ONE.over(Pair::of(x).sqrt()), is_ordinary(x))
}

#[inline(always)]
pub fn hypot(x: f64, y: f64) -> f64 {
    let square = Pair::product(x, x).plus(Pair::product(y, y));
    rounded(square.sqrt(), is_ordinary(square.high))
}

#[inline(always)]
pub fn sin(x: f64) -> f64 {
    let (sine, is_valid) = sin_estimate(x, 0.0);
    or_zero(x, rounded(sine, is_valid))
}

#[inline(always)]
pub fn cos(x: f64) -> f64 {
    let (cosine, is_valid) = sin_estimate(x, 0.5);
    rounded(cosine, is_valid)
}

#[inline(always)]
pub fn tan(x: f64) -> f64 {
    let ((sine, has_sine), (cosine, has_cosine)) = (sin_estimate(x, 0.0), sin_estimate(x, 0.5));
    or_zero(x, rounded(sine.over(cosine), has_sine & has_cosine))
}

#[inline(always)]
pub fn atan2(y: f64, x: f64) -> f64 {
    let angle = direction(Pair::of(y.abs()), Pair::of(x.abs()), x < 0.0);
    rounded(angle, is_ordinary(x.abs()) & is_ordinary(y.abs())).copysign(y)
}

#[inline(always)]
pub fn atan(x: f64) -> f64 {
    or_zero(x, atan2(x, 1.0))
}

#[inline(always)]
pub fn asin(x: f64) -> f64 {
    or_zero(x, rounded(direction(Pair::of(x.abs()), other_leg(x), false), true).copysign(x))
}

#[inline(always)]
pub fn acos(x: f64) -> f64 {
    rounded(direction(other_leg(x), Pair::of(x.abs()), x < 0.0), true)
}

#[inline(always)]
pub(super) fn rounded(Pair { high, low }: Pair, is_valid: bool) -> f64 {
    let (inner, outer) = (high + high.mul_add(-ERROR, low), high + high.mul_add(ERROR, low));
    select(is_valid & (inner == outer) & (high.abs() > TINY), inner, f64::NAN)
}

/// For a function that is zero where `x` is, with its sign.
#[inline(always)]
fn or_zero(x: f64, elsewhere: f64) -> f64 {
    select(x == 0.0, x, elsewhere)
}

pub(super) const fn two_to(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[inline(always)]
fn is_ordinary(x: f64) -> bool {
    (x > TINY) & (x < 1.0 / TINY)
}

/// A power of two `scale` and a small `excess`, such that `2^x = scale * (1 + excess)`.
#[inline(always)]
fn exp2_parts(x: Pair) -> (f64, Pair) {
    const TO_BIASED_EXPONENT: f64 = TO_INTEGER + 1023.0;
    let shifted = x.high + TO_BIASED_EXPONENT;
    let fraction = Pair { high: x.high - (shifted - TO_BIASED_EXPONENT), ..x }.tidied();
    (f64::from_bits(shifted.to_bits() << 52), fraction.series::<5, _>(&EXP2).times(fraction))
}

/// Two to the power `x`.
#[inline(always)]
pub(super) fn rounded_power(x: Pair) -> f64 {
    let (scale, excess) = exp2_parts(x);
    let power = scale * rounded(Pair::ONE.plus_smaller(excess), x.high.abs() < EXPONENT_LIMIT);
    select(x.high < VANISHING_EXPONENT, 0.0, power)
}

#[inline(always)]
fn expm1_estimate(x: f64) -> Pair {
    let (scale, excess) = exp2_parts(LOG2_E.times_double(x));
    Pair::of(scale).plus(Pair::of(-1.0)).plus(excess.scaled(scale))
}

/// Splits an ordinary `x` into a power of two and a factor between √½ and √2.
#[inline(always)]
pub(super) fn log2_estimate(x: Pair) -> Pair {
    const TO_NEXT_BINADE: u64 = 1f64.to_bits() - consts::FRAC_1_SQRT_2.to_bits();
    let biased = x.high.to_bits().wrapping_add(TO_NEXT_BINADE) >> 52;
    let exponent = f64::from_bits(TO_INTEGER.to_bits() | biased) - (TO_INTEGER + 1023.0);
    let factor = x.scaled(f64::from_bits(2046u64.wrapping_sub(biased) << 52));
    let excess = Pair { high: factor.high - 1.0, ..factor }.tidied();
    let s = excess.over(Pair::of(2.0).plus_smaller(excess));
    Pair::of(exponent).plus_smaller(s.times(s).series::<4, _>(&LOG2).times(s))
}

/// The same for any positive finite `x`. It branches, so it is for the scalar functions.
pub(super) fn log2_of_any(x: f64) -> Pair {
    if is_ordinary(x) {
        return log2_estimate(Pair::of(x));
    }
    let (fraction, exponent) = libm::frexp(x);
    Pair::of(exponent.into()).plus_smaller(log2_estimate(Pair::of(fraction)))
}

/// `sin(x + phase * π)`, and whether reducing the angle has left enough bits of it.
#[inline(always)]
fn sin_estimate(x: f64, phase: f64) -> (Pair, bool) {
    let half_turns = FRAC_1_PI.times_double(x);
    let shifted = (half_turns.high + phase) + TO_INTEGER;
    let fraction = half_turns.plus(Pair::of(phase - (shifted - TO_INTEGER))).tidied();
    let sign = f64::from_bits(1f64.to_bits() | shifted.to_bits() << 63);
    let sine = fraction.times(fraction).series::<5, _>(&SIN_PI).times(fraction).scaled(sign);
    let size = half_turns.high.abs();
    (sine, (size < two_to(32)) & (fraction.high.abs() > size * two_to(-34)))
}

/// `√(1 - x²)`.
#[inline(always)]
fn other_leg(x: f64) -> Pair {
    let [less, more] = [Pair::ONE.plus_smaller(Pair::of(-x)), Pair::ONE.plus_smaller(Pair::of(x))];
    less.times(more).sqrt()
}

/// The angle of a point above the x axis, from its distances to the axes.
#[inline(always)]
pub(super) fn direction(y: Pair, x: Pair, is_left: bool) -> Pair {
    let is_steep = y.high > x.high;
    let (short, long) = (Pair::choose(is_steep, x, y), Pair::choose(is_steep, y, x));
    let is_diagonal = short.high > long.high * (consts::SQRT_2 - 1.0);
    let rise = Pair::choose(is_diagonal, long.scaled(-1.0).plus_smaller(short), short);
    let slope = rise.over(Pair::choose(is_diagonal, long.plus_smaller(short), long));
    let (eighth_turns, sign) = super::fast::nearest_ray(is_steep, is_diagonal, is_left);
    let deviation = slope.times(slope).series::<5, _>(&ATAN).times(slope).scaled(sign);
    PI.scaled(0.25).times_double(eighth_turns).plus_smaller(deviation)
}
