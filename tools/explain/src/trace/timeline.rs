//! The steps of one sub-group: the line, the lanes that ran it, and what they read and assigned.
//!
//! A timeline has a budget of *cells*. When that is spent, steps are only counted. A fault of a new
//! sort then starts the record again for a few steps, after a *gap*, so that one late in a long loop
//! is shown too.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Not, Range};

use refcl_checks::Kind;
use refcl_interp::{AllocationId, Mask, Memory, MemoryAccess};
use refcl_ir::SpanId;
use serde::Serialize;

use super::{Runs, Tracer, access_index, runs_within};
use crate::counts::{AccessKey, Request, Stats, Strays};
use crate::outline::{Frame, Progress, Role, Segment};
use crate::value::{Object, Reader};

/// What a step takes of the budget, besides its values and addresses.
const CELLS_PER_STEP: usize = 12;
/// A value takes a cell for every so many characters.
const CHARACTERS_PER_CELL: usize = 6;
const MAX_GAPS: usize = 3;
const CELLS_AFTER_GAP: usize = 300;
const MAX_VARIABLES_AFTER_GAP: usize = 24;

/// A variable, and its value: one for all the lanes, or one for each that has one.
type Values = (u32, Vec<Option<String>>);

#[derive(Debug, Default, Serialize)]
pub struct Timeline {
    pub(super) sub_group: usize,
    lanes: usize,
    steps: Vec<Step>,
    /// Whether the sub-group went on after the last of these steps.
    is_cut_short: bool,
}

impl Timeline {
    pub fn shows(&self, finding: usize) -> bool {
        self.steps.iter().flat_map(|step| &step.faults).any(|it| it.0 == finding)
    }
}

#[derive(Debug, Default, Serialize)]
struct Step {
    #[serde(skip_serializing_if = "Option::is_none")]
    gap: Option<Gap>,
    line: usize,
    frame: Frame,
    active: Runs,
    /// An index into the launch's findings, and the lanes that make it here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    faults: Vec<(usize, Runs)>,
    /// Each of those lanes, whatever its finding.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    faulty: BTreeSet<usize>,
    #[serde(skip_serializing_if = "Not::not")]
    barrier: bool,
    #[serde(skip_serializing_if = "Not::not")]
    exit: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    assigned: Vec<Values>,
    /// An index into the launch's accesses, and what this sub-group asked of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    requests: Vec<(usize, Request)>,
}

/// The steps that were left out before a step, and how things stood after them.
#[derive(Debug, Serialize)]
struct Gap {
    steps: u64,
    finished: Runs,
    variables: Vec<Values>,
}

/// Why lanes are marked. The findings are known only when the launch is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    At(Kind, SpanId),
    /// The index of its finding.
    Race(usize),
}

#[derive(Default)]
pub struct TimelineRecorder {
    timeline: Timeline,
    /// Its place in its batch.
    lanes: Range<usize>,
    all: Mask,
    /// The lanes of the latest step, kept or not.
    active: Mask,
    finished: Mask,
    progress: Progress,
    /// The lanes that have given each variable a value.
    assigned: BTreeMap<AllocationId, Mask>,
    /// Writes are announced before they happen, so their values are read at the next segment.
    unread: BTreeMap<AllocationId, Mask>,
    /// The step after a gap, while its variables are still to be read.
    unread_gap: Option<usize>,
    /// Each with the index of its step.
    requests: Vec<(usize, AccessKey, Request)>,
    marks: BTreeMap<(usize, Cause), Mask>,
    causes: BTreeSet<Cause>,
    cells_left: usize,
    /// While the budget is spent: the start of the latest step, and how many came before it unkept.
    skipping: Option<(Segment, u64)>,
    gaps: usize,
}

impl TimelineRecorder {
    pub fn new(sub_group: usize, lanes: Range<usize>, cells: usize) -> Self {
        let timeline = Timeline { sub_group, lanes: lanes.len(), ..Timeline::default() };
        let all = Mask::from_range(lanes.clone());
        Self { timeline, lanes, all, cells_left: cells, ..Self::default() }
    }

    fn spend(&mut self, cells: usize) {
        self.cells_left = self.cells_left.saturating_sub(cells);
    }

    /// The step that is running, if it is kept.
    fn current(&self) -> Option<usize> {
        self.timeline.steps.len().checked_sub(1).filter(|_| self.skipping.is_none())
    }

    /// The same, if the lane is one of its own.
    pub fn step_of(&self, lane: usize) -> Option<usize> {
        self.current().filter(|_| self.lanes.contains(&lane))
    }

    pub fn enter(&mut self, tracer: &Tracer, segment: Segment, mask: &Mask, memory: &dyn Memory) {
        self.read_variables(tracer, memory);
        let active = mask.intersection(&self.all);
        if active.is_empty() {
            return;
        }
        let (starts_line, exits) = (self.progress.advance(segment), segment.role == Role::Exit);
        if !starts_line && !exits && active == self.active {
            return;
        }
        self.active = active;
        if exits {
            self.finished.add(&active);
        }
        match self.cells_left {
            0 => self.skipping = Some((segment, self.skipping.map_or(0, |it| it.1 + 1))),
            _ => self.add_step(segment, None),
        }
    }

    fn add_step(&mut self, segment: Segment, gap: Option<Gap>) {
        let active = runs_within(&self.active, &self.lanes);
        self.spend(CELLS_PER_STEP + active.len());
        let (line, frame, exit) =
            (segment.line, segment.site.inlined_at, segment.role == Role::Exit);
        self.timeline.steps.push(Step { gap, line, frame, active, exit, ..Step::default() });
    }

    pub fn assign(&mut self, access: &MemoryAccess) {
        let own = access.mask.intersection(&self.all);
        if !own.is_empty() {
            self.assigned.entry(access.allocation).or_default().add(&own);
            if self.skipping.is_none() {
                self.unread.entry(access.allocation).or_default().add(&own);
            }
        }
    }

    pub fn read_variables(&mut self, tracer: &Tracer, memory: &dyn Memory) {
        // The kernel's parameters are set before its first step, and are shown with it.
        let Some(last) = self.current() else { return };
        if let Some(step) = self.unread_gap.take() {
            // Calls that have returned may have handed their memory on.
            let frames = [self.timeline.steps[step].frame, None];
            let is_alive =
                |id: AllocationId| frames.contains(&tracer.variables[&id.as_u32()].frame);
            let alive = self.assigned.iter().filter(|it| is_alive(*it.0));
            let variables = (alive.take(MAX_VARIABLES_AFTER_GAP))
                .map(|(&id, mask)| self.read(tracer, memory, id, mask))
                .collect();
            if let Some(gap) = &mut self.timeline.steps[step].gap {
                gap.variables = variables;
            }
        }
        for (allocation, mask) in std::mem::take(&mut self.unread) {
            let values = self.read(tracer, memory, allocation, &mask);
            let characters: usize = values.1.iter().flatten().map(String::len).sum();
            self.spend(values.1.len() + characters / CHARACTERS_PER_CELL);
            self.timeline.steps[last].assigned.push(values);
        }
    }

    fn read(&self, tracer: &Tracer, memory: &dyn Memory, id: AllocationId, mask: &Mask) -> Values {
        let object = Object { allocation: id, offset: 0, ty: tracer.variables[&id.as_u32()].ty };
        let value = |lane: usize| {
            let reader = Reader { launch: tracer.launch, memory, lane };
            Some(mask.contains(lane).then(|| reader.value(object))?.ok()?.to_string())
        };
        let mut values: Vec<_> = self.lanes.clone().map(value).collect();
        if values.iter().all(|value| *value == values[0]) {
            values.truncate(1);
        }
        (id.as_u32(), values)
    }

    pub fn request(
        &mut self,
        tracer: &Tracer,
        key: AccessKey,
        access: &MemoryAccess,
        strays: &Strays,
    ) {
        let Some(step) = self.current().filter(|_| self.cells_left > 0) else { return };
        let lanes = Vec::from_iter(access.mask.intersection(&self.all).lanes());
        if !lanes.is_empty() {
            let cost = Request::cost(&tracer.model, key.unit(tracer.launch), access, &lanes);
            let request = Request::new(access, self.lanes.clone(), &lanes, cost, strays);
            self.spend(CELLS_PER_STEP + request.offsets.len() + 2 * request.outside.len());
            self.requests.push((step, key, request));
        }
    }

    pub fn barrier(&mut self, mask: &Mask) {
        if let Some(step) = self.current() {
            self.timeline.steps[step].barrier |= !mask.intersection(&self.all).is_empty();
        }
    }

    /// Marks those of `lanes` that are its own, in the last step that they took.
    pub fn mark(&mut self, cause: Cause, lanes: &Mask) {
        let Some(lane) = lanes.intersection(&self.all).first() else { return };
        let is_new = self.causes.insert(cause);
        if let Some((segment, steps)) = self.skipping {
            if !is_new || self.gaps == MAX_GAPS {
                return;
            }
            (self.skipping, self.cells_left, self.gaps) = (None, CELLS_AFTER_GAP, self.gaps + 1);
            self.unread_gap = Some(self.timeline.steps.len());
            let finished = runs_within(&self.finished, &self.lanes);
            self.add_step(segment, Some(Gap { steps, finished, variables: Vec::new() }));
        }
        let lane = lane - self.lanes.start;
        let is_last_taken = |step: &Step| {
            step.gap.is_some()
                || step.active.iter().any(|&[start, end]| (start..end).contains(&lane))
        };
        if let Some(step) = self.timeline.steps.iter().rposition(is_last_taken) {
            self.mark_step(step, cause, lanes);
        }
    }

    pub fn mark_step(&mut self, step: usize, cause: Cause, lanes: &Mask) {
        let own = lanes.intersection(&self.all);
        if !own.is_empty() {
            self.marks.entry((step, cause)).or_default().add(&own);
        }
    }

    /// A cause with no finding was suppressed, and leaves no mark.
    pub fn finish(
        mut self,
        stats: &Stats,
        finding_of: impl Fn(Cause) -> Option<usize>,
    ) -> Timeline {
        let steps = &mut self.timeline.steps;
        for (step, key, request) in self.requests {
            steps[step].requests.extend(access_index(stats, key).map(|it| (it, request)));
        }
        for ((step, cause), lanes) in self.marks {
            let Some(finding) = finding_of(cause) else { continue };
            steps[step].faults.push((finding, runs_within(&lanes, &self.lanes)));
            let own = lanes.lanes().filter(|lane| self.lanes.contains(lane));
            steps[step].faulty.extend(own.map(|lane| lane - self.lanes.start));
        }
        Timeline { is_cut_short: self.skipping.is_some(), ..self.timeline }
    }
}
