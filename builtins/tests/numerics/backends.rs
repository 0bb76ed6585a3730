//! The processor and SoftFloat give the same bits.

use refcl_builtins::op::FloatOp::*;

use super::*;

fn assert_backends_agree(op: ScalarOp, count: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    let types = op.operand_types();
    let multiply = matches!(op, ScalarOp::Float(Fma, _))
        .then(|| evaluator(ScalarOp::Float(Mul, op.result_type())));
    for flush_subnormals in [false, true] {
        let mode = FloatMode { flush_subnormals, ..FloatMode::default() };
        let [host, soft] = BACKENDS.map(|backend| Evaluator::new(op, mode, backend));
        for _ in 0..count {
            let mut operands = [0; 3];
            for (operand, &ty) in operands.iter_mut().zip(&types) {
                *operand = awkward_bits(&mut random, ty);
            }
            // Bring the last operand near what it is added to, so that digits overlap and cancel.
            if types.len() > 1 && random.bool() {
                let near = multiply.map_or(operands[0], |multiply| multiply.call(operands));
                let sign = u64::from(random.bool()) << (types[0].bits() - 1);
                let last = &mut operands[types.len() - 1];
                *last = near ^ sign ^ (*last >> random.u32(4..types[0].bits()));
            }
            assert_eq!(host.call(operands), soft.call(operands), "{op:?} of {operands:x?}");
        }
    }
}

#[test]
fn on_arithmetic() {
    for ty in FLOATS {
        for op in [Add, Sub, Mul, Div, Sqrt, Fma] {
            assert_backends_agree(ScalarOp::Float(op, ty), 100_000);
        }
    }
}

#[test]
fn on_conversions() {
    for (float, rounding) in FLOATS.into_iter().flat_map(|ty| ROUNDINGS.map(|mode| (ty, mode))) {
        for to in FLOATS {
            assert_backends_agree(ScalarOp::FloatToFloat { from: float, to, rounding }, 50_000);
        }
        for (integer, sign) in INTEGERS.into_iter().flat_map(|ty| SIGNS.map(|sign| (ty, sign))) {
            let to_float = ScalarOp::IntToFloat { from: integer, sign, to: float, rounding };
            let to_integer = ScalarOp::FloatToInt { from: float, to: integer, sign, rounding };
            assert_backends_agree(to_float, 10_000);
            assert_backends_agree(to_integer, 10_000);
        }
    }
}
