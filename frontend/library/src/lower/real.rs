//! The common functions, and the math functions that take more than one operation.

use refcl_builtins::op::{FloatOp, IntOp, MathFn, ScalarOp};
use refcl_builtins::types::ScalarType;
use refcl_ir::{Builder, Value, Values};

use super::call::Call;
use super::emit::{Emit, float_bits};

/// The floating-point functions that take more than one operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RealFn {
    Clamp,
    Max,
    Min,
    Mix,
    Nan,
    Reciprocal,
    Sign,
    SmoothStep,
    Step,
}

/// These return one result, and store another through their last argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TwoResultFn {
    Fract,
    Frexp,
    Lgamma,
    Modf,
    Remquo,
    SinCos,
}

pub(super) fn lower(builder: &mut Builder, call: Call, function: RealFn) -> Values {
    let ty = call.result().element.scalar_type();
    let [zero, one] = [0.0, 1.0].map(|value| builder.constant(ty, float_bits(ty, value)));
    call.map(builder, |builder, operands| match (function, operands) {
        (RealFn::Clamp, &[x, least, greatest]) => clamp(builder, x, least, greatest),
        (RealFn::Max, &[x, y]) => if_less(builder, [x, y], y, x),
        (RealFn::Min, &[x, y]) => if_less(builder, [y, x], y, x),
        (RealFn::Step, &[edge, x]) => if_less(builder, [x, edge], zero, one),
        (RealFn::Reciprocal, &[x]) => builder.float(FloatOp::Div, &[one, x]),
        (RealFn::Nan, &[code]) => nan(builder, code, ty),
        (RealFn::Mix, &[x, y, share]) => {
            let difference = builder.float(FloatOp::Sub, &[y, x]);
            let part = builder.float(FloatOp::Mul, &[difference, share]);
            builder.float(FloatOp::Add, &[x, part])
        }
        (RealFn::Sign, &[x]) => {
            let magnitude = builder.float(FloatOp::Abs, &[x]);
            let unit = if_less(builder, [zero, magnitude], one, zero);
            let signed = builder.float(FloatOp::CopySign, &[unit, x]);
            let is_nan = builder.float(FloatOp::Ne, &[x, x]);
            builder.select(is_nan, zero, signed)
        }
        (RealFn::SmoothStep, &[from, to, x]) => {
            let [travelled, span] = [x, to].map(|end| builder.float(FloatOp::Sub, &[end, from]));
            let ratio = builder.float(FloatOp::Div, &[travelled, span]);
            let t = clamp(builder, ratio, zero, one);
            let square = builder.float(FloatOp::Mul, &[t, t]);
            let less_twice = builder.float_with(FloatOp::Mul, t, -2.0);
            let factor = builder.float_with(FloatOp::Add, less_twice, 3.0);
            builder.float(FloatOp::Mul, &[square, factor])
        }
        _ => unreachable!("the signature table gives {function:?} other parameters"),
    })
}

fn if_less(builder: &mut Builder, compared: [Value; 2], then: Value, otherwise: Value) -> Value {
    let less = builder.float(FloatOp::Lt, &compared);
    builder.select(less, then, otherwise)
}

fn clamp(builder: &mut Builder, x: Value, least: Value, greatest: Value) -> Value {
    let raised = builder.float(FloatOp::Max, &[x, least]);
    builder.float(FloatOp::Min, &[raised, greatest])
}

/// The positive quiet NaN whose payload is the low bits of `code`.
fn nan(builder: &mut Builder, code: Value, ty: ScalarType) -> Value {
    let infinity = float_bits(ty, f64::INFINITY);
    let quiet = 1 << (infinity.trailing_zeros() - 1);
    let payload = builder.int_with(IntOp::And, code, quiet - 1);
    let bits = builder.int_with(IntOp::Or, payload, infinity | quiet);
    builder.bitcast(bits, ty)
}

pub(super) fn lower_two_results(
    builder: &mut Builder,
    call: Call,
    function: TwoResultFn,
) -> Values {
    let ty = call.result().element.scalar_type();
    let math = |function| ScalarOp::Math(function, ty);
    let (returned, stored) = match function {
        TwoResultFn::Fract => (MathFn::Fract, ScalarOp::Float(FloatOp::Floor, ty)),
        TwoResultFn::Frexp => (MathFn::FrexpFraction, math(MathFn::FrexpExponent)),
        TwoResultFn::Lgamma => (MathFn::Lgamma, math(MathFn::LgammaSign)),
        TwoResultFn::Modf => (MathFn::ModfFraction, ScalarOp::Float(FloatOp::Trunc, ty)),
        TwoResultFn::Remquo => (MathFn::Remainder, math(MathFn::RemquoQuotient)),
        TwoResultFn::SinCos => (MathFn::Sin, math(MathFn::Cos)),
    };
    let last = call.arguments.len() - 1;
    let operands = Call { arguments: &call.arguments[..last], ..call };
    let stored = operands.apply(builder, stored);
    builder.store(call.parameter(last).access(), call.scalar(last), &stored);
    operands.apply(builder, math(returned))
}
