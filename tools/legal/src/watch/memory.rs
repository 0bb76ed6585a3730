//! Keeps the shadows up to date as the engine reads and writes.

use cranelift_entity::EntityRef;
use refcl_builtins::types::{AddressSpace, ScalarType};
use refcl_interp::MemoryAccess;
use refcl_ir::SpanId;

use super::sum::Sum;
use super::{Area, AreaState, Batch};
use crate::analysis::Place;
use crate::plan::{Column, Write};
use crate::range::{Doubt, Range, Reason};
use crate::rules::Aim;
use crate::shadow::Shadow;

/// A range that was stored as one type, and is loaded as another of its size.
#[derive(Clone, Copy)]
pub(super) struct Loaded {
    types: [ScalarType; 2],
    range: Range,
}

/// The distance between two copies of an area, which no cell spans.
pub(super) fn stride(area: &Area) -> usize {
    area.bytes.next_multiple_of(size_of::<u64>())
}

/// A single value is the one that memory holds, unless it is a NaN, whose bits may differ.
#[inline(always)]
pub(super) fn store(shadow: &Shadow, offset: usize, ty: ScalarType, range: Range) {
    match range.is_single() && !(ty.is_float() && range.low.is_nan()) {
        true => shadow.make_exact(offset, ty.bytes()),
        false => shadow.write(offset, ty, range),
    }
}

impl Batch<'_> {
    pub(super) fn state(&self, area: usize) -> &AreaState {
        let shared = &self.watch.areas[area];
        if shared.place.space == AddressSpace::Global { &shared.state } else { &self.own[area] }
    }

    /// Which copy of an area a lane uses.
    #[inline(always)]
    fn copy_of(&self, area: usize, lane: usize) -> usize {
        match self.watch.areas[area].place.space {
            AddressSpace::Private => lane,
            AddressSpace::Local if self.shape.groups > 1 => lane / self.shape.group_size,
            _ => 0,
        }
    }

    pub(super) fn spoilt_for(&self, area: usize, lane: usize) -> Option<Doubt> {
        if self.spoilt.is_empty() {
            None
        } else {
            self.spoilt.get(&(area, self.copy_of(area, lane))).copied()
        }
    }

    /// Other batches go on reading global memory as it is. Without a race, they could only come to
    /// depend on this lane's writes through an atomic, whose result is unknown anyway.
    pub(super) fn spoil(&mut self, places: &[Place], lane: usize, doubt: Doubt) {
        for (index, area) in self.watch.areas.iter().enumerate() {
            if area.is_written && places.iter().any(|it| it.overlaps(area.place)) {
                let known = self.spoilt.entry((index, self.copy_of(index, lane))).or_insert(doubt);
                let mut for_all = area.state.spoilt.lock();
                *for_all = Some(for_all.map_or(*known, |other| other.min(*known)));
            }
        }
    }

    /// Each lane with the offset in its area's shadow at which its instruction starts.
    fn offsets<'a>(
        &'a self,
        access: &'a MemoryAccess,
    ) -> (usize, impl Iterator<Item = (usize, usize)> + 'a) {
        let allocation = &self.watch.allocations[access.allocation.index()];
        let (area, stride) = (allocation.area, stride(&self.watch.areas[allocation.area]));
        let offset = move |lane| {
            self.copy_of(area, lane) * stride + allocation.start + access.offset(lane) as usize
        };
        (area, access.mask.runs().flatten().map(move |lane| (lane, offset(lane))))
    }

    pub(super) fn read(&mut self, access: &MemoryAccess) {
        let (plan, span) = (self.watch.plan, access.site.span);
        let (skipped, bytes) = (access.skipped as usize, access.bytes as usize);
        if let Some(load) = plan.loads.get(&access.inst) {
            let (ty, mut loaded) = (load.element.storage(), std::mem::take(&mut self.loaded));
            let (area, offsets) = self.offsets(access);
            let shadow = &self.state(area).shadow;
            offsets.for_each(|(lane, offset)| {
                let spoilt = self.spoilt_for(area, lane).map(|doubt| (ty, doubt.into()));
                for component in 0..bytes / ty.bytes() {
                    if let Some((stored, range)) =
                        spoilt.or_else(|| shadow.read(offset + component * ty.bytes(), ty, span))
                    {
                        loaded.push((
                            lane,
                            skipped / ty.bytes() + component,
                            Loaded { types: [stored, ty], range },
                        ));
                    }
                }
            });
            self.loaded = loaded;
        } else if let Some(Write::Copy) = plan.writes.get(&access.inst) {
            let (mut cells, mut doubts) =
                (std::mem::take(&mut self.copied), std::mem::take(&mut self.copied_doubts));
            let (area, offsets) = self.offsets(access);
            offsets.for_each(|(lane, offset)| {
                let loose = self.state(area).shadow.copy_out(offset, bytes);
                cells.extend(loose.map(|(distance, cell)| (lane, skipped + distance, cell)));
                doubts.extend(self.spoilt_for(area, lane).map(|doubt| (lane, doubt)));
            });
            (self.copied, self.copied_doubts) = (cells, doubts);
        }
    }

    /// The columns hold what refcl loaded.
    pub(super) fn finish_load(&mut self, results: &[Option<Column>], span: SpanId) {
        for (lane, component, Loaded { types, range }) in self.loaded.drain(..) {
            if let Some(column) = results[component] {
                let column = &mut self.columns[self.watch.plan.homes[column.0]];
                let range = if types[0] == types[1] {
                    range
                } else {
                    range.reinterpreted(types, column.get(lane), span)
                };
                column.set(lane, range);
            }
        }
    }

    /// `found` is what the lanes of an atomic found in memory.
    pub(super) fn write(&mut self, access: &MemoryAccess, found: Option<refcl_interp::Column>) {
        let (write, bytes) = (self.watch.plan.writes.get(&access.inst), access.bytes as usize);
        let (area, offsets) = self.offsets(access);
        let state = self.state(area);
        let mut copies =
            vec![None; if matches!(write, Some(Write::Copy)) { self.lanes.len() } else { 0 }];
        offsets.for_each(|(lane, offset)| match (self.lanes[lane].astray, write) {
            (Some((_, doubt)), _) => state.shadow.fill(offset, bytes, doubt.into()),
            (None, None) => state.shadow.make_exact(offset, bytes),
            (None, Some(Write::Copy)) => {
                state.shadow.make_exact(offset, bytes);
                copies[lane] = Some(offset);
            }
            (None, Some(write)) => self.write_lane(write, state, access, found, lane, offset),
        });
        if copies.is_empty() {
            return;
        }
        for &(lane, distance, cell) in &self.copied {
            let distance = distance.checked_sub(access.skipped as usize).filter(|&it| it < bytes);
            copies[lane]
                .zip(distance)
                .iter()
                .for_each(|(offset, distance)| state.shadow.copy_in(offset + distance, cell));
        }
        for &(lane, doubt) in &self.copied_doubts {
            copies[lane].iter().for_each(|&offset| state.shadow.fill(offset, bytes, doubt.into()));
        }
        self.copied.retain(|it| !access.mask.contains(it.0));
        self.copied_doubts.retain(|it| !access.mask.contains(it.0));
    }

    #[inline(always)]
    fn write_lane(
        &self,
        write: &Write,
        state: &AreaState,
        access: &MemoryAccess,
        found: Option<refcl_interp::Column>,
        lane: usize,
        offset: usize,
    ) {
        let (shadow, span) = (&state.shadow, access.site.span);
        match *write {
            Write::Values { ty, ref columns, has_padding } => {
                let written = &columns[access.skipped as usize / ty.bytes()..]
                    [..access.bytes as usize / ty.bytes()];
                for (offset, column) in (offset..).step_by(ty.bytes()).zip(written) {
                    match column {
                        Some(column) => store(shadow, offset, ty, self.column(*column).get(lane)),
                        None => shadow.make_exact(offset, ty.bytes()),
                    }
                }
                if has_padding {
                    shadow.write(offset + access.bytes as usize, ty, Reason::Chosen.at(span));
                }
            }
            Write::Pixel { pixel, channels } => {
                self.write_pixel(
                    shadow,
                    access,
                    offset,
                    pixel,
                    channels.map(|it| self.column(it).get(lane)),
                );
            }
            Write::Atomic { ty, operand, commutes } => {
                let operand =
                    operand.map(|it| self.column(it).get(lane)).filter(|it| !it.is_single());
                let before = shadow.read(offset, ty, span).map(|it| it.1);
                let loose = [operand, before].into_iter().flatten().next();
                if loose.is_some() || !commutes && self.watch.pass.aim != Aim::Follow {
                    let inherited = loose.and_then(|it| Range::unknown_among(&[it]));
                    shadow.write(offset, ty, inherited.unwrap_or(Reason::AtomicOrder.at(span)));
                }
            }
            Write::Accumulate { op, ty, term } => {
                let found = found.expect("an atomic that accumulates gives what it found");
                let computed = Range::of_bits(ty, found.get(lane));
                let held = shadow.read(offset, ty, span);
                let held = held.map_or(computed, |(stored, range)| {
                    range.reinterpreted([stored, ty], computed, span)
                });
                let mut sums = state.sums.lock();
                // A plain store since the last term starts a new sum.
                let mut sum = sums
                    .remove(&offset)
                    .filter(|sum| sum.range(span) == held)
                    .unwrap_or_else(|| Sum::starting_with(held, op, ty, self.watch.allowance));
                sum.include(op, self.column(term).get(lane));
                store(shadow, offset, ty, sum.range(span));
                sums.insert(offset, sum);
            }
            Write::Copy => unreachable!("a copy is written for all its lanes at once"),
        }
    }
}
