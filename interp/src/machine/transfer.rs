//! The fast path of loads and stores in lanes: turns an allocation's bounds into a range of
//! indices, which the loops of [`refcl_simd::Transfer`] check as they go.
//!
//! An offset is `base + index * scale`, so the indices that are in bounds form one range, which is worked
//! out once for all lanes. Lanes outside it are handed back, and take the careful path.

use refcl_builtins::types::{ScalarType, Sign};
use refcl_ir::Access;
use refcl_simd::{Addressing, LaneBases, Mask, Register, set_bits};

use super::Machine;
use super::admit::is_aligned;
use crate::Direction;
use crate::bytecode::{IndexCacheForm, Instruction, MemoryInstruction, Place};
use crate::memory_map::{Backing, Mapping};

/// A base further than this from its allocation takes the slow path, so that nothing overflows.
const FURTHEST_BASE: u64 = 1 << 61;

/// The indices that are in bounds.
struct Window {
    /// The lowest, as the index register would hold it.
    lowest: u32,
    span: u32,
    /// The offset at the lowest.
    first: u64,
    scale: u64,
}

impl Machine<'_> {
    pub(super) fn cache_index(
        &mut self,
        index_cache: usize,
        form: IndexCacheForm,
        index: Register,
    ) {
        let bases = if form.is_local {
            self.run.map.local_bases(&self.run.plan)
        } else {
            LaneBases::zero()
        };
        self.index_caches[index_cache].fill(
            &self.values.registers,
            index,
            &self.mask,
            bases,
            form.scale,
            form.bytes,
        );
    }

    /// Whether an access has found only rows in its index. Then joining it with others is slower.
    #[inline(always)]
    pub(super) fn goes_in_rows(&self, instruction: &Instruction) -> bool {
        matches!(instruction, Instruction::Access(access) if self.rows_of(access).is_some())
    }

    /// The index cache of such an access, with its lowest index and how much higher the highest is.
    #[inline(always)]
    fn rows_of(&self, instruction: &MemoryInstruction) -> Option<(usize, (u32, u32))> {
        let index =
            instruction.address.index_cache.filter(|_| !self.compactor.has_moved_lanes())?;
        Some((index, self.index_caches[index].indices_in_rows(&self.mask)?))
    }

    /// False if the accesses must be done one by one after all.
    pub(super) fn access_neighbours(&mut self, all: &MemoryInstruction) -> bool {
        let mapping = self.run.map.at(self.values[all.address.allocation.scalar()]);
        let is_done = self.transfer_or_refuse(all, mapping, None) && self.refused.is_empty();
        if !is_done {
            self.refused = Mask::EMPTY;
        }
        is_done
    }

    /// Does an access whose index cache has found only rows, if both its ends are in bounds.
    #[inline(always)]
    pub(super) fn transfer_in_rows(
        &mut self,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
    ) -> bool {
        let MemoryInstruction { address, request, form, transfer: Some(transfer), .. } =
            instruction
        else {
            return false;
        };
        let Some((index_cache, (lowest, span))) = self.rows_of(instruction) else { return false };
        let [first, last] = match address.index.place {
            Place::Scalar(index) => [self.offset(instruction, self.values[index]); 2],
            _ if address.index.ty != ScalarType::I32 => return false,
            _ => [lowest, lowest.wrapping_add(span)].map(|it| self.offset(instruction, it.into())),
        };
        let has_not_wrapped = last.wrapping_sub(first) == u64::from(span) * form.scale;
        let stays_aligned = span == 0 || form.scale & u64::from(request.align - 1) == 0;
        if !(has_not_wrapped
            && stays_aligned
            && request.is_fine(mapping, first)
            && mapping.holds(last, request.bytes))
        {
            return false;
        }
        let region = match mapping.backing {
            Backing::Shared(region) => region,
            Backing::Local { start } => self.memory.local.from(start).into(),
            Backing::Private(_) | Backing::Missing => return false,
        };
        let (index_cache, start) = (&self.index_caches[index_cache], (region, first as usize));
        let is_done =
            transfer.run_in_rows(&mut self.values.registers, index_cache, start, &self.mask);
        self.changes +=
            u64::from(is_done && request.direction == Direction::Write && mapping.is_shared());
        is_done
    }

    /// Does an atomic addition to local memory whose result nothing uses, if all lanes are in bounds.
    pub(super) fn add_locally(
        &mut self,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
        lanes: &Mask,
    ) -> bool {
        let (
            Backing::Local { start },
            Place::Lanes(index),
            Some(Window { lowest, span, first, scale }),
        ) = (
            mapping.backing,
            instruction.address.narrow.place,
            self.window(instruction, mapping, lanes),
        )
        else {
            return false;
        };
        let bases = self.run.map.local_bases(&self.run.plan);
        self.run.plan.isa.run(
            #[inline(always)]
            || {
                let is_outside = |index: u32| index.wrapping_sub(lowest) > span;
                if !self.values.registers.lanes_where(index, lanes, is_outside).is_empty() {
                    return false;
                }
                let (words, _) = self.memory.local.from(start).as_chunks_mut::<4>();
                let mut any = 0;
                for (chunk, active) in lanes.chunks() {
                    let terms = self.values.chunk_of::<u32>(instruction.values[0], chunk);
                    let mut places = self.values.chunk_of::<u32>(instruction.address.narrow, chunk);
                    for (place, base) in places.iter_mut().zip(bases.of_chunk(chunk)) {
                        let offset = place.wrapping_sub(lowest).wrapping_mul(scale as u32);
                        *place = offset.wrapping_add(first as u32).wrapping_add(*base) / 4;
                    }
                    for lane in set_bits(active) {
                        let word = &mut words[places[lane] as usize];
                        *word = u32::from_le_bytes(*word).wrapping_add(terms[lane]).to_le_bytes();
                        any |= terms[lane];
                    }
                }
                self.waiting.atomics_changed_memory |= any != 0;
                true
            },
        )
    }

    /// Does the access for `lanes`, or for all running lanes, unless it needs the slow path.
    pub(super) fn transfer(
        &mut self,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
        lanes: Option<&Mask>,
    ) -> bool {
        let is_done = self.transfer_or_refuse(instruction, mapping, lanes);
        if !self.refused.is_empty() {
            let refused = std::mem::take(&mut self.refused);
            self.check_and_access(instruction, mapping, &refused, false);
        }
        is_done
    }

    #[inline(always)]
    pub(super) fn transfer_or_refuse(
        &mut self,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
        lanes: Option<&Mask>,
    ) -> bool {
        let request = instruction.request;
        let mask = lanes.unwrap_or(&self.mask);
        let window =
            self.window(instruction, mapping, mask).filter(|_| mapping.permits(request.direction));
        let (Some(window), Some(transfer)) = (window, &instruction.transfer) else { return false };
        self.changes += u64::from(request.direction == Direction::Write && mapping.is_shared());
        let (map, plan) = (&self.run.map, &self.run.plan);
        let element = instruction.element_bytes;
        let (mut first, mut scale, mut stride) =
            (window.first as usize, window.scale as usize, element);
        let (region, bases) = match mapping.backing {
            Backing::Missing => return false,
            Backing::Shared(region) => (region, LaneBases::zero()),
            Backing::Local { start } => {
                (self.memory.local.from(start).into(), map.local_bases(plan))
            }
            // See the drawing at `PrivateLayout`. A cell further on is a whole row further on, so
            // offsets stretch by the number of lanes. That is one scale for all lanes only if
            // each component is a whole cell, or if the whole access stays in one.
            Backing::Private(slot) => {
                let (cell, capacity) = (slot.cell_bytes as usize, self.memory.capacity);
                let (within, steps_by_cells) = (first & (cell - 1), scale & (cell - 1) == 0);
                let fills_cells = element == cell
                    && within == 0
                    && (steps_by_cells || request.align as usize >= cell);
                let stays_in_cell = steps_by_cells && within + request.bytes as usize <= cell;
                first = (first - within) * capacity + within;
                scale *= capacity;
                if !fills_cells && !stays_in_cell || u32::try_from(scale).is_err() {
                    return false;
                }
                let memory = self.memory.private.from(slot.start as usize * capacity);
                if fills_cells {
                    stride *= capacity;
                    if matches!(instruction.address.index.place, Place::Scalar(_)) {
                        transfer.run_side_by_side(
                            &mut self.values.registers,
                            &mut memory[first..],
                            stride,
                            mask,
                        );
                        return true;
                    }
                }
                (memory.into(), map.private_bases(plan, slot.cell_bytes))
            }
        };

        let index_cache =
            instruction.address.index_cache.filter(|_| !self.compactor.has_moved_lanes());
        let addressing = Addressing {
            region,
            bases,
            index: instruction.address.narrow.register(),
            index_cache: index_cache.map(|index_cache| &self.index_caches[index_cache]),
            lowest: window.lowest,
            span: window.span,
            first,
            scale: scale as u32,
            component_stride: stride as u32,
            keep_inactive: lanes.is_some_and(|lanes| *lanes != self.mask),
            is_unshared: !matches!(mapping.backing, Backing::Shared(_)),
        };
        let read_ahead = instruction.read_ahead.and_then(|index| self.read_aheads[index].as_mut());
        transfer.run(&mut self.values.registers, &addressing, mask, &mut self.refused, read_ahead);
        true
    }

    /// None if no index is in bounds, or if some lane is misaligned.
    #[inline(always)]
    fn window(
        &self,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
        mask: &Mask,
    ) -> Option<Window> {
        let (form, address) = (&instruction.form, &instruction.address);
        let (bytes, align) = (instruction.request.bytes, instruction.request.align);
        if let Place::Scalar(index) = address.index.place {
            let first = self.offset(instruction, self.values[index]);
            let is_fine = mapping.holds(first, bytes) && is_aligned(mapping, first, align);
            return is_fine.then_some(Window { lowest: 0, span: 0, first, scale: 0 });
        }

        let base = self.values[address.base].wrapping_add(form.displacement) as i64;
        let room =
            mapping.size.checked_sub(bytes).filter(|_| base.unsigned_abs() < FURTHEST_BASE)? as i64;
        let (bias, scale) = (self.values[address.bias] as u32, form.scale as i64);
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
        // Neighbours may have higher indices, which must not have wrapped.
        let most = most - i64::from(Access::MAX_COUNT) * 8;

        let (mut low, high) = ((-floor(base)).max(least), floor(room - base).min(most));

        let low_bits = align - 1;
        if !is_aligned(mapping, base as u64, align) || scale as u32 & low_bits != 0 {
            let start = mapping.address.wrapping_add_signed(base) as u32;
            let is_off = |index: u32| {
                index.wrapping_add(bias).wrapping_mul(scale as u32).wrapping_add(start) & low_bits
                    != 0
            };
            if !self
                .values
                .registers
                .lanes_where(address.narrow.register(), mask, is_off)
                .is_empty()
            {
                return None;
            }
            low = (low..low + i64::from(align))
                .find(|&index| !is_off((index as u32).wrapping_sub(bias)))?;
        }
        let span = u32::try_from(high - low).ok()?;
        Some(Window {
            lowest: (low as u32).wrapping_sub(bias),
            span,
            first: (base + low * scale) as u64,
            scale: form.scale,
        })
    }
}
