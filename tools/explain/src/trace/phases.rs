//! What a work-group does between its barriers, and where in that its races are.
//!
//! The checks decide what is a race. This only looks, among the accesses that a finding names, for
//! two work-items that show it.

use std::ops::Range;

use refcl_checks::{Finding, Kind, Place};
use refcl_interp::{Mask, MemoryAccess};
use serde::Serialize;

use super::{access_index, runs_within};
use crate::counts::{AccessKey, AccessKind, AccessStats, Stats};
use crate::outline::Line;

const MAX_PHASES: usize = 48;
const MAX_ACCESSES_PER_PHASE: usize = 32;
/// The addresses that are kept of one access in one phase.
const MAX_TOUCHES: usize = 4096;
const MAX_RACES: usize = 16;

#[derive(Debug, Serialize)]
pub struct Phase {
    /// An index into the launch's accesses, and the runs of local ids that made it.
    accesses: Vec<(usize, Vec<[usize; 2]>)>,
    /// None for the last phase.
    barrier: Option<Line>,
}

#[derive(Debug, Serialize)]
pub struct Race {
    finding: usize,
    phase: usize,
    /// Indices into the launch's accesses, the earlier first.
    accesses: [usize; 2],
    /// None when no two work-items of this group were seen to meet.
    meeting: Option<Meeting>,
}

#[derive(Debug, Serialize)]
struct Meeting {
    local_ids: [usize; 2],
    offset: u64,
}

struct Touches {
    key: AccessKey,
    lanes: Mask,
    bytes: u64,
    /// Offsets, each with its local id.
    starts: Vec<(u64, usize)>,
}

#[derive(Default)]
struct OpenPhase {
    /// In the order of their first requests.
    accesses: Vec<Touches>,
    barrier: Option<Line>,
}

pub struct PhaseRecorder {
    /// The group's place in its batch.
    lanes: Range<usize>,
    phases: Vec<OpenPhase>,
}

impl PhaseRecorder {
    pub fn new(lanes: Range<usize>) -> Self {
        Self { lanes, phases: vec![OpenPhase::default()] }
    }

    pub fn is_full(&self) -> bool {
        self.phases.last().is_some_and(|phase| phase.barrier.is_some())
    }

    fn current(&mut self) -> Option<&mut OpenPhase> {
        self.phases.last_mut().filter(|phase| phase.barrier.is_none())
    }

    pub fn access(&mut self, key: AccessKey, access: &MemoryAccess) {
        let first = self.lanes.start;
        let own = access.mask.intersection(&Mask::from_range(self.lanes.clone()));
        let Some(phase) = self.current().filter(|_| !own.is_empty()) else { return };
        let accesses = &mut phase.accesses;
        if accesses.len() < MAX_ACCESSES_PER_PHASE && accesses.iter().all(|it| it.key != key) {
            accesses.push(Touches { key, lanes: own, bytes: access.bytes, starts: Vec::new() });
        }
        if let Some(touches) = accesses.iter_mut().find(|it| it.key == key) {
            touches.lanes.add(&own);
            let room = MAX_TOUCHES - touches.starts.len();
            touches.starts.extend(own.lanes().take(room).map(|it| (access.offset(it), it - first)));
        }
    }

    pub fn barrier(&mut self, mask: &Mask, line: Line) {
        let is_here = self.lanes.clone().any(|lane| mask.contains(lane));
        if let Some(phase) = self.current().filter(|_| is_here) {
            phase.barrier = Some(line);
            if self.phases.len() < MAX_PHASES {
                self.phases.push(OpenPhase::default());
            }
        }
    }

    pub fn races(&self, stats: &Stats, findings: &[Finding]) -> Vec<Race> {
        let races = findings.iter().enumerate().filter(|(_, it)| it.kind == Kind::DataRace);
        races.take(MAX_RACES).filter_map(|(index, it)| self.race(stats, index, it)).collect()
    }

    fn race(&self, stats: &Stats, index: usize, finding: &Finding) -> Option<Race> {
        let is_at = |touches: &Touches, place: &Place| {
            let AccessStats { place: line, column, .. } =
                &stats.accesses[access_index(stats, touches.key)];
            (&line.file, line.line, *column) == (&place.file, place.line, place.column)
        };
        let mut unmet = None;
        for other_place in finding.related.iter().chain([&finding.place]) {
            for (phase, OpenPhase { accesses, .. }) in self.phases.iter().enumerate() {
                let at = |place| (0..accesses.len()).filter(move |&it| is_at(&accesses[it], place));
                for (one, other) in
                    at(&finding.place).flat_map(|a| at(other_place).map(move |b| (a, b)))
                {
                    let pair = [one.min(other), one.max(other)].map(|it| &accesses[it]);
                    if !can_conflict(pair[0].key, pair[1].key) {
                        continue;
                    }
                    let accesses = pair.map(|touches| access_index(stats, touches.key));
                    let race = Race { finding: index, phase, accesses, meeting: meeting(pair) };
                    if race.meeting.is_some() {
                        return Some(race);
                    }
                    unmet.get_or_insert(race);
                }
            }
        }
        unmet
    }

    pub fn finish(self, stats: &Stats) -> Vec<Phase> {
        let describe =
            |it: &Touches| (access_index(stats, it.key), runs_within(&it.lanes, &self.lanes));
        let phases = self.phases.into_iter().map(|OpenPhase { accesses, barrier }| Phase {
            accesses: accesses.iter().map(describe).collect(),
            barrier,
        });
        phases.collect()
    }
}

fn can_conflict(one: AccessKey, other: AccessKey) -> bool {
    one.allocation == other.allocation && (one.kind != other.kind || one.kind == AccessKind::Write)
}

/// The first of the later touches that overlaps an earlier one of another work-item's.
fn meeting([earlier, later]: [&Touches; 2]) -> Option<Meeting> {
    let mut sorted = earlier.starts.clone();
    sorted.sort_unstable();
    sorted.dedup();
    later.starts.iter().find_map(|&(offset, local_id)| {
        let from = sorted.partition_point(|&(start, _)| start + earlier.bytes <= offset);
        let mut overlapping = sorted[from..].iter().take_while(|it| it.0 < offset + later.bytes);
        let &(start, other) = overlapping.find(|it| it.1 != local_id)?;
        Some(Meeting { local_ids: [other, local_id], offset: offset.max(start) })
    })
}
