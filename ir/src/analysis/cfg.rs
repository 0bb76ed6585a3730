//! The blocks that the entry reaches, in depth-first orders, and their predecessors.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Function};

pub struct Cfg {
    /// Each block with its parent in the search. The entry is its own parent.
    pub(super) preorder: Vec<(Block, Block)>,
    reverse_postorder: Vec<Block>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
}

impl Cfg {
    /// The function must have a body.
    pub fn new(function: &Function) -> Self {
        let mut preorder = vec![(Function::ENTRY, Function::ENTRY)];
        let mut order = Vec::new();
        let mut seen = SecondaryMap::<Block, bool>::with_capacity(function.blocks.len());
        seen[Function::ENTRY] = true;
        let edges = |block: Block| function.blocks[block].terminator.edges().iter();
        let mut stack = vec![(Function::ENTRY, edges(Function::ENTRY))];
        while let Some((block, remaining)) = stack.last_mut() {
            // Searching the false side first puts the true side first in reverse postorder.
            match remaining.next_back() {
                Some(edge) if seen[edge.target] => {}
                Some(edge) => {
                    seen[edge.target] = true;
                    preorder.push((edge.target, *block));
                    stack.push((edge.target, edges(edge.target)));
                }
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();

        let mut predecessors = SecondaryMap::<_, SmallVec<_>>::with_capacity(function.blocks.len());
        for &block in &order {
            edges(block).for_each(|edge| predecessors[edge.target].push(block));
        }
        Self { preorder, reverse_postorder: order, predecessors }
    }

    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The reachable ones, once for each edge, in reverse postorder.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        block == Function::ENTRY || !self.predecessors[block].is_empty()
    }
}
