//! Turns an allocation's bounds into a range of indices, which the loops of [`refcl_simd::Transfer`] check as
//! they go.
//!
//! An offset is `base + index * scale`, so the indices that are in bounds form one range for all lanes. Those
//! that are aligned too are evenly spaced in it. This depends only on the allocation and the base, so each access
//! remembers its last route. A base that has moved by whole steps counts as a change of the index instead.

use refcl_builtins::types::{ScalarType, Sign};
use refcl_simd::{Addressing, LaneBases, Route};

use super::admit::is_aligned;
use crate::AllocationId;
use crate::bytecode::{AddressForm, MemoryInstruction, Place};
use crate::memory_map::{Backing, Mapping};
use crate::run::Run;

/// A base further than this from its allocation takes the careful path, so that nothing overflows.
const FURTHEST_BASE: u64 = 1 << 61;
/// While sizes and bases are below this, every signed index that is in bounds is far from wrapping.
const NEAR: u64 = 1 << 29;

/// What each access found last, and for which allocation and base.
pub struct Routes<'a>(Box<[Known<'a>]>);

#[derive(Clone)]
struct Known<'a> {
    allocation: AllocationId,
    base: u64,
    /// Whether it serves other bases that are near.
    slides: bool,
    route: Option<Route<'a>>,
}

impl<'a> Routes<'a> {
    pub fn new(count: usize) -> Self {
        Self(
            vec![
                Known { allocation: AllocationId::NOWHERE, base: 0, slides: false, route: None };
                count
            ]
            .into(),
        )
    }

    /// The route, and the bias to take it with. None if all lanes need care. An access whose index is uniform has
    /// a route from its own offset on, which the caller must check.
    #[inline(always)]
    pub fn find(
        &mut self,
        run: &'a Run<'a>,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
        (base, mut bias): (u64, u32),
    ) -> Option<(&Route<'a>, u32)> {
        let (known, scale) = (&mut self.0[instruction.route], instruction.form.scale);
        let distance = base.wrapping_sub(known.base).cast_signed();
        if known.allocation != mapping.id || distance != 0 {
            let is_near = known.slides && base.cast_signed().unsigned_abs() < NEAR;
            if known.allocation == mapping.id
                && is_near
                && distance.cast_unsigned() & (scale - 1) == 0
            {
                bias = bias.wrapping_add((distance >> scale.trailing_zeros()) as u32);
            } else {
                known.replace(run, instruction, mapping, base);
            }
        }
        Some((known.route.as_ref()?, bias))
    }
}

impl<'a> Known<'a> {
    #[inline(never)]
    fn replace(
        &mut self,
        run: &'a Run<'a>,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
        base: u64,
    ) {
        (self.allocation, self.base) = (mapping.id, base);
        self.route = addressing(run, instruction, mapping, base).and_then(Route::new);
        let AddressForm { sign, scale, displacement, .. } = instruction.form;
        let distances =
            [base, displacement, mapping.size].map(|it| it.cast_signed().unsigned_abs());
        self.slides = self.route.is_some()
            && sign == Sign::Signed
            && scale.is_power_of_two()
            && distances.iter().all(|&it| it < NEAR);
    }
}

#[inline(always)]
fn addressing<'a>(
    Run { map, plan, .. }: &'a Run<'a>,
    instruction: &MemoryInstruction,
    mapping: &Mapping,
    base: u64,
) -> Option<Addressing<'a>> {
    let MemoryInstruction { request, address, element_bytes: element, .. } = *instruction;
    mapping.permits(request.direction).then_some(())?;
    let Window { lowest, span, odd_bits, mut first, mut scale } = match address.index.place {
        Place::Scalar(_) => Window::default(),
        Place::Lanes(_) => Window::new(instruction, mapping, base)?,
    };
    let mut stride = element;
    let bases = match mapping.backing {
        Backing::Missing => return None,
        Backing::Shared(_) => LaneBases::zero(),
        Backing::Local { .. } => map.local_bases(plan),
        // See the drawing at `PrivateLayout`. A cell further on is a whole row further on, so offsets
        // stretch by the number of lanes. That is one scale for all lanes only if each component is a
        // whole cell, or if the whole access stays in one.
        Backing::Private(slot) => {
            let (cell, capacity) = (slot.cell_bytes, plan.capacity());
            let within = first & (cell - 1);
            let steps_by_cells = (scale * u64::from(odd_bits + 1)) & (cell - 1) == 0;
            let fills_cells = element as u64 == cell && within == 0;
            (steps_by_cells && (fills_cells || within + request.bytes <= cell)).then_some(())?;
            first = slot.position(first, capacity) as u64;
            scale *= capacity as u64;
            stride *= if fills_cells { capacity } else { 1 };
            map.private_bases(plan, cell)
        }
    };
    Some(Addressing {
        bases,
        index: address.narrow.as_register()?,
        lowest,
        span,
        odd_bits,
        first: first.try_into().ok()?,
        scale: scale.try_into().ok()?,
        component_stride: stride as u32,
        is_unshared: !mapping.is_shared(),
    })
}

/// The indices that are in bounds and aligned.
#[derive(Default)]
struct Window {
    lowest: u32,
    span: u32,
    /// An index is aligned if its distance from the lowest has none of these bits.
    odd_bits: u32,
    /// The offset at the lowest.
    first: u64,
    scale: u64,
}

impl Window {
    /// None if there are none.
    #[inline(always)]
    fn new(instruction: &MemoryInstruction, mapping: &Mapping, base: u64) -> Option<Self> {
        let MemoryInstruction { form, address, request, .. } = instruction;
        let (base, scale) = (base.wrapping_add(form.displacement) as i64, form.scale as i64);
        let room = mapping.size.checked_sub(request.bytes)? as i64;
        (base.unsigned_abs() < FURTHEST_BASE).then_some(())?;
        let floor = |bytes: i64| match form.scale.is_power_of_two() {
            true => bytes >> form.scale.trailing_zeros(),
            false => bytes.div_euclid(scale),
        };
        let (least, most): (i64, i64) = match (address.index.ty, form.sign) {
            // The extremes stand for all the indices that were saturated.
            (ScalarType::I64, _) => (i64::from(i32::MIN) + 1, i64::from(i32::MAX) - 1),
            (_, Sign::Signed) => (i32::MIN.into(), i32::MAX.into()),
            (_, Sign::Unsigned) => (0, u32::MAX.into()),
        };
        // Joined accesses may have higher indices, which must not have wrapped.
        let most = most - request.bytes as i64;
        let (low, high) = ((-floor(base)).max(least), floor(room - base).min(most));

        let period = (request.align >> form.scale.trailing_zeros().min(31)).max(1);
        let offset = |index: i64| (base + index * scale) as u64;
        let mut candidates = low..=high.min(low + i64::from(period) - 1);
        let low = candidates.find(|&index| is_aligned(mapping, offset(index), request.align))?;
        Some(Self {
            lowest: low as u32,
            span: u32::try_from(high - low).ok()?,
            odd_bits: period - 1,
            first: offset(low),
            scale: form.scale,
        })
    }
}
