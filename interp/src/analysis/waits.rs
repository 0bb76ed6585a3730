//! Finds the loops in which a work-item may be waiting for another.
//!
//! No result rests on that: the engine finds out at run time who must yield and what is endless.
//! The answers only say how soon a loop gives way, and whether its lanes are compiled to run apart.
//!
//! A loop cannot wait if the conditions of its exits are computed without reading memory. If they
//! do read it, the value may have come by any path, through local memory or a collective too, so
//! every read in the loop counts.
//!
//! It also finds the loops that are *closed*: those with no exit whose condition can change. That is
//! exact, and lets the engine call such a loop endless whatever else it computes.

use cranelift_entity::SecondaryMap;
use refcl_builtins::types::AddressSpace;
use refcl_ir::analysis::{Loop, Pointers};
use refcl_ir::{Block, Function, InstData, Op, Site, Value, ValueDef};
use rustc_hash::FxHashSet;

use super::Control;
use super::control::condition;

/// What a loop may be waiting on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Wait {
    #[default]
    Nothing,
    /// Ordinary reads of shared memory. Such a wait is a data race, so the loop is likely at work.
    PlainReads,
    /// Atomics, volatile reads, or reads beside a fence.
    Polls,
}

pub struct Waits {
    of_loop: SecondaryMap<Loop, Wait>,
    /// The exits of each closed loop.
    closed: SecondaryMap<Loop, Option<Vec<Block>>>,
    /// For the cycles that are not loops.
    irreducible: Wait,
    pub any_polls: bool,
}

struct Finder<'a> {
    function: &'a Function,
    control: &'a Control,
    pointers: &'a Pointers,
}

impl Waits {
    pub fn new(function: &Function, control: &Control, pointers: &Pointers) -> Self {
        let finder = Finder { function, control, pointers };
        let irreducible = match control.loops.is_reducible() {
            true => Wait::Nothing,
            false => finder.strongest_read(control.layout().iter().copied()),
        };
        let mut of_loop = SecondaryMap::new();
        control.loops.iter().for_each(|each| of_loop[each] = finder.classify(each));
        let mut closed = SecondaryMap::new();
        for each in control.loops.iter().filter(|_| control.loops.is_reducible()) {
            closed[each] = Some(finder.exits(each)).filter(|it| finder.are_fixed(each, it));
        }
        let any_polls = of_loop.values().chain([&irreducible]).any(|&wait| wait == Wait::Polls);
        Self { of_loop, closed, irreducible, any_polls }
    }

    /// Whether a back edge to `header` closes a loop that polls.
    pub fn polls(&self, control: &Control, header: Block) -> bool {
        let own = control.loops.headed_by(header).map(|each| self.of_loop[each]);
        own.unwrap_or_default().max(self.irreducible) == Wait::Polls
    }

    /// The place of the innermost loop around a back edge that lanes there can never leave. They
    /// have passed each of its exits, whose conditions will always be what they were then.
    pub fn closed_around(
        &self,
        function: &Function,
        control: &Control,
        latch: Block,
    ) -> Option<Site> {
        let has_passed = |&exit: &Block| control.dominators.dominates(exit, latch);
        let is_closed =
            |&each: &Loop| self.closed[each].as_ref().is_some_and(|it| it.iter().all(has_passed));
        let each = control.loops_around(latch).find(is_closed)?;
        control.latches(each).next().map(|latch| function.blocks[latch].site)
    }

    /// Whether a place that [`Self::around`] gave is that of a loop that polls.
    pub fn polls_at(&self, function: &Function, control: &Control, site: Site) -> bool {
        let polling = control.loops.iter().filter(|&each| self.of_loop[each] == Wait::Polls);
        let mut latches = polling.flat_map(|each| control.latches(each));
        self.irreducible == Wait::Polls || latches.any(|latch| function.blocks[latch].site == site)
    }

    /// The place of the innermost loop around a back edge that may be waiting, if any may.
    pub fn around(&self, function: &Function, control: &Control, latch: Block) -> Option<Site> {
        if self.irreducible != Wait::Nothing {
            return Some(function.blocks[latch].site);
        }
        let each = control.loops_around(latch).find(|&each| self.of_loop[each] != Wait::Nothing)?;
        control.latches(each).next().map(|latch| function.blocks[latch].site)
    }
}

impl Finder<'_> {
    fn exits(&self, each: Loop) -> Vec<Block> {
        let leaves = |&block: &Block| {
            let edges = self.function.blocks[block].terminator.edges();
            edges.iter().any(|edge| !self.control.loops.contains(each, edge.target))
        };
        self.control.blocks_of(each).filter(leaves).collect()
    }

    /// Whether the conditions of the exits are the same in every iteration.
    fn are_fixed(&self, each: Loop, exits: &[Block]) -> bool {
        let function = self.function;
        let condition_of = |&block: &Block| condition(&function.blocks[block].terminator);
        let mut pending: Vec<Value> = exits.iter().filter_map(condition_of).collect();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            match function.values[value].def {
                _ if !self.is_made_in(each, value) || !seen.insert(value) => {}
                ValueDef::Result(inst) if function.insts[inst].op.is_pure() => {
                    pending.extend(&function.insts[inst].args);
                }
                _ => return false,
            }
        }
        true
    }

    fn is_made_in(&self, each: Loop, value: Value) -> bool {
        let block = self.control.defining_block(self.function, value);
        block.is_some_and(|it| self.control.loops.contains(each, it))
    }

    fn classify(&self, each: Loop) -> Wait {
        let exits = self.exits(each);
        match exits.is_empty() {
            true => Wait::PlainReads,
            false if self.exits_read_memory(each, &exits) => {
                self.strongest_read(self.control.blocks_of(each))
            }
            false => Wait::Nothing,
        }
    }

    fn strongest_read(&self, blocks: impl Iterator<Item = Block>) -> Wait {
        let (mut strongest, mut has_fence) = (Wait::Nothing, false);
        for inst in blocks.flat_map(|block| self.function.insts_of(block)) {
            has_fence |= inst.op == Op::Fence;
            strongest = strongest.max(self.read_by(inst));
        }
        if has_fence && strongest == Wait::PlainReads { Wait::Polls } else { strongest }
    }

    fn read_by(&self, inst: &InstData) -> Wait {
        let is_shared = |pointer: Value| {
            let targets = self.pointers.of(pointer);
            targets.may_reach(AddressSpace::Global) || targets.may_reach(AddressSpace::Local)
        };
        match inst.op {
            Op::Atomic(_) if inst.results.iter().any(|&it| self.control.is_used(it)) => Wait::Polls,
            Op::Load(access) if access.volatile && is_shared(inst.args[0]) => Wait::Polls,
            Op::Load(_) if is_shared(inst.args[0]) => Wait::PlainReads,
            Op::Copy { .. } if is_shared(inst.args[1]) => Wait::PlainReads,
            Op::ImageRead { .. } => Wait::PlainReads,
            _ => Wait::Nothing,
        }
    }

    /// Follows the conditions of the exits back through the loop. Where the path through the loop
    /// decides whether an exit is tested, or which value arrives, all its conditions count.
    fn exits_read_memory(&self, each: Loop, exits: &[Block]) -> bool {
        let (function, control) = (self.function, self.control);
        let condition_of = |block: Block| condition(&function.blocks[block].terminator);
        let mut all_conditions = Some(control.blocks_of(each).filter_map(condition_of));
        let mut pending: Vec<Value> = exits.iter().copied().filter_map(condition_of).collect();
        let is_always_tested =
            |&exit: &Block| control.latches(each).all(|it| control.dominators.dominates(exit, it));
        if !exits.iter().all(is_always_tested) {
            pending.extend(all_conditions.take().into_iter().flatten());
        }

        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if !self.is_made_in(each, value) || !seen.insert(value) {
                continue;
            }
            match function.values[value].def {
                ValueDef::Result(inst) if !function.insts[inst].op.is_pure() => return true,
                ValueDef::Result(inst) => pending.extend(&function.insts[inst].args),
                ValueDef::Param(block) => {
                    pending.extend(self.incoming(block, value));
                    if block != control.loops.header(each) {
                        pending.extend(all_conditions.take().into_iter().flatten());
                    }
                }
                _ => {}
            }
        }
        false
    }

    /// The arguments that jumps give a parameter of a block.
    fn incoming(&self, block: Block, param: Value) -> impl Iterator<Item = Value> {
        let index = self.function.blocks[block].params.iter().position(|&each| each == param);
        let sources = self.control.cfg.predecessors(block).iter();
        let edges = sources.flat_map(|&source| self.function.blocks[source].terminator.edges());
        edges.filter(move |edge| edge.target == block).filter_map(move |it| Some(it.args[index?]))
    }
}
