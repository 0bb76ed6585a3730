//! Happens-before in one space: how barriers, fences and atomic operations order accesses.
//!
//! A barrier orders all the earlier accesses of a sub-group or a work-group before all its later
//! ones, so it is enough to keep the time of each work-item's last one. Vector clocks come into
//! play only in kernels whose atomic operations can synchronise, and follow C11's rules as Lidbury
//! and Donaldson's race detector does (2017), with a set of clocks for each scope:
//!
//! | Step | What it does with clocks |
//! |---|---|
//! | A release | Adds what the work-item knows, and the release itself, to the object's clock |
//! | An acquire | Adds the object's clock to what the work-item knows |
//! | A relaxed read | Sets the object's clock aside, for a later acquire fence |
//! | A release fence | Sets the work-item's past aside, for a later relaxed write to release |
//! | Another work-item's store | Clears the object's clock, as it ends the release sequence |
//! | A barrier | Both fences, and gives each work-item what any of the others knows |

use std::ops::Range;

use refcl_interp::{BatchShape, Mask};
use rustc_hash::FxHashMap;

use super::areas::Address;
use super::history::Time;
use super::releases::{Known, Releases};
use super::scope::ScopeInstance;
use super::{AtomicSync, Order, RaceContext, Scope};
use crate::lanes::Item;

/// What happens before some point of a work-item's run.
#[derive(Clone)]
pub struct Past {
    /// The accesses of each of `Scope::WITHIN_GROUP` around the work-item, before these times.
    until: [Time; 3],
    acquired: Known,
}

#[derive(Clone, Default)]
struct LaneClocks {
    acquired: Known,
    /// What relaxed reads have seen, for a fence of each of `Scope::SHARED` to acquire.
    seen: [Known; 3],
    /// The past at the last release fence that reached each of `Scope::SHARED`.
    fenced: [Option<Past>; 3],
}

/// The releases that a read of an atomic object finds.
struct Released {
    clock: Known,
    last_by: Item,
}

type Objects = FxHashMap<(Address, ScopeInstance), Released>;

/// The part of the order that batches share.
#[derive(Default)]
pub struct SharedOrder {
    pub releases: Releases,
    objects: Objects,
}

/// When a fence or a barrier takes place, and what it works with.
pub struct Moment<'a> {
    pub now: Time,
    pub releases: &'a mut Releases,
    pub context: &'a RaceContext<'a>,
}

/// The part of the order that ends with a batch. Its tables are empty until they are needed.
pub struct BatchOrder {
    pub shape: BatchShape,
    /// For each lane, the times of its last sub-group barrier and work-group barrier.
    barriers: Vec<[Time; 2]>,
    /// The same for the barriers whose flags leave this space out, and which so order nothing.
    meetings: Vec<[Time; 2]>,
    /// The lanes that have passed a release fence since their last barrier.
    fenced: Mask,
    clocks: Vec<LaneClocks>,
    objects: Objects,
}

impl BatchOrder {
    pub fn new(shape: BatchShape) -> Self {
        let (barriers, meetings, clocks, objects) = Default::default();
        Self { shape, barriers, meetings, fenced: Mask::EMPTY, clocks, objects }
    }

    /// The lanes of a lane's sub-group, or else of its work-group.
    pub fn team(&self, lane: usize, scope: Scope, context: &RaceContext) -> Range<usize> {
        let local = lane % self.shape.group_size;
        let group = lane - local..lane - local + self.shape.group_size;
        if scope != Scope::SubGroup {
            return group;
        }
        let start = lane - local % context.sub_group_size;
        start..group.end.min(start + context.sub_group_size)
    }

    /// The times before which the accesses of a lane's sub-group, and of its work-group, are past.
    pub fn barriers(&self, lane: usize) -> [Time; 2] {
        self.barriers.get(lane).copied().unwrap_or_default()
    }

    pub fn meetings(&self, lane: usize) -> [Time; 2] {
        self.meetings.get(lane).copied().unwrap_or_default()
    }

    pub fn acquired(&self, lane: usize) -> Option<&Known> {
        self.clocks.get(lane).map(|clocks| &clocks.acquired).filter(|clock| !clock.is_empty())
    }

    fn clocks(&mut self, lane: usize) -> &mut LaneClocks {
        self.clocks.resize_with(self.shape.lanes(), LaneClocks::default);
        &mut self.clocks[lane]
    }

    fn past(&self, lane: usize, now: Time) -> Past {
        let [sub_group, work_group] = self.barriers(lane);
        let acquired = self.acquired(lane).cloned().unwrap_or_default();
        Past { until: [now, sub_group, work_group], acquired }
    }

    pub fn fence(&mut self, mask: &Mask, order: Order, scope: Scope, moment: &mut Moment) {
        let Moment { now, ref mut releases, context } = *moment;
        if order.releases() {
            self.fenced.add(mask);
        }
        if !context.facts.synchronises {
            return;
        }
        let reached = Scope::SHARED.partition_point(|&shared| shared <= scope);
        for lane in mask.lanes() {
            if order.acquires() {
                let LaneClocks { acquired, seen, .. } = self.clocks(lane);
                for seen in &mut seen[..reached] {
                    releases.join(acquired, &std::mem::take(seen), &context.headroom);
                }
            }
            if order.releases() {
                let past = self.past(lane, now);
                self.clocks(lane).fenced[..reached].fill(Some(past));
            }
        }
    }

    /// A barrier whose flags leave out this space still orders it after an explicit fence.
    pub fn barrier(
        &mut self,
        mask: &Mask,
        [team, scope]: [Scope; 2],
        is_fenced: bool,
        moment: &mut Moment,
    ) {
        let Moment { now, context, .. } = *moment;
        let lanes = self.shape.lanes();
        let note = |times: &mut Vec<[Time; 2]>, reach| {
            times.resize(lanes, [0; 2]);
            let reached = if reach >= Scope::WorkGroup { 2 } else { 1 };
            mask.runs()
                .for_each(|run| times[run].iter_mut().for_each(|it| it[..reached].fill(now)));
        };
        if !is_fenced && self.fenced.intersection(mask).is_empty() {
            note(&mut self.meetings, team);
            // Kernels for 1.x tell a group through local memory what one work-item has acquired.
            if context.facts.has_legacy_atomics {
                self.share_acquired(mask, team, moment);
            }
            return;
        }
        self.fence(mask, Order::Acquire, scope, moment);
        self.share_acquired(mask, team, moment);
        note(&mut self.barriers, team.min(scope));
        self.fence(mask, Order::Release, scope, moment);
        self.fenced.remove(mask);
    }

    fn share_acquired(&mut self, mask: &Mask, team: Scope, moment: &mut Moment) {
        let Moment { releases, context, .. } = moment;
        let mut done = if self.clocks.is_empty() { usize::MAX } else { 0 };
        for lane in mask.lanes() {
            if lane >= done {
                let lanes = self.team(lane, team, context);
                done = lanes.end;
                let mut all = Known::default();
                for clocks in &self.clocks[lanes.clone()] {
                    releases.join(&mut all, &clocks.acquired, &context.headroom);
                }
                self.clocks[lanes].iter_mut().for_each(|clocks| clocks.acquired = all.clone());
            }
        }
    }
}

/// One lane's atomic operation on one object.
pub struct LaneAtomic<'a> {
    pub batch: &'a mut BatchOrder,
    pub shared: &'a mut SharedOrder,
    pub context: &'a RaceContext<'a>,
    pub sync: AtomicSync,
    pub object: Address,
    pub lane: usize,
}

impl LaneAtomic<'_> {
    fn item(&self) -> Item {
        Item::of_lane(self.batch.shape, self.lane)
    }

    fn instance(&self, item: Item, scope: Scope) -> ScopeInstance {
        ScopeInstance::around(item, scope, self.context.sub_group_size)
    }

    fn objects(&mut self, scope: Scope) -> &mut Objects {
        if scope == Scope::Device { &mut self.shared.objects } else { &mut self.batch.objects }
    }

    pub fn read(&mut self) {
        let item = self.item();
        for scope in Scope::SHARED {
            let key = (self.object, self.instance(item, scope));
            let Some(released) = self.objects(scope).get(&key) else { continue };
            let (clock, last_by) = (released.clock.clone(), released.last_by);
            // A wide release also reaches a narrow acquire, if the two work-items are near.
            let distance = Scope::between(item, last_by, self.context.sub_group_size);
            let needed = Scope::SHARED.partition_point(|&shared| shared < distance);
            if self.sync.scope >= Scope::SHARED[needed] {
                let LaneClocks { acquired, seen, .. } = self.batch.clocks(self.lane);
                let known = if self.sync.order.acquires() { acquired } else { &mut seen[needed] };
                self.shared.releases.join(known, &clock, &self.context.headroom);
            }
        }
    }

    pub fn write(&mut self, now: Time) {
        let (item, AtomicSync { order, scope, overwrites, .. }) = (self.item(), self.sync);
        for scope in Scope::SHARED.into_iter().filter(|_| overwrites) {
            let key = (self.object, self.instance(item, scope));
            if self.objects(scope).get(&key).is_some_and(|released| released.last_by != item) {
                self.objects(scope).remove(&key);
            }
        }
        if order.releases() {
            return self.release(self.batch.past(self.lane, now), scope, now);
        }
        let Some(LaneClocks { fenced, .. }) = self.batch.clocks.get(self.lane) else { return };
        if order == Order::Legacy {
            return fenced[0].clone().into_iter().for_each(|past| self.release(past, scope, now));
        }
        // A narrower fence adds something only if it came later.
        let mut released_until = None;
        for (past, reach) in fenced.clone().into_iter().zip(Scope::SHARED).rev() {
            if let Some(past) =
                past.filter(|past| reach <= scope && Some(past.until) != released_until)
            {
                released_until = Some(past.until);
                self.release(past, reach, now);
            }
        }
    }

    fn release(&mut self, past: Past, scope: Scope, now: Time) {
        let item = self.item();
        let key = (self.object, self.instance(item, scope));
        let earlier = self.objects(scope).remove(&key);
        let (mut clock, headroom) = (past.acquired, &self.context.headroom);
        if let Some(earlier) = earlier {
            self.shared.releases.join(&mut clock, &earlier.clock, headroom);
        }
        let covered = std::array::from_fn(|at| {
            (self.instance(item, Scope::WITHIN_GROUP[at]), past.until[at])
        });
        self.shared.releases.add(&mut clock, now, covered, headroom);
        let objects = self.objects(scope);
        if headroom
            .take_slot::<((Address, ScopeInstance), Released)>(objects.len(), objects.capacity())
        {
            objects.insert(key, Released { clock, last_by: item });
        }
    }
}
