//! The dominator tree, by Georgiadis's Semi-NCA algorithm.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::Cfg;
use crate::{Block, Function};

pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    preorder: Vec<Block>,
}

#[derive(Clone, Default)]
struct Node {
    immediate: Option<Block>,
    /// The places in `preorder` of the blocks that it dominates. Empty if it is unreachable.
    subtree: Range<usize>,
}

impl Dominators {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut nodes = SecondaryMap::<Block, Node>::with_capacity(function.blocks.len());
        for (&(block, _), immediate) in cfg.preorder.iter().zip(immediate_dominators(cfg)).skip(1) {
            nodes[block].immediate = Some(cfg.preorder[immediate].0);
        }

        let order = cfg.reverse_postorder();
        let mut sizes = SecondaryMap::<Block, usize>::with_default(1);
        for &block in order.iter().rev() {
            if let Some(parent) = nodes[block].immediate {
                sizes[parent] += sizes[block];
            }
        }
        let mut preorder = vec![Function::ENTRY; order.len()];
        for &block in order {
            let start = nodes[block].immediate.map_or(0, |parent| {
                nodes[parent].subtree.end += sizes[block];
                nodes[parent].subtree.end - sizes[block]
            });
            nodes[block].subtree = start..start + 1;
            preorder[start] = block;
        }
        Self { nodes, preorder }
    }

    pub fn immediate(&self, block: Block) -> Option<Block> {
        self.nodes[block].immediate
    }

    /// A reachable block dominates itself. False if either is unreachable.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let inner = &self.nodes[block].subtree;
        !inner.is_empty() && self.nodes[dominator].subtree.contains(&inner.start)
    }

    /// The tree's blocks from the top down, with siblings in reverse postorder.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }
}

/// Blocks are named here by their places in the search's preorder.
fn immediate_dominators(cfg: &Cfg) -> Vec<usize> {
    let mut numbers = SecondaryMap::<Block, usize>::new();
    for (number, &(block, _)) in cfg.preorder.iter().enumerate() {
        numbers[block] = number;
    }
    let mut immediate: Vec<_> = cfg.preorder.iter().map(|&(_, parent)| numbers[parent]).collect();
    let mut ancestor = immediate.clone();
    let mut semi: Vec<_> = (0..immediate.len()).collect();
    // The least semidominator on the compressed path up to `ancestor`.
    let mut least = semi.clone();
    let mut path = Vec::new();
    for node in (1..immediate.len()).rev() {
        for &predecessor in cfg.predecessors(cfg.preorder[node].0) {
            let start = numbers[predecessor];
            let mut top = start;
            while ancestor[top] > node {
                path.push(top);
                top = ancestor[top];
            }
            while let Some(below) = path.pop() {
                least[below] = least[below].min(least[top]);
                ancestor[below] = ancestor[top];
                top = below;
            }
            semi[node] = semi[node].min(least[start]);
        }
        least[node] = semi[node];
    }
    for node in 1..immediate.len() {
        while immediate[node] > semi[node] {
            immediate[node] = immediate[immediate[node]];
        }
    }
    immediate
}
