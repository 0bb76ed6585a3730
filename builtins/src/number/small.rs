//! The small formats of accelerators: bfloat16, TensorFloat-32, and 8-bit E4M3FN and E5M2.

use std::cmp::Ordering;
use std::fmt;

use half::bf16;

use super::{Element, Float, Format};
use crate::op::SmallFormat;
use crate::types::Rounding;

impl SmallFormat {
    /// The layout, and how many unused bits lie below it in storage.
    const fn layout(self) -> (Format, u32) {
        match self {
            Self::BFloat16 => (Format::BFLOAT16, 0),
            Self::Tf32 => (Format::TF32, 13),
            Self::E4M3Fn => (Format::E4M3FN, 0),
            Self::E5M2 => (Format::E5M2, 0),
        }
    }

    #[inline]
    pub(crate) fn narrow(self, value: f32, saturate: bool) -> u64 {
        let (format, padding) = self.layout();
        let limit = if saturate { format.widen(format.max_finite()) } else { f64::INFINITY };
        format.narrow(f64::from(value).clamp(-limit, limit), Rounding::NearestEven) << padding
    }

    /// The bits of the `f32` that has the same value.
    #[inline]
    pub(crate) fn widen(self, bits: u64) -> u64 {
        let (format, padding) = self.layout();
        f32::nearest(format.widen(bits >> padding))
    }
}

/// Conversions between `f32` and a small format, with the results that kernels get.
///
/// ```
/// use refcl_builtins::number::{E4M3Fn, SmallFloat};
///
/// assert_eq!(E4M3Fn::narrow(0.3).widen(), 0.3125);
/// assert!(E4M3Fn::narrow(1000.0).widen().is_nan());
/// assert_eq!(E4M3Fn::narrow_saturating(1000.0).widen(), 448.0);
/// ```
pub trait SmallFloat: Element {
    const FORMAT: SmallFormat;

    /// Rounds to nearest even. Overflow gives an infinity, or NaN if the format has none.
    fn narrow(value: f32) -> Self {
        Self::from_raw(Self::FORMAT.narrow(value, false))
    }

    /// Rounds to nearest even. Overflow and infinities give the largest value of their sign.
    fn narrow_saturating(value: f32) -> Self {
        Self::from_raw(Self::FORMAT.narrow(value, true))
    }

    /// The exact value.
    fn widen(self) -> f32 {
        super::single(Self::FORMAT.widen(self.to_raw()))
    }
}

impl SmallFloat for bf16 {
    const FORMAT: SmallFormat = SmallFormat::BFloat16;
}

macro_rules! small_float {
    ($(#[$doc:meta])* $name:ident($bits:ty)) => {
        $(#[$doc])*
        ///
        /// Values compare as floats do.
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name($bits);

        impl $name {
            pub const fn from_bits(bits: $bits) -> Self {
                Self(bits)
            }

            pub const fn to_bits(self) -> $bits {
                self.0
            }
        }

        impl SmallFloat for $name {
            const FORMAT: SmallFormat = SmallFormat::$name;
        }

        impl From<$name> for f32 {
            fn from(value: $name) -> Self {
                value.widen()
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.widen() == other.widen()
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.widen().partial_cmp(&other.widen())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.widen(), formatter)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.widen(), formatter)
            }
        }
    };
}

small_float! {
    /// TensorFloat-32: the top 19 bits of an `f32`. The other 13 are written as 0 and ignored.
    Tf32(u32)
}
small_float! {
    /// 4 exponent bits and 3 fraction bits, with no infinities. The largest value is 448.
    E4M3Fn(u8)
}
small_float! {
    /// 5 exponent bits and 2 fraction bits. The largest finite value is 57344.
    E5M2(u8)
}
