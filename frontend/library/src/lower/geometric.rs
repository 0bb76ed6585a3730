//! The geometric functions. Lengths are computed in `double`, where the square of a `float`
//! neither overflows nor underflows; a `double` vector is first scaled by a power of two.

use refcl_builtins::bounds::GeometricFn;
use refcl_builtins::op::{FloatOp, IntOp};
use refcl_builtins::types::Arithmetic;
use refcl_ir::{Builder, Value, Values};
use smallvec::smallvec;

use super::call::Call;
use super::convert::convert;
use super::emit::Emit;
use super::relational::test;
use crate::Predicate;

/// A vector whose largest component has a binary exponent beyond this, either way, is scaled.
const SAFE_EXPONENT: i64 = 450;
const SCALE_EXPONENT: i64 = 600;

pub(super) fn lower(builder: &mut Builder, call: Call, function: GeometricFn) -> Values {
    let element = call.result().element;
    let first = &call.arguments[0];
    match function {
        GeometricFn::Cross => cross(builder, first, &call.arguments[1]),
        GeometricFn::Dot => smallvec![dot(builder, first, &call.arguments[1])],
        GeometricFn::Length => smallvec![length(builder, first, element)],
        GeometricFn::Distance => {
            let difference = call.map(builder, |builder, pair| builder.float(FloatOp::Sub, pair));
            smallvec![length(builder, &difference, element)]
        }
        GeometricFn::Normalize => normalize(builder, first, element),
    }
}

fn cross(builder: &mut Builder, left: &[Value], right: &[Value]) -> Values {
    let mut result = Values::new();
    for (i, j) in [(1, 2), (2, 0), (0, 1)] {
        let products = [[left[i], right[j]], [left[j], right[i]]]
            .map(|factors| builder.float(FloatOp::Mul, &factors));
        result.push(builder.float(FloatOp::Sub, &products));
    }
    result.resize(left.len(), builder.float_like(left[0], 0.0));
    result
}

fn dot(builder: &mut Builder, left: &[Value], right: &[Value]) -> Value {
    let first = builder.float(FloatOp::Mul, &[left[0], right[0]]);
    let rest = left.iter().zip(right).skip(1);
    rest.fold(first, |sum, (&left, &right)| builder.float(FloatOp::Fma, &[left, right, sum]))
}

fn length(builder: &mut Builder, vector: &[Value], element: Arithmetic) -> Value {
    if vector.len() == 1 {
        return builder.float(FloatOp::Abs, vector);
    }
    let measured = Measured::new(builder, vector, element);
    match measured.scale {
        Some(scale) => builder.float(FloatOp::Div, &[measured.length, scale]),
        None => convert(builder, measured.length, Arithmetic::Double, element),
    }
}

fn normalize(builder: &mut Builder, vector: &[Value], element: Arithmetic) -> Values {
    let finite = without_infinities(builder, vector);
    let Measured { scale, length } = Measured::new(builder, &finite, element);
    // A zero vector is its own result.
    let is_zero = builder.float_with(FloatOp::Eq, length, 0.0);
    let one = builder.float_like(length, 1.0);
    let divisor = builder.select(is_zero, one, length);
    builder.each(&finite, |builder, component| {
        let Some(scale) = scale else {
            let wide = convert(builder, component, element, Arithmetic::Double);
            let quotient = builder.float(FloatOp::Div, &[wide, divisor]);
            return convert(builder, quotient, Arithmetic::Double, element);
        };
        // Scaling down comes after the division, or a small component would be lost.
        let [up, down] = [FloatOp::Max, FloatOp::Min].map(|op| builder.float(op, &[scale, one]));
        let enlarged = builder.float(FloatOp::Mul, &[component, up]);
        let quotient = builder.float(FloatOp::Div, &[enlarged, divisor]);
        builder.float(FloatOp::Mul, &[quotient, down])
    })
}

/// If a vector has infinities, they become ones and its finite components zeros, with their signs.
fn without_infinities(builder: &mut Builder, vector: &[Value]) -> Values {
    let infinite = builder.each(vector, |builder, x| test(builder, Predicate::Infinite, &[x]));
    let any_infinite = builder.fold(IntOp::Or, &infinite);
    let [zero, one] = [0.0, 1.0].map(|value| builder.float_like(vector[0], value));
    let factor = builder.select(any_infinite, zero, one);
    builder.each_pair(vector, &infinite, |builder, pair| {
        let unit = builder.float(FloatOp::CopySign, &[one, pair[0]]);
        let other = builder.float(FloatOp::Mul, &[pair[0], factor]);
        builder.select(pair[1], unit, other)
    })
}

/// The length of a vector in `double`, multiplied by `scale`.
struct Measured {
    scale: Option<Value>,
    length: Value,
}

impl Measured {
    fn new(builder: &mut Builder, vector: &[Value], element: Arithmetic) -> Self {
        let scale = (element == Arithmetic::Double).then(|| safe_scale(builder, vector));
        let components = builder.each(vector, |builder, component| match scale {
            Some(scale) => builder.float(FloatOp::Mul, &[component, scale]),
            None => convert(builder, component, element, Arithmetic::Double),
        });
        let square = dot(builder, &components, &components);
        Self { scale, length: builder.float(FloatOp::Sqrt, &[square]) }
    }
}

fn safe_scale(builder: &mut Builder, vector: &[Value]) -> Value {
    let magnitudes = builder.each(vector, |builder, x| builder.float(FloatOp::Abs, &[x]));
    let largest =
        magnitudes[1..].iter().fold(magnitudes[0], |a, &b| builder.float(FloatOp::Max, &[a, b]));
    let [huge, tiny, up, down, one] =
        [SAFE_EXPONENT, -SAFE_EXPONENT, SCALE_EXPONENT, -SCALE_EXPONENT, 0]
            .map(|exponent| builder.float_like(largest, power_of_two(exponent)));
    let is_huge = builder.float(FloatOp::Lt, &[huge, largest]);
    let is_tiny = builder.float(FloatOp::Lt, &[largest, tiny]);
    let unless_huge = builder.select(is_tiny, up, one);
    builder.select(is_huge, down, unless_huge)
}

fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(1f64.to_bits().wrapping_add_signed(exponent << (f64::MANTISSA_DIGITS - 1)))
}
