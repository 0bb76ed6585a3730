//! The detail that is kept of chosen work-groups: timelines of some sub-groups, and the phases
//! between barriers. Every part has a limit, so its size does not grow with the launch.

mod phases;
mod timeline;

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use parking_lot::Mutex;
use phases::{Phase, PhaseRecorder, Race};
use refcl_builtins::collective::Team;
use refcl_checks::Finding;
use refcl_interp::{
    ALL_PROBES, AllocationId, AtomicAccess, Barrier, BatchObserver, BatchShape, Direction, Fault,
    Launch, Mask, Memory, MemoryAccess, Observer, Origin, Probe,
};
use refcl_ir::{SourceTypeId, TypeShape};
use serde::Serialize;
use timeline::{Timeline, TimelineRecorder};

use crate::counts::{AccessKey, Stats};
use crate::model::Model;
use crate::outline::{Frame, Line, Mark, Outline};

/// A work-group with more has timelines for its first few and its last.
const MAX_TIMELINES: usize = 4;
/// The values and addresses that all the timelines of a launch may hold.
const MAX_CELLS: usize = 100_000;
/// A larger variable does not fit a column of the page.
const MAX_VARIABLE_BYTES: u64 = 32;

#[derive(Debug, Serialize)]
pub struct Trace {
    /// What steps mean by `line`.
    lines: Vec<Line>,
    variables: BTreeMap<u32, TracedVariable>,
    groups: Vec<Group>,
}

#[derive(Clone, Debug, Serialize)]
struct TracedVariable {
    name: String,
    #[serde(skip)]
    ty: SourceTypeId,
    frame: Frame,
    first_line: u32,
    last_line: u32,
}

#[derive(Debug, Serialize)]
struct Group {
    linear_id: u64,
    id: Vec<u64>,
    /// The global id of each work-item, in the order of the local ids.
    work_items: Vec<String>,
    timelines: Vec<Timeline>,
    phases: Vec<Phase>,
    /// Whether there were more phases than these.
    has_more_phases: bool,
    races: Vec<Race>,
}

struct GroupRecorder {
    linear_id: u64,
    /// Its place in its batch.
    lanes: Range<usize>,
    timelines: Vec<TimelineRecorder>,
    phases: PhaseRecorder,
}

pub struct Tracer<'a> {
    launch: &'a Launch<'a>,
    outline: &'a Outline,
    model: Model,
    /// Linear ids.
    chosen: Vec<u64>,
    /// By the index of the allocation.
    variables: BTreeMap<u32, TracedVariable>,
    ended: Mutex<Vec<GroupRecorder>>,
}

impl<'a> Tracer<'a> {
    /// Follows the groups in `wanted` that the launch has, or else its first and its last.
    pub fn new(launch: &'a Launch<'a>, outline: &'a Outline, model: Model, wanted: &[u64]) -> Self {
        let count = launch.range.group_count();
        let mut chosen: Vec<u64> = wanted.iter().copied().filter(|&id| id < count).collect();
        if chosen.is_empty() {
            chosen = vec![0, count.saturating_sub(1)];
        }
        chosen.sort_unstable();
        chosen.dedup();
        let variables = (launch.allocations.iter())
            .filter_map(|(id, _)| Some((id.as_u32(), traced_variable(launch, id)?)))
            .collect();
        Self { launch, outline, model, chosen, variables, ended: Mutex::default() }
    }

    pub fn finish(&self, stats: &Stats, findings: &[Finding]) -> Trace {
        let mut recorders = std::mem::take(&mut *self.ended.lock());
        recorders.sort_by_key(|recorder| recorder.linear_id);
        let range = &self.launch.range;
        let dimensions = usize::from(range.dimensions);
        let describe = |GroupRecorder { linear_id, lanes, timelines, phases }| {
            let global_id = |local| range.work_item(linear_id, local).global;
            Group {
                linear_id,
                id: range.group_id(linear_id)[..dimensions].into(),
                work_items: (0..lanes.len())
                    .map(|local| refcl_checks::coordinates(&global_id(local)[..dimensions]))
                    .collect(),
                timelines: timelines.into_iter().map(|it| it.finish(stats)).collect(),
                races: phases.races(stats, findings),
                has_more_phases: phases.is_full(),
                phases: phases.finish(stats),
            }
        };
        Trace {
            lines: self.outline.lines.iter().map(|(line, _)| line.clone()).collect(),
            variables: self.variables.clone(),
            groups: recorders.into_iter().map(describe).collect(),
        }
    }

    fn recorder(&self, shape: BatchShape, linear_id: u64) -> GroupRecorder {
        let start = (linear_id - shape.first_group) as usize * shape.group_size;
        let lanes = start..start + shape.group_size;
        let width = self.model.sub_group_size as usize;
        let count = shape.group_size.div_ceil(width);
        let cells = MAX_CELLS / self.chosen.len() / count.min(MAX_TIMELINES);
        let timelines = (0..count)
            .filter(|index| index + 1 < MAX_TIMELINES || index + 1 == count)
            .map(|index| {
                let lanes = self.model.sub_group_of(shape, start + index * width);
                TimelineRecorder::new(index, lanes, cells)
            })
            .collect();
        GroupRecorder { linear_id, phases: PhaseRecorder::new(lanes.clone()), lanes, timelines }
    }
}

fn traced_variable(launch: &Launch, allocation: AllocationId) -> Option<TracedVariable> {
    let Origin::Slot(slot) = launch.allocations[allocation].origin else { return None };
    let variable = launch.kernel.function().slots[slot].variable.as_ref()?;
    let source = &launch.kernel.program().module().source;
    let (ty, span) = (&source.types[variable.ty], variable.declared.span);
    (ty.size <= MAX_VARIABLE_BYTES && ty.shape != TypeShape::Opaque).then(|| TracedVariable {
        name: variable.name.to_string(),
        ty: variable.ty,
        frame: variable.declared.inlined_at,
        first_line: source.line(span),
        last_line: source.files[source.spans[span].file].shifted(variable.scope_end_line),
    })
}

/// Where the launch's counts have an access. They see every access that a trace sees.
fn access_index(stats: &Stats, key: AccessKey) -> usize {
    stats.accesses.partition_point(|access| access.key < key)
}

/// The lanes of `mask` that are in `lanes`, counted from its start, as runs of neighbours.
fn runs_within(mask: &Mask, lanes: &Range<usize>) -> Vec<[usize; 2]> {
    let inside = mask.intersection(&Mask::from_range(lanes.clone()));
    inside.runs().map(|run| [run.start - lanes.start, run.end - lanes.start]).collect()
}

impl Observer for Tracer<'_> {
    fn batch(&self, shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        let held = shape.first_group..shape.first_group + shape.groups as u64;
        let chosen = self.chosen.iter().filter(|id| held.contains(id));
        let groups = chosen.map(|&id| self.recorder(shape, id)).collect();
        Box::new(BatchTracer { tracer: self, groups })
    }
}

struct BatchTracer<'a> {
    tracer: &'a Tracer<'a>,
    groups: Vec<GroupRecorder>,
}

impl BatchTracer<'_> {
    fn timelines(&mut self) -> impl Iterator<Item = &mut TimelineRecorder> {
        self.groups.iter_mut().flat_map(|group| &mut group.timelines).filter(|it| !it.is_full())
    }

    fn record(&mut self, access: &MemoryAccess, is_atomic: bool) {
        let tracer = self.tracer;
        if self.groups.is_empty() {
            return;
        }
        if let Some(key) = AccessKey::of(tracer.launch, access, is_atomic) {
            self.groups.iter_mut().for_each(|group| group.phases.access(key, access));
            self.timelines().for_each(|timeline| timeline.request(tracer, key, access));
        } else if access.direction == Direction::Write
            && tracer.variables.contains_key(&access.allocation.as_u32())
        {
            self.timelines().for_each(|timeline| timeline.assign(access));
        }
    }
}

impl BatchObserver for BatchTracer<'_> {
    fn watches(&self, _allocation: AllocationId, _direction: Direction) -> bool {
        !self.groups.is_empty()
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        self.record(access, false);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.record(&atomic.access, true);
    }

    fn barrier(&mut self, barrier: &Barrier) {
        if barrier.team == Team::WorkGroup {
            let source = &self.tracer.launch.kernel.program().module().source;
            for group in &mut self.groups {
                group.phases.barrier(barrier.mask, Line::of(source, barrier.site.span));
            }
        }
        self.timelines().for_each(|timeline| timeline.barrier(barrier.mask));
    }

    fn fault(&mut self, _fault: &Fault, lanes: &Mask, _memory: &dyn Memory) {
        self.timelines().for_each(|timeline| lanes.lanes().for_each(|it| timeline.fault(it)));
    }

    fn probes(&self) -> Range<u32> {
        ALL_PROBES
    }

    fn probe(&mut self, probe: &mut Probe, memory: &dyn Memory) -> ControlFlow<()> {
        let tracer = self.tracer;
        if !self.groups.is_empty()
            && let Some(Mark::Segment(segment)) = tracer.outline.mark(probe.id)
        {
            self.timelines().for_each(|it| it.enter(tracer, segment, probe.mask, memory));
        }
        ControlFlow::Continue(())
    }
}

impl Drop for BatchTracer<'_> {
    fn drop(&mut self) {
        self.tracer.ended.lock().append(&mut self.groups);
    }
}
