//! Lowers the instructions of one function, each to the parts of its result.

mod arithmetic;
mod atomic;
mod builtin;
mod clock;
mod composite;
mod control;
mod convert;
mod enqueue;
mod group;
mod image;
mod import;
mod memory;
mod named_barrier;
mod pipe;
mod pointer;
mod standard;

use std::rc::Rc;

use refcl_builtins::op::ScalarOp;
use refcl_builtins::types::ScalarType;
use refcl_ir::{self as ir, Builder, Function, Value, ValueDef, Values};
use rustc_hash::FxHashMap;
use spirv::Op;

use crate::constants::Part;
use crate::debug::Position;
use crate::error::{Result, bail, ensure};
use crate::index::Set;
use crate::reader::Reader;
use crate::toolchains::FAILED_ASSERTIONS;
use crate::types::Type;
use crate::words::{self, Id, Instruction};
pub use named_barrier::check_named_barriers;
use pointer::Path;

/// The state of lowering one function, or one constant.
pub struct Body<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub builder: Builder,
    pub position: Position,
    /// Whether it only computes a constant, and is not kept.
    pub is_constant: bool,
    /// The address of each variable from outside the function that it uses.
    pub addresses: FxHashMap<Id, Value>,
    values: FxHashMap<Id, Operand>,
    /// Whether no optimiser has rewritten the function, so that the rules of its source language
    /// still hold in it. An optimiser may overflow, or index across members, where that is safe.
    pub follows_source: bool,
    paths: FxHashMap<Id, Path>,
}

#[derive(Clone)]
pub struct Operand {
    pub ty: Rc<Type>,
    pub parts: Values,
}

impl Operand {
    fn single(&self) -> Result<Value> {
        let [value] = self.parts[..] else { bail!("an operand must be a scalar or a pointer") };
        Ok(value)
    }
}

/// An instruction that gives a value.
pub struct Operation<'a> {
    pub op: Op,
    pub ty: Rc<Type>,
    pub id: Id,
    /// Those after the type and the id.
    pub operands: &'a [u32],
}

impl<'a> Operation<'a> {
    fn first<const N: usize>(&self) -> Result<[u32; N]> {
        words::first(self.operands)
    }

    fn split<const N: usize>(&self) -> Result<([u32; N], &'a [u32])> {
        words::split(self.operands)
    }
}

/// Whether an instruction in a block begins with a type and an id.
pub fn gives_value(op: Op) -> bool {
    use Op::*;
    !op.is_control_flow()
        && !matches!(
            op,
            Nop | Line
                | NoLine
                | Store
                | CopyMemory
                | CopyMemorySized
                | ImageWrite
                | ControlBarrier
                | MemoryBarrier
                | MemoryNamedBarrier
                | AtomicStore
                | AtomicFlagClear
                | GroupWaitEvents
                | CommitReadPipe
                | CommitWritePipe
                | GroupCommitReadPipe
                | GroupCommitWritePipe
                | RetainEvent
                | ReleaseEvent
                | SetUserEventStatus
                | CaptureEventProfilingInfo
                | AssumeTrueKHR
                | LifetimeStart
                | LifetimeStop
                | LoopControlINTEL
                | SubgroupBlockWriteINTEL
        )
        || op == Phi
}

impl<'r, 'a> Body<'r, 'a> {
    pub fn new(reader: &'r mut Reader<'a>, heading: Function) -> Self {
        Self {
            reader,
            builder: Builder::new(heading),
            position: Position::default(),
            is_constant: false,
            addresses: FxHashMap::default(),
            values: FxHashMap::default(),
            follows_source: false,
            paths: FxHashMap::default(),
        }
    }

    /// Any instruction but those that begin or end a block.
    fn instruction(&mut self, inst: Instruction<'a>) -> Result<()> {
        if gives_value(inst.op) {
            let ([ty, id], operands) = inst.split()?;
            let operation = Operation { op: inst.op, ty: self.reader.ty(ty)?, id, operands };
            let parts = self.operation(&operation)?;
            return self.define(id, operation.ty, parts);
        }
        match inst.op {
            Op::Store => self.store_instruction(inst),
            Op::CopyMemory | Op::CopyMemorySized => self.copy_instruction(inst),
            Op::LifetimeStart => self.start_lifetime(inst),
            Op::AtomicStore | Op::AtomicFlagClear => self.atomic_store(inst),
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(inst),
            Op::MemoryNamedBarrier => self.wait_at_named_barrier(inst),
            Op::GroupWaitEvents => self.wait_for_copies(inst),
            Op::CommitReadPipe
            | Op::CommitWritePipe
            | Op::GroupCommitReadPipe
            | Op::GroupCommitWritePipe => self.commit_pipe(inst),
            Op::RetainEvent
            | Op::ReleaseEvent
            | Op::SetUserEventStatus
            | Op::CaptureEventProfilingInfo => self.change_event(inst),
            Op::ImageWrite => self.write_image(inst),
            Op::AssumeTrueKHR => {
                let condition = self.single(inst.first::<1>()?[0], ir::Type::BOOL)?;
                self.builder.emit(ir::Op::Assert(ir::Assertion::Assumed), &[condition], &[]);
                Ok(())
            }
            Op::Nop
            | Op::Line
            | Op::NoLine
            | Op::LifetimeStop
            | Op::LoopMerge
            | Op::SelectionMerge
            | Op::LoopControlINTEL => Ok(()),
            _ => bail!("refcl does not have this instruction, or it is in the middle of a block"),
        }
    }

    /// Asks each family in turn, which answers None for an instruction that is not its own.
    pub fn operation(&mut self, operation: &Operation) -> Result<Values> {
        let families = [
            Self::handle_as_pointer,
            Self::pointer,
            Self::memory,
            Self::arithmetic,
            Self::convert,
            Self::composite,
            Self::call,
            Self::atomic,
            Self::group,
            Self::named_barrier,
            Self::clock,
            Self::image,
            Self::pipe,
            Self::enqueue,
        ];
        for family in families {
            if let Some(parts) = family(self, operation)? {
                return Ok(parts);
            }
        }
        bail!("refcl does not have this instruction")
    }

    fn call(&mut self, operation: &Operation) -> Result<Option<Values>> {
        Ok(Some(match operation.op {
            Op::FunctionCall => {
                let ([callee], arguments) = operation.split()?;
                self.call_function(callee, arguments, &operation.ty)?
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                let ([set, code], operands) = operation.split()?;
                match self.reader.index.sets.get(&set) {
                    Some(Set::Standard) => self.standard(code, operands, &operation.ty)?,
                    Some(Set::Debug { .. } | Set::NonSemantic) => Values::new(),
                    Some(Set::Unknown(name)) => bail!("refcl does not have the set '{name}'"),
                    None => bail!("%{set} is not a set of instructions"),
                }
            }
            _ => return Ok(None),
        }))
    }

    fn call_function(&mut self, callee: Id, arguments: &[Id], result: &Type) -> Result<Values> {
        let Some(callee) = self.reader.functions.get(&callee).cloned() else {
            bail!("%{callee} is not a function")
        };
        let arguments = self.get_all(arguments)?;
        let symbol = &self.reader.module.functions[callee.function].symbol;
        if FAILED_ASSERTIONS.contains(&symbol.as_str()) {
            let holds = self.constant(ir::Type::BOOL, 0);
            self.builder.emit(ir::Op::Assert(ir::Assertion::Stated), &[holds], &[]);
            if callee.body.is_empty() {
                return self.zeros(result);
            }
        }
        if callee.body.is_empty()
            && let Some(parts) = self.imported_builtin(callee.function, &arguments, result)?
        {
            return Ok(parts);
        }
        let arguments: Values = arguments.into_iter().flat_map(|it| it.parts).collect();
        let Function { name, parameters, results, .. } =
            &self.reader.module.functions[callee.function];
        let given = arguments.iter().map(|&it| self.builder.function.type_of(it));
        ensure!(given.eq(parameters.iter().copied()), "its arguments do not fit '{name}'");
        Ok(self.builder.emit(ir::Op::Call(callee.function), &arguments, results))
    }

    fn define(&mut self, id: Id, ty: Rc<Type>, parts: Values) -> Result<()> {
        self.check_parts(&ty, &parts)?;
        ensure!(self.values.insert(id, Operand { ty, parts }).is_none(), "%{id} is defined twice");
        Ok(())
    }

    pub fn check_parts(&mut self, ty: &Type, parts: &[Value]) -> Result<()> {
        let mut given = parts.iter().map(|&part| self.builder.function.type_of(part));
        let fits = match ty.is_aggregate() {
            true => given.eq(self.reader.part_types(ty)?),
            false => parts.len() as u64 == ty.parts && given.all(|it| it == ty.part_type()),
        };
        ensure!(fits, "its operands do not give a value of the type %{}", ty.id);
        Ok(())
    }

    fn get(&mut self, id: Id) -> Result<Operand> {
        if let Some(operand) = self.values.get(&id).cloned() {
            self.reader.spend(operand.parts.len())?;
            return Ok(operand);
        }
        let constant = self.reader.constant(id)?;
        let (types, mut parts) = (self.reader.part_types(&constant.ty)?, Vec::new());
        constant.add_parts(&mut parts);
        let parts = types.into_iter().zip(parts).map(|(ty, part)| self.materialise(ty, part));
        Ok(Operand { parts: parts.collect::<Result<_>>()?, ty: constant.ty.clone() })
    }

    fn get_all(&mut self, ids: &[Id]) -> Result<Vec<Operand>> {
        ids.iter().map(|&id| self.get(id)).collect()
    }

    /// An operand that must be one value of this type.
    fn single(&mut self, id: Id, ty: ir::Type) -> Result<Value> {
        let value = self.get(id)?.single()?;
        ensure!(self.builder.function.type_of(value) == ty, "%{id} must be of the type {ty}");
        Ok(value)
    }

    fn materialise(&mut self, ty: ir::Type, Part { variable, bits }: Part) -> Result<Value> {
        let Some(variable) = variable else { return Ok(self.constant(ty, bits)) };
        let base = self.address_of(variable)?;
        let pointer = self.offset(base, bits);
        Ok(match ty {
            ir::Type::Pointer => pointer,
            _ => self.builder.emit_one(ir::Op::PointerToInt, &[pointer], ir::Type::I64),
        })
    }

    fn constant(&mut self, ty: ir::Type, bits: u64) -> Value {
        self.builder.function.add_value(ty, ValueDef::Constant(ty.storage().truncate(bits)))
    }

    fn word(&mut self, bits: u32) -> Value {
        self.builder.constant(ScalarType::I32, bits.into())
    }

    /// A constant of the type of `like`.
    fn like(&mut self, like: Value, bits: u64) -> Value {
        self.constant(self.builder.function.type_of(like), bits)
    }

    fn zeros(&mut self, ty: &Type) -> Result<Values> {
        Ok(self.reader.part_types(ty)?.into_iter().map(|ty| self.constant(ty, 0)).collect())
    }

    /// Emits an operation on operands from the module, which may be of any type.
    fn scalar(&mut self, op: ScalarOp, operands: &[Value]) -> Result<Value> {
        self.check_operands(op, operands)?;
        Ok(self.builder.scalar(op, operands))
    }

    fn check_operands(&self, op: ScalarOp, operands: &[Value]) -> Result<()> {
        let given = operands.iter().map(|&it| self.builder.function.type_of(it));
        let fits = ir::is_legal(op) && given.eq(op.operand_types().into_iter().map(ir::Type::from));
        ensure!(fits, "its operands have the wrong types");
        Ok(())
    }

    /// Makes each of `count` components from that component of every operand. A scalar goes with all.
    fn each(
        &mut self,
        count: u64,
        operands: &[Operand],
        mut component: impl FnMut(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Values> {
        let fits = |it: &Operand| it.parts.len() == 1 || it.parts.len() as u64 == count;
        ensure!(operands.iter().all(fits), "its operands have different numbers of components");
        let at = |index: usize| -> Values {
            operands.iter().map(|it| it.parts[index % it.parts.len()]).collect()
        };
        self.reader.spend(count as usize)?;
        (0..count as usize).map(|index| component(self, &at(index))).collect()
    }

    /// Runs `arm` with true or with false, as the condition says.
    fn either(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Result<Values>,
    ) -> Result<Values> {
        let [if_true, if_false, join] = [(); 3].map(|()| self.builder.new_block());
        self.builder.branch(condition, if_true, if_false);
        let mut results = Values::new();
        for (block, is_true) in [(if_true, true), (if_false, false)] {
            self.builder.block = block;
            results = arm(self, is_true)?;
            self.builder.jump(join, &results);
        }
        self.builder.block = join;
        let function = &mut self.builder.function;
        Ok(results.iter().map(|&it| function.add_block_param(join, function.type_of(it))).collect())
    }
}
