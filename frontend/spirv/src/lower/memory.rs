//! Loads, stores and copies.

use refcl_builtins::op::IntOp;
use refcl_builtins::types::{AddressSpace, ScalarType, Sign};
use refcl_ir::{self as ir, Access, Linkage, Value, ValueDef, Values};
use smallvec::smallvec;
use spirv::{MemoryAccess, Op};

use super::{Body, Operand, Operation};
use crate::error::{Result, ensure};
use crate::types::{Kind, Type};
use crate::words::{Id, Instruction};

/// What an instruction's memory operands say.
#[derive(Clone, Copy)]
struct Manner {
    align: Option<u32>,
    is_volatile: bool,
}

impl Manner {
    /// Also gives the operands that follow.
    fn read(operands: &[u32]) -> Result<(Self, &[u32])> {
        let Some((&mask, mut rest)) = operands.split_first() else {
            return Ok((Self { align: None, is_volatile: false }, operands));
        };
        let mask = MemoryAccess::from_bits_retain(mask);
        let align = mask.contains(MemoryAccess::ALIGNED).then(|| rest.split_off_first()).flatten();
        let align = align.copied().filter(|&align| align != 0);
        ensure!(align.is_none_or(u32::is_power_of_two), "its alignment is no power of two");
        let plain = MemoryAccess::VOLATILE
            | MemoryAccess::ALIGNED
            | MemoryAccess::NONTEMPORAL
            | MemoryAccess::NON_PRIVATE_POINTER;
        let rest = rest.get(mask.difference(plain).bits().count_ones() as usize..).unwrap_or(&[]);
        Ok((Self { align, is_volatile: mask.contains(MemoryAccess::VOLATILE) }, rest))
    }
}

/// The alignment of an address this many bytes past an aligned one.
fn align_at(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}

/// How a leaf lies in memory: as how many of what. A `bool` is a byte, and an integer of an odd
/// width has only the bytes that it needs.
fn stored_form(leaf: &Type) -> Result<(ir::Type, u64)> {
    let byte = ScalarType::I8.into();
    Ok(match leaf.kind {
        Kind::Scalar { bits, .. } if leaf.is_odd() => (byte, bits.div_ceil(8).into()),
        _ if leaf.part_type() == ir::Type::BOOL => (byte, leaf.parts),
        _ => {
            ensure!(!leaf.is_odd(), "a vector of integers of an odd width cannot be in memory");
            (leaf.part_type(), leaf.parts)
        }
    })
}

impl Body<'_, '_> {
    pub(super) fn memory(&mut self, operation: &Operation) -> Result<Option<Values>> {
        Ok(Some(match operation.op {
            Op::Load => {
                let ([pointer], rest) = operation.split()?;
                let (pointer, (manner, _)) = (self.accessed(pointer)?, Manner::read(rest)?);
                let align = manner.align.unwrap_or(operation.ty.align);
                self.load(pointer, &operation.ty, align, manner.is_volatile)?
            }
            Op::Variable => {
                let (([_], initializer), ty) =
                    (operation.split()?, self.reader.pointee(&operation.ty)?);
                let address = self.variable(operation.id, &ty)?;
                self.declare(address);
                if let Some(&value) = initializer.first() {
                    let value = self.get(value)?;
                    self.store(address, &value, ty.align, false)?;
                }
                smallvec![address]
            }
            _ => return Ok(None),
        }))
    }

    /// A pointer that is about to be followed.
    pub(super) fn accessed(&mut self, id: Id) -> Result<Value> {
        for bound in self.paths.get(&id).iter().flat_map(|path| &path.bounds) {
            self.reader.target.marks.assert_within(&mut self.builder, bound);
        }
        self.single(id, ir::Type::Pointer)
    }

    /// Makes a variable's contents undefined.
    fn declare(&mut self, address: Value) {
        if let ValueDef::SlotAddress(slot) = self.builder.function.values[address].def {
            self.builder.emit(ir::Op::Declare(slot), &[], &[]);
        }
    }

    pub(super) fn start_lifetime(&mut self, inst: Instruction) -> Result<()> {
        let [pointer, size] = inst.first()?;
        let address = self.single(pointer, ir::Type::Pointer)?;
        let function = &self.builder.function;
        if let ValueDef::SlotAddress(slot) = function.values[address].def
            && (size == 0 || u64::from(size) >= function.slots[slot].size)
        {
            self.declare(address);
        }
        Ok(())
    }

    /// The accesses that cover a leaf, each with its address.
    fn accesses(
        &mut self,
        pointer: Value,
        (offset, leaf): (u64, &Type),
        align: u32,
        volatile: bool,
    ) -> Result<Vec<(Access, Value)>> {
        let (element, count) = stored_form(leaf)?;
        let (mut accesses, mut done) = (Vec::new(), 0);
        while done < count {
            let run = [16, 8, 4, 3, 2].into_iter().find(|&run| run <= count - done).unwrap_or(1);
            let offset = offset + done * element.bytes() as u64;
            let access =
                Access { element, count: run as u8, align: align_at(align, offset), volatile };
            accesses.push((access, self.offset(pointer, offset)));
            done += run;
        }
        Ok(accesses)
    }

    pub(super) fn load(
        &mut self,
        pointer: Value,
        ty: &Type,
        align: u32,
        volatile: bool,
    ) -> Result<Values> {
        let mut parts = Values::new();
        for (offset, leaf) in ty.leaves()? {
            let accesses = self.accesses(pointer, (offset, leaf), align, volatile)?.into_iter();
            let loaded: Values = accesses.flat_map(|(it, at)| self.builder.load(it, at)).collect();
            if leaf.is_odd() {
                let joined = self.joined(&loaded, 8);
                parts.push(self.narrowed(joined, leaf)?);
            } else if leaf.part_type() == ir::Type::BOOL {
                parts.extend(loaded.into_iter().map(|byte| self.is_nonzero(byte)));
            } else {
                parts.extend(loaded);
            }
        }
        Ok(parts)
    }

    pub(super) fn store_instruction(&mut self, inst: Instruction) -> Result<()> {
        let ([pointer, value], rest) = inst.split()?;
        let (value, (manner, _)) = (self.get(value)?, Manner::read(rest)?);
        let pointer = self.accessed(pointer)?;
        self.store(pointer, &value, manner.align.unwrap_or(value.ty.align), manner.is_volatile)
    }

    pub(super) fn store(
        &mut self,
        pointer: Value,
        value: &Operand,
        align: u32,
        volatile: bool,
    ) -> Result<()> {
        let mut rest = &value.parts[..];
        for (offset, leaf) in value.ty.leaves()? {
            let parts =
                rest.split_off(..leaf.parts as usize).expect("an operand has all its parts");
            let (element, count) = stored_form(leaf)?;
            let stored: Values = if leaf.is_odd() {
                (0..count as u32).map(|at| self.field(parts[0], at * 8, ScalarType::I8)).collect()
            } else if leaf.part_type() == ir::Type::BOOL {
                let to_byte = |&it| self.builder.resize(it, Sign::Unsigned, element.storage());
                parts.iter().map(to_byte).collect()
            } else {
                parts.into()
            };
            let mut stored = &stored[..];
            for (access, address) in self.accesses(pointer, (offset, leaf), align, volatile)? {
                let run = stored.split_off(..access.count.into()).expect("the accesses cover it");
                self.builder.store(access, address, run);
            }
        }
        Ok(())
    }

    pub(super) fn copy_instruction(&mut self, inst: Instruction) -> Result<()> {
        let ([to, from], mut rest) = inst.split()?;
        let (size, natural) = if inst.op == Op::CopyMemorySized {
            let size = rest.split_off_first().copied().unwrap_or_default();
            (self.index(size, Sign::Unsigned)?, 1)
        } else {
            let pointer = self.get(to)?.ty;
            let ty = self.reader.pointee(&pointer)?;
            (self.builder.constant(ScalarType::I64, ty.size), ty.align)
        };
        // The first speaks for the source too, if there is no second.
        let (of_target, rest) = Manner::read(rest)?;
        let align = of_target.align.unwrap_or(natural);
        let align = Manner::read(rest)?.0.align.map_or(align, |of_source| of_source.min(align));
        let pointers = [self.accessed(to)?, self.accessed(from)?];
        match self.builder.function.constant_bits(size) {
            Some(size) => self.copy(pointers, size, align),
            None => self.copy_in_loop(pointers, size),
        }
        Ok(())
    }

    pub(super) fn copy(&mut self, [to, from]: [Value; 2], size: u64, align: u32) {
        // SPIR-V has no `memset`, so compilers copy from a constant that is all zeros.
        let is_zero = match self.builder.function.values[from].def {
            ValueDef::GlobalAddress(global) => {
                let global = &self.reader.module.globals[global];
                (global.space, global.linkage) == (AddressSpace::Constant, Linkage::Internal)
                    && global.contents.is_empty()
                    && global.relocations.is_empty()
                    && size <= global.size
            }
            _ => false,
        };
        match size {
            0 => {}
            _ if is_zero => _ = self.builder.emit(ir::Op::Clear { size, align }, &[to], &[]),
            _ => _ = self.builder.emit(ir::Op::Copy { size, align }, &[to, from], &[]),
        }
    }

    fn copy_in_loop(&mut self, pointers: [Value; 2], size: Value) {
        let builder = &mut self.builder;
        let [zero, one] = [0, 1].map(|bits| builder.constant(ScalarType::I64, bits));
        let [header, body, done] = [(); 3].map(|()| builder.new_block());
        let index = builder.function.add_block_param(header, ir::Type::I64);
        builder.jump(header, &[zero]);

        builder.block = header;
        let remains = builder.int(IntOp::Lt(Sign::Unsigned), &[index, size]);
        builder.branch(remains, body, done);

        builder.block = body;
        let bytes = pointers.map(|pointer| builder.pointer_add(pointer, index, 1));
        builder.emit(ir::Op::Copy { size: 1, align: 1 }, &bytes, &[]);
        let next = builder.int(IntOp::Add, &[index, one]);
        builder.jump(header, &[next]);

        builder.block = done;
    }
}
