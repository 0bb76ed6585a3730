//! Tells the checks what the specification asks of a call, and what it leaves to the device.

use refcl_builtins::collective::Team;
use refcl_builtins::op::IntOp;
use refcl_builtins::types::{Rounding, Sign};
use refcl_ir::{Builder, Latitude, Remark, Requirement, Values};

use super::call::Call;
use super::emit::Emit;
use super::{AtomicFn, BallotFn, Builtin, CollectiveFn, IntegerFn, MemoryFn, Participants, RealFn};

/// Follows a call that has been lowered, and gives its results again.
pub(super) fn on_call(builder: &mut Builder, call: Call, results: Values) -> Values {
    if let Some((requirement, operands)) = requirement(call) {
        builder.require(requirement, &operands);
    }
    on_latitude(builder, call, results, Remark::Open)
}

/// Gives the results again, with a remark on each if the device may choose it.
pub(super) fn on_latitude(
    builder: &mut Builder,
    call: Call,
    results: Values,
    remark: fn(Latitude) -> Remark,
) -> Values {
    let Some(latitude) = latitude(call) else { return results };
    let remark = remark(latitude);
    if latitude == Latitude::BallotEnd {
        let any = builder.fold(IntOp::Or, &call.arguments[0]);
        return Values::from_elem(builder.remark_on(results[0], remark, &[any]), 1);
    }
    let mut results = results.into_iter();
    call.map(builder, |builder, operands| {
        let result = results.next().expect("it has as many components as its first argument");
        builder.remark_on(result, remark, operands)
    })
}

fn latitude(call: Call) -> Option<Latitude> {
    let sign = || call.result().element.sign();
    Some(match call.overload.builtin {
        Builtin::Convert { saturate: false, rounding }
            if call.parameter(0).element.is_float() && !call.result().element.is_float() =>
        {
            Latitude::Conversion(sign(), rounding.unwrap_or(Rounding::TowardZero))
        }
        Builtin::Integer(IntegerFn::Mul24 | IntegerFn::MulAdd24) => Latitude::Product24(sign()),
        Builtin::Integer(IntegerFn::Clamp) => Latitude::Clamp(sign()),
        Builtin::Integer(IntegerFn::BitfieldInsert | IntegerFn::BitfieldExtract) => {
            Latitude::BitField
        }
        Builtin::Real(RealFn::Clamp) => Latitude::Clamp(Sign::Signed),
        Builtin::Real(RealFn::SmoothStep) => Latitude::SmoothStep,
        Builtin::Real(RealFn::Mix) => Latitude::Mix,
        Builtin::Real(RealFn::Min | RealFn::Max) => Latitude::Extreme,
        Builtin::Ballot(BallotFn::Lowest | BallotFn::Highest) => Latitude::BallotEnd,
        _ => return None,
    })
}

fn requirement(call: Call) -> Option<(Requirement, Values)> {
    let argument = |index| call.arguments.get(index).cloned();
    Some(match call.overload.builtin {
        Builtin::Collective(CollectiveFn::Broadcast, who) => {
            let team = if let Participants::Whole(team) = who { team } else { Team::SubGroup };
            (Requirement::Broadcast(team), call.flattened(1..))
        }
        Builtin::Collective(CollectiveFn::Rotate, _) => (Requirement::Cluster, argument(2)?),
        Builtin::Atomic(AtomicFn::CompareExchange) => (Requirement::FailureOrder, argument(4)?),
        Builtin::Memory(MemoryFn::AssumeIn(space)) => (Requirement::Space(space), argument(0)?),
        _ => return None,
    })
}
