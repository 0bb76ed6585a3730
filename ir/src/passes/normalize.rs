//! Gives control flow the shape that the engine relies on: each natural loop has one back edge and
//! is entered by one jump, and only jumps carry arguments.

use crate::analysis::{Cfg, Dominators};
use crate::{Block, Edge, Function, Terminator};

pub fn run(function: &mut Function) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(function, &cfg);
    for &header in cfg.reverse_postorder() {
        let (latches, entries): (Vec<Block>, Vec<Block>) =
            cfg.predecessors(header).iter().partition(|&&from| dominators.dominates(header, from));
        if latches.is_empty() {
            continue;
        }
        if latches.len() > 1 {
            funnel(function, &latches, header);
        }
        if entries.len() > 1 || function.blocks[entries[0]].terminator.edges().len() > 1 {
            funnel(function, &entries, header);
        }
    }

    for &block in cfg.reverse_postorder() {
        let Terminator::Branch { condition, edges } = &function.blocks[block].terminator else {
            continue;
        };
        let (condition, site) = (*condition, function.blocks[block].site);
        let edges = edges.clone().map(|edge| {
            if edge.args.is_empty() {
                return edge;
            }
            let between = function.add_block(site);
            function.blocks[between].terminator = Terminator::Jump(edge);
            between.into()
        });
        function.blocks[block].terminator = Terminator::Branch { condition, edges };
    }
}

/// Sends the edges from `sources` to `target` through one new block. That gets a parameter only
/// where the edges' arguments differ, as a needless one would look like a value that varies.
fn funnel(function: &mut Function, sources: &[Block], target: Block) {
    let between = function.add_block(function.blocks[target].site);
    let incoming: Vec<Edge> = (sources.iter())
        .flat_map(|&source| function.blocks[source].terminator.edges())
        .filter(|edge| edge.target == target)
        .cloned()
        .collect();
    let mut onward = incoming[0].clone();
    let differing: Vec<usize> = (0..onward.args.len())
        .filter(|&index| incoming.iter().any(|edge| edge.args[index] != onward.args[index]))
        .collect();
    for &index in &differing {
        onward.args[index] =
            function.add_block_param(between, function.type_of(onward.args[index]));
    }
    function.blocks[between].terminator = Terminator::Jump(onward);
    for &source in sources {
        let edges = function.blocks[source].terminator.edges_mut();
        for edge in edges.iter_mut().filter(|edge| edge.target == target) {
            let args = differing.iter().map(|&index| edge.args[index]).collect();
            *edge = Edge { target: between, args };
        }
    }
}
