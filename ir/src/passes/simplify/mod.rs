//! Folds constants, applies identities and reuses earlier results, in one walk down the dominator
//! tree.
//!
//! The walk sees a block after all its forward edges. So it skips the blocks that folded branches
//! have cut off, and knows when all the remaining edges give a parameter one value.

mod conversions;
mod integers;
mod pointers;
mod scalars;

use std::collections::hash_map::Entry;

use cranelift_entity::SecondaryMap;
use refcl_builtins::op::{FloatOp, IntOp, ScalarOp};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Context;
use crate::analysis::{Cfg, Dominators};
use crate::edit::{Editor, Replacements};
use crate::{Block, Function, Inst, Op, Remark, Site, Terminator, Type, Value, ValueDef, Values};

pub fn run(editor: &mut Editor, context: Context) -> bool {
    let cfg = Cfg::new(editor);
    let dominators = Dominators::new(editor, &cfg);
    let mut simplifier = Simplifier {
        context,
        dominators: &dominators,
        block: Function::ENTRY,
        site: editor.blocks[Function::ENTRY].site,
        memory: MemoryState(0),
        last_memory: MemoryState(0),
        visits: SecondaryMap::new(),
        earlier: FxHashMap::default(),
        replacements: Replacements::default(),
        changed: false,
        editor,
    };
    if context.is_full() {
        simplifier.zero_undefined_values();
    }
    for &block in dominators.preorder() {
        simplifier.visit(block, cfg.predecessors(block));
    }
    simplifier.changed
}

/// Two equal loads give one result if they see the same state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MemoryState(u32);

#[derive(Clone, Copy, Default, PartialEq)]
enum Visit {
    #[default]
    Pending,
    CutOff,
    /// With the state at the block's end.
    Done(MemoryState),
}

struct Simplifier<'a> {
    editor: &'a mut Editor,
    context: Context<'a>,
    dominators: &'a Dominators,
    /// Where new instructions go, and the place that they get.
    block: Block,
    site: Site,
    memory: MemoryState,
    last_memory: MemoryState,
    visits: SecondaryMap<Block, Visit>,
    earlier: FxHashMap<(Op, Values, Option<MemoryState>), (Inst, Block)>,
    replacements: Replacements,
    changed: bool,
}

impl Simplifier<'_> {
    fn zero_undefined_values(&mut self) {
        for value in self.editor.values.keys() {
            if let ValueDef::Undefined(_) = self.editor.values[value].def {
                let zero = self.constant_like(value, 0);
                self.replacements.insert(value, zero);
            }
        }
    }

    fn visit(&mut self, block: Block, predecessors: &[Block]) {
        if block != Function::ENTRY && !self.enter(block, predecessors) {
            self.visits[block] = Visit::CutOff;
            return;
        }
        self.block = block;
        match predecessors {
            &[only] if let Visit::Done(memory) = self.visits[only] => self.memory = memory,
            _ => self.forget_memory(),
        }
        for inst in self.editor.take_insts(block) {
            self.site = self.editor.insts[inst].site;
            self.replacements.apply(&mut self.editor.insts[inst].args);
            if let Some(values) = self.place(inst) {
                for (&result, value) in self.editor.insts[inst].results.iter().zip(values) {
                    self.replacements.insert(result, value);
                }
                self.changed = true;
            }
        }
        self.simplify_terminator();
        self.visits[block] = Visit::Done(self.memory);
    }

    /// Says whether the block may still be reached, and replaces the parameters with one value.
    fn enter(&mut self, block: Block, predecessors: &[Block]) -> bool {
        let (function, visits) = (&self.editor.function, &self.visits);
        let incoming: SmallVec<[_; 4]> = (predecessors.iter())
            .filter(|&&from| visits[from] != Visit::CutOff)
            .flat_map(|&from| {
                function.blocks[from].terminator.edges().iter().map(move |e| (from, e))
            })
            .filter(|(_, edge)| edge.target == block)
            .collect();
        let Some((_, first)) = incoming.iter().find(|&&(from, _)| visits[from] != Visit::Pending)
        else {
            // A later block may yet enter an irreducible loop here.
            let above = self.dominators.immediate(block).map(|above| visits[above]);
            return above != Some(Visit::CutOff)
                && incoming.iter().any(|&(from, _)| !self.dominators.dominates(block, from));
        };
        for (index, (&param, &value)) in
            function.blocks[block].params.iter().zip(&first.args).enumerate()
        {
            let mut args = incoming.iter().map(|(_, edge)| self.replacements.get(edge.args[index]));
            if args.all(|arg| arg == value || arg == param) {
                self.replacements.insert(param, value);
                self.changed = true;
            }
        }
        true
    }

    fn simplify_terminator(&mut self) {
        self.replacements.apply(self.editor.blocks[self.block].terminator.operands_mut());
        let Terminator::Branch { condition, edges } = &self.editor.blocks[self.block].terminator
        else {
            return;
        };
        let simpler = if let Some(bits) = self.bits(*condition) {
            Terminator::Jump(edges[usize::from(bits == 0)].clone())
        } else if let Some(&[condition]) = self.operands_of(IntOp::Not, *condition) {
            Terminator::Branch { condition, edges: [edges[1].clone(), edges[0].clone()] }
        } else {
            return;
        };
        self.editor.blocks[self.block].terminator = simpler;
        self.changed = true;
    }

    fn forget_memory(&mut self) {
        self.last_memory.0 += 1;
        self.memory = self.last_memory;
    }

    /// Appends an instruction to the block, or gives the values that make it needless.
    fn place(&mut self, id: Inst) -> Option<Values> {
        self.order_operands(id);
        let inst = &self.editor.insts[id];
        let (op, args) = (inst.op.clone(), inst.args.clone());
        if let Some(values) = self.rewrite(&op, &args) {
            return Some(values);
        }

        let is_load = matches!(op, Op::Load(access) if !access.volatile) && self.context.is_full();
        if op.is_pure() || is_load {
            match self.earlier.entry((op, args, is_load.then_some(self.memory))) {
                Entry::Occupied(entry) if self.dominators.dominates(entry.get().1, self.block) => {
                    return Some(self.editor.insts[entry.get().0].results.clone());
                }
                // The walk has left the part of the tree where any older one could serve.
                entry => drop(entry.insert_entry((id, self.block))),
            }
        } else if !matches!(op, Op::Assert(_)) {
            self.forget_memory();
        }
        self.editor.blocks[self.block].insts.push(id);
        None
    }

    /// Gives a commutative operation one spelling, with any constant second.
    fn order_operands(&mut self, id: Inst) {
        use IntOp::{Add, And, Eq, Max, Min, Mul, Ne, Or, Xor};
        let inst = &self.editor.insts[id];
        let commutes = matches!(
            inst.op,
            Op::Scalar(
                ScalarOp::Int(Add | Mul | And | Or | Xor | Eq | Ne | Min(_) | Max(_), _)
                    | ScalarOp::Float(FloatOp::Add | FloatOp::Mul, _)
            )
        );
        let rank = |operand: usize| (self.bits(inst.args[operand]).is_some(), inst.args[operand]);
        if commutes && rank(0) > rank(1) {
            self.editor.insts[id].args.swap(0, 1);
        }
    }

    fn rewrite(&mut self, op: &Op, args: &[Value]) -> Option<Values> {
        let value = match *op {
            Op::Scalar(op) => self.rewrite_scalar(op, args),
            Op::Select => self.rewrite_select(args[0], args[1], args[2]),
            Op::PointerAdd { scale } => self.rewrite_pointer_add(args[0], args[1], scale),
            Op::PointerToInt => self.rewrite_pointer_to_int(args[0]),
            Op::IntToPointer if self.bits(args[0]) == Some(0) => {
                Some(self.editor.constant(Type::Pointer, 0))
            }
            Op::PointsInto(space) => self.rewrite_points_into(args[0], space),
            Op::Load(access) => return self.load_constant(args[0], access),
            Op::Assert(_) if self.bits(args[0]) == Some(1) => return Some(Values::new()),
            Op::Remark(Remark::Choosing | Remark::Chosen) => {
                self.bits(args[args.len() - 1]).map(|_| args[0])
            }
            _ => None,
        };
        Some(smallvec![value?])
    }

    /// Makes a pure instruction, and simplifies it in turn. Every rule leads to a simpler
    /// instruction on operands that are simplified already, so this nests only a few levels.
    fn build(&mut self, op: Op, args: &[Value], result: Type) -> Value {
        let inst = self.editor.add_inst(op, args, &[result], self.site);
        self.place(inst).map_or(self.editor.insts[inst].results[0], |values| values[0])
    }

    fn scalar(&mut self, op: ScalarOp, args: &[Value]) -> Value {
        self.build(Op::Scalar(op), args, op.result_type().into())
    }

    fn int(&mut self, op: IntOp, args: &[Value]) -> Value {
        self.scalar(ScalarOp::Int(op, self.editor.type_of(args[0]).storage()), args)
    }

    fn int_with(&mut self, op: IntOp, value: Value, constant: u64) -> Value {
        let constant = self.constant_like(value, constant);
        self.int(op, &[value, constant])
    }

    fn constant_like(&mut self, value: Value, bits: u64) -> Value {
        self.editor.constant(self.editor.type_of(value), bits)
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.editor.constant_bits(value)
    }

    fn scalar_definition(&self, value: Value) -> Option<(ScalarOp, &[Value])> {
        let inst = self.editor.definition(value)?;
        let Op::Scalar(op) = inst.op else { return None };
        Some((op, &inst.args))
    }

    /// The operands of a value that this operation made.
    fn operands_of(&self, op: IntOp, value: Value) -> Option<&[Value]> {
        let (ScalarOp::Int(found, _), args) = self.scalar_definition(value)? else { return None };
        (found == op).then_some(args)
    }
}
