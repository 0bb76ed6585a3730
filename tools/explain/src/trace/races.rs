//! Finds where, in a second run, the two work-items that a race's finding names make its accesses.
//!
//! The checks decide what is a race, and between whom. But in a loop the same two may touch the same
//! element many times, so this waits for a pair of touches that no barrier orders.

use std::ops::Range;

use refcl_builtins::atomic::FenceFlags;
use refcl_builtins::collective::Team;
use refcl_builtins::types::AddressSpace;
use refcl_checks::RaceSide;
use refcl_interp::{Barrier, Mask, MemoryAccess};
use serde::Serialize;

use super::Tracer;
use super::phases::{PhaseRecorder, Row};
use super::timeline::{Cause, TimelineRecorder};
use crate::counts::Stats;

/// A race of which both sides are in one work-group's phases. Each pair has the earlier side first.
#[derive(Debug, Serialize)]
pub struct Race {
    finding: usize,
    /// Indices into the launch's accesses.
    accesses: [usize; 2],
    phase: usize,
    /// That of the later side, which differs if a barrier between them does not order them.
    last_phase: usize,
    /// Indices into the accesses of these phases.
    rows: [usize; 2],
    meeting: Meeting,
}

#[derive(Debug, Serialize)]
struct Meeting {
    local_ids: [usize; 2],
    offset: u64,
}

/// Where a touch is in the phases and in its sub-group's timeline, as far as those were kept.
#[derive(Clone, Copy)]
struct Touch {
    row: Option<Row>,
    step: Option<usize>,
}

/// Looks for one race in one work-group.
pub struct RaceFinder<'a> {
    finding: usize,
    sides: &'a [RaceSide; 2],
    /// None for a side that is in another work-group.
    lanes: [Option<usize>; 2],
    earlier: Option<Touch>,
    later: Option<Touch>,
}

impl<'a> RaceFinder<'a> {
    /// `lanes` are those of the work-group with the linear id `group`.
    pub fn new(finding: usize, sides: &'a [RaceSide; 2], group: u64, lanes: &Range<usize>) -> Self {
        let lane = |it: &RaceSide| (it.item.group == group).then(|| lanes.start + it.item.local);
        Self { finding, sides, lanes: sides.each_ref().map(lane), earlier: None, later: None }
    }

    /// The lane of a side, if this access is its touch.
    fn touching(&self, side: usize, access: &MemoryAccess) -> Option<usize> {
        let RaceSide { inst, allocation, offset, .. } = self.sides[side];
        self.lanes[side].filter(|&lane| {
            (access.inst, access.allocation) == (inst, allocation)
                && access.mask.contains(lane)
                && offset.wrapping_sub(access.offset(lane)) < access.bytes
        })
    }

    /// Marks the two lanes in their timelines, once the access completes the race.
    pub fn access(
        &mut self,
        access: &MemoryAccess,
        row: Option<Row>,
        timelines: &mut [TimelineRecorder],
    ) {
        if self.later.is_some() {
            return;
        }
        let cause = Cause::Race(self.finding);
        let last = match self.lanes {
            [Some(_), Some(_)] => {
                if let Some(lane) = self.touching(0, access) {
                    let step = timelines.iter().find_map(|it| it.step_of(lane));
                    self.earlier = Some(Touch { row, step });
                }
                self.earlier.and(self.touching(1, access))
            }
            // Nothing in one work-group orders it with another, so any touch will do.
            _ => self.touching(0, access).or(self.touching(1, access)),
        };
        let Some(last) = last else { return };
        self.later = Some(Touch { row, step: None });
        for timeline in timelines {
            if let Some((step, lane)) = self.earlier.and_then(|it| it.step.zip(self.lanes[0])) {
                timeline.mark_step(step, cause, &Mask::from_iter([lane]));
            }
            timeline.mark(cause, &Mask::from_iter([last]));
        }
    }

    pub fn barrier(&mut self, tracer: &Tracer, barrier: &Barrier) {
        let fences = match tracer.launch.allocations[self.sides[0].allocation].space {
            AddressSpace::Local => FenceFlags::LOCAL,
            _ => FenceFlags::GLOBAL | FenceFlags::IMAGE,
        };
        let [one, other] = self.sides.each_ref().map(|it| tracer.sub_group(it.item));
        let orders_them = barrier.flags.intersects(fences)
            && (barrier.team == Team::WorkGroup || one == other)
            && self.lanes.iter().flatten().all(|&lane| barrier.mask.contains(lane));
        if orders_them && self.later.is_none() {
            self.earlier = None;
        }
    }

    pub fn finish(&self, stats: &Stats, phases: &PhaseRecorder) -> Option<Race> {
        let rows = [self.earlier?.row?, self.later?.row?];
        let located = [phases.locate(stats, rows[0])?, phases.locate(stats, rows[1])?];
        Some(Race {
            finding: self.finding,
            accesses: located.map(|it| it.0),
            phase: rows[0].phase,
            last_phase: rows[1].phase,
            rows: located.map(|it| it.1),
            meeting: Meeting {
                local_ids: self.sides.each_ref().map(|it| it.item.local),
                offset: self.sides[0].offset,
            },
        })
    }
}
