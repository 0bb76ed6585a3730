//! Where each allocation of a launch lies, on the host and in the kernel's address space.
//!
//! A kernel's pointer is an allocation and an offset, so bounds are checked against the right allocation
//! however near another lies. Addresses only matter when a pointer is turned into a number, and
//! [`addresses`] finds the way back.

mod addresses;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use parking_lot::RwLock;
use refcl_builtins::types::{AddressSpace, Permission};
use refcl_simd::{Area, LaneBases, Region, Unshared};

use crate::analysis::PrivateSlot;
use crate::growing::GrowingTable;
use crate::plan::Plan;
use crate::saturating_usize;
use crate::{AllocationId, Direction, Launch, Origin, View};

/// Private and local allocations each get a window of addresses, and start in its middle. Every
/// work-item sees the same addresses.
const FIRST_WINDOW: u64 = 1 << 59;
const WINDOW_BITS: u32 = 33;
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

/// Where one allocation lies, and what may be done to it.
#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    pub id: AllocationId,
    pub backing: Backing<'a>,
    pub size: u64,
    pub address: u64,
    permission: Permission,
    /// Whether a forbidden write must be dropped, as the memory may not be ours to change.
    is_protected: bool,
    pub atomic_lock: Option<&'a RwLock<()>>,
}

impl<'a> Mapping<'a> {
    /// A local allocation is put at `local_bytes`, which then grows.
    fn new(launch: &'a Launch, id: AllocationId, local_bytes: &mut usize) -> Self {
        let allocation = &launch.allocations[id];
        let window = FIRST_WINDOW + ((id.index() as u64) << WINDOW_BITS) + (1 << (WINDOW_BITS - 1));
        let (backing, address) = match (&allocation.view, allocation.origin) {
            (Some(view), _) => (Backing::Shared(view.region()), view.address()),
            (_, Origin::Slot(slot)) => {
                (Backing::Private(launch.kernel.analysis().private.slots[slot]), window)
            }
            _ if allocation.space == AddressSpace::Local => {
                let start = *local_bytes;
                let padded = allocation.size.checked_next_multiple_of(LOCAL_ALIGNMENT);
                *local_bytes = start.saturating_add(padded.map_or(usize::MAX, saturating_usize));
                (Backing::Local { start }, window)
            }
            _ => (Backing::Missing, 0),
        };
        let is_protected = allocation.space == AddressSpace::Constant
            || allocation.view.as_ref().is_some_and(View::is_hosts);
        let (size, permission) = (allocation.size, allocation.permission);
        let atomic_lock = allocation.view.as_ref().and_then(View::atomic_lock);
        Self { id, backing, size, address, permission, is_protected, atomic_lock }
    }

    /// Whether other batches see it too.
    #[inline(always)]
    pub fn is_shared(&self) -> bool {
        matches!(self.backing, Backing::Shared(_))
    }

    /// Whether an access in this direction is forbidden and must not take place.
    pub fn drops(&self, direction: Direction) -> bool {
        direction == Direction::Write && self.is_protected && !self.permits(direction)
    }

    fn overlaps(&self, other: &Mapping) -> bool {
        self.address < other.address + other.size && other.address < self.address + self.size
    }

    /// For uniform accesses. Private memory is open to them only if there is just one lane.
    fn area(&self) -> Area<'a> {
        let (len, is_aligned) = (self.size as usize, self.address.is_multiple_of(8));
        let unshared = |is_private, start| Area {
            unshared: Some(Unshared { is_private, start, len }),
            ..Area::CLOSED
        };
        match self.backing {
            Backing::Shared(region) if is_aligned => {
                let open = |direction| if self.permits(direction) { region } else { Region::EMPTY };
                Area {
                    readable: open(Direction::Read),
                    writable: open(Direction::Write),
                    unshared: None,
                }
            }
            Backing::Local { start } => unshared(false, start),
            Backing::Private(slot) => unshared(true, slot.start as usize),
            _ => Area::CLOSED,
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
    launch: &'a Launch<'a>,
    /// Of the allocations that were known at the start: the parameters first, indirect ones last.
    mappings: Vec<Mapping<'a>>,
    parameters_end: usize,
    indirect_start: usize,
    /// Of those that pointers have led to since.
    found: GrowingTable<Mapping<'a>>,
    found_by_address: RwLock<BTreeMap<u64, AllocationId>>,
    pub areas: Box<[Area<'a>]>,
    /// The bytes of local memory that each group has.
    pub local_stride: usize,
    by_address: OnceLock<Vec<Mapping<'a>>>,
    local_bases: OnceLock<Box<LaneBases>>,
    /// By the logarithm of the width of a cell.
    private_bases: [OnceLock<Box<LaneBases>>; 4],
}

impl<'a> MemoryMap<'a> {
    pub fn new(launch: &'a Launch) -> Self {
        let mut local_stride = 0;
        let mappings =
            launch.allocations.iter().map(|(id, _)| Mapping::new(launch, id, &mut local_stride));
        let mappings: Vec<Mapping> = mappings.collect();
        let (found, found_by_address, by_address, local_bases, private_bases) = Default::default();
        Self {
            launch,
            areas: mappings.iter().map(Mapping::area).collect(),
            mappings,
            parameters_end: 1 + launch.kernel.parameters().len(),
            indirect_start: launch.kernel.analysis().layout.allocations.len(),
            found,
            found_by_address,
            local_stride,
            by_address,
            local_bases,
            private_bases,
        }
    }

    /// For the value of an allocation register, which may be anything in an inactive lane.
    #[inline(always)]
    pub fn at(&self, index: u64) -> &Mapping<'a> {
        self.mappings.get(index as usize).unwrap_or_else(|| self.found_at(index as usize))
    }

    #[inline(never)]
    fn found_at(&self, index: usize) -> &Mapping<'a> {
        self.found.get(index - self.mappings.len()).unwrap_or(&self.mappings[0])
    }

    /// Whether an allocation is shared and under 4 GiB, and the kernel has no code that writes any byte of it.
    pub fn may_read_ahead(&self, id: AllocationId) -> bool {
        let (own, pointers) = (&self.mappings[id.index()], &self.launch.kernel.analysis().pointers);
        let is_written =
            |mapping: &Mapping| pointers.may_write(self.launch.allocations[mapping.id].origin);
        own.is_shared()
            && u32::try_from(own.size).is_ok()
            && !self.mappings.iter().any(|it| it.is_shared() && it.overlaps(own) && is_written(it))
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
    pub fn private_bases(&self, plan: &Plan, cell: u64) -> &LaneBases {
        self.private_bases[cell.ilog2() as usize]
            .get_or_init(|| LaneBases::new(plan.capacity(), 1, cell as u32))
    }
}
