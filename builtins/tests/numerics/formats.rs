//! The small formats, and the trait over all element types.

use refcl_builtins::number::{E4M3Fn, E5M2, Element, SmallFloat, Tf32, bf16, f16};

use super::*;

/// A format as its definition gives it.
struct Definition {
    fraction_bits: u32,
    bias: i32,
    padding: u32,
    largest: u64,
    has_infinity: bool,
    nan: u64,
}

impl Definition {
    /// The value of a code without sign or padding, as if the exponent had no top.
    fn value(&self, code: u64) -> f64 {
        let one = 1 << self.fraction_bits;
        let (exponent, fraction) = ((code / one) as i32, (code % one) as f64 / one as f64);
        let significand = if exponent == 0 { 2.0 * fraction } else { 1.0 + fraction };
        significand * 2f64.powi(exponent - self.bias)
    }

    fn check<T: SmallFloat>(&self) {
        let sign_bit = 1 << (T::STORAGE.bits() - 1);
        let widen = evaluator(ScalarOp::Widen(T::FORMAT));
        for code in 0..sign_bit >> self.padding {
            for (sign, factor) in [(0, 1.0), (sign_bit, -1.0)] {
                let expected = if code <= self.largest {
                    (factor * self.value(code) as f32).to_bits()
                } else if self.has_infinity && code == self.largest + 1 {
                    (factor * f32::INFINITY).to_bits()
                } else {
                    0x7fc0_0000
                };
                let ignored = (1 << self.padding) - 1;
                let bits = sign | code << self.padding | ignored;
                assert_eq!(T::from_raw(bits).widen().to_bits(), expected, "{bits:#x}");
                assert_eq!(widen.call([bits, 0, 0]), expected.into(), "{bits:#x}");
            }
        }

        for code in 0..=self.largest {
            let midpoint = ((self.value(code) + self.value(code + 1)) / 2.0) as f32;
            self.assert_narrows::<T>(self.value(code) as f32, code);
            self.assert_narrows::<T>(midpoint.next_down(), code);
            self.assert_narrows::<T>(midpoint, code + code % 2);
            self.assert_narrows::<T>(midpoint.next_up(), code + 1);
        }
        self.assert_narrows::<T>(f32::MAX, self.largest + 1);
        self.assert_narrows::<T>(f32::INFINITY, self.largest + 1);
        for nan in [0x7f80_0001, 0xffff_ffff].map(f32::from_bits) {
            assert_eq!([T::narrow(nan), T::narrow_saturating(nan)].map(T::to_raw), [self.nan; 2]);
        }
    }

    fn assert_narrows<T: SmallFloat>(&self, magnitude: f32, code: u64) {
        for (value, sign) in [(magnitude, 0), (-magnitude, 1 << (T::STORAGE.bits() - 1))] {
            let saturated = sign | code.min(self.largest) << self.padding;
            let is_nan = code > self.largest && !self.has_infinity;
            let plain = if is_nan { self.nan } else { sign | code << self.padding };
            let in_rust = [T::narrow(value), T::narrow_saturating(value)].map(T::to_raw);
            let in_kernels = [false, true].map(|saturate| {
                let op = ScalarOp::Narrow { format: T::FORMAT, saturate };
                evaluator(op).call([value.to_raw(), 0, 0])
            });
            assert_eq!([in_rust, in_kernels], [[plain, saturated]; 2], "{value:e}");
        }
    }
}

const BFLOAT16: Definition = Definition {
    fraction_bits: 7,
    bias: 127,
    padding: 0,
    largest: 0x7f7f,
    has_infinity: true,
    nan: 0x7fc0,
};

#[test]
fn bfloat16() {
    BFLOAT16.check::<bf16>();
}

#[test]
fn tf32() {
    Definition { fraction_bits: 10, padding: 13, largest: 0x3fbff, nan: 0x7fc0_0000, ..BFLOAT16 }
        .check::<Tf32>();
}

#[test]
fn e4m3fn() {
    Definition {
        fraction_bits: 3,
        bias: 7,
        largest: 0x7e,
        has_infinity: false,
        nan: 0x7f,
        padding: 0,
    }
    .check::<E4M3Fn>();
}

#[test]
fn e5m2() {
    Definition { fraction_bits: 2, bias: 15, largest: 0x7b, nan: 0x7e, ..BFLOAT16 }.check::<E5M2>();
}

#[test]
fn small_floats_compare_and_print_by_value() {
    assert_eq!(E5M2::narrow(-0.0), E5M2::ZERO);
    assert_ne!(E5M2::narrow(f32::NAN), E5M2::narrow(f32::NAN));
    assert!(E4M3Fn::narrow(-2.0) < E4M3Fn::narrow(-1.0));
    assert_eq!(format!("{:.2}", Tf32::narrow(1.5)), "1.50");
}

#[test]
fn every_element_has_a_zero_and_keeps_its_bits() {
    fn check<T: Element>() {
        assert_eq!(const { T::ZERO }.to_raw(), 0);
        assert_eq!(T::ZERO, T::default());
        assert_eq!(T::STORAGE.bytes(), size_of::<T>());
        assert_eq!(T::from_raw(u64::MAX).to_raw(), T::STORAGE.truncate(u64::MAX));
    }
    macro_rules! check_each {
        ($($ty:ty),*) => { $(check::<$ty>();)* };
    }
    check_each!(bool, i8, u8, i16, u16, i32, u32, i64, u64);
    check_each!(f16, bf16, Tf32, E4M3Fn, E5M2, f32, f64);
}
