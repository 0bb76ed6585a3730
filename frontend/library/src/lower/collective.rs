//! The collective functions of work-groups and sub-groups, apart from ballots.

use refcl_builtins::collective::{CollectiveOp, Team};
use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use refcl_builtins::types::{Arithmetic, ScalarType, Sign};
use refcl_ir::{Assertion, Builder, Op, Type, Value, Values, WorkItemQuery};
use smallvec::smallvec;

use super::call::Call;
use super::emit::{Emit, float_bits, integer_range};
use super::work_item::{linear_id, max_sub_group_size, sub_group_local_id};

/// Which work-items carry out a collective function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Participants {
    Whole(Team),
    /// Those of the sub-group that reach the call.
    Active,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CollectiveFn {
    Combine(Extent, Combiner),
    /// Reads the work-item whose id follows the value, in one to three dimensions.
    Read,
    /// The same, with an id that all must agree on.
    Broadcast,
    ReadFirst,
    ReadXor,
    ReadBelow,
    ReadAbove,
    /// These take two values. The sub-group's first ones and then its second ones make one row, in
    /// which a work-item counts down from its second value, or up from its first.
    ReadBelowInPair,
    ReadAboveInPair,
    /// In clusters, if a third argument gives their size.
    Rotate,
    Elect,
    AllEqual,
}

/// Whose values a work-item gets combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    All,
    Cluster,
    UpToSelf,
    BeforeSelf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combiner {
    Add,
    Mul,
    Min,
    Max,
    And,
    Or,
    Xor,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
}

pub(super) fn lower(
    builder: &mut Builder,
    call: Call,
    function: CollectiveFn,
    who: Participants,
) -> Values {
    let relative = |builder: &mut Builder, op| {
        let id = sub_group_local_id(builder);
        builder.int(op, &[id, call.scalar(1)])
    };
    let source = match function {
        CollectiveFn::Combine(extent, combiner) => {
            return smallvec![combine(builder, call, extent, combiner, who)];
        }
        CollectiveFn::ReadFirst => {
            return smallvec![together(builder, CollectiveOp::First, who, &call.arguments[0])];
        }
        CollectiveFn::Elect => {
            let id = sub_group_local_id(builder);
            return smallvec![equals_first(builder, id, who)];
        }
        CollectiveFn::AllEqual => {
            let equal = equals_first(builder, call.scalar(0), who);
            let all = CollectiveOp::Reduce(ScalarOp::Int(IntOp::And, ScalarType::I32));
            return smallvec![together(builder, all, who, &[equal])];
        }
        CollectiveFn::ReadBelowInPair | CollectiveFn::ReadAboveInPair => {
            return read_in_pair(builder, call, function == CollectiveFn::ReadAboveInPair, who);
        }
        CollectiveFn::Read | CollectiveFn::Broadcast => {
            let id = linear_id(builder, &call.flattened(1..), WorkItemQuery::LocalSize);
            builder.resize(id, Sign::Unsigned, ScalarType::I32)
        }
        CollectiveFn::ReadXor => relative(builder, IntOp::Xor),
        CollectiveFn::ReadBelow => relative(builder, IntOp::Sub),
        CollectiveFn::ReadAbove => relative(builder, IntOp::Add),
        CollectiveFn::Rotate => rotated_id(builder, call.scalar(1), call.optional(2)),
    };
    builder.each(&call.arguments[0], |builder, value| {
        together(builder, CollectiveOp::Shuffle, who, &[value, source])
    })
}

pub(super) fn together(
    builder: &mut Builder,
    op: CollectiveOp,
    who: Participants,
    operands: &[Value],
) -> Value {
    let (team, whole_team) = match who {
        Participants::Whole(team) => (team, true),
        Participants::Active => (Team::SubGroup, false),
    };
    let ty = builder.function.type_of(operands[0]);
    builder.emit_one(Op::Collective { op, team, whole_team }, operands, ty)
}

/// Asserts that a whole team has the same integers and pointers. It compares one mixture of them,
/// which is cheaper than comparing each.
pub(super) fn assert_same(
    builder: &mut Builder,
    team: Team,
    values: &[Value],
    assertion: Assertion,
) {
    const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
    let mut mixture = builder.constant(ScalarType::I64, 0);
    for &value in values {
        let bits = match builder.function.type_of(value) {
            Type::Pointer => builder.emit_one(Op::PointerToInt, &[value], Type::I64),
            Type::Scalar(_) => builder.resize(value, Sign::Unsigned, ScalarType::I64),
        };
        let earlier = builder.int_with(IntOp::Mul, mixture, MIXER);
        mixture = builder.int(IntOp::Add, &[earlier, bits]);
    }
    let first = together(builder, CollectiveOp::First, Participants::Whole(team), &[mixture]);
    let is_same = builder.int(IntOp::Eq, &[mixture, first]);
    builder.emit(Op::Assert(assertion), &[is_same], &[]);
}

/// 1 where `value` equals that of the first work-item, and 0 elsewhere.
fn equals_first(builder: &mut Builder, value: Value, who: Participants) -> Value {
    let first = together(builder, CollectiveOp::First, who, &[value]);
    let equal = match builder.scalar_type(value).is_float() {
        true => builder.float(FloatOp::Eq, &[value, first]),
        false => builder.int(IntOp::Eq, &[value, first]),
    };
    builder.truth(equal)
}

fn read_in_pair(builder: &mut Builder, call: Call, is_above: bool, who: Participants) -> Values {
    let (first, second) = (&call.arguments[0], &call.arguments[1]);
    let (own, other, step, wrap) = match is_above {
        true => (first, second, IntOp::Add, IntOp::Sub),
        false => (second, first, IntOp::Sub, IntOp::Add),
    };
    let (id, size) = (sub_group_local_id(builder), max_sub_group_size(builder));
    let moved = builder.int(step, &[id, call.scalar(2)]);
    let stays = builder.int(IntOp::Lt(Sign::Unsigned), &[moved, size]);
    let wrapped = builder.int(wrap, &[moved, size]);
    let source = builder.select(stays, moved, wrapped);
    builder.each_pair(own, other, |builder, pair| {
        let [own, other] = [pair[0], pair[1]]
            .map(|value| together(builder, CollectiveOp::Shuffle, who, &[value, source]));
        builder.select(stays, own, other)
    })
}

fn rotated_id(builder: &mut Builder, delta: Value, cluster_size: Option<Value>) -> Value {
    let size = cluster_size.unwrap_or_else(|| max_sub_group_size(builder));
    let id = sub_group_local_id(builder);
    let place = builder.int(IntOp::Rem(Sign::Unsigned), &[id, size]);
    let cluster_start = builder.int(IntOp::Sub, &[id, place]);
    // Adding `size` makes the remainder of a negative delta positive.
    let delta = builder.int(IntOp::Rem(Sign::Signed), &[delta, size]);
    let moved = builder.fold(IntOp::Add, &[delta, size, place]);
    let wrapped = builder.int(IntOp::Rem(Sign::Unsigned), &[moved, size]);
    builder.int(IntOp::Add, &[cluster_start, wrapped])
}

fn combine(
    builder: &mut Builder,
    call: Call,
    extent: Extent,
    combiner: Combiner,
    who: Participants,
) -> Value {
    let mut operands = call.flattened(..);
    if matches!(combiner, Combiner::LogicalAnd | Combiner::LogicalOr | Combiner::LogicalXor) {
        let is_true = builder.int_with(IntOp::Ne, operands[0], 0);
        operands[0] = builder.truth(is_true);
    }
    let (combine, identity) = operation(combiner, call.result().element);
    let op = match extent {
        Extent::All => CollectiveOp::Reduce(combine),
        Extent::Cluster => CollectiveOp::ClusteredReduce(combine),
        Extent::UpToSelf => CollectiveOp::InclusiveScan(combine),
        Extent::BeforeSelf => CollectiveOp::ExclusiveScan { combine, identity },
    };
    together(builder, op, who, &operands)
}

/// The operation, and the bits of its identity.
fn operation(combiner: Combiner, element: Arithmetic) -> (ScalarOp, u64) {
    let (ty, sign) = (element.scalar_type(), element.sign());
    let float = |op, identity| (ScalarOp::Float(op, ty), float_bits(ty, identity));
    let int = |op, identity| (ScalarOp::Int(op, ty), ty.truncate(identity));
    let (least, greatest) = integer_range(ty, sign);
    match combiner {
        Combiner::Add if ty.is_float() => float(FloatOp::Add, 0.0),
        Combiner::Mul if ty.is_float() => float(FloatOp::Mul, 1.0),
        Combiner::Min if ty.is_float() => float(FloatOp::Min, f64::INFINITY),
        Combiner::Max if ty.is_float() => float(FloatOp::Max, f64::NEG_INFINITY),
        Combiner::Add => int(IntOp::Add, 0),
        Combiner::Mul => int(IntOp::Mul, 1),
        Combiner::Min => int(IntOp::Min(sign), greatest),
        Combiner::Max => int(IntOp::Max(sign), least),
        Combiner::And => int(IntOp::And, u64::MAX),
        Combiner::LogicalAnd => int(IntOp::And, 1),
        Combiner::Or | Combiner::LogicalOr => int(IntOp::Or, 0),
        Combiner::Xor | Combiner::LogicalXor => int(IntOp::Xor, 0),
    }
}
