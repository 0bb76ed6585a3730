//! The table of builtins. A row is a prototype that is generic over one type `T`, and belongs to
//! a family that says which types `T` stands for and which dialects have it.

mod atomic;
mod clang;
mod clock;
mod collective;
mod conversion;
mod enqueue;
mod image;
mod memory;
mod numeric;
mod pipe;

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::shape::{Binding, Element, Pointee, Shape, Width};
use crate::{Builtin, CType, Overload};
use refcl_builtins::bounds::Grade;
use refcl_builtins::capability::{Capability, Dialect, Version};
use refcl_builtins::types::Arithmetic::*;
use refcl_builtins::types::{AddressSpace, Arithmetic, Rounding, Sign};

pub(super) const INTEGERS: &[Arithmetic] = &[Char, UChar, Short, UShort, Int, UInt, Long, ULong];
const SIGNED: &[Arithmetic] = &[Char, Short, Int, Long];
const UNSIGNED: &[Arithmetic] = &[UChar, UShort, UInt, ULong];
const BY_SIGN: [(Sign, &[Arithmetic]); 2] = [(Sign::Signed, SIGNED), (Sign::Unsigned, UNSIGNED)];
const FLOATS: &[Arithmetic] = &[Float, Double, Half];
const NUMBERS: &[Arithmetic] =
    &[Char, UChar, Short, UShort, Int, UInt, Long, ULong, Float, Double, Half];

const SCALAR: &[u8] = &[1];
pub(super) const VECTORS: &[u8] = &[2, 3, 4, 8, 16];
const ALL_WIDTHS: &[u8] = &[1, 2, 3, 4, 8, 16];
/// Each width as it is spelled in a name.
const WIDTH_SUFFIXES: [(u8, &str); 6] =
    [(1, ""), (2, "2"), (3, "3"), (4, "4"), (8, "8"), (16, "16")];
const ROUNDING_SUFFIXES: [(Option<Rounding>, &str); 5] = [
    (None, ""),
    (Some(Rounding::NearestEven), "_rte"),
    (Some(Rounding::TowardZero), "_rtz"),
    (Some(Rounding::TowardPositive), "_rtp"),
    (Some(Rounding::TowardNegative), "_rtn"),
];

const T: Shape = Shape::Numbers(Element::OfT, Width::OfT);
/// One component of a `T`.
const SCALAR_T: Shape = Shape::Numbers(Element::OfT, Width::Fixed(1));
const SIGNED_T: Shape = Shape::Numbers(Element::Signed, Width::OfT);
const UNSIGNED_T: Shape = Shape::Numbers(Element::Unsigned, Width::OfT);
const VOID: Shape = Shape::Void;
const BOOL: Shape = vector(Bool, 1);
const INT: Shape = vector(Int, 1);
const UINT: Shape = vector(UInt, 1);
const SIZE_T: Shape = vector(ULong, 1);

const WRITABLE: &[AddressSpace] =
    &[AddressSpace::Global, AddressSpace::Local, AddressSpace::Private, AddressSpace::Generic];

const fn vector(element: Arithmetic, count: u8) -> Shape {
    Shape::Numbers(Element::Fixed(element), Width::Fixed(count))
}

/// As many components of this type as `T` has.
const fn as_wide_as_t(element: Arithmetic) -> Shape {
    Shape::Numbers(Element::Fixed(element), Width::OfT)
}

const fn pointer(spaces: &'static [AddressSpace], pointee: Pointee) -> Shape {
    Shape::Pointer { pointee, spaces, is_const: false }
}

const fn const_pointer(spaces: &'static [AddressSpace], pointee: Pointee) -> Shape {
    Shape::Pointer { pointee, spaces, is_const: true }
}

const TO_T: Pointee = Pointee::Numbers(Element::OfT, Width::OfT);

/// The capability without which a dialect has no values of this type.
fn needed_for(element: Arithmetic) -> Option<Capability> {
    match element {
        Half => Some(Capability::Fp16),
        Double => Some(Capability::Fp64),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Scope {
    elements: &'static [Arithmetic],
    widths: &'static [u8],
    since: Version,
    needs: Option<Capability>,
}

pub(super) struct Row {
    scope: Scope,
    builtin: Builtin,
    result: Shape,
    pub parameters: Box<[Shape]>,
}

impl Row {
    pub fn takes(&self, count: usize) -> bool {
        match self.parameters.split_last() {
            Some((Shape::Rest, named)) => count >= named.len(),
            _ => count == self.parameters.len(),
        }
    }

    pub fn parameter(&self, index: usize) -> Shape {
        self.parameters.get(index).copied().unwrap_or(Shape::Rest)
    }
}

/// A row with `T` chosen.
#[derive(Clone, Copy)]
pub(super) struct Instance {
    pub row: &'static Row,
    pub binding: Binding,
}

impl Instance {
    pub fn overload(self, arguments: &[CType]) -> Overload {
        let Self { row, binding } = self;
        let parameter = |(index, argument)| binding.apply(row.parameter(index), Some(argument));
        Overload {
            builtin: row.builtin,
            grade: Grade::Full,
            parameters: arguments.iter().enumerate().map(parameter).collect(),
            result: binding.apply(row.result, arguments.first()),
        }
    }

    pub fn example(self) -> Overload {
        let example = |&shape| self.binding.apply(shape, None);
        self.overload(&self.row.parameters.iter().map(example).collect::<Vec<_>>())
    }
}

#[derive(Default)]
struct Table(FxHashMap<Cow<'static, str>, Vec<Row>>);

impl Table {
    /// Rows whose `T` has any of these elements and widths.
    fn family(&mut self, elements: &'static [Arithmetic], widths: &'static [u8]) -> Family<'_> {
        Family { table: self, scope: Scope { elements, widths, since: Version::V1_0, needs: None } }
    }

    /// Rows that have no `T`.
    fn plain(&mut self) -> Family<'_> {
        self.family(&[Int], SCALAR)
    }
}

struct Family<'a> {
    table: &'a mut Table,
    scope: Scope,
}

impl Family<'_> {
    /// For what needs a newer version's types or constants. Other newer functions, such as `ctz`,
    /// exist in every version, as kernels for some drivers use them without `-cl-std`.
    fn since(mut self, version: Version) -> Self {
        self.scope.since = version;
        self
    }

    fn needs(mut self, capability: impl Into<Option<Capability>>) -> Self {
        self.scope.needs = capability.into();
        self
    }

    fn add(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        builtin: Builtin,
        result: Shape,
        parameters: &[Shape],
    ) {
        let row = Row { scope: self.scope, builtin, result, parameters: parameters.into() };
        self.table.0.entry(name.into()).or_insert_with(|| Vec::with_capacity(1)).push(row);
    }
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    atomic::declare(&mut table);
    clang::declare(&mut table);
    clock::declare(&mut table);
    collective::declare(&mut table);
    conversion::declare(&mut table);
    enqueue::declare(&mut table);
    image::declare(&mut table);
    memory::declare(&mut table);
    numeric::declare(&mut table);
    pipe::declare(&mut table);
    table
});

fn has(dialect: Dialect, capability: Option<Capability>) -> bool {
    capability.is_none_or(|capability| dialect.capabilities.has(capability))
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    TABLE.0.keys().map(|name| &**name)
}

pub(super) fn rows(name: &str, dialect: Dialect) -> impl Iterator<Item = &'static Row> + use<> {
    let rows = TABLE.0.get(name).into_iter().flatten();
    rows.filter(move |row| dialect.version >= row.scope.since && has(dialect, row.scope.needs))
}

pub(super) fn instances(name: &str, dialect: Dialect) -> impl Iterator<Item = Instance> + use<> {
    rows(name, dialect).flat_map(move |row| {
        let Scope { elements, widths, .. } = row.scope;
        let elements = elements.iter().filter(move |&&element| has(dialect, needed_for(element)));
        elements.flat_map(move |&element| {
            widths.iter().map(move |&count| Instance { row, binding: Binding { element, count } })
        })
    })
}
