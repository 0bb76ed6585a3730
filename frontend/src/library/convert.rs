//! Conversions between arithmetic types: implicit ones, `convert_` and `as_`.

use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::{Arithmetic, Rounding, ScalarType, Sign};
use refcl_ir::{Builder, Value, Values};

/// C's implicit conversion of one scalar.
pub(crate) fn convert(
    builder: &mut Builder,
    value: Value,
    from: Arithmetic,
    to: Arithmetic,
) -> Value {
    convert_rounded(builder, value, from, to, None)
}

/// With no `rounding`, an integer result is truncated and a floating one is the nearest.
fn convert_rounded(
    builder: &mut Builder,
    value: Value,
    from: Arithmetic,
    to: Arithmetic,
    rounding: Option<Rounding>,
) -> Value {
    if from == to {
        return value;
    }
    if to == Arithmetic::Bool {
        let zero = builder.constant(from.scalar_type(), 0);
        return if from.is_float() {
            builder.float(FloatOp::Ne, &[value, zero])
        } else {
            builder.int(IntOp::Ne, &[value, zero])
        };
    }
    if from == Arithmetic::Bool && to.is_float() {
        let widened = builder.resize(value, Sign::Unsigned, ScalarType::I32);
        return convert(builder, widened, Arithmetic::Int, to);
    }
    let default = if to.is_float() { Rounding::NearestEven } else { Rounding::TowardZero };
    let rounding = rounding.unwrap_or(default);
    let (from_sign, to_sign) = (from.sign(), to.sign());
    let (from, to) = (from.scalar_type(), to.scalar_type());
    let op = match (from.is_float(), to.is_float()) {
        (false, false) => return builder.resize(value, from_sign, to),
        (false, true) => ScalarOp::IntToFloat { from, sign: from_sign, to, rounding },
        (true, false) => ScalarOp::FloatToInt { from, to, sign: to_sign, rounding },
        (true, true) => ScalarOp::FloatToFloat { from, to, rounding },
    };
    builder.scalar(op, &[value])
}

/// `as_type`: the same little-endian bytes as `count` components of type `to`. The padding of a
/// 3-component vector reads as zero.
pub(crate) fn reinterpret(
    builder: &mut Builder,
    components: &[Value],
    to: Arithmetic,
    count: u8,
) -> Values {
    let to = to.scalar_type();
    let from = builder.scalar_type(components[0]);
    let count = usize::from(count);
    (0..count)
        .map(|index| {
            let first = index * to.bytes() / from.bytes();
            let Some(&component) = components.get(first) else {
                return builder.constant(to, 0);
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
    let integer = builder.scalar_type(value).as_integer();
    let mut bits = builder.bitcast(value, integer);
    if offset > 0 {
        let offset = builder.constant(integer, offset as u64);
        bits = builder.int(IntOp::Shr(Sign::Unsigned), &[bits, offset]);
    }
    builder.resize(bits, Sign::Unsigned, to)
}

/// Joins the bits of `parts`, the first of them lowest.
fn concatenate(builder: &mut Builder, parts: &[Value], to: ScalarType) -> Value {
    let part_type = builder.scalar_type(parts[0]).as_integer();
    let widen = |builder: &mut Builder, part| {
        let bits = builder.bitcast(part, part_type);
        builder.resize(bits, Sign::Unsigned, to)
    };
    let mut joined = widen(builder, parts[0]);
    for (&part, index) in parts[1..].iter().zip(1..) {
        let part = widen(builder, part);
        let offset = builder.constant(to, index * u64::from(part_type.bits()));
        let shifted = builder.int(IntOp::Shl, &[part, offset]);
        joined = builder.int(IntOp::Or, &[joined, shifted]);
    }
    joined
}
