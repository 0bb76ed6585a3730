//! Atomics, barriers and fences. Their scopes and semantics need not be constants.

use refcl_builtins::atomic::{AtomicOp, FenceFlags, MemoryOrder, MemoryScope};
use refcl_builtins::collective::Team;
use refcl_builtins::op::{FloatOp, IntOp};
use refcl_builtins::types::{AddressSpace, ScalarType, Sign};
use refcl_ir::{self as ir, Requirement, Value, Values};
use spirv::{MemorySemantics as Semantics, Op, Scope, SourceLanguage};

use super::{Body, Operation};
use crate::error::{Result, bail, ensure};
use crate::toolchains::is_sycl_reduction;
use crate::types::Kind;
use crate::words::{Id, Instruction};

/// As `OpSource` numbers OpenCL C 2.0.
const VERSION_2_0: u32 = 200_000;

const SCOPES: [(Scope, MemoryScope); 4] = [
    (Scope::Device, MemoryScope::Device),
    (Scope::Workgroup, MemoryScope::WorkGroup),
    (Scope::Subgroup, MemoryScope::SubGroup),
    (Scope::Invocation, MemoryScope::WorkItem),
];
/// The strongest comes last.
const ORDERS: [(Semantics, MemoryOrder); 4] = [
    (Semantics::ACQUIRE, MemoryOrder::Acquire),
    (Semantics::RELEASE, MemoryOrder::Release),
    (Semantics::ACQUIRE_RELEASE, MemoryOrder::AcquireRelease),
    (Semantics::SEQUENTIALLY_CONSISTENT, MemoryOrder::SequentiallyConsistent),
];
const MEMORIES: [(Semantics, FenceFlags); 3] = [
    (Semantics::WORKGROUP_MEMORY, FenceFlags::LOCAL),
    (Semantics::CROSS_WORKGROUP_MEMORY, FenceFlags::GLOBAL),
    (Semantics::IMAGE_MEMORY, FenceFlags::IMAGE),
];

/// If an operand's bits under `mask` are `bits`, it means `meaning`.
struct Rule {
    mask: u32,
    bits: u32,
    meaning: u32,
}

impl Body<'_, '_> {
    pub(super) fn atomic(&mut self, operation: &Operation) -> Result<Option<Values>> {
        let op = match operation.op {
            Op::AtomicLoad => AtomicOp::Load,
            Op::AtomicExchange | Op::AtomicFlagTestAndSet => AtomicOp::Exchange,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => AtomicOp::CompareExchange,
            Op::AtomicIAdd | Op::AtomicIIncrement => AtomicOp::Add,
            Op::AtomicISub | Op::AtomicIDecrement => AtomicOp::Sub,
            Op::AtomicSMin => AtomicOp::Min(Sign::Signed),
            Op::AtomicUMin => AtomicOp::Min(Sign::Unsigned),
            Op::AtomicSMax => AtomicOp::Max(Sign::Signed),
            Op::AtomicUMax => AtomicOp::Max(Sign::Unsigned),
            Op::AtomicAnd => AtomicOp::And,
            Op::AtomicOr => AtomicOp::Or,
            Op::AtomicXor => AtomicOp::Xor,
            Op::AtomicFAddEXT => AtomicOp::Float(FloatOp::Add),
            Op::AtomicFMinEXT => AtomicOp::Float(FloatOp::Min),
            Op::AtomicFMaxEXT => AtomicOp::Float(FloatOp::Max),
            _ => return Ok(None),
        };
        let (common, rest) = operation.split()?;
        let is_flag = operation.op == Op::AtomicFlagTestAndSet;
        let ty = if is_flag { ir::Type::I32 } else { operation.ty.part_type() };
        let operands = match (op, rest) {
            (AtomicOp::Load, _) => Values::new(),
            (AtomicOp::CompareExchange, &[on_failure, new, expected]) => {
                if self.reader.target.marks.are_for_checks() {
                    let order = self.order(on_failure)?;
                    self.builder.require(Requirement::FailureOrder, &[order]);
                }
                [self.single(expected, ty)?, self.single(new, ty)?][..].into()
            }
            (AtomicOp::CompareExchange, _) => bail!("an operand is missing"),
            (_, &[value, ..]) => Values::from_elem(self.single(value, ty)?, 1),
            (_, []) => Values::from_elem(self.constant(ty, 1), 1),
        };
        let mut found = self.emit_atomic(op, ty, common, &operands)?;
        if is_flag {
            found[0] = self.is_nonzero(found[0]);
        }
        Ok(Some(found))
    }

    pub(super) fn atomic_store(&mut self, inst: Instruction) -> Result<()> {
        let (common, rest) = inst.split()?;
        let value = match rest.first() {
            Some(&value) => self.get(value)?.single()?,
            None => self.word(0),
        };
        let ty = self.builder.function.type_of(value);
        self.emit_atomic(AtomicOp::Store, ty, common, &[value]).map(drop)
    }

    fn emit_atomic(
        &mut self,
        op: AtomicOp,
        ty: ir::Type,
        [pointer, scope, semantics]: [Id; 3],
        operands: &[Value],
    ) -> Result<Values> {
        let is_allowed = matches!(ty, ir::Type::Scalar(ty)
            if ty.bits() >= 32 && op.combiner(ty).is_none_or(ir::is_legal));
        ensure!(is_allowed, "it needs a number of 32 or 64 bits, and of the right kind");
        let mut ordering = [self.order(semantics)?, self.scope(scope)?];
        if self.is_legacy(pointer, ordering)? {
            ordering =
                [MemoryOrder::Legacy as u32, MemoryScope::Device as u32].map(|it| self.word(it));
        }
        let operands = [&[self.accessed(pointer)?], operands, &ordering].concat();
        let result = (op != AtomicOp::Store).then_some(ty);
        Ok(self.builder.emit(ir::Op::Atomic(op), &operands, result.as_slice()))
    }

    /// Whether it stands for an atomic function of OpenCL C 1.x. Those hold for the whole device,
    /// but LLVM's translator gives them the scope of a work-group. From 2.0 on, what tells them from
    /// an atomic that means that scope is their pointer, which is never generic.
    fn is_legacy(&mut self, pointer: Id, ordering: [Value; 2]) -> Result<bool> {
        let [order, scope] = ordering.map(|it| self.builder.function.constant_bits(it));
        let is_named = !matches!(
            self.get(pointer)?.ty.kind,
            Kind::Pointer { space: AddressSpace::Generic, .. }
        );
        let looks_so = is_named
            && order == Some(MemoryOrder::Relaxed as u64)
            && scope == Some(MemoryScope::WorkGroup as u64);
        Ok(match self.reader.index.language {
            Some((SourceLanguage::OpenCL_C, ..VERSION_2_0)) => true,
            Some((SourceLanguage::OpenCL_C | SourceLanguage::CPP_for_OpenCL, _)) => looks_so,
            _ => false,
        })
    }

    pub(super) fn barrier(&mut self, inst: Instruction) -> Result<()> {
        let is_hip = self.reader.is_hip;
        let all_memory = self.word((FenceFlags::LOCAL | FenceFlags::GLOBAL).bits());
        if inst.op == Op::MemoryBarrier {
            let [scope, semantics] = inst.first()?;
            let mut operands = [self.flags(semantics)?, self.order(semantics)?, self.scope(scope)?];
            if is_hip {
                let flags = self.builder.function.constant_bits(operands[0]).unwrap_or(0);
                if flags as u32 & FenceFlags::GLOBAL.bits() != 0 {
                    operands[2] = self.word(MemoryScope::Device as u32);
                }
                operands[0] = all_memory;
            }
            self.builder.emit(ir::Op::Fence, &operands, &[]);
        } else {
            let [team, scope, semantics] = inst.first()?;
            let (team, mut operands) =
                (self.team(team)?, [self.flags(semantics)?, self.scope(scope)?]);
            if is_hip || is_sycl_reduction(&self.builder.function.symbol) {
                operands[0] = all_memory;
            }
            self.builder.emit(ir::Op::Barrier(team), &operands, &[]);
        }
        Ok(())
    }

    pub(super) fn team(&self, scope: Id) -> Result<Team> {
        match Scope::from_u32(self.reader.number(scope)? as u32) {
            Some(Scope::Workgroup) => Ok(Team::WorkGroup),
            Some(Scope::Subgroup) => Ok(Team::SubGroup),
            _ => bail!("its execution scope must be Workgroup or Subgroup"),
        }
    }

    pub(super) fn scope(&mut self, scope: Id) -> Result<Value> {
        let rules =
            SCOPES.map(|(from, to)| Rule { mask: !0, bits: from as u32, meaning: to as u32 });
        self.decode(scope, &rules, MemoryScope::AllDevices as u32)
    }

    fn order(&mut self, semantics: Id) -> Result<Value> {
        let rules =
            ORDERS.map(|(bit, to)| Rule { mask: bit.bits(), bits: bit.bits(), meaning: to as u32 });
        self.decode(semantics, &rules, MemoryOrder::Relaxed as u32)
    }

    pub(super) fn flags(&mut self, semantics: Id) -> Result<Value> {
        let mask = MEMORIES.iter().map(|it| it.0.bits()).sum();
        let rule = |meaning: u32| {
            let named = MEMORIES.iter().filter(|it| it.1.bits() & meaning != 0);
            Rule { mask, bits: named.map(|it| it.0.bits()).sum(), meaning }
        };
        self.decode(semantics, &Vec::from_iter((1..=FenceFlags::all().bits()).map(rule)), 0)
    }

    /// The meaning under the last rule that fits, which is a constant if the operand is.
    fn decode(&mut self, operand: Id, rules: &[Rule], default: u32) -> Result<Value> {
        let operand = self.get(operand)?.single()?;
        let operand = self.resized(operand, Sign::Unsigned, ScalarType::I32)?;
        if let Some(known) = self.builder.function.constant_bits(operand) {
            let rule = rules.iter().rfind(|rule| known as u32 & rule.mask == rule.bits);
            return Ok(self.word(rule.map_or(default, |rule| rule.meaning)));
        }
        let mut value = self.word(default);
        for &Rule { mask, bits, meaning } in rules {
            let [mask, meaning] = [mask, meaning].map(|it| self.word(it));
            let relevant = self.builder.int(IntOp::And, &[operand, mask]);
            let fits = self.equals(relevant, bits.into());
            value = self.builder.select(fits, meaning, value);
        }
        Ok(value)
    }
}
