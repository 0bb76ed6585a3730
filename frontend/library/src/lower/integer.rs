//! The integer functions that take more than one operation.

use refcl_builtins::op::IntOp;
use refcl_builtins::types::{Arithmetic, ScalarType, Sign};
use refcl_ir::{Builder, Value, Values};
use smallvec::smallvec;

use super::call::Call;
use super::convert::{concatenate, reinterpret};
use super::emit::Emit;

/// The integer functions that take more than one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntegerFn {
    Clamp,
    Mul24,
    MulAdd24,
    MulHiAdd,
    Upsample,
    RotateRight,
    SwapBytes,
    BitfieldInsert,
    /// Extends as the result's sign says.
    BitfieldExtract,
    /// Of four bytes, as vectors or packed in a `uint`. A third argument is added, saturating.
    Dot {
        signs: [Sign; 2],
    },
    /// Stores the wrapped result, and tells whether it differs from the exact one.
    Checked(CheckedOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CheckedOp {
    Add,
    Sub,
    Mul,
}

pub(super) fn lower(builder: &mut Builder, call: Call, function: IntegerFn) -> Values {
    let result = call.result().element;
    let sign = result.sign();
    let nested = |builder: &mut Builder, inner, outer| {
        call.map(builder, |builder, operands| {
            let first = builder.int(inner, &operands[..2]);
            builder.int(outer, &[first, operands[2]])
        })
    };
    match function {
        IntegerFn::Clamp => nested(builder, IntOp::Max(sign), IntOp::Min(sign)),
        IntegerFn::Mul24 => call.map(builder, |builder, pair| builder.int(IntOp::Mul, pair)),
        IntegerFn::MulAdd24 => nested(builder, IntOp::Mul, IntOp::Add),
        IntegerFn::MulHiAdd => nested(builder, IntOp::MulHi(sign), IntOp::Add),
        IntegerFn::Upsample => call.map(builder, |builder, operands| {
            concatenate(builder, &[operands[1], operands[0]], result.scalar_type())
        }),
        IntegerFn::RotateRight => call.map(builder, |builder, operands| {
            let count = builder.int(IntOp::Neg, &[operands[1]]);
            builder.int(IntOp::RotateLeft, &[operands[0], count])
        }),
        IntegerFn::SwapBytes => {
            let count = result.scalar_type().bytes() as u8;
            let mut bytes = reinterpret(builder, &call.arguments[0], Arithmetic::UChar, count);
            bytes.reverse();
            reinterpret(builder, &bytes, result, 1)
        }
        IntegerFn::BitfieldInsert => call.map(builder, insert_field),
        IntegerFn::BitfieldExtract => call.map(builder, |builder, operands| {
            extract_field(builder, operands[0], operands[1], operands[2], sign)
        }),
        IntegerFn::Dot { signs } => smallvec![dot(builder, call, signs)],
        IntegerFn::Checked(op) => smallvec![checked(builder, call, op)],
    }
}

fn insert_field(builder: &mut Builder, operands: &[Value]) -> Value {
    let &[base, field, offset, count] = operands else { unreachable!("it has four parameters") };
    let (ones, zero) = (builder.int_like(base, u64::MAX), builder.word(0));
    let low_mask = extract_field(builder, ones, zero, count, Sign::Unsigned);
    let offset = builder.resize(offset, Sign::Unsigned, builder.scalar_type(base));
    let [mask, field] = [low_mask, field].map(|bits| builder.int(IntOp::Shl, &[bits, offset]));
    super::relational::bit_select(builder, base, field, mask)
}

/// Shifts the field to the top, and then down again.
fn extract_field(
    builder: &mut Builder,
    base: Value,
    offset: Value,
    count: Value,
    sign: Sign,
) -> Value {
    let ty = builder.scalar_type(base);
    let [offset, count] = [offset, count].map(|value| builder.resize(value, Sign::Unsigned, ty));
    // Shift counts are taken modulo the width, so this is the width less `count`.
    let down = builder.int(IntOp::Neg, &[count]);
    let up = builder.int(IntOp::Sub, &[down, offset]);
    let at_top = builder.int(IntOp::Shl, &[base, up]);
    let field = builder.int(IntOp::Shr(sign), &[at_top, down]);
    let (is_empty, zero) = (builder.int_with(IntOp::Eq, count, 0), builder.constant(ty, 0));
    builder.select(is_empty, zero, field)
}

fn dot(builder: &mut Builder, call: Call, signs: [Sign; 2]) -> Value {
    let [left, right] = [0, 1].map(|index| {
        let bytes = reinterpret(builder, &call.arguments[index], Arithmetic::UChar, 4);
        builder.each(&bytes, |builder, byte| builder.resize(byte, signs[index], ScalarType::I32))
    });
    let products = builder.each_pair(&left, &right, |builder, pair| builder.int(IntOp::Mul, pair));
    let sum = builder.fold(IntOp::Add, &products);
    match call.optional(2) {
        Some(addend) => builder.int(IntOp::AddSat(call.result().element.sign()), &[sum, addend]),
        None => sum,
    }
}

/// A 128-bit integer.
#[derive(Clone, Copy)]
struct Wide {
    high: Value,
    low: Value,
}

impl Wide {
    fn extend(builder: &mut Builder, value: Value, sign: Sign) -> Self {
        let low = builder.resize(value, sign, ScalarType::I64);
        let high = match sign {
            Sign::Signed => builder.int_with(IntOp::Shr(sign), low, 63),
            Sign::Unsigned => builder.int_like(low, 0),
        };
        Self { high, low }
    }

    fn combine(self, builder: &mut Builder, op: CheckedOp, other: Self) -> Self {
        let lows = [self.low, other.low];
        let with_carry = |builder: &mut Builder, op, lesser, greater| {
            let carry = builder.int(IntOp::Lt(Sign::Unsigned), &[lesser, greater]);
            let carry = builder.resize(carry, Sign::Unsigned, ScalarType::I64);
            builder.fold(op, &[self.high, other.high, carry])
        };
        match op {
            CheckedOp::Add => {
                let low = builder.int(IntOp::Add, &lows);
                Self { high: with_carry(builder, IntOp::Add, low, self.low), low }
            }
            CheckedOp::Sub => {
                let low = builder.int(IntOp::Sub, &lows);
                Self { high: with_carry(builder, IntOp::Sub, self.low, other.low), low }
            }
            CheckedOp::Mul => {
                let terms = [
                    builder.int(IntOp::MulHi(Sign::Unsigned), &lows),
                    builder.int(IntOp::Mul, &[self.high, other.low]),
                    builder.int(IntOp::Mul, &[self.low, other.high]),
                ];
                Self { high: builder.fold(IntOp::Add, &terms), low: builder.int(IntOp::Mul, &lows) }
            }
        }
    }
}

fn checked(builder: &mut Builder, call: Call, op: CheckedOp) -> Value {
    let [left, right] = [0, 1].map(|index| {
        Wide::extend(builder, call.scalar(index), call.parameter(index).element.sign())
    });
    let exact = left.combine(builder, op, right);
    let target = call.parameter(2);
    let wrapped = builder.resize(exact.low, Sign::Unsigned, target.element.scalar_type());
    builder.store(target.access(), call.scalar(2), &[wrapped]);
    let kept = Wide::extend(builder, wrapped, target.element.sign());
    let high_differs = builder.int(IntOp::Ne, &[kept.high, exact.high]);
    let low_differs = builder.int(IntOp::Ne, &[kept.low, exact.low]);
    builder.int(IntOp::Or, &[high_differs, low_differs])
}
