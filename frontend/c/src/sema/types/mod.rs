//! The types of OpenCL C. A [`Type`] is a small value; what it refers to lives in [`Types`].

mod layout;
mod spelling;

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use refcl_builtins::types::{AddressSpace, Arithmetic, Permission};
use refcl_library::{EnqueueType, ImageType};
use rustc_hash::FxHashMap;

pub(crate) use layout::{MAX_OBJECT_SIZE, Placement, RecordBuilder};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TypeId(u32);
entity_impl!(TypeId, "type");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RecordId(u32);
entity_impl!(RecordId, "record");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SignatureId(u32);
entity_impl!(SignatureId, "signature");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Type {
    pub kind: Kind,
    /// An array's qualifiers are also those of its elements.
    pub qualifiers: Qualifiers,
    /// What an `aligned` attribute put in place of the natural alignment.
    pub align: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// The type of anything already reported. It fits everywhere, so no error follows from it.
    Error,
    Void,
    /// A scalar when the count is 1, else a vector. An enumeration is its integer type.
    Numbers(Arithmetic, u8),
    /// The pointee always has an address space.
    Pointer(TypeId),
    Array(TypeId, Option<u64>),
    Record(RecordId),
    Function(SignatureId),
    Image(ImageType),
    Sampler,
    Event,
    /// Of packets of this type, which has no qualifiers.
    Pipe(TypeId, Permission),
    ReserveId,
    Enqueue(EnqueueType),
    /// It has no size, and exists only while the program is compiled.
    Block(SignatureId),
    Atomic(Arithmetic),
    AtomicFlag,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub space: Option<AddressSpace>,
}

impl Qualifiers {
    pub const NONE: Self =
        Self { is_const: false, is_volatile: false, is_restrict: false, space: None };

    /// The qualifiers of both, with this one's address space if it has any.
    pub fn union(self, other: Self) -> Self {
        Self {
            is_const: self.is_const || other.is_const,
            is_volatile: self.is_volatile || other.is_volatile,
            is_restrict: self.is_restrict || other.is_restrict,
            space: self.space.or(other.space),
        }
    }
}

impl Type {
    pub const ERROR: Self = Self::new(Kind::Error);
    pub const VOID: Self = Self::new(Kind::Void);
    pub const BOOL: Self = Self::scalar(Arithmetic::Bool);
    pub const CHAR: Self = Self::scalar(Arithmetic::Char);
    pub const INT: Self = Self::scalar(Arithmetic::Int);
    pub const LONG: Self = Self::scalar(Arithmetic::Long);
    pub const SIZE: Self = Self::scalar(Arithmetic::ULong);

    pub const fn new(kind: Kind) -> Self {
        Self { kind, qualifiers: Qualifiers::NONE, align: None }
    }

    pub const fn numbers(element: Arithmetic, count: u8) -> Self {
        Self::new(Kind::Numbers(element, count))
    }

    pub const fn scalar(element: Arithmetic) -> Self {
        Self::numbers(element, 1)
    }

    pub const fn unqualified(self) -> Self {
        Self::new(self.kind)
    }

    pub fn qualified(self, qualifiers: Qualifiers) -> Self {
        Self { qualifiers: self.qualifiers.union(qualifiers), ..self }
    }

    pub fn in_space(self, space: AddressSpace) -> Self {
        Self { qualifiers: Qualifiers { space: Some(space), ..self.qualifiers }, ..self }
    }

    pub fn space(self) -> AddressSpace {
        self.qualifiers.space.unwrap_or(AddressSpace::Private)
    }

    pub fn is_read_only(self) -> bool {
        self.qualifiers.is_const || self.space() == AddressSpace::Constant
    }

    pub fn as_numbers(self) -> Option<(Arithmetic, u8)> {
        match self.kind {
            Kind::Numbers(element, count) => Some((element, count)),
            _ => None,
        }
    }

    pub fn as_scalar(self) -> Option<Arithmetic> {
        self.as_numbers().and_then(|(element, count)| (count == 1).then_some(element))
    }

    pub fn as_vector(self) -> Option<(Arithmetic, u8)> {
        self.as_numbers().filter(|&(_, count)| count > 1)
    }

    pub fn is_integer(self) -> bool {
        self.as_scalar().is_some_and(|element| !element.is_float())
    }

    pub fn is_error(self) -> bool {
        self.kind == Kind::Error
    }

    pub fn is_void(self) -> bool {
        self.kind == Kind::Void
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind, Kind::Pointer(_))
    }

    pub fn is_array(self) -> bool {
        matches!(self.kind, Kind::Array(..))
    }

    pub fn is_record(self) -> bool {
        matches!(self.kind, Kind::Record(_))
    }

    pub fn is_aggregate(self) -> bool {
        self.is_array() || self.is_record()
    }
}

/// A struct or a union.
pub(crate) struct Record {
    pub is_union: bool,
    pub tag: Option<Arc<str>>,
    /// The first typedef name that it was given, for messages about a record with no tag.
    pub alias: Option<Arc<str>>,
    /// None until its definition ends.
    pub body: Option<RecordBody>,
}

#[derive(Default)]
pub(crate) struct RecordBody {
    pub fields: Vec<Field>,
    /// The field that has each name, or the anonymous field that holds it.
    pub field_named: FxHashMap<Arc<str>, usize>,
    pub size: u64,
    pub align: u32,
    /// Whether an error hid some of its members.
    pub is_damaged: bool,
    /// At any depth.
    pub has_const_member: bool,
    /// Whether a member, at any depth, is a `size_t` or one of its kin.
    pub has_address_sized_member: bool,
    /// At any depth.
    pub has_half_member: bool,
    depth: u32,
}

#[derive(Clone)]
pub(crate) struct Field {
    /// None for an anonymous struct or union.
    pub name: Option<Arc<str>>,
    pub ty: Type,
    pub offset: u64,
}

#[derive(Clone)]
pub(crate) struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
    /// Only `printf` may be, but a call to any other should not be reported as well.
    pub is_variadic: bool,
}

#[derive(Default)]
pub(crate) struct Types {
    interned: PrimaryMap<TypeId, Type>,
    ids: FxHashMap<Type, TypeId>,
    pub records: PrimaryMap<RecordId, Record>,
    pub signatures: PrimaryMap<SignatureId, Signature>,
}

impl Types {
    fn intern(&mut self, ty: Type) -> TypeId {
        *self.ids.entry(ty).or_insert_with(|| self.interned.push(ty))
    }

    pub fn pointer_to(&mut self, pointee: Type) -> Type {
        if pointee.is_error() {
            return Type::ERROR;
        }
        Type::new(Kind::Pointer(self.intern(pointee.in_space(pointee.space()))))
    }

    pub fn array_of(&mut self, element: Type, length: Option<u64>) -> Type {
        if element.is_error() {
            return Type::ERROR;
        }
        let bare = self.intern(Type { qualifiers: Qualifiers::NONE, ..element });
        Type::new(Kind::Array(bare, length)).qualified(element.qualifiers)
    }

    pub fn pipe_of(&mut self, packet: Type, permission: Permission) -> Type {
        Type::new(Kind::Pipe(self.intern(packet.unqualified()), permission))
    }

    pub fn packet(&self, pipe: Type) -> Option<Type> {
        match pipe.kind {
            Kind::Pipe(packet, _) => Some(self.interned[packet]),
            _ => None,
        }
    }

    pub fn pointee(&self, pointer: Type) -> Option<Type> {
        match pointer.kind {
            Kind::Pointer(pointee) => Some(self.interned[pointee]),
            _ => None,
        }
    }

    pub fn element(&self, array: Type) -> Option<Type> {
        match array.kind {
            Kind::Array(element, _) => Some(self.interned[element].qualified(array.qualifiers)),
            _ => None,
        }
    }

    /// What an array holds in its last dimension, or any other type itself.
    pub fn innermost(&self, ty: Type) -> Type {
        self.element(ty).map_or(ty, |element| self.innermost(element))
    }

    pub fn body(&self, ty: Type) -> Option<&RecordBody> {
        match ty.kind {
            Kind::Record(record) => self.records[record].body.as_ref(),
            _ => None,
        }
    }

    pub fn is_union(&self, ty: Type) -> bool {
        matches!(ty.kind, Kind::Record(record) if self.records[record].is_union)
    }

    /// How many pointers, arrays and records lie inside each other. A pointer's record counts as
    /// one, since no walk over a type follows it.
    pub fn depth(&self, ty: Type) -> u32 {
        let innermost = self.body(self.innermost(ty)).map_or(0, |body| body.depth);
        let inner = |&ty: &Type| self.pointee(ty).or_else(|| self.element(ty));
        innermost + std::iter::successors(Some(ty), inner).count() as u32
    }

    /// Whether two types are the same apart from their outermost qualifiers.
    pub fn compatible(&self, a: Type, b: Type) -> bool {
        match (a.kind, b.kind) {
            (Kind::Error, _) | (_, Kind::Error) => true,
            (Kind::Pointer(a), Kind::Pointer(b)) => {
                let (a, b) = (self.interned[a], self.interned[b]);
                a.qualifiers == b.qualifiers && self.compatible(a, b)
            }
            (Kind::Array(a, a_length), Kind::Array(b, b_length)) => {
                a_length.zip(b_length).is_none_or(|(a, b)| a == b)
                    && self.compatible(self.interned[a], self.interned[b])
            }
            (Kind::Function(a), Kind::Function(b)) | (Kind::Block(a), Kind::Block(b)) => {
                let (a, b) = (&self.signatures[a], &self.signatures[b]);
                self.compatible(a.result, b.result) && self.same_parameters(a, b)
            }
            (a, b) => a == b,
        }
    }

    pub fn same_parameters(&self, a: &Signature, b: &Signature) -> bool {
        a.parameters.len() == b.parameters.len()
            && a.parameters.iter().zip(&b.parameters).all(|(&a, &b)| self.compatible(a, b))
    }
}
