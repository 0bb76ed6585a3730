//! The control flow of a kernel, in the order in which its blocks are laid out.
//!
//! The layout keeps each loop together and puts a block after all that jump forward to it. Running the
//! earliest block that has lanes therefore lets lanes that parted meet again as soon as they can.

use cranelift_entity::{EntitySet, SecondaryMap};
use refcl_ir::analysis::{Cfg, Dominators, Loop, Loops};
use refcl_ir::{Block, Function, Inst, InstData, Terminator, Value, ValueDef};

pub struct Control {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    /// Whether running the earliest block first brings all the lanes of a loop round together:
    /// every cycle must be a loop with one header and one latch.
    pub is_structured: bool,
    block_of: SecondaryMap<Inst, Option<Block>>,
    used: EntitySet<Value>,
}

impl Control {
    /// Splits back edges so that each is a `Jump`, which then comes last in its loop.
    pub fn new(function: &mut Function) -> Self {
        let control = Self::of(function);
        let mut split_any = false;
        for &block in control.layout() {
            let Terminator::Branch { edges, .. } = function.blocks[block].terminator.clone() else {
                continue;
            };
            for (index, edge) in edges.into_iter().enumerate() {
                if control.goes_back(block, edge.target) || !edge.args.is_empty() {
                    let between = function.add_block(function.blocks[block].site);
                    function.blocks[between].terminator = Terminator::Jump(edge);
                    function.blocks[block].terminator.edges_mut()[index] = between.into();
                    split_any = true;
                }
            }
        }
        if split_any { Self::of(function) } else { control }
    }

    fn of(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(function, &cfg);
        let loops = Loops::new(function, &cfg, &dominators);
        let is_structured = loops.is_reducible()
            && loops.iter().all(|each| {
                let sources = cfg.predecessors(loops.header(each));
                sources.iter().filter(|&&source| loops.contains(each, source)).count() == 1
            });
        let mut block_of = SecondaryMap::new();
        for &block in loops.layout() {
            function.blocks[block].insts.iter().for_each(|&inst| block_of[inst] = Some(block));
        }
        let mut used = EntitySet::new();
        used.extend(loops.layout().iter().flat_map(|&block| function.values_used_in(block)));
        Self { cfg, dominators, loops, is_structured, block_of, used }
    }

    pub fn layout(&self) -> &[Block] {
        self.loops.layout()
    }

    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.loops.position(to) <= self.loops.position(from)
    }

    /// The loops around a block, from the innermost outwards.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.loops.innermost(block), |&each| self.loops.parent(each))
    }

    /// The blocks that jump back to a loop's header.
    pub fn latches(&self, each: Loop) -> impl Iterator<Item = Block> {
        let sources = self.cfg.predecessors(self.loops.header(each)).iter().copied();
        sources.filter(move |&source| self.loops.contains(each, source))
    }

    pub fn blocks_of(&self, each: Loop) -> impl Iterator<Item = Block> {
        let blocks = if self.is_structured {
            &self.layout()[self.loops.extent(each)]
        } else {
            self.layout()
        };
        blocks.iter().copied().filter(move |&block| self.loops.contains(each, block))
    }

    pub fn defining_block(&self, function: &Function, value: Value) -> Option<Block> {
        match function.values[value].def {
            ValueDef::Param(block) => Some(block),
            ValueDef::Result(inst) => self.block_of[inst],
            _ => None,
        }
    }

    /// Every reachable instruction, with its block.
    pub fn insts<'a>(
        &'a self,
        function: &'a Function,
    ) -> impl Iterator<Item = (Block, &'a InstData)> {
        self.layout().iter().flat_map(move |&block| {
            function.blocks[block].insts.iter().map(move |&inst| (block, &function.insts[inst]))
        })
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.used.contains(value)
    }
}

pub fn condition(terminator: &Terminator) -> Option<Value> {
    match terminator {
        Terminator::Branch { condition, .. } => Some(*condition),
        _ => None,
    }
}
