//! Berkeley SoftFloat defines basic arithmetic and conversions, in every rounding mode.

use refcl_builtins::number::Element;
use refcl_builtins::op::FloatOp;
use softfloat_wrapper::{self as soft, F64, Float, RoundingMode};

use super::backends::{arithmetic, conversions, operands};
use super::{BACKENDS, Evaluator, FloatMode, ROUNDINGS, Rounding, ScalarOp, ScalarType};
use super::{integer_range, integer_value};

trait Soft: Float + Copy {
    fn read(bits: u64) -> Self;

    /// The bits, with NaN made canonical.
    fn write(self) -> u64;

    fn convert(from: impl Soft, mode: RoundingMode) -> Self;
}

macro_rules! soft_types {
    ($($name:ty: $nan:literal, $convert:ident);*) => {$(
        impl Soft for $name {
            fn read(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn write(self) -> u64 {
                if self.eq(self) { self.to_bits().to_raw() } else { $nan }
            }

            fn convert(from: impl Soft, mode: RoundingMode) -> Self {
                from.$convert(mode)
            }
        }
    )*};
}

soft_types!(soft::F16: 0x7e00, to_f16; soft::F32: 0x7fc0_0000, to_f32; F64: 0x7ff8_0000_0000_0000, to_f64);

macro_rules! with_soft {
    ($ty:expr, $name:ident => $body:expr) => {
        match $ty {
            ScalarType::F16 => {
                type $name = soft::F16;
                $body
            }
            ScalarType::F32 => {
                type $name = soft::F32;
                $body
            }
            _ => {
                type $name = F64;
                $body
            }
        }
    };
}

fn defined(op: ScalarOp, operands: [u64; 3], rounding: Rounding) -> u64 {
    let first = operands[0];
    match op {
        ScalarOp::Float(op, ty) => with_soft!(ty, S => {
            let ([a, b, c], mode) = (operands.map(S::read), mode(rounding));
            match op {
                FloatOp::Add => a.add(b, mode),
                FloatOp::Sub => a.sub(b, mode),
                FloatOp::Mul => a.mul(b, mode),
                FloatOp::Div => a.div(b, mode),
                FloatOp::Sqrt => a.sqrt(mode),
                _ => a.fused_mul_add(b, c, mode),
            }
            .write()
        }),
        ScalarOp::IntToFloat { from, sign, to, rounding } => with_soft!(to, S => {
            match integer_value(from, sign, first) {
                value @ ..0 => S::from_i64(value as i64, mode(rounding)).write(),
                value => S::from_u64(value as u64, mode(rounding)).write(),
            }
        }),
        ScalarOp::FloatToInt { from, to, sign, rounding } => {
            let value = with_soft!(from, S => to_integer(S::read(first), mode(rounding)));
            let (lowest, highest) = integer_range(to, sign);
            to.truncate(value.clamp(lowest, highest) as u64)
        }
        ScalarOp::FloatToFloat { from, to, rounding } => with_soft!(from, From => {
            with_soft!(to, To => To::convert(From::read(first), mode(rounding)).write())
        }),
        _ => unreachable!("{op:?} is not SoftFloat's to define"),
    }
}

/// Saturates to the union of `i64` and `u64`. What SoftFloat gives out of range depends on which
/// processor it is built to imitate, so those values never reach it.
fn to_integer(value: impl Soft, mode: RoundingMode) -> i128 {
    let value = value.to_f64(mode);
    if f64::from_bits(value.to_bits()).is_nan() {
        0
    } else if value.le(F64::from_f64(i64::MIN as f64)) {
        i64::MIN.into()
    } else if value.is_negative() {
        value.to_i64(mode, false).into()
    } else if value.lt(F64::from_f64(u64::MAX as f64)) {
        value.to_u64(mode, false).into()
    } else {
        u64::MAX.into()
    }
}

fn mode(rounding: Rounding) -> RoundingMode {
    match rounding {
        Rounding::NearestEven => RoundingMode::TiesToEven,
        Rounding::TowardZero => RoundingMode::TowardZero,
        Rounding::TowardPositive => RoundingMode::TowardPositive,
        Rounding::TowardNegative => RoundingMode::TowardNegative,
    }
}

fn assert_as_defined(op: ScalarOp, rounding: Rounding, count: usize) {
    let mode = FloatMode { rounding, ..FloatMode::default() };
    let evaluators = BACKENDS.map(|backend| Evaluator::new(op, mode, backend));
    for operands in operands(op).take(count) {
        let expected = [defined(op, operands, rounding); 2];
        let actual = evaluators.map(|it| it.call(operands));
        assert_eq!(actual, expected, "{op:?} of {operands:x?}, {rounding:?}");
    }
}

#[test]
fn arithmetic_is_as_defined() {
    for op in arithmetic() {
        ROUNDINGS.into_iter().for_each(|rounding| assert_as_defined(op, rounding, 200_000));
    }
}

#[test]
fn conversions_are_as_defined() {
    conversions().for_each(|op| assert_as_defined(op, Rounding::NearestEven, 20_000));
}
