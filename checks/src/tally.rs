//! Counts what the batches of a launch find, with a result that does not depend on their order.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use parking_lot::Mutex;

use crate::describe::Describer;
use crate::lanes::Item;
use crate::live::Audience;
use crate::{Finding, Witness};

/// All the faults with one key, told by the lowest work-item that had one.
pub struct Sighting<Detail> {
    pub item: Item,
    pub count: u64,
    pub detail: Detail,
}

impl<Detail> Sighting<Detail> {
    pub fn absorb(&mut self, item: Item, count: u64, detail: impl FnOnce() -> Detail) {
        self.count += count;
        if item < self.item {
            (self.item, self.detail) = (item, detail());
        }
    }
}

type Wording<'a, Key, Detail> = Box<dyn Fn(&Describer, Key, Item, &Detail) -> Finding + Sync + 'a>;

pub struct Tally<'a, Key, Detail> {
    pub audience: Audience<'a>,
    wording: Wording<'a, Key, Detail>,
    sightings: Mutex<BTreeMap<Key, Sighting<Detail>>>,
}

impl<'a, Key: Copy + Ord, Detail> Tally<'a, Key, Detail> {
    pub fn new(
        audience: Audience<'a>,
        wording: impl Fn(&Describer, Key, Item, &Detail) -> Finding + Sync + 'a,
    ) -> Self {
        Self { audience, wording: Box::new(wording), sightings: Mutex::default() }
    }

    pub fn add(&self, key: Key, Sighting { item, count, detail }: Sighting<Detail>) {
        self.add_with(key, item, count, || detail);
    }

    /// `detail` is called only if the work-item is the lowest so far.
    pub fn add_with(&self, key: Key, item: Item, count: u64, detail: impl FnOnce() -> Detail) {
        match self.sightings.lock().entry(key) {
            Entry::Vacant(entry) => {
                let new = entry.insert(Sighting { item, count, detail: detail() });
                let work_item = item.in_range(&self.audience.describer.launch.range);
                self.audience.tell(self.finding(key, new), work_item);
            }
            Entry::Occupied(entry) => entry.into_mut().absorb(item, count, detail),
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.sightings.lock().iter().map(|(&key, sighting)| self.finding(key, sighting)).collect()
    }

    fn finding(&self, key: Key, sighting: &Sighting<Detail>) -> Finding {
        let finding =
            (self.wording)(&self.audience.describer, key, sighting.item, &sighting.detail);
        let work_item = sighting.item.in_range(&self.audience.describer.launch.range);
        let witness = finding.witness.or_else(|| Some(Witness::One(work_item).into()));
        Finding { count: sighting.count, witness, ..finding }
    }
}
