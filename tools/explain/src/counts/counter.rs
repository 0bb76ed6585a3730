//! The observer that counts. Each batch keeps a tally of its own, and adds it in when it ends.
//!
//! Working out what a request costs takes a sort. But an access mostly asks for the same pattern
//! again, in the next sub-group or the next iteration, so each remembers its last request. Where the
//! engine can tell that the whole batch repeats a pattern, the sum for all its sub-groups is remembered too.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use parking_lot::Mutex;
use refcl_builtins::types::AddressSpace;
use refcl_checks::{Describer, Item};
use refcl_interp::{
    ALL_PROBES, AllocationId, Argument, AtomicAccess, BatchObserver, BatchShape, Column, Direction,
    Fault, Isa, Launch, Mask, Memory, MemoryAccess, Observer, Offsets, Probe,
};
use refcl_ir::{FileId, printable};
use rustc_hash::FxHashMap;

use super::additions::count_additions;
use super::partings::Partings;
use super::sub_groups::{SubGroup, SubGroups};
use super::{
    AccessKind, AccessStats, Activity, Example, LineStats, Request, Stats, Strays, Summary, Totals,
    Traffic,
};
use crate::ids::extents;
use crate::line_texts::LineTexts;
use crate::model::{Cost, Model, Unit};
use crate::outline::{Frame, Line, Mark, Outline, Role};

/// One access in the source to one piece of memory. Its inlined copies count together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AccessKey {
    file: FileId,
    line: u32,
    pub kind: AccessKind,
    column: u32,
    pub allocation: AllocationId,
}

impl AccessKey {
    /// None for private memory and for images, which the model leaves out.
    pub fn of(launch: &Launch, access: &MemoryAccess, is_atomic: bool) -> Option<Self> {
        let allocation = &launch.allocations[access.allocation];
        if allocation.space == AddressSpace::Private || access.bytes == 0 {
            return None;
        }
        if let Some(Argument::Image { .. }) = Describer::new(launch).argument(allocation.origin) {
            return None;
        }
        let kind = match access.direction {
            _ if is_atomic => AccessKind::Atomic,
            Direction::Read => AccessKind::Read,
            Direction::Write => AccessKind::Write,
        };
        let span = &launch.kernel.program().module().source.spans[access.site.span];
        let (file, line, column) = (span.file, span.line, span.column);
        Some(Self { file, line, kind, column, allocation: access.allocation })
    }

    pub fn unit(&self, launch: &Launch) -> Unit {
        Unit::of(launch.allocations[self.allocation].space, self.kind == AccessKind::Atomic)
    }
}

impl Request {
    /// `lanes` are those of `sub_group` that take part.
    pub fn new(
        access: &MemoryAccess,
        sub_group: Range<usize>,
        lanes: &[usize],
        cost: Cost,
        strays: &Strays,
    ) -> Self {
        let (first, outside) = (sub_group.start, strays.of(access, sub_group));
        let all = first..lanes.last().map_or(first, |last| last + 1);
        let offsets = all.map(|lane| access.mask.contains(lane).then(|| access.offset(lane)));
        Self { offsets: offsets.collect(), outside, bytes: access.bytes, cost }
    }

    pub fn cost(model: &Model, unit: Unit, access: &MemoryAccess, lanes: &[usize]) -> Cost {
        let mut offsets: Vec<u64> = lanes.iter().map(|&lane| access.offset(lane)).collect();
        offsets.sort_unstable();
        model.cost(unit, &offsets, access.bytes)
    }
}

impl Traffic {
    /// Whether a request should replace the example. The order of batches makes no difference.
    fn is_outdone_by(&self, cost: Cost, group: u64) -> bool {
        let rank = |cost: Cost, group| (cost.excess(), Reverse(group));
        self.worst.request.offsets.is_empty()
            || rank(cost, group) > rank(self.worst.request.cost, self.worst.group)
    }

    fn absorb(&mut self, other: Self) {
        if self.is_outdone_by(other.worst.request.cost, other.worst.group) {
            self.worst = other.worst;
        }
        self.requests += other.requests;
        self.bytes += other.bytes;
        self.cost += other.cost;
    }
}

/// The last request of an access whose cost was worked out.
#[derive(Default)]
struct Precedent {
    /// Of the lanes that took part.
    offsets: Vec<u64>,
    bytes: u64,
    cost: Cost,
}

impl Precedent {
    #[inline(always)]
    fn cost(&mut self, model: &Model, unit: Unit, access: &MemoryAccess, of: &SubGroup) -> Cost {
        if !self.is_repeated_by(access, of, model.period(unit)) {
            self.offsets.clear();
            self.offsets.extend(of.lanes.iter().map(|&lane| access.offset(lane)));
            (self.bytes, self.cost) = (access.bytes, Request::cost(model, unit, access, of.lanes));
        }
        self.cost
    }

    /// Whether a request is this one, moved by a multiple of `period`.
    #[inline(always)]
    fn is_repeated_by(&self, access: &MemoryAccess, request: &SubGroup, period: u64) -> bool {
        if (self.offsets.len(), self.bytes) != (request.lanes.len(), access.bytes) {
            return false;
        }
        let (from, to) = (self.offsets[0], access.offset(request.lanes[0]));
        let add_difference =
            |any, (new, &old): (u64, &u64)| any | new.wrapping_sub(old) ^ to.wrapping_sub(from);
        let differences = match (access.offsets, request.as_run()) {
            (Offsets::PerLane(all), Some(run)) => {
                all[run].iter().copied().zip(&self.offsets).fold(0, add_difference)
            }
            _ => {
                let offsets = request.lanes.iter().map(|&lane| access.offset(lane));
                offsets.zip(&self.offsets).fold(0, add_difference)
            }
        };
        differences == 0 && from.abs_diff(to).is_multiple_of(period)
    }
}

/// All that the cost of a batch's access depends on.
#[derive(Clone, Copy, PartialEq)]
struct Pattern {
    /// Of the engine's shape. None if the lanes are `stride` bytes apart.
    name: Option<u64>,
    stride: u64,
    /// Where the offsets start, within the period of the unit.
    phase: u64,
    bytes: u64,
    mask_changes: u64,
}

impl Pattern {
    fn of(access: &MemoryAccess, period: u64, mask_changes: u64) -> Option<Self> {
        let (name, stride, start) = match access.offsets {
            Offsets::Same(start) => (None, 0, start),
            Offsets::Consecutive { start } if start.cast_signed() >= 0 => {
                (None, access.bytes, start)
            }
            Offsets::Shaped { start, name, .. } => (Some(name), 0, start),
            Offsets::Consecutive { .. } | Offsets::PerLane(_) => return None,
        };
        Some(Self { name, stride, phase: start % period, bytes: access.bytes, mask_changes })
    }
}

/// What a batch has counted for one access.
#[derive(Default)]
struct Account {
    traffic: Traffic,
    precedent: Precedent,
    /// The last pattern, and its cost. Its requests have had their chance to be the example.
    last: Option<(Pattern, Cost)>,
}

struct Tally {
    /// By the index of the probe.
    marks: Vec<Activity>,
    accesses: FxHashMap<AccessKey, Traffic>,
}

pub struct Counter<'a> {
    launch: &'a Launch<'a>,
    outline: &'a Outline,
    model: Model,
    isa: Isa,
    total: Mutex<Tally>,
}

impl<'a> Counter<'a> {
    pub fn new(launch: &'a Launch<'a>, outline: &'a Outline, model: Model) -> Self {
        let marks = vec![Activity::default(); outline.marks.len()];
        Self {
            launch,
            outline,
            model,
            isa: launch.settings.isa,
            total: Mutex::new(Tally { marks, accesses: <_>::default() }),
        }
    }

    pub fn finish(&self) -> Stats {
        let tally = self.total.lock();
        let lines = self.lines(&tally.marks);
        let mut accesses: Vec<_> =
            tally.accesses.iter().map(|(&key, traffic)| self.access(key, traffic)).collect();
        accesses.sort_by_key(|access| access.key);

        let mut totals = Totals::default();
        lines.iter().for_each(|line| totals.activity += line.activity);
        for access in &accesses {
            *match access.unit {
                Unit::Transaction => &mut totals.transactions,
                Unit::Pass => &mut totals.passes,
                Unit::Turn => &mut totals.turns,
            } += access.traffic.cost;
        }
        let kernel = self.launch.kernel.function().name.clone();
        let [global, local] = extents(&self.launch.range);
        let summary = Summary { kernel, global, local, model: self.model, totals };
        Stats { summary, lines, accesses }
    }

    fn lines(&self, marks: &[Activity]) -> Vec<LineStats> {
        let mut lines = BTreeMap::<usize, (Activity, BTreeMap<Frame, u64>)>::new();
        for (mark, &activity) in self.outline.marks.iter().zip(marks) {
            match *mark {
                Mark::Segment(segment) if segment.role == Role::Exit => {}
                Mark::Segment(segment) => {
                    let (total, copies) = lines.entry(segment.line).or_default();
                    let runs = copies.entry(segment.site.inlined_at).or_default();
                    *runs = activity.active_lanes.max(*runs);
                    *total += activity;
                }
                Mark::Branch { line } | Mark::Addition { line, .. } => {
                    lines.entry(line).or_default().0 += activity;
                }
            }
        }
        let source = &self.launch.kernel.program().module().source;
        let mut texts = LineTexts::new(source);
        let describe = |(line, (activity, copies)): (usize, (_, BTreeMap<_, u64>))| {
            let (place, span) = self.outline.lines[line].clone();
            let text = printable(texts.get(source.spans[span].file, source.spans[span].line));
            LineStats { place, text, runs: copies.values().sum(), activity }
        };
        lines.into_iter().map(describe).collect()
    }

    fn access(&self, key: AccessKey, traffic: &Traffic) -> AccessStats {
        let source = &self.launch.kernel.program().module().source;
        let describer = Describer::new(self.launch);
        let allocation = &self.launch.allocations[key.allocation];
        let element = describer.layout(allocation.origin).and_then(|layout| layout.element());
        let file = &source.files[key.file];
        let name = describer.name(allocation.origin);
        AccessStats {
            key,
            place: Line { file: file.name.clone(), line: file.shifted(key.line) },
            column: key.column,
            memory: name.map_or_else(|| describer.memory(allocation.origin), Into::into),
            space: allocation.space.name(),
            kind: key.kind,
            strides: std::iter::successors(element, |it| it.element()).map(|it| it.size).collect(),
            unit: key.unit(self.launch),
            traffic: traffic.clone(),
        }
    }
}

impl Observer for Counter<'_> {
    fn batch(&self, shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        Box::new(BatchCounter {
            counter: self,
            shape,
            sub_groups: SubGroups::new(self.model, shape),
            marks: vec![Activity::default(); self.outline.marks.len()],
            accesses: FxHashMap::default(),
            partings: Partings::default(),
            strays: Strays::default(),
        })
    }
}

struct BatchCounter<'a> {
    counter: &'a Counter<'a>,
    shape: BatchShape,
    sub_groups: SubGroups,
    /// By the index of the probe.
    marks: Vec<Activity>,
    accesses: FxHashMap<AccessKey, Account>,
    partings: Partings,
    strays: Strays,
}

impl BatchCounter<'_> {
    fn count(&mut self, access: &MemoryAccess, is_atomic: bool) {
        self.counter.isa.run(
            #[inline(always)]
            || self.count_requests(access, is_atomic),
        );
    }

    #[inline(always)]
    fn count_requests(&mut self, access: &MemoryAccess, is_atomic: bool) {
        let (&Counter { launch, model, .. }, shape) = (self.counter, self.shape);
        let key = AccessKey::of(launch, access, is_atomic).filter(|_| !access.mask.is_empty());
        let Some(key) = key else { return };
        let (Account { traffic, precedent, last }, unit) =
            (self.accesses.entry(key).or_default(), key.unit(launch));
        let requests = self.sub_groups.of(access.mask).len();
        let pattern = Pattern::of(access, model.period(unit), self.sub_groups.changes);
        let mut total = Cost::default();
        if let Some((_, known)) = last.filter(|last| Some(last.0) == pattern) {
            total = known;
        } else {
            for sub_group @ SubGroup { group, first, lanes } in self.sub_groups.of(access.mask) {
                let cost = precedent.cost(&model, unit, access, &sub_group);
                if traffic.is_outdone_by(cost, group) {
                    let sub_group = first % shape.group_size / model.sub_group_size as usize;
                    let request = Request::new(
                        access,
                        model.sub_group_of(shape, first),
                        lanes,
                        cost,
                        &self.strays,
                    );
                    traffic.worst = Example { group, sub_group, request };
                }
                total += cost;
            }
            *last = pattern.map(|pattern| (pattern, total));
        }
        traffic.requests += requests as u64;
        traffic.bytes += access.bytes * self.sub_groups.running_lanes() as u64;
        traffic.cost += total;
    }
}

impl BatchObserver for BatchCounter<'_> {
    fn watches(&self, allocation: AllocationId, _direction: Direction) -> bool {
        self.counter.launch.allocations[allocation].space != AddressSpace::Private
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        self.count(access, false);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        atomic.request().inspect(|request| self.count(request, true));
    }

    fn fault(&mut self, fault: &Fault, lanes: &Mask, _memory: &dyn Memory) {
        self.strays.note(fault, lanes);
    }

    fn probes(&self) -> Range<u32> {
        ALL_PROBES
    }

    fn probe(&mut self, probe: &mut Probe, _memory: &dyn Memory) -> ControlFlow<()> {
        probe.is_news = false;
        let Some(mark) = self.counter.outline.mark(probe.id) else {
            return ControlFlow::Continue(());
        };
        let index = probe.id.as_u32() as usize;
        let activity = &mut self.marks[index];
        match mark {
            Mark::Segment(segment) => {
                activity.steps += self.sub_groups.of(probe.mask).len() as u64;
                activity.active_lanes += self.sub_groups.running_lanes() as u64;
                if segment.role != Role::Exit {
                    self.partings.charge(&mut self.sub_groups, probe.mask, &mut self.marks);
                }
                self.strays.forget();
            }
            Mark::Branch { .. } => {
                if !matches!(probe.operands[0], Column::Same(_)) {
                    let all = self.sub_groups.of(probe.mask);
                    for sub_group in all.filter(|it| splits(probe.operands[0], it)) {
                        let first_split = Some(Item::of_lane(self.shape, sub_group.first));
                        *activity += Activity { splits: 1, first_split, ..Activity::default() };
                        self.partings.part(index, &sub_group);
                    }
                }
            }
            Mark::Addition { ty, .. } => {
                self.counter.isa.run(
                    #[inline(always)]
                    || count_additions(probe, ty, activity),
                );
            }
        }
        ControlFlow::Continue(())
    }
}

/// Whether the lanes go different ways.
fn splits(condition: Column, sub_group: &SubGroup) -> bool {
    let first = condition.get(sub_group.lanes[0]);
    match (condition, sub_group.as_run()) {
        (Column::Bits8(ways), Some(run)) => {
            ways[run].iter().fold(0, |any, &way| any | way ^ first as u8) != 0
        }
        _ => sub_group.lanes.iter().any(|&lane| condition.get(lane) != first),
    }
}

impl Drop for BatchCounter<'_> {
    fn drop(&mut self) {
        let mut total = self.counter.total.lock();
        total.marks.iter_mut().zip(&self.marks).for_each(|(total, &own)| *total += own);
        for (key, Account { traffic, .. }) in self.accesses.drain() {
            total.accesses.entry(key).or_default().absorb(traffic);
        }
    }
}
