//! Where each allocation of a launch lies, on the host and in the kernel's address space.

use std::sync::OnceLock;

use cranelift_entity::{EntityRef, PrimaryMap};
use parking_lot::RwLock;
use refcl_builtins::types::{AddressSpace, Permission};
use refcl_simd::{Area, LaneBases, Region};

use crate::analysis::PrivateSlot;
use crate::plan::Plan;
use crate::{AllocationId, Direction, Launch, Origin, View};

/// Private and local allocations each get a window of addresses, and start in its middle. Every
/// work-item sees the same addresses.
const FIRST_WINDOW: u64 = 1 << 59;
const WINDOW_BITS: u32 = 33;
/// How far outside a buffer an address may be and still be blamed on it.
const STRAY_DISTANCE: u64 = 1 << 23;
const LOCAL_ALIGNMENT: u64 = 64;

#[derive(Clone, Copy)]
pub enum Backing<'a> {
    /// A null or stray pointer leads here.
    Missing,
    Shared(Region<'a>),
    /// This far into each group's local memory.
    Local {
        start: usize,
    },
    Private(PrivateSlot),
}

#[derive(Clone, Copy)]
pub struct Home<'a> {
    pub id: AllocationId,
    pub backing: Backing<'a>,
    pub size: u64,
    pub address: u64,
    permission: Permission,
    /// Whether a forbidden write must be dropped, as the memory may not be ours to change.
    pub is_protected: bool,
    pub atomic_lock: Option<&'a RwLock<()>>,
}

impl<'a> Home<'a> {
    /// For uniform accesses, which reach private memory only if there is just one lane.
    fn area(&self) -> Area<'a> {
        let (len, is_aligned) = (self.size as usize, self.address.is_multiple_of(8));
        match self.backing {
            Backing::Shared(region) if is_aligned => {
                let open = |direction| if self.permits(direction) { region } else { Region::EMPTY };
                Area::Shared { readable: open(Direction::Read), writable: open(Direction::Write) }
            }
            Backing::Local { start } => Area::Local { start, len },
            Backing::Private(slot) => Area::Private { start: slot.start as usize, len },
            _ => Area::Closed,
        }
    }

    #[inline(always)]
    pub fn holds(&self, offset: u64, bytes: u64) -> bool {
        offset <= self.size && bytes <= self.size - offset
    }

    #[inline(always)]
    pub fn permits(&self, direction: Direction) -> bool {
        match direction {
            Direction::Read => self.permission != Permission::WriteOnly,
            Direction::Write => self.permission != Permission::ReadOnly,
        }
    }
}

pub struct MemoryMap<'a> {
    homes: PrimaryMap<AllocationId, Home<'a>>,
    pub areas: Box<[Area<'a>]>,
    /// The bytes of local memory that each group has.
    pub local_stride: usize,
    by_address: OnceLock<Vec<Home<'a>>>,
    local_bases: OnceLock<Box<LaneBases>>,
    /// By the logarithm of the granule.
    private_bases: [OnceLock<Box<LaneBases>>; 4],
}

impl<'a> MemoryMap<'a> {
    pub fn new(launch: &'a Launch) -> Self {
        let (mut homes, mut local_stride) = (PrimaryMap::new(), 0usize);
        for (id, allocation) in &launch.allocations {
            let window =
                FIRST_WINDOW + ((id.index() as u64) << WINDOW_BITS) + (1 << (WINDOW_BITS - 1));
            let (backing, address) = match (&allocation.view, allocation.origin) {
                (Some(view), _) => (Backing::Shared(view.region()), view.address()),
                (_, Origin::Slot(slot)) => {
                    (Backing::Private(launch.kernel.analysis().layout.private[slot]), window)
                }
                _ if allocation.space == AddressSpace::Local => {
                    let start = local_stride;
                    let padded = allocation.size.checked_next_multiple_of(LOCAL_ALIGNMENT);
                    local_stride = start.saturating_add(padded.unwrap_or(u64::MAX) as usize);
                    (Backing::Local { start }, window)
                }
                _ => (Backing::Missing, 0),
            };
            let is_protected = allocation.space == AddressSpace::Constant
                || allocation.view.as_ref().is_some_and(|view| view.is_shared_with_host());
            let (size, permission) = (allocation.size, allocation.permission);
            let atomic_lock = allocation.view.as_ref().and_then(View::atomic_lock);
            homes.push(Home { id, backing, size, address, permission, is_protected, atomic_lock });
        }
        let (by_address, local_bases, private_bases) = Default::default();
        let areas = homes.values().map(Home::area).collect();
        Self { homes, areas, local_stride, by_address, local_bases, private_bases }
    }

    /// For the value of an allocation register.
    #[inline(always)]
    pub fn home(&self, index: u64) -> &Home<'a> {
        let homes = self.homes.values().as_slice();
        homes.get(index as usize).unwrap_or(&homes[0])
    }

    /// Whether an allocation is shared, and no byte of it is among these.
    pub fn is_apart_from(&self, id: AllocationId, others: &[AllocationId]) -> bool {
        let bytes = |id: AllocationId| match self.homes[id].backing {
            Backing::Shared(region) => {
                Some(region.as_ptr().addr()..region.as_ptr().addr() + region.len())
            }
            _ => None,
        };
        bytes(id).is_some_and(|own| {
            let mut others = others.iter().filter_map(|&other| bytes(other));
            others.all(|other| other.end <= own.start || own.end <= other.start)
        })
    }

    /// The allocation that an address is in, or else the one that it most likely strayed from.
    pub fn owner(&self, address: u64) -> &Home<'a> {
        if (FIRST_WINDOW..2 * FIRST_WINDOW).contains(&address) {
            let home = self.home((address - FIRST_WINDOW) >> WINDOW_BITS);
            return if home.address.abs_diff(address) <= 1 << WINDOW_BITS {
                home
            } else {
                self.home(0)
            };
        }
        let sorted = self.by_address.get_or_init(|| self.outermost_buffers());
        let after = sorted.partition_point(|home| home.address <= address);
        let neighbours = &sorted[after.saturating_sub(1)..sorted.len().min(after + 1)];
        let distance = |home: &&Home| match address.checked_sub(home.address) {
            Some(offset) => offset.saturating_sub(home.size),
            None => home.address - address,
        };
        neighbours
            .iter()
            .filter(|home| distance(home) <= STRAY_DISTANCE)
            .min_by_key(distance)
            .unwrap_or(self.home(0))
    }

    /// The shared allocations that lie inside no other, by address.
    fn outermost_buffers(&self) -> Vec<Home<'a>> {
        let shared = self.homes.values().filter(|home| matches!(home.backing, Backing::Shared(_)));
        let mut sorted: Vec<Home> = shared.copied().collect();
        sorted.sort_by_key(|home| (home.address, std::cmp::Reverse(home.size)));
        sorted.dedup_by(|next, kept| next.address + next.size <= kept.address + kept.size);
        sorted
    }

    #[inline]
    pub fn local_bases(&self, plan: &Plan) -> &LaneBases {
        if plan.groups_per_batch == 1 {
            return LaneBases::zero();
        }
        self.local_bases.get_or_init(|| {
            LaneBases::new(plan.lanes(), plan.group_size(), self.local_stride as u32)
        })
    }

    #[inline]
    pub fn private_bases(&self, plan: &Plan, granule: u64) -> &LaneBases {
        self.private_bases[granule.ilog2() as usize]
            .get_or_init(|| LaneBases::new(plan.capacity(), 1, granule as u32))
    }
}
