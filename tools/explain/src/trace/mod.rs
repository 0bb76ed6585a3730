//! The detail that is kept of chosen work-groups: timelines of some sub-groups, and the phases
//! between barriers. Every part has a limit, so its size does not grow with the launch.
//!
//! Which work-groups have a fault is known only when the launch is over. If the trace does not show
//! one, the launch is run again on copies of its memory, with a tracer that has a [`Focus`].

mod focus;
mod phases;
mod races;
mod timeline;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use focus::Focus;
use focus::Party;
use parking_lot::Mutex;
use phases::{Phase, PhaseRecorder};
use races::{Race, RaceFinder};
use refcl_builtins::collective::Team;
use refcl_checks::{Describer, Finding, Instrumentation, Item, Misstep, kind_of_fault};
use refcl_interp::{
    ALL_PROBES, AllocationId, AtomicAccess, Barrier, BatchObserver, BatchShape, Direction, Fault,
    Launch, LaunchError, Mask, Memory, MemoryAccess, Observer, Origin, Probe,
};
use refcl_ir::{SourceTypeId, TypeShape};
use serde::Serialize;
use timeline::{Cause, Timeline, TimelineRecorder};

use crate::counts::{AccessKey, Stats, Strays};
use crate::model::Model;
use crate::outline::{Frame, Line, Mark, Outline};

/// Runs of neighbouring lanes, each with its start and its end.
type Runs = Vec<[usize; 2]>;

/// A work-group with more has timelines for its first few, its last, and those in focus.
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
    /// For each of the launch's findings, the work-items that it names.
    parties: Vec<Vec<Party>>,
}

impl Trace {
    /// Whether a second run would add nothing.
    pub fn covers(&self, focus: &Focus, model: &Model) -> bool {
        focus.items.iter().all(|&(item, finding)| {
            let group = self.groups.iter().filter(|it| it.linear_id == item.group);
            group.flat_map(|it| &it.timelines).any(|timeline| {
                timeline.sub_group == item.local / model.sub_group_size as usize
                    && finding.is_none_or(|it| timeline.shows(it))
            })
        })
    }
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

struct GroupRecorder<'a> {
    linear_id: u64,
    /// Its place in its batch.
    lanes: Range<usize>,
    timelines: Vec<TimelineRecorder>,
    phases: PhaseRecorder,
    races: Vec<RaceFinder<'a>>,
}

pub struct Tracer<'a> {
    launch: &'a Launch<'a>,
    outline: &'a Outline,
    model: Model,
    /// Linear ids.
    chosen: BTreeSet<u64>,
    focus: Focus<'a>,
    /// By the index of the allocation.
    variables: BTreeMap<u32, TracedVariable>,
    /// What the checks have seen in the chosen groups, until the batch takes it at its next event.
    missteps: Mutex<Vec<Misstep>>,
    ended: Mutex<Vec<GroupRecorder<'a>>>,
    /// Whether this is a second run, and the chosen groups have ended.
    has_seen_enough: AtomicBool,
}

impl<'a> Tracer<'a> {
    /// Follows the groups in `wanted` that the launch has, or else its first and its last.
    pub fn new(launch: &'a Launch<'a>, outline: &'a Outline, model: Model, wanted: &[u64]) -> Self {
        let count = launch.range.group_count();
        let mut chosen = BTreeSet::from_iter(wanted.iter().copied().filter(|&id| id < count));
        if chosen.is_empty() {
            chosen = [0, count.saturating_sub(1)].into();
        }
        let variables = (launch.allocations.iter())
            .filter_map(|(id, _)| Some((id.as_u32(), traced_variable(launch, id)?)))
            .collect();
        let (focus, missteps, ended, has_seen_enough) = Default::default();
        Self { launch, outline, model, chosen, focus, variables, missteps, ended, has_seen_enough }
    }

    /// Runs its launch, which is a copy of one that is over, as far as the focus needs.
    pub fn run_again(
        mut self,
        focus: Focus<'a>,
        checks: &Instrumentation,
    ) -> Result<Self, LaunchError> {
        self.chosen.extend(focus.items.iter().map(|(item, _)| item.group));
        self.focus = focus;
        checks.run_again(self.launch, &self, &|misstep| {
            if self.chosen_in(misstep.shape).next().is_some() {
                self.missteps.lock().push(misstep);
            }
        })?;
        Ok(self)
    }

    pub fn finish(&self, stats: &Stats, findings: &[Finding]) -> Trace {
        let mut recorders = std::mem::take(&mut *self.ended.lock());
        recorders.sort_by_key(|recorder| recorder.linear_id);
        let (range, source) = (&self.launch.range, &self.launch.kernel.program().module().source);
        let dimensions = usize::from(range.dimensions);
        let finding_of = |cause| match cause {
            Cause::Race(finding) => Some(finding),
            Cause::At(kind, span) => {
                findings.iter().position(|Finding { place, kind: own, .. }| {
                    (*own, place.line, place.column, place.file.as_str())
                        == (
                            kind,
                            source.line(span),
                            source.spans[span].column,
                            source.file_name(span),
                        )
                })
            }
        };
        let describe = |GroupRecorder { linear_id, lanes, timelines, phases, races }| {
            let global_id = |local| range.work_item(linear_id, local).global;
            Group {
                linear_id,
                id: range.group_id(linear_id)[..dimensions].into(),
                work_items: (0..lanes.len())
                    .map(|local| refcl_checks::coordinates(&global_id(local)[..dimensions]))
                    .collect(),
                timelines: timelines.into_iter().map(|it| it.finish(stats, finding_of)).collect(),
                races: races.iter().filter_map(|it| it.finish(stats, &phases)).collect(),
                has_more_phases: phases.is_full(),
                phases: phases.finish(stats),
            }
        };
        Trace {
            lines: self.outline.lines.iter().map(|(line, _)| line.clone()).collect(),
            variables: self.variables.clone(),
            groups: recorders.into_iter().map(describe).collect(),
            parties: findings.iter().map(|it| Party::all_of(self.launch, it)).collect(),
        }
    }

    fn chosen_in(&self, shape: BatchShape) -> impl Iterator<Item = u64> {
        self.chosen.range(shape.first_group..shape.first_group + shape.groups as u64).copied()
    }

    fn sub_group(&self, item: Item) -> usize {
        item.local / self.model.sub_group_size as usize
    }

    fn recorder(&self, shape: BatchShape, linear_id: u64) -> GroupRecorder<'a> {
        let start = (linear_id - shape.first_group) as usize * shape.group_size;
        let lanes = start..start + shape.group_size;
        let width = self.model.sub_group_size as usize;
        let count = shape.group_size.div_ceil(width);
        let in_focus = self.focus.items.iter().filter(|(item, _)| item.group == linear_id);
        let sub_groups: BTreeSet<usize> = (0..count.min(MAX_TIMELINES - 1))
            .chain([count - 1])
            .chain(in_focus.map(|&(item, _)| self.sub_group(item)))
            .collect();
        let cells = MAX_CELLS / self.chosen.len() / sub_groups.len();
        let timelines = sub_groups.into_iter().map(|index| {
            let lanes = self.model.sub_group_of(shape, start + index * width);
            TimelineRecorder::new(index, lanes, cells)
        });
        let races = (self.focus.races.iter())
            .map(|&(finding, sides)| RaceFinder::new(finding, sides, linear_id, &lanes))
            .collect();
        let phases = PhaseRecorder::new(lanes.clone());
        GroupRecorder { linear_id, timelines: timelines.collect(), phases, races, lanes }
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

/// Where the launch's counts have an access. The second run of a kernel with a race may make one
/// that the first did not.
fn access_index(stats: &Stats, key: AccessKey) -> Option<usize> {
    stats.accesses.binary_search_by_key(&key, |access| access.key).ok()
}

/// The lanes of `mask` that are in `lanes`, counted from its start, as runs of neighbours.
fn runs_within(mask: &Mask, lanes: &Range<usize>) -> Runs {
    let inside = mask.intersection(&Mask::from_range(lanes.clone()));
    inside.runs().map(|run| [run.start - lanes.start, run.end - lanes.start]).collect()
}

impl Observer for Tracer<'_> {
    fn batch(&self, shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        let groups = self.chosen_in(shape).map(|id| self.recorder(shape, id)).collect();
        Box::new(BatchTracer { tracer: self, shape, groups, strays: Strays::default() })
    }
}

struct BatchTracer<'a, 'launch> {
    tracer: &'a Tracer<'launch>,
    shape: BatchShape,
    groups: Vec<GroupRecorder<'launch>>,
    strays: Strays,
}

impl BatchTracer<'_, '_> {
    fn timelines(&mut self) -> impl Iterator<Item = &mut TimelineRecorder> {
        self.groups.iter_mut().flat_map(|group| &mut group.timelines)
    }

    fn take_missteps(&mut self) {
        let (tracer, shape) = (self.tracer, self.shape);
        for Misstep { kind, span, lanes, .. } in
            tracer.missteps.lock().extract_if(.., |it| it.shape == shape)
        {
            self.timelines().for_each(|timeline| timeline.mark(Cause::At(kind, span), &lanes));
        }
    }

    fn record(&mut self, access: &MemoryAccess, is_atomic: bool) {
        let tracer = self.tracer;
        if self.groups.is_empty() {
            return;
        }
        if tracer.variables.contains_key(&access.allocation.as_u32()) {
            if access.direction == Direction::Write {
                self.timelines().for_each(|timeline| timeline.assign(access));
            }
            return;
        }
        self.take_missteps();
        let key = AccessKey::of(tracer.launch, access, is_atomic);
        for GroupRecorder { timelines, phases, races, .. } in &mut self.groups {
            let row = key.and_then(|key| phases.access(key, access.mask));
            races.iter_mut().for_each(|race| race.access(access, row, timelines));
            if let Some(key) = key {
                timelines.iter_mut().for_each(|it| it.request(tracer, key, access, &self.strays));
            }
        }
    }
}

impl BatchObserver for BatchTracer<'_, '_> {
    fn watches(&self, _allocation: AllocationId, _direction: Direction) -> bool {
        !self.groups.is_empty()
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        self.record(access, false);
    }

    fn pixels_read(&mut self, access: &MemoryAccess) {
        self.record(access, false);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        atomic.request().inspect(|request| self.record(request, true));
    }

    fn barrier(&mut self, barrier: &Barrier) {
        let source = &self.tracer.launch.kernel.program().module().source;
        for group in &mut self.groups {
            if barrier.team == Team::WorkGroup {
                group.phases.barrier(barrier, || Line::of(source, barrier.site.span));
            }
            group.races.iter_mut().for_each(|race| race.barrier(self.tracer, barrier));
            group.timelines.iter_mut().for_each(|timeline| timeline.barrier(barrier.mask));
        }
    }

    fn fault(&mut self, fault: &Fault, lanes: &Mask, memory: &dyn Memory) {
        let tracer = self.tracer;
        if self.groups.is_empty() {
            return;
        }
        self.strays.note(fault, lanes);
        let cause =
            Cause::At(kind_of_fault(&Describer::new(tracer.launch), fault), fault.site.span);
        for timeline in self.timelines() {
            timeline.mark(cause, lanes);
            // The fault may end the launch, so that no segment follows.
            timeline.read_variables(tracer, memory);
        }
    }

    fn probes(&self) -> Range<u32> {
        ALL_PROBES
    }

    fn probe(&mut self, probe: &mut Probe, memory: &dyn Memory) -> ControlFlow<()> {
        let tracer = self.tracer;
        if self.groups.is_empty() {
            if tracer.has_seen_enough.load(Relaxed) {
                return ControlFlow::Break(());
            }
        } else if let Some(Mark::Segment(segment)) = tracer.outline.mark(probe.id) {
            self.take_missteps();
            self.strays.forget();
            self.timelines().for_each(|it| it.enter(tracer, segment, probe.mask, memory));
        }
        ControlFlow::Continue(())
    }
}

impl Drop for BatchTracer<'_, '_> {
    fn drop(&mut self) {
        self.take_missteps();
        let Tracer { chosen, focus, ended, has_seen_enough, .. } = self.tracer;
        let mut ended = ended.lock();
        ended.append(&mut self.groups);
        has_seen_enough.store(!focus.items.is_empty() && ended.len() == chosen.len(), Relaxed);
    }
}
