//! The releases that have been made, and the accesses that happen before each.
//!
//! A release is an event in the sense of [`crate::clock`], and a work-item's clock holds those that
//! it has acquired. An access happens before the work-item if one of them came after it, by program
//! order or by a barrier. So each release is listed under its work-item, sub-group and work-group,
//! with the time up to which it follows the accesses of each.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::history::Time;
use super::scope::ScopeInstance;
use crate::clock::{Chains, Clock, EventId};
use crate::headroom::Headroom;

/// Work-items that take many of thousands of locks give every lock a long clock of its own, and the
/// cost of that grows with the square of the job. So joins may compare this many nodes, and on
/// average this many more for each.
const FREE_NODES: usize = 1 << 21;
const NODES_PER_JOIN: usize = 64;
/// Later releases are not listed, so that a long launch needs bounded memory.
const MAX_LISTED: usize = 1 << 23;
/// How far a list is searched for a clock that is incomplete anyway.
const SHORT_SEARCH: usize = 64;
/// About what a release adds to a clock and to the lists.
const RELEASE_BYTES: usize = 512;

/// The releases that happen before some point.
#[derive(Clone, Default)]
pub struct Known {
    clock: Clock,
    /// Whether it lacks some that were too costly to keep. Those that it has still order accesses.
    pub is_incomplete: bool,
}

impl Known {
    pub fn is_empty(&self) -> bool {
        self.clock.is_empty() && !self.is_incomplete
    }
}

/// A release, as it bears on the accesses of one scope instance.
struct Release {
    id: EventId,
    made_at: Time,
    /// The instance's accesses before this time happen before the release.
    until: Time,
}

/// In the order of time.
type List = SmallVec<[Release; 1]>;

#[derive(Default)]
pub struct Releases {
    chains: Chains,
    by_instance: FxHashMap<ScopeInstance, List>,
    listed: usize,
    joins: usize,
    nodes_compared: usize,
}

impl Releases {
    /// If a join is too costly, `known` keeps only `latest`. That is the clock of the object in
    /// hand, and so still orders the data that a lock guards.
    pub fn join(&mut self, known: &mut Known, latest: &Known, headroom: &Headroom) {
        if latest.is_empty() {
            return;
        } else if known.is_empty() {
            return known.clone_from(latest);
        }
        self.joins += 1;
        let is_affordable = self.nodes_compared < FREE_NODES + NODES_PER_JOIN * self.joins;
        if is_affordable && !known.is_incomplete && !latest.is_incomplete {
            let nodes = known.clock.join(&latest.clock);
            self.nodes_compared += nodes;
            headroom.take(nodes * Clock::NODE_BYTES);
        } else {
            *known = Known { clock: latest.clock.clone(), is_incomplete: true };
        }
    }

    /// Adds to `known` a new release, which follows all that it knows and the accesses of each
    /// instance until its time. The instances are from the narrowest.
    pub fn add(
        &mut self,
        known: &mut Known,
        now: Time,
        covered: [(ScopeInstance, Time); 3],
        headroom: &Headroom,
    ) {
        let has_room = || headroom.take(RELEASE_BYTES) && self.chains.can_grow(headroom);
        if self.listed >= MAX_LISTED || !has_room() {
            known.is_incomplete = true;
            return;
        }
        let id = self.chains.extend(&mut known.clock);
        let mut wider_until = 0;
        for (instance, until) in covered.into_iter().rev() {
            let (len, capacity) = (self.by_instance.len(), self.by_instance.capacity());
            if until <= wider_until || !headroom.take_slot::<(ScopeInstance, List)>(len, capacity) {
                continue;
            }
            wider_until = until;
            let list = self.by_instance.entry(instance).or_default();
            let adds_nothing =
                list.last().is_some_and(|last| last.until >= until && known.clock.knows(last.id));
            if !adds_nothing && headroom.take_slot::<Release>(list.len(), list.capacity()) {
                list.push(Release { id, made_at: now, until });
                self.listed += 1;
            }
        }
    }

    /// Whether a known release follows what a scope instance did at this time.
    pub fn covers(&self, known: &Known, instance: ScopeInstance, time: Time) -> bool {
        self.by_instance.get(&instance).is_some_and(|list| {
            let later = &list[list.partition_point(|release| release.made_at <= time)..];
            let reach = if known.is_incomplete { SHORT_SEARCH } else { later.len() };
            later
                .iter()
                .take(reach)
                .any(|release| release.until > time && known.clock.knows(release.id))
        })
    }
}
