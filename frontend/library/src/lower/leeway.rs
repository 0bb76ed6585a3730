//! Marks each result of a call that a device need not compute as refcl does.

use refcl_builtins::bounds::{self, Grade, ROUNDED};
use refcl_builtins::op::{FloatOp, ScalarOp};
use refcl_ir::{Builder, Leeway, Remark, Values};

use super::call::Call;
use super::emit::Emit;
use super::{Builtin, RealFn, remark};

/// Follows a call that has been lowered, and gives its results again.
pub(super) fn on_call(builder: &mut Builder, call: Call, results: Values) -> Values {
    let grade = call.overload.grade;
    if let Builtin::Geometric(function) = call.overload.builtin {
        let (operands, width) = (call.flattened(..), call.parameter(0).count);
        let mark = |(&result, component)| {
            let leeway = Leeway::Geometric { function, grade, width, component };
            builder.remark_on(result, Remark::Leeway(leeway), &operands)
        };
        return results.iter().zip(0..).map(mark).collect();
    }
    let results = match leeway(call) {
        None => results,
        Some(leeway) => {
            let mut results = results.into_iter();
            call.map(builder, |builder, operands| {
                let result = results.next().expect("it has a result for each component");
                let is_reciprocal = call.overload.builtin == Builtin::Real(RealFn::Reciprocal);
                let one = is_reciprocal.then(|| builder.float_like(result, 1.0));
                let operands = [one.as_slice(), operands].concat();
                builder.remark_on(result, Remark::Leeway(leeway), &operands)
            })
        }
    };
    remark::on_latitude(builder, call, results, |it| Remark::Leeway(Leeway::Open(it)))
}

fn leeway(call: Call) -> Option<Leeway> {
    let (grade, ty) = (call.overload.grade, || call.parameter(0).element.scalar_type());
    let op = match call.overload.builtin {
        Builtin::Float(FloatOp::Fma) if grade == Grade::Reduced => return Some(Leeway::Mad),
        Builtin::Real(RealFn::Mix) => return Some(Leeway::Mix),
        Builtin::Real(RealFn::SmoothStep) => return Some(Leeway::SmoothStep),
        Builtin::Real(RealFn::Reciprocal) => ScalarOp::Float(FloatOp::Div, ty()),
        Builtin::Float(op) => ScalarOp::Float(op, ty()),
        Builtin::Math(function) => ScalarOp::Math(function, ty()),
        _ => return None,
    };
    (bounds::ulps(op, false) > ROUNDED).then_some(Leeway::Function(op, grade))
}
