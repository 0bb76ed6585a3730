//! Compares a power with a number exactly, without computing all of the power's digits.
//!
//! The power is bracketed at 128 bits, which nearly always decides, and then in big integers of
//! growing precision. Once the precision holds the whole power, the bracket closes on it.

use std::cmp::Ordering;

use num_bigint::BigUint;

use crate::number::Dyadic;

/// Compares `base^n * factor` with `target`. None of the three is zero.
pub(super) fn compare_power(base: Dyadic, n: u32, factor: Dyadic, target: Dyadic) -> Ordering {
    compare_at_128_bits(base, n, factor, target)
        .unwrap_or_else(|| compare_exactly(base, n, factor, target))
}

/// `base^n * factor`, by repeated squaring.
fn scaled_power<T>(mut base: T, mut n: u32, factor: T, multiply: impl Fn(&T, &T) -> T) -> T {
    let mut product = factor;
    loop {
        if n % 2 == 1 {
            product = multiply(&product, &base);
        }
        n /= 2;
        if n == 0 {
            return product;
        }
        base = multiply(&base, &base);
    }
}

/// `significand * 2^exponent`. The top bit is set, so the derived order is that of the numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wide {
    exponent: i64,
    significand: u128,
}

impl Wide {
    fn new(significand: u128, exponent: i64) -> Self {
        let shift = significand.leading_zeros();
        Self { significand: significand << shift, exponent: exponent - i64::from(shift) }
    }

    /// Too low by a relative 2^-124 at most.
    fn multiply(&self, other: &Self) -> Self {
        let halves = |wide: &Self| (wide.significand >> 64, u128::from(wide.significand as u64));
        let ((a_high, a_low), (b_high, b_low)) = (halves(self), halves(other));
        let top = a_high * b_high + ((a_high * b_low) >> 64) + ((a_low * b_high) >> 64);
        Self::new(top, self.exponent + other.exponent + 128)
    }
}

impl From<Dyadic> for Wide {
    fn from(value: Dyadic) -> Self {
        Self::new(value.significand.into(), value.exponent.into())
    }
}

fn compare_at_128_bits(base: Dyadic, n: u32, factor: Dyadic, target: Dyadic) -> Option<Ordering> {
    let lower = scaled_power(base.into(), n, factor.into(), Wide::multiply);
    // The errors add up to those of n products, each below 16 units in the last place.
    let upper = Wide { significand: lower.significand.checked_add(32 * u128::from(n))?, ..lower };
    let order = lower.cmp(&target.into());
    (order == upper.cmp(&target.into())).then_some(order)
}

/// `significand * 2^exponent`.
struct Big {
    significand: BigUint,
    exponent: i64,
}

impl Big {
    /// Keeps `precision` bits of the product, rounded down or up.
    fn multiply(&self, other: &Self, precision: u64, upward: bool) -> Self {
        let product = &self.significand * &other.significand;
        let dropped = product.bits().saturating_sub(precision);
        let inexact = product.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        Self {
            significand: (product >> dropped) + u32::from(upward && inexact),
            exponent: self.exponent + other.exponent + dropped as i64,
        }
    }

    fn compare(&self, other: &Self) -> Ordering {
        let top = |big: &Self| big.exponent + big.significand.bits() as i64;
        let unit = self.exponent.min(other.exponent);
        let aligned = |big: &Self| &big.significand << (big.exponent - unit);
        top(self).cmp(&top(other)).then_with(|| aligned(self).cmp(&aligned(other)))
    }
}

impl From<Dyadic> for Big {
    fn from(value: Dyadic) -> Self {
        Self { significand: value.significand.into(), exponent: value.exponent.into() }
    }
}

fn compare_exactly(base: Dyadic, n: u32, factor: Dyadic, target: Dyadic) -> Ordering {
    let mut precision = 64;
    loop {
        let [lower, upper] = [false, true].map(|upward| {
            let multiply = |a: &Big, b: &Big| a.multiply(b, precision, upward);
            scaled_power(base.into(), n, factor.into(), multiply).compare(&target.into())
        });
        if lower == upper {
            return lower;
        }
        precision *= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_precisions_agree_with_the_whole_power() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let bits = random.u32(1..=54);
            let base = Dyadic { significand: random.u64(1..1 << bits), exponent: -20 };
            let n = random.u32(0..100);
            let significand = BigUint::from(base.significand).pow(n);
            let dropped = significand.bits().saturating_sub(63);
            let leading = u64::try_from(&significand >> dropped).unwrap();
            let whole = Big { significand, exponent: -20 * i64::from(n) };
            for significand in [leading, leading + 1] {
                let target = Dyadic { significand, exponent: dropped as i32 - 20 * n as i32 };
                let expected = whole.compare(&target.into());
                assert_eq!(compare_exactly(base, n, Dyadic::ONE, target), expected);
                assert_eq!(compare_power(base, n, Dyadic::ONE, target), expected);
            }
        }
    }
}
