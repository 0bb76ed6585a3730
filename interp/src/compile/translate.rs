//! Turns each SSA instruction into steps.
//!
//! Blocks are visited in their layout, so each value is translated before its uses. A block's parameters
//! are registers that its predecessors' jumps write. Where lanes may arrive by different edges, those
//! writes are masked, so that each lane keeps the value of its own edge.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::ScalarType::{I32, I64};
use refcl_ir::{Access, Block, Edge, Inst, Op, ParameterKind, Terminator, Type, Value, ValueDef};
use refcl_simd::LaneOp;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::Stepping;
use super::address::Pointer;
use super::bounds::Bounds;
use super::graph::{Action, Graph, Pure, Reg, Regs, Step};
use super::uniformity::Uniformity;
use crate::bytecode::{AccessKind, AddressForm, Input, Lookup, copied_word};
use crate::plan::Plan;
use crate::{AllocationId, Kernel, Origin};

/// Copies and clears of up to this many words become loads and stores, which have fast paths.
const MOST_EXPANDED_WORDS: u64 = 128;
const WORDS_PER_PIECE: u64 = 16;

#[derive(Clone, Debug)]
enum Translated {
    Number(Reg),
    Pointer(Pointer),
}

struct Translator<'a> {
    graph: Graph<'a>,
    values: SecondaryMap<Value, Option<Translated>>,
    /// For a pointer, the register of its allocation comes first, unless that is a constant.
    params: FxHashMap<Value, Regs>,
    jumped_to: EntitySet<Block>,
}

pub fn translate<'a>(
    kernel: &'a Kernel,
    plan: &'a Plan,
    stepping: Stepping,
    uniformity: &'a Uniformity<'a>,
) -> Graph<'a> {
    let mut translator = Translator {
        graph: Graph::new(kernel, plan, stepping, uniformity),
        values: SecondaryMap::new(),
        params: FxHashMap::default(),
        jumped_to: EntitySet::new(),
    };
    translator.define_arguments();
    let layout = kernel.analysis().control.layout();
    layout[1..].iter().for_each(|&block| translator.define_params(block));
    layout.iter().for_each(|&block| translator.block(block));
    translator.graph
}

impl Translator<'_> {
    fn allocation(&mut self, id: AllocationId) -> Reg {
        self.graph.constant(I32, id.index() as u64)
    }

    fn define_arguments(&mut self) {
        for (value, parameter, component) in self.graph.function.parameter_values() {
            let allocation = self
                .allocation(self.graph.kernel.analysis().layout.of(Origin::Parameter(parameter)));
            let graph = &mut self.graph;
            let ty = graph.function.type_of(value);
            let input = Pure::Input(Input::Argument { parameter, component });
            let argument = match ty {
                Type::Pointer if !graph.plan.offset_pointers => graph.constant(I64, 0),
                _ => graph.pure(input, &[], ty.storage(), Bounds::of_type(ty.storage())),
            };
            self.values[value] = Some(match graph.kernel.parameters()[parameter].kind {
                ParameterKind::Image { .. } => Translated::Number(allocation),
                _ if ty == Type::Pointer => {
                    Translated::Pointer(graph.pointer(allocation, argument))
                }
                _ => Translated::Number(argument),
            });
        }
    }

    fn define_params(&mut self, block: Block) {
        for &param in &self.graph.function.blocks[block].params {
            let (ty, varies) =
                (self.graph.function.type_of(param), self.graph.uniformity.varies(param));
            let reg = self.graph.opaque(ty.storage(), varies, block);
            let mut regs: Regs = smallvec![reg];
            self.values[param] = Some(match ty {
                Type::Scalar(_) => Translated::Number(reg),
                Type::Pointer => {
                    let allocation = match self.graph.kernel.analysis().allocation_of(param) {
                        Some(id) => self.allocation(id),
                        _ => {
                            regs.insert(0, self.graph.opaque(I32, varies, block));
                            regs[0]
                        }
                    };
                    Translated::Pointer(self.graph.pointer(allocation, reg))
                }
            });
            self.params.insert(param, regs);
        }
    }

    fn value(&mut self, value: Value) -> Translated {
        let data = self.graph.function.values[value];
        match self.values[value].clone() {
            Some(Translated::Number(reg)) => Translated::Number(self.graph.here(reg)),
            Some(Translated::Pointer(pointer)) => {
                Translated::Pointer(self.graph.pointer_here(pointer))
            }
            None => {
                let bits = if let ValueDef::Constant(bits) = data.def { bits } else { 0 };
                let reg = self.graph.constant(data.ty.storage(), bits);
                if data.ty != Type::Pointer {
                    return Translated::Number(reg);
                }
                let allocation = self.graph.kernel.analysis().allocation_of(value);
                let allocation = self.allocation(allocation.unwrap_or(AllocationId::NOWHERE));
                Translated::Pointer(self.graph.pointer(allocation, reg))
            }
        }
    }

    /// A pointer gives its address.
    fn number(&mut self, value: Value) -> Reg {
        match self.value(value) {
            Translated::Number(reg) => reg,
            Translated::Pointer(pointer) => self.graph.pointer_to_int(&pointer),
        }
    }

    fn numbers(&mut self, values: &[Value]) -> Regs {
        values.iter().map(|&value| self.number(value)).collect()
    }

    fn pointer(&mut self, value: Value) -> Pointer {
        match self.value(value) {
            Translated::Number(address) => self.graph.int_to_pointer(address),
            Translated::Pointer(pointer) => pointer,
        }
    }

    /// One register for a number, and two for a pointer.
    fn parts(&mut self, value: Value) -> Regs {
        match self.value(value) {
            Translated::Number(reg) => smallvec![reg],
            Translated::Pointer(pointer) => {
                smallvec![pointer.allocation, self.graph.offset(&pointer)]
            }
        }
    }

    fn block(&mut self, block: Block) {
        self.graph.current = block;
        let function = self.graph.function;
        for &inst in &function.blocks[block].insts {
            let data = &function.insts[inst];
            if data.op.is_pure() {
                self.values[data.results[0]] = Some(self.pure(&data.op, &data.args));
                continue;
            }
            let results: Regs = (data.results.iter())
                .map(|&result| {
                    let varies = self.graph.uniformity.varies(result);
                    self.graph.opaque(function.type_of(result).storage(), varies, block)
                })
                .collect();
            self.effect(inst, results.clone());
            for (&result, reg) in data.results.iter().zip(results) {
                self.values[result] = Some(match function.type_of(result) {
                    Type::Pointer => Translated::Pointer(self.graph.int_to_pointer(reg)),
                    Type::Scalar(_) => Translated::Number(reg),
                });
            }
        }
        match &function.blocks[block].terminator {
            Terminator::Jump(edge) => self.jump(edge),
            Terminator::Branch { condition, .. } => {
                self.graph.blocks[block].condition = Some(self.number(*condition));
            }
            Terminator::Return(_) | Terminator::Halt => {}
        }
    }

    fn pure(&mut self, op: &Op, args: &[Value]) -> Translated {
        Translated::Number(match *op {
            Op::PointerAdd { scale } => {
                let (pointer, index) = (self.pointer(args[0]), self.number(args[1]));
                return Translated::Pointer(self.graph.pointer_add(pointer, index, scale));
            }
            Op::IntToPointer => return Translated::Pointer(self.pointer(args[0])),
            Op::Select => {
                let (condition, a, b) =
                    (self.number(args[0]), self.parts(args[1]), self.parts(args[2]));
                let chosen: Regs =
                    a.iter().zip(b).map(|(&a, b)| self.graph.select(condition, a, b)).collect();
                match chosen[..] {
                    [allocation, offset] => {
                        return Translated::Pointer(self.graph.pointer(allocation, offset));
                    }
                    _ => chosen[0],
                }
            }
            Op::Scalar(op) => {
                let args = self.numbers(args);
                self.scalar(op, &args)
            }
            Op::PointsInto(space) => {
                let pointer = self.pointer(args[0]);
                self.graph.look_up(Lookup::IsIn(space), pointer.allocation)
            }
            Op::ImageQuery(query) => {
                let image = self.number(args[0]);
                self.graph.look_up(Lookup::Image(query), image)
            }
            Op::WorkItem(query) => self.graph.work_item(query),
            _ => self.number(args[0]),
        })
    }

    fn scalar(&mut self, op: ScalarOp, args: &[Reg]) -> Reg {
        let graph = &mut self.graph;
        if let ScalarOp::Math(function, ty) = op
            && let estimate = LaneOp::Estimate(function, ty)
            && args.iter().any(|&arg| graph.varies(arg))
            && graph.kernel.has_loop_for(graph.plan, estimate)
        {
            return graph.pure(Pure::Lane(estimate), args, ty, Bounds::of_type(ty));
        }
        graph.scalar(op, args)
    }

    fn effect(&mut self, inst: Inst, results: Regs) {
        let data = &self.graph.function.insts[inst];
        let operands = &data.args[..];
        let expands = |size: u64, align| {
            // Observers must hear of each side of a copy as one access.
            let most = if self.graph.plan.observed { WORDS_PER_PIECE } else { MOST_EXPANDED_WORDS };
            size / copied_word(size, align).bytes() as u64 <= most
        };
        match data.op {
            Op::Declare(_) => {}
            Op::Load(access) => {
                let pointer = self.pointer(operands[0]);
                self.access(inst, AccessKind::Load, access, &pointer, Regs::new(), results);
            }
            Op::Store(access) => {
                let (pointer, values) = (self.pointer(operands[0]), self.numbers(&operands[1..]));
                self.access(inst, AccessKind::Store, access, &pointer, values, results);
            }
            Op::Atomic(op) => {
                let (pointer, values) = (self.pointer(operands[0]), self.numbers(&operands[1..]));
                let element = self.graph.ty(results.first().copied().unwrap_or(values[0]));
                let align = element.bytes() as u32;
                let access = Access { element: element.into(), count: 1, align, volatile: true };
                self.access(inst, AccessKind::Atomic(op), access, &pointer, values, results);
            }
            Op::Copy { size, align } | Op::Clear { size, align } if expands(size, align) => {
                self.copy_by_words(inst, size, align);
            }
            Op::Printf(_) => {
                let args = self.numbers(operands);
                self.push(Step { action: Action::Effect(inst), args, results });
            }
            _ => {
                let args: Regs = operands.iter().flat_map(|&operand| self.parts(operand)).collect();
                let always_holds = matches!(data.op, Op::Assert(_))
                    && self.graph.constant_bits(args[0]) == Some(1);
                if !always_holds {
                    self.push(Step { action: Action::Effect(inst), args, results });
                }
            }
        }
    }

    fn push(&mut self, step: Step) {
        let block = self.graph.current;
        self.graph.blocks[block].steps.push(step);
    }

    fn access(
        &mut self,
        inst: Inst,
        kind: AccessKind,
        access: Access,
        pointer: &Pointer,
        mut values: Regs,
        results: Regs,
    ) {
        let graph = &mut self.graph;
        let is_per_lane = graph.uniformity.is_per_lane(graph.function.insts[inst].args[0]);
        let in_lanes = !graph.plan.is_scalar()
            && match kind {
                AccessKind::Load => graph.varies(results[0]),
                AccessKind::Store => {
                    is_per_lane
                        || !graph.is_uniform_pointer(pointer)
                        || values.iter().any(|&v| graph.varies(v))
                }
                AccessKind::Atomic(_) => false,
            };
        if in_lanes {
            values.iter_mut().for_each(|value| *value = graph.in_lanes(*value));
        }
        let split = graph.split_address(pointer, access.bytes(), in_lanes);
        let form = AddressForm {
            kind,
            access,
            sign: split.sign,
            scale: split.scale,
            displacement: split.displacement,
        };
        let args = split.regs.into_iter().chain(values).collect();
        self.push(Step { action: Action::Access { inst, form }, args, results });
    }

    fn copy_by_words(&mut self, inst: Inst, size: u64, align: u32) {
        let operands = &self.graph.function.insts[inst].args;
        let (destination, source) =
            (self.pointer(operands[0]), operands.get(1).map(|&from| self.pointer(from)));
        // Whole cells of private memory move a row at a time.
        let analysis = self.graph.kernel.analysis();
        let has_wide_cells = |&pointer| {
            matches!(analysis.pointers.of(pointer).only(), Some(Origin::Slot(slot))
                if analysis.private.slots[slot].cell_bytes == 8)
        };
        let is_wide =
            (size | u64::from(align)).is_multiple_of(8) && operands.iter().all(has_wide_cells);
        let word = if is_wide { I64 } else { copied_word(size, align) };
        let (word_bytes, total) = (word.bytes() as u64, size / word.bytes() as u64);
        for first_word in (0..total).step_by(WORDS_PER_PIECE as usize) {
            let count = (total - first_word).min(WORDS_PER_PIECE) as u8;
            let align = align.min((word_bytes * WORDS_PER_PIECE) as u32);
            let access = Access { element: word.into(), count, align, volatile: false };
            let index = self.graph.constant(I64, first_word);
            let mut words: Regs = smallvec![self.graph.constant(word, 0); count.into()];
            if let Some(source) = source.clone() {
                let (varies, block) = (!self.graph.plan.is_scalar(), self.graph.current);
                words.fill_with(|| self.graph.opaque(word, varies, block));
                let source = self.graph.pointer_add(source, index, word_bytes);
                self.access(inst, AccessKind::Load, access, &source, Regs::new(), words.clone());
            }
            let destination = self.graph.pointer_add(destination.clone(), index, word_bytes);
            self.access(inst, AccessKind::Store, access, &destination, words, Regs::new());
        }
    }

    fn jump(&mut self, edge: &Edge) {
        let graph = &self.graph;
        // The first lanes to arrive may overwrite the others' values, which have yet to be set.
        let is_first = self.jumped_to.insert(edge.target);
        let masked = graph.stepping == Stepping::Independent
            || graph.uniformity.is_mixed(edge.target) && !is_first;
        let mut moves: Vec<(Reg, Reg)> = Vec::new();
        for (&arg, param) in edge.args.iter().zip(&self.graph.function.blocks[edge.target].params) {
            let parts = self.parts(arg);
            for (to, from) in
                self.params[param].clone().into_iter().rev().zip(parts.into_iter().rev())
            {
                moves.push((
                    to,
                    if self.graph.varies(to) { self.graph.in_lanes(from) } else { from },
                ));
            }
        }
        let block = self.graph.current;
        self.graph.blocks[block].moves = self.one_after_another(moves, masked);
    }

    /// Orders moves that are meant to happen at once, so that none overwrites another's source.
    fn one_after_another(&mut self, mut moves: Vec<(Reg, Reg)>, masked: bool) -> Vec<Step> {
        moves.retain(|(to, from)| to != from);
        let mut readers: FxHashMap<Reg, usize> = FxHashMap::default();
        moves.iter().for_each(|&(_, from)| *readers.entry(from).or_default() += 1);
        let mut source_of: FxHashMap<Reg, Reg> = moves.iter().copied().collect();
        let mut steps = Vec::new();
        for &(mut to, _) in &moves {
            while readers.get(&to).is_none_or(|&count| count == 0)
                && let Some(from) = source_of.remove(&to)
            {
                steps.push(Step::moving(to, from, masked));
                readers.entry(from).and_modify(|count| *count -= 1);
                to = from;
            }
        }
        // What is left are cycles.
        for &(start, _) in &moves {
            if !source_of.contains_key(&start) {
                continue;
            }
            let graph = &mut self.graph;
            let spare = graph.opaque(graph.ty(start), graph.varies(start), graph.current);
            steps.push(Step::moving(spare, start, false));
            let mut to = start;
            while let Some(from) = source_of.remove(&to) {
                steps.push(Step::moving(to, if from == start { spare } else { from }, masked));
                to = from;
            }
        }
        steps
    }
}
