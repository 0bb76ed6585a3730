//! Unrolls short loops completely: those whose counter indexes a private array, which can then
//! live in registers, and those that are small.
//!
//! The trip count comes from running the exit test on constants. A loop must have a single exit.
//! Its own blocks then serve as the last trip, so that the code after it needs no change.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Context;
use super::addresses::Addresses;
use crate::analysis::{Cfg, Dominators, Loop, Loops};
use crate::{Block, Edge, Function, Op, Remark, Terminator, Type, Value, Values};

const MAX_TRIPS: usize = 80;
/// The most instructions that unrolling one loop may add, to free an array or for nothing else.
const MAX_GROWTH_FOR_ARRAY: usize = 8192;
const MAX_GROWTH_OTHERWISE: usize = 256;
/// A larger array would crowd the registers.
const MAX_ARRAY_BYTES: u64 = 1024;

/// How many instructions unrolling may still add to a function.
pub struct Budget(usize);

impl Budget {
    pub const NONE: Self = Self(0);

    pub fn new(function: &Function) -> Self {
        Self(4 * MAX_GROWTH_FOR_ARRAY + function.insts.len())
    }
}

pub fn run(function: &mut Function, context: Context, budget: &mut Budget) -> bool {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(function, &cfg);
    let loops = Loops::new(function, &cfg, &dominators);
    if loops.iter().next().is_none() {
        return false;
    }
    let addresses = Addresses::new(function, &cfg);
    let indexing = loops_that_index_arrays(function, &addresses, &loops);
    // A loop waits for the next round once a loop inside it has changed.
    let mut stale = EntitySet::new();
    let mut changed = false;
    for id in loops.iter().rev() {
        let limit = if indexing.contains(id) { MAX_GROWTH_FOR_ARRAY } else { MAX_GROWTH_OTHERWISE };
        let limit = limit.min(budget.0);
        if !stale.contains(id)
            && let Some(shape) = Shape::new(function, &cfg, &dominators, &loops, id, limit)
            && (context.is_full() || shape.keeps_to_itself(function, &addresses))
            && let Some(trips) = shape.trips(function, context, MAX_TRIPS.min(limit / shape.size))
        {
            shape.unroll(function, trips);
            budget.0 -= trips * shape.size;
            stale.insert(id);
            changed = true;
        }
        if let Some(parent) = loops.parent(id).filter(|_| stale.contains(id)) {
            stale.insert(parent);
        }
    }
    changed
}

/// The loops whose counters, with those of outer loops, decide an index into a small slot.
fn loops_that_index_arrays(
    function: &Function,
    addresses: &Addresses,
    loops: &Loops,
) -> EntitySet<Loop> {
    let mut indexing = EntitySet::new();
    // For a value made of counters and constants alone, the innermost of their loops.
    let mut counted_by = SecondaryMap::<Value, Option<Loop>>::new();
    for &block in loops.layout() {
        for &param in &function.blocks[block].params {
            counted_by[param] = loops.headed_by(block);
        }
        for inst in function.insts_of(block) {
            match inst.op {
                Op::Scalar(_) | Op::Select => {
                    let varying = (inst.args.iter())
                        .filter(|&&arg| function.constant_bits(arg).is_none())
                        .map(|&arg| counted_by[arg]);
                    counted_by[inst.results[0]] = varying
                        .max_by_key(|id| id.map_or(usize::MAX, |id| loops.depth(id)))
                        .flatten();
                }
                Op::PointerAdd { .. } => {
                    if let Some(id) = counted_by[inst.args[1]]
                        && let Some(slot) = addresses.get(inst.args[0]).slot(function)
                        && function.slots[slot].size <= MAX_ARRAY_BYTES
                    {
                        indexing.insert(id);
                    }
                }
                _ => {}
            }
        }
    }
    indexing
}

/// A loop with one way in, one back edge, and one exit that every trip passes.
struct Shape<'a> {
    /// The header comes first.
    blocks: &'a [Block],
    entry: EdgeId,
    back: EdgeId,
    exit: EdgeId,
    size: usize,
}

#[derive(Clone, Copy)]
struct EdgeId {
    from: Block,
    index: usize,
}

impl EdgeId {
    fn find(function: &Function, from: Block, target: Block) -> Option<Self> {
        let edges = function.blocks[from].terminator.edges();
        Some(Self { from, index: edges.iter().position(|edge| edge.target == target)? })
    }

    fn get(self, function: &Function) -> &Edge {
        &function.blocks[self.from].terminator.edges()[self.index]
    }
}

impl<'a> Shape<'a> {
    fn new(
        function: &Function,
        cfg: &Cfg,
        dominators: &Dominators,
        loops: &'a Loops,
        id: Loop,
        max_size: usize,
    ) -> Option<Self> {
        let blocks = &loops.layout()[loops.extent(id)];
        let &[before, latch] = cfg.predecessors(blocks[0]) else { return None };
        let mut size = 0;
        let mut exit = None;
        for &from in blocks {
            size += function.blocks[from].insts.len() + 1;
            let is_joint = |op: &Op| matches!(op, Op::Barrier(_) | Op::Collective { .. });
            if size > max_size || function.insts_of(from).any(|inst| is_joint(&inst.op)) {
                return None;
            }
            for (index, edge) in function.blocks[from].terminator.edges().iter().enumerate() {
                if !loops.contains(id, edge.target)
                    && exit.replace(EdgeId { from, index }).is_some()
                {
                    return None;
                }
            }
        }
        let exit = exit.filter(|exit| {
            loops.innermost(exit.from) == Some(id) && dominators.dominates(exit.from, latch)
        })?;
        let entry = EdgeId::find(function, before, blocks[0])?;
        let back = EdgeId::find(function, latch, blocks[0])?;
        Some(Self { blocks, entry, back, exit, size })
    }

    /// Whether it changes nothing but private variables. Checks tell writes apart by their instructions.
    fn keeps_to_itself(&self, function: &Function, addresses: &Addresses) -> bool {
        self.blocks.iter().flat_map(|&block| function.insts_of(block)).all(|inst| match inst.op {
            Op::Store(_) | Op::Copy { .. } | Op::Clear { .. } => {
                addresses.get(inst.args[0]).slot(function).is_some()
            }
            Op::Load(access) => !access.volatile,
            Op::Declare(_) | Op::Assert(_) | Op::Remark(Remark::Requires(_)) => true,
            ref op => op.is_pure(),
        })
    }

    /// How often the back edge is taken, if that is a constant no greater than `limit`.
    fn trips(&self, function: &Function, context: Context, limit: usize) -> Option<usize> {
        let Terminator::Branch { condition, .. } = function.blocks[self.exit.from].terminator
        else {
            return None;
        };
        let params = &function.blocks[self.blocks[0]].params;
        let evaluate = |value, known: &[_]| context.evaluate(function, value, params, known);
        let first = self.entry.get(function).args.iter();
        let mut known: Vec<_> = first.map(|&arg| function.constant_bits(arg)).collect();
        for trips in 0..=limit {
            if usize::from(evaluate(condition, &known)? == 0) == self.exit.index {
                return Some(trips);
            }
            known = self.back.get(function).args.iter().map(|&arg| evaluate(arg, &known)).collect();
        }
        None
    }

    fn unroll(&self, function: &mut Function, trips: usize) {
        let header = self.blocks[0];
        let mut open_end = self.entry.from;
        for _ in 0..trips {
            let blocks = self.copy_trip(function);
            let edges = function.blocks[open_end].terminator.edges_mut();
            for edge in edges.iter_mut().filter(|edge| edge.target == header) {
                edge.target = blocks[&header];
            }
            open_end = blocks[&self.back.from];
        }
        let exit = self.exit.get(function).clone();
        function.blocks[self.exit.from].terminator = Terminator::Jump(exit);
    }

    /// Copies the blocks without their exit. The copy's back edge goes to the original header.
    fn copy_trip(&self, function: &mut Function) -> FxHashMap<Block, Block> {
        let blocks: FxHashMap<_, _> = (self.blocks.iter())
            .map(|&block| (block, function.add_block(function.blocks[block].site)))
            .collect();
        let mut values = FxHashMap::<Value, Value>::default();
        for &block in self.blocks {
            let (mut data, copy) = (function.blocks[block].clone(), blocks[&block]);
            for param in data.params {
                values.insert(param, function.add_block_param(copy, function.type_of(param)));
            }
            for inst in data.insts {
                let inst = function.insts[inst].clone();
                let args: Values =
                    inst.args.iter().map(|arg| *values.get(arg).unwrap_or(arg)).collect();
                let types: SmallVec<[Type; 16]> =
                    inst.results.iter().map(|&result| function.type_of(result)).collect();
                let new = function.add_inst(inst.op, &args, &types, inst.site);
                function.blocks[copy].insts.push(new);
                values.extend(inst.results.into_iter().zip(function.insts[new].results.clone()));
            }

            if block == self.exit.from {
                let stay = data.terminator.edges()[1 - self.exit.index].clone();
                data.terminator = Terminator::Jump(stay);
            }
            for operand in data.terminator.operands_mut() {
                *operand = *values.get(operand).unwrap_or(operand);
            }
            for edge in data.terminator.edges_mut() {
                if edge.target != self.blocks[0] {
                    edge.target = blocks[&edge.target];
                }
            }
            function.blocks[copy].terminator = data.terminator;
        }
        blocks
    }
}
