//! Shortens control flow: edges go past blocks that only pass them on, and a block with one
//! predecessor that jumps to it joins that predecessor.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Context;
use crate::analysis::Cfg;
use crate::edit::Replacements;
use crate::{Block, Edge, Function, Terminator, Value, ValueDef};

/// Enough to turn a parameter into a branch's condition.
const MAX_SKIPPED_INSTS: usize = 2;

/// Sends each edge past its target if that has no effect and its way out is known, as for the
/// constant side of `&&`. Going backwards, an edge clears a whole chain in one step.
pub fn thread(function: &mut Function, context: Context) -> bool {
    let cfg = Cfg::new(function);
    let mut skippable = self_contained_blocks(function, &cfg);
    let mut visited = EntitySet::new();
    let mut changed = false;
    for &block in cfg.reverse_postorder().iter().rev() {
        for index in 0..function.blocks[block].terminator.edges().len() {
            let edge = &function.blocks[block].terminator.edges()[index];
            if !visited.contains(edge.target) {
                // Without its header a loop could fuse with another, whose work-items would then
                // no longer meet where the source has them meet.
                skippable[edge.target] = false;
            } else if skippable[edge.target]
                && let Some(shortcut) = shortcut(function, context, edge)
            {
                // The jump that ends a loop's body has the place of the loop.
                let (site, data) = (function.blocks[edge.target].site, &mut function.blocks[block]);
                if let Terminator::Jump(_) = data.terminator {
                    data.site = site;
                }
                data.terminator.edges_mut()[index] = shortcut;
                changed = true;
            }
        }
        visited.insert(block);
    }
    changed
}

/// The small pure blocks whose values no other block uses.
fn self_contained_blocks(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, bool> {
    let mut contained = SecondaryMap::new();
    let mut defined_in = SecondaryMap::<Value, Option<Block>>::new();
    for &block in cfg.reverse_postorder() {
        for definer in function.values_used_in(block).filter_map(|value| defined_in[value]) {
            contained[definer] = false;
        }
        if function.blocks[block].insts.len() <= MAX_SKIPPED_INSTS
            && function.insts_of(block).all(|inst| inst.op.is_pure())
        {
            contained[block] = true;
            function.values_defined_in(block).for_each(|value| defined_in[value] = Some(block));
        }
    }
    contained
}

fn shortcut(function: &Function, context: Context, edge: &Edge) -> Option<Edge> {
    let target = &function.blocks[edge.target];
    let mut onward = match &target.terminator {
        Terminator::Jump(onward) => onward.clone(),
        Terminator::Branch { condition, edges } => {
            let known: Vec<_> = edge.args.iter().map(|&arg| function.constant_bits(arg)).collect();
            let taken = context.evaluate(function, *condition, &target.params, &known)?;
            edges[usize::from(taken == 0)].clone()
        }
        Terminator::Return(_) | Terminator::Halt => return None,
    };
    for arg in &mut onward.args {
        match function.values[*arg].def {
            ValueDef::Param(block) if block == edge.target => {
                *arg = edge.args[target.params.iter().position(|param| param == arg)?];
            }
            ValueDef::Result(inst) if target.insts.contains(&inst) => return None,
            _ => {}
        }
    }
    Some(onward)
}

pub fn merge_blocks(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut replacements = Replacements::default();
    let mut changed = false;
    for &block in cfg.reverse_postorder() {
        while let Terminator::Jump(edge) = &function.blocks[block].terminator
            && cfg.predecessors(edge.target).len() == 1
        {
            for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                replacements.insert(param, replacements.get(arg));
            }
            absorb(function, block, edge.target);
            changed = true;
        }
        if changed {
            replacements.apply_to_block(function, block);
        }
    }
    changed
}

/// Moves the instructions and the terminator of `next` to the end of `block`.
fn absorb(function: &mut Function, block: Block, next: Block) {
    let next = &mut function.blocks[next];
    let terminator = std::mem::replace(&mut next.terminator, Terminator::Halt);
    let (insts, site) = (std::mem::take(&mut next.insts), next.site);
    let block = &mut function.blocks[block];
    block.insts.extend(insts);
    (block.terminator, block.site) = (terminator, site);
}
