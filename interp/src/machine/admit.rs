//! Checks an access lane by lane: finds the allocation that each lane lands in, reports what is
//! wrong with its offset, and tells the observers of what goes ahead.

use std::collections::BTreeMap;
use std::ops::Range;

use refcl_builtins::types::{ScalarType, Sign};
use refcl_simd::{CHUNK, Mask};
use smallvec::SmallVec;

use super::Machine;
use crate::bytecode::{Location, MemoryInstruction, Place, Request};
use crate::memory_map::{Backing, Mapping};
use crate::{AllocationId, Column, FaultKind, MemoryAccess, Offsets};

/// Takes an allocation, the lanes that land in it, and those of them whose whole access goes ahead.
/// [`Machine::offsets`] count from that allocation.
pub trait Visit<'a>: FnMut(&mut Machine<'a>, &Mapping, &Mask, &Mask) {}
impl<'a, F: FnMut(&mut Machine<'a>, &Mapping, &Mask, &Mask)> Visit<'a> for F {}

impl Request {
    #[inline(always)]
    pub fn is_fine(&self, mapping: &Mapping, offset: u64) -> bool {
        mapping.holds(offset, self.bytes)
            && is_aligned(mapping, offset, self.align)
            && mapping.permits(self.direction)
    }

    /// The bytes of a refused access that go ahead all the same: its components that are in bounds.
    pub fn part_inside(&self, mapping: &Mapping, offset: u64) -> Range<u64> {
        let (unit, offset) = (i128::from(self.component_bytes), i128::from(offset.cast_signed()));
        let [start, end] = [unit - 1 - offset, i128::from(mapping.size) - offset]
            .map(|bytes| (bytes.div_euclid(unit) * unit).clamp(0, self.bytes.into()) as u64);
        if mapping.drops(self.direction) { 0..0 } else { start..end.max(start) }
    }
}

impl<'a> Machine<'a> {
    /// Works out each lane's offset, and goes on as [`Self::admit`] does.
    pub(super) fn admit_indexed(
        &mut self,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
        lanes: &Mask,
        mut visit: impl Visit<'a>,
    ) {
        let (address, form, request) =
            (&instruction.address, &instruction.form, instruction.request);
        if let Place::Scalar(index) = address.index.place {
            let offset = self.offset(instruction, self.values[index]);
            self.offsets[..self.shape.lanes()].fill(offset);
            return if request.is_fine(mapping, offset) {
                visit(self, mapping, lanes, lanes)
            } else {
                self.admit(request, mapping, lanes, visit)
            };
        }
        let base = self.values[address.base].wrapping_add(form.displacement);
        let (bias, scale) = (self.values[address.bias] as u32, form.scale as u32);
        // Lifting signed indices by 2^31 makes the product one that vectors have.
        let lift = u32::from(form.sign == Sign::Signed) << 31;
        let lowered = base.wrapping_sub(u64::from(lift) * form.scale);
        let (values, offsets) = (&self.values, self.offsets.as_chunks_mut::<CHUNK>().0);
        self.run.plan.isa.run(
            #[inline(always)]
            || {
                for (chunk, _) in lanes.chunks() {
                    let offsets = offsets[chunk].iter_mut();
                    if address.index.ty == ScalarType::I64 {
                        let indices = values.chunk_of::<u64>(address.index, chunk);
                        for (offset, index) in offsets.zip(indices) {
                            *offset = base.wrapping_add(index.wrapping_mul(form.scale));
                        }
                        continue;
                    }
                    for (offset, index) in offsets.zip(values.chunk_of::<u32>(address.index, chunk))
                    {
                        let lifted = index.wrapping_add(bias).wrapping_add(lift);
                        *offset = lowered.wrapping_add(u64::from(lifted) * u64::from(scale));
                    }
                }
            },
        );
        self.admit(request, mapping, lanes, visit);
    }

    /// Reports what is wrong with the lanes' offsets, and visits each allocation that they land in.
    /// Only a bare address can land in another than `guess`.
    pub(super) fn admit(
        &mut self,
        request: Request,
        guess: &Mapping,
        lanes: &Mask,
        mut visit: impl Visit<'a>,
    ) {
        if guess.permits(request.direction) && self.all_fit(request, guess, lanes) {
            return visit(self, guess, lanes, lanes);
        }
        let mut landings: BTreeMap<AllocationId, Mask> = BTreeMap::new();
        for lane in lanes.lanes() {
            let offset = self.offsets[lane];
            let stays = !request.is_bare_address || request.is_fine(guess, offset);
            let id = if stays { guess.id } else { self.run.map.landing(guess, offset, request) };
            landings.entry(id).or_default().insert(lane);
        }
        for (id, lanes) in landings {
            let mapping = self.run.map.at(id.as_u32().into());
            let distance = guess.address.wrapping_sub(mapping.address);
            self.offsets.iter_mut().for_each(|offset| *offset = offset.wrapping_add(distance));
            let admitted = self.report_faults(request, mapping, &lanes);
            visit(self, mapping, &lanes, &admitted);
            self.offsets.iter_mut().for_each(|offset| *offset = offset.wrapping_sub(distance));
        }
    }

    /// Whether every lane is in bounds and aligned.
    fn all_fit(
        &self,
        Request { bytes, align, .. }: Request,
        mapping: &Mapping,
        lanes: &Mask,
    ) -> bool {
        // In bounds, neither an offset nor the room after it has its top bit set.
        let (room, low_bits) = (mapping.size.wrapping_sub(bytes), u64::from(align - 1));
        let suspicion = |offset: u64| {
            ((offset | room | room.wrapping_sub(offset)) >> 63)
                | (mapping.address.wrapping_add(offset) & low_bits)
        };
        let mut any = 0;
        self.run.plan.isa.run(
            #[inline(always)]
            || {
                for (chunk, active) in lanes.chunks() {
                    let offsets = self.offsets.as_chunks::<CHUNK>().0[chunk].iter();
                    any |= match active {
                        u32::MAX => offsets.fold(0, |any, &offset| any | suspicion(offset)),
                        _ => offsets.enumerate().fold(0, |any, (lane, &offset)| {
                            any | suspicion(offset) & (u64::from(active) >> lane & 1).wrapping_neg()
                        }),
                    };
                }
            },
        );
        any == 0
    }

    /// Gives the lanes whose whole access goes ahead.
    fn report_faults(&mut self, request: Request, mapping: &Mapping, lanes: &Mask) -> Mask {
        let Request { site, direction, bytes, align, .. } = request;
        let (allocation, mut admitted) = (mapping.id, *lanes);
        for lane in lanes.lanes() {
            let offset = self.offsets[lane];
            let kind = match mapping.backing {
                _ if mapping.holds(offset, bytes) && is_aligned(mapping, offset, align) => continue,
                _ if mapping.holds(offset, bytes) => {
                    FaultKind::Misaligned { allocation, offset: offset as i64, align }
                }
                Backing::Missing => FaultKind::InvalidPointer { address: offset, direction },
                _ => FaultKind::OutOfBounds { allocation, offset: offset as i64, bytes, direction },
            };
            if !mapping.holds(offset, bytes) {
                admitted.remove_lane(lane);
            }
            self.fault(site, lane, 1, kind);
        }
        if !mapping.permits(direction)
            && let Some(first) = self.earliest(&admitted)
        {
            self.fault(
                site,
                first,
                admitted.count(),
                FaultKind::Forbidden { allocation, direction },
            );
            if mapping.drops(direction) {
                return Mask::EMPTY;
            }
        }
        admitted
    }

    /// Tells the observers of an access whose offsets have been worked out.
    pub(super) fn announce(
        &mut self,
        request: Request,
        mapping: &Mapping,
        lanes: &Mask,
        admitted: &Mask,
        stored: &[Location],
    ) {
        if self.observers.is_empty() {
            return;
        }
        let stored: SmallVec<[Column; 4]> =
            stored.iter().map(|&value| self.values.column(value)).collect();
        let whole = describe(request, mapping, admitted, &self.offsets, &stored);
        let mut tell = |access: &MemoryAccess| {
            self.observers.iter_mut().for_each(|observer| observer.access(access, &self.memory));
        };
        if !admitted.is_empty() {
            tell(&whole);
        }
        let mut refused = *lanes;
        refused.remove(admitted);
        for lane in refused.lanes() {
            let Range { start, end } = request.part_inside(mapping, self.offsets[lane]);
            let [first, last] = [start, end].map(|it| (it / request.component_bytes) as usize);
            if start < end {
                tell(&MemoryAccess {
                    mask: &Mask::from_iter([lane]),
                    offsets: Offsets::Same(self.offsets[lane].wrapping_add(start)),
                    bytes: end - start,
                    skipped: start,
                    stored: stored.get(first..last).unwrap_or_default(),
                    ..whole
                });
            }
        }
    }
}

#[inline(always)]
pub fn is_aligned(mapping: &Mapping, offset: u64, align: u32) -> bool {
    mapping.address.wrapping_add(offset) & u64::from(align - 1) == 0
}

pub fn describe<'a>(
    request: Request,
    mapping: &Mapping,
    mask: &'a Mask,
    offsets: &'a [u64],
    stored: &'a [Column<'a>],
) -> MemoryAccess<'a> {
    let Request { inst, site, direction, bytes, .. } = request;
    let first = mask.first().unwrap_or(0);
    let start = offsets[first].wrapping_sub(first as u64 * bytes);
    let follows = |start: u64, stride: u64| {
        mask.runs().all(|run| {
            let (lane, offsets) = (run.start as u64, &offsets[run]);
            // With no early exit, this compiles to vector code.
            let steps = offsets.iter().zip(&offsets[1..]).map(|(&from, &to)| to.wrapping_sub(from));
            offsets[0] == start.wrapping_add(lane * stride)
                && offsets.get(1).is_none_or(|second| second.wrapping_sub(offsets[0]) == stride)
                && steps.fold(0, |any, step| any | step ^ stride) == 0
        })
    };
    let offsets = if follows(offsets[first], 0) {
        Offsets::Same(offsets[first])
    } else if follows(start, bytes) {
        Offsets::Consecutive { start }
    } else {
        Offsets::PerLane(offsets)
    };
    MemoryAccess {
        inst,
        site,
        mask,
        direction,
        allocation: mapping.id,
        offsets,
        bytes,
        skipped: 0,
        stored,
    }
}
