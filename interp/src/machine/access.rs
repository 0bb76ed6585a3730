//! Loads and stores: the checks, the observers, and the path that goes one lane at a time.

use refcl_builtins::types::{ScalarType, Sign};
use refcl_simd::{CHUNK, Mask};
use smallvec::SmallVec;

use super::Machine;
use crate::bytecode::{AccessKind, Location, MemoryInstruction, Place, Request};
use crate::memory_map::{Backing, Home};
use crate::{Column, Direction, FaultKind, MemoryAccess, Offsets};

impl Request {
    #[inline(always)]
    pub fn is_fine(&self, home: &Home, offset: u64) -> bool {
        home.holds(offset, self.bytes)
            && is_aligned(home, offset, self.align)
            && home.permits(self.direction)
    }
}

impl<'a> Machine<'a> {
    #[inline(always)]
    pub(super) fn access(&mut self, instruction: &MemoryInstruction) {
        if let Place::Scalar(allocation) = instruction.address.allocation.place
            && instruction.is_plain
        {
            let home = self.run.map.home(self.values[allocation]);
            let is_done = match instruction.transfer.is_none() {
                true => self.access_uniform(instruction, home),
                false => self.transfer(instruction, home, None),
            };
            if is_done {
                return;
            }
        }
        self.access_with_care(instruction);
    }

    /// The offset of a lane whose index is `index`.
    #[inline(always)]
    pub(super) fn offset(&self, instruction: &MemoryInstruction, index: u64) -> u64 {
        let base =
            self.values[instruction.address.base].wrapping_add(instruction.form.displacement);
        let index = index.wrapping_add(self.values[instruction.address.bias]);
        base.wrapping_add(instruction.extension.apply(index).wrapping_mul(instruction.form.scale))
    }

    /// Does an access that is the same for all lanes, unless there is something wrong with it.
    #[inline(always)]
    fn access_uniform(&mut self, instruction: &MemoryInstruction, home: &Home) -> bool {
        let offset = self.offset(instruction, self.values[instruction.address.index.scalar()]);
        if !instruction.request.is_fine(home, offset) {
            return false;
        }
        let region = self.memory.run_at(home, 0, offset);
        let size = instruction.element_bytes;
        let stores = instruction.request.direction == Direction::Write;
        for (n, value) in instruction.values.iter().enumerate() {
            match stores {
                true => region.store(n * size, size, self.values[value.scalar()]),
                false => self.values[value.scalar()] = region.load(n * size, size),
            }
        }
        self.changes += u64::from(stores);
        true
    }

    #[inline(never)]
    fn access_with_care(&mut self, instruction: &MemoryInstruction) {
        self.for_each_allocation(instruction.address.allocation, |machine, home, lanes| {
            if instruction.form.access.volatile && matches!(home.backing, Backing::Shared(_)) {
                machine.take_turn();
            }
            match instruction.form.kind {
                AccessKind::Atomic(op) => machine.atomic(instruction, op, home, lanes),
                _ => machine.load_or_store(instruction, home, lanes),
            }
        });
    }

    /// Sorts the running lanes by the allocation that they point into.
    pub(super) fn for_each_allocation(
        &mut self,
        allocation: Location,
        mut visit: impl FnMut(&mut Self, &'a Home<'a>, &Mask),
    ) {
        self.for_each_value(allocation, self.mask, |machine, index, lanes| {
            visit(machine, machine.run.map.home(index), lanes);
        });
    }

    /// Sorts lanes by what they hold in a 32-bit value.
    pub(super) fn for_each_value(
        &mut self,
        value: Location,
        mut rest: Mask,
        mut visit: impl FnMut(&mut Self, u64, &Mask),
    ) {
        while let Some(first) = rest.first() {
            let bits = self.values.get(value, first);
            let Place::Lanes(register) = value.place else { return visit(self, bits, &rest) };
            let is_same = |other: u32| other == bits as u32;
            let lanes = self.values.registers.lanes_where(register, &rest, is_same);
            visit(self, bits, &lanes);
            rest.remove(&lanes);
        }
    }

    fn load_or_store(&mut self, instruction: &MemoryInstruction, home: &Home, lanes: &Mask) {
        let request = instruction.request;
        let is_seeded_store = self.run.plan.seeded && request.direction == Direction::Write;
        let may_transfer = instruction.transfer.is_some() && !is_seeded_store;
        if !self.observers.iter().any(|observer| observer.watches(home.id, request.direction)) {
            if !may_transfer || !self.transfer(instruction, home, Some(lanes)) {
                self.check_and_access_each(instruction, home, lanes);
            }
            return;
        }
        let admitted = self.admit_indexed(instruction, home, lanes);
        let stored =
            if request.direction == Direction::Write { &instruction.values[..] } else { &[] };
        self.announce(request, home, &admitted, stored);
        if !may_transfer || admitted != *lanes || !self.transfer(instruction, home, Some(lanes)) {
            self.access_each(instruction, home, lanes, &admitted);
        }
    }

    pub(super) fn check_and_access_each(
        &mut self,
        instruction: &MemoryInstruction,
        home: &Home,
        lanes: &Mask,
    ) {
        let admitted = self.admit_indexed(instruction, home, lanes);
        self.access_each(instruction, home, lanes, &admitted);
    }

    fn access_each(
        &mut self,
        instruction: &MemoryInstruction,
        home: &Home,
        lanes: &Mask,
        admitted: &Mask,
    ) {
        let components = || {
            instruction
                .values
                .iter()
                .enumerate()
                .map(|(n, &value)| ((n * value.ty.bytes()) as u64, value))
        };
        // Uniform values have a uniform address, so one lane does for all.
        let enough = if instruction.transfer.is_none() { 1 } else { usize::MAX };
        if instruction.form.kind == AccessKind::Load {
            for lane in lanes.lanes().take(enough) {
                for (position, value) in components() {
                    let bits = match admitted.contains(lane) {
                        true => {
                            self.memory.load(home, lane, self.offsets[lane] + position, value.ty)
                        }
                        false => 0,
                    };
                    self.values.set(value, lane, bits);
                }
            }
            return;
        }
        self.changes += u64::from(!admitted.is_empty());
        let shuffled = self.shuffled(admitted);
        let store = |lane: usize| {
            for (position, value) in components() {
                self.memory.store(
                    home,
                    lane,
                    self.offsets[lane] + position,
                    value.ty,
                    self.values.get(value, lane),
                );
            }
        };
        match shuffled {
            Some(order) => order.into_iter().for_each(store),
            None => admitted.lanes().take(enough).for_each(store),
        }
    }

    /// Works out each lane's offset, and gives the lanes that may go ahead.
    pub(super) fn admit_indexed(
        &mut self,
        instruction: &MemoryInstruction,
        home: &Home,
        lanes: &Mask,
    ) -> Mask {
        let (address, form, request) =
            (&instruction.address, &instruction.form, instruction.request);
        if let Place::Scalar(index) = address.index.place {
            let offset = self.offset(instruction, self.values[index]);
            self.offsets[..self.shape.lanes()].fill(offset);
            return if request.is_fine(home, offset) {
                *lanes
            } else {
                self.admit(request, home, lanes)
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
        self.admit(request, home, lanes)
    }

    /// Reports what is wrong with the lanes' offsets, and gives the lanes that may go ahead.
    pub(super) fn admit(&mut self, request: Request, home: &Home, lanes: &Mask) -> Mask {
        let Request { site, direction, bytes, align, .. } = request;
        // In bounds, neither an offset nor the room after it has its top bit set.
        let (room, low_bits) = (home.size.wrapping_sub(bytes), u64::from(align - 1));
        let suspicion = |offset: u64| {
            ((offset | room | room.wrapping_sub(offset)) >> 63)
                | (home.address.wrapping_add(offset) & low_bits)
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
        let is_suspect = any != 0;

        let (allocation, mut admitted) = (home.id, *lanes);
        for lane in lanes.lanes().take_while(|_| is_suspect) {
            let offset = self.offsets[lane];
            let kind = match home.backing {
                _ if suspicion(offset) == 0 => continue,
                _ if home.holds(offset, bytes) => {
                    FaultKind::Misaligned { allocation, offset: offset as i64, align }
                }
                Backing::Missing => FaultKind::InvalidPointer { address: offset, direction },
                _ => FaultKind::OutOfBounds { allocation, offset: offset as i64, bytes, direction },
            };
            if !home.holds(offset, bytes) {
                admitted.remove_lane(lane);
            }
            self.fault(site, lane, 1, kind);
        }
        if !home.permits(direction)
            && let Some(first) = self.earliest(&admitted)
        {
            self.fault(
                site,
                first,
                admitted.count(),
                FaultKind::Forbidden { allocation, direction },
            );
            if direction == Direction::Write && home.is_protected {
                return Mask::EMPTY;
            }
        }
        admitted
    }

    /// Tells the observers of an access whose offsets have been worked out.
    pub(super) fn announce(
        &mut self,
        request: Request,
        home: &Home,
        lanes: &Mask,
        stored: &[Location],
    ) {
        if self.observers.is_empty() || lanes.is_empty() {
            return;
        }
        let stored: SmallVec<[Column; 4]> =
            stored.iter().map(|&value| self.values.column(value)).collect();
        let access = describe(request, home, lanes, &self.offsets, &stored);
        self.observers.iter_mut().for_each(|observer| observer.access(&access, &self.memory));
    }
}

#[inline(always)]
pub fn is_aligned(home: &Home, offset: u64, align: u32) -> bool {
    home.address.wrapping_add(offset) & u64::from(align - 1) == 0
}

pub fn describe<'a>(
    request: Request,
    home: &Home,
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
    MemoryAccess { inst, site, mask, direction, allocation: home.id, offsets, bytes, stored }
}
