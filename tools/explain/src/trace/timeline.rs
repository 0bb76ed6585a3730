//! The steps of one sub-group: the line, the lanes that ran it, and what they read and assigned.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Not, Range};

use refcl_interp::{AllocationId, Mask, Memory, MemoryAccess};
use serde::Serialize;

use super::{Tracer, access_index, runs_within};
use crate::counts::{AccessKey, Request, Stats};
use crate::outline::{Frame, Progress, Role, Segment};
use crate::value::{Object, Reader};

/// What a step takes of the budget, besides its values and addresses.
const CELLS_PER_STEP: usize = 12;
/// A value takes a cell for every so many characters.
const CHARACTERS_PER_CELL: usize = 6;

#[derive(Debug, Default, Serialize)]
pub struct Timeline {
    sub_group: usize,
    lanes: usize,
    steps: Vec<Step>,
    /// Whether the sub-group went on after the last of these steps.
    is_cut_short: bool,
}

#[derive(Debug, Default, Serialize)]
struct Step {
    line: usize,
    frame: Frame,
    active: Vec<[usize; 2]>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    faulty: BTreeSet<usize>,
    #[serde(skip_serializing_if = "Not::not")]
    barrier: bool,
    #[serde(skip_serializing_if = "Not::not")]
    exit: bool,
    /// A variable, and its new value: one for all the lanes, or one for each that was assigned.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    assigned: Vec<(u32, Vec<Option<String>>)>,
    /// An index into the launch's accesses, and what this sub-group asked of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    requests: Vec<(usize, Request)>,
}

#[derive(Default)]
pub struct TimelineRecorder {
    timeline: Timeline,
    /// Its place in its batch.
    lanes: Range<usize>,
    progress: Progress,
    /// Writes are announced before they happen, so their values are read at the next segment.
    unread: BTreeMap<AllocationId, Mask>,
    /// Each with the index of its step.
    requests: Vec<(usize, AccessKey, Request)>,
    cells_left: usize,
}

impl TimelineRecorder {
    pub fn new(sub_group: usize, lanes: Range<usize>, cells: usize) -> Self {
        let timeline = Timeline { sub_group, lanes: lanes.len(), ..Timeline::default() };
        Self { timeline, lanes, cells_left: cells, ..Self::default() }
    }

    pub fn is_full(&self) -> bool {
        self.timeline.is_cut_short
    }

    fn spend(&mut self, cells: usize) {
        self.cells_left = self.cells_left.saturating_sub(cells);
    }

    pub fn enter(&mut self, tracer: &Tracer, segment: Segment, mask: &Mask, memory: &dyn Memory) {
        self.read_assigned(tracer, memory);
        let active = runs_within(mask, &self.lanes);
        if active.is_empty() {
            return;
        }
        if self.cells_left == 0 {
            self.timeline.is_cut_short = true;
            return;
        }
        let (starts_line, exit) = (self.progress.advance(segment), segment.role == Role::Exit);
        let last = self.timeline.steps.last();
        if starts_line || exit || last.is_none_or(|step| step.active != active) {
            self.spend(CELLS_PER_STEP + active.len());
            let (line, frame) = (segment.line, segment.site.inlined_at);
            self.timeline.steps.push(Step { line, frame, active, exit, ..Step::default() });
        }
    }

    pub fn assign(&mut self, access: &MemoryAccess) {
        let own = access.mask.intersection(&Mask::from_range(self.lanes.clone()));
        if !own.is_empty() {
            self.unread.entry(access.allocation).or_default().add(&own);
        }
    }

    fn read_assigned(&mut self, tracer: &Tracer, memory: &dyn Memory) {
        // The kernel's parameters are set before its first step, and are shown with it.
        let Some(last) = self.timeline.steps.len().checked_sub(1) else { return };
        for (allocation, mask) in std::mem::take(&mut self.unread) {
            let object =
                Object { allocation, offset: 0, ty: tracer.variables[&allocation.as_u32()].ty };
            let value = |lane: usize| {
                let reader = Reader { launch: tracer.launch, memory, lane };
                Some(mask.contains(lane).then(|| reader.value(object))?.ok()?.to_string())
            };
            let mut values: Vec<_> = self.lanes.clone().map(value).collect();
            if values.iter().all(|value| *value == values[0]) {
                values.truncate(1);
            }
            let characters: usize = values.iter().flatten().map(String::len).sum();
            self.spend(values.len() + characters / CHARACTERS_PER_CELL);
            self.timeline.steps[last].assigned.push((allocation.as_u32(), values));
        }
    }

    pub fn request(&mut self, tracer: &Tracer, key: AccessKey, access: &MemoryAccess) {
        let lanes: Vec<usize> = self.lanes.clone().filter(|&it| access.mask.contains(it)).collect();
        if let Some(step) = self.timeline.steps.len().checked_sub(1)
            && !lanes.is_empty()
            && self.cells_left > 0
        {
            let cost = Request::cost(&tracer.model, key.unit(tracer.launch), access, &lanes);
            let request = Request::new(access, self.lanes.start, &lanes, cost);
            self.spend(CELLS_PER_STEP + request.offsets.len());
            self.requests.push((step, key, request));
        }
    }

    pub fn barrier(&mut self, mask: &Mask) {
        if let Some(step) = self.timeline.steps.last_mut() {
            step.barrier |= self.lanes.clone().any(|lane| mask.contains(lane));
        }
    }

    pub fn fault(&mut self, lane: usize) {
        if let Some(step) = self.timeline.steps.last_mut().filter(|_| self.lanes.contains(&lane)) {
            step.faulty.insert(lane - self.lanes.start);
        }
    }

    pub fn finish(mut self, stats: &Stats) -> Timeline {
        for (step, key, request) in self.requests {
            self.timeline.steps[step].requests.push((access_index(stats, key), request));
        }
        self.timeline
    }
}
