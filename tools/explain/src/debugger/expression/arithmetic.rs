//! C's conversions and operators on scalars. The builtins compute them, so they give the bits that
//! the kernel would get.

use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::{Arithmetic, FloatModes, ScalarType};
use refcl_frontend::BinaryOp;
use refcl_ir::Number;
use refcl_library::conversion;

fn compute(op: ScalarOp, mode: FloatModes, left: u64, right: u64) -> u64 {
    Evaluator::new(op, mode, Backend::Host).call([left, right, 0])
}

pub fn int(value: i32) -> Number {
    Number { ty: Arithmetic::Int, bits: value.cast_unsigned().into() }
}

pub fn is_true(number: Number) -> bool {
    number.to_f64() != 0.0
}

pub fn convert(number: Number, ty: Arithmetic) -> Number {
    let apply = |op| compute(op, FloatModes::default(), number.bits, 0);
    let bits = match ty {
        Arithmetic::Bool => is_true(number).into(),
        _ => conversion(number.ty, ty, None).map_or(number.bits, apply),
    };
    Number { ty, bits }
}

/// Not for `&&` and `||`, which may leave an operand unevaluated.
pub fn apply(
    operator: BinaryOp,
    [left, right]: [Number; 2],
    mode: FloatModes,
) -> Result<Number, String> {
    use BinaryOp::{Divide, Greater, GreaterEqual, Remainder, ShiftLeft, ShiftRight};
    // The types are declared in the order in which the usual conversions prefer them.
    let keeps_left_type = matches!(operator, ShiftLeft | ShiftRight) && !right.ty.is_float();
    let ty = if keeps_left_type { left.ty } else { left.ty.max(right.ty) }.max(Arithmetic::Int);
    let op = operator.meaning(ty);
    let op = op.ok_or_else(|| format!("that operator does not take a {}", ty.name()))?;
    let bits = match (operator, [left, right].map(|it| convert(it, ty).bits)) {
        (Divide | Remainder, [_, 0]) if !ty.is_float() => return Err("division by zero".into()),
        (Greater | GreaterEqual, [left, right]) => compute(op, mode, right, left),
        (_, [left, right]) => compute(op, mode, left, right),
    };
    Ok(Number { ty: if op.result_type() == ScalarType::Bool { Arithmetic::Int } else { ty }, bits })
}
