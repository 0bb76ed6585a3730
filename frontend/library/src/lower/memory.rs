//! Vector loads and stores, waits for async copies, barriers, fences and address space casts.

use refcl_builtins::atomic::{FenceFlags, MemoryOrder, MemoryScope};
use refcl_builtins::collective::Team;
use refcl_builtins::types::{AddressSpace, Rounding};
use refcl_ir::{Access, Builder, Op, Remark, Type, Value, ValueDef, Values};
use smallvec::smallvec;

use super::async_copy::{self, CopyShape};
use super::call::{Call, Numbers};
use super::convert::{convert, convert_rounded};
use super::emit::Emit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryFn {
    /// Converts from the pointee's type. An `aligned` vector lies as its own type would.
    VectorLoad {
        aligned: bool,
    },
    VectorStore {
        aligned: bool,
        rounding: Option<Rounding>,
    },
    AsyncCopy(CopyShape),
    CopyFence,
    WaitForCopies,
    Prefetch,
    Barrier(Team),
    /// Has this order and the work-group's scope, unless arguments give them.
    Fence(MemoryOrder),
    CastTo(AddressSpace),
    /// A cast of a generic pointer, which changes nothing.
    AssumeIn(AddressSpace),
    FenceFlagsOf,
}

pub(super) fn lower(builder: &mut Builder, call: Call, function: MemoryFn) -> Values {
    match function {
        MemoryFn::VectorLoad { aligned } => {
            let (from, to) = (call.parameter(1).element, call.result());
            let (access, address) = locate(builder, call, 0, to.count, aligned);
            let loaded = builder.load(access, address);
            builder.each(&loaded, |builder, value| convert(builder, value, from, to.element))
        }
        MemoryFn::VectorStore { aligned, rounding } => {
            let (from, to) = (call.parameter(0), call.parameter(2).element);
            let stored = builder.each(&call.arguments[0], |builder, value| {
                convert_rounded(builder, value, from.element, to, rounding)
            });
            let (access, address) = locate(builder, call, 1, from.count, aligned);
            builder.store(access, address, &stored);
            Values::new()
        }
        MemoryFn::AsyncCopy(shape) => async_copy::lower(builder, call, shape),
        MemoryFn::CopyFence => {
            // Each work-item has made its share of the earlier copies once all are here. The
            // barrier has no flags, as the fence orders no other accesses.
            let no_flags = builder.word(0);
            barrier(builder, Team::WorkGroup, no_flags, None);
            if call.marks.are_for_checks() {
                builder.emit(Op::Remark(Remark::CopiesFenced), &[call.scalar(0)], &[]);
            }
            Values::new()
        }
        MemoryFn::WaitForCopies => {
            let flags = builder.word((FenceFlags::LOCAL | FenceFlags::GLOBAL).bits());
            barrier(builder, Team::WorkGroup, flags, None);
            if call.marks.are_for_checks() {
                builder.emit(Op::Remark(Remark::CopiesAwaited), &call.flattened(..), &[]);
            }
            Values::new()
        }
        MemoryFn::Prefetch => Values::new(),
        MemoryFn::Barrier(team) => barrier(builder, team, call.scalar(0), call.optional(1)),
        MemoryFn::Fence(order) => {
            let order = call.optional(1).unwrap_or_else(|| builder.word(order as u32));
            let scope = call.optional(2).unwrap_or_else(|| own_scope(builder, Team::WorkGroup));
            builder.emit(Op::Fence, &[call.scalar(0), order, scope], &[])
        }
        MemoryFn::CastTo(space) => {
            let is_inside = builder.emit_one(Op::PointsInto(space), &[call.scalar(0)], Type::BOOL);
            let null = builder.function.add_value(Type::Pointer, ValueDef::Constant(0));
            smallvec![builder.select(is_inside, call.scalar(0), null)]
        }
        MemoryFn::AssumeIn(_) => call.arguments[0].clone(),
        MemoryFn::FenceFlagsOf => {
            let is_local = Op::PointsInto(AddressSpace::Local);
            let is_local = builder.emit_one(is_local, &[call.scalar(0)], Type::BOOL);
            let [local, global] =
                [FenceFlags::LOCAL, FenceFlags::GLOBAL].map(|flags| builder.word(flags.bits()));
            smallvec![builder.select(is_local, local, global)]
        }
    }
}

/// Finds `count` components from the argument `offset` and the pointer that follows it.
fn locate(
    builder: &mut Builder,
    call: Call,
    offset: usize,
    count: u8,
    aligned: bool,
) -> (Access, Value) {
    let component = call.parameter(offset + 1);
    let vector = Numbers { count, ..component };
    let (align, stride) = match aligned {
        true => (vector.bytes(), vector.bytes()),
        false => (component.bytes(), component.bytes() * u32::from(count)),
    };
    let address = builder.pointer_add(call.scalar(offset + 1), call.scalar(offset), stride.into());
    (Access { align, ..vector.access() }, address)
}

fn own_scope(builder: &mut Builder, team: Team) -> Value {
    builder.word(match team {
        Team::WorkGroup => MemoryScope::WorkGroup as u32,
        Team::SubGroup => MemoryScope::SubGroup as u32,
    })
}

pub(super) fn barrier(
    builder: &mut Builder,
    team: Team,
    flags: Value,
    scope: Option<Value>,
) -> Values {
    let scope = scope.unwrap_or_else(|| own_scope(builder, team));
    builder.emit(Op::Barrier(team), &[flags, scope], &[])
}
