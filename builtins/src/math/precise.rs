//! The last resort of a transcendental function: as many bits as its rounding takes.
//!
//! The function is computed in fixed point, as a big integer that counts units of `2^-bits`. Each
//! step is off by a few units, so the result lies in a known interval. If both ends of that round
//! alike, the rounding is decided; if not, the bits are doubled (Ziv's strategy). That ends unless
//! the result is exactly halfway between two numbers, which the caller must have ruled out.
//!
//! A call takes tens of microseconds or more, so callers try an estimate first.

use num_bigint::{BigInt, Sign};

use crate::number::{Dyadic, Format};
use crate::types::Rounding::NearestEven;

/// Covers the roundings in every series here: a few units a term, in fewer than `MOST_BITS` terms,
/// and times at most an exponent of `double` or `MOST_BITS` again.
const GUARD_BITS: u64 = 40;
/// The first try has this many bits besides those in doubt.
const FIRST_BITS: u64 = 96;
/// Bounds the time, at ten times what any known input takes. Past it, the estimate is rounded.
const MOST_BITS: u64 = 1 << 14;

/// The bits nearest to `2^scale` times what `compute` gives. Beyond the errors of the steps in this
/// module, that may be wrong in `lost_bits` more.
pub(super) fn nearest(
    format: Format,
    lost_bits: u64,
    scale: i32,
    compute: impl Fn(&FixedPoint) -> BigInt,
) -> u64 {
    let error = BigInt::from(1) << (lost_bits + GUARD_BITS);
    let mut bits = lost_bits + GUARD_BITS + FIRST_BITS;
    loop {
        let units = compute(&FixedPoint { bits });
        let rounded = |units: BigInt| round(format, &units, scale - bits as i32);
        if rounded(&units - &error) == rounded(&units + &error) || 2 * bits > MOST_BITS {
            return rounded(units);
        }
        bits *= 2;
    }
}

/// The bits nearest to `units * 2^exponent`.
fn round(format: Format, units: &BigInt, exponent: i32) -> u64 {
    let dropped = units.bits().saturating_sub(u64::BITS.into());
    let leading = (units.magnitude() >> dropped).iter_u64_digits().next().unwrap_or(0);
    // The lowest bit stands for all that are dropped.
    let is_inexact = units.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let magnitude = Dyadic {
        significand: leading | u64::from(is_inexact),
        exponent: exponent + dropped as i32,
    };
    format.round(units.sign() == Sign::Minus, magnitude, NearestEven)
}

/// Arithmetic on integers that count units of `2^-bits`. Sums and integer multiples need no help.
pub(super) struct FixedPoint {
    pub bits: u64,
}

impl FixedPoint {
    pub fn one(&self) -> BigInt {
        BigInt::from(1) << self.bits
    }

    pub fn of(&self, x: f64) -> BigInt {
        let Dyadic { significand, exponent } = Dyadic::of(x);
        let units = shifted(&significand.into(), i64::from(exponent) + self.bits as i64);
        if x < 0.0 { -units } else { units }
    }

    pub fn times(&self, a: &BigInt, b: &BigInt) -> BigInt {
        (a * b) >> self.bits
    }

    /// The operands may be in any unit, if it is the same for both.
    pub fn over(&self, a: &BigInt, b: &BigInt) -> BigInt {
        (a << self.bits) / b
    }

    /// Machin's formula.
    pub fn pi(&self) -> BigInt {
        self.atan(&(self.one() / 5)) * 16 - self.atan(&(self.one() / 239)) * 4
    }

    pub fn ln_2(&self) -> BigInt {
        self.atanh(&(self.one() / 3)) * 2
    }

    pub fn ln(&self, x: &BigInt) -> BigInt {
        self.ln_of_scaled(x, -(self.bits as i64))
    }

    /// As good for a number that is smaller than a unit.
    pub fn ln_of_double(&self, x: f64) -> BigInt {
        let Dyadic { significand, exponent } = Dyadic::of(x);
        self.ln_of_scaled(&significand.into(), exponent.into())
    }

    /// `ln(whole * 2^exponent)`, from a power of two and a fraction between 1/2 and 1.
    fn ln_of_scaled(&self, whole: &BigInt, exponent: i64) -> BigInt {
        let length = whole.bits() as i64;
        let fraction = shifted(whole, self.bits as i64 - length);
        let s = self.over(&(&fraction - self.one()), &(&fraction + self.one()));
        self.atanh(&s) * 2 + self.ln_2() * (exponent + length)
    }

    /// For `|x| <= 1`.
    pub fn exp(&self, x: &BigInt) -> BigInt {
        sum(self.one(), |term, n| self.times(term, x) / n)
    }

    /// `sin(x) / x`, for `|x| <= 2`.
    pub fn sinc(&self, x: &BigInt) -> BigInt {
        let square = self.times(x, x);
        sum(self.one(), |term, n| -self.times(term, &square) / (2 * n * (2 * n + 1)))
    }

    /// For `|t| <= 1/2`.
    pub fn atan(&self, t: &BigInt) -> BigInt {
        self.odd_series(t, &-self.times(t, t))
    }

    fn atanh(&self, t: &BigInt) -> BigInt {
        self.odd_series(t, &self.times(t, t))
    }

    /// `t + t ratio / 3 + t ratio^2 / 5 + ...`
    fn odd_series(&self, t: &BigInt, ratio: &BigInt) -> BigInt {
        sum(t.clone(), |term, n| self.times(term, ratio) * (2 * n - 1) / (2 * n + 1))
    }
}

/// Adds up a series until its terms vanish. `next` gives term `n` from the one before.
fn sum(first: BigInt, next: impl Fn(&BigInt, u64) -> BigInt) -> BigInt {
    let (mut total, mut term, mut n) = (BigInt::ZERO, first, 0);
    while term.bits() > 1 {
        total += &term;
        n += 1;
        term = next(&term, n);
    }
    total
}

/// `whole * 2^places`, rounded down.
pub(super) fn shifted(whole: &BigInt, places: i64) -> BigInt {
    if places < 0 { whole >> -places } else { whole << places }
}
