//! Numbers the allocations that a kernel can reach.
//!
//! The numbers depend on the kernel alone, so bytecode can hold them as constants.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use refcl_builtins::types::AddressSpace;
use refcl_ir::{Function, GlobalId, Module, Op, Slot, Type, ValueDef};

use super::Control;
use crate::{AllocationId, Origin};

pub struct Layout {
    /// Nowhere, then one for each parameter, then the variables.
    pub allocations: PrimaryMap<AllocationId, (Origin, AddressSpace)>,
    /// Whether the kernel loads pointers, or makes them from integers.
    pub finds_pointers: bool,
    of_slot: SecondaryMap<Slot, Option<AllocationId>>,
    of_global: SecondaryMap<GlobalId, Option<AllocationId>>,
}

impl Layout {
    pub fn new(module: &Module, function: &Function, control: &Control) -> Self {
        let mut allocations = PrimaryMap::new();
        allocations.push((Origin::Nowhere, AddressSpace::Global));
        for (index, parameter) in function.kernel_parameters().iter().enumerate() {
            allocations.push((Origin::Parameter(index), parameter.kind.space()));
        }

        let mut of_slot: SecondaryMap<Slot, Option<AllocationId>> = SecondaryMap::new();
        let mut globals = Vec::new();
        for value in control.layout().iter().flat_map(|&block| function.values_used_in(block)) {
            match function.values[value].def {
                ValueDef::SlotAddress(slot) if of_slot[slot].is_none() => {
                    of_slot[slot] =
                        Some(allocations.push((Origin::Slot(slot), AddressSpace::Private)));
                }
                ValueDef::GlobalAddress(global) => globals.push(global),
                _ => {}
            }
        }
        // A pointer from memory may lead to a variable that this kernel never names.
        let finds_pointers = control.insts(function).any(|(_, inst)| match inst.op {
            Op::Load(access) => access.element == Type::Pointer,
            ref op => *op == Op::IntToPointer,
        });
        if finds_pointers {
            let lasting =
                module.globals.iter().filter(|(_, each)| each.space != AddressSpace::Local);
            globals.extend(lasting.map(|(id, _)| id));
        }
        let mut of_global: SecondaryMap<GlobalId, Option<AllocationId>> = SecondaryMap::new();
        for global in globals {
            let entry = (Origin::Global(global), module.globals[global].space);
            of_global[global].get_or_insert_with(|| allocations.push(entry));
        }
        Self { allocations, finds_pointers, of_slot, of_global }
    }

    /// The slots whose addresses the kernel uses.
    pub fn slots(&self) -> Vec<Slot> {
        self.of_slot.iter().filter_map(|(slot, allocation)| allocation.map(|_| slot)).collect()
    }

    pub fn of(&self, origin: Origin) -> AllocationId {
        let allocation = match origin {
            Origin::Parameter(index) => Some(AllocationId::new(index + 1)),
            Origin::Slot(slot) => self.of_slot[slot],
            Origin::Global(global) => self.of_global[global],
            Origin::Nowhere | Origin::Indirect => None,
        };
        allocation.unwrap_or(AllocationId::NOWHERE)
    }

    pub fn space(&self, allocation: AllocationId) -> AddressSpace {
        self.allocations[allocation].1
    }
}
