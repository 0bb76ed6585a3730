//! Particular results: refcl's choices, floating-point modes, and inputs that libraries get wrong.

use refcl_builtins::number::Element;
use refcl_builtins::op::FloatOp::{self, *};
use refcl_builtins::op::MathFn;

use super::*;

const NAN: u64 = 0x7fc0_0000;
const SIGN: u64 = 0x8000_0000;
const ONE: u64 = 0x3f80_0000;

/// Applies `op` to values that every float type holds, and gives the result as a `double`.
fn apply(op: FloatOp, ty: ScalarType, x: f64, y: f64) -> u64 {
    let convert = |from, to, bits| {
        evaluator(ScalarOp::FloatToFloat { from, to, rounding: NearestEven }).call([bits, 0, 0])
    };
    let operands = [x, y, 0.0].map(|value| convert(F64, ty, value.to_bits()));
    let result = evaluator(ScalarOp::Float(op, ty)).call(operands);
    if op.is_comparison() { (result as f64).to_bits() } else { convert(ty, F64, result) }
}

fn math(function: MathFn, x: f32, y: impl Element) -> u64 {
    evaluator(ScalarOp::Math(function, F32)).call([x.to_raw(), y.to_raw(), 0])
}

#[test]
fn signed_zeros_ties_and_nan_operands() {
    let cases = [
        (Floor, -0.5, 0.0, -1.0),
        (Ceil, -0.5, 0.0, -0.0),
        (Trunc, -0.75, 0.0, -0.0),
        (Rint, -0.5, 0.0, -0.0),
        (Rint, 2.5, 0.0, 2.0),
        (Round, -0.25, 0.0, -0.0),
        (Round, -2.5, 0.0, -3.0),
        (Sqrt, -0.0, 0.0, -0.0),
        (Neg, 0.0, 0.0, -0.0),
        (Abs, -2.0, 0.0, 2.0),
        (CopySign, 2.0, -0.0, -2.0),
        (Min, 0.0, -0.0, -0.0),
        (Min, -0.0, 0.0, -0.0),
        (Max, 0.0, -0.0, 0.0),
        (Max, -0.0, 0.0, 0.0),
        (Min, 3.0, 2.0, 2.0),
        (Max, 3.0, 2.0, 3.0),
        (Min, f64::NAN, 2.0, 2.0),
        (Max, 2.0, f64::NAN, 2.0),
        (Eq, 0.0, -0.0, 1.0),
        (Eq, f64::NAN, f64::NAN, 0.0),
        (Ne, f64::NAN, f64::NAN, 1.0),
        (Lt, -0.0, 0.0, 0.0),
        (Le, 1.0, 1.0, 1.0),
        (Le, 1.0, f64::NAN, 0.0),
    ];
    for ty in FLOATS {
        for (op, x, y, expected) in cases {
            assert_eq!(apply(op, ty, x, y), f64::to_bits(expected), "{op:?} {ty:?} of {x}, {y}");
        }
    }
}

#[test]
fn nans_are_canonical_unless_only_the_sign_is_set() {
    for (ty, canonical) in FLOATS.into_iter().zip([0x7e00, NAN, 0x7ff8 << 48]) {
        let nan = ty.truncate(u64::MAX);
        let call = |op| evaluator(ScalarOp::Float(op, ty)).call([nan; 3]);
        for op in [Sqrt, Floor, Ceil, Trunc, Rint, Round, Add, Sub, Mul, Div, Min, Max, Fma] {
            assert_eq!(call(op), canonical, "{op:?} {ty:?}");
        }
        assert_eq!([Neg, Abs, CopySign].map(call), [nan >> 1, nan >> 1, nan]);
    }
}

#[test]
fn fma_rounds_once() {
    let fma = |ty, operands| evaluator(ScalarOp::Float(Fma, ty)).call(operands);
    assert_eq!(fma(F32, [0x9700_0800, 0x1cff_f001, 0x0001_0002]), 0x0001_0001);
    // 3 * 683 is halfway between two halves, and the addend is lost in a float.
    assert_eq!(fma(F16, [0x4200, 0x6156, 0x0001]), 0x6801);
}

#[test]
fn arithmetic_follows_the_rounding_mode() {
    let third = |sign| {
        ROUNDINGS.map(|rounding| {
            let mode = FloatMode { rounding, ..FloatMode::default() };
            let divide = Evaluator::new(ScalarOp::Float(Div, F32), mode, Backend::Host);
            divide.call([ONE | sign, 3f32.to_raw(), 0])
        })
    };
    assert_eq!(third(0), [0x3eaa_aaab, 0x3eaa_aaaa, 0x3eaa_aaab, 0x3eaa_aaaa]);
    assert_eq!(third(SIGN), [0xbeaa_aaab, 0xbeaa_aaaa, 0xbeaa_aaaa, 0xbeaa_aaab]);
}

#[test]
fn flushing_reaches_float_operands_and_results_only() {
    let mode = FloatMode { flush_subnormals: true, ..FloatMode::default() };
    let call = |op, a, b| Evaluator::new(op, mode, Backend::Host).call([a, b, 0]);
    let smallest_normal = f32::MIN_POSITIVE.to_raw();
    assert_eq!(call(ScalarOp::Float(Add, F32), smallest_normal, 1), smallest_normal);
    assert_eq!(call(ScalarOp::Float(Mul, F32), smallest_normal, (-0.5f32).to_raw()), SIGN);
    assert_eq!(call(ScalarOp::Float(Eq, F32), 1, 0), 1);
    assert_eq!(call(ScalarOp::Float(Neg, F32), 1, 0), SIGN | 1);
    assert_eq!(call(ScalarOp::Float(Add, F64), 1, 1), 2);
    assert_eq!(call(ScalarOp::Float(Add, F16), 1, 1), 2);
    assert_eq!(call(ScalarOp::Math(MathFn::Ldexp, F32), ONE, 1), 2f32.to_raw());
    assert_eq!(call(ScalarOp::Math(MathFn::Ilogb, F32), 2f32.to_raw(), 0), 1);
    assert_eq!(call(ScalarOp::FloatToFloat { from: F32, to: F64, rounding: NearestEven }, 1, 0), 0);
}

#[test]
fn the_flush_operation_changes_subnormals_alone() {
    let flush = |bits| evaluator(ScalarOp::Float(Flush, F32)).call([bits, 0, 0]);
    assert_eq!([0x7f_ffff, SIGN | 1].map(flush), [0, SIGN]);
    assert_eq!([0x80_0000, 0x7f80_0001].map(flush), [0x80_0000, 0x7f80_0001]);
}

#[test]
fn integer_results_that_the_specification_leaves_open() {
    assert_eq!(math(MathFn::Ilogb, 0.0, 0), i32::MIN.to_raw());
    assert_eq!(math(MathFn::Ilogb, f32::NAN, 0), i32::MAX.to_raw());
    assert_eq!(math(MathFn::LgammaSign, f32::NEG_INFINITY, 0), 0);
    assert_eq!(math(MathFn::RemquoQuotient, -300.0, 1f32), (-44).to_raw());
}

#[test]
fn pown_decides_results_that_a_double_puts_on_a_midpoint() {
    // The first lies on the side of its even neighbour, and the second does not.
    assert_eq!(math(MathFn::Pown, 1.610_709_8, 60), 0x5419_77d2);
    assert_eq!(math(MathFn::Pown, 1.591_674_6, -101), 0x1d9a_dec3);
}
