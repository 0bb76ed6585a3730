//! Binary floating-point layouts, and the one routine that rounds a value into any of them.

use crate::types::Rounding;

/// The number `significand * 2^exponent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dyadic {
    pub significand: u64,
    pub exponent: i32,
}

impl Dyadic {
    pub const ONE: Self = Self { significand: 1, exponent: 0 };

    /// The magnitude of a finite value.
    pub const fn of(value: f64) -> Self {
        Format::DOUBLE.magnitude(value.to_bits())
    }

    /// The binary logarithm, rounded down, of a number that is not zero.
    pub const fn ilog2(self) -> i32 {
        self.exponent + self.significand.ilog2() as i32
    }

    /// Rounds to a whole number of units of `2^place`, which must be less than 2^64. The sign says
    /// which way a directed rounding goes.
    #[inline]
    pub const fn units(self, place: i32, negative: bool, rounding: Rounding) -> u64 {
        const HALF_UNIT: u64 = 1 << 63;
        // Split into whole units and a 64-bit fraction of one.
        let dropped_bits = place - self.exponent;
        let (units, rest) = match dropped_bits {
            ..=0 => (self.significand << -dropped_bits, 0),
            1..=63 => (self.significand >> dropped_bits, self.significand << (64 - dropped_bits)),
            64 => (0, self.significand),
            65.. => (0, 1),
        };
        let increment = match rounding {
            Rounding::NearestEven => rest > HALF_UNIT - (units & 1),
            _ => is_away_from_zero(rounding, negative) && rest != 0,
        };
        units + increment as u64
    }
}

const fn is_away_from_zero(rounding: Rounding, negative: bool) -> bool {
    matches!(
        (rounding, negative),
        (Rounding::TowardPositive, false) | (Rounding::TowardNegative, true)
    )
}

/// A sign bit, a biased exponent and a fraction, with subnormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    /// Without infinities, the top exponent holds ordinary numbers and one NaN.
    has_infinity: bool,
}

impl Format {
    pub const HALF: Self = Self::ieee(5, 10);
    pub const SINGLE: Self = Self::ieee(8, 23);
    pub const DOUBLE: Self = Self::ieee(11, 52);
    pub const BFLOAT16: Self = Self::ieee(8, 7);
    pub const TF32: Self = Self::ieee(8, 10);
    pub const E5M2: Self = Self::ieee(5, 2);
    pub const E4M3FN: Self = Self { exponent_bits: 4, fraction_bits: 3, has_infinity: false };

    const fn ieee(exponent_bits: u32, fraction_bits: u32) -> Self {
        Self { exponent_bits, fraction_bits, has_infinity: true }
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    pub const fn sign(self, negative: bool) -> u64 {
        if negative { self.sign_bit() } else { 0 }
    }

    pub const fn abs(self, bits: u64) -> u64 {
        bits & (self.sign_bit() - 1)
    }

    const fn min_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    pub const fn max_finite(self) -> u64 {
        self.sign_bit() - 1 - if self.has_infinity { self.min_normal() } else { 1 }
    }

    /// The positive quiet NaN with no payload.
    pub const fn nan(self) -> u64 {
        self.max_finite() + 1 + if self.has_infinity { self.min_normal() / 2 } else { 0 }
    }

    pub const fn is_nan(self, bits: u64) -> bool {
        self.abs(bits) > self.max_finite() + self.has_infinity as u64
    }

    pub const fn canonical(self, bits: u64) -> u64 {
        if self.is_nan(bits) { self.nan() } else { bits }
    }

    /// Replaces a subnormal with the zero of its sign.
    pub const fn flush(self, bits: u64) -> u64 {
        if self.abs(bits) < self.min_normal() { bits & self.sign_bit() } else { bits }
    }

    /// The exponent of the smallest subnormal.
    const fn min_exponent(self) -> i32 {
        2 - (1 << (self.exponent_bits - 1)) - self.fraction_bits as i32
    }

    /// The magnitude of finite `bits`. Its exponent is that of their last place.
    #[inline]
    pub const fn magnitude(self, bits: u64) -> Dyadic {
        let bits = self.abs(bits);
        let binade = (bits >> self.fraction_bits).saturating_sub(1);
        Dyadic {
            significand: bits - (binade << self.fraction_bits),
            exponent: self.min_exponent() + binade as i32,
        }
    }

    /// The value of `bits`, in a format that is narrower than `f64`.
    #[inline]
    pub const fn widen(self, bits: u64) -> f64 {
        let magnitude = if self.is_nan(bits) {
            f64::NAN
        } else if self.abs(bits) > self.max_finite() {
            f64::INFINITY
        } else {
            let Dyadic { significand, exponent } = self.magnitude(bits);
            significand as u32 as f64 * f64::from_bits(((exponent + 1023) as u64) << 52)
        };
        if bits & self.sign_bit() == 0 { magnitude } else { -magnitude }
    }

    /// Rounds any `f64`. What would be infinite in a format without infinities is NaN.
    #[inline]
    pub const fn narrow(self, value: f64, rounding: Rounding) -> u64 {
        let negative = value.is_sign_negative();
        if value.is_nan() {
            self.nan()
        } else if value.is_infinite() {
            self.infinity(negative)
        } else {
            self.round(negative, Dyadic::of(value), rounding)
        }
    }

    pub const fn infinity(self, negative: bool) -> u64 {
        self.canonical(self.sign(negative) | (self.max_finite() + 1))
    }

    /// Rounds once, with gradual underflow and with overflow as IEEE 754 has it.
    #[inline]
    pub const fn round(self, negative: bool, magnitude: Dyadic, rounding: Rounding) -> u64 {
        if magnitude.significand == 0 {
            return self.sign(negative);
        }
        let above_subnormals = magnitude.ilog2() - self.fraction_bits as i32 - self.min_exponent();
        let binade = if above_subnormals > 0 { above_subnormals } else { 0 };

        let units = magnitude.units(self.min_exponent() + binade, negative, rounding);

        // The hidden bit and any carry spill into the exponent field, which is what they mean.
        let bits = ((binade as u128) << self.fraction_bits) + units as u128;
        if bits <= self.max_finite() as u128 {
            self.sign(negative) | bits as u64
        } else if matches!(rounding, Rounding::NearestEven) || is_away_from_zero(rounding, negative)
        {
            self.infinity(negative)
        } else {
            self.sign(negative) | self.max_finite()
        }
    }
}
