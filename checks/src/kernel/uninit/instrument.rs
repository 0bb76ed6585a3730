//! Adds shadows and probes to a kernel, for the values that may be undefined and no others. It
//! adds no blocks and no edges.

use refcl_builtins::collective::CollectiveOp;
use refcl_builtins::op::{IntOp, ScalarOp};
use refcl_builtins::types::{AddressSpace, Sign};
use refcl_interp::Origin;
use refcl_ir::analysis::Pointers;
use refcl_ir::queue::{LAUNCH_WORDS, QueueCall};
use refcl_ir::{
    Block, Builder, Function, Inst, InstData, Op, Remark, Site, Slot, Terminator, Type, Value,
    ValueDef,
};

use super::cause::COMPUTED;
use super::rules::{self, CAUSE, Doubt, Doubts, Shadow, Shadows};
use super::{Cause, Effect, Role, Shadowed, WrittenElement, latitude};
use crate::Checks;
use crate::probes::Probes;

pub fn instrument(
    function: &mut Function,
    blocks: &[Block],
    pointers: &Pointers,
    wanted: Checks,
) -> Shadowed {
    let reads_unwritten = wanted.unwritten_memory;
    let doubts = find_doubts(function, blocks, pointers, reads_unwritten);
    let probes = Probes::new(function);
    let empty = Function::new(String::new(), function.declared, Vec::new(), Vec::new());
    let site = Site { span: function.declared, inlined_at: None };
    let builder =
        Builder { function: std::mem::replace(function, empty), block: Function::ENTRY, site };
    let shadows = Shadows { builder, of: Default::default() };
    let mut pass = Pass { shadows, doubts, probes, pointers, reads_unwritten };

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
    Shadowed { probes: pass.probes, reads_unwritten, zeroed_local: wanted.zeroed_local }
}

/// Doubts only grow, so going over the kernel until none does comes to an end.
fn find_doubts(
    function: &Function,
    blocks: &[Block],
    pointers: &Pointers,
    reads_unwritten: bool,
) -> Doubts {
    let is_shadowed = |pointer| {
        let may_reach = |space| pointers.of(pointer).may_reach(space);
        // A program's own constants are always set.
        let is_literal = matches!(pointers.of(pointer).only(), Some(Origin::Global(_)));
        may_reach(AddressSpace::Private)
            || may_reach(AddressSpace::Local)
            || reads_unwritten && !is_literal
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
                    Op::ImageRead { .. } if reads_unwritten => Doubt::AllOrNothing,
                    Op::Collective { op: CollectiveOp::Shuffle, .. } => Doubt::AllOrNothing,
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

struct Pass<'a> {
    shadows: Shadows,
    doubts: Doubts,
    probes: Probes<Role>,
    pointers: &'a Pointers,
    reads_unwritten: bool,
}

impl Pass<'_> {
    fn function(&mut self) -> &mut Function {
        &mut self.shadows.builder.function
    }

    fn probe(&mut self, role: Role, operands: &[Value], results: &[Type]) -> refcl_ir::Values {
        self.shadows.builder.emit(self.probes.add(role), operands, results)
    }

    fn shadow_undefined_constants(&mut self) {
        for value in self.function().values.keys() {
            if let ValueDef::Undefined(slot) = self.function().values[value].def {
                let cause = Cause::of_variable(slot.map(Origin::Slot)).to_bits();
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
            (_, Op::ImageRead { .. }) => {
                let cause = self.probe(Role::Pixel, &[], &[CAUSE.into()])[0];
                inst.results
                    .iter()
                    .for_each(|&it| self.shadows.of[it] = Some(Shadow { cause, bits: None }));
            }
            (_, &Op::Collective { op, team, .. }) => {
                let cause = self.collective(
                    id,
                    &inst,
                    Op::Collective { op: on_causes(op), team, whole_team: false },
                );
                self.shadows.of[result] = Some(Shadow { cause, bits: None });
            }
            (doubt, &Op::Remark(remark)) => {
                let cause = match remark {
                    Remark::Open(open) => {
                        let builder = &mut self.shadows.builder;
                        let is_open =
                            latitude::is_open(builder, open, inst.args[0], &inst.args[1..]);
                        let causes = [Cause::of_operation(id, &inst.op).to_bits(), 0];
                        let [own, none] = causes.map(|bits| builder.constant(CAUSE, bits));
                        builder.select(is_open, own, none)
                    }
                    _ => self.computed(inst.args[1]),
                };
                let own = self.passed_on(inst.args[0]);
                self.shadows.of[result] =
                    Some(self.shadows.with_cause(inst.args[0], own, cause, doubt));
            }
            (doubt, op) => {
                let mut shadow = self.shadows.of_pure(&inst, doubt);
                if self.reads_unwritten && moves(op) {
                    shadow.cause = self.of_move(&inst, shadow);
                }
                self.shadows.of[result] = Some(shadow);
            }
        }
    }

    /// `on_causes` is the same collective, for the causes.
    fn collective(&mut self, id: Inst, inst: &InstData, on_causes: Op) -> Value {
        let is_shuffle = matches!(inst.op, Op::Collective { op: CollectiveOp::Shuffle, .. });
        // A shuffle gives zero for a work-item that is not there, which two flips make this cause.
        let absent = if is_shuffle { Cause::of_operation(id, &inst.op).to_bits() } else { 0 };
        let own =
            if is_shuffle { self.passed_on(inst.args[0]) } else { self.computed(inst.args[0]) };
        let builder = &mut self.shadows.builder;
        let absent = builder.constant(CAUSE, absent);
        let flipped = builder.int(IntOp::Xor, &[own, absent]);
        let moved =
            builder.emit_one(on_causes, &[&[flipped], &inst.args[1..]].concat(), CAUSE.into());
        let cause = builder.int(IntOp::Xor, &[moved, absent]);
        let of_index = self.shadows.any_cause(&inst.args[1..]);
        let of_index = self.mark_computed(of_index);
        self.shadows.either(cause, of_index)
    }

    /// The cause of a value as it goes into memory, a choice or another block. Arithmetic does not
    /// mark its causes as computed, since only these few places can tell.
    fn passed_on(&mut self, value: Value) -> Value {
        let is_computed =
            self.function().definition(value).is_some_and(|it| it.op.is_pure() && !moves(&it.op));
        if is_computed { self.computed(value) } else { self.shadows.cause(value) }
    }

    fn computed(&mut self, value: Value) -> Value {
        let cause = self.shadows.cause(value);
        if self.doubts[value] == Doubt::Never { cause } else { self.mark_computed(cause) }
    }

    fn mark_computed(&mut self, cause: Value) -> Value {
        if !self.reads_unwritten {
            return cause;
        }
        let builder = &mut self.shadows.builder;
        let mark = builder.constant(CAUSE, COMPUTED.into());
        let mark = builder.int(IntOp::Min(Sign::Unsigned), &[cause, mark]);
        builder.int(IntOp::Or, &[cause, mark])
    }

    /// The cause of an operation that only [`moves`], with the marks of its operands.
    fn of_move(&mut self, inst: &InstData, shadow: Shadow) -> Value {
        let (condition, [if_true, if_false]) = match inst.args[..] {
            [condition, a, b] => (condition, [a, b].map(|it| self.passed_on(it))),
            _ => {
                let builder = &mut self.shadows.builder;
                let none = builder.constant(CAUSE, 0);
                let is_undefined = builder.int(IntOp::Ne, &[shadow.cause, none]);
                (is_undefined, [self.passed_on(inst.args[0]), none])
            }
        };
        let chosen = self.shadows.builder.select(condition, if_true, if_false);
        let of_condition = self.computed(condition);
        self.shadows.either(chosen, of_condition)
    }

    fn before(&mut self, id: Inst, inst: &InstData) {
        let args = &inst.args[..];
        match inst.op {
            Op::Load(_) | Op::Clear { .. } => self.require(Effect::Address, args),
            Op::Store(_) => {
                self.require(Effect::Address, &args[..1]);
                let target = self.pointers.of(args[0]).only();
                if !matches!(target, Some(Origin::Slot(slot)) if self.is_unread(slot)) {
                    self.writing(id, &args[1..]);
                }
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
            Op::Declare(slot) if !self.is_unread(slot) => {
                _ = self.probe(Role::Declare(slot), &[], &[])
            }
            Op::ImageRead { .. } => self.require(Effect::Image, args),
            Op::ImageWrite(_) => {
                let (position, channels) = args.split_at(args.len() - 4);
                self.require(Effect::Image, position);
                if channels.iter().any(|&channel| self.doubts[channel] != Doubt::Never) {
                    let mut operands = vec![position[0]];
                    operands.extend(channels.iter().map(|&it| self.passed_on(it)));
                    self.probe(Role::Channels, &operands, &[]);
                }
            }
            Op::Printf(_) => self.require(Effect::Print, args),
            // A block may capture a variable that is not set, and never use it.
            Op::Queue(QueueCall::Launch(_)) => self.require(Effect::Enqueue, &args[..LAUNCH_WORDS]),
            Op::Queue(_) => self.require(Effect::Enqueue, args),
            _ => {}
        }
    }

    /// Such a variable is only kept to be shown, and needs no shadow.
    fn is_unread(&self, slot: Slot) -> bool {
        !self.pointers.may_read(Origin::Slot(slot))
    }

    fn require(&mut self, effect: Effect, values: &[Value]) {
        if values.iter().any(|&value| self.doubts[value] != Doubt::Never) {
            let cause = self.shadows.any_cause(values);
            let builder = &mut self.shadows.builder;
            let none = builder.constant(CAUSE, 0);
            let is_undefined = builder.int(IntOp::Ne, &[cause, none]);
            builder.emit(self.probes.add_alarm(Role::Use(effect)), &[is_undefined, cause], &[]);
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
            if let Some(Shadow { bits, .. }) = self.shadows.of[value].filter(|_| !is_hidden_lane) {
                elements.push(WrittenElement { index, has_bits: bits.is_some() });
                operands.extend(std::iter::once(self.passed_on(value)).chain(bits));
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
                    edge.args.push(self.passed_on(argument));
                    edge.args.extend(shadow.bits.map(|_| self.shadows.bits(argument)));
                }
            }
        }
        self.shadows.builder.terminate(terminator);
    }
}

/// Whether an operation gives one of its operands again, if only in another type.
fn moves(op: &Op) -> bool {
    use ScalarOp::{Bitcast, FloatToFloat, IntToInt};
    matches!(
        op,
        Op::Select
            | Op::Remark(_)
            | Op::Scalar(Bitcast { .. } | IntToInt { .. } | FloatToFloat { .. })
    )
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
