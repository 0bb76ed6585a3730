//! What a branch decides, for when it could legally go either way.
//!
//! All paths from a branch meet again at its *join*, its immediate post-dominator. The blocks on the
//! way there are its region. Which way it went can only matter through what the region writes, and
//! through the values that leave the region.

use cranelift_entity::{EntitySet, SecondaryMap};
use refcl_ir::analysis::Cfg;
use refcl_ir::{Block, Function, Op, SpanId, Value};

use super::{Place, Places};

#[derive(Clone, Debug)]
pub struct Fork {
    pub span: SpanId,
    /// None if its paths meet only where the kernel ends.
    pub join: Option<Block>,
    /// The values that leave the region, and the results of collectives inside it.
    pub decided: Vec<Value>,
    pub written: Vec<Place>,
}

impl Fork {
    pub(super) fn new(
        function: &Function,
        blocks: &[Block],
        places: &Places,
        branch: Block,
        join: Option<Block>,
    ) -> Self {
        let (mut region, mut pending) = (EntitySet::new(), vec![branch]);
        let (mut defined, mut decided, mut written) = (EntitySet::new(), Vec::new(), Vec::new());
        while let Some(from) = pending.pop() {
            let targets = function.blocks[from].terminator.edges().iter().map(|edge| edge.target);
            for block in targets.filter(|&block| Some(block) != join && region.insert(block)) {
                pending.push(block);
                function.values_defined_in(block).for_each(|value| _ = defined.insert(value));
                for inst in function.insts_of(block) {
                    decided.extend(
                        inst.results.iter().filter(|_| matches!(inst.op, Op::Collective { .. })),
                    );
                    for place in places.written_by(inst) {
                        written.extend((!written.contains(&place)).then_some(place));
                    }
                }
            }
        }
        let outside = blocks.iter().filter(|&&block| !region.contains(block));
        decided.extend(
            outside
                .flat_map(|&block| function.values_used_in(block))
                .filter(|&it| defined.contains(it)),
        );
        decided.extend(join.iter().flat_map(|&join| &function.blocks[join].params));
        decided.sort();
        decided.dedup();
        Self { span: function.blocks[branch].site.span, join, decided, written }
    }
}

/// Each block's immediate post-dominator, by Cooper, Harvey and Kennedy's algorithm on the reversed graph.
pub(super) fn joins(function: &Function, cfg: &Cfg) -> SecondaryMap<Block, Option<Block>> {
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
