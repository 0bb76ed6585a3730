//! Gives the values of a kernel their tags.
//!
//! A tag is an `I64`. By their [`Reach`], most values need none, and those that depend only on scalar
//! arguments need no probe.
//!
//! An input can also decide which way a branch goes. From such a branch to the block where its paths
//! meet again, all that is stored, handed to another block or left by a loop is steered by that input.

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::collective::{CollectiveOp, Team};
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::ScalarType;
use refcl_checks::Probes;
use refcl_ir::analysis::{Cfg, Dominators, Origin, Pointers, joins};
use refcl_ir::{
    Block, Function, Inst, InstData, Module, Op, ProbeId, Site, Slot, Terminator, Type, Value,
    ValueDef,
};

use super::reach::{Reach, Reaches, sources, values_leaving_loops};

/// What a probe asks for. Its operands and results are tags, unless they are called plain.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// `any -> all of them`
    Merge,
    /// `value, chooser -> value`
    Steer,
    /// `values -> values`, as the branches that the lane is in have steered them.
    HandOver,
    /// `condition ->`: the branch lasts until this block, or else to the end.
    Branch(Option<Block>),
    Join(Block),
    Declare(Slot),
    /// It follows the instruction.
    Access(Inst, Access),
    /// `value, [detail, plain detail] -> result`
    Collective(CollectiveOp, Team),
}

/// An *address* is the tag of all that says where an access goes.
#[derive(Clone, Copy, Debug)]
pub enum Access {
    /// `address -> components`
    Load { count: usize, component_bytes: u64 },
    /// `address, [plain sampler] -> pixel`
    ReadPixel,
    /// `address, components ->`. With no size, one component covers all that was written.
    Store { component_bytes: Option<u64> },
    /// `address ->`, in pieces of this size.
    Copy { piece_bytes: u64 },
    /// `address, operands -> old`
    Atomic(AtomicOp),
}

#[derive(Debug)]
pub struct FlowProbes {
    steps: Probes<Step>,
    read_slots: BTreeSet<Slot>,
}

impl FlowProbes {
    /// `function` is a kernel of `module` that has been prepared.
    pub fn instrument(function: &mut Function, module: &Module) -> Self {
        function.drop_remarks();
        let cfg = Cfg::new(function);
        let blocks = cfg.reverse_postorder();
        let pointers = Pointers::new(module, function, blocks);
        let slots = function.slots.keys();
        let read_slots = slots.filter(|&it| pointers.may_read(Origin::Slot(it))).collect();
        let (reach, mut tags) = (Reaches::new(function, blocks), SecondaryMap::new());
        for (value, tag) in sources(function) {
            tags[value] = Some(function.add_value(Type::I64, ValueDef::Constant(tag.bits())));
        }
        let mut tagger = Tagger {
            probes: Self { steps: Probes::new(function), read_slots },
            reach,
            tags,
            nothing: function.add_value(Type::I64, ValueDef::Constant(0)),
            place: (Function::ENTRY, function.blocks[Function::ENTRY].site),
            pointers,
            function,
        };
        tagger.tag_blocks(&cfg);
        debug_assert_eq!(refcl_ir::verify_function(module, tagger.function), Ok(()));
        tagger.probes
    }

    pub(super) fn step(&self, id: ProbeId) -> Option<Step> {
        self.steps.role(id).copied()
    }

    pub(super) fn ids(&self) -> Range<u32> {
        self.steps.ids()
    }

    pub(super) fn is_read(&self, slot: Slot) -> bool {
        self.read_slots.contains(&slot)
    }
}

struct Tagger<'a> {
    function: &'a mut Function,
    pointers: Pointers,
    probes: FlowProbes,
    reach: Reaches,
    tags: SecondaryMap<Value, Option<Value>>,
    /// The tag of a value that depends on nothing.
    nothing: Value,
    /// Where instructions are added.
    place: (Block, Site),
}

impl Tagger<'_> {
    fn tag_blocks(&mut self, cfg: &Cfg) {
        let (joins, dominators) = (joins(self.function, cfg), Dominators::new(self.function, cfg));
        let blocks = dominators.preorder();
        let branches =
            blocks.iter().filter(|&&it| self.reach.condition(self.function, it).is_some());
        let ends = branches.filter_map(|&block| joins[block]);
        let mut ends = values_leaving_loops(self.function, cfg, &dominators, ends);
        for &block in &blocks[1..] {
            for param in self.function.blocks[block].params.clone() {
                if self.reach[param] != Reach::Nothing {
                    self.tags[param] = Some(self.function.add_block_param(block, Type::I64));
                }
            }
        }
        // A tag that is replaced at the end of a branch holds only in the blocks which that end dominates.
        let mut replaced = Vec::<(Block, Value, Option<Value>)>::new();
        for &block in blocks {
            while let Some((_, value, tag)) =
                replaced.pop_if(|it| !dominators.dominates(it.0, block))
            {
                self.tags[value] = tag;
            }
            let insts = std::mem::take(&mut self.function.blocks[block].insts);
            let end = (block, self.function.blocks[block].site);
            if let Some(mut values) = ends.remove(&block) {
                self.place = end;
                values.retain(|&value| self.reach[value] == Reach::Memory);
                let tags = Vec::from_iter(values.iter().map(|&value| self.tag(value)));
                for (value, tag) in values.into_iter().zip(self.hand_over(tags)) {
                    replaced.push((block, value, self.tags[value].replace(tag)));
                }
                self.probe(Step::Join(block), &[], 0);
            }
            for inst in insts {
                self.function.blocks[block].insts.push(inst);
                self.place = (block, self.function.insts[inst].site);
                self.tag_inst(inst);
            }
            self.place = end;
            if let Some(condition) = self.reach.condition(self.function, block) {
                self.probe(Step::Branch(joins[block]), &[self.tag(condition)], 0);
            }
            self.tag_jump(block);
        }
    }

    fn hand_over(&mut self, tags: Vec<Value>) -> Vec<Value> {
        if tags.is_empty() { tags } else { self.probe(Step::HandOver, &tags, tags.len()) }
    }

    /// Only jumps carry arguments.
    fn tag_jump(&mut self, block: Block) {
        let Terminator::Jump(edge) = &self.function.blocks[block].terminator else { return };
        let pairs = edge.args.iter().zip(&self.function.blocks[edge.target].params);
        let tagged = pairs.filter(|(_, param)| self.tags[**param].is_some());
        let mut tags = Vec::from_iter(tagged.map(|(&arg, _)| self.tag(arg)));
        if self.reach.may_be_steered(block) {
            tags = self.hand_over(tags);
        }
        self.function.blocks[block].terminator.edges_mut()[0].args.extend(tags);
    }

    fn tag_inst(&mut self, inst: Inst) {
        let InstData { op, args, results, .. } = self.function.insts[inst].clone();
        let tags =
            |this: &Self, values: &[Value]| Vec::from_iter(values.iter().map(|&it| this.tag(it)));
        let step = |access| Step::Access(inst, access);
        let of_results = match op {
            Op::Store(_) | Op::Clear { .. } | Op::Copy { .. } if self.is_never_read(args[0]) => {
                return;
            }
            Op::Load(access) => {
                let (count, component_bytes) = (results.len(), access.element.bytes() as u64);
                self.probe(step(Access::Load { count, component_bytes }), &tags(self, &args), count)
            }
            Op::Store(access) => {
                let component_bytes = Some(access.element.bytes() as u64);
                self.probe(step(Access::Store { component_bytes }), &tags(self, &args), 0)
            }
            Op::Clear { .. } | Op::ImageWrite(_) => {
                let channels = op.image_operands(&args).map_or(0, |it| it.channels.len());
                let (address, value) = args.split_at(args.len() - channels);
                let operands = [self.merge(address), self.merge(value)];
                self.probe(step(Access::Store { component_bytes: None }), &operands, 0)
            }
            Op::Copy { align, .. } => {
                let address = self.merge(&args);
                self.probe(
                    step(Access::Copy { piece_bytes: align.clamp(1, 4).into() }),
                    &[address],
                    0,
                )
            }
            Op::Declare(slot) if self.probes.is_read(slot) => {
                self.probe(Step::Declare(slot), &[], 0)
            }
            Op::Atomic(op) => self.probe(
                step(Access::Atomic(op)),
                &tags(self, &args[..=op.value_operands()]),
                results.len(),
            ),
            Op::ImageRead { sampled, .. } => {
                let operands = [self.merge(&args), args[1]];
                self.probe(step(Access::ReadPixel), &operands[..1 + usize::from(sampled)], 1)
                    .repeat(results.len())
            }
            _ if results.first().is_none_or(|&it| self.reach[it] == Reach::Nothing) => return,
            Op::Collective { op, team, .. } => self.probe(
                Step::Collective(op, team),
                &[&tags(self, &args)[..], &args[1..]].concat(),
                1,
            ),
            Op::Select => {
                let chosen =
                    self.emit(Op::Select, &[args[0], self.tag(args[1]), self.tag(args[2])], 1);
                match self.reach[args[0]] {
                    Reach::Memory => self.probe(Step::Steer, &[chosen[0], self.tag(args[0])], 1),
                    _ => chosen,
                }
            }
            _ => vec![self.merge(&args); results.len()],
        };
        results.iter().zip(of_results).for_each(|(&result, tag)| self.tags[result] = Some(tag));
    }

    /// Most stores are to variables that stay in memory only to be shown.
    fn is_never_read(&self, pointer: Value) -> bool {
        matches!(self.pointers.of(pointer).only(), Some(Origin::Slot(slot)) if !self.probes.is_read(slot))
    }

    fn tag(&self, value: Value) -> Value {
        self.tags[value].unwrap_or(self.nothing)
    }

    /// The tag of something that is computed from all these values.
    fn merge(&mut self, values: &[Value]) -> Value {
        let tags_with = |reach| {
            let having = values.iter().filter(|&&it| self.reach[it] == reach);
            let mut tags = Vec::from_iter(having.map(|&it| self.tag(it)));
            tags.dedup();
            tags
        };
        let (mut with_nodes, others) = (tags_with(Reach::Memory), tags_with(Reach::Arguments));
        if with_nodes.len() > 1 {
            with_nodes = self.probe(Step::Merge, &with_nodes, 1);
        }
        let (or, nothing) = (ScalarOp::Int(IntOp::Or, ScalarType::I64), self.nothing);
        let all = with_nodes.into_iter().chain(others);
        all.reduce(|one, other| self.emit(Op::Scalar(or), &[one, other], 1)[0]).unwrap_or(nothing)
    }

    fn probe(&mut self, step: Step, operands: &[Value], results: usize) -> Vec<Value> {
        let op = self.probes.steps.add(step);
        self.emit(op, operands, results)
    }

    fn emit(&mut self, op: Op, operands: &[Value], results: usize) -> Vec<Value> {
        let (block, site) = self.place;
        let inst = self.function.add_inst(op, operands, &vec![Type::I64; results], site);
        self.function.blocks[block].insts.push(inst);
        self.function.insts[inst].results.to_vec()
    }
}
