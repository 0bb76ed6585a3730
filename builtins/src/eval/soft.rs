//! Basic arithmetic and conversions by Berkeley SoftFloat, in any rounding mode.

use softfloat_wrapper::{F16, F32, F64, Float, RoundingMode};

use super::{Evaluator, Function};
use crate::number::{Element, Format};
use crate::op::{FloatOp, ScalarOp};
use crate::types::{Rounding, ScalarType, Sign};

trait Soft: Float + Copy {
    const FORMAT: Format;

    fn read(bits: u64) -> Self;

    /// The bits, with NaN made canonical.
    fn write(self) -> u64;

    fn convert(from: impl Soft, mode: RoundingMode) -> Self;
}

macro_rules! soft_types {
    ($($name:ty: $format:ident, $convert:ident);*) => {$(
        impl Soft for $name {
            const FORMAT: Format = Format::$format;

            fn read(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn write(self) -> u64 {
                Self::FORMAT.canonical(self.to_bits().to_raw())
            }

            fn convert(from: impl Soft, mode: RoundingMode) -> Self {
                from.$convert(mode)
            }
        }
    )*};
}

soft_types!(F16: HALF, to_f16; F32: SINGLE, to_f32; F64: DOUBLE, to_f64);

/// `None` for an operation that is not SoftFloat's to define.
pub(super) fn function(op: ScalarOp) -> Option<Function> {
    Some(match op {
        ScalarOp::Float(op, ty) => with_float!(ty, [F16, F32, F64], S => arithmetic::<S>(op)?),
        ScalarOp::IntToFloat { from, sign, to, .. } if from != ScalarType::Bool => {
            with_float!(to, [F16, F32, F64], S => with_integer!(from, sign, I => {
                |a, _, _, evaluator| from_integer::<S>(I::from_raw(a).into(), mode(evaluator))
            }))
        }
        ScalarOp::FloatToInt { from, to, sign, .. } => {
            with_float!(from, [F16, F32, F64], S => with_integer!(to, sign, I => {
                |a, _, _, evaluator| {
                    let value = to_integer(S::read(a), mode(evaluator));
                    (value.clamp(I::MIN.into(), I::MAX.into()) as I).to_raw()
                }
            }))
        }
        ScalarOp::FloatToFloat { from, to, .. } => {
            with_float!(from, [F16, F32, F64], From => with_float!(to, [F16, F32, F64], To => {
                |a, _, _, evaluator| To::convert(From::read(a), mode(evaluator)).write()
            }))
        }
        _ => return None,
    })
}

fn arithmetic<S: Soft>(op: FloatOp) -> Option<Function> {
    Some(match op {
        FloatOp::Add => |a, b, _, evaluator| S::read(a).add(S::read(b), mode(evaluator)).write(),
        FloatOp::Sub => |a, b, _, evaluator| S::read(a).sub(S::read(b), mode(evaluator)).write(),
        FloatOp::Mul => |a, b, _, evaluator| S::read(a).mul(S::read(b), mode(evaluator)).write(),
        FloatOp::Div => |a, b, _, evaluator| S::read(a).div(S::read(b), mode(evaluator)).write(),
        FloatOp::Sqrt => |a, _, _, evaluator| S::read(a).sqrt(mode(evaluator)).write(),
        FloatOp::Fma => |a, b, c, evaluator| {
            S::read(a).fused_mul_add(S::read(b), S::read(c), mode(evaluator)).write()
        },
        _ => return None,
    })
}

fn from_integer<S: Soft>(value: i128, mode: RoundingMode) -> u64 {
    if value < 0 { S::from_i64(value as i64, mode) } else { S::from_u64(value as u64, mode) }
        .write()
}

/// Saturates to the union of `i64` and `u64`. What SoftFloat gives out of range depends on which
/// processor it is built to imitate, so those values never reach it.
fn to_integer(value: impl Soft, mode: RoundingMode) -> i128 {
    let value = value.to_f64(mode);
    if Format::DOUBLE.is_nan(value.to_bits()) {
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

fn mode(evaluator: &Evaluator) -> RoundingMode {
    match evaluator.rounding {
        Rounding::NearestEven => RoundingMode::TiesToEven,
        Rounding::TowardZero => RoundingMode::TowardZero,
        Rounding::TowardPositive => RoundingMode::TowardPositive,
        Rounding::TowardNegative => RoundingMode::TowardNegative,
    }
}
