//! Loads and stores: chooses between the fast paths, and has the one that goes a lane at a time.
//!
//! A uniform access is checked and done once, and a varying one goes to [`super::transfer`]. Each gives up
//! on whatever is wrong, and the careful path then gives the same values and reports it.
//!
//! In a launch with observers, an access that none of them watches takes the same fast paths. So does
//! one whose lanes are all at one place or side by side, which is told with no offset for each lane.

use refcl_ir::Op;
use refcl_simd::Mask;

use super::Machine;
use crate::bytecode::{AccessKind, Location, MemoryInstruction, Place};
use crate::memory_map::{Backing, Mapping};
use crate::{AllocationId, Direction};

impl<'a> Machine<'a> {
    #[inline(always)]
    pub(super) fn access(&mut self, instruction: &MemoryInstruction) {
        if let Place::Scalar(allocation) = instruction.address.allocation.place
            && instruction.is_plain
        {
            let mapping = self.run.map.at(self.values[allocation]);
            let is_done = match instruction.transfer {
                _ if self.observers.watch(mapping.id, instruction.request.direction) => {
                    self.access_watched(instruction, mapping)
                }
                None => self.access_uniform(instruction, mapping),
                Some(_) => self.transfer(instruction, mapping, None),
            };
            if is_done {
                return;
            }
        }
        self.access_with_care(instruction);
    }

    /// Does an access that is the same for all lanes, unless there is something wrong with it.
    #[inline(always)]
    fn access_uniform(&mut self, instruction: &MemoryInstruction, mapping: &Mapping) -> bool {
        let index = self.values[instruction.address.index.scalar()];
        let offset = instruction.offset(&self.values.scalars, index);
        if !instruction.request.is_fine(mapping, offset) {
            return false;
        }
        let lane = self.mask.first().unwrap_or(0);
        let stores = instruction.request.direction == Direction::Write;
        for (n, value) in instruction.values.iter().enumerate() {
            let (offset, id) = (offset + (n * instruction.element_bytes) as u64, value.scalar());
            match stores {
                true => self.memory.store(mapping, lane, offset, value.ty, self.values[id]),
                false => self.values[id] = self.memory.load(mapping, lane, offset, value.ty),
            }
        }
        self.changes += u64::from(stores && mapping.is_shared());
        true
    }

    #[inline(never)]
    fn access_with_care(&mut self, instruction: &MemoryInstruction) {
        self.for_each_allocation(instruction.address.allocation, |machine, mapping, lanes| {
            // A stray pointer may still land in shared memory.
            let may_be_shared = mapping.is_shared() || mapping.id == AllocationId::NOWHERE;
            if instruction.form.access.volatile && may_be_shared {
                machine.take_turn();
            }
            match instruction.form.kind {
                AccessKind::Atomic(op) => machine.atomic(instruction, op, mapping, lanes),
                _ => machine.load_or_store(instruction, mapping, lanes),
            }
        });
    }

    /// Tells the observers of a plain load or store and does it, unless it needs more care.
    #[inline(never)]
    fn access_watched(&mut self, instruction: &MemoryInstruction, mapping: &Mapping) -> bool {
        if !self.announce_regular(instruction, mapping, self.stored(instruction)) {
            return false;
        }
        if instruction.transfer.is_none() {
            return self.access_uniform(instruction, mapping);
        }
        // The observers have been told, so what is left over must not come their way again.
        let rest = match self.transfer_or_refuse(instruction, mapping, None) {
            true if self.refused.is_empty() => return true,
            true => std::mem::take(&mut self.refused),
            false => self.mask,
        };
        self.admit_indexed(instruction, mapping, &rest, |machine, mapping, lanes, admitted| {
            machine.access_each(instruction, mapping, lanes, admitted);
        });
        true
    }

    /// The values that observers are told of. A copy has none, even if it was made into a store.
    fn stored<'i>(&self, instruction: &'i MemoryInstruction) -> &'i [Location] {
        match self.run.launch.kernel.function().insts[instruction.request.inst].op {
            Op::Store(_) => &instruction.values,
            _ => &[],
        }
    }

    /// Sorts the running lanes by the allocation that they point into.
    pub(super) fn for_each_allocation(
        &mut self,
        allocation: Location,
        mut visit: impl FnMut(&mut Self, &'a Mapping<'a>, &Mask),
    ) {
        self.for_each_value(allocation, self.mask, |machine, index, lanes| {
            visit(machine, machine.run.map.at(index), lanes);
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

    fn load_or_store(&mut self, instruction: &MemoryInstruction, mapping: &Mapping, lanes: &Mask) {
        let direction = instruction.request.direction;
        let is_seeded_store = self.run.plan.seeded && direction == Direction::Write;
        let may_transfer = instruction.transfer.is_some() && !is_seeded_store;
        let is_watched = self.observers.watch(mapping.id, direction);
        if is_watched || !may_transfer || !self.transfer(instruction, mapping, Some(lanes)) {
            self.check_and_access(instruction, mapping, lanes, is_watched && may_transfer);
        }
    }

    /// Checks each lane's access, tells the observers, and then does it.
    pub(super) fn check_and_access(
        &mut self,
        instruction: &MemoryInstruction,
        guess: &Mapping,
        lanes: &Mask,
        may_transfer: bool,
    ) {
        let request = instruction.request;
        self.admit_indexed(instruction, guess, lanes, |machine, mapping, lanes, admitted| {
            if machine.observers.watch(mapping.id, request.direction) {
                machine.announce(request, mapping, lanes, admitted, machine.stored(instruction));
            }
            let is_regular = may_transfer && mapping.id == guess.id && admitted == lanes;
            let rest =
                match is_regular && machine.transfer_or_refuse(instruction, mapping, Some(lanes)) {
                    true => std::mem::take(&mut machine.refused),
                    false => *lanes,
                };
            machine.access_each(instruction, mapping, &rest, admitted);
        });
    }

    /// The components that are out of bounds read as zeros, and are not written.
    fn access_each(
        &mut self,
        instruction: &MemoryInstruction,
        mapping: &Mapping,
        lanes: &Mask,
        admitted: &Mask,
    ) {
        let stores = instruction.form.kind == AccessKind::Store;
        // Private stores never meet. Tools keep more variables in memory, and must not change the order.
        let may_meet = stores && !matches!(mapping.backing, Backing::Private(_));
        let shuffled = if may_meet { self.shuffled(lanes) } else { None };
        let access = |lane: usize| {
            let (request, offset) = (instruction.request, self.offsets[lane]);
            let inside = if admitted.contains(lane) {
                0..request.bytes
            } else {
                request.part_inside(mapping, offset)
            };
            self.changes += u64::from(stores && mapping.is_shared() && !inside.is_empty());
            let positions = (0..).step_by(instruction.element_bytes);
            for (position, &value) in positions.zip(&instruction.values) {
                let offset = offset.wrapping_add(position);
                match (stores, inside.contains(&position)) {
                    (true, true) => self.memory.store(
                        mapping,
                        lane,
                        offset,
                        value.ty,
                        self.values.get(value, lane),
                    ),
                    (true, false) => {}
                    (false, true) => self.values.set(
                        value,
                        lane,
                        self.memory.load(mapping, lane, offset, value.ty),
                    ),
                    (false, false) => self.values.set(value, lane, 0),
                }
            }
        };
        // Uniform values have a uniform address, so one lane does for all.
        let enough = if instruction.transfer.is_none() { 1 } else { usize::MAX };
        match shuffled {
            Some(order) => order.into_iter().for_each(access),
            None => lanes.lanes().take(enough).for_each(access),
        }
    }
}
