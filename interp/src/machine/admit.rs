//! Checks an access lane by lane: finds the allocation that each lane lands in, reports what is
//! wrong with its offset, and tells the observers of what goes ahead.

use std::collections::BTreeMap;
use std::ops::Range;

use refcl_builtins::types::{ScalarType, Sign};
use refcl_simd::{CHUNK, IndexCache, Mask};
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
    /// The offsets of the running lanes, if they are all at one place or side by side, and nothing
    /// is wrong with any. Those between the first and the last are then as fine as these two.
    #[inline(always)]
    fn regular_offsets(
        &self,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
    ) -> Option<Offsets<'static>> {
        let (index, request) = (instruction.address.index, instruction.request);
        let offset = |lane| instruction.offset(&self.values.scalars, self.values.get(index, lane));
        let first = self.mask.first()?;
        let start = Some(offset(first)).filter(|&start| request.is_fine(mapping, start))?;
        if let Place::Scalar(_) = index.place {
            return Some(Offsets::Same(start));
        }
        let fills_gaps = instruction.form.scale == request.bytes
            && request.bytes & u64::from(request.align - 1) == 0;
        let cache = instruction.address.index_cache.map(|it| &self.index_caches[it]);
        let are_neighbours = fills_gaps
            && (cache.is_some_and(|it| it.counts_up(&self.mask))
                || self.counts_up(instruction.address.narrow, first));
        let last = self.mask.last().filter(|_| are_neighbours)?;
        // The two ends differ if the indices wrap on the way.
        let end = start + (last - first) as u64 * request.bytes;
        let start = start.wrapping_sub(first as u64 * request.bytes);
        (offset(last) == end && request.is_fine(mapping, end))
            .then_some(Offsets::Consecutive { start })
    }

    /// Whether a 32-bit value rises by one with each lane, in those that are running from `first` on.
    fn counts_up(&self, value: Location, first: usize) -> bool {
        let origin = (self.values.get(value, first) as u32).wrapping_sub(first as u32);
        self.run.plan.isa.run(
            #[inline(always)]
            || {
                for (chunk, active) in self.mask.chunks() {
                    let (values, mut strays) = (self.values.chunk_of::<u32>(value, chunk), 0);
                    let origin = origin.wrapping_add((chunk * CHUNK) as u32);
                    for lane in 0..CHUNK as u32 {
                        let is_active = (active >> lane & 1).wrapping_neg();
                        strays |= (values[lane as usize] ^ origin.wrapping_add(lane)) & is_active;
                    }
                    if strays != 0 {
                        return false;
                    }
                }
                true
            },
        )
    }

    /// Tells the observers of an access by all the running lanes, if it needs no offset for each lane and nothing
    /// is wrong with it.
    #[inline(always)]
    pub(super) fn announce_regular(
        &mut self,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
        stored: &[Location],
    ) -> bool {
        let shaped = || {
            // A cache has each lane's place in the batch's memory, which is not its offset if there are several groups.
            let has_offsets = mapping.is_shared() || self.run.plan.groups_per_batch == 1;
            let cache =
                &self.index_caches[instruction.address.index_cache.filter(|_| has_offsets)?];
            shaped_offsets(instruction, mapping, &self.values.scalars, cache, &self.mask)
        };
        let Some(offsets) = self.regular_offsets(instruction, mapping).or_else(shaped) else {
            return false;
        };
        let (values, mut stored) = (stored, SmallVec::<[Column; 4]>::new());
        values.iter().for_each(|&value| stored.push(self.values.column(value)));
        let access = whole_access(instruction.request, mapping, &self.mask, offsets, &stored);
        self.observers.tell(|observer| observer.access(&access, &self.memory));
        true
    }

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
            let offset = instruction.offset(&self.values.scalars, self.values[index]);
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
        let (least, most) = self.run.plan.isa.run(
            #[inline(always)]
            || {
                let (mut least, mut most) = ([u32::MAX; CHUNK], [0; CHUNK]);
                for (chunk, _) in lanes.chunks() {
                    let offsets = offsets[chunk].iter_mut();
                    if address.index.ty == ScalarType::I64 {
                        let indices = values.chunk_of::<u64>(address.index, chunk);
                        for (offset, index) in offsets.zip(indices) {
                            *offset = base.wrapping_add(index.wrapping_mul(form.scale));
                        }
                        continue;
                    }
                    let mut lifted = values.chunk_of::<u32>(address.index, chunk);
                    for lane in 0..CHUNK {
                        lifted[lane] = lifted[lane].wrapping_add(bias).wrapping_add(lift);
                        least[lane] = least[lane].min(lifted[lane]);
                        most[lane] = most[lane].max(lifted[lane]);
                    }
                    for (offset, &lifted) in offsets.zip(&lifted) {
                        *offset = lowered.wrapping_add(u64::from(lifted) * u64::from(scale));
                    }
                }
                (
                    least.iter().fold(u32::MAX, |a, &b| a.min(b)),
                    most.iter().fold(0, |a, &b| b.max(a)),
                )
            },
        );
        // If the two extremes are fine, so is all between them. They may be of idle lanes, though.
        let [low, high] =
            [least, most].map(|it| lowered.wrapping_add(u64::from(it) * u64::from(scale)));
        if least <= most
            && low <= high
            && scale & (request.align - 1) == 0
            && request.is_fine(mapping, low)
            && request.is_fine(mapping, high)
        {
            return visit(self, mapping, lanes, lanes);
        }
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
            self.fault(site, &Mask::from_iter([lane]), 1, kind);
        }
        if !mapping.permits(direction) && !admitted.is_empty() {
            let kind = FaultKind::Forbidden { allocation, direction };
            self.fault(site, &admitted, admitted.count(), kind);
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
        let (values, mut stored) = (stored, SmallVec::<[Column; 4]>::new());
        values.iter().for_each(|&value| stored.push(self.values.column(value)));
        let whole = describe(request, mapping, admitted, &self.offsets, &stored);
        let mut tell = |access: &MemoryAccess| {
            self.observers.tell(|observer| observer.access(access, &self.memory));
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

/// The offsets that an index cache has found, if nothing is wrong with the lowest and the highest.
#[inline(always)]
fn shaped_offsets<'c>(
    instruction: &MemoryInstruction,
    mapping: &Mapping,
    scalars: &[u64],
    cache: &'c IndexCache,
    mask: &Mask,
) -> Option<Offsets<'c>> {
    let MemoryInstruction { request, form, address, .. } = instruction;
    let (lowest, span, distances) =
        cache.distances(mask).filter(|_| address.index.ty == ScalarType::I32)?;
    address.index.as_register()?;
    let [start, end] =
        [lowest, lowest.wrapping_add(span)].map(|it| instruction.offset(scalars, it.into()));
    let has_not_wrapped = end.wrapping_sub(start) == u64::from(span) * form.scale;
    let stays_aligned = form.scale & u64::from(request.align - 1) == 0;
    (has_not_wrapped
        && stays_aligned
        && request.is_fine(mapping, start)
        && request.is_fine(mapping, end))
    .then_some(if span == 0 {
        Offsets::Same(start)
    } else {
        Offsets::Shaped { start, distances, name: cache.name }
    })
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
    let bytes = request.bytes;
    let first = mask.first().unwrap_or(0);
    let start = offsets[first].wrapping_sub(first as u64 * bytes);
    // One more lane is enough to turn most scattered accesses away.
    let other =
        mask.chunks().next().map_or(0, |(chunk, word)| chunk * CHUNK + word.ilog2() as usize);
    let follows = |start: u64, stride: u64| {
        let is_in_place = |lane: usize| offsets[lane] == start.wrapping_add(lane as u64 * stride);
        is_in_place(other)
            && mask.runs().all(|run| {
                let (lane, offsets) = (run.start, &offsets[run]);
                // With no early exit, this compiles to vector code.
                let steps =
                    offsets.iter().zip(&offsets[1..]).map(|(&from, &to)| to.wrapping_sub(from));
                is_in_place(lane) && steps.fold(0, |any, step| any | step ^ stride) == 0
            })
    };
    let offsets = if follows(offsets[first], 0) {
        Offsets::Same(offsets[first])
    } else if follows(start, bytes) {
        Offsets::Consecutive { start }
    } else {
        Offsets::PerLane(offsets)
    };
    whole_access(request, mapping, mask, offsets, stored)
}

fn whole_access<'a>(
    Request { inst, site, direction, bytes, .. }: Request,
    mapping: &Mapping,
    mask: &'a Mask,
    offsets: Offsets<'a>,
    stored: &'a [Column<'a>],
) -> MemoryAccess<'a> {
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
