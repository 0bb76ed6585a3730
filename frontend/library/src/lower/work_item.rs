//! The work-item functions, with the sub-group queries.

use refcl_builtins::op::IntOp;
use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::{Builder, Op, Type, Value, Values, WorkItemQuery};
use smallvec::smallvec;

use super::call::Call;
use super::emit::Emit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WorkItemFn {
    Dimensions,
    GlobalId,
    GlobalSize,
    GlobalOffset,
    LocalId,
    LocalSize,
    EnqueuedLocalSize,
    GroupId,
    GroupCount,
    GlobalLinearId,
    LocalLinearId,
    SubGroupSize,
    MaxSubGroupSize,
    SubGroupCount,
    EnqueuedSubGroupCount,
    SubGroupId,
    SubGroupLocalId,
}

type PerDimension = fn(u8) -> WorkItemQuery;

pub(super) fn lower(builder: &mut Builder, call: Call, function: WorkItemFn) -> Values {
    use WorkItemQuery::*;
    let along =
        |builder: &mut Builder, query, beyond| along(builder, query, call.scalar(0), beyond);
    let value = match function {
        WorkItemFn::Dimensions => ask(builder, Dimensions),
        WorkItemFn::GlobalId => along(builder, GlobalId as PerDimension, 0),
        WorkItemFn::GlobalSize => along(builder, GlobalSize, 1),
        WorkItemFn::GlobalOffset => along(builder, GlobalOffset, 0),
        WorkItemFn::LocalId => along(builder, LocalId, 0),
        WorkItemFn::LocalSize => along(builder, LocalSize, 1),
        WorkItemFn::EnqueuedLocalSize => along(builder, EnqueuedLocalSize, 1),
        WorkItemFn::GroupId => along(builder, GroupId, 0),
        WorkItemFn::GroupCount => along(builder, GroupCount, 1),
        WorkItemFn::GlobalLinearId => {
            let (ids, offsets) = (ask_all(builder, GlobalId), ask_all(builder, GlobalOffset));
            let ids =
                builder.each_pair(&ids, &offsets, |builder, pair| builder.int(IntOp::Sub, pair));
            linear_id(builder, &ids, GlobalSize)
        }
        WorkItemFn::LocalLinearId => local_linear_id(builder),
        WorkItemFn::MaxSubGroupSize => max_sub_group_size(builder),
        WorkItemFn::SubGroupLocalId => sub_group_local_id(builder),
        WorkItemFn::SubGroupId => {
            let id = local_linear_id(builder);
            per_sub_group(builder, IntOp::Div(Sign::Unsigned), id)
        }
        WorkItemFn::SubGroupCount => sub_group_count(builder, LocalSize),
        WorkItemFn::EnqueuedSubGroupCount => sub_group_count(builder, EnqueuedLocalSize),
        WorkItemFn::SubGroupSize => sub_group_size(builder),
    };
    smallvec![builder.resize(value, Sign::Unsigned, call.result().element.scalar_type())]
}

fn ask(builder: &mut Builder, query: WorkItemQuery) -> Value {
    builder.emit_one(Op::WorkItem(query), &[], Type::I64)
}

fn ask_all(builder: &mut Builder, query: PerDimension) -> [Value; 3] {
    [0, 1, 2].map(|dimension| ask(builder, query(dimension)))
}

/// The answer is `beyond` for a dimension past the third.
fn along(builder: &mut Builder, query: PerDimension, dimension: Value, beyond: u64) -> Value {
    if let Some(known @ 0..3) = builder.function.constant_bits(dimension) {
        return ask(builder, query(known as u8));
    }
    let beyond = builder.constant(ScalarType::I64, beyond);
    ask_all(builder, query).into_iter().zip(0..).fold(beyond, |otherwise, (answer, index)| {
        let is_asked = builder.int_with(IntOp::Eq, dimension, index);
        builder.select(is_asked, answer, otherwise)
    })
}

/// Numbers the points of a box with these `sizes`, the first of one to three `ids` fastest.
pub(super) fn linear_id(builder: &mut Builder, ids: &[Value], sizes: PerDimension) -> Value {
    let last = ids.len() - 1;
    (0..last).rev().fold(ids[last], |slower, dimension| {
        let size = ask(builder, sizes(dimension as u8));
        let start = builder.int(IntOp::Mul, &[slower, size]);
        builder.int(IntOp::Add, &[start, ids[dimension]])
    })
}

pub(super) fn local_linear_id(builder: &mut Builder) -> Value {
    let ids = ask_all(builder, WorkItemQuery::LocalId);
    linear_id(builder, &ids, WorkItemQuery::LocalSize)
}

pub(super) fn volume(builder: &mut Builder, sizes: PerDimension) -> Value {
    let sizes = ask_all(builder, sizes);
    builder.fold(IntOp::Mul, &sizes)
}

/// An `I32`, as all the sub-group queries are.
pub(super) fn max_sub_group_size(builder: &mut Builder) -> Value {
    let size = ask(builder, WorkItemQuery::MaxSubGroupSize);
    builder.resize(size, Sign::Unsigned, ScalarType::I32)
}

pub(super) fn sub_group_local_id(builder: &mut Builder) -> Value {
    let id = local_linear_id(builder);
    per_sub_group(builder, IntOp::Rem(Sign::Unsigned), id)
}

/// Combines a number of work-items with the size of a full sub-group.
fn per_sub_group(builder: &mut Builder, op: IntOp, work_items: Value) -> Value {
    let work_items = builder.resize(work_items, Sign::Unsigned, ScalarType::I32);
    let size = max_sub_group_size(builder);
    builder.int(op, &[work_items, size])
}

pub(super) fn sub_group_count(builder: &mut Builder, sizes: PerDimension) -> Value {
    let work_items = volume(builder, sizes);
    let last_id = builder.int_with(IntOp::Sub, work_items, 1);
    let last_sub_group = per_sub_group(builder, IntOp::Div(Sign::Unsigned), last_id);
    builder.int_with(IntOp::Add, last_sub_group, 1)
}

fn sub_group_size(builder: &mut Builder) -> Value {
    let (work_items, id) = (volume(builder, WorkItemQuery::LocalSize), local_linear_id(builder));
    let from_here = builder.int(IntOp::Sub, &[work_items, id]);
    let from_here = builder.resize(from_here, Sign::Unsigned, ScalarType::I32);
    let before_here = sub_group_local_id(builder);
    let from_first = builder.int(IntOp::Add, &[from_here, before_here]);
    per_sub_group(builder, IntOp::Min(Sign::Unsigned), from_first)
}
