//! Makes private variables start as zeros, for a device that promises it.

use crate::{Function, InstData, Op, SlotData, Type, ValueDef};

/// Clears each variable whenever its declaration is reached.
pub fn clear_variables(function: &mut Function) {
    for block in function.blocks.keys() {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            function.blocks[block].insts.push(inst);
            if let InstData { op: Op::Declare(slot), site, .. } = function.insts[inst] {
                let SlotData { size, align, .. } = function.slots[slot];
                let address = function.add_value(Type::Pointer, ValueDef::SlotAddress(slot));
                let clear = function.add_inst(Op::Clear { size, align }, &[address], &[], site);
                function.blocks[block].insts.push(clear);
            }
        }
    }
}
