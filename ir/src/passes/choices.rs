//! Tells the checks which branches only choose between values, as `?:` does.
//!
//! A branch on an undefined value is a fault, but a choice by one only gives an undefined value. A
//! branch is a choice if its paths meet again with no effect on the way, and no other path leads to
//! where they meet. Then all that it decides is the parameters of that block.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use crate::analysis::Cfg;
use crate::{Block, Function, InstData, Op, Remark, Terminator, Type, ValueDef};

/// Longer arms count as a branch, so that a chain of `?:` takes linear time.
const MOST_ARM_INSTS: usize = 1024;

pub fn remark_on_choices(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut rank = SecondaryMap::<Block, usize>::new();
    cfg.reverse_postorder().iter().zip(0..).for_each(|(&block, index)| rank[block] = index);
    let choice = |&block: &Block| Some((block, join_of(function, &cfg, &rank, block)?));
    for (block, join) in Vec::from_iter(cfg.reverse_postorder().iter().filter_map(choice)) {
        remark(function, block, join);
    }
}

/// Where the paths from a block meet, if it ends with a choice.
fn join_of(
    function: &Function,
    cfg: &Cfg,
    rank: &SecondaryMap<Block, usize>,
    start: Block,
) -> Option<Block> {
    let has_no_effect = |inst: &InstData| match &inst.op {
        Op::Load(access) => !access.volatile,
        Op::Assert(_) | Op::Remark(Remark::Requires(_)) => true,
        op => op.is_pure(),
    };
    matches!(function.blocks[start].terminator, Terminator::Branch { .. }).then_some(())?;
    let (mut ahead, mut passed) = (BTreeSet::new(), BTreeSet::new());
    let (mut block, mut budget) = (start, MOST_ARM_INSTS);
    loop {
        let edges = function.blocks[block].terminator.edges();
        (!edges.is_empty() && edges.iter().all(|it| rank[it.target] > rank[block])).then_some(())?;
        passed.insert(block);
        ahead.extend(edges.iter().map(|edge| (rank[edge.target], edge.target)));
        block = ahead.pop_first()?.1;
        budget = budget.checked_sub(cfg.predecessors(block).len())?;
        cfg.predecessors(block).iter().all(|from| passed.contains(from)).then_some(())?;
        let data = &function.blocks[block];
        if ahead.is_empty() {
            let has_pointer = data.params.iter().any(|&it| function.type_of(it) == Type::Pointer);
            return (!has_pointer).then_some(block);
        }
        budget = budget.checked_sub(data.insts.len())?;
        function.insts_of(block).all(has_no_effect).then_some(())?;
    }
}

fn remark(function: &mut Function, block: Block, join: Block) {
    let site = function.blocks[block].site;
    let Terminator::Branch { condition, edges } = function.blocks[block].terminator.clone() else {
        unreachable!("a choice ends with a branch")
    };
    let choosing =
        function.add_inst(Op::Remark(Remark::Choosing), &[condition], &[Type::BOOL], site);
    let data = &mut function.blocks[block];
    data.insts.push(choosing);
    data.terminator = Terminator::Branch { condition: function.insts[choosing].results[0], edges };

    // Each parameter becomes the result of its remark, so that its users need no change.
    let mut remarks = Vec::new();
    for old in std::mem::take(&mut function.blocks[join].params) {
        let new = function.add_block_param(join, function.type_of(old));
        let chosen = function.add_inst(Op::Remark(Remark::Chosen), &[new, condition], &[], site);
        function.insts[chosen].results.push(old);
        function.values[old].def = ValueDef::Result(chosen);
        remarks.push(chosen);
    }
    function.blocks[join].insts.splice(..0, remarks);
}
