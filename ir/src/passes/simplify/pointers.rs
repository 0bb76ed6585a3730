//! Identities of pointers, and loads from constant variables.

use refcl_builtins::types::{AddressSpace, ScalarType};

use super::Simplifier;
use crate::passes::addresses::Extent;
use crate::{Access, Op, Type, Value, ValueDef, Values};

/// A constant offset is always written in bytes, in one step.
const ADD_BYTES: Op = Op::PointerAdd { scale: 1 };

impl Simplifier<'_> {
    pub(super) fn rewrite_pointer_add(
        &mut self,
        pointer: Value,
        index: Value,
        scale: u64,
    ) -> Option<Value> {
        let (base, earlier) = self.split_offset(pointer);
        let offset = earlier.wrapping_add(self.bits(index)?.wrapping_mul(scale));
        if offset == 0 {
            return Some(base);
        }
        (base != pointer || scale != 1).then(|| {
            let offset = self.editor.constant(Type::I64, offset);
            self.build(ADD_BYTES, &[base, offset], Type::Pointer)
        })
    }

    /// A pointer as another one and a constant number of bytes.
    fn split_offset(&self, pointer: Value) -> (Value, u64) {
        let step = self.editor.definition(pointer).filter(|inst| inst.op == ADD_BYTES);
        step.and_then(|inst| Some((inst.args[0], self.bits(inst.args[1])?))).unwrap_or((pointer, 0))
    }

    /// The other way round is no identity: a pointer would lose its allocation on the way.
    pub(super) fn rewrite_pointer_to_int(&mut self, pointer: Value) -> Option<Value> {
        let (base, offset) = self.split_offset(pointer);
        if let Some(address) = self.bits(base) {
            return Some(self.editor.constant(Type::I64, address.wrapping_add(offset)));
        }
        let inst = self.editor.definition(pointer)?;
        (inst.op == Op::IntToPointer).then(|| inst.args[0])
    }

    pub(super) fn rewrite_points_into(
        &mut self,
        pointer: Value,
        space: AddressSpace,
    ) -> Option<Value> {
        let is_inside = match self.editor.values[pointer].def {
            ValueDef::Constant(0) => false,
            ValueDef::SlotAddress(_) if space != AddressSpace::Generic => {
                space == AddressSpace::Private
            }
            _ => return None,
        };
        Some(self.editor.constant(ScalarType::Bool, is_inside.into()))
    }

    /// Whether an integer is the address of a slot or a global, and so is not zero.
    pub(super) fn is_address_of_variable(&self, integer: Value) -> bool {
        self.editor.definition(integer).is_some_and(|inst| {
            inst.op == Op::PointerToInt
                && matches!(
                    self.editor.values[inst.args[0]].def,
                    ValueDef::SlotAddress(_) | ValueDef::GlobalAddress(_)
                )
        })
    }

    pub(super) fn load_constant(&mut self, pointer: Value, access: Access) -> Option<Values> {
        let (base, offset) = self.split_offset(pointer);
        let ValueDef::GlobalAddress(id) = self.editor.values[base].def else { return None };
        let global = &self.context.module.globals[id];
        let wanted = Extent { size: access.bytes() as u64, align: access.align };
        let is_known = self.context.is_full()
            && global.space == AddressSpace::Constant
            && global.relocations.is_empty()
            && !access.volatile
            && access.element != Type::Pointer
            && Extent { size: global.size, align: global.align }.admits(offset, wanted);
        is_known.then(|| {
            let contents = global.contents.iter().copied().skip(offset as usize);
            let mut bytes = contents.chain(std::iter::repeat(0));
            let element = |_| {
                let mut bits = [0; 8];
                let filled = bits.iter_mut().take(access.element.bytes());
                filled.zip(&mut bytes).for_each(|(place, byte)| *place = byte);
                self.editor.constant(access.element, u64::from_le_bytes(bits))
            };
            (0..access.count).map(element).collect()
        })
    }
}
