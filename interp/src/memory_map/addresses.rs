//! Finds the allocation of a *bare address*: a pointer that was loaded, or made from an integer.
//!
//! An address alone does not say where it came from. The end of one sub-buffer is the start of the
//! next, and arguments may overlap. So the allocation that holds the address is only a guess, which
//! serves as long as accesses fit it. One that does not fit goes to the allocation that it lands in,
//! if the address can have come from there. Otherwise it is out of bounds.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::{FIRST_WINDOW, Mapping, MemoryMap, WINDOW_BITS};
use crate::bytecode::Request;
use crate::{Allocation, AllocationId, Origin, Shared};

/// How far outside an allocation an address may be and still be blamed on it.
const STRAY_DISTANCE: u64 = 1 << 23;

/// How far an address is outside a range; zero at its very end too.
fn distance(address: u64, start: u64, size: u64) -> u64 {
    address.checked_sub(start).map_or_else(|| start - address, |it| it.saturating_sub(size))
}

impl<'a> MemoryMap<'a> {
    /// An allocation that an address is in or just past, or else [`AllocationId::NOWHERE`].
    pub fn owner(&self, address: u64) -> &Mapping<'a> {
        self.within(address, 0)
    }

    /// The first and the number of some addresses that have the same owner as this one, and include it.
    pub fn same_owner(&self, address: u64) -> (u64, u64) {
        let owner = self.owner(address);
        let (start, end) = (owner.address, owner.address.saturating_add(owner.size));
        let has_company = |sorted: &Vec<Mapping>| {
            // No buffer in this list lies inside another, so their ends rise as their starts do.
            let next = &sorted[sorted.partition_point(|it| it.address + it.size < start)..];
            next.iter().take_while(|it| it.address <= end).any(|it| it.id != owner.id)
        };
        let is_alone = !self.by_address.get().is_some_and(has_company);
        // Its very start may be the end of another, and its end the start.
        match is_alone && (start + 1..end).contains(&address) {
            true => (start + 1, owner.size - 1),
            false => (address, 1),
        }
    }

    /// The allocation that an address is in, or else the one that it most likely strayed from.
    pub fn nearest(&self, address: u64) -> &Mapping<'a> {
        self.within(address, STRAY_DISTANCE)
    }

    /// Where an access through a bare address belongs, when it does not fit the guess.
    pub fn landing(&self, guess: &Mapping, offset: u64, request: Request) -> AllocationId {
        let address = guess.address.wrapping_add(offset);
        let first = if guess.id == AllocationId::NOWHERE { self.nearest(address) } else { guess };
        let fit = |mapping: &&Mapping| {
            let inside = request.part_inside(mapping, address.wrapping_sub(mapping.address));
            let is_permitted = !inside.is_empty() && mapping.permits(request.direction);
            Reverse((inside.end - inside.start, is_permitted))
        };
        let (parameters, indirect) = (..self.parameters_end, self.indirect_start..);
        let others = self.mappings[parameters].iter().chain(&self.mappings[indirect]);
        let others = others.filter(|other| other.is_shared() && self.may_be_from(other, guess));
        std::iter::once(first).chain(others).min_by_key(fit).unwrap_or(first).id
    }

    /// Whether an address that seems to belong to `guess` may have been made from `other`.
    fn may_be_from(&self, other: &Mapping, guess: &Mapping) -> bool {
        let origin = |mapping: &Mapping| self.launch.allocations[mapping.id].origin;
        let is_exposed =
            |mapping| self.launch.kernel.analysis().pointers.may_expose(origin(mapping));
        match origin(other) {
            _ if !guess.is_shared() => guess.id == AllocationId::NOWHERE,
            // These never touch each other, but a buffer may lie in one.
            Origin::Indirect => other.overlaps(guess),
            // Where the kernel lets out the address of one argument and not of its neighbour, an
            // access that crosses over is an overflow. If it lets out neither, another launch has.
            _ => is_exposed(other) || !is_exposed(guess),
        }
    }

    /// The nearest allocation that is no further from an address than `limit`.
    fn within(&self, address: u64, limit: u64) -> &Mapping<'a> {
        let nowhere = self.at(0);
        if (FIRST_WINDOW..2 * FIRST_WINDOW).contains(&address) {
            let mapping = self.at((address - FIRST_WINDOW) >> WINDOW_BITS);
            return if mapping.address.abs_diff(address) <= 1 << WINDOW_BITS {
                mapping
            } else {
                nowhere
            };
        }
        let sorted = self.by_address.get_or_init(|| self.outermost_buffers());
        let after = sorted.partition_point(|mapping| mapping.address <= address);
        let neighbours = sorted[after.saturating_sub(1)..sorted.len().min(after + 1)].iter();
        let gaps =
            neighbours.map(|mapping| (distance(address, mapping.address, mapping.size), mapping));
        let (gap, known) = gaps.min_by_key(|&(gap, _)| gap).unwrap_or((u64::MAX, nowhere));
        if gap > 0 && self.launch.shared.is_freed(address) {
            return nowhere;
        }
        if gap > 0
            && !self.launch.shared.is_empty()
            && let Some(mapping) = self.in_shared_memory(address, limit.min(gap - 1))
        {
            return mapping;
        }
        if gap <= limit { known } else { nowhere }
    }

    /// The shared allocations that lie inside no other, by address.
    fn outermost_buffers(&self) -> Vec<Mapping<'a>> {
        let mut sorted: Vec<Mapping> =
            self.mappings.iter().copied().filter(Mapping::is_shared).collect();
        sorted.sort_by_key(|mapping| (mapping.address, Reverse(mapping.size)));
        sorted.dedup_by(|next, kept| next.address + next.size <= kept.address + kept.size);
        sorted
    }

    /// Gives an allocation its number when an address first leads to it.
    fn in_shared_memory(&self, address: u64, limit: u64) -> Option<&Mapping<'a>> {
        let found = self.found_by_address.read().range(..=address).next_back().map(|(_, &id)| id);
        let found = found.map(|id| self.at(id.index() as u64));
        if let Some(mapping) = found.filter(|mapping| mapping.holds(address - mapping.address, 0)) {
            return Some(mapping);
        }
        let gap = |it: &&Shared| distance(address, it.view.address(), it.view.len() as u64);
        let shared =
            self.launch.shared.around(address).min_by_key(gap).filter(|it| gap(it) <= limit)?;
        let mut by_address = self.found_by_address.write();
        let count = by_address.len();
        let id = *by_address.entry(shared.view.address()).or_insert_with(|| {
            let id = AllocationId::new(self.mappings.len() + count);
            self.launch.allocations.add(id, Allocation::indirect(shared));
            self.found.insert(count, Mapping::new(self.launch, id, &mut 0));
            id
        });
        Some(self.at(id.index() as u64))
    }
}
