//! Finds the private variables that are *tables*: filled in one go, and only read after that.
//!
//! Every lane has its own copy, but if all that goes into a table is uniform, then so is whatever is read from it
//! at a uniform index. That keeps the pointers and sizes uniform that C++ leaves in structs and arrays.
//!
//! All the writes must be in one block outside any loop, which lanes in lock-step run together, and only once.
//! Every way to a read must lead through that block, and no pointer that may lead elsewhere may lead here.

use cranelift_entity::{EntitySet, SecondaryMap};
use refcl_ir::analysis::{Origin, Pointers};
use refcl_ir::{Block, Function, Op, Slot, Value};

use super::Control;

pub fn find(function: &Function, control: &Control, pointers: &Pointers) -> EntitySet<Slot> {
    let slot_of = |&pointer: &Value| match pointers.of(pointer).only() {
        Some(Origin::Slot(slot)) => Some(slot),
        _ => None,
    };
    let mut filled_in: SecondaryMap<Slot, Option<Block>> = SecondaryMap::new();
    let mut spoilt = EntitySet::new();
    // A block comes after all those that every way to it leads through.
    for (block, inst) in control.insts(function) {
        for (operand, slot) in
            inst.args.iter().enumerate().filter_map(|(at, it)| Some((at, slot_of(it)?)))
        {
            let keeps_table = match (&inst.op, operand) {
                (Op::PointerAdd { .. }, _) => true,
                (Op::Load(_), _) | (Op::Copy { .. }, 1) => filled_in[slot]
                    .is_some_and(|filled| control.dominators.dominates(filled, block)),
                (Op::Store(_) | Op::Clear { .. } | Op::Copy { .. }, 0) => {
                    *filled_in[slot].get_or_insert(block) == block
                        && control.loops.innermost(block).is_none()
                }
                _ => false,
            };
            spoilt.extend((!keeps_table).then_some(slot));
        }
    }
    for &block in control.layout() {
        spoilt.extend(function.blocks[block].terminator.operands().filter_map(slot_of));
    }
    let mut tables = EntitySet::new();
    tables.extend(filled_in.keys().filter(|&it| filled_in[it].is_some() && !spoilt.contains(it)));
    tables
}
