//! A library function in one type, and the list of them all.

use std::fmt;

use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::number::f16;
use refcl_builtins::op::MathFn::{self, *};
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::{FloatMode, Rounding, ScalarType};

#[rustfmt::skip]
pub const FUNCTIONS: [MathFn; 56] = [
    Acos, Acosh, Acospi, Asin, Asinh, Asinpi, Atan, Atanh, Atanpi, Cbrt, Cos, Cosh, Cospi, Degrees,
    Erf, Erfc, Exp, Exp2, Exp10, Expm1, Fract, FrexpFraction, Lgamma, Log, Log2, Log10, Log1p, Logb,
    ModfFraction, Radians, Rsqrt, Sin, Sinh, Sinpi, Tan, Tanh, Tanpi, Tgamma, Atan2, Atan2pi, Fdim,
    Fmod, Hypot, MaxMag, MinMag, NextAfter, Pow, Powr, Remainder, Ldexp, Pown, Rootn, FrexpExponent,
    Ilogb, LgammaSign, RemquoQuotient,
];

#[derive(Clone, Copy, Debug)]
pub struct Function {
    pub name: MathFn,
    pub ty: ScalarType,
}

impl Function {
    pub(crate) fn op(self) -> ScalarOp {
        ScalarOp::Math(self.name, self.ty)
    }

    pub(crate) fn second_type(self) -> Option<ScalarType> {
        self.op().operand_types().get(1).copied()
    }

    /// How many bits the operands have together.
    pub fn input_bits(self) -> u32 {
        self.op().operand_types().iter().map(|ty| ty.bits()).sum()
    }
}

impl fmt::Display for Function {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?} {:?}", self.name, self.ty)
    }
}

/// A floating-point type in the terms of C's `float.h`, which are MPFR's too.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub digits: i32,
    pub min_exponent: i32,
    pub max_exponent: i32,
}

impl Limits {
    pub fn of(ty: ScalarType) -> Self {
        let (digits, min_exponent, max_exponent) = match ty {
            ScalarType::F16 => (f16::MANTISSA_DIGITS, f16::MIN_EXP, f16::MAX_EXP),
            ScalarType::F32 => (f32::MANTISSA_DIGITS, f32::MIN_EXP, f32::MAX_EXP),
            _ => (f64::MANTISSA_DIGITS, f64::MIN_EXP, f64::MAX_EXP),
        };
        Self { digits: digits as i32, min_exponent, max_exponent }
    }

    /// The binary logarithm of the smallest subnormal.
    pub fn tiniest(self) -> i32 {
        self.min_exponent - self.digits
    }

    pub fn below_one(self) -> f64 {
        1.0 - f64::from(-self.digits).exp2()
    }

    pub fn max(self) -> f64 {
        2.0 * self.below_one() * f64::from(self.max_exponent - 1).exp2()
    }
}

/// The value of the bits of a float or an `I32`.
#[inline]
pub(crate) fn value(ty: ScalarType, bits: u64) -> f64 {
    match ty {
        ScalarType::F16 => f16::from_bits(bits as u16).to_f64(),
        ScalarType::F32 => f32::from_bits(bits as u32).into(),
        ScalarType::F64 => f64::from_bits(bits),
        _ => f64::from(bits as i32),
    }
}

/// The bits of a float or an `I32` that are nearest to `value`, with NaN canonical.
#[inline]
pub(crate) fn bits(ty: ScalarType, value: f64) -> u64 {
    match ty {
        // The tests of conversions hold this one to SoftFloat and to a search of every half.
        ScalarType::F16 => {
            let rounding = Rounding::NearestEven;
            let op = ScalarOp::FloatToFloat { from: ScalarType::F64, to: ty, rounding };
            evaluator(op).call([value.to_bits(), 0, 0])
        }
        ScalarType::F32 if value.is_nan() => 0x7fc0_0000,
        ScalarType::F32 => (value as f32).to_bits().into(),
        ScalarType::F64 if value.is_nan() => 0x7ff8_0000_0000_0000,
        ScalarType::F64 => value.to_bits(),
        _ => (value as i32).cast_unsigned().into(),
    }
}

pub(crate) fn evaluator(op: ScalarOp) -> Evaluator {
    Evaluator::new(op, FloatMode::default(), Backend::Host)
}
