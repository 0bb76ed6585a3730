//! `degrees` and `radians`: a product with a 128-bit constant, rounded once.
//!
//! The continued fractions of both constants show that no 53-bit number brings the product close
//! enough to a rounding boundary for the bits beyond those 128 to matter.

use crate::number::{Dyadic, Format};
use crate::types::Rounding;

/// The irrational number a little above `significand * 2^exponent`.
pub(crate) struct Factor {
    significand: u128,
    exponent: i32,
}

/// 180 / π.
pub(crate) const DEGREES: Factor =
    Factor { significand: 0xe52e_e0d3_1e0f_bdc3_0a97_537f_40d2_57d7, exponent: -122 };

/// π / 180.
pub(crate) const RADIANS: Factor =
    Factor { significand: 0x8efa_3512_94e9_c8ae_0ec5_f66e_9485_c4d9, exponent: -133 };

impl Factor {
    #[inline]
    pub fn convert(&self, format: Format, angle: f64) -> u64 {
        if angle == 0.0 || !angle.is_finite() {
            return format.narrow(angle, Rounding::NearestEven);
        }
        let Dyadic { significand, exponent } = Dyadic::of(angle);
        let shift = significand.leading_zeros();
        let normalised = u128::from(significand << shift);
        let low = normalised * u128::from(self.significand as u64);
        let high = normalised * (self.significand >> 64) + (low >> 64);
        // The lowest bit stands for the endless digits that follow.
        let product = Dyadic {
            significand: (high >> 64) as u64 | 1,
            exponent: exponent - shift as i32 + self.exponent + 128,
        };
        format.round(angle < 0.0, product, Rounding::NearestEven)
    }
}
