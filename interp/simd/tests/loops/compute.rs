use refcl_builtins::eval::{Backend, Evaluator};
use refcl_builtins::op::{FloatOp, IntOp, MathFn, ScalarOp};
use refcl_builtins::types::ScalarType::{self, *};
use refcl_builtins::types::Sign::{Signed, Unsigned};
use refcl_builtins::types::{FloatMode, Rounding};
use refcl_simd::{Compute, Isa, LaneOp, MAX_LANES, Mask, Registers, ScalarStep, ThreadedCode};

use crate::threaded::Harness;
use crate::{random_mask, register};

const INTEGERS: [ScalarType; 4] = [I8, I16, I32, I64];
const FLOATS: [ScalarType; 3] = [F16, F32, F64];

pub fn every_operation() -> Vec<ScalarOp> {
    let mut ops = Vec::new();
    for ty in INTEGERS {
        use IntOp::*;
        let plain = [
            Not, Neg, Abs, Clz, Ctz, Popcount, Add, Sub, Mul, And, Or, Xor, Shl, RotateLeft, Eq, Ne,
        ];
        let signed = [
            Div,
            Rem,
            Shr,
            Min,
            Max,
            AbsDiff,
            AddSat,
            SubSat,
            HalfAdd,
            RoundedHalfAdd,
            MulHi,
            Lt,
            Le,
        ];
        let signed = signed.into_iter().flat_map(|op| [op(Signed), op(Unsigned)]);
        ops.extend(plain.into_iter().chain(signed).map(|op| ScalarOp::Int(op, ty)));
    }
    ops.extend(
        [IntOp::Not, IntOp::And, IntOp::Or, IntOp::Xor, IntOp::Eq, IntOp::Ne]
            .map(|op| ScalarOp::Int(op, Bool)),
    );
    for ty in FLOATS {
        use FloatOp::*;
        let all = [
            Neg, Abs, Sqrt, Floor, Ceil, Trunc, Rint, Round, Flush, Add, Sub, Mul, Div, Min, Max,
            CopySign, Eq, Ne, Lt, Le, Fma,
        ];
        ops.extend(all.map(|op| ScalarOp::Float(op, ty)));
    }
    for (integer, sign) in INTEGERS.into_iter().flat_map(|ty| [(ty, Signed), (ty, Unsigned)]) {
        let sources = INTEGERS.into_iter().chain([Bool]).filter(|&from| from != integer);
        ops.extend(sources.map(|from| ScalarOp::IntToInt { from, sign, to: integer }));
        let roundings = [Rounding::NearestEven, Rounding::TowardZero, Rounding::TowardNegative];
        for (float, rounding) in FLOATS.into_iter().flat_map(|ty| roundings.map(|it| (ty, it))) {
            ops.push(ScalarOp::IntToFloat { from: integer, sign, to: float, rounding });
            ops.push(ScalarOp::FloatToInt { from: float, to: integer, sign, rounding });
        }
    }
    for (from, to) in FLOATS
        .into_iter()
        .flat_map(|from| FLOATS.map(|to| (from, to)))
        .filter(|(from, to)| from != to)
    {
        ops.push(ScalarOp::FloatToFloat { from, to, rounding: Rounding::NearestEven });
    }
    ops
}

/// Favours the values at which operations change their behaviour.
pub fn awkward_bits(random: &mut fastrand::Rng, ty: ScalarType) -> u64 {
    let nudge = random.i64(-2..=2) as u64;
    let number = match random.u8(..4) {
        0 => [0.0, 0.5, 1.0, f64::INFINITY, f64::NAN][random.usize(..5)],
        1 => f64::from(random.u16(..600)) / 2.0,
        2 => 2f64.powi(random.i32(0..66)),
        _ => random.f64() * 100.0,
    };
    let number = if random.bool() { -number } else { number };
    ty.truncate(match ty {
        _ if random.u8(..4) == 0 => random.u64(..),
        F32 => u64::from((number as f32).to_bits()).wrapping_add(nudge / 2),
        F16 => random.u64(..),
        F64 => number.to_bits().wrapping_add(nudge / 2),
        _ if random.bool() => (1u64 << random.u32(..ty.bits())).wrapping_add(nudge),
        _ => nudge,
    })
}

pub fn get(registers: &Registers, index: usize, ty: ScalarType, lane: usize) -> u64 {
    match ty.bytes() {
        1 => registers.lanes::<u8>(register(index))[lane].into(),
        2 => registers.lanes::<u16>(register(index))[lane].into(),
        4 => registers.lanes::<u32>(register(index))[lane].into(),
        _ => registers.lanes::<u64>(register(index))[lane],
    }
}

/// Gives the number of instruction sets that have a loop for the operation.
fn check(
    op: LaneOp,
    operands: &[ScalarType],
    result: ScalarType,
    agrees: impl Fn([u64; 3], u64) -> bool,
) -> usize {
    let mut random = fastrand::Rng::with_seed(operands.len() as u64);
    let mut registers = Registers::new(4 * MAX_LANES * 8);
    let arguments: Vec<_> = (1..=operands.len()).map(register).collect();
    let computes: Vec<_> = Isa::available()
        .filter_map(|isa| Some((isa, Compute::new(isa, op, register(0), &arguments)?)))
        .collect();
    for _ in 0..if computes.is_empty() { 0 } else { 8 } {
        let mut inputs = [[0; 3]; MAX_LANES];
        for (lane, inputs) in inputs.iter_mut().enumerate() {
            for (index, &ty) in operands.iter().enumerate() {
                inputs[index] = awkward_bits(&mut random, ty);
                registers.set(arguments[index], ty, lane, inputs[index]);
            }
        }
        let mask = random_mask(&mut random, MAX_LANES);
        for (isa, compute) in &computes {
            registers.lanes_mut::<u64>(register(0)).fill(0x5555_5555_5555_5555);
            compute.run(&mut registers, &mask);
            let code = ThreadedCode::from_iter(ScalarStep::operation(*isa, op, 3, [0, 1, 2]));
            for lane in mask.lanes() {
                let bits = get(&registers, 0, result, lane);
                let [a, b, c] = inputs[lane];
                let mut scalars = [a, b, c, u64::MAX];
                Harness::default().run(&code, 0, &mut scalars);
                assert!(agrees([a, b, c], scalars[3]), "{op:?} on {isa:?} gave {scalars:x?}");
                assert!(
                    agrees(inputs[lane], bits),
                    "{op:?} on {isa:?} gave {bits:#x} for {:x?}",
                    inputs[lane]
                );
            }
        }
    }
    computes.len()
}

/// Constant folding calls the host evaluator.
pub fn definitions(op: ScalarOp) -> [Evaluator; 2] {
    [Backend::Host, Backend::SoftFloat]
        .map(|backend| Evaluator::new(op, FloatMode::default(), backend))
}

#[test]
fn loops_equal_constant_folding_and_softfloat() {
    let loops = every_operation().into_iter().map(|op| {
        let definitions = definitions(op);
        check(LaneOp::Scalar(op), &op.operand_types(), op.result_type(), |inputs, bits| {
            definitions.iter().all(|each| each.call(inputs) == bits)
        })
    });
    assert!(loops.filter(|&count| count > 0).count() > 200);
}

#[test]
fn fused_loops_equal_their_two_operations() {
    let binary: Vec<_> =
        every_operation().into_iter().filter(|op| op.operand_types().len() == 2).collect();
    let mut checked = 0;
    for (&inner, &outer) in
        binary.iter().flat_map(|inner| binary.iter().map(move |outer| (inner, outer)))
    {
        for swapped in [false, true] {
            let op = LaneOp::Fused { inner, outer, swapped };
            if op.is_vectorised(Isa::best()) {
                let ([_, first], [_, second], ty) =
                    (definitions(inner), definitions(outer), inner.result_type());
                checked += check(op, &[ty; 3], outer.result_type(), |[a, b, c], bits| {
                    let between = first.call([a, b, 0]);
                    bits == second.call(if swapped { [c, between, 0] } else { [between, c, 0] })
                });
            }
        }
    }
    assert!(checked > 100);
}

#[test]
fn estimates_are_right_or_nan() {
    use MathFn::*;
    for function in [Acos, Atan2, Cos, Exp, Expm1, Hypot, Log, Log1p, Pow, Pown, Rsqrt, Tan, Tanh] {
        for (ty, infinity) in [(F16, 0x1F << 10), (F32, 0xFF << 23), (F64, 0x7FF << 52)] {
            let op = ScalarOp::Math(function, ty);
            let [definition, _] = definitions(op);
            let is_nan = |bits: u64| ty.truncate(bits << 1) >> 1 > infinity;
            let agrees = |inputs, bits| is_nan(bits) || bits == definition.call(inputs);
            let loops = check(LaneOp::Estimate(function, ty), &op.operand_types(), ty, agrees);
            assert_eq!(loops, Isa::available().count() - 1, "{op:?}");
        }
    }
}

#[test]
fn half_fma_rounds_once_at_a_midpoint() {
    // The product is a midpoint, and the smallest subnormal decides the rounding.
    let op = LaneOp::Scalar(ScalarOp::Float(FloatOp::Fma, F16));
    for isa in Isa::available() {
        let code = ThreadedCode::from_iter(ScalarStep::operation(isa, op, 0, [0, 1, 2]));
        let results = [0x8001, 0x0001].map(|addend| {
            let mut values = [0x4C01, 0x4E00, addend];
            Harness::default().run(&code, 0, &mut values);
            values[0]
        });
        assert_eq!(results, [0x5E01, 0x5E02]);
    }
}

#[test]
fn select_picks_by_lane() {
    for ty in INTEGERS {
        let loops = check(LaneOp::Select(ty), &[Bool, ty, ty], ty, |[condition, a, b], bits| {
            bits == if condition != 0 { a } else { b }
        });
        assert!(loops > 0);
    }
}

#[test]
fn blend_spares_inactive_lanes() {
    let mask: Mask = (0..100).filter(|lane| lane % 3 == 0 || *lane > 60).collect();
    for (isa, ty) in Isa::available().flat_map(|isa| INTEGERS.map(|ty| (isa, ty))) {
        let mut registers = Registers::new(2 * MAX_LANES * 8);
        let seven = refcl_simd::Register::at(MAX_LANES * 8, true).unwrap();
        registers.splat(seven, ty, 7);
        Compute::new(isa, LaneOp::Blend(ty), register(0), &[seven])
            .unwrap()
            .run(&mut registers, &mask);
        for lane in 0..128 {
            assert_eq!(get(&registers, 0, ty, lane), if mask.contains(lane) { 7 } else { 0 });
        }
    }
}
