//! The one trait over every type that a buffer can hold.

use std::fmt::{Debug, Display};

use half::{bf16, f16};

use super::{E4M3Fn, E5M2, Tf32};
use crate::types::ScalarType;

mod sealed {
    pub trait Sealed {}
}

/// `bool`, an integer of 8 to 64 bits, or a floating-point number of any format.
///
/// ```
/// use refcl_builtins::number::{E5M2, Element};
///
/// const fn zeros<T: Element, const N: usize>() -> [T; N] {
///     [T::ZERO; N]
/// }
/// const ROW: [E5M2; 4] = zeros();
/// assert_eq!(ROW.map(E5M2::to_bits), [0; 4]);
/// ```
pub trait Element:
    Copy + Debug + Display + Default + PartialOrd + Send + Sync + sealed::Sealed + 'static
{
    /// The value whose bits are all 0.
    const ZERO: Self;

    /// The machine type that holds the bits in a kernel.
    const STORAGE: ScalarType;

    /// The bits, zero-extended.
    fn to_raw(self) -> u64;

    /// Reads the lowest `size_of::<Self>()` bytes. A `bool` is true if its byte is not 0.
    fn from_raw(bits: u64) -> Self;
}

impl sealed::Sealed for bool {}

impl Element for bool {
    const ZERO: Self = false;
    const STORAGE: ScalarType = ScalarType::Bool;

    #[inline]
    fn to_raw(self) -> u64 {
        self.into()
    }

    #[inline]
    fn from_raw(bits: u64) -> Self {
        bits as u8 != 0
    }
}

macro_rules! integer_elements {
    ($($name:ty: $storage:ident),*) => {$(
        impl sealed::Sealed for $name {}

        impl Element for $name {
            const ZERO: Self = 0;
            const STORAGE: ScalarType = ScalarType::$storage;

            #[inline(always)]
            fn to_raw(self) -> u64 {
                Self::STORAGE.truncate(self as u64)
            }

            #[inline(always)]
            fn from_raw(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}

macro_rules! float_elements {
    ($($name:ty: $storage:ident),*) => {$(
        impl sealed::Sealed for $name {}

        impl Element for $name {
            const ZERO: Self = Self::from_bits(0);
            const STORAGE: ScalarType = ScalarType::$storage;

            #[inline]
            fn to_raw(self) -> u64 {
                self.to_bits().into()
            }

            #[inline]
            fn from_raw(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }
        }
    )*};
}

integer_elements!(i8: I8, u8: I8, i16: I16, u16: I16, i32: I32, u32: I32, i64: I64, u64: I64);
float_elements!(f16: F16, f32: F32, f64: F64, bf16: I16, Tf32: I32, E4M3Fn: I8, E5M2: I8);
