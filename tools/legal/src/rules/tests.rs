//! Holds each range against results from inside its operands' ranges, which Rust's own arithmetic
//! and the host's math library compute.

use refcl::{Device, Program, Settings};
use refcl_builtins::bounds::{Grade, ROUNDED, ulps};
use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::op::{FloatOp, IntOp, MathFn, ScalarOp};
use refcl_builtins::types::FloatMode;
use refcl_builtins::types::ScalarType::{F32, I8};

use super::*;
use crate::DeviceTraits;

fn rule(op: ScalarOp, rounded: Rounded) -> Rule {
    let program = Program::build(&Device::new(Settings::default()), "k.cl", "", "").unwrap();
    let allowance = Allowance::new(&program, &DeviceTraits::default(), false);
    Rule::Float(FloatRule::new(op, Grade::Full, rounded, &allowance))
}

/// By the definition, and by the loop if there is one and it takes these operands.
fn ranges(rule: &Rule, operands: &[Range], may_be_unrounded: bool) -> Vec<Range> {
    let lanes = |range: &Range| Lanes { low: vec![range.low], high: vec![range.high] };
    let (columns, mut result) = (Vec::from_iter(operands.iter().map(lanes)), lanes(&Range::ZEROS));
    let in_lanes = rule.as_loop(operands.len(), may_be_unrounded);
    let is_done = in_lanes.is_some_and(|it| it(&mut result, &Vec::from_iter(&columns), 0..1));
    let defined = rule.apply(operands, Aim::Cover, SpanId::from_u32(0));
    [defined].into_iter().chain(is_done.then(|| result.get(0))).collect()
}

/// A range, and a value in it.
fn random_operand(random: &mut fastrand::Rng) -> (Range, f32) {
    let centre = [0.0, 1.0, 2.0, 1.5707964, 20.0 * random.f32(), random.f32()][random.usize(..6)];
    let centre = if random.bool() { centre } else { -centre };
    let radius = [0.0, 3e-7, 1e-3, 2.0][random.usize(..4)];
    let mut values = [(); 3].map(|()| centre + radius * (2.0 * random.f32() - 1.0));
    values.sort_by(f32::total_cmp);
    (Range { low: values[0].into(), high: values[2].into() }, values[random.usize(..3)])
}

#[test]
fn a_range_holds_every_result_within_the_bound() {
    use MathFn::*;
    let (float, math) = (|op| ScalarOp::Float(op, F32), |function| ScalarOp::Math(function, F32));
    type Exact = fn(f64, f64) -> f64;
    let functions: [(ScalarOp, Exact); 22] = [
        (float(FloatOp::Add), |x, y| x + y),
        (float(FloatOp::Sub), |x, y| x - y),
        (float(FloatOp::Mul), |x, y| x * y),
        (float(FloatOp::Div), |x, y| x / y),
        (float(FloatOp::Max), f64::max),
        (float(FloatOp::CopySign), f64::copysign),
        (float(FloatOp::Abs), |x, _| x.abs()),
        (float(FloatOp::Sqrt), |x, _| x.sqrt()),
        (float(FloatOp::Floor), |x, _| x.floor()),
        (math(Exp), |x, _| x.exp()),
        (math(Log), |x, _| x.ln()),
        (math(Tanh), |x, _| x.tanh()),
        (math(Rsqrt), |x, _| 1.0 / x.sqrt()),
        (math(Sin), |x, _| x.sin()),
        (math(Cos), |x, _| x.cos()),
        (math(Tan), |x, _| x.tan()),
        (math(Cosh), |x, _| x.cosh()),
        (math(Acos), |x, _| x.acos()),
        (math(Atan2), f64::atan2),
        (math(Hypot), f64::hypot),
        (math(Pow), f64::powf),
        (math(Fmod), |x, y| x % y),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for (op, exact) in functions {
        let (rule, bound, mut decided) = (rule(op, Rounded::Always), ulps(op, false), 0);
        for _ in 0..20_000 {
            let [(a, x), (b, y)] = [(); 2].map(|()| random_operand(&mut random));
            let exact = exact(x.into(), y.into());
            let error = if bound > ROUNDED && exact.is_normal() {
                bound * Precision::SINGLE.ulp(exact)
            } else {
                0.0
            };
            let worst = match error {
                0.0 => [(exact as f32).into(); 2],
                _ => [Precision::SINGLE.up(exact - error), Precision::SINGLE.down(exact + error)],
            };
            for range in ranges(&rule, &[a, b][..op.operand_types().len()], false) {
                let holds = |result: f64| {
                    if result.is_nan() { range.low.is_nan() } else { range.holds(result) }
                };
                let is_sound = range.doubt().is_some() || worst.into_iter().all(holds);
                assert!(
                    is_sound,
                    "{op:?} of {x} in {a:?} and {y} in {b:?} may be {worst:?}, not {range:?}"
                );
                decided += u32::from(range.doubt().is_none());
            }
        }
        assert!(decided > 10_000, "{op:?} has a range in only {decided} cases");
    }
}

#[test]
fn single_operands_give_a_range_no_wider_than_the_bound() {
    let steps = |op, operands: &[f64]| {
        let operands: Vec<_> = operands.iter().copied().map(Range::single).collect();
        let ranges = ranges(&rule(op, Rounded::Always), &operands, false);
        Vec::from_iter(ranges.iter().map(|it| Precision::SINGLE.steps(it.low, it.high)))
    };
    assert_eq!(steps(ScalarOp::Float(FloatOp::Mul, F32), &[0.1f32.into(), 3.0]), [0, 0]);
    assert_eq!(steps(ScalarOp::Math(MathFn::Tanh, F32), &[1.0]), [10, 10]);
    assert_eq!(steps(ScalarOp::Float(FloatOp::Sqrt, F32), &[0.0]), [0, 0]);
}

#[test]
fn a_sum_holds_its_product_fused_or_not() {
    let product = rule(ScalarOp::Float(FloatOp::Mul, F32), Rounded::Perhaps);
    let sum = rule(ScalarOp::Float(FloatOp::Add, F32), Rounded::Always);
    let mut random = fastrand::Rng::with_seed(2);
    // In `f64`, this lands midway between two `float`s, though it lies just below.
    let hard = [1.0 + f32::EPSILON, (1.0 - f32::EPSILON) * f32::EPSILON / 2.0, 1.0 + f32::EPSILON];
    let cases = std::iter::repeat_with(|| [(); 3].map(|()| 4.0 * random.f32() - 2.0));
    for [a, b, c] in cases.take(50_000).chain([hard]) {
        let [x, y, z] = [a, b, c].map(|it| Range::single(it.into()));
        for range in
            ranges(&product, &[x, y], false).into_iter().flat_map(|it| ranges(&sum, &[it, z], true))
        {
            assert!(
                range.holds((a * b + c).into()) && range.holds(a.mul_add(b, c).into()),
                "{a} {b} {c}: {range:?}"
            );
        }
    }
}

#[test]
fn an_integer_range_holds_every_result() {
    use IntOp::*;
    let signed = SIGNS
        .into_iter()
        .flat_map(|sign| [Div(sign), Shr(sign), Min(sign), AddSat(sign), Lt(sign), Rem(sign)]);
    const SIGNS: [Sign; 2] = [Sign::Signed, Sign::Unsigned];
    let mut random = fastrand::Rng::with_seed(3);
    for op in signed.chain([Add, Sub, Mul, Neg, Shl, And, Xor, Eq]).map(|op| ScalarOp::Int(op, I8))
    {
        let (rule, evaluator) =
            (IntegerRule::new(op), Evaluator::new(op, FloatMode::default(), Backend::Host));
        for _ in 0..20_000 {
            let [(a, x), (b, y)] = [(); 2].map(|()| {
                let (low, width) = (random.i32(-128..256), [0, 1, 9, 100][random.usize(..4)]);
                (
                    Range { low: low.into(), high: (low + width).into() },
                    u64::from(random.i32(low..=low + width) as u8),
                )
            });
            let result = evaluator.call([x, y, 0]) as f64;
            if let Some(range) = rule.apply(&[a, b][..op.operand_types().len()]) {
                assert!(
                    (result - range.low).rem_euclid(256.0) <= range.high - range.low,
                    "{op:?} of {x} in {a:?} and {y} in {b:?}: {range:?}"
                );
            }
        }
    }
}
