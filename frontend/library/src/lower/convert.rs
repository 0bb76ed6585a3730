//! Conversions between arithmetic types: implicit ones, `convert_` and `as_`.

use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{Arithmetic, Rounding, ScalarType, Sign};
use refcl_ir::{Builder, Op, Type, Value, ValueDef, Values};

use super::call::Call;
use super::emit::{Emit, integer_range};

/// `convert_type`. A conversion from floating point to an integer always saturates.
pub(super) fn lower(
    builder: &mut Builder,
    call: Call,
    saturate: bool,
    rounding: Option<Rounding>,
) -> Values {
    let (from, to) = (call.parameter(0).element, call.result().element);
    builder.each(&call.arguments[0], |builder, mut value| {
        if saturate && !from.is_float() {
            value = clamp_to_range(builder, value, from, to);
        }
        convert_rounded(builder, value, from, to, rounding)
    })
}

fn clamp_to_range(
    builder: &mut Builder,
    mut value: Value,
    from: Arithmetic,
    to: Arithmetic,
) -> Value {
    let [(from_least, from_greatest), (least, greatest)] =
        [from, to].map(|ty| integer_range(ty.scalar_type(), ty.sign()));
    if least as i64 > from_least as i64 {
        value = builder.int_with(IntOp::Max(Sign::Signed), value, least);
    }
    if greatest < from_greatest {
        value = builder.int_with(IntOp::Min(from.sign()), value, greatest);
    }
    value
}

/// C's implicit conversion of one scalar.
pub(super) fn convert(
    builder: &mut Builder,
    value: Value,
    from: Arithmetic,
    to: Arithmetic,
) -> Value {
    convert_rounded(builder, value, from, to, None)
}

pub(super) fn convert_rounded(
    builder: &mut Builder,
    value: Value,
    from: Arithmetic,
    to: Arithmetic,
    rounding: Option<Rounding>,
) -> Value {
    conversion(from, to, rounding).map_or(value, |op| builder.scalar(op, &[value]))
}

/// The operation that converts one scalar, unless its bits stay as they are. With no `rounding`, an
/// integer result is truncated and a floating one is the nearest. A `bool` may only be the source
/// of an integer.
pub fn conversion(
    from: Arithmetic,
    to: Arithmetic,
    rounding: Option<Rounding>,
) -> Option<ScalarOp> {
    let default = if to.is_float() { Rounding::NearestEven } else { Rounding::TowardZero };
    let rounding = rounding.unwrap_or(default);
    let (from_sign, to_sign) = (from.sign(), to.sign());
    let (from, to) = (from.scalar_type(), to.scalar_type());
    Some(match (from.is_float(), to.is_float()) {
        _ if from == to => return None,
        (false, false) => ScalarOp::IntToInt { from, sign: from_sign, to },
        (false, true) => ScalarOp::IntToFloat { from, sign: from_sign, to, rounding },
        (true, false) => ScalarOp::FloatToInt { from, to, sign: to_sign, rounding },
        (true, true) => ScalarOp::FloatToFloat { from, to, rounding },
    })
}

/// `as_type`: the same little-endian bytes as `count` components of type `to`. The padding of a
/// 3-component vector is undefined.
pub fn reinterpret(
    builder: &mut Builder,
    components: &[Value],
    to: Arithmetic,
    count: u8,
) -> Values {
    if builder.function.type_of(components[0]) == Type::Pointer {
        let address = builder.emit_one(Op::PointerToInt, components, Type::I64);
        return reinterpret(builder, &[address], to, count);
    }
    let to = to.scalar_type();
    let from = builder.scalar_type(components[0]);
    let count = usize::from(count);
    (0..count)
        .map(|index| {
            let first = index * to.bytes() / from.bytes();
            let Some(&component) = components.get(first) else {
                return builder.function.add_value(to.into(), ValueDef::Undefined(None));
            };
            let bits = if from.bytes() == to.bytes() {
                component
            } else if from.bytes() > to.bytes() {
                let offset = index * to.bytes() % from.bytes() * 8;
                extract_bits(builder, component, offset, to.as_integer())
            } else {
                let end = components.len().min(first + to.bytes() / from.bytes());
                concatenate(builder, &components[first..end], to.as_integer())
            };
            builder.bitcast(bits, to)
        })
        .collect()
}

fn extract_bits(builder: &mut Builder, value: Value, offset: usize, to: ScalarType) -> Value {
    let mut bits = builder.bits_of(value);
    if offset > 0 {
        bits = builder.int_with(IntOp::Shr(Sign::Unsigned), bits, offset as u64);
    }
    builder.resize(bits, Sign::Unsigned, to)
}

/// Joins the bits of `parts`, the first of them lowest.
pub(super) fn concatenate(builder: &mut Builder, parts: &[Value], to: ScalarType) -> Value {
    let part_bits = u64::from(builder.scalar_type(parts[0]).bits());
    let mut parts = builder.each(parts, |builder, part| {
        let bits = builder.bits_of(part);
        builder.resize(bits, Sign::Unsigned, to)
    });
    for (part, index) in parts.iter_mut().zip(0..).skip(1) {
        *part = builder.int_with(IntOp::Shl, *part, index * part_bits);
    }
    builder.fold(IntOp::Or, &parts)
}
