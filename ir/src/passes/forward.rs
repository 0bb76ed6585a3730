//! Reads a constant table or a kernel's by-value parameter in place, where a slot is only ever a
//! copy of it. Otherwise every work-item would make its own copy.

use cranelift_entity::SecondaryMap;

use super::Context;
use super::addresses::{Addresses, Extent, is_read_only};
use crate::analysis::Cfg;
use crate::edit::{Editor, Replacements};
use crate::{Function, InstData, Op, Slot, Type, Value, ValueDef};

#[derive(Clone, Copy, Default, PartialEq)]
enum Contents {
    #[default]
    Unwritten,
    CopyOf(Value),
    Other,
}

pub fn run(editor: &mut Editor, context: Context) -> bool {
    let cfg = Cfg::new(editor);
    let insts = || cfg.reverse_postorder().iter().flat_map(|&block| editor.insts_of(block));
    if !insts().any(|inst| whole_copy(editor, context, inst).is_some()) {
        return false;
    }

    let addresses = Addresses::new(editor, &cfg);
    let slot_of = |&value: &Value| addresses.get(value).slot(editor);
    let mut contents = SecondaryMap::<Slot, Contents>::new();
    for inst in insts() {
        if let Some((slot, source)) = whole_copy(editor, context, inst)
            && [Contents::Unwritten, Contents::CopyOf(source)].contains(&contents[slot])
        {
            contents[slot] = Contents::CopyOf(source);
            continue;
        }
        let may_write = match inst.op {
            Op::Load(_) | Op::PointerAdd { .. } => &[],
            Op::Copy { .. } => &inst.args[..1],
            _ => &inst.args[..],
        };
        may_write.iter().filter_map(slot_of).for_each(|slot| contents[slot] = Contents::Other);
    }
    for &block in cfg.reverse_postorder() {
        let passed_on = editor.blocks[block].terminator.operands();
        passed_on.filter_map(slot_of).for_each(|slot| contents[slot] = Contents::Other);
    }

    let mut replacements = Replacements::default();
    let mut changed = false;
    for (slot, &contents) in contents.iter() {
        if let Contents::CopyOf(source) = contents {
            replacements.insert(editor.intern(Type::Pointer, ValueDef::SlotAddress(slot)), source);
            changed = true;
        }
    }
    for &block in cfg.reverse_postorder() {
        let mut insts = editor.take_insts(block);
        insts.retain(|&inst| {
            let copy = whole_copy(editor, context, &editor.insts[inst]);
            copy.is_none_or(|(slot, _)| contents[slot] == Contents::Other)
        });
        editor.blocks[block].insts = insts;
        replacements.apply_to_block(editor, block);
    }
    changed
}

/// The slot that a copy fills, and its source, if that is read-only and has the same bounds.
fn whole_copy(function: &Function, context: Context, inst: &InstData) -> Option<(Slot, Value)> {
    let (&Op::Copy { size, .. }, &[destination, source]) = (&inst.op, &*inst.args) else {
        return None;
    };
    let ValueDef::SlotAddress(slot) = function.values[destination].def else { return None };
    let original = Extent::of_root(context.module, function, source)?;
    let copy = Extent::of_slot(function, slot);
    let is_same = [original.size, copy.size] == [size; 2] && original.align >= copy.align;
    (is_same && is_read_only(context.module, function, source)).then_some((slot, source))
}
