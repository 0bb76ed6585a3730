//! Replays logs against the shadow of one space, and records the races.
//!
//! A cell keeps two accesses of each class: the two work-items that are farthest apart among those
//! that nothing later has superseded. Barriers order whole sub-groups and work-groups, so an access
//! that they do not order after all of those is not ordered after one of these two.

use std::collections::hash_map::Entry;
use std::ops::Range;

use refcl_interp::{AllocationId, Mask};
use refcl_ir::Inst;
use rustc_hash::FxHashMap;

use super::areas::Address;
use super::event::Class;
use super::history::{Event, History, Stamp};
use super::log::{Access, Action};
use super::order::{SharedOrder, Signalling};
use super::scope::Circle;
use super::shadow::{PAGE_BYTES, Page, Shadow};
use super::{BatchOrder, Log, Manner, Order, Scope, Setting, Signal, Space};
use crate::lanes::{Item, for_each_run};
use crate::tally::Sighting;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RaceKey {
    pub earlier: Inst,
    pub later: Inst,
    pub same_value: bool,
}

#[derive(Clone, Copy)]
pub struct Side {
    pub item: Item,
    pub manner: Manner,
    pub allocation: AllocationId,
}

pub struct Race {
    pub earlier: Side,
    pub later: Side,
    pub distance: Scope,
    /// Where the two meet in the later one's allocation.
    pub offset: u64,
    pub bytes: u64,
}

/// The races of one replay.
#[derive(Default)]
struct Found {
    /// Each with the serial number of the last access that was counted for it.
    races: FxHashMap<RaceKey, (Sighting<Race>, u64)>,
    serial: u64,
}

#[derive(Default)]
pub struct Detector {
    history: History,
    shadow: Shadow,
    order: SharedOrder,
    found: Found,
}

impl Detector {
    /// Takes all accesses so far to happen before all that are to come.
    pub fn forget(&mut self) {
        self.history.forget();
        self.order = SharedOrder::default();
    }

    pub fn replay(&mut self, log: &Log, batch: &mut BatchOrder, setting: &Setting) {
        for entry in log.entries() {
            let mask = &entry.mask;
            match entry.action {
                Action::Access(ref access) => self.access(log, access, mask, batch, setting),
                Action::Fence { order, scope } => {
                    batch.fence(mask, order, scope, self.history.tick(), setting);
                }
                Action::Barrier { team, scope, is_fenced } => {
                    batch.barrier(mask, [team, scope], is_fenced, self.history.tick(), setting);
                }
            }
        }
        self.found.races.drain().for_each(|(key, (race, _))| setting.races.add(key, race));
    }

    fn access(
        &mut self,
        log: &Log,
        access: &Access,
        mask: &Mask,
        batch: &mut BatchOrder,
        setting: &Setting,
    ) {
        let Some(placement) = setting.areas.placement(access.allocation) else { return };
        let shape = batch.shape;
        let mut current = access.manner.map(|manner| {
            if self.history.is_full() {
                self.history.restart();
                self.shadow = Shadow::default();
            }
            let Access { inst, allocation, .. } = *access;
            let (first_group, group_size) = (shape.first_group, shape.group_size as u16);
            let event = Event { first_group, group_size, inst, allocation, manner };
            Current::new(event, self.history.add(event), access, log.stored(access))
        });
        for_each_run(mask, shape, |group, run| {
            log.for_each_stretch(access, run, |lanes, offset| {
                let address = placement.address(group, offset);
                let stretch = Stretch { lanes, address, offset, bytes: access.bytes };
                match (access.signal, &mut current) {
                    (None, Some(current)) => self.check(current, stretch, batch, setting),
                    (None, None) => {}
                    (Some(mut signal), current) => {
                        if placement.space == Space::Local {
                            signal.scope = signal.scope.min(Scope::WorkGroup);
                        }
                        for single in stretch.singles() {
                            self.signal(signal, current.as_mut(), single, batch, setting);
                        }
                    }
                }
            });
        });
    }

    /// One lane's atomic operation: it acquires, accesses its object, and releases.
    fn signal(
        &mut self,
        signal: Signal,
        current: Option<&mut Current>,
        single: Stretch,
        batch: &mut BatchOrder,
        setting: &Setting,
    ) {
        let (object, lane) = (single.address, single.lanes.start);
        if signal.reads {
            Signalling { batch, shared: &mut self.order, setting, signal, object, lane }.read();
        }
        if let Some(current) = current {
            self.check(current, single, batch, setting);
        }
        if signal.writes {
            let now = self.history.tick();
            Signalling { batch, shared: &mut self.order, setting, signal, object, lane }.write(now);
        }
    }

    fn check(
        &mut self,
        current: &mut Current,
        mut stretch: Stretch,
        batch: &BatchOrder,
        setting: &Setting,
    ) {
        let Self { history, shadow, order, found, .. } = self;
        let mut checker = Checker { history, order, batch, setting, current, found };
        while !stretch.lanes.is_empty() {
            let room = PAGE_BYTES - stretch.address.offset as usize % PAGE_BYTES;
            let fitting = if stretch.lanes.len() == 1 { 1 } else { room / stretch.bytes as usize };
            let part = stretch.take(fitting.max(1));
            if part.lanes.len() == 1
                || !checker.take_over(shadow.page(part.address, part.bytes), &part)
            {
                part.singles().for_each(|single| checker.check_lane(shadow, single));
            }
        }
    }
}

/// Lanes whose accesses follow each other in memory.
struct Stretch {
    lanes: Range<usize>,
    address: Address,
    /// Of the same byte as `address`, but in the allocation.
    offset: u64,
    bytes: u64,
}

impl Stretch {
    /// Splits off its first lanes.
    fn take(&mut self, count: usize) -> Self {
        let count = count.min(self.lanes.len());
        let front = Self { lanes: self.lanes.start..self.lanes.start + count, ..*self };
        self.lanes.start += count;
        self.address.offset += count as u64 * self.bytes;
        self.offset += count as u64 * self.bytes;
        front
    }

    fn singles(mut self) -> impl Iterator<Item = Self> {
        self.lanes.clone().map(move |_| self.take(1))
    }
}

/// The access that is being checked, and the lane of it that is.
struct Current<'a> {
    event: Event,
    first_stamp: Stamp,
    stored: &'a [u8],
    /// Whether it takes the place of earlier atomic writes, ordered or not. Kernels for 1.x read
    /// from a counter that they are the last to touch it, and then reset it with a plain write.
    supersedes_atomics: bool,
    lane: usize,
    sub_group: Range<usize>,
    work_group: Range<usize>,
}

impl<'a> Current<'a> {
    fn new(event: Event, first_stamp: Stamp, access: &Access, stored: &'a [u8]) -> Self {
        let supersedes_atomics = access
            .signal
            .is_some_and(|signal| signal.order == Order::Legacy && signal.reads && signal.writes);
        let (sub_group, work_group) = (0..0, 0..0);
        Self { event, first_stamp, stored, supersedes_atomics, lane: 0, sub_group, work_group }
    }
}

struct Checker<'a, 'log> {
    history: &'a History,
    order: &'a SharedOrder,
    batch: &'a BatchOrder,
    setting: &'a Setting<'a>,
    current: &'a mut Current<'log>,
    found: &'a mut Found,
}

impl Checker<'_, '_> {
    /// The quick way for a stretch in one page: if each lane has one cell, which no other lane has
    /// touched, stamps them all. Otherwise does nothing.
    fn take_over(&self, page: &mut Page, stretch: &Stretch) -> bool {
        if 1 << page.cell_shift() != stretch.bytes {
            return false;
        }
        let Current { event, first_stamp, stored, .. } = *self.current;
        let (class, lanes) = (event.manner.class(), &stretch.lanes);
        let start = stretch.address.offset as usize % PAGE_BYTES;
        let cells = start >> page.cell_shift()..(start >> page.cell_shift()) + lanes.len();
        let (oldest, own_batch) = (self.history.oldest_stamp(), self.history.batch_stamp());
        let is_free = |stamps: &[Stamp]| {
            (lanes.start as u32..).zip(stamps).fold(true, |free, (lane, &stamp)| {
                free & ((stamp < oldest) | (stamp >= own_batch) & (stamp.lane() as u32 == lane))
            })
        };
        let matters = |other: &Class| *other == class || other.writes() || class.writes();
        let mut planes =
            Class::ALL.into_iter().filter(matters).flat_map(|other| page.planes(other));
        if !planes.all(|plane| plane.get(cells.clone()).is_none_or(is_free)) {
            return false;
        }

        let stamps = page.plane_mut(class, 0)[cells.clone()].iter_mut();
        stamps.zip(lanes.clone()).for_each(|(stamp, lane)| *stamp = first_stamp.with_lane(lane));
        let bytes = stretch.bytes as usize;
        if !stored.is_empty() {
            page.store(start, &stored[lanes.start * bytes..lanes.end * bytes]);
        }
        // The write stands for its lane's reads, and a plane of single bytes is worth freeing.
        if class == Class::Write && bytes == 1 {
            page.erase(Class::Read, cells);
        }
        true
    }

    fn check_lane(&mut self, shadow: &mut Shadow, single: Stretch) {
        let lane = single.lanes.start;
        self.found.serial += 1;
        self.current.lane = lane;
        if !self.current.sub_group.contains(&lane) {
            self.current.sub_group = self.batch.team(lane, Scope::SubGroup, self.setting);
            self.current.work_group = self.batch.team(lane, Scope::WorkGroup, self.setting);
        }
        let bytes = single.bytes as usize;
        let stored = self.current.stored.get(lane * bytes..(lane + 1) * bytes);
        let mut done = 0;
        while done < bytes {
            let address = Address { offset: single.address.offset + done as u64, ..single.address };
            let page = shadow.page(address, single.bytes | single.address.offset);
            let (start, width) = (address.offset as usize % PAGE_BYTES, 1 << page.cell_shift());
            let stored = stored.map(|stored| &stored[done..done + width]);
            self.check_cell(page, start, single.offset + done as u64, stored);
            self.stamp_cell(page, start >> page.cell_shift());
            if let Some(stored) = stored {
                page.store(start, stored);
            }
            done += width;
        }
    }

    /// How far the work-item of a past access is from the current one, or None if that access
    /// happens before this one.
    #[inline]
    fn unordered(&self, stamp: Stamp) -> Option<Scope> {
        if stamp < self.history.oldest_stamp() {
            return None;
        }
        let Current { event, lane, sub_group, work_group, .. } = &*self.current;
        let in_batch = stamp >= self.history.batch_stamp()
            || self.history.event(stamp).first_group == event.first_group;
        let [sub_group_barrier, work_group_barrier] = self.batch.barriers(*lane);
        let (distance, ordered_until) = match stamp.lane() {
            other if !in_batch || !work_group.contains(&other) => (Scope::Device, 0),
            other if other == *lane => return None,
            other if sub_group.contains(&other) => (Scope::SubGroup, sub_group_barrier),
            _ => (Scope::WorkGroup, work_group_barrier),
        };
        (self.history.time(stamp) >= ordered_until && !self.is_acquired(stamp)).then_some(distance)
    }

    #[inline]
    fn is_acquired(&self, stamp: Stamp) -> bool {
        self.batch.acquired(self.current.lane).is_some_and(|clock| {
            let item = self.history.event(stamp).item(stamp.lane());
            Scope::WITHIN_GROUP.into_iter().any(|scope| {
                let circle = Circle::around(item, scope, self.setting.sub_group_size);
                self.order.releases.covers(clock, circle, self.history.time(stamp))
            })
        })
    }

    fn check_cell(&mut self, page: &Page, start: usize, offset: u64, stored: Option<&[u8]>) {
        let manner = self.current.event.manner;
        for class in Class::ALL.into_iter().filter(|class| class.writes() || manner.writes()) {
            for &stamp in
                page.planes(class).iter().filter_map(|plane| plane.get(start >> page.cell_shift()))
            {
                let Some(distance) = self.unordered(stamp) else { continue };
                let earlier = self.history.event(stamp).manner;
                if earlier.conflicts(manner, distance) {
                    let same_value = earlier == Manner::Store
                        && stored.is_some_and(|stored| page.holds(start, stored));
                    self.report(stamp, distance, offset, 1 << page.cell_shift(), same_value);
                }
            }
        }
    }

    fn stamp_cell(&self, page: &mut Page, cell: usize) {
        let class = self.current.event.manner.class();
        if self.current.supersedes_atomics {
            page.erase(class, cell..cell + 1);
        }
        let [first, second] = page.stamps(class, cell);
        let which = match self.unordered(first) {
            None => 0,
            // If the two are not equally far from here, they are already the farthest apart.
            Some(distance) if self.unordered(second).is_some_and(|other| other != distance) => {
                return;
            }
            Some(_) => 1,
        };
        page.plane_mut(class, which)[cell] = self.current.first_stamp.with_lane(self.current.lane);
    }

    #[cold]
    fn report(&mut self, stamp: Stamp, distance: Scope, offset: u64, bytes: u64, same_value: bool) {
        let (earlier, later) = (self.history.event(stamp), &self.current.event);
        let side = |event: &Event, lane| Side {
            item: event.item(lane),
            manner: event.manner,
            allocation: event.allocation,
        };
        let key = RaceKey { earlier: earlier.inst, later: later.inst, same_value };
        let (earlier, later) = (side(earlier, stamp.lane()), side(later, self.current.lane));
        let detail = Race { earlier, later, distance, offset, bytes };
        let new = Sighting { item: later.item, count: 1, detail };
        let serial = self.found.serial;
        match self.found.races.entry(key) {
            Entry::Vacant(entry) => _ = entry.insert((new, serial)),
            Entry::Occupied(entry) => {
                let (sighting, counted) = entry.into_mut();
                if std::mem::replace(counted, serial) != serial {
                    sighting.absorb(new);
                }
            }
        }
    }
}
