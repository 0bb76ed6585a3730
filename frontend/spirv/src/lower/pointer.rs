//! Variables' addresses, and arithmetic and casts on pointers.

use std::sync::Arc;

use refcl_builtins::op::IntOp;
use refcl_builtins::types::{AddressSpace, ScalarType, Sign};
use refcl_ir::{self as ir, Function, SlotData, Value, ValueDef, Values};
use refcl_library::{Bound, Overload};
use smallvec::smallvec;
use spirv::{BuiltIn, MemorySemantics, Op};

use super::{Body, Operand, Operation};
use crate::error::{Result, bail, ensure};
use crate::types::{Kind, Type};
use crate::words::Id;

/// An access checks this many of the indices that led to it, so that a long chain takes linear time.
const MAX_BOUNDS: usize = 8;

/// How a pointer was made from the members of something larger.
#[derive(Clone, Default)]
pub struct Path {
    /// What the pointer points to, if that is a part whose length counts.
    part: Option<Inside>,
    /// What to assert before an access, which merely taking the address does not need.
    pub bounds: Vec<Bound>,
}

#[derive(Clone)]
enum Inside {
    Struct(Arc<str>),
    Array,
}

impl Body<'_, '_> {
    pub(super) fn pointer(&mut self, operation: &Operation) -> Result<Option<Values>> {
        let value = match operation.op {
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(operation, false)?,
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(operation, true)?
            }
            Op::PtrCastToGeneric
            | Op::PtrCastToCrossWorkgroupALTERA
            | Op::CrossWorkgroupCastToPtrALTERA => self.first_pointer(operation)?,
            Op::GenericCastToPtr => {
                let (pointer, space) = (self.first_pointer(operation)?, space_of(&operation.ty)?);
                if self.follows_source {
                    let cast = Overload::of_cast(space);
                    self.reader.target.marks.call(&mut self.builder, &cast, &[smallvec![pointer]]);
                }
                pointer
            }
            Op::GenericCastToPtrExplicit => {
                let (pointer, space) = (self.first_pointer(operation)?, space_of(&operation.ty)?);
                let (is_inside, null) = (self.points_into(pointer, space), self.like(pointer, 0));
                self.builder.select(is_inside, pointer, null)
            }
            Op::GenericPtrMemSemantics => {
                let pointer = self.first_pointer(operation)?;
                let is_local = self.points_into(pointer, AddressSpace::Local);
                let local = self.word(MemorySemantics::WORKGROUP_MEMORY.bits());
                let global = self.word(MemorySemantics::CROSS_WORKGROUP_MEMORY.bits());
                self.builder.select(is_local, local, global)
            }
            Op::ConvertPtrToU => {
                let address = self.first_pointer(operation).map(|it| self.address_bits(it))?;
                self.narrowed(address, &operation.ty)?
            }
            Op::ConvertUToPtr => {
                let [address] = operation.first()?;
                let address = self.index(address, Sign::Unsigned)?;
                self.builder.emit_one(ir::Op::IntToPointer, &[address], ir::Type::Pointer)
            }
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.compare_pointers(operation)?,
            Op::SizeOf => {
                let pointer = self.get(operation.first::<1>()?[0])?;
                let size = self.reader.pointee(&pointer.ty)?.size;
                self.constant(operation.ty.part_type(), size)
            }
            _ => return Ok(None),
        };
        Ok(Some(smallvec![value]))
    }

    fn first_pointer(&mut self, operation: &Operation) -> Result<Value> {
        self.single(operation.first::<1>()?[0], ir::Type::Pointer)
    }

    fn points_into(&mut self, pointer: Value, space: AddressSpace) -> Value {
        self.builder.emit_one(ir::Op::PointsInto(space), &[pointer], ir::Type::BOOL)
    }

    pub(super) fn address_bits(&mut self, pointer: Value) -> Value {
        self.builder.emit_one(ir::Op::PointerToInt, &[pointer], ir::Type::I64)
    }

    fn compare_pointers(&mut self, operation: &Operation) -> Result<Value> {
        let [left, right] = operation.first()?;
        let pair = [self.single(left, ir::Type::Pointer)?, self.single(right, ir::Type::Pointer)?];
        let pair = pair.map(|pointer| self.address_bits(pointer));
        if operation.op != Op::PtrDiff {
            let op = if operation.op == Op::PtrEqual { IntOp::Eq } else { IntOp::Ne };
            return Ok(self.builder.int(op, &pair));
        }
        let ty = self.get(left)?.ty;
        let size = self.reader.pointee(&ty)?.size.max(1);
        let (bytes, size) = (self.builder.int(IntOp::Sub, &pair), self.like(pair[0], size));
        let elements = self.builder.int(IntOp::Div(Sign::Signed), &[bytes, size]);
        self.narrowed(elements, &operation.ty)
    }

    /// An integer operand, extended to 64 bits.
    pub(super) fn index(&mut self, id: Id, sign: Sign) -> Result<Value> {
        let operand = self.get(id)?;
        let (machine, bits) = operand.ty.numbers()?;
        ensure!(!machine.is_float(), "%{id} must be an integer");
        let value = operand.single()?;
        Ok(match self.builder.function.constant_bits(value) {
            Some(known) if sign == Sign::Signed => {
                let extended = (known << (64 - bits)) as i64 >> (64 - bits);
                self.builder.constant(ScalarType::I64, extended as u64)
            }
            Some(known) => self.builder.constant(ScalarType::I64, known),
            None => {
                let filled = self.filled(value, bits, sign);
                self.builder.resize(filled, sign, ScalarType::I64)
            }
        })
    }

    pub(super) fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.builder.constant(ScalarType::I64, bytes);
        self.builder.pointer_add(pointer, bytes, 1)
    }

    fn step(&mut self, pointer: Value, index: Value, scale: u64) -> Value {
        match self.builder.function.constant_bits(index) {
            Some(0) => pointer,
            _ => self.builder.pointer_add(pointer, index, scale),
        }
    }

    /// With `has_element`, the first index steps from the pointee to its neighbours.
    fn access_chain(&mut self, operation: &Operation, has_element: bool) -> Result<Value> {
        let ([base], mut indices) = operation.split()?;
        let mut path = self.paths.get(&base).cloned().unwrap_or_default();
        let base = self.get(base)?;
        let (mut ty, mut pointer) = (self.reader.pointee(&base.ty)?, base.single()?);
        if has_element && let Some(&element) = indices.split_off_first() {
            // In a valid module this is the base's own type. LLVM's translator leaves out the cast to
            // bytes in a variable's first value, as for `int *p = &array[1]`.
            if indices.is_empty() {
                ty = self.reader.pointee(&operation.ty)?;
            }
            let element = self.index(element, Sign::Signed)?;
            if self.builder.function.constant_bits(element) != Some(0) {
                pointer = self.step(pointer, element, ty.size);
                // `(&s.array[n])[-1]` leaves the element that it starts from, which need not exist.
                path = Path { part: Some(Inside::Array), bounds: Vec::new() };
            }
        }
        for &index in indices {
            let index = self.index(index, Sign::Signed)?;
            ty = match &ty.kind {
                Kind::Array { element, .. } | Kind::Vector { element, .. } => {
                    self.note_index(&mut path, &ty, index);
                    pointer = self.step(pointer, index, element.size);
                    element.clone()
                }
                _ => {
                    let Some(index) = self.builder.function.constant_bits(index) else {
                        bail!("the type %{} cannot be indexed by a variable", ty.id)
                    };
                    let member = ty.member(index)?;
                    path.part = self.bounded_member(&ty, index, &member.ty);
                    pointer = self.offset(pointer, member.offset);
                    member.ty
                }
            };
        }
        if self.follows_source {
            self.paths.insert(operation.id, path);
        }
        Ok(pointer)
    }

    fn bounded_member(&mut self, record: &Type, index: u64, member: &Type) -> Option<Inside> {
        let Kind::Array { length, .. } = member.kind else { return None };
        // C programs use a last member of length 0 or 1 as an array of any length.
        let is_open = length <= 1 && index + 1 == record.member_count();
        (self.follows_source && !is_open)
            .then(|| Inside::Struct(self.reader.member_name(record, index).into()))
    }

    fn note_index(&self, path: &mut Path, array: &Type, index: Value) {
        let member = match (path.part.replace(Inside::Array), &array.kind) {
            (Some(Inside::Struct(name)), Kind::Array { .. }) => Some(name),
            (Some(Inside::Array), Kind::Array { .. }) => None,
            _ => return,
        };
        if path.bounds.len() < MAX_BOUNDS {
            path.bounds.push(Bound { member, length: array.member_count(), index });
        }
    }

    /// Makes a variable in private memory, and gives its address.
    pub(super) fn variable(&mut self, id: Id, ty: &Type) -> Result<Value> {
        let align = self.reader.alignment(id, ty)?.max(ty.align);
        let variable = self.describe_local(id, ty);
        let slot = SlotData { size: ty.size, align, variable, inlined_at: None };
        let slot = self.builder.function.slots.push(slot);
        self.position.slots.insert(id, slot);
        Ok(self.builder.function.add_value(ir::Type::Pointer, ValueDef::SlotAddress(slot)))
    }

    /// The address of a variable from outside the function.
    pub(super) fn address_of(&mut self, variable: Id) -> Result<Value> {
        if let Some(&address) = self.addresses.get(&variable) {
            return Ok(address);
        }
        let address = match (self.reader.built_in(variable)?, self.reader.globals.get(&variable)) {
            _ if self.is_constant => self.constant(ir::Type::Pointer, 0),
            (Some(built_in), _) => self.built_in_variable(variable, built_in)?,
            (None, Some(&global)) => {
                self.builder.function.add_value(ir::Type::Pointer, ValueDef::GlobalAddress(global))
            }
            (None, None) => bail!("%{variable} is not a variable"),
        };
        self.addresses.insert(variable, address);
        Ok(address)
    }

    /// Fills a slot at the function's entry, since compilers read these through casts and indices.
    fn built_in_variable(&mut self, id: Id, built_in: BuiltIn) -> Result<Value> {
        let ty = self.reader.pointee(&self.reader.constant(id)?.ty)?;
        let entry_site = self.builder.function.blocks[Function::ENTRY].site;
        let block = std::mem::replace(&mut self.builder.block, Function::ENTRY);
        let site = std::mem::replace(&mut self.builder.site, entry_site);
        let (address, parts) = (self.variable(id, &ty)?, self.built_in_value(built_in, &ty)?);
        self.check_parts(&ty, &parts)?;
        self.store(address, &Operand { ty: ty.clone(), parts }, ty.align, false)?;
        (self.builder.block, self.builder.site) = (block, site);
        Ok(address)
    }
}

fn space_of(pointer: &Type) -> Result<AddressSpace> {
    let Kind::Pointer { space, .. } = pointer.kind else { bail!("it must give a pointer") };
    Ok(space)
}
