//! Conversions between types. The processor does those that round its own way.

use super::Function;
use crate::number::{Dyadic, Element, Float, single, single_bits};
use crate::op::SmallFormat;
use crate::types::{Rounding, ScalarType, Sign};

pub(super) fn int_to_int(from: ScalarType, sign: Sign, to: ScalarType) -> Function {
    with_integer!(to, Sign::Unsigned, To => match (from, sign) {
        (ScalarType::Bool, Sign::Signed) => |a, _, _, _| To::from_raw(a.wrapping_neg()).to_raw(),
        _ => with_integer!(from, sign, From => |a, _, _, _| (From::from_raw(a) as To).to_raw()),
    })
}

pub(super) fn int_to_float(
    from: ScalarType,
    sign: Sign,
    to: ScalarType,
    rounding: Rounding,
) -> Function {
    if (from, sign) == (ScalarType::Bool, Sign::Signed) {
        return with_float!(to, To => |a, _, _, _| To::nearest(-(a as i64) as f64));
    }
    with_integer!(from, sign, From => match (to, rounding) {
        (ScalarType::F32, Rounding::NearestEven) => {
            |a, _, _, _| single_bits(From::from_raw(a) as f32)
        }
        (ScalarType::F64, Rounding::NearestEven) => {
            |a, _, _, _| (From::from_raw(a) as f64).to_bits()
        }
        _ => with_float!(to, To => |a, _, _, evaluator| {
            round_integer::<To>(From::from_raw(a).into(), evaluator.rounding)
        }),
    })
}

pub(super) fn round_integer<F: Float>(value: i128, rounding: Rounding) -> u64 {
    let magnitude = Dyadic { significand: value.unsigned_abs() as u64, exponent: 0 };
    F::FORMAT.round(value < 0, magnitude, rounding)
}

/// Rust's `as` saturates and gives 0 for NaN, which is the definition wanted.
pub(super) fn float_to_int(
    from: ScalarType,
    to: ScalarType,
    sign: Sign,
    rounding: Rounding,
) -> Function {
    with_float!(from, From => with_integer!(to, sign, To => match rounding {
        Rounding::TowardZero => |a, _, _, _| (From::value(a) as To).to_raw(),
        _ => |a, _, _, evaluator| (integral(From::value(a), evaluator.rounding) as To).to_raw(),
    }))
}

fn integral(value: f64, rounding: Rounding) -> f64 {
    match rounding {
        Rounding::NearestEven => value.round_ties_even(),
        Rounding::TowardZero => value.trunc(),
        Rounding::TowardPositive => value.ceil(),
        Rounding::TowardNegative => value.floor(),
    }
}

pub(super) fn float_to_float(from: ScalarType, to: ScalarType, rounding: Rounding) -> Function {
    with_float!(from, From => with_float!(to, To => match rounding {
        Rounding::NearestEven => |a, _, _, _| To::nearest(From::value(a)),
        _ => |a, _, _, evaluator| To::FORMAT.narrow(From::value(a), evaluator.rounding),
    }))
}

/// A [`Function`] of one operand, in which `$name` is the small format as a constant.
macro_rules! with_small_format {
    ($format:expr, $name:ident => |$a:ident| $body:expr) => {
        with_small_format!($format, $name => |$a| $body; BFloat16, Tf32, E4M3Fn, E5M2)
    };
    ($format:expr, $name:ident => |$a:ident| $body:expr; $($case:ident),+) => {
        match $format {$(
            SmallFormat::$case => |$a, _, _, _| {
                const $name: SmallFormat = SmallFormat::$case;
                $body
            },
        )+}
    };
}

pub(super) fn narrow(format: SmallFormat, saturate: bool) -> Function {
    if saturate {
        with_small_format!(format, FORMAT => |a| FORMAT.narrow(single(a), true))
    } else {
        with_small_format!(format, FORMAT => |a| FORMAT.narrow(single(a), false))
    }
}

pub(super) fn widen(format: SmallFormat) -> Function {
    with_small_format!(format, FORMAT => |a| FORMAT.widen(a))
}
