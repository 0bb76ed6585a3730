//! Finds the allocation of a *bare address*: a pointer that was loaded, or made from an integer.
//!
//! An address alone does not say where it came from. The end of one sub-buffer is the start of the
//! next, and arguments may overlap. So the allocation that holds the address is only a guess, which
//! serves as long as accesses fit it. One that does not fit goes to the allocation that it lands in,
//! if the address can have come from there. Otherwise it is out of bounds.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use super::{FIRST_WINDOW, Home, MemoryMap, WINDOW_BITS};
use crate::bytecode::Request;
use crate::{Allocation, AllocationId, Origin, View};

/// How far outside an allocation an address may be and still be blamed on it.
const STRAY_DISTANCE: u64 = 1 << 23;

/// How far an address is outside a range; zero at its very end too.
fn distance(address: u64, start: u64, size: u64) -> u64 {
    address.checked_sub(start).map_or_else(|| start - address, |it| it.saturating_sub(size))
}

impl<'a> MemoryMap<'a> {
    /// An allocation that an address is in or just past, or else [`AllocationId::NOWHERE`].
    pub fn owner(&self, address: u64) -> &Home<'a> {
        self.within(address, 0)
    }

    /// The allocation that an address is in, or else the one that it most likely strayed from.
    pub fn nearest(&self, address: u64) -> &Home<'a> {
        self.within(address, STRAY_DISTANCE)
    }

    /// Where an access through a bare address belongs, when it does not fit the guess.
    pub fn landing(&self, guess: &Home, offset: u64, request: Request) -> AllocationId {
        let address = guess.address.wrapping_add(offset);
        let first = if guess.id == AllocationId::NOWHERE { self.nearest(address) } else { guess };
        let fit = |home: &&Home| {
            let inside = request.part_inside(home, address.wrapping_sub(home.address));
            let is_permitted = !inside.is_empty() && home.permits(request.direction);
            Reverse((inside.end - inside.start, is_permitted))
        };
        let (parameters, indirect) = (..self.parameters_end, self.indirect_start..);
        let others = self.homes[parameters].iter().chain(&self.homes[indirect]);
        let others = others.filter(|other| other.is_shared() && self.may_be_from(other, guess));
        std::iter::once(first).chain(others).min_by_key(fit).unwrap_or(first).id
    }

    /// Whether an address that seems to belong to `guess` may have been made from `other`.
    fn may_be_from(&self, other: &Home, guess: &Home) -> bool {
        let origin = |home: &Home| self.launch.allocations[home.id].origin;
        let is_exposed = |home| self.launch.kernel.analysis().pointers.may_expose(origin(home));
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
    fn within(&self, address: u64, limit: u64) -> &Home<'a> {
        let nowhere = self.home(0);
        if (FIRST_WINDOW..2 * FIRST_WINDOW).contains(&address) {
            let home = self.home((address - FIRST_WINDOW) >> WINDOW_BITS);
            return if home.address.abs_diff(address) <= 1 << WINDOW_BITS { home } else { nowhere };
        }
        let sorted = self.by_address.get_or_init(|| self.outermost_buffers());
        let after = sorted.partition_point(|home| home.address <= address);
        let neighbours = sorted[after.saturating_sub(1)..sorted.len().min(after + 1)].iter();
        let gaps = neighbours.map(|home| (distance(address, home.address, home.size), home));
        let (gap, known) = gaps.min_by_key(|&(gap, _)| gap).unwrap_or((u64::MAX, nowhere));
        if gap > 0
            && !self.launch.shared.is_empty()
            && let Some(home) = self.in_shared_memory(address, limit.min(gap - 1))
        {
            return home;
        }
        if gap <= limit { known } else { nowhere }
    }

    /// The shared allocations that lie inside no other, by address.
    fn outermost_buffers(&self) -> Vec<Home<'a>> {
        let mut sorted: Vec<Home> = self.homes.iter().copied().filter(Home::is_shared).collect();
        sorted.sort_by_key(|home| (home.address, Reverse(home.size)));
        sorted.dedup_by(|next, kept| next.address + next.size <= kept.address + kept.size);
        sorted
    }

    /// Gives an allocation its number when an address first leads to it.
    fn in_shared_memory(&self, address: u64, limit: u64) -> Option<&Home<'a>> {
        let found = self.found_by_address.read().range(..=address).next_back().map(|(_, &id)| id);
        let found = found.map(|id| self.home(id.index() as u64));
        if let Some(home) = found.filter(|home| home.holds(address - home.address, 0)) {
            return Some(home);
        }
        let gap = |view: &&View| distance(address, view.address(), view.len() as u64);
        let view =
            self.launch.shared.around(address).min_by_key(gap).filter(|it| gap(it) <= limit)?;
        let mut by_address = self.found_by_address.write();
        let count = by_address.len();
        let id = *by_address.entry(view.address()).or_insert_with(|| {
            let id = AllocationId::new(self.homes.len() + count);
            self.launch.allocations.add(id, Allocation::indirect(view));
            self.found.insert(count, Home::new(self.launch, id, &mut 0));
            id
        });
        Some(self.home(id.index() as u64))
    }
}
