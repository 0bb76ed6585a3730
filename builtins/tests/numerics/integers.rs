//! Integer operations against their definitions on unbounded integers.

use num_bigint::BigInt;
use refcl_builtins::op::IntOp::{self, *};

use super::*;

/// The result before it is cut to the width of `ty`.
fn definition(op: IntOp, ty: ScalarType, sign: Sign, operands: [u64; 3]) -> i128 {
    let [a, b, c] = operands.map(|bits| integer_value(ty, sign, bits));
    let (lowest, highest) = integer_range(ty, sign);
    let width = ty.bits();
    let count = b.rem_euclid(width.into()) as u32;
    let digits = || (0..width).map(|position| (a >> position) & 1);
    let small = |big: BigInt| i128::try_from(big).unwrap();
    match op {
        Not => -a - 1,
        Neg => -a,
        Abs => i128::from(ty.sign_extend(operands[0])).abs(),
        Clz => digits().rev().take_while(|&digit| digit == 0).count() as i128,
        Ctz => digits().take_while(|&digit| digit == 0).count() as i128,
        Popcount => digits().sum(),
        BitReverse => digits().fold(0, |reversed, digit| 2 * reversed + digit),
        Add => a + b,
        Sub => a - b,
        Mul => a.wrapping_mul(b),
        Div(_) => a.checked_div(b).unwrap_or(-1),
        Rem(_) => a.checked_rem(b).unwrap_or(a),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << count,
        Shr(_) => a >> count,
        RotateLeft => a << count | i128::from(operands[0]) >> (width - count),
        Min(_) => a.min(b),
        Max(_) => a.max(b),
        AbsDiff(_) => (a - b).abs(),
        AddSat(_) => (a + b).clamp(lowest, highest),
        SubSat(_) => (a - b).clamp(lowest, highest),
        HalfAdd(_) => (a + b) >> 1,
        RoundedHalfAdd(_) => (a + b + 1) >> 1,
        MulHi(_) => small((BigInt::from(a) * b) >> width),
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        Lt(_) => (a < b).into(),
        Le(_) => (a <= b).into(),
        MadSat(_) => small((BigInt::from(a) * b + c).clamp(lowest.into(), highest.into())),
    }
}

fn assert_follows_definition(op: IntOp, ty: ScalarType, sign: Sign, inputs: &[[u64; 3]]) {
    let evaluator = evaluator(ScalarOp::Int(op, ty));
    for &operands in inputs {
        let expected = ty.truncate(definition(op, ty, sign, operands) as u64);
        assert_eq!(evaluator.call(operands), expected, "{op:?} {ty:?} of {operands:x?}");
    }
}

#[test]
fn every_operation_in_every_width() {
    let unary = [Not, Neg, Abs, Clz, Ctz, Popcount, BitReverse];
    let binary = [Add, Sub, Mul, And, Or, Xor, Shl, RotateLeft, Eq, Ne];
    let exact = [Div, Rem, Shr, Min, Max, AbsDiff, Lt, Le];
    let wide = [AddSat, SubSat, HalfAdd, RoundedHalfAdd, MulHi, MadSat];
    let mut random = fastrand::Rng::with_seed(1);
    for ty in INTEGERS {
        let top = 1 << (ty.bits() - 1);
        let edges = [0, 1, top - 1, top, ty.truncate(u64::MAX)];
        let mut inputs: Vec<_> =
            (0..125).map(|index| [1, 5, 25].map(|place| edges[index / place % 5])).collect();
        inputs.extend((0..5000).map(|_| [(); 3].map(|()| awkward_bits(&mut random, ty))));
        for sign in SIGNS {
            let signed = exact.iter().chain(&wide).map(|op| op(sign));
            for op in unary.into_iter().chain(binary).chain(signed) {
                assert_follows_definition(op, ty, sign, &inputs);
            }
        }
    }
}

#[test]
fn logic_on_booleans() {
    let inputs = [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]];
    for op in [Not, And, Or, Xor, Eq, Ne] {
        assert_follows_definition(op, Bool, Sign::Unsigned, &inputs);
    }
}
