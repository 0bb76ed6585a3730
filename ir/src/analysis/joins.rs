//! Where all the paths from a block meet again.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Cfg;
use crate::{Block, Function};

/// Each block's immediate post-dominator, by Cooper, Harvey and Kennedy's algorithm on the reversed graph.
/// None for a block whose paths meet only where the function ends.
pub fn joins(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, Option<Block>> {
    let successors =
        |block: Block| function.blocks[block].terminator.edges().iter().map(|edge| edge.target);
    // Blocks are numbered in a postorder that starts from the ends, and the common end comes last.
    let (mut order, mut numbers) = (Vec::new(), SecondaryMap::<Block, Option<usize>>::new());
    let mut seen = EntitySet::new();
    for &last in cfg.reverse_postorder().iter().filter(|&&block| successors(block).next().is_none())
    {
        let mut stack = vec![(last, cfg.predecessors(last).iter())];
        while let Some((block, remaining)) = stack.last_mut() {
            match remaining.find(|&&from| seen.insert(from)) {
                Some(&from) => stack.push((from, cfg.predecessors(from).iter())),
                None => {
                    numbers[*block] = Some(order.len());
                    order.push(*block);
                    stack.pop();
                }
            }
        }
    }
    let end = order.len();
    let mut parents = vec![None; end];
    parents.push(Some(end));
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (number, &block) in order.iter().enumerate().rev() {
            let known =
                successors(block).filter_map(|it| numbers[it]).filter(|&it| parents[it].is_some());
            let parent = known.reduce(|mut a, mut b| {
                while a != b {
                    let lower = if a < b { &mut a } else { &mut b };
                    *lower = parents[*lower].unwrap_or(end);
                }
                a
            });
            let parent = parent.or(Some(end));
            has_changed |= std::mem::replace(&mut parents[number], parent) != parent;
        }
    }
    let mut joins = SecondaryMap::new();
    for (&block, parent) in order.iter().zip(parents) {
        joins[block] = parent.and_then(|it| order.get(it).copied());
    }
    joins
}
