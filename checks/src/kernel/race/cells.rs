//! Compares an access with the earlier ones that its cells of the shadow remember, and adds it.
//!
//! A cell keeps two accesses of each class: the two work-items that are farthest apart among those
//! that nothing later has superseded. Barriers order whole sub-groups and work-groups, so an access
//! that they do not order after all of those is not ordered after one of these two. Where atomic
//! operations order accesses too, the others are kept as well: see [`super::displaced`].

use std::collections::hash_map::Entry;
use std::ops::Range;

use refcl_interp::AllocationId;
use refcl_ir::Inst;
use rustc_hash::FxHashMap;

use super::access_kind::Class;
use super::areas::Address;
use super::class::Pair;
use super::displaced::{Allowance, Displaced, Lists, Run};
use super::history::{Event, History, Stamp};
use super::log::Access;
use super::releases::Releases;
use super::scope::ScopeInstance;
use super::shadow::{PAGE_BYTES, Page, Shadow};
use super::{AccessKind, BatchOrder, Order, RaceContext, Scope};
use crate::RaceClass;
use crate::lanes::Item;
use crate::tally::Sighting;

/// What was not kept, so that an access could not be judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Accesses,
    Releases,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RaceKey {
    pub earlier: Inst,
    pub later: Inst,
    pub class: RaceClass,
}

#[derive(Clone, Copy)]
pub struct Side {
    pub item: Item,
    pub kind: AccessKind,
    pub allocation: AllocationId,
}

pub struct Race {
    pub earlier: Side,
    pub later: Side,
    pub is_next_iteration: bool,
    /// Where the two meet in the later one's allocation.
    pub offset: u64,
    pub bytes: u64,
}

/// The races of one replay.
#[derive(Default)]
pub struct Found {
    /// Each with the serial number of the last access that was counted for it.
    pub races: FxHashMap<RaceKey, (Sighting<Race>, u64)>,
    serial: u64,
}

/// Lanes whose accesses follow each other in memory.
pub struct LaneSpan {
    pub lanes: Range<usize>,
    pub address: Address,
    /// Of the same byte as `address`, but in the allocation.
    pub offset: u64,
    pub bytes: u64,
}

impl LaneSpan {
    /// Splits off its first lanes.
    fn take(&mut self, count: usize) -> Self {
        let count = count.min(self.lanes.len());
        let front = Self { lanes: self.lanes.start..self.lanes.start + count, ..*self };
        self.lanes.start += count;
        self.address.offset += count as u64 * self.bytes;
        self.offset += count as u64 * self.bytes;
        front
    }

    pub fn singles(mut self) -> impl Iterator<Item = Self> {
        self.lanes.clone().map(move |_| self.take(1))
    }
}

/// The access that is being checked, and the lane of it that is.
pub struct Current<'a> {
    event: Event,
    first_stamp: Stamp,
    stored: &'a [u8],
    /// Whether it takes the place of earlier atomic writes, ordered or not. Kernels for 1.x read
    /// from a counter that they are the last to touch it, and then reset it with a plain write.
    supersedes_atomics: bool,
    lane: usize,
    /// How many lanes a race of this one counts for.
    weight: u64,
    sub_group: Range<usize>,
    work_group: Range<usize>,
}

impl<'a> Current<'a> {
    pub fn new(event: Event, first_stamp: Stamp, access: &Access, stored: &'a [u8]) -> Self {
        let supersedes_atomics = access
            .sync
            .is_some_and(|sync| sync.order == Order::Legacy && sync.reads && sync.writes);
        let (sub_group, work_group) = (0..0, 0..0);
        Self {
            event,
            first_stamp,
            stored,
            supersedes_atomics,
            lane: 0,
            weight: 1,
            sub_group,
            work_group,
        }
    }
}

pub struct Checker<'a, 'log> {
    pub history: &'a History,
    pub releases: &'a Releases,
    pub batch: &'a BatchOrder,
    pub context: &'a RaceContext<'a>,
    pub current: &'a mut Current<'log>,
    pub allowance: &'a mut Allowance,
    pub found: &'a mut Found,
}

impl Checker<'_, '_> {
    #[inline]
    pub fn check(&mut self, shadow: &mut Shadow, mut span: LaneSpan) {
        let headroom = &self.context.headroom;
        while !span.lanes.is_empty() && !headroom.ran_out() {
            let room = PAGE_BYTES - span.address.offset as usize % PAGE_BYTES;
            let fitting = if span.lanes.len() == 1 { 1 } else { room / span.bytes as usize };
            let part = span.take(fitting.max(1));
            if part.lanes.len() == 1
                || !self.stamp_if_unshared(shadow.page(part.address, part.bytes, headroom), &part)
            {
                part.singles().for_each(|single| self.check_lane(shadow, single));
            }
        }
    }

    /// The quick way for a span in one page: if each lane has one cell, which no other lane has
    /// touched, stamps them all. Otherwise does nothing.
    fn stamp_if_unshared(&self, page: &mut Page, span: &LaneSpan) -> bool {
        if 1 << page.cell_shift() != span.bytes || !page.displaced.is_empty() {
            return false;
        }
        let Current { event, first_stamp, stored, .. } = *self.current;
        let (class, lanes) = (event.kind.class(), &span.lanes);
        let start = span.address.offset as usize % PAGE_BYTES;
        let cells = start >> page.cell_shift()..(start >> page.cell_shift()) + lanes.len();
        let (oldest, own_batch) = (self.history.oldest_stamp(), self.history.batch_stamp());
        let facts = self.context.facts;
        if facts.mixes_scopes && event.kind.atomic_scope().is_some() {
            return false;
        }
        // An async copy races even with its own lane.
        let own_batch = if facts.is_copy[event.inst] { Stamp::NEVER } else { own_batch };
        let is_free = |stamps: &[Stamp]| {
            (lanes.start as u32..).zip(stamps).fold(true, |free, (lane, &stamp)| {
                let is_none = (stamp < oldest) & (stamp != Stamp::FORGOTTEN);
                free & (is_none | (stamp >= own_batch) & (self.history.lane(stamp) as u32 == lane))
            })
        };
        let matters = |other: &Class| *other == class || other.writes() || class.writes();
        let mut arrays =
            Class::ALL.into_iter().filter(matters).flat_map(|other| page.arrays(other));
        if !arrays.all(|array| array.get(cells.clone()).is_none_or(is_free)) {
            return false;
        }

        let headroom = &self.context.headroom;
        let stamps = page.array_mut(class, 0, headroom)[cells.clone()].iter_mut();
        stamps.zip(lanes.clone()).for_each(|(stamp, lane)| *stamp = first_stamp.with_lane(lane));
        let bytes = span.bytes as usize;
        if !stored.is_empty() {
            page.store(start, &stored[lanes.start * bytes..lanes.end * bytes], headroom);
        }
        // The write stands for its lane's reads, and an array of single bytes is worth freeing.
        if class == Class::Write && bytes == 1 {
            page.erase(Class::Read, cells);
        }
        true
    }

    /// The quick way for neighbouring lanes of one group that all access one cell, which nothing in
    /// the group has touched before. `first` is the first lane's access. Says whether it applied.
    ///
    /// Each lane after the first then meets accesses of other groups, and of this very event. So
    /// they all find the same races, but for whether they store what the lane before them did. One
    /// lane of each sort is checked, and counts for the others.
    pub fn check_crowd(
        &mut self,
        shadow: &mut Shadow,
        first: LaneSpan,
        lanes: Range<usize>,
    ) -> bool {
        let RaceContext { facts, ref headroom, .. } = *self.context;
        let Current { event, first_stamp, stored, .. } = *self.current;
        if lanes.len() < 3 || facts.synchronises || facts.mixes_scopes || facts.is_copy[event.inst]
        {
            return false;
        }
        let (address, bytes, class) = (first.address, first.bytes as usize, event.kind.class());
        let page = shadow.page(address, first.bytes, headroom);
        let start = address.offset as usize % PAGE_BYTES;
        let (cell, group) = (start >> page.cell_shift(), event.item(lanes.start).group);
        let is_foreign = |stamp: Stamp| match stamp < self.history.oldest_stamp() {
            true => stamp != Stamp::FORGOTTEN,
            false => self.item(stamp).group != group,
        };
        let is_untouched = |class| page.stamps(class, cell).into_iter().all(is_foreign);
        if 1 << page.cell_shift() != bytes || !Class::ALL.into_iter().all(is_untouched) {
            return false;
        }

        let value = |lane: usize| stored.get(lane * bytes..(lane + 1) * bytes);
        let values = |lanes: Range<usize>| stored.get(lanes.start * bytes..lanes.end * bytes);
        let later = lanes.start + 1..lanes.end;
        // The first lane and the count of those that repeat a value, and of those that change it.
        let mut sorts = [(later.start, later.len() as u64), (usize::MAX, 0)];
        let is_repeated = values(later.clone()) == values(lanes.start..lanes.end - 1);
        if !is_repeated {
            sorts[0] = sorts[1];
            for lane in later {
                let (first, count) = &mut sorts[usize::from(value(lane) != value(lane - 1))];
                (*first, *count) = (lane.min(*first), *count + 1);
            }
            sorts.sort_unstable();
        }
        let is_past = |stamp: Stamp| stamp < self.history.oldest_stamp();
        let is_fresh =
            Class::ALL.into_iter().all(|class| page.stamps(class, cell).into_iter().all(is_past));
        if is_fresh && is_repeated {
            // All that the later lanes can meet is the first.
            let own = first_stamp.with_lane(lanes.start);
            page.array_mut(class, 0, headroom)[cell] = own;
            self.begin_lane(lanes.start + 1);
            self.current.weight = sorts[0].1;
            if let Some(distance) = self.races_with(own) {
                self.report(
                    own,
                    distance,
                    first.offset,
                    first.bytes,
                    event.kind == AccessKind::Store,
                );
            }
            self.stamp_cell(page, cell);
            sorts[0].1 = 0;
        } else {
            self.check_lane(shadow, LaneSpan { lanes: first.lanes.clone(), ..first });
        }
        for (lane, weight) in sorts.into_iter().filter(|&(_, count)| count > 0) {
            if let Some(before) = value(lane - 1).filter(|_| lane > lanes.start + 1) {
                shadow.page(address, first.bytes, headroom).store(start, before, headroom);
            }
            self.current.weight = weight;
            self.check_lane(shadow, LaneSpan { lanes: lane..lane + 1, ..first });
        }
        self.current.weight = 1;

        // The cell is left as it would be had every lane been checked: see `stamp_cell`.
        let (page, last) = (shadow.page(address, first.bytes, headroom), lanes.end - 1);
        value(last).into_iter().for_each(|value| page.store(start, value, headroom));
        let is_later_lane = |stamp| {
            (first_stamp.with_lane(lanes.start + 1)..=first_stamp.with_lane(last)).contains(&stamp)
        };
        if is_later_lane(page.stamps(class, cell)[1]) {
            let last_team = self.batch.team(last, Scope::SubGroup, self.context).start;
            let kept = if last_team <= lanes.start { last } else { last_team };
            page.array_mut(class, 1, headroom)[cell] = first_stamp.with_lane(kept);
        }
        true
    }

    fn begin_lane(&mut self, lane: usize) {
        self.found.serial += 1;
        self.current.lane = lane;
        if !self.current.sub_group.contains(&lane) {
            self.current.sub_group = self.batch.team(lane, Scope::SubGroup, self.context);
            self.current.work_group = self.batch.team(lane, Scope::WorkGroup, self.context);
        }
    }

    fn check_lane(&mut self, shadow: &mut Shadow, single: LaneSpan) {
        let (lane, bytes) = (single.lanes.start, single.bytes as usize);
        self.begin_lane(lane);
        let stored = self.current.stored.get(lane * bytes..(lane + 1) * bytes);
        let (mut done, headroom) = (0, &self.context.headroom);
        while done < bytes && !headroom.ran_out() {
            let address = Address { offset: single.address.offset + done as u64, ..single.address };
            let page = shadow.page(address, single.bytes | single.address.offset, headroom);
            let (start, width) = (address.offset as usize % PAGE_BYTES, 1 << page.cell_shift());
            let stored = stored.map(|stored| &stored[done..done + width]);
            self.check_cell(page, start, single.offset + done as u64, stored);
            self.stamp_cell(page, start >> page.cell_shift());
            if let Some(stored) = stored {
                page.store(start, stored, headroom);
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
        let (distance, ordered_until) = match self.history.lane(stamp) {
            other if !in_batch || !work_group.contains(&other) => (Scope::Device, 0),
            _ if self.context.facts.is_copy[event.inst] => (Scope::WorkGroup, work_group_barrier),
            other if other == *lane => return None,
            other if sub_group.contains(&other) => (Scope::SubGroup, sub_group_barrier),
            _ => (Scope::WorkGroup, work_group_barrier),
        };
        let is_by_barrier = ordered_until > 0 && self.history.time(stamp) < ordered_until;
        (!is_by_barrier && !self.is_acquired(stamp, &Scope::WITHIN_GROUP)).then_some(distance)
    }

    /// Whether the current work-item has acquired what one of these scopes around a past access had
    /// done by then.
    #[inline]
    fn is_acquired(&self, stamp: Stamp, scopes: &[Scope]) -> bool {
        self.batch.acquired(self.current.lane).is_some_and(|known| {
            scopes.iter().any(|&scope| {
                let instance =
                    ScopeInstance::around(self.item(stamp), scope, self.context.sub_group_size);
                self.releases.covers(known, instance, self.history.time(stamp))
            })
        })
    }

    fn item(&self, stamp: Stamp) -> Item {
        self.history.event(stamp).item(self.history.lane(stamp))
    }

    fn current_item(&self) -> Item {
        self.current.event.item(self.current.lane)
    }

    fn check_cell(&mut self, page: &Page, start: usize, offset: u64, stored: Option<&[u8]>) {
        let (kind, cell) = (self.current.event.kind, start >> page.cell_shift());
        let (bytes, mut has_race) = (1 << page.cell_shift(), false);
        for class in Class::ALL.into_iter().filter(|class| class.writes() || kind.writes()) {
            for &stamp in page.arrays(class).iter().filter_map(|array| array.get(cell)) {
                if stamp == Stamp::FORGOTTEN {
                    self.report_gap(Gap::Accesses);
                } else if let Some(distance) = self.races_with(stamp) {
                    let same_value = self.history.event(stamp).kind == AccessKind::Store
                        && stored.is_some_and(|stored| page.holds(start, stored));
                    self.report(stamp, distance, offset, bytes, same_value);
                    has_race = true;
                }
            }
        }
        if !has_race
            && !page.displaced.is_empty()
            && let Some((stamp, distance)) = self.search_displaced(page, cell)
        {
            self.report(stamp, distance, offset, bytes, false);
        }
    }

    /// The distance to a past access, if it races with the current one.
    #[inline]
    fn races_with(&self, stamp: Stamp) -> Option<Scope> {
        self.unordered(stamp).filter(|&far| {
            let earlier = self.history.event(stamp);
            let is_own_copy = far < Scope::Device && self.context.facts.is_copy[earlier.inst];
            earlier.kind.conflicts(self.current.event.kind, far) && !is_own_copy
        })
    }

    /// Whether a barrier with other flags lies between an unordered past access and this one.
    fn have_met(&self, stamp: Stamp, distance: Scope) -> bool {
        let [sub_group, work_group] = self.batch.meetings(self.current.lane);
        let met_at = if distance == Scope::SubGroup { sub_group } else { work_group };
        distance < Scope::Device && met_at > 0 && self.history.time(stamp) < met_at
    }

    /// Finds a race with an access that the cell's own stamps do not stand for.
    fn search_displaced(&mut self, page: &Page, cell: usize) -> Option<(Stamp, Scope)> {
        let RaceContext { facts, sub_group_size, .. } = *self.context;
        if self.batch.acquired(self.current.lane).is_none() && !facts.mixes_scopes {
            return None;
        }
        self.allowance.steps += Allowance::STEPS_PER_ACCESS;
        let (item, kind) = (self.current_item(), self.current.event.kind);
        let [_, barrier] = self.batch.barriers(self.current.lane);
        let may_conflict = |list: &&Displaced| {
            let farthest = list.spread.max(Scope::between(list.first, item, sub_group_size));
            list.kind.conflicts(kind, farthest)
        };
        for run in page.displaced.get(&cell)?.iter().filter(may_conflict).flat_map(|it| &it.runs) {
            if run.first == Stamp::FORGOTTEN || self.allowance.steps <= run.lanes as usize {
                self.report_gap(Gap::Accesses);
                return None;
            }
            self.allowance.steps -= 1;
            let is_before_barrier =
                self.item(run.first).group == item.group && self.history.time(run.first) < barrier;
            if is_before_barrier || self.is_acquired(run.first, &[Scope::WorkGroup]) {
                continue;
            }
            self.allowance.steps -= run.lanes as usize;
            if let Some(race) = run.stamps().find_map(|it| Some((it, self.races_with(it)?))) {
                return Some(race);
            }
        }
        None
    }

    fn stamp_cell(&mut self, page: &mut Page, cell: usize) {
        let class = self.current.event.kind.class();
        if self.current.supersedes_atomics {
            page.erase(class, cell..cell + 1);
        }
        let own = self.current.first_stamp.with_lane(self.current.lane);
        let [first, second] = page.stamps(class, cell);
        let which = match self.unordered(first) {
            _ if first == Stamp::FORGOTTEN => Some(1),
            None => Some(0),
            _ if second == Stamp::FORGOTTEN => Some(0),
            Some(distance) => match self.unordered(second) {
                // A race with one from before a barrier may be harmless, and must hide no other.
                Some(other) if self.have_met(second, other) => Some(1),
                Some(_) if self.have_met(first, distance) => Some(0),
                // If the two are not equally far from here, they are already the farthest apart.
                Some(other) if other != distance => None,
                _ => Some(1),
            },
        };
        let replaced = which.map(|which| {
            std::mem::replace(&mut page.array_mut(class, which, &self.context.headroom)[cell], own)
        });
        if self.context.facts.keeps_displaced {
            self.drop_superseded(page, cell);
            match replaced {
                _ if class == Class::Write => {}
                None => self.displace(page, cell, own),
                Some(old) if !self.stands_for(old) => self.displace(page, cell, old),
                Some(_) => {}
            }
        }
    }

    /// Whether all that races with a past access of the same class races with the current one too.
    fn stands_for(&self, stamp: Stamp) -> bool {
        stamp < self.history.oldest_stamp()
            || self.current.event.kind.stands_for(self.history.event(stamp).kind)
                && self.unordered(stamp).is_none()
    }

    fn drop_superseded(&mut self, page: &mut Page, cell: usize) {
        let class = self.current.event.kind.class();
        if (class == Class::Write || self.current.supersedes_atomics)
            && let Some(mut lists) = page.displaced.remove(&cell)
        {
            lists.retain(|list| {
                let stays = class != Class::Write && list.kind.class() != class;
                self.allowance.runs += if stays { 0 } else { list.runs.len() };
                stays
            });
            page.displaced.extend((!lists.is_empty()).then_some((cell, lists)));
        }
    }

    fn displace(&mut self, page: &mut Page, cell: usize, stamp: Stamp) {
        let RaceContext { ref headroom, sub_group_size, .. } = *self.context;
        let (item, kind) = (self.item(stamp), self.history.event(stamp).kind);
        let lists = page.displaced.entry(cell).or_default();
        let index = lists.iter().position(|list| list.kind == kind).unwrap_or_else(|| {
            headroom.take(4 * size_of::<Lists>());
            lists.push(Displaced { kind, first: item, spread: Scope::WorkItem, runs: Vec::new() });
            lists.len() - 1
        });
        let list = &mut lists[index];
        list.spread = list.spread.max(Scope::between(list.first, item, sub_group_size));
        if headroom.take_slot::<Run>(list.runs.len(), list.runs.capacity())
            && list.add(stamp, item, self.allowance.runs > 0)
        {
            self.allowance.runs = self.allowance.runs.saturating_sub(1);
            self.allowance.is_used = true;
        }
    }

    #[cold]
    fn report_gap(&self, gap: Gap) {
        let sighting = Sighting { item: self.current_item(), count: 1, detail: () };
        self.context.gaps.add((self.current.event.inst, gap), sighting);
    }

    #[cold]
    fn report(&mut self, stamp: Stamp, distance: Scope, offset: u64, bytes: u64, same_value: bool) {
        if self.batch.acquired(self.current.lane).is_some_and(|known| known.is_incomplete) {
            return self.report_gap(Gap::Releases);
        }
        let (earlier, later) = (self.history.event(stamp), &self.current.event);
        let side = |event: &Event, lane| Side {
            item: event.item(lane),
            kind: event.kind,
            allocation: event.allocation,
        };
        let facts = self.context.facts;
        let pair = Pair {
            insts: [earlier.inst, later.inst],
            sides: [side(earlier, self.history.lane(stamp)), side(later, self.current.lane)],
            distance,
            same_value,
            have_met: self.have_met(stamp, distance),
            has_copy: distance < Scope::Device && facts.is_copy[later.inst],
        };
        let key = RaceKey {
            earlier: earlier.inst,
            later: later.inst,
            class: pair.class(&facts.surroundings),
        };
        let ([earlier, later], is_next_iteration) =
            (pair.sides, pair.is_next_iteration(&facts.surroundings));
        let detail = Race { earlier, later, is_next_iteration, offset, bytes };
        let new = Sighting { item: later.item, count: self.current.weight, detail };
        let serial = self.found.serial;
        match self.found.races.entry(key) {
            Entry::Vacant(entry) => _ = entry.insert((new, serial)),
            Entry::Occupied(entry) => {
                let (sighting, counted) = entry.into_mut();
                if std::mem::replace(counted, serial) != serial {
                    sighting.absorb(new.item, new.count, || new.detail);
                }
            }
        }
    }
}
