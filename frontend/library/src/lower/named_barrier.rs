//! The named barriers of `cl_khr_subgroup_named_barrier`, as atomic operations on local memory.
//!
//! A barrier is three counters. The first work-item of a sub-group that waits draws a ticket, and a
//! *phase* is as many tickets as the barrier has sub-groups. Whoever draws the last ticket of a phase
//! counts that phase as over, and all poll until theirs is. So the engine needs no new way to wait, and
//! a barrier that too few reach is found as any other endless wait is.
//!
//! The race check needs no rule either. A barrier of the sub-group on each side of all this is also a
//! fence, which the relaxed atomics connect: from every ticket to the last, and from there to every
//! poll. Polls read another counter than the tickets', or a slow sub-group would seem to come after
//! all that a quick one does before its *next* wait, and a race there would be missed.

use refcl_builtins::atomic::{AtomicOp, MemoryOrder, MemoryScope};
use refcl_builtins::collective::Team;
use refcl_builtins::op::IntOp;
use refcl_builtins::types::ScalarType;
use refcl_builtins::types::Sign::Unsigned;
use refcl_ir::{Assertion, Builder, Op, Type, Value, Values, WorkItemQuery};

use super::collective::assert_same;
use super::emit::Emit;
use super::memory::barrier;
use super::work_item::{local_linear_id, sub_group_count, sub_group_local_id};

/// Each has 64 bits, so that none wraps.
#[derive(Clone, Copy)]
enum Counter {
    SubGroups,
    Tickets,
    PhasesOver,
}

pub const ALIGNMENT: u32 = 8;
/// The local memory that one barrier takes.
pub const BYTES: u64 = 3 * ALIGNMENT as u64;

/// The whole work-group makes `object` a barrier for `count` sub-groups, an `I32`.
pub fn initialize(builder: &mut Builder, object: Value, count: Value) {
    let available = sub_group_count(builder, WorkItemQuery::LocalSize);
    let at_least_one = builder.int_with(IntOp::Max(Unsigned), count, 1);
    let possible = builder.int(IntOp::Min(Unsigned), &[at_least_one, available]);
    let is_possible = builder.int(IntOp::Eq, &[count, possible]);
    builder.emit(Op::Assert(Assertion::NamedBarrierCount), &[is_possible], &[]);
    assert_same(builder, Team::WorkGroup, &[count], Assertion::NamedBarrierCount);

    // In a loop, some may still be using it. With no flags, this orders nothing of the kernel's.
    let no_flags = builder.word(0);
    barrier(builder, Team::WorkGroup, no_flags, None);
    let id = local_linear_id(builder);
    where_zero(builder, id, |builder| {
        let count = builder.resize(possible, Unsigned, ScalarType::I64);
        let zero = builder.int_like(count, 0);
        atomic(builder, object, Counter::SubGroups, AtomicOp::Store, &[count]);
        atomic(builder, object, Counter::Tickets, AtomicOp::Store, &[zero]);
        atomic(builder, object, Counter::PhasesOver, AtomicOp::Store, &[zero]);
    });
    barrier(builder, Team::WorkGroup, no_flags, None);
}

/// A whole sub-group waits. `flags` and `scope` are as for any barrier.
pub fn wait(builder: &mut Builder, object: Value, flags: Value, scope: Value) {
    barrier(builder, Team::SubGroup, flags, Some(scope));
    let id = sub_group_local_id(builder);
    where_zero(builder, id, |builder| {
        let one = builder.constant(ScalarType::I64, 1);
        let count = atomic(builder, object, Counter::SubGroups, AtomicOp::Load, &[])[0];
        let ticket = atomic(builder, object, Counter::Tickets, AtomicOp::Add, &[one])[0];
        let phase = builder.int(IntOp::Div(Unsigned), &[ticket, count]);
        let drawn = builder.int(IntOp::Add, &[ticket, one]);
        let drawn_in_phase = builder.int(IntOp::Rem(Unsigned), &[drawn, count]);
        where_zero(builder, drawn_in_phase, |builder| {
            let order = builder.word(MemoryOrder::AcquireRelease as u32);
            builder.emit(Op::Fence, &[flags, order, scope], &[]);
            atomic(builder, object, Counter::PhasesOver, AtomicOp::Add, &[one]);
        });

        let [poll, released] = [(); 2].map(|()| builder.new_block());
        builder.jump(poll, &[]);
        builder.block = poll;
        let over = atomic(builder, object, Counter::PhasesOver, AtomicOp::Load, &[])[0];
        let is_over = builder.int(IntOp::Lt(Unsigned), &[phase, over]);
        builder.branch(is_over, released, poll);
        builder.block = released;
    });
    barrier(builder, Team::SubGroup, flags, Some(scope));
}

/// Emits code for the work-items in which `value` is zero.
fn where_zero(builder: &mut Builder, value: Value, emit: impl FnOnce(&mut Builder)) {
    let [chosen, after] = [(); 2].map(|()| builder.new_block());
    let is_zero = builder.int_with(IntOp::Eq, value, 0);
    builder.branch(is_zero, chosen, after);
    builder.block = chosen;
    emit(builder);
    builder.jump(after, &[]);
    builder.block = after;
}

fn atomic(
    builder: &mut Builder,
    object: Value,
    counter: Counter,
    op: AtomicOp,
    operands: &[Value],
) -> Values {
    let index = builder.constant(ScalarType::I64, counter as u64);
    let address = builder.pointer_add(object, index, ALIGNMENT.into());
    let ordering = [MemoryOrder::Relaxed as u32, MemoryScope::WorkGroup as u32];
    let ordering = ordering.map(|it| builder.word(it));
    let result = (op != AtomicOp::Store).then_some(Type::I64);
    builder.emit(Op::Atomic(op), &[&[address], operands, &ordering].concat(), result.as_slice())
}
