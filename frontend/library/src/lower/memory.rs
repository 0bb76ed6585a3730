//! Vector loads and stores, async copies, barriers, fences and address space casts.

use refcl_builtins::atomic::{FenceFlags, MemoryOrder, MemoryScope};
use refcl_builtins::collective::{CollectiveOp, Team};
use refcl_builtins::op::IntOp;
use refcl_builtins::types::{AddressSpace, Rounding, ScalarType, Sign};
use refcl_ir::{
    Access, Assertion, Builder, Op, Remark, Type, Value, ValueDef, Values, WorkItemQuery,
};
use smallvec::smallvec;

use super::call::{Call, Numbers};
use super::collective::together;
use super::convert::{convert, convert_rounded};
use super::emit::Emit;
use super::work_item::{local_linear_id, volume};
use crate::{CType, Participants};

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
    /// A stride, if there is one, is in global memory.
    AsyncCopy,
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
        MemoryFn::AsyncCopy => {
            assert_same_copy(builder, call);
            let mut event = call.scalar(call.arguments.len() - 1);
            if call.has_remarks {
                let stride = stride(call).unwrap_or_else(|| builder.constant(ScalarType::I64, 1));
                let remark = Remark::CopyStarts { element_bytes: call.parameter(0).bytes() };
                let details = [call.scalar(0), call.scalar(1), call.scalar(2), stride];
                event = builder.remark_on(event, remark, &details);
            }
            copy_share(builder, call);
            // Any event but 0 will do, as every copy is complete by now.
            smallvec![builder.int_with(IntOp::Max(Sign::Unsigned), event, 1)]
        }
        MemoryFn::WaitForCopies => {
            let flags = builder.word((FenceFlags::LOCAL | FenceFlags::GLOBAL).bits());
            barrier(builder, Team::WorkGroup, flags, None);
            if call.has_remarks {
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

fn barrier(builder: &mut Builder, team: Team, flags: Value, scope: Option<Value>) -> Values {
    let scope = scope.unwrap_or_else(|| own_scope(builder, team));
    builder.emit(Op::Barrier(team), &[flags, scope], &[])
}

/// Compares one mixture of the arguments, which is cheaper than comparing each.
fn assert_same_copy(builder: &mut Builder, call: Call) {
    const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
    let mut mixture = builder.constant(ScalarType::I64, 0);
    for index in 0..call.arguments.len() - 1 {
        let argument = match index {
            0 | 1 => builder.emit_one(Op::PointerToInt, &[call.scalar(index)], Type::I64),
            _ => call.scalar(index),
        };
        let earlier = builder.int_with(IntOp::Mul, mixture, MIXER);
        mixture = builder.int(IntOp::Add, &[earlier, argument]);
    }
    let group = Participants::Whole(Team::WorkGroup);
    let first = together(builder, CollectiveOp::First, group, &[mixture]);
    let is_same = builder.int(IntOp::Eq, &[mixture, first]);
    builder.emit(Op::Assert(Assertion::SameCopy), &[is_same], &[]);
}

fn stride(call: Call) -> Option<Value> {
    (call.arguments.len() == 5).then(|| call.scalar(3))
}

/// The work-items of the group take the elements in turn, and copy theirs at once.
fn copy_share(builder: &mut Builder, call: Call) {
    let bytes = call.parameter(0).bytes();
    let (first, step) = (local_linear_id(builder), volume(builder, WorkItemQuery::LocalSize));
    let [header, body, done] = [(); 3].map(|()| builder.new_block());
    let index = builder.function.add_block_param(header, Type::I64);
    builder.jump(header, &[first]);

    builder.block = header;
    let remains = builder.int(IntOp::Lt(Sign::Unsigned), &[index, call.scalar(2)]);
    builder.branch(remains, body, done);

    builder.block = body;
    let ends = [0, 1].map(|end| {
        let index = match (&call.overload.parameters[end], stride(call)) {
            (CType::Pointer { space: AddressSpace::Global, .. }, Some(stride)) => {
                builder.int(IntOp::Mul, &[index, stride])
            }
            _ => index,
        };
        builder.pointer_add(call.scalar(end), index, bytes.into())
    });
    builder.emit(Op::Copy { size: bytes.into(), align: bytes }, &ends, &[]);
    let next = builder.int(IntOp::Add, &[index, step]);
    builder.jump(header, &[next]);

    builder.block = done;
}
