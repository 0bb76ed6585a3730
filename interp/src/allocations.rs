//! The memory that the pointers of one launch can belong to.
//!
//! A kernel may follow a stored address into any shared memory of its context, of which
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
    pub(crate) fn indirect(Shared { view, permission, .. }: &Shared) -> Self {
        Self {
            origin: Origin::Indirect,
            space: AddressSpace::Global,
            size: view.len() as u64,
            permission: *permission,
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

    #[inline]
    fn index(&self, id: AllocationId) -> &Allocation {
        let found = || self.found.get(id.index() - self.known.len());
        self.known.get(id.index()).or_else(found).expect("ids are only given to allocations")
    }
}

/// One allocation of [`SharedMemory`].
#[derive(Clone, Debug)]
pub struct Shared {
    pub view: View,
    pub permission: Permission,
    /// One bit, which it has in common with the allocations that the host can declare all at once.
    pub class: u8,
}

/// The memory of a context that kernels can reach by its address. A clone is a snapshot, and takes
/// constant time.
#[derive(Clone, Debug, Default)]
pub struct SharedMemory {
    by_address: RedBlackTreeMapSync<u64, Shared>,
    /// The sizes of some allocations that have been freed, whose addresses nothing else has yet.
    freed: RedBlackTreeMapSync<u64, u64>,
    /// The allocations that the host says a launch may reach, by their addresses. The engine lets
    /// it reach all the others too, and leaves it to a check to object.
    pub named: BTreeMap<u64, View>,
    /// The classes of which the host says that a launch may reach every allocation.
    pub open_classes: u8,
}

impl SharedMemory {
    pub fn insert(&mut self, allocation: Shared) {
        self.by_address.insert_mut(allocation.view.address(), allocation);
    }

    pub fn remove(&mut self, address: u64) {
        self.by_address.remove_mut(&address);
    }

    /// Until [`Self::forget_freed`], these addresses lead nowhere, however near other memory lies.
    pub fn note_freed(&mut self, address: u64, bytes: u64) {
        self.freed.insert_mut(address, bytes);
    }

    pub fn forget_freed(&mut self, address: u64) {
        self.freed.remove_mut(&address);
    }

    pub fn is_freed(&self, address: u64) -> bool {
        let before = self.freed.range(..=address).next_back();
        before.is_some_and(|(start, &bytes)| address - start < bytes)
    }

    pub fn is_empty(&self) -> bool {
        self.by_address.is_empty()
    }

    /// The allocation that an address is in or just past.
    pub fn find(&self, address: u64) -> Option<&Shared> {
        self.before(address).filter(|it| address - it.view.address() <= it.view.len() as u64)
    }

    /// What the host says a launch may reach, by name or by class. Some may come twice.
    pub fn declared(&self) -> impl Iterator<Item = &View> {
        let all = (self.open_classes != 0).then(|| self.by_address.values()).into_iter().flatten();
        let open = all.filter(|it| it.class & self.open_classes != 0);
        self.named.values().chain(open.map(|it| &it.view))
    }

    /// Whether the allocation that starts at `address` is among [`Self::declared`].
    pub fn is_declared(&self, address: u64) -> bool {
        self.named.contains_key(&address)
            || self.by_address.get(&address).is_some_and(|it| it.class & self.open_classes != 0)
    }

    pub(crate) fn views(&self) -> impl Iterator<Item = &View> {
        self.by_address.values().map(|it| &it.view).chain(self.named.values())
    }

    /// The same allocations, each with another view at its address.
    pub(crate) fn map_views(&self, replace: impl Fn(&View) -> View) -> Self {
        let mut mapped = self.clone();
        mapped.named.values_mut().for_each(|view| *view = replace(view));
        for shared in self.by_address.values() {
            mapped.insert(Shared { view: replace(&shared.view), ..*shared });
        }
        mapped
    }

    /// The last allocation that starts at an address or before it, and the first after it.
    pub(crate) fn around(&self, address: u64) -> impl Iterator<Item = &Shared> {
        let after = self.by_address.range(address.saturating_add(1)..).map(|(_, it)| it);
        self.before(address).into_iter().chain(after.take(1))
    }

    /// The allocations that have a byte in common with `other`.
    pub(crate) fn overlapping(&self, other: &View) -> impl Iterator<Item = &Shared> {
        let (start, end) = (other.address(), other.address() + other.len() as u64);
        let earlier = self.by_address.range(..end).rev().map(|(_, it)| it);
        earlier.take_while(move |it| it.view.address() + it.view.len() as u64 > start)
    }

    fn before(&self, address: u64) -> Option<&Shared> {
        self.by_address.range(..=address).next_back().map(|(_, it)| it)
    }
}
