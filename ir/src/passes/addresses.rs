//! Traces each pointer back through `PointerAdd`s to where it came from.

use cranelift_entity::SecondaryMap;
use refcl_builtins::types::AddressSpace;

use crate::analysis::Cfg;
use crate::{Function, InstData, Module, Op, ParameterKind, Slot, Value, ValueDef};

#[derive(Clone, Copy)]
pub struct Address {
    /// A pointer that no `PointerAdd` made.
    pub root: Value,
    /// In bytes, wrapping, if it is constant.
    pub offset: Option<u64>,
}

impl Address {
    pub fn slot(self, function: &Function) -> Option<Slot> {
        match function.values[self.root].def {
            ValueDef::SlotAddress(slot) => Some(slot),
            _ => None,
        }
    }
}

pub struct Addresses(SecondaryMap<Value, Option<Address>>);

impl Addresses {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut this = Self(SecondaryMap::new());
        for inst in cfg.reverse_postorder().iter().flat_map(|&block| function.insts_of(block)) {
            if let Op::PointerAdd { scale } = inst.op {
                let Address { root, offset } = this.get(inst.args[0]);
                let offset = (offset.zip(function.constant_bits(inst.args[1])))
                    .map(|(offset, index)| offset.wrapping_add(index.wrapping_mul(scale)));
                this.0[inst.results[0]] = Some(Address { root, offset });
            }
        }
        this
    }

    pub fn get(&self, pointer: Value) -> Address {
        self.0[pointer].unwrap_or(Address { root: pointer, offset: Some(0) })
    }
}

/// The size and alignment of an allocation or an access.
#[derive(Clone, Copy)]
pub struct Extent {
    pub size: u64,
    pub align: u32,
}

impl Extent {
    /// What a plain load, store, copy or clear touches, with the pointers that it goes through.
    pub fn accessed_by(inst: &InstData) -> Option<(Self, &[Value])> {
        match inst.op {
            Op::Load(access) | Op::Store(access) if !access.volatile => {
                Some((Self { size: access.bytes() as u64, align: access.align }, &inst.args[..1]))
            }
            Op::Copy { size, align } | Op::Clear { size, align } => {
                Some((Self { size, align }, &inst.args))
            }
            _ => None,
        }
    }

    /// The allocation that a root points at, if it is known before the launch.
    pub fn of_root(module: &Module, function: &Function, root: Value) -> Option<Self> {
        match function.values[root].def {
            ValueDef::SlotAddress(slot) => Some(Self::of_slot(function, slot)),
            ValueDef::GlobalAddress(id) => {
                Some(Self { size: module.globals[id].size, align: module.globals[id].align })
            }
            ValueDef::Param(Function::ENTRY) => Self::of_aggregate_parameter(function, root),
            _ => None,
        }
    }

    pub fn of_slot(function: &Function, slot: Slot) -> Self {
        Self { size: function.slots[slot].size, align: function.slots[slot].align }
    }

    fn of_aggregate_parameter(function: &Function, value: Value) -> Option<Self> {
        let (_, index, _) = function.parameter_values().find(|&(it, ..)| it == value)?;
        match function.kernel_parameters()[index].kind {
            ParameterKind::Aggregate { size, align } => Some(Self { size, align }),
            _ => None,
        }
    }

    /// Whether an access at this offset is in bounds and aligned.
    pub fn admits(self, offset: u64, access: Self) -> bool {
        offset.checked_add(access.size).is_some_and(|end| end <= self.size)
            && access.align <= self.align
            && offset.is_multiple_of(access.align.into())
    }
}

/// Whether a root is a constant variable or a kernel's by-value parameter.
pub fn is_read_only(module: &Module, function: &Function, root: Value) -> bool {
    match function.values[root].def {
        ValueDef::GlobalAddress(id) => module.globals[id].space == AddressSpace::Constant,
        ValueDef::Param(Function::ENTRY) => {
            Extent::of_aggregate_parameter(function, root).is_some()
        }
        _ => false,
    }
}
