//! Finds the operations whose results depend on the order in which batches run.
//!
//! In a kernel with no race, batches only see each other through atomics and volatile accesses, and only
//! `printf`, the clock and device queues show their order. A kernel with none of these needs no turns.

use cranelift_entity::SecondaryMap;
use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::AddressSpace;
use refcl_ir::analysis::Pointers;
use refcl_ir::{Block, Function, Op};

use super::Control;

pub struct Ordering {
    /// Whether batches must take turns at their global atomics, volatile accesses, `printf`s
    /// and readings of the clock.
    pub takes_turns: bool,
    /// The blocks from which no such operation can be reached.
    pub past_the_last: SecondaryMap<Block, bool>,
}

impl Ordering {
    pub fn new(function: &Function, control: &Control, pointers: &Pointers) -> Self {
        let (mut takes_turns, mut last, mut commuting) = (false, None, None);
        for (block, inst) in control.insts(function) {
            let is_global = || pointers.of(inst.args[0]).may_reach(AddressSpace::Global);
            match inst.op {
                Op::Printf(_) | Op::Clock => takes_turns = true,
                Op::Queue(call) if call.is_ordered() => takes_turns = true,
                Op::Load(access) | Op::Store(access) if access.volatile && is_global() => {
                    takes_turns = true;
                }
                // Integer atomics of one kind whose results are dropped give one outcome in any order.
                Op::Atomic(op) if is_global() => {
                    let op = if op == AtomicOp::Sub { AtomicOp::Add } else { op };
                    let kind = op.combiner(function.type_of(inst.args[1]).storage());
                    takes_turns |= !matches!(kind, Some(ScalarOp::Int(..)))
                        || inst.results.iter().any(|&result| control.is_used(result))
                        || *commuting.get_or_insert(kind) != kind;
                }
                _ => continue,
            }
            last = Some(block);
        }

        let mut past_the_last = SecondaryMap::new();
        if let Some(last) = last.filter(|_| control.is_structured) {
            let end = match control.loops_around(last).last() {
                Some(outermost) => control.loops.extent(outermost).end,
                None => control.loops.position(last) + 1,
            };
            control.layout()[end..].iter().for_each(|&block| past_the_last[block] = true);
        }
        Self { takes_turns, past_the_last }
    }
}
