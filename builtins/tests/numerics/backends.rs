//! The processor and integer arithmetic give the same bits.

use refcl_builtins::op::FloatOp::*;

use super::*;

pub fn operands(op: ScalarOp) -> impl Iterator<Item = [u64; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    let types = op.operand_types();
    let multiply = matches!(op, ScalarOp::Float(Fma, _))
        .then(|| evaluator(ScalarOp::Float(Mul, op.result_type())));
    std::iter::repeat_with(move || {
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
        operands
    })
}

pub fn arithmetic() -> impl Iterator<Item = ScalarOp> {
    FLOATS
        .into_iter()
        .flat_map(|ty| [Add, Sub, Mul, Div, Sqrt, Fma].map(|op| ScalarOp::Float(op, ty)))
}

pub fn conversions() -> impl Iterator<Item = ScalarOp> {
    let mut ops = Vec::new();
    for (float, rounding) in FLOATS.into_iter().flat_map(|ty| ROUNDINGS.map(|mode| (ty, mode))) {
        ops.extend(FLOATS.map(|to| ScalarOp::FloatToFloat { from: float, to, rounding }));
        for (integer, sign) in INTEGERS.into_iter().flat_map(|ty| SIGNS.map(|sign| (ty, sign))) {
            ops.push(ScalarOp::IntToFloat { from: integer, sign, to: float, rounding });
            ops.push(ScalarOp::FloatToInt { from: float, to: integer, sign, rounding });
        }
    }
    ops.into_iter()
}

fn assert_backends_agree(op: ScalarOp, count: usize) {
    for flush_subnormals in [false, true] {
        let mode = FloatMode { flush_subnormals, ..FloatMode::default() };
        let [host, soft] = BACKENDS.map(|backend| Evaluator::new(op, mode, backend));
        for operands in operands(op).take(count) {
            assert_eq!(host.call(operands), soft.call(operands), "{op:?} of {operands:x?}");
        }
    }
}

#[test]
fn on_arithmetic() {
    arithmetic().for_each(|op| assert_backends_agree(op, 100_000));
}

#[test]
fn on_conversions() {
    conversions().for_each(|op| assert_backends_agree(op, 20_000));
}
