//! Natural loops, and an order of the blocks that keeps each loop together.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{Cfg, Dominators};
use crate::{Block, Function};

crate::entities! {
    /// All the back edges to one header make one loop.
    Loop = "loop";
}

pub struct Loops {
    /// Inner loops come before the loops around them.
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
    layout: Vec<Block>,
    positions: SecondaryMap<Block, usize>,
    reducible: bool,
}

struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: usize,
    extent: Range<usize>,
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut this = Self {
            loops: PrimaryMap::new(),
            innermost: SecondaryMap::with_capacity(function.blocks.len()),
            layout: Vec::new(),
            positions: SecondaryMap::with_default(usize::MAX),
            reducible: true,
        };
        this.discover(cfg, dominators);
        this.lay_out(cfg);
        this.reducible = this.layout.iter().all(|&block| {
            cfg.predecessors(block).iter().all(|&from| {
                this.position(from) < this.position(block) || dominators.dominates(block, from)
            })
        });
        this
    }

    /// Walks backwards from each back edge, inner loops first, and steps over the loops it meets.
    fn discover(&mut self, cfg: &Cfg, dominators: &Dominators) {
        // A union-find forest whose roots are the outermost loops found so far.
        let mut outermost = PrimaryMap::<Loop, Loop>::new();
        let mut pending = Vec::<Block>::new();
        for &header in cfg.reverse_postorder().iter().rev() {
            let predecessors = cfg.predecessors(header).iter();
            pending.extend(predecessors.filter(|&&from| dominators.dominates(header, from)));
            if pending.is_empty() {
                continue;
            }
            let found = self.loops.push(LoopData { header, parent: None, depth: 1, extent: 0..0 });
            outermost.push(found);
            self.innermost[header] = Some(found);
            while let Some(block) = pending.pop() {
                let Some(mut inner) = self.innermost[block] else {
                    self.innermost[block] = Some(found);
                    pending.extend(cfg.predecessors(block));
                    continue;
                };
                while outermost[inner] != inner {
                    outermost[inner] = outermost[outermost[inner]];
                    inner = outermost[inner];
                }
                if inner != found {
                    outermost[inner] = found;
                    self.loops[inner].parent = Some(found);
                    pending.extend(cfg.predecessors(self.loops[inner].header));
                }
            }
        }
    }

    /// Follows reverse postorder, but sets room aside for a whole loop at its header.
    fn lay_out(&mut self, cfg: &Cfg) {
        let order = cfg.reverse_postorder();
        let mut sizes = SecondaryMap::<Loop, usize>::new();
        order.iter().filter_map(|&block| self.innermost[block]).for_each(|id| sizes[id] += 1);
        for (id, data) in &self.loops {
            if let Some(parent) = data.parent {
                sizes[parent] += sizes[id];
            }
        }

        self.layout = order.to_vec();
        let mut outside_loops = 0;
        let mut claim = |loops: &mut PrimaryMap<Loop, LoopData>, within: Option<Loop>, size| {
            let end = within.map_or(&mut outside_loops, |id| &mut loops[id].extent.end);
            *end += size;
            *end - size
        };
        for &block in order {
            if let Some(id) = self.headed_by(block) {
                let parent = self.parent(id);
                let start = claim(&mut self.loops, parent, sizes[id]);
                self.loops[id].extent = start..start;
                self.loops[id].depth += parent.map_or(0, |parent| self.depth(parent));
            }
            let position = claim(&mut self.loops, self.innermost[block], 1);
            self.positions[block] = position;
            self.layout[position] = block;
        }
    }

    /// Whether every cycle is a natural loop. Only `goto` and `switch` can enter one elsewhere.
    pub fn is_reducible(&self) -> bool {
        self.reducible
    }

    /// Each loop comes before the loops inside it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys().rev()
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    pub fn header(&self, id: Loop) -> Block {
        self.loops[id].header
    }

    /// The loop whose header this is, if any.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self.header(id) == block)
    }

    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent
    }

    /// 1 for an outermost loop.
    pub fn depth(&self, id: Loop) -> usize {
        self.loops[id].depth
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.loops[id].extent.contains(&self.positions[block])
    }

    /// The reachable blocks in a topological order of the forward edges. Each natural loop is
    /// contiguous, with its header first and its exits after it, even in an irreducible graph.
    pub fn layout(&self) -> &[Block] {
        &self.layout
    }

    /// A reachable block's place in the layout.
    pub fn position(&self, block: Block) -> usize {
        self.positions[block]
    }

    /// The places in the layout of a loop's blocks, those of inner loops included.
    pub fn extent(&self, id: Loop) -> Range<usize> {
        self.loops[id].extent.clone()
    }
}
