//! The values of a floating-point type, held in `f64`, which has room for all of them.

use refcl_builtins::number::f16;
use refcl_builtins::types::ScalarType;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision {
    pub ty: ScalarType,
    /// The distance from 1 to the next value.
    pub epsilon: f64,
    pub least_normal: f64,
    pub greatest: f64,
}

impl Precision {
    pub const SINGLE: Self = Self::of(ScalarType::F32);

    pub const fn of(ty: ScalarType) -> Self {
        let (epsilon, least_normal, greatest) = match ty {
            ScalarType::F16 => (1.0 / 1024.0, 1.0 / 16384.0, 65504.0),
            ScalarType::F32 => (f32::EPSILON as f64, f32::MIN_POSITIVE as f64, f32::MAX as f64),
            _ => (f64::EPSILON, f64::MIN_POSITIVE, f64::MAX),
        };
        Self { ty, epsilon, least_normal, greatest }
    }

    #[inline(always)]
    pub fn value(self, bits: u64) -> f64 {
        match self.ty {
            ScalarType::F16 => f16::from_bits(bits as u16).to_f64(),
            ScalarType::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest value.
    #[inline(always)]
    pub fn bits(self, value: f64) -> u64 {
        match self.ty {
            ScalarType::F16 => f16::from_f64(value).to_bits().into(),
            ScalarType::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    #[inline(always)]
    pub fn nearest(self, value: f64) -> f64 {
        self.value(self.bits(value))
    }

    /// The greatest value that is not above `value`.
    pub fn down(self, value: f64) -> f64 {
        let bits = self.bits(value);
        match self.value(bits) {
            nearest if nearest > value && nearest.is_sign_negative() => self.value(bits + 1),
            nearest if nearest > value => self.value(bits - 1),
            nearest => nearest,
        }
    }

    pub fn up(self, value: f64) -> f64 {
        -self.down(-value)
    }

    /// The distance from a finite number's value to the next that is further from zero.
    #[inline(always)]
    pub fn ulp(self, value: f64) -> f64 {
        let binade = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
        (if binade > self.least_normal { binade } else { self.least_normal }) * self.epsilon
    }

    /// The size of an error of so many ULPs near `value`. Just below a power of two, it counts the
    /// larger ULPs above, so that the ends of a range speak for all that lies between them.
    #[inline(always)]
    pub fn margin(self, value: f64, ulps: f64) -> f64 {
        ulps * self.ulp(value * (1.0 + 2.0 * ulps * self.epsilon))
    }

    /// How many steps lie between the values that are nearest to two numbers.
    pub fn steps(self, from: f64, to: f64) -> u64 {
        let rank = |value: f64| {
            let magnitude = i128::from(self.bits(value.abs()));
            if value.is_sign_negative() { -magnitude } else { magnitude }
        };
        rank(from).abs_diff(rank(to)) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directed_rounding_passes_zero_and_the_greatest_value() {
        let half = Precision::of(ScalarType::F16);
        assert_eq!([half.down(2049.0), half.up(2049.0)], [2048.0, 2050.0]);
        assert_eq!([half.down(1e9), half.up(1e9)], [65504.0, f64::INFINITY]);
        assert_eq!([half.down(-1e-30), half.up(-1e-30)], [-(0.5f64.powi(24)), 0.0]);
    }
}
