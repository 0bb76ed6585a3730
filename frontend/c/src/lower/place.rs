//! Lowers places to addresses, and reads, writes and initialises them.

use refcl_builtins::op::IntOp;
use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::{self as ir, Access, Op, Value, ValueDef, Values};
use refcl_library::Bound;
use smallvec::{SmallVec, smallvec};

use super::{Lowering, representation};
use crate::sema::tree::{Components, Expr, ExprKind, Initializer, LocalId, Place};
use crate::sema::types::{Kind, Type};
use crate::source::Location;

/// A place whose address has been computed.
#[derive(Clone)]
pub(super) struct Memory {
    pub pointer: Value,
    pub ty: Type,
    pub align: u32,
    /// Which components of the vector at `pointer` are meant, and how many it has.
    swizzle: Option<(Components, u8)>,
    /// What to assert before an access, which merely taking the address does not need.
    bounds: Vec<Bound>,
    location: Location,
}

impl Memory {
    pub fn new(pointer: Value, ty: Type, align: u32, location: Location) -> Self {
        Self { pointer, ty, align, swizzle: None, bounds: Vec::new(), location }
    }

    /// The neighbouring components that one access can cover: the first of each run, or None for
    /// the padding of a 3-component vector, and its length.
    fn runs(&self) -> SmallVec<[(Option<u8>, u8); 4]> {
        match &self.swizzle {
            None => smallvec![(Some(0), representation(self.ty).1)],
            Some((components, count)) => components
                .chunk_by(|&a, &b| a + 1 == b && b < *count)
                .flat_map(|run| run.chunks(if matches!(run.len(), 8 | 16) { run.len() } else { 4 }))
                .map(|run| ((run[0] < *count).then_some(run[0]), run.len() as u8))
                .collect(),
        }
    }
}

/// The alignment of an address this many bytes, or any multiple of them, past an aligned one.
fn align_at(align: u32, offset: u64) -> u32 {
    1 << (u64::from(align) | offset).trailing_zeros()
}

impl Lowering<'_, '_> {
    /// Finds a place, or the memory that holds a record's value.
    pub(super) fn locate(&mut self, expr: &Expr) -> Memory {
        // An attribute that raises the alignment cannot hold for every element of an array.
        let natural = self.types.align(expr.ty).min(self.types.align(expr.ty.unqualified()));
        let at = |pointer| Memory::new(pointer, expr.ty, natural, expr.location);
        let place = match &expr.kind {
            ExprKind::Place(place) => place,
            ExprKind::Load(place) => return self.locate(place),
            _ => return Memory { align: 1, ..at(self.value(expr)) },
        };
        match place {
            Place::Local(local) => at(self.locals[*local].1.pointer),
            Place::Global(global) => at(self.address(ValueDef::GlobalAddress(*global))),
            Place::Temporary(local, initializer) => {
                self.declare(*local, Some(initializer));
                at(self.locals[*local].1.pointer)
            }
            Place::Dereference(pointer) => match self.array_element(pointer) {
                Some(Memory { pointer, ty, align, bounds, .. }) => {
                    // A cast promises the alignment of the new type, whatever it started from.
                    let component = ty.as_vector().map(|(element, _)| Type::scalar(element));
                    let parts = [Some(ty), self.types.element(ty), component];
                    let is_part = parts.into_iter().flatten().any(|it| it.kind == expr.ty.kind);
                    let align = if is_part { align.min(natural) } else { natural };
                    Memory { align, bounds, ..at(pointer) }
                }
                None => at(self.value(pointer)),
            },
            Place::Member(record, index) => {
                let offset =
                    self.types.body(record.ty).map_or(0, |body| body.fields[*index].offset);
                let Memory { pointer, align, bounds, .. } = self.locate(record);
                self.at(expr.location);
                let align = align_at(align, offset).min(natural);
                Memory { align, bounds, ..at(self.offset(pointer, offset)) }
            }
            Place::Components(vector, components) => {
                let swizzle = Some((components.clone(), representation(vector.ty).1));
                let Memory { pointer, align, bounds, .. } = self.locate(vector);
                let align = align.min(representation(expr.ty).0.bytes() as u32);
                Memory { align, bounds, swizzle, ..at(pointer) }
            }
        }
    }

    /// Follows a pointer that is made on the spot from a place, as `s.array[i]` is, so that the
    /// place's alignment and length are not forgotten.
    fn array_element(&mut self, pointer: &Expr) -> Option<Memory> {
        let (operands, scale) = match &pointer.kind {
            ExprKind::AddressOf(place) => return Some(self.locate(place)),
            ExprKind::PointerAdd(operands, scale) => (operands, *scale),
            _ => return None,
        };
        let [base, index] = &**operands;
        let ExprKind::AddressOf(array) = &base.kind else { return None };
        let mut memory = self.locate(array);
        let index = self.value(index);
        self.at(pointer.location);
        memory.pointer = self.builder.pointer_add(memory.pointer, index, scale);
        memory.align = align_at(memory.align, scale);
        let steps_by_element = (self.types.element(array.ty).zip(self.types.pointee(base.ty)))
            .is_some_and(|(element, pointee)| element.kind == pointee.kind);
        if steps_by_element {
            memory.bounds.extend(self.bound(array, index));
        } else if array.ty.as_vector().is_none() || self.types.pointee(base.ty) == Some(array.ty) {
            // `(&s.array[n])[-1]` leaves the element that it starts from, which need not exist.
            memory.bounds.clear();
        }
        Some(memory)
    }

    fn bound(&self, array: &Expr, index: Value) -> Option<Bound> {
        let Kind::Array(_, Some(length)) = array.ty.kind else { return None };
        let (record, position) = match &array.kind {
            ExprKind::Place(Place::Member(record, position)) => (record, position),
            ExprKind::Place(Place::Dereference(_)) => {
                return Some(Bound { member: None, length, index });
            }
            _ => return None,
        };
        let fields = &self.types.body(record.ty)?.fields;
        // C programs use a last member of length 0 or 1 as an array of any length.
        let is_last = position + 1 == fields.len() || self.types.is_union(record.ty);
        let member = fields[*position].name.clone()?;
        (length > 1 || !is_last).then_some(Bound { member: Some(member), length, index })
    }

    /// Readies a memory for its first access.
    pub(super) fn locate_for_access(&mut self, expr: &Expr) -> Memory {
        let mut memory = self.locate(expr);
        self.at(memory.location);
        for bound in std::mem::take(&mut memory.bounds) {
            self.marks.assert_within(&mut self.builder, &bound);
        }
        memory
    }

    fn access(&mut self, memory: &Memory, first: u8, count: u8) -> (Access, Value) {
        let element = match representation(memory.ty).0 {
            ir::Type::BOOL => ScalarType::I8.into(),
            element => element,
        };
        let volatile = memory.ty.qualifiers.is_volatile;
        let pointer = self.offset(memory.pointer, u64::from(first) * element.bytes() as u64);
        (Access { element, count, align: memory.align, volatile }, pointer)
    }

    pub(super) fn load(&mut self, memory: &Memory) -> Values {
        if memory.ty.is_aggregate() {
            return smallvec![memory.pointer];
        }
        self.at(memory.location);
        let element = representation(memory.ty).0;
        let mut values = Values::new();
        for (first, count) in memory.runs() {
            match first {
                Some(first) => {
                    let (access, pointer) = self.access(memory, first, count);
                    values.extend(self.builder.load(access, pointer));
                }
                None => values.push(self.undefined(element)),
            }
        }
        if element == ir::Type::BOOL {
            let zero = self.builder.constant(ScalarType::I8, 0);
            values[0] = self.builder.int(IntOp::Ne, &[values[0], zero]);
        }
        values
    }

    pub(super) fn store(&mut self, memory: &Memory, values: &[Value]) {
        self.at(memory.location);
        if memory.ty.is_aggregate() {
            let copy = Op::Copy { size: self.size(memory.ty), align: memory.align };
            if self.size(memory.ty) > 0 {
                self.builder.emit(copy, &[memory.pointer, values[0]], &[]);
            }
            return;
        }
        let byte = (memory.ty.kind == Type::BOOL.kind)
            .then(|| [self.builder.resize(values[0], Sign::Unsigned, ScalarType::I8)]);
        let mut values = byte.as_ref().map_or(values, |byte| byte);
        for (first, count) in memory.runs() {
            let (run, rest) = values.split_at(count.into());
            if let Some(first) = first {
                let (access, pointer) = self.access(memory, first, count);
                self.builder.store(access, pointer, run);
            }
            values = rest;
        }
    }

    /// Evaluates what is to be stored, and gives the alignment that a copy may assume of it.
    pub(super) fn source(&mut self, value: &Expr) -> (Values, u32) {
        if value.ty.is_aggregate() {
            let memory = self.locate_for_access(value);
            (smallvec![memory.pointer], memory.align)
        } else {
            (self.values(value), u32::MAX)
        }
    }

    pub(super) fn store_from(&mut self, mut memory: Memory, value: &Expr) {
        let (values, align) = self.source(value);
        memory.align = memory.align.min(align);
        self.store(&memory, &values);
    }

    pub(super) fn declare(&mut self, local: LocalId, initializer: Option<&Initializer>) {
        let (slot, Memory { pointer, ty, align, location, .. }) = self.locals[local];
        self.at(location);
        self.builder.emit(Op::Declare(slot), &[], &[]);
        let Some(Initializer { items, has_gaps }) = initializer else { return };
        let size = self.size(ty);
        if *has_gaps && size > 0 {
            self.builder.emit(Op::Clear { size, align }, &[pointer], &[]);
        }
        for (offset, value) in items {
            let location = if ty.is_array() { value.location } else { location };
            let align = align_at(align, *offset).min(self.types.align(value.ty));
            let mut item = value.ty;
            item.qualifiers.is_volatile = ty.qualifiers.is_volatile;
            let pointer = self.offset(pointer, *offset);
            self.store_from(Memory::new(pointer, item, align, location), value);
        }
    }
}
