//! The operations whose results the specification leaves to the device for some operands: which
//! operands those are, and the words for each.

use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::{Rounding, ScalarType, Sign};
use refcl_ir::{Builder, Latitude, Op, Remark, Value};

use crate::Kind;

/// The kind of finding, what the work-item does, and the usual fix. `op` is a remark or a shuffle.
pub fn wording(op: &Op) -> (Kind, &'static str, &'static str) {
    use Kind::{DeviceDependent, UndefinedValue};
    let Op::Remark(Remark::Open(latitude)) = op else {
        let help =
            "test the id against the size of the group or the sub-group: the last may be short";
        return (UndefinedValue, "takes a value from a work-item that is not there", help);
    };
    match latitude {
        Latitude::Conversion(..) => (
            DeviceDependent,
            "converts a number that does not fit the integer type",
            "use a conversion with _sat, or bring the number into range first",
        ),
        Latitude::Quotient => {
            (DeviceDependent, "divides the least integer by -1", "use a wider type")
        }
        Latitude::Product24(_) => (
            DeviceDependent,
            "gives mul24 or mad24 a factor of more than 24 bits",
            "use the * operator",
        ),
        Latitude::Mix => (
            DeviceDependent,
            "gives mix a share outside 0 to 1",
            "clamp the share, or write x + (y - x) * a",
        ),
        Latitude::Extreme => (DeviceDependent, "gives min or max a NaN", "use fmin and fmax"),
        Latitude::Clamp(_) => (
            UndefinedValue,
            "gives clamp a lower bound above the upper one",
            "put the bounds in order",
        ),
        Latitude::SmoothStep => (
            UndefinedValue,
            "gives smoothstep a NaN, or edges that do not rise",
            "put the edges in order, and subtract the result from 1 if it is to fall",
        ),
        Latitude::BitField => (
            UndefinedValue,
            "names a bit field that passes the end of its type",
            "keep the offset plus the count within the type's width",
        ),
        Latitude::BallotEnd => (
            UndefinedValue,
            "looks for the first or last bit of an empty ballot",
            "test the ballot first",
        ),
    }
}

/// Emits the test of whether the device chooses `result`, which these operands made.
pub fn is_open(
    builder: &mut Builder,
    latitude: Latitude,
    result: Value,
    operands: &[Value],
) -> Value {
    let ty = builder.scalar_type(operands[0]);
    let with = |builder: &mut Builder, op, value, bits| {
        let constant = builder.constant(builder.scalar_type(value), bits);
        builder.int(op, &[value, constant])
    };
    let is_nan = |builder: &mut Builder, value| builder.float(FloatOp::Ne, &[value, value]);
    let [first, second] = match (latitude, operands) {
        (Latitude::Conversion(sign, rounding), &[x]) => {
            let bits = builder.scalar_type(result).bits();
            let (x, end) = (whole(builder, x, rounding), 2f64.powi(bits as i32));
            let range = if sign == Sign::Signed { [-end / 2.0, end / 2.0] } else { [0.0, end] };
            let [least, end] = range.map(|it| real(builder, builder.scalar_type(x), it));
            let is_below_end = builder.float(FloatOp::Lt, &[x, end]);
            [builder.float(FloatOp::Lt, &[x, least]), builder.int(IntOp::Not, &[is_below_end])]
        }
        (Latitude::Quotient, &[dividend, divisor]) => {
            let is_least = with(builder, IntOp::Eq, dividend, 1 << (ty.bits() - 1));
            let is_minus_one = with(builder, IntOp::Eq, divisor, u64::MAX);
            return builder.int(IntOp::And, &[is_least, is_minus_one]);
        }
        (Latitude::Product24(sign), &[x, y, ..]) => [x, y].map(|factor| {
            let raised = with(builder, IntOp::Add, factor, u64::from(sign == Sign::Signed) << 23);
            let excess = with(builder, IntOp::Shr(Sign::Unsigned), raised, 24);
            with(builder, IntOp::Ne, excess, 0)
        }),
        (Latitude::Clamp(sign), &[_, least, greatest]) => {
            let less = match ty.is_float() {
                true => ScalarOp::Float(FloatOp::Lt, ty),
                false => ScalarOp::Int(IntOp::Lt(sign), ty),
            };
            return builder.scalar(less, &[greatest, least]);
        }
        (Latitude::SmoothStep, &[from, to, x]) => {
            let rises = builder.float(FloatOp::Lt, &[from, to]);
            [builder.int(IntOp::Not, &[rises]), is_nan(builder, x)]
        }
        (Latitude::Mix, &[_, _, share]) => {
            let share = at_least_float(builder, share);
            let [zero, one] = [0.0, 1.0].map(|it| real(builder, builder.scalar_type(share), it));
            [[share, zero], [one, share]].map(|pair| builder.float(FloatOp::Lt, &pair))
        }
        (Latitude::Extreme, &[x, y]) => [x, y].map(|it| is_nan(builder, it)),
        (Latitude::BitField, &[.., offset, count]) => {
            let end = builder.int(IntOp::AddSat(Sign::Unsigned), &[offset, count]);
            let width = builder.constant(builder.scalar_type(end), ty.bits().into());
            return builder.int(IntOp::Lt(Sign::Unsigned), &[width, end]);
        }
        (Latitude::BallotEnd, &[any]) => return with(builder, IntOp::Eq, any, 0),
        _ => unreachable!("a front end gives {latitude:?} other operands"),
    };
    builder.int(IntOp::Or, &[first, second])
}

/// `x` rounded to a whole number, in a type that holds the ends of every integer's range.
fn whole(builder: &mut Builder, x: Value, rounding: Rounding) -> Value {
    let round = match rounding {
        Rounding::NearestEven => FloatOp::Rint,
        Rounding::TowardZero => FloatOp::Trunc,
        Rounding::TowardPositive => FloatOp::Ceil,
        Rounding::TowardNegative => FloatOp::Floor,
    };
    let x = at_least_float(builder, x);
    builder.float(round, &[x])
}

fn at_least_float(builder: &mut Builder, x: Value) -> Value {
    let (from, to, rounding) = (ScalarType::F16, ScalarType::F32, Rounding::NearestEven);
    match builder.scalar_type(x) == from {
        true => builder.scalar(ScalarOp::FloatToFloat { from, to, rounding }, &[x]),
        false => x,
    }
}

/// `ty` is `F32` or `F64`.
fn real(builder: &mut Builder, ty: ScalarType, value: f64) -> Value {
    let bits =
        if ty == ScalarType::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
    builder.constant(ty, bits)
}
