//! The assertions and remarks that go with calls, operators and indices, in any language.

use std::sync::Arc;

use refcl_builtins::bounds::Grade;
use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::{
    Assertion, Builder, Function, Latitude, Leeway, Op, Remark, Requirement, Value, Values, passes,
};

use super::call::Call;
use super::{Overload, leeway, lower, remark};

/// Which [remarks](Remark) the code gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Marks {
    #[default]
    None,
    /// Those for the checks.
    Checks,
    /// Those on [leeway](Leeway), to judge another device's results.
    Leeway,
}

/// What the source says of one operation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Promises {
    /// It is signed, and is to be asserted not to overflow.
    pub fits: bool,
    /// A device may fuse this product with a sum.
    pub may_contract: bool,
}

/// An index into an array that is part of something larger.
#[derive(Clone)]
pub struct Bound {
    /// None if the array is an element of another.
    pub member: Option<Arc<str>>,
    pub length: u64,
    pub index: Value,
}

impl Marks {
    pub fn are_for_checks(self) -> bool {
        self == Self::Checks
    }

    /// Emits a call. Each argument has its parameter's type, and is split into its components.
    pub fn call(self, builder: &mut Builder, overload: &Overload, arguments: &[Values]) -> Values {
        let call = Call { overload, arguments, marks: self };
        let results = lower(builder, call);
        match self {
            Self::None => results,
            Self::Checks => remark::on_call(builder, call, results),
            Self::Leeway => leeway::on_call(builder, call, results),
        }
    }

    /// Emits an operator.
    pub fn operation(
        self,
        builder: &mut Builder,
        op: ScalarOp,
        operands: &[Value],
        Promises { fits, may_contract }: Promises,
    ) -> Value {
        assert_divisor(builder, op, operands);
        let result = builder.scalar(op, operands);
        if fits {
            assert_fit(builder, op, operands, result);
        }
        let leeway = match op {
            ScalarOp::FloatToInt { sign, rounding, .. } => {
                Leeway::Open(Latitude::Conversion(sign, rounding))
            }
            ScalarOp::Int(IntOp::Div(Sign::Signed), _)
                if builder.function.constant_bits(operands[1]).is_none() =>
            {
                Leeway::Open(Latitude::Quotient)
            }
            ScalarOp::Float(FloatOp::Mul, _) => Leeway::Product { may_contract },
            ScalarOp::Float(FloatOp::Div, _) => Leeway::Function(op, Grade::Full),
            _ => return result,
        };
        let remark = match (self, leeway) {
            (Self::Leeway, _) => Remark::Leeway(leeway),
            (Self::Checks, Leeway::Open(latitude)) => Remark::Open(latitude),
            _ => return result,
        };
        builder.remark_on(result, remark, operands)
    }

    /// Adds what can be told only from a whole function, which must be valid and have a body.
    pub fn finish(self, function: Function) -> Function {
        let mut function = passes::excuse_unused_quotients(function);
        if self.are_for_checks() {
            passes::remark_on_choices(&mut function);
        }
        function
    }

    /// Comes before an access through the index, which is an `I64`.
    pub fn assert_within(self, builder: &mut Builder, bound: &Bound) {
        let &Bound { ref member, length, index } = bound;
        if builder.function.constant_bits(index).is_some_and(|index| index < length) {
            return;
        }
        if let Some(member) = member.clone() {
            let limit = builder.constant(ScalarType::I64, length);
            let within = builder.int(IntOp::Lt(Sign::Unsigned), &[index, limit]);
            builder.emit(
                Op::Assert(Assertion::MemberIndex { member, length }),
                &[within, index],
                &[],
            );
        } else if self.are_for_checks() {
            builder.require(Requirement::InnerIndex { length }, &[index]);
        }
    }
}

/// Asserts that an integer division does not divide by zero.
fn assert_divisor(builder: &mut Builder, op: ScalarOp, operands: &[Value]) {
    let ScalarOp::Int(IntOp::Div(_) | IntOp::Rem(_), ty) = op else { return };
    if builder.function.constant_bits(operands[1]).is_none_or(|divisor| divisor == 0) {
        let zero = builder.constant(ty, 0);
        let nonzero = builder.int(IntOp::Ne, &[operands[1], zero]);
        builder.emit(Op::Assert(Assertion::Divisor), &[nonzero], &[]);
    }
}

/// Asserts that a signed operation's wrapped `result` is also its exact one.
fn assert_fit(builder: &mut Builder, op: ScalarOp, operands: &[Value], result: Value) {
    let ScalarOp::Int(op, ty) = op else { return };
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
    builder.emit(Op::Assert(Assertion::NoSignedOverflow), &[fits], &[]);
}
