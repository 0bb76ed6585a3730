//! Numbers the allocations that a kernel can reach, and arranges its private memory.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use refcl_builtins::types::AddressSpace;
use refcl_ir::{Function, GlobalId, Module, Op, ParameterKind, Slot, Type, ValueDef};

use super::{Control, Provenance, Target};
use crate::{AllocationId, Origin};

/// Private memory is interleaved: a granule of every lane, then the next granule of every lane.
/// Lanes that use one index of an array thus touch neighbouring bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PrivateSlot {
    /// The bytes that each lane has in the slots before this one.
    pub start: u64,
    pub granule: u64,
}

pub struct Layout {
    /// Nowhere, then one for each parameter, then the variables.
    pub allocations: PrimaryMap<AllocationId, (Origin, AddressSpace)>,
    pub private: SecondaryMap<Slot, PrivateSlot>,
    pub private_bytes: u64,
    of_slot: SecondaryMap<Slot, Option<AllocationId>>,
    of_global: SecondaryMap<GlobalId, Option<AllocationId>>,
}

impl Layout {
    pub fn new(module: &Module, function: &Function, control: &Control) -> Self {
        let mut allocations = PrimaryMap::new();
        allocations.push((Origin::Nowhere, AddressSpace::Global));
        for (index, parameter) in function.kernel.iter().flat_map(|k| &k.parameters).enumerate() {
            let space = match parameter.kind {
                ParameterKind::Pointer(space) => space,
                ParameterKind::Image { .. } => AddressSpace::Global,
                _ => AddressSpace::Constant,
            };
            allocations.push((Origin::Parameter(index), space));
        }

        let mut of_slot: SecondaryMap<Slot, Option<AllocationId>> = SecondaryMap::new();
        let mut globals = Vec::new();
        for value in control.uses(function) {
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
        Self { allocations, private: SecondaryMap::new(), private_bytes: 0, of_slot, of_global }
    }

    /// Makes each slot's granule as wide as its widest access.
    pub fn arrange_private_memory(
        &mut self,
        function: &Function,
        control: &Control,
        provenance: &Provenance,
    ) {
        for (_, inst) in control.insts(function) {
            if let Op::Load(access) | Op::Store(access) = inst.op
                && let Target::One(allocation) = provenance.of(inst.args[0])
                && let (Origin::Slot(slot), _) = self.allocations[allocation]
            {
                let granule = &mut self.private[slot].granule;
                *granule = (*granule).max(access.element.bytes() as u64);
            }
        }
        for (_, &(origin, _)) in &self.allocations {
            if let Origin::Slot(slot) = origin {
                let (data, private) = (&function.slots[slot], &mut self.private[slot]);
                if private.granule == 0 {
                    private.granule = data.align.min(4).into();
                }
                private.start = self.private_bytes;
                let size = data.size.checked_next_multiple_of(8).unwrap_or(u64::MAX);
                self.private_bytes = self.private_bytes.saturating_add(size);
            }
        }
    }

    pub fn of_parameter(index: usize) -> AllocationId {
        AllocationId::new(index + 1)
    }

    /// The allocation that a pointer defined outside any block belongs to.
    pub fn of_address(&self, def: ValueDef) -> AllocationId {
        match def {
            ValueDef::SlotAddress(slot) => self.of_slot[slot],
            ValueDef::GlobalAddress(global) => self.of_global[global],
            _ => None,
        }
        .unwrap_or(AllocationId::NOWHERE)
    }

    pub fn space(&self, allocation: AllocationId) -> AddressSpace {
        self.allocations[allocation].1
    }

    /// Whether a pointer with this target may point into the space.
    pub fn may_reach(&self, target: Target, space: AddressSpace) -> bool {
        match target {
            Target::Unset => false,
            Target::One(allocation) => self.space(allocation) == space,
            Target::Several(spaces) => spaces.contains(space),
        }
    }
}
