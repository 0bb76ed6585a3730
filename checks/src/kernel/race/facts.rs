//! What a kernel's code says of it before it runs, which lets the race check do less.
//!
//! Each fact errs towards more checking: an order or a scope that is not a constant may be any.

use cranelift_entity::SecondaryMap;
use refcl_ir::{Block, Function, Inst, Op, Remark, Value};
use rustc_hash::FxHashSet;

use super::class::{Surroundings, surroundings};
use super::{Order, Scope};
use crate::Checks;

#[derive(Debug, Default)]
pub struct KernelFacts {
    pub(super) has_fences: bool,
    pub(super) has_legacy_atomics: bool,
    /// Whether an atomic operation can order other accesses.
    pub(super) synchronises: bool,
    /// Whether its atomic operations may differ in scope.
    pub(super) mixes_scopes: bool,
    /// Whether two accesses may fail to stand for all the others to a cell.
    pub(super) keeps_displaced: bool,
    /// Set for atomic operations only.
    pub(super) result_is_used: SecondaryMap<Inst, bool>,
    /// Whether an instruction moves the elements of an async copy.
    pub(super) is_copy: SecondaryMap<Inst, bool>,
    pub(super) has_copies: bool,
    pub(super) surroundings: SecondaryMap<Inst, Surroundings>,
    /// Whether the device promises it.
    pub(super) lock_step: bool,
}

impl KernelFacts {
    pub fn new(
        function: &Function,
        lifted: Option<&Function>,
        blocks: &[Block],
        wanted: Checks,
    ) -> Self {
        let blocks = || blocks.iter().map(|&block| &function.blocks[block]);
        let insts = || blocks().flat_map(|block| &block.insts).map(|&id| (id, &function.insts[id]));
        let mut is_used = SecondaryMap::<Value, bool>::new();
        let operands = blocks().flat_map(|block| block.terminator.operands());
        operands
            .chain(insts().flat_map(|(_, inst)| &inst.args))
            .for_each(|&value| is_used[value] = true);

        let surroundings = surroundings(function, lifted.unwrap_or(function));
        let mut facts = Self { surroundings, lock_step: wanted.lock_step, ..Self::default() };
        let mut copies = FxHashSet::default();
        let (mut can_acquire, mut can_release) = (false, false);
        let mut scopes = FxHashSet::default();
        for (id, inst) in insts() {
            match inst.op {
                Op::Load(access) => can_acquire |= access.volatile,
                Op::Remark(Remark::CopyStarts { .. }) => _ = copies.insert(inst.site),
                Op::Copy { .. } => facts.is_copy[id] = copies.contains(&inst.site),
                Op::Fence => facts.has_fences = true,
                Op::Barrier(_) => can_release = true,
                Op::Atomic(op) => {
                    let order = function.constant_bits(inst.args[1 + op.value_operands()]);
                    let order = order.map(Order::from_bits);
                    let is_legacy = order == Some(Order::Legacy);
                    let scope = inst.args.last().and_then(|&scope| function.constant_bits(scope));
                    facts.has_legacy_atomics |= is_legacy;
                    facts.result_is_used[id] = inst.results.iter().any(|&result| is_used[result]);
                    scopes.insert(scope.map(Scope::from_bits));
                    can_release |= order.is_none_or(Order::releases);
                    can_acquire |= facts.result_is_used[id];
                }
                _ => {}
            }
        }
        facts.has_copies = !copies.is_empty();
        facts.synchronises = !scopes.is_empty() && can_acquire;
        facts.mixes_scopes = scopes.len() > 1 || scopes.contains(&None);
        facts.keeps_displaced =
            facts.mixes_scopes || facts.synchronises && (can_release || facts.has_fences);
        facts
    }
}
