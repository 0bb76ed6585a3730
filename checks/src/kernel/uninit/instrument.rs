//! Adds shadows and probes to a kernel, for the values that may be undefined and no others. It
//! adds no blocks and no edges.

use refcl_builtins::collective::CollectiveOp;
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{AddressSpace, Sign};
use refcl_interp::Origin;
use refcl_ir::analysis::Pointers;
use refcl_ir::{
    Block, Builder, Function, Inst, InstData, Module, Op, Site, Terminator, Type, Value, ValueDef,
};

use super::rules::{self, CAUSE, Doubt, Doubts, Shadow, Shadows};
use super::{Cause, Effect, Role, WrittenElement};
use crate::probes::Probes;

pub fn instrument(function: &mut Function, module: &Module, blocks: &[Block]) -> Probes<Role> {
    let (doubts, probes) = (find_doubts(function, module, blocks), Probes::new(function));
    let empty = Function::new(String::new(), function.declared, Vec::new(), Vec::new());
    let site = Site { span: function.declared, inlined_at: None };
    let builder =
        Builder { function: std::mem::replace(function, empty), block: Function::ENTRY, site };
    let shadows = Shadows { builder, of: Default::default() };
    let mut pass = Pass { shadows, doubts, probes };

    pass.shadow_undefined_constants();
    blocks.iter().for_each(|&block| pass.shadow_params(block));
    for &block in blocks {
        pass.shadows.builder.block = block;
        for inst in std::mem::take(&mut pass.function().blocks[block].insts) {
            pass.inst(inst);
        }
        pass.terminator(block);
    }
    *function = pass.shadows.builder.function;
    pass.probes
}

/// Doubts only grow, so going over the kernel until none does comes to an end.
fn find_doubts(function: &Function, module: &Module, blocks: &[Block]) -> Doubts {
    let pointers = Pointers::new(module, function, blocks);
    let is_shadowed = |pointer| {
        [AddressSpace::Private, AddressSpace::Local]
            .iter()
            .any(|&it| pointers.of(pointer).may_reach(it))
    };
    let mut doubts = Doubts::new();
    for (value, data) in &function.values {
        if let ValueDef::Undefined(_) = data.def {
            doubts[value] = Doubt::AllOrNothing;
        }
    }
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        let mut grow = |known: &mut Doubt, doubt: Doubt| {
            has_grown |= doubt > *known;
            *known = doubt.max(*known);
        };
        for &block in blocks {
            for inst in function.insts_of(block) {
                let doubt = match inst.op {
                    Op::Load(_) | Op::Atomic(_) if !is_shadowed(inst.args[0]) => Doubt::Never,
                    Op::Load(access) if rules::has_bits(access.element) => Doubt::BitByBit,
                    Op::Load(_) | Op::Atomic(_) => Doubt::AllOrNothing,
                    Op::Collective { .. } => rules::doubt(inst, &doubts),
                    _ if inst.op.is_pure() => rules::doubt(inst, &doubts),
                    _ => Doubt::Never,
                };
                inst.results.iter().for_each(|&result| grow(&mut doubts[result], doubt));
            }
            for edge in function.blocks[block].terminator.edges() {
                for (&arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                    let doubt = doubts[arg];
                    grow(&mut doubts[param], doubt);
                }
            }
        }
    }
    doubts
}

struct Pass {
    shadows: Shadows,
    doubts: Doubts,
    probes: Probes<Role>,
}

impl Pass {
    fn function(&mut self) -> &mut Function {
        &mut self.shadows.builder.function
    }

    fn probe(&mut self, role: Role, operands: &[Value], results: &[Type]) -> refcl_ir::Values {
        self.shadows.builder.emit(self.probes.add(role), operands, results)
    }

    fn shadow_undefined_constants(&mut self) {
        for value in self.function().values.keys() {
            if let ValueDef::Undefined(slot) = self.function().values[value].def {
                let cause = Cause::new(slot.map(Origin::Slot)).to_bits();
                let cause = self.shadows.builder.constant(CAUSE, cause);
                self.shadows.of[value] = Some(Shadow { cause, bits: None });
            }
        }
    }

    fn shadow_params(&mut self, block: Block) {
        for param in self.function().blocks[block].params.clone() {
            let (doubt, ty) = (self.doubts[param], self.function().type_of(param));
            if doubt != Doubt::Never {
                let cause = self.function().add_block_param(block, CAUSE.into());
                let bits =
                    (doubt == Doubt::BitByBit).then(|| self.function().add_block_param(block, ty));
                self.shadows.of[param] = Some(Shadow { cause, bits });
            }
        }
    }

    fn inst(&mut self, id: Inst) {
        let inst = self.function().insts[id].clone();
        self.shadows.builder.site = inst.site;
        self.before(id, &inst);
        let block = self.shadows.builder.block;
        self.function().blocks[block].insts.push(id);

        let Some(&result) = inst.results.first() else { return };
        match (self.doubts[result], &inst.op) {
            (Doubt::Never, _) => {}
            (doubt, Op::Load(_) | Op::Atomic(_)) => self.loaded(&inst.results, doubt),
            (_, &Op::Collective { op, team, .. }) => {
                let shadow = Op::Collective { op: on_causes(op), team, whole_team: false };
                let args = [&[self.shadows.cause(inst.args[0])], &inst.args[1..]].concat();
                let cause = self.shadows.builder.emit_one(shadow, &args, CAUSE.into());
                let of_index = self.shadows.any_cause(&inst.args[1..]);
                let cause = self.shadows.either(cause, of_index);
                self.shadows.of[result] = Some(Shadow { cause, bits: None });
            }
            (doubt, _) => self.shadows.of[result] = Some(self.shadows.of_pure(&inst, doubt)),
        }
    }

    fn before(&mut self, id: Inst, inst: &InstData) {
        let args = &inst.args[..];
        match inst.op {
            Op::Load(_) | Op::Clear { .. } => self.require(Effect::Address, args),
            Op::Store(_) => {
                self.require(Effect::Address, &args[..1]);
                self.writing(id, &args[1..]);
            }
            Op::Atomic(op) => {
                self.require(Effect::Address, &args[..1]);
                if let [compared @ .., written] = &args[1..1 + op.value_operands()] {
                    self.require(Effect::Branch, compared);
                    self.writing(id, &[*written]);
                }
            }
            Op::Copy { .. } => {
                self.require(Effect::Address, args);
                self.probe(
                    Role::Writing { inst: id, element_bytes: 1, elements: Vec::new() },
                    &[],
                    &[],
                );
            }
            Op::Declare(slot) => _ = self.probe(Role::Declare(slot), &[], &[]),
            Op::ImageRead { .. } | Op::ImageWrite(_) => self.require(Effect::Image, args),
            Op::Printf(_) => self.require(Effect::Print, args),
            _ => {}
        }
    }

    fn require(&mut self, effect: Effect, values: &[Value]) {
        if values.iter().any(|&value| self.doubts[value] != Doubt::Never) {
            let cause = self.shadows.any_cause(values);
            self.probe(Role::Use(effect), &[cause], &[]);
        }
    }

    fn loaded(&mut self, results: &[Value], doubt: Doubt) {
        let (ty, has_bits) = (self.function().type_of(results[0]), doubt == Doubt::BitByBit);
        let types = &[CAUSE.into(), ty][..1 + usize::from(has_bits)];
        let role = Role::Loaded { element_bytes: ty.bytes(), has_bits };
        let shadows = self.probe(role, &[], &types.repeat(results.len()));
        for (&result, shadow) in results.iter().zip(shadows.chunks(types.len())) {
            self.shadows.of[result] =
                Some(Shadow { cause: shadow[0], bits: shadow.get(1).copied() });
        }
    }

    fn writing(&mut self, inst: Inst, values: &[Value]) {
        let (mut elements, mut operands) = (Vec::new(), Vec::new());
        for (index, &value) in values.iter().enumerate() {
            // The fourth component of a 3-vector, which `as_float4` and `.hi` bring to light.
            let is_hidden_lane =
                values.len() > 1 && self.function().values[value].def == ValueDef::Undefined(None);
            if let Some(Shadow { cause, bits }) = self.shadows.of[value].filter(|_| !is_hidden_lane)
            {
                elements.push(WrittenElement { index, has_bits: bits.is_some() });
                operands.extend(std::iter::once(cause).chain(bits));
            }
        }
        if !elements.is_empty() {
            let element_bytes = self.function().type_of(values[0]).bytes();
            self.probe(Role::Writing { inst, element_bytes, elements }, &operands, &[]);
        }
    }

    fn terminator(&mut self, block: Block) {
        let mut terminator = self.function().blocks[block].terminator.clone();
        self.shadows.builder.site = self.function().blocks[block].site;
        if let Terminator::Branch { condition, .. } = terminator {
            self.require(Effect::Branch, &[condition]);
        }
        for edge in terminator.edges_mut() {
            let params = self.function().blocks[edge.target].params.clone();
            for (argument, param) in edge.args.clone().into_iter().zip(params) {
                if let Some(shadow) = self.shadows.of[param] {
                    edge.args.push(self.shadows.cause(argument));
                    edge.args.extend(shadow.bits.map(|_| self.shadows.bits(argument)));
                }
            }
        }
        self.shadows.builder.terminate(terminator);
    }
}

/// The collective that gives each work-item a cause from among the values that `op` gives it.
fn on_causes(op: CollectiveOp) -> CollectiveOp {
    let combine = ScalarOp::Int(IntOp::Max(Sign::Unsigned), CAUSE);
    match op {
        CollectiveOp::Reduce(_) => CollectiveOp::Reduce(combine),
        CollectiveOp::ClusteredReduce(_) => CollectiveOp::ClusteredReduce(combine),
        CollectiveOp::InclusiveScan(_) => CollectiveOp::InclusiveScan(combine),
        CollectiveOp::ExclusiveScan { .. } => CollectiveOp::ExclusiveScan { combine, identity: 0 },
        CollectiveOp::Shuffle | CollectiveOp::First => op,
    }
}
