//! Sizes, alignments and the offsets of members.

use std::sync::Arc;

use refcl_builtins::types::Arithmetic;

use super::{Field, Kind, RecordBody, Type, Types};

/// No type is larger, so sums and small multiples of sizes cannot overflow.
pub(crate) const MAX_OBJECT_SIZE: u64 = 1 << 48;

impl Types {
    /// None for an incomplete type.
    pub fn size(&self, ty: Type) -> Option<u64> {
        match ty.kind {
            Kind::Void | Kind::Function(_) | Kind::Block(_) => None,
            Kind::Enqueue(ty) => Some(8 * u64::from(ty.words())),
            Kind::Error => Some(1),
            Kind::Numbers(element, count) => {
                Some(element.scalar_type().bytes() as u64 * u64::from(count).next_power_of_two())
            }
            Kind::Atomic(element) => Some(element.scalar_type().bytes() as u64),
            Kind::Pointer(_) | Kind::Event | Kind::Pipe(..) | Kind::ReserveId => Some(8),
            Kind::Image(_) | Kind::Sampler | Kind::AtomicFlag => Some(4),
            Kind::Array(element, length) => {
                Some(self.size(self.interned[element])?.saturating_mul(length?))
            }
            Kind::Record(_) => self.body(ty).map(|body| body.size),
        }
    }

    pub fn align(&self, ty: Type) -> u32 {
        ty.align.unwrap_or_else(|| match ty.kind {
            Kind::Array(element, _) => self.align(self.interned[element]),
            Kind::Record(_) => self.body(ty).map_or(1, |body| body.align),
            Kind::Enqueue(_) => 8,
            _ => self.size(ty).map_or(1, |size| size as u32),
        })
    }
}

/// What attributes ask of a member's or a record's alignment.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    pub packed: bool,
    pub aligned: Option<u32>,
    /// The greatest alignment that `#pragma pack` leaves to a record's members.
    pub member_limit: Option<u32>,
}

/// Lays out a record's members in the order that they are added.
pub(crate) struct RecordBuilder {
    is_union: bool,
    placement: Placement,
    body: RecordBody,
}

impl RecordBuilder {
    pub fn new(is_union: bool, placement: Placement) -> Self {
        let body = RecordBody { align: placement.aligned.unwrap_or(1), ..RecordBody::default() };
        Self { is_union, placement, body }
    }

    /// Gives a name that the record now has twice, if there is one.
    pub fn add(
        &mut self,
        types: &Types,
        name: Option<Arc<str>>,
        ty: Type,
        placement: Placement,
    ) -> Option<Arc<str>> {
        let body = &mut self.body;
        let natural = if self.placement.packed || placement.packed { 1 } else { types.align(ty) };
        let wanted = natural.max(placement.aligned.unwrap_or(1));
        let align = wanted.min(self.placement.member_limit.unwrap_or(wanted));
        let offset = if self.is_union { 0 } else { body.size.next_multiple_of(align.into()) };
        // Stopping just past the limit leaves the record too large, and the sums in range.
        let end = (offset + types.size(ty).unwrap_or(0)).min(MAX_OBJECT_SIZE + 1);
        body.size = body.size.max(end);
        body.align = body.align.max(align);
        let inner = types.body(types.innermost(ty));
        body.has_const_member |=
            ty.qualifiers.is_const || inner.is_some_and(|inner| inner.has_const_member);
        body.has_address_sized_member |= inner.is_some_and(|inner| inner.has_address_sized_member);
        body.has_half_member |= types.innermost(ty).as_scalar() == Some(Arithmetic::Half)
            || inner.is_some_and(|inner| inner.has_half_member);
        body.depth = body.depth.max(types.depth(ty));

        let names: Vec<_> = match (&name, types.body(ty)) {
            (None, Some(inner)) => inner.field_named.keys().cloned().collect(),
            _ => name.iter().cloned().collect(),
        };
        let index = body.fields.len();
        body.fields.push(Field { name, ty, offset });
        names
            .into_iter()
            .filter(|name| body.field_named.insert(name.clone(), index).is_some())
            .min()
    }

    /// A type does not say this, since `size_t` is only another name for `ulong`.
    pub fn note_address_sized_member(&mut self) {
        self.body.has_address_sized_member = true;
    }

    pub fn finish(mut self) -> RecordBody {
        self.body.size = self.body.size.next_multiple_of(self.body.align.into());
        self.body
    }
}
