//! The assertions that stand in for behaviour that C leaves undefined.

use std::sync::Arc;

use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::{Assertion, Op, Requirement, Value};

use super::Lowering;

/// An index into an array that is part of something larger.
#[derive(Clone)]
pub(super) struct Bound {
    /// None if the array is an element of another.
    pub member: Option<Arc<str>>,
    pub length: u64,
    pub index: Value,
}

impl Lowering<'_, '_> {
    pub(super) fn assert(&mut self, assertion: Assertion, operands: &[Value]) {
        self.builder.emit(Op::Assert(assertion), operands, &[]);
    }

    pub(super) fn assert_within(&mut self, Bound { member, length, index }: Bound) {
        if self.builder.function.constant_bits(index).is_some_and(|index| index < length) {
            return;
        }
        let Some(member) = member else {
            return self.builder.require(Requirement::InnerIndex { length }, &[index]);
        };
        let limit = self.builder.constant(ScalarType::I64, length);
        let within = self.builder.int(IntOp::Lt(Sign::Unsigned), &[index, limit]);
        self.assert(Assertion::MemberIndex { member, length }, &[within, index]);
    }

    /// Asserts that an integer division does not divide by zero.
    pub(super) fn assert_divisor(&mut self, op: ScalarOp, operands: &[Value]) {
        let ScalarOp::Int(IntOp::Div(_) | IntOp::Rem(_), ty) = op else { return };
        if self.builder.function.constant_bits(operands[1]).is_none_or(|divisor| divisor == 0) {
            let zero = self.builder.constant(ty, 0);
            let nonzero = self.builder.int(IntOp::Ne, &[operands[1], zero]);
            self.assert(Assertion::Divisor, &[nonzero]);
        }
    }

    /// Asserts that a signed operation's wrapped `result` is also its exact one.
    pub(super) fn assert_fit(&mut self, op: ScalarOp, operands: &[Value], result: Value) {
        let ScalarOp::Int(op, ty) = op else { return };
        let builder = &mut self.builder;
        let least = builder.constant(ty, 1 << (ty.bits() - 1));
        let fits = match op {
            IntOp::Add | IntOp::Sub => {
                let saturating = if op == IntOp::Add { IntOp::AddSat } else { IntOp::SubSat };
                let saturated = builder.int(saturating(Sign::Signed), operands);
                builder.int(IntOp::Eq, &[saturated, result])
            }
            IntOp::Mul => {
                let high = builder.int(IntOp::MulHi(Sign::Signed), operands);
                let top = builder.constant(ty, (ty.bits() - 1).into());
                let sign = builder.int(IntOp::Shr(Sign::Signed), &[result, top]);
                builder.int(IntOp::Eq, &[high, sign])
            }
            IntOp::Neg => builder.int(IntOp::Ne, &[operands[0], least]),
            IntOp::Div(_) | IntOp::Rem(_) => {
                let minus_one = builder.constant(ty, u64::MAX);
                let dividend_fits = builder.int(IntOp::Ne, &[operands[0], least]);
                let divisor_fits = builder.int(IntOp::Ne, &[operands[1], minus_one]);
                builder.int(IntOp::Or, &[dividend_fits, divisor_fits])
            }
            _ => return,
        };
        self.assert(Assertion::NoSignedOverflow, &[fits]);
    }
}
