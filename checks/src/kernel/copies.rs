//! Finds the misuse of async copies while they are in flight.
//!
//! The engine makes a copy at once, but a device may take from the call until the wait for the
//! copy's own event. So each copy gets an event of its own here, and stays on a list until that is
//! waited for. Until then nothing in its group may touch its destination or change its source,
//! except another copy after `async_work_group_copy_fence` for that memory.
//! Whether the accesses before the call are over is for the race check to say.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use refcl_builtins::atomic::FenceFlags;
use refcl_builtins::types::AddressSpace;
use refcl_interp::{
    AllocationId, AtomicAccess, BatchObserver, Direction, Mask, Memory, MemoryAccess, Probe,
};
use refcl_ir::{Block, Function, Op, Remark, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inspect::{Breach, Inspector, Rule, Scene, inspect};
use super::{Check, Watch};
use crate::Kind;
use crate::describe::verb;
use crate::lanes::for_each_run;
use crate::live::Audience;
use crate::probes::{Probes, pointed_to};

const TOO_EARLY: Rule =
    Rule::new(Kind::AsyncCopy, "call wait_group_events on the event of that copy first");
const NEVER_AWAITED: Rule =
    Rule::new(Kind::AsyncCopy, "give its event to wait_group_events before the kernel ends");
const NO_STRIDE: Rule = Rule::new(Kind::InvalidOperand, "use a stride of at least 1");
const OVERLAPPING_LINES: Rule = Rule::new(
    Kind::InvalidOperand,
    "make each total line length at least that of a line, and each plane area that of its lines",
);

/// A probe takes the place of each remark on copies, and gives the event.
pub fn instrument(function: &mut Function, blocks: &[Block]) -> Probes<Remark> {
    let mut probes = Probes::new(function);
    for id in Vec::from_iter(blocks.iter().flat_map(|&it| function.blocks[it].insts.clone())) {
        if let Op::Remark(
            remark @ (Remark::CopyStarts { .. } | Remark::CopiesFenced | Remark::CopiesAwaited),
        ) = function.insts[id].op
        {
            function.insts[id].op = probes.add(remark);
        }
    }
    probes
}

impl Check for Probes<Remark> {
    fn watch<'a>(&'a self, audience: Audience<'a>) -> Option<Box<dyn Watch + 'a>> {
        (!self.is_empty()).then(|| inspect(audience, self))
    }
}

impl Inspector for &Probes<Remark> {
    fn batch<'b>(&'b self, scene: Scene<'b>) -> Box<dyn BatchObserver + 'b> {
        let in_flight = vec![Flights::default(); scene.shape.groups];
        Box::new(Batch { probes: self, scene, in_flight, last_event: 0 })
    }
}

/// The bytes that a copy reads, or those that it writes: planes of lines, none of them empty.
#[derive(Clone, Copy)]
struct Side {
    start: u64,
    line_bytes: u64,
    lines: u64,
    planes: u64,
    line_step: u64,
    plane_step: u64,
    is_destination: bool,
    is_local: bool,
    /// How many fences its memory had had when the copy started.
    fences: u64,
    event: u64,
    site: Site,
}

impl Side {
    fn plane_start(&self, plane: u64) -> u64 {
        self.start.saturating_add(self.plane_step.saturating_mul(plane))
    }

    fn end(&self) -> u64 {
        let last_line = self.line_step.saturating_mul(self.lines - 1);
        self.plane_start(self.planes - 1).saturating_add(last_line).saturating_add(self.line_bytes)
    }

    /// Bytes that reach past the plane they start in must touch the next, so two planes will do.
    fn overlaps(&self, bytes: Range<u64>) -> bool {
        let first = bytes.start.saturating_sub(self.start) / self.plane_step.max(1);
        (first.min(self.planes - 1)..self.planes).take(2).any(|plane| {
            let start = self.plane_start(plane);
            let ended = bytes.start.checked_sub(start.saturating_add(self.line_bytes));
            let next = ended.map_or(0, |distance| distance / self.line_step.max(1) + 1);
            next < self.lines
                && start.saturating_add(next.saturating_mul(self.line_step)) < bytes.end
        })
    }

    fn overlaps_itself(&self) -> bool {
        self.lines > 1 && self.line_step < self.line_bytes
            || self.planes > 1 && self.plane_step < self.lines.saturating_mul(self.line_step)
    }
}

/// A side's allocation, its start, and whether it is a destination.
type SideKey = (AllocationId, u64, bool);

/// The copies of one group.
#[derive(Clone, Default)]
struct Flights {
    /// Of two with one key, the later is kept.
    sides: BTreeMap<SideKey, Side>,
    /// No side reaches further from its start.
    longest: u64,
    /// The place of the first copy of each event, and the keys of all its sides.
    events: FxHashMap<u64, (Site, Vec<SideKey>)>,
    /// The places of all its copies, by which their accesses are known from others.
    sites: FxHashSet<Site>,
    /// The place of all the sides, if they have had just one since there were none.
    only_site: Option<Site>,
    /// How many fences for copies global memory has had, and local memory.
    fences: [u64; 2],
}

impl Flights {
    /// Whether any copy that is in flight is known to have started at this place.
    fn are_all_at(&self, site: Site) -> bool {
        self.sides.is_empty() || self.only_site == Some(site)
    }

    /// A copy that conflicts with the access, in these bytes.
    fn conflict(&self, access: &MemoryAccess, bytes: Range<u64>) -> Option<&Side> {
        let key = |start| (access.allocation, start, false);
        let near = self.sides.range(key(bytes.start.saturating_sub(self.longest))..key(bytes.end));
        near.map(|(_, side)| side).find(|side| {
            let is_own = side.site == access.site;
            let conflicts = side.is_destination || access.direction == Direction::Write;
            let is_fenced = side.fences < self.fences[usize::from(side.is_local)]
                && self.sites.contains(&access.site);
            !is_own && !is_fenced && conflicts && side.overlaps(bytes.clone())
        })
    }

    fn finish(&mut self, event: u64) {
        for key in self.events.remove(&event).into_iter().flat_map(|(_, keys)| keys) {
            if self.sides.get(&key).is_some_and(|side| side.event == event) {
                self.sides.remove(&key);
            }
        }
    }
}

struct Batch<'a> {
    probes: &'a Probes<Remark>,
    scene: Scene<'a>,
    /// For each group.
    in_flight: Vec<Flights>,
    last_event: u64,
}

impl Batch<'_> {
    fn check(&self, access: &MemoryAccess) {
        let is_own = self.in_flight.iter().all(|flights| flights.are_all_at(access.site));
        if is_own || !self.watches(access.allocation, access.direction) {
            return;
        }
        let bytes = |offset: u64, lanes: usize| offset..offset + lanes as u64 * access.bytes;
        let conflict = |lane| {
            self.in_flight[self.scene.group_of(lane)]
                .conflict(access, bytes(access.offset(lane), 1))
        };
        // Lanes are looked at one by one only where the bytes of all their neighbours conflict.
        let mut lanes = Mask::EMPTY;
        for_each_run(access.mask, self.scene.shape, |group, run| {
            access.offsets.for_each_span(access.bytes, run, |span, offset| {
                if self.in_flight[group].conflict(access, bytes(offset, span.len())).is_some() {
                    span.filter(|&lane| conflict(lane).is_some()).for_each(|it| lanes.insert(it));
                }
            });
        });
        self.scene.complain(TOO_EARLY, access.site, &lanes, |lane| {
            let (offset, side) = (access.offset(lane) as i64, conflict(lane).expect("it had one"));
            let element = self.scene.describer.element(access.allocation, offset, access.bytes);
            let doing = if side.is_destination { "writing" } else { "reading" };
            let verb = verb(access.direction);
            Breach {
                action: format!("{verb} {element} while an async copy may still be {doing} it"),
                note: Some((side.site, "the copy starts here".into())),
            }
        });
    }

    /// Gives the copy's event.
    fn start(
        &mut self,
        probe: &Probe,
        lane: usize,
        (piece_bytes, has_lines): (u64, bool),
        memory: &dyn Memory,
    ) -> u64 {
        // A pointer takes two operands.
        let number = |operand: usize| probe.operands[operand].get(lane);
        let bytes = |operand| number(operand).saturating_mul(piece_bytes);
        let (shared, line_bytes, lines, planes) = (number(0), bytes(5), number(6), number(7));
        let is_empty = [line_bytes, lines, planes].contains(&0);
        let flights = &mut self.in_flight[self.scene.group_of(lane)];
        self.last_event += 1;
        let event = if flights.events.contains_key(&shared) { shared } else { self.last_event };
        flights.only_site = flights.are_all_at(probe.site).then_some(probe.site);
        let (_, keys) = flights.events.entry(event).or_insert((probe.site, Vec::new()));
        flights.sites.insert(probe.site);
        let (mut has_no_stride, mut overlaps_itself) = (false, false);
        for (pointer, steps, is_destination) in [(1, 8, true), (3, 10, false)] {
            has_no_stride |= number(steps) == 0;
            if is_empty {
                continue;
            }
            let (allocation, start) = pointed_to(&probe.operands[pointer..], lane, memory);
            let is_local = self.scene.launch.allocations[allocation].space == AddressSpace::Local;
            let side = Side {
                start,
                line_bytes,
                lines,
                planes,
                line_step: bytes(steps),
                plane_step: bytes(steps + 1),
                is_destination,
                is_local,
                fences: flights.fences[usize::from(is_local)],
                event,
                site: probe.site,
            };
            overlaps_itself |= side.overlaps_itself();
            flights.longest = flights.longest.max(side.end() - start);
            flights.sides.insert((allocation, start, is_destination), side);
            keys.push((allocation, start, is_destination));
        }
        let complain = |rule, action: &str| {
            self.scene.complain(rule, probe.site, &Mask::from_iter([lane]), |_| action.to_owned());
        };
        if has_lines && overlaps_itself {
            complain(OVERLAPPING_LINES, "gives this async copy lines or planes that overlap");
        } else if !has_lines && has_no_stride {
            complain(NO_STRIDE, "gives this async copy a stride of 0");
        }
        event
    }

    fn fence(&mut self, group: usize, flags: u64) {
        let flags = FenceFlags::from_bits_truncate(flags as u32);
        let fences = self.in_flight[group].fences.iter_mut();
        for (count, memory) in fences.zip([FenceFlags::GLOBAL, FenceFlags::LOCAL]) {
            *count += u64::from(flags.contains(memory));
        }
    }

    fn wait(&mut self, probe: &Probe, lane: usize, memory: &dyn Memory) {
        let (allocation, start) = pointed_to(&probe.operands[1..], lane, memory);
        let count = (probe.operands[0].get(lane) as i32).max(0) as u64;
        for offset in (0..count).map(|it| start.wrapping_add(it * size_of::<u64>() as u64)) {
            let mut event = [0; size_of::<u64>()];
            if !memory.read(allocation, lane, offset, &mut event) {
                break;
            }
            self.in_flight[self.scene.group_of(lane)].finish(u64::from_le_bytes(event));
        }
    }
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, _direction: Direction) -> bool {
        self.scene.launch.allocations[allocation].space != AddressSpace::Private
            && self.in_flight.iter().any(|flights| !flights.sides.is_empty())
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        self.check(access);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.check(&atomic.access);
    }

    fn probes(&self) -> Range<u32> {
        self.probes.ids()
    }

    fn probe(&mut self, probe: &mut Probe, memory: &dyn Memory) -> ControlFlow<()> {
        let Some(&remark) = self.probes.role(probe.id) else { return ControlFlow::Continue(()) };
        let mut latest = None;
        for_each_run(probe.mask, self.scene.shape, |group, lanes| match remark {
            Remark::CopyStarts { piece_bytes, has_lines } => {
                let known = latest.filter(|&(of, _)| of == group).map(|(_, event)| event);
                let event = known.unwrap_or_else(|| {
                    self.start(probe, lanes.start, (piece_bytes, has_lines), memory)
                });
                latest = Some((group, event));
                probe.result(0)[lanes].fill(event);
            }
            Remark::CopiesFenced => self.fence(group, probe.operands[0].get(lanes.start)),
            _ => self.wait(probe, lanes.start, memory),
        });
        ControlFlow::Continue(())
    }

    fn finish(&mut self) {
        for (group, flights) in self.in_flight.iter().enumerate() {
            let lanes = Mask::from_iter([group * self.scene.shape.group_size]);
            for &(site, _) in flights.events.values() {
                let action = |_| "starts an async copy that its group never waits for".to_owned();
                self.scene.complain(NEVER_AWAITED, site, &lanes, action);
            }
        }
    }
}
