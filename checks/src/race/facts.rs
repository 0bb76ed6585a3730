//! What a kernel's code says of it before it runs, which lets the race check do less.

use cranelift_entity::SecondaryMap;
use refcl_builtins::types::Permission;
use refcl_interp::Origin;
use refcl_ir::{Block, Function, Inst, Op, ParameterKind, Value};
use rustc_hash::FxHashSet;

use super::Order;
use crate::flow::{PointerTargets, Targets};

#[derive(Debug, Default)]
pub struct KernelFacts {
    written: FxHashSet<Origin>,
    writes_anywhere: bool,
    pub(super) has_fences: bool,
    pub(super) has_legacy_atomics: bool,
    /// Whether an atomic operation can order other accesses.
    pub(super) synchronises: bool,
    /// Set for atomic operations only.
    pub(super) result_is_used: SecondaryMap<Inst, bool>,
}

impl KernelFacts {
    pub fn new(function: &Function, blocks: &[Block], targets: &PointerTargets) -> Self {
        let blocks = || blocks.iter().map(|&block| &function.blocks[block]);
        let insts = || blocks().flat_map(|block| &block.insts).map(|&id| (id, &function.insts[id]));
        let mut is_used = SecondaryMap::<Value, bool>::new();
        let operands = blocks().flat_map(|block| block.terminator.operands());
        operands
            .chain(insts().flat_map(|(_, inst)| &inst.args))
            .for_each(|&value| is_used[value] = true);

        let mut facts = Self::default();
        let (mut has_atomics, mut can_acquire) = (false, false);
        for (id, inst) in insts() {
            match inst.op {
                Op::Store(_) | Op::Copy { .. } | Op::Clear { .. } => {
                    facts.add_written(&targets[inst.args[0]])
                }
                Op::Load(access) => can_acquire |= access.volatile,
                Op::Fence => facts.has_fences = true,
                Op::Atomic(op) => {
                    let order = function.constant_bits(inst.args[1 + op.value_operands()]);
                    let is_legacy = order.map(Order::from_bits) == Some(Order::Legacy);
                    facts.add_written(&targets[inst.args[0]]);
                    facts.has_legacy_atomics |= is_legacy;
                    facts.result_is_used[id] = inst.results.iter().any(|&result| is_used[result]);
                    has_atomics = true;
                    can_acquire |= facts.result_is_used[id];
                }
                _ => {}
            }
        }
        facts.synchronises = has_atomics && can_acquire;

        let parameters =
            function.kernel.iter().flat_map(|kernel| kernel.parameters.iter().enumerate());
        for (index, parameter) in parameters {
            if let ParameterKind::Image { permission, .. } = parameter.kind
                && permission != Permission::ReadOnly
            {
                facts.written.insert(Origin::Parameter(index));
            }
        }
        facts
    }

    fn add_written(&mut self, targets: &Targets) {
        match targets {
            Targets::Among(origins) => self.written.extend(origins),
            Targets::Anywhere => self.writes_anywhere = true,
        }
    }

    pub fn may_write(&self, origin: Origin) -> bool {
        self.writes_anywhere || self.written.contains(&origin)
    }
}
