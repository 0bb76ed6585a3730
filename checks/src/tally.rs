//! Counts what the batches of a launch find, with a result that does not depend on their order.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use parking_lot::Mutex;

use crate::lanes::Item;

/// All the faults with one key, told by the lowest work-item that had one.
#[derive(Clone)]
pub struct Sighting<Detail> {
    pub item: Item,
    pub count: u64,
    pub detail: Detail,
}

impl<Detail> Sighting<Detail> {
    pub fn absorb(&mut self, other: Self) {
        self.count += other.count;
        if other.item < self.item {
            (self.item, self.detail) = (other.item, other.detail);
        }
    }
}

pub struct Tally<Key, Detail>(Mutex<BTreeMap<Key, Sighting<Detail>>>);

impl<Key: Ord, Detail> Tally<Key, Detail> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn has(&self, key: &Key) -> bool {
        self.0.lock().contains_key(key)
    }

    pub fn add(&self, key: Key, new: Sighting<Detail>) {
        match self.0.lock().entry(key) {
            Entry::Vacant(entry) => _ = entry.insert(new),
            Entry::Occupied(entry) => entry.into_mut().absorb(new),
        }
    }

    pub fn into_sightings(self) -> impl Iterator<Item = (Key, Sighting<Detail>)> {
        self.0.into_inner().into_iter()
    }
}
