//! The atomic functions of OpenCL C 1.x and of C11.

use refcl_builtins::atomic::{AtomicOp, MemoryOrder, MemoryScope};
use refcl_builtins::op::IntOp;
use refcl_ir::{Builder, Op, Value, Values};
use smallvec::smallvec;

use super::call::Call;
use super::emit::Emit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicFn {
    /// Relaxed. An operand that the call lacks is 1.
    Legacy(AtomicOp),
    /// The C11 functions, whose order and scope follow their operands, or are left out.
    Ordered(AtomicOp),
    Init,
    CompareExchange,
    FlagTestAndSet,
    FlagClear,
}

pub(super) fn lower(builder: &mut Builder, call: Call, function: AtomicFn) -> Values {
    match function {
        AtomicFn::Legacy(op) => {
            let mut operands = call.flattened(1..);
            if operands.is_empty() {
                operands.push(builder.constant(call.result().element.scalar_type(), 1));
            }
            let legacy = builder.word(MemoryOrder::Legacy as u32);
            emit(builder, call, op, &operands, [Some(legacy), None])
        }
        AtomicFn::Ordered(op) => {
            let order = 1 + op.value_operands();
            let ordering = [call.optional(order), call.optional(order + 1)];
            emit(builder, call, op, &call.flattened(1..order), ordering)
        }
        AtomicFn::Init => {
            builder.store(call.parameter(0).access(), call.scalar(0), &[call.scalar(1)]);
            Values::new()
        }
        AtomicFn::CompareExchange => smallvec![compare_exchange(builder, call)],
        AtomicFn::FlagTestAndSet => {
            let ordering = [call.optional(1), call.optional(2)];
            let set = builder.word(1);
            let before = emit(builder, call, AtomicOp::Exchange, &[set], ordering)[0];
            smallvec![builder.int_with(IntOp::Ne, before, 0)]
        }
        AtomicFn::FlagClear => {
            let clear = builder.word(0);
            emit(builder, call, AtomicOp::Store, &[clear], [call.optional(1), call.optional(2)])
        }
    }
}

/// Operates on the object that the first argument points to.
fn emit(
    builder: &mut Builder,
    call: Call,
    op: AtomicOp,
    operands: &[Value],
    [order, scope]: [Option<Value>; 2],
) -> Values {
    let order = order.unwrap_or_else(|| builder.word(MemoryOrder::SequentiallyConsistent as u32));
    let scope = scope.unwrap_or_else(|| builder.word(MemoryScope::Device as u32));
    let result = (op != AtomicOp::Store).then(|| call.parameter(0).access().element);
    let operands = [&[call.scalar(0)], operands, &[order, scope]].concat();
    builder.emit(Op::Atomic(op), &operands, result.as_slice())
}

/// The order for failure may be no stronger than that for success, which therefore serves both.
fn compare_exchange(builder: &mut Builder, call: Call) -> Value {
    let (access, expected_at) = (call.parameter(1).access(), call.scalar(1));
    let expected = builder.load(access, expected_at)[0];
    let (operands, ordering) = ([expected, call.scalar(2)], [call.optional(3), call.optional(5)]);
    let found = emit(builder, call, AtomicOp::CompareExchange, &operands, ordering)[0];
    let bits = [found, expected].map(|value| builder.bits_of(value));
    let succeeded = builder.int(IntOp::Eq, &bits);

    let (failed, done) = (builder.new_block(), builder.new_block());
    builder.branch(succeeded, done, failed);
    builder.block = failed;
    builder.store(access, expected_at, &[found]);
    builder.jump(done, &[]);
    builder.block = done;
    succeeded
}
