//! Steps on virtual registers, block by block. Pure steps are shared and hoisted as they are made.
//!
//! A pure step has no effect and cannot fault, so it may run for lanes that do not need it. It is put
//! before the outermost loop that computes none of its arguments, or in the prologue if they are the same
//! for every batch. An equal step that is sure to have run already is used instead.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::ScalarType;
use refcl_ir::{Block, Function, Inst};
use refcl_simd::LaneOp;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Stepping;
use super::bounds::Bounds;
use super::uniformity::Uniformity;
use crate::Kernel;
use crate::analysis::Control;
use crate::bytecode::{AddressForm, IndexCacheForm, Input, Lookup};
use crate::plan::Plan;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);
entity_impl!(Reg, "r");

pub type Regs = SmallVec<[Reg; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One scalar.
    Uniform,
    /// A uniform value, repeated over one chunk so that loops over lanes can read it.
    Splat,
    Varying,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pure {
    Lane(LaneOp),
    Splat,
    Lookup(Lookup),
    Input(Input),
    /// Its result only stands for the index cache, so that accesses can name it.
    CacheIndex(IndexCacheForm),
}

#[derive(Clone, Debug)]
pub enum Def {
    Constant(u64),
    Pure(Pure, Regs),
    /// Written by an effect, or by moves.
    Opaque,
    /// What another register held when each lane left its loop.
    Kept,
}

#[derive(Clone, Debug)]
pub struct RegData {
    pub ty: ScalarType,
    pub shape: Shape,
    pub def: Def,
    /// None for the prologue, which runs once for all the batches of a worker.
    pub defined_in: Option<Block>,
    pub bounds: Bounds,
}

impl RegData {
    pub fn constant(&self) -> Option<u64> {
        match self.def {
            Def::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn operation(&self) -> Option<(ScalarOp, &[Reg])> {
        match &self.def {
            Def::Pure(Pure::Lane(LaneOp::Scalar(op)), args) => Some((*op, args)),
            _ => None,
        }
    }

    pub fn is_index_cache(&self) -> bool {
        matches!(self.def, Def::Pure(Pure::CacheIndex(_), _))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Pure(Pure),
    Move {
        masked: bool,
    },
    /// The first arguments are the address, in the order of [`crate::bytecode::Address`].
    Access {
        inst: Inst,
        form: AddressForm,
    },
    /// This many accesses follow, of neighbouring elements by rising address.
    Neighbours(u8),
    /// The steps from here to [`Self::EndOfProducts`] are a sum of products, with loads of their factors.
    Products,
    EndOfProducts,
    /// A pointer takes two arguments: its allocation and its offset.
    Effect(Inst),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    pub args: Regs,
    pub results: Regs,
}

impl Step {
    pub fn moving(to: Reg, from: Reg, masked: bool) -> Self {
        Self { action: Action::Move { masked }, args: smallvec![from], results: smallvec![to] }
    }

    /// Whether the result may be in the register of an argument.
    pub fn works_in_place(&self) -> bool {
        match self.action {
            // Doubtful lanes are computed again from the arguments.
            Action::Pure(Pure::Lane(LaneOp::Estimate(..))) => false,
            Action::Pure(_) | Action::Move { masked: false } => true,
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockSteps {
    pub steps: Vec<Step>,
    /// Give the target of a jump its parameters. They run after `steps`.
    pub moves: Vec<Step>,
    pub condition: Option<Reg>,
    /// For each edge of a branch, the moves that keep values for the lanes that leave a loop by it.
    pub keeps: [Vec<Step>; 2],
}

pub struct Graph<'a> {
    pub kernel: &'a Kernel,
    pub function: &'a Function,
    pub control: &'a Control,
    pub plan: &'a Plan,
    pub stepping: Stepping,
    pub uniformity: &'a Uniformity<'a>,
    pub regs: PrimaryMap<Reg, RegData>,
    pub prologue: Vec<Step>,
    pub blocks: SecondaryMap<Block, BlockSteps>,
    pub current: Block,
    constants: FxHashMap<(ScalarType, u64), Reg>,
    computed: FxHashMap<(Pure, Regs), Reg>,
    kept: FxHashMap<Reg, Reg>,
}

impl<'a> Graph<'a> {
    pub fn new(
        kernel: &'a Kernel,
        plan: &'a Plan,
        stepping: Stepping,
        uniformity: &'a Uniformity<'a>,
    ) -> Self {
        Self {
            kernel,
            function: kernel.function(),
            control: &kernel.analysis().control,
            plan,
            stepping,
            uniformity,
            regs: PrimaryMap::new(),
            prologue: Vec::new(),
            blocks: SecondaryMap::new(),
            current: Function::ENTRY,
            constants: FxHashMap::default(),
            computed: FxHashMap::default(),
            kept: FxHashMap::default(),
        }
    }

    pub fn ty(&self, reg: Reg) -> ScalarType {
        self.regs[reg].ty
    }

    pub fn varies(&self, reg: Reg) -> bool {
        self.regs[reg].shape == Shape::Varying
    }

    pub fn constant(&mut self, ty: ScalarType, bits: u64) -> Reg {
        let bits = ty.truncate(bits);
        *self.constants.entry((ty, bits)).or_insert_with(|| {
            let (def, bounds) = (Def::Constant(bits), Bounds::exactly(ty.sign_extend(bits)));
            self.regs.push(RegData { ty, shape: Shape::Uniform, def, defined_in: None, bounds })
        })
    }

    pub fn constant_bits(&self, reg: Reg) -> Option<u64> {
        self.regs[reg].constant()
    }

    /// A register that an effect or moves will write.
    pub fn opaque(&mut self, ty: ScalarType, varies: bool, defined_in: Block) -> Reg {
        let shape = if varies { Shape::Varying } else { Shape::Uniform };
        let (def, bounds) = (Def::Opaque, Bounds::of_type(ty));
        self.regs.push(RegData { ty, shape, def, defined_in: Some(defined_in), bounds })
    }

    /// How often a register is computed: 0 in the prologue, 1 for each batch, more in loops.
    pub fn level(&self, reg: Reg) -> usize {
        self.regs[reg]
            .defined_in
            .map_or(0, |defined_in| 1 + self.control.loops_around(defined_in).count())
    }

    /// A pure step on arguments as they are. It varies if one of them does.
    pub fn pure(&mut self, op: Pure, args: &[Reg], ty: ScalarType, bounds: Bounds) -> Reg {
        let shape = match op {
            Pure::Splat => Shape::Splat,
            Pure::CacheIndex(_) => Shape::Uniform,
            Pure::Lane(LaneOp::Copy(_)) => Shape::Varying,
            Pure::Input(input) if input.varies() => Shape::Varying,
            _ if args.iter().any(|&arg| self.varies(arg)) => Shape::Varying,
            _ => Shape::Uniform,
        };
        let defined_in = match op {
            Pure::Input(input) => input.changes_with_batch(self.plan).then_some(Function::ENTRY),
            _ => self.earliest_block(args),
        };
        let key = (op, Regs::from(args));
        if let Some(&known) = self.computed.get(&key).filter(|&&known| self.is_at_hand(known)) {
            return known;
        }

        let args = match op {
            Pure::Lane(_) if shape == Shape::Varying => {
                args.iter().map(|&a| self.in_lanes(a)).collect()
            }
            _ => key.1.clone(),
        };
        let def = Def::Pure(op, key.1.clone());
        let reg = self.regs.push(RegData { ty, shape, def, defined_in, bounds });
        self.computed.insert(key, reg);
        let step = Step { action: Action::Pure(op), args, results: smallvec![reg] };
        match defined_in {
            Some(block) => self.blocks[block].steps.push(step),
            None => self.prologue.push(step),
        }
        reg
    }

    /// The register in a form that a loop over lanes can read.
    pub fn in_lanes(&mut self, reg: Reg) -> Reg {
        match self.regs[reg] {
            RegData { shape: Shape::Uniform, ty, bounds, .. } => {
                self.pure(Pure::Splat, &[reg], ty, bounds)
            }
            _ => reg,
        }
    }

    /// The block before the outermost loop that computes none of the arguments.
    fn earliest_block(&self, args: &[Reg]) -> Option<Block> {
        let definers = || args.iter().filter_map(|&arg| self.regs[arg].defined_in);
        definers().next()?;
        let loops = &self.control.loops;
        let invariant = self.control.loops_around(self.current).take_while(|&each| {
            self.control.is_structured
                && definers().all(|defined_in| !loops.contains(each, defined_in))
        });
        let preheaders = invariant
            .map_while(|each| self.control.dominators.immediate(loops.header(each)))
            .take_while(|&block| self.function.blocks[block].terminator.edges().len() == 1);
        Some(preheaders.last().unwrap_or(self.current))
    }

    fn is_at_hand(&self, reg: Reg) -> bool {
        self.regs[reg].defined_in.is_none_or(|defined_in| {
            let loops = &self.control.loops;
            self.control.dominators.dominates(defined_in, self.current)
                && loops.innermost(defined_in).is_none_or(|each| loops.contains(each, self.current))
        })
    }

    /// The register that holds `reg`'s value in the current block. Lanes that are still in a loop
    /// overwrite its registers, so those that leave early take a copy on their way out.
    pub fn here(&mut self, reg: Reg) -> Reg {
        let RegData { ty, defined_in: Some(defined_in), bounds, ref def, .. } = self.regs[reg]
        else {
            return reg;
        };
        if matches!(def, Def::Kept) || !self.uniformity.straggles(defined_in, self.current) {
            return reg;
        }
        if let Some(&kept) = self.kept.get(&reg) {
            return kept;
        }
        let data = RegData {
            ty,
            shape: Shape::Varying,
            def: Def::Kept,
            defined_in: Some(defined_in),
            bounds,
        };
        let kept = self.regs.push(data);
        self.kept.insert(reg, kept);

        let user = std::mem::replace(&mut self.current, defined_in);
        let source = self.in_lanes(reg);
        self.current = user;
        let loops = &self.control.loops;
        if let Some(each) = loops.innermost(defined_in) {
            let is_after = |&block: &Block| self.control.dominators.dominates(defined_in, block);
            for block in self.control.blocks_of(each).filter(is_after) {
                for (side, edge) in
                    self.function.blocks[block].terminator.edges().iter().enumerate()
                {
                    if !loops.contains(each, edge.target) {
                        self.blocks[block].keeps[side].push(Step::moving(kept, source, true));
                    }
                }
            }
        }
        kept
    }
}
