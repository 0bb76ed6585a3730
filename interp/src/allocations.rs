//! The memory that the pointers of one launch can belong to.
//!
//! A kernel may follow a stored address into any shared virtual memory of its context, of which
//! there can be far more than it touches. So a launch holds a snapshot of that memory, which costs
//! nothing to take, and numbers an allocation of it only when a pointer first leads there.

use std::collections::BTreeMap;
use std::ops::Index;

use cranelift_entity::EntityRef;
use refcl_builtins::types::{AddressSpace, Permission};
use rpds::RedBlackTreeMapSync;

use crate::growing::GrowingTable;
use crate::{Origin, View};

/// Indexes [`Allocations`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AllocationId(u32);
cranelift_entity::entity_impl!(AllocationId, "allocation");

impl AllocationId {
    pub const NOWHERE: Self = Self(0);
}

#[derive(Clone, Debug)]
pub struct Allocation {
    pub origin: Origin,
    pub space: AddressSpace,
    pub size: u64,
    pub permission: Permission,
    /// None for private and local memory.
    pub view: Option<View>,
}

impl Allocation {
    pub(crate) fn indirect(view: &View) -> Self {
        Self {
            origin: Origin::Indirect,
            space: AddressSpace::Global,
            size: view.len() as u64,
            permission: Permission::ReadWrite,
            view: Some(view.clone()),
        }
    }
}

/// Those that are added while the launch runs are [`Origin::Indirect`], and overlap no other.
pub struct Allocations {
    known: Vec<Allocation>,
    found: GrowingTable<Allocation>,
}

impl Allocations {
    pub(crate) fn new(known: Vec<Allocation>) -> Self {
        Self { known, found: GrowingTable::default() }
    }

    /// `id` must be the first that is free.
    pub(crate) fn add(&self, id: AllocationId, allocation: Allocation) {
        self.found.insert(id.index() - self.known.len(), allocation);
    }

    /// Those that there are so far.
    pub fn iter(&self) -> impl Iterator<Item = (AllocationId, &Allocation)> {
        let all = self.known.iter().chain(self.found.iter());
        all.enumerate().map(|(index, it)| (AllocationId::new(index), it))
    }
}

impl Index<AllocationId> for Allocations {
    type Output = Allocation;

    fn index(&self, id: AllocationId) -> &Allocation {
        let found = || self.found.get(id.index() - self.known.len());
        self.known.get(id.index()).or_else(found).expect("ids are only given to allocations")
    }
}

/// The shared virtual memory of a context. A clone is a snapshot, and takes constant time.
#[derive(Clone, Debug, Default)]
pub struct SharedMemory {
    by_address: RedBlackTreeMapSync<u64, View>,
    /// The allocations that the host says a launch may reach, by their addresses. Only checks ask.
    pub declared: BTreeMap<u64, View>,
}

impl SharedMemory {
    pub fn insert(&mut self, view: View) {
        self.by_address.insert_mut(view.address(), view);
    }

    pub fn remove(&mut self, address: u64) {
        self.by_address.remove_mut(&address);
    }

    pub fn is_empty(&self) -> bool {
        self.by_address.is_empty()
    }

    /// The allocation that an address is in or just past.
    pub fn find(&self, address: u64) -> Option<&View> {
        self.before(address).filter(|view| address - view.address() <= view.len() as u64)
    }

    /// The last allocation that starts at an address or before it, and the first after it.
    pub(crate) fn around(&self, address: u64) -> impl Iterator<Item = &View> {
        let after = self.by_address.range(address.saturating_add(1)..).map(|(_, view)| view);
        self.before(address).into_iter().chain(after.take(1))
    }

    /// The allocations that have a byte in common with `other`.
    pub(crate) fn overlapping(&self, other: &View) -> impl Iterator<Item = &View> {
        let (start, end) = (other.address(), other.address() + other.len() as u64);
        let earlier = self.by_address.range(..end).rev().map(|(_, view)| view);
        earlier.take_while(move |view| view.address() + view.len() as u64 > start)
    }

    fn before(&self, address: u64) -> Option<&View> {
        self.by_address.range(..=address).next_back().map(|(_, view)| view)
    }
}
