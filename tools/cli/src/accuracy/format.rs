//! The limits of the floating-point types, and errors in their last places.

use refcl_builtins::types::Arithmetic;

#[derive(Clone, Copy)]
pub struct Format {
    /// In bits.
    pub precision: i32,
    /// That of the largest power of two.
    pub max_exponent: i32,
}

/// The largest power of two that is no more than a normal number's magnitude.
pub fn binade(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())
}

/// For the exponents of normal numbers, and the next, which gives infinity.
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Format {
    pub fn of(ty: Arithmetic) -> Self {
        let (precision, max_exponent) = match ty {
            Arithmetic::Half => (11, 15),
            Arithmetic::Float => (24, 127),
            _ => (53, 1023),
        };
        Self { precision, max_exponent }
    }

    pub fn min_normal(self) -> f64 {
        power_of_two(1 - self.max_exponent)
    }

    /// The smallest normal number counts too, as it may have been subnormal before rounding.
    pub fn is_subnormal(self, value: f64) -> bool {
        value != 0.0 && value.abs() <= self.min_normal()
    }

    /// The last place that a value has in the type.
    pub fn ulp(self, value: f64) -> f64 {
        let binade = binade(value).clamp(self.min_normal(), power_of_two(self.max_exponent));
        binade * power_of_two(1 - self.precision)
    }

    /// How far `actual` is from `exact + remainder`. Infinite if one side alone is a NaN.
    pub fn distance(self, exact: f64, remainder: f64, actual: f64) -> f64 {
        if exact.is_nan() || actual.is_nan() {
            return if exact.is_nan() == actual.is_nan() { 0.0 } else { f64::INFINITY };
        }
        // Overflow counts as the step after the largest number.
        let limit = power_of_two(self.max_exponent + 1).min(f64::MAX);
        (actual.clamp(-limit, limit) - exact.clamp(-limit, limit) - remainder).abs()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_in_the_last_place_of_the_exact_value() {
        let ulps = |ty, exact, actual| {
            Format::of(ty).distance(exact, 0.0, actual) / Format::of(ty).ulp(exact)
        };
        assert_eq!(ulps(Arithmetic::Half, 2049.0, 2052.0), 1.5);
        assert_eq!(ulps(Arithmetic::Half, 65504.0, f64::INFINITY), 1.0);
        assert_eq!(ulps(Arithmetic::Float, 1e300, f64::INFINITY), 0.0);
        assert_eq!(ulps(Arithmetic::Float, 0.0, f32::from_bits(3).into()), 3.0);
        assert_eq!(ulps(Arithmetic::Double, 0.0, f64::from_bits(2)), 2.0);
        assert_eq!(ulps(Arithmetic::Double, 1.0, f64::NAN), f64::INFINITY);
        assert_eq!(ulps(Arithmetic::Float, f64::NAN, 1.0), f64::INFINITY);
    }
}
