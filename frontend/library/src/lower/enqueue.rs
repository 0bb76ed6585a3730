//! Device-side enqueue. Each function is one [`QueueCall`], but for those that build a range.

use refcl_builtins::op::IntOp;
use refcl_builtins::types::ScalarType;
use refcl_ir::queue::{EnqueueStatus, QueueCall, RANGE_WORDS};
use refcl_ir::{Access, Builder, FuncId, Op, Type, Value, Values};
use smallvec::smallvec;

use super::call::Call;
use super::emit::Emit;
use crate::EnqueueType;

const WORD: Access = Access { element: Type::I64, count: 1, align: 8, volatile: false };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EnqueueFn {
    /// `ndrange_1D` and its kin.
    Range {
        dimensions: u8,
    },
    Call(QueueCall),
}

/// What every enqueue is given.
#[derive(Clone, Copy)]
pub struct QueuedCommand {
    pub queue: Value,
    pub wait_count: Value,
    pub wait_list: Value,
    /// Where its event goes, or null.
    pub event_place: Value,
}

impl QueuedCommand {
    /// Emits a launch of a block, and gives its status. `range` may be padded.
    pub fn launch(
        self,
        builder: &mut Builder,
        block: FuncId,
        flags: Value,
        range: &[Value],
        arguments: &[Value],
    ) -> Value {
        let rest = [&[flags], &range[..RANGE_WORDS], arguments].concat();
        self.emit(builder, QueueCall::Launch(block), &rest)
    }

    /// The event is stored by an ordinary instruction, which the checks see.
    fn emit(self, builder: &mut Builder, call: QueueCall, rest: &[Value]) -> Value {
        let address = builder.emit_one(Op::PointerToInt, &[self.event_place], Type::I64);
        let wants_event = builder.int_with(IntOp::Ne, address, 0);
        let command = [self.queue, self.wait_count, self.wait_list, builder.truth(wants_event)];
        let results = builder.emit(Op::Queue(call), &[&command, rest].concat(), call.results());
        let succeeded = builder.int_with(IntOp::Eq, results[0], EnqueueStatus::Success as u64);
        let has_event = builder.int(IntOp::And, &[wants_event, succeeded]);
        let [store, done] = [(); 2].map(|()| builder.new_block());
        builder.branch(has_event, store, done);
        builder.block = store;
        builder.store(WORD, self.event_place, &[results[1]]);
        builder.jump(done, &[]);
        builder.block = done;
        results[0]
    }
}

pub(super) fn lower(builder: &mut Builder, call: Call, function: EnqueueFn) -> Values {
    match function {
        EnqueueFn::Range { dimensions } => range(builder, call, dimensions),
        EnqueueFn::Call(QueueCall::Marker) => {
            let [queue, wait_count, wait_list, event_place] =
                [0, 1, 2, 3].map(|it| call.scalar(it));
            let command = QueuedCommand { queue, wait_count, wait_list, event_place };
            smallvec![command.emit(builder, QueueCall::Marker, &[])]
        }
        EnqueueFn::Call(op) => {
            let mut operands = call.flattened(..);
            operands.truncate(RANGE_WORDS);
            let results = builder.emit(Op::Queue(op), &operands, op.results());
            match op {
                QueueCall::IsValid => smallvec![builder.int_with(IntOp::Ne, results[0], 0)],
                _ => results,
            }
        }
    }
}

fn range(builder: &mut Builder, call: Call, dimensions: u8) -> Values {
    let zero = builder.constant(ScalarType::I64, 0);
    let mut words: Values = smallvec![zero; EnqueueType::Range.words().into()];
    words[0] = builder.constant(ScalarType::I64, dimensions.into());
    // Only the form with three arguments has an offset, which comes first.
    let first_list = usize::from(call.arguments.len() < 3);
    for (index, argument) in call.arguments.iter().enumerate() {
        let sizes = match dimensions {
            1 => argument.clone(),
            count => builder.load(Access { count, ..WORD }, argument[0]),
        };
        words[1 + 3 * (first_list + index)..][..sizes.len()].copy_from_slice(&sizes);
    }
    words
}
