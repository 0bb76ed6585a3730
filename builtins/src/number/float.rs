//! What generic code needs to know of `half`, `float` and `double`.

use half::f16;

use super::Format;
use crate::types::Rounding;

pub(crate) trait Float {
    const FORMAT: Format;

    /// The exact value of `bits`.
    fn value(bits: u64) -> f64;

    /// The bits nearest to `value`, ties to even, with NaN made canonical.
    fn nearest(value: f64) -> u64;
}

// The `half` crate's conversion from `f64` rounds twice on some processors.
impl Float for f16 {
    const FORMAT: Format = Format::HALF;

    #[inline]
    fn value(bits: u64) -> f64 {
        Self::FORMAT.widen(bits)
    }

    #[inline]
    fn nearest(value: f64) -> u64 {
        Self::FORMAT.narrow(value, Rounding::NearestEven)
    }
}

impl Float for f32 {
    const FORMAT: Format = Format::SINGLE;

    #[inline(always)]
    fn value(bits: u64) -> f64 {
        f64::from(single(bits))
    }

    #[inline(always)]
    fn nearest(value: f64) -> u64 {
        single_bits(value as f32)
    }
}

impl Float for f64 {
    const FORMAT: Format = Format::DOUBLE;

    #[inline(always)]
    fn value(bits: u64) -> f64 {
        f64::from_bits(bits)
    }

    #[inline(always)]
    fn nearest(value: f64) -> u64 {
        Self::FORMAT.canonical(value.to_bits())
    }
}

#[inline(always)]
pub(crate) const fn single(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

/// The bits of `value`, with NaN made canonical.
#[inline(always)]
pub(crate) const fn single_bits(value: f32) -> u64 {
    Format::SINGLE.canonical(value.to_bits() as u64)
}
