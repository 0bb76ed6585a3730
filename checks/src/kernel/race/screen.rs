//! Shows cheaply that a local array had no race between two barriers, as is nearly always so.
//!
//! There is none if no two of its accesses are of kinds that conflict, or if no element that one
//! lane wrote was touched by another. For that each write puts its lane in a table, and each access
//! looks there. This needs no order and no history, and so takes a few instructions for a lane. An
//! array that does not pass may still be free of races, which the detector then decides.

use refcl_interp::{AllocationId, BatchShape, CHUNK, MAX_LANES, Mask, Offsets};
use smallvec::SmallVec;

use super::log::{Access, Log};
use super::{AccessKind, RaceContext, Scope};

const TAGS_PER_ROUND: u32 = MAX_LANES as u32;
/// Up to this many accesses of neighbouring elements are first compared by their ends.
const MOST_EXTENTS: usize = 6;

#[derive(Default)]
pub struct Screen {
    /// For each element, `first_tag` plus the lane that wrote it. Lower numbers are out of date.
    writers: Vec<u32>,
    first_tag: u32,
    /// For each lane, its group's place in the batch.
    groups: Vec<u32>,
}

impl Screen {
    /// Drops the accesses to arrays that pass. Only right for local memory, in which allocations
    /// never overlap.
    pub fn keep_conflicts(&mut self, log: &mut Log, shape: BatchShape, context: &RaceContext) {
        let mut contested = with_conflicting_kinds(log);
        contested.retain(|array| self.may_be_shared(log, *array, shape, context));
        log.keep_only(&contested);
    }

    fn may_be_shared(
        &mut self,
        log: &Log,
        array: AllocationId,
        shape: BatchShape,
        context: &RaceContext,
    ) -> bool {
        // What follows an async copy is another check's business.
        let is_copy = |access: &Access| context.facts.is_copy[access.inst];
        let accesses =
            || log.accesses().filter(|it| it.0.allocation == array).skip_while(|it| is_copy(it.0));
        let Some(bytes) = accesses().next().map(|it| it.0.bytes) else { return false };
        let Some(placement) = context.areas.placement(array) else { return false };
        if !bytes.is_power_of_two() || accesses().any(|it| it.0.bytes != bytes || is_copy(it.0)) {
            return true;
        }
        if are_apart_by_their_ends(log, accesses(), bytes) {
            return false;
        }
        let elements = placement.group_stride.div_ceil(bytes) as usize;
        self.begin_round(shape, elements);
        let first_tag = self.first_tag;
        let is_anothers = move |writer: u32, tag: u32| (writer >= first_tag) & (writer != tag);
        accesses().filter(|it| it.1.writes()).any(|(access, _, mask)| {
            self.any_element(log, access, mask, elements, |writer, tag| {
                is_anothers(std::mem::replace(writer, tag), tag)
            })
        }) || accesses().filter(|it| !it.1.writes()).any(|(access, _, mask)| {
            self.any_element(log, access, mask, elements, |writer, tag| is_anothers(*writer, tag))
        })
    }

    fn begin_round(&mut self, shape: BatchShape, elements: usize) {
        if self.groups.is_empty() {
            self.groups = vec![0; shape.lanes()];
            let groups = self.groups.chunks_mut(shape.group_size).zip(0..);
            groups.for_each(|(lanes, group)| lanes.fill(group));
        }
        self.first_tag = self.first_tag.checked_add(TAGS_PER_ROUND).unwrap_or_else(|| {
            self.writers.clear();
            TAGS_PER_ROUND
        });
        self.writers.resize(self.writers.len().max(shape.groups * elements), 0);
    }

    /// Calls `test` with each lane's place in the table and its tag. A lane that lies across two
    /// elements counts as one for which it holds.
    fn any_element(
        &mut self,
        log: &Log,
        access: &Access,
        mask: &Mask,
        elements: usize,
        test: impl Fn(&mut u32, u32) -> bool,
    ) -> bool {
        let (writers, groups, first_tag) =
            (&mut self.writers[..], &self.groups[..], self.first_tag);
        let (offsets, shift) = (log.offsets(access), access.bytes.ilog2());
        let (mut any, mut offset_bits) = (false, 0);
        let mut element = |lane: usize| {
            let offset = offsets.get(lane, access.bytes);
            offset_bits |= offset;
            groups[lane] as usize * elements + (offset >> shift) as usize
        };
        for (chunk, mut active) in mask.chunks() {
            let first = chunk * CHUNK;
            if active == u32::MAX
                && access.is_consecutive()
                && groups[first] == groups[first + CHUNK - 1]
            {
                let places = writers[element(first)..][..CHUNK].iter_mut();
                let tags = first_tag + first as u32..;
                any |= places.zip(tags).fold(false, |any, (place, tag)| any | test(place, tag));
                continue;
            }
            while active != 0 {
                let lane = first + active.trailing_zeros() as usize;
                active &= active - 1;
                any |= test(&mut writers[element(lane)], first_tag + lane as u32);
            }
        }
        any || offset_bits & (access.bytes - 1) != 0
    }
}

/// For a few accesses of neighbouring elements: whether none meets a write, except in the same lane.
fn are_apart_by_their_ends<'a>(
    log: &Log,
    accesses: impl Iterator<Item = (&'a Access, AccessKind, &'a Mask)>,
    bytes: u64,
) -> bool {
    /// Where lane 0 would be, and the bytes from the first lane's to the last one's.
    #[derive(Clone, Copy, Default)]
    struct Extent {
        origin: u64,
        start: u64,
        end: u64,
        writes: bool,
    }
    let mut earlier = [Extent::default(); MOST_EXTENTS];
    accesses.enumerate().all(|(count, (access, kind, mask))| {
        let (Offsets::Consecutive { start: origin }, Some(first), Some(last), 0..MOST_EXTENTS) =
            (log.offsets(access), mask.first(), mask.last(), count)
        else {
            return false;
        };
        let [start, end] = [first, last + 1].map(|lane| origin.wrapping_add(lane as u64 * bytes));
        earlier[count] = Extent { origin, start, end, writes: kind.writes() };
        earlier[..count].iter().all(|other| {
            !(other.writes || kind.writes())
                || other.origin == origin
                || other.end <= start
                || end <= other.start
        })
    })
}

/// The arrays in which two accesses, or two lanes of one, would conflict if they met.
fn with_conflicting_kinds(log: &Log) -> SmallVec<[AllocationId; 4]> {
    let mut seen = SmallVec::<[(AllocationId, AccessKind); 8]>::new();
    let mut contested = SmallVec::new();
    for (access @ &Access { allocation, .. }, kind, _) in log.accesses() {
        let conflicts = |other: AccessKind| kind.conflicts(other, Scope::WorkGroup);
        if !contested.contains(&allocation)
            && (!access.is_consecutive() && conflicts(kind)
                || seen.iter().any(|&(earlier, other)| earlier == allocation && conflicts(other)))
        {
            contested.push(allocation);
        }
        if !seen.contains(&(allocation, kind)) {
            seen.push((allocation, kind));
        }
    }
    contested
}
