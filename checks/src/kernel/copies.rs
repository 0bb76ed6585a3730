//! Finds the misuse of async copies while they are in flight.
//!
//! The engine makes a copy at once, but a device may take from the call until the wait for the
//! copy's own event. So each copy gets an event of its own here, and stays on a list until that is
//! waited for. Until then nothing in its group may touch its destination or change its source.
//! Whether the accesses before the call are over is for the race check to say.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use refcl_builtins::types::AddressSpace;
use refcl_interp::{
    AllocationId, AtomicAccess, BatchObserver, Direction, Mask, Memory, MemoryAccess, Probe,
};
use refcl_ir::{Block, Function, Op, Remark, Site};
use rustc_hash::FxHashMap;

use super::inspect::{Breach, Inspector, Rule, Scene, inspect, lanes_where};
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

/// A probe takes the place of each remark on copies, and gives the event.
pub fn instrument(function: &mut Function, blocks: &[Block]) -> Probes<Remark> {
    let mut probes = Probes::new(function);
    for id in Vec::from_iter(blocks.iter().flat_map(|&it| function.blocks[it].insts.clone())) {
        if let Op::Remark(remark @ (Remark::CopyStarts { .. } | Remark::CopiesAwaited)) =
            function.insts[id].op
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

/// The elements that a copy reads, or those that it writes.
#[derive(Clone, Copy)]
struct Side {
    start: u64,
    step: u64,
    count: u64,
    element_bytes: u64,
    is_destination: bool,
    event: u64,
    site: Site,
}

impl Side {
    fn end(&self) -> u64 {
        let last = self.step.saturating_mul(self.count - 1);
        self.start.saturating_add(last).saturating_add(self.element_bytes)
    }

    fn overlaps(&self, bytes: Range<u64>) -> bool {
        let ended = bytes.start.checked_sub(self.start.saturating_add(self.element_bytes));
        let next = ended.map_or(0, |distance| distance / self.step.max(1) + 1);
        next < self.count && self.start.saturating_add(next.saturating_mul(self.step)) < bytes.end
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
}

impl Flights {
    fn conflict(&self, access: &MemoryAccess, lane: usize) -> Option<&Side> {
        let bytes = access.offset(lane)..access.offset(lane) + access.bytes;
        let key = |start| (access.allocation, start, false);
        let near = self.sides.range(key(bytes.start.saturating_sub(self.longest))..key(bytes.end));
        near.map(|(_, side)| side).find(|side| {
            let is_own = side.site == access.site;
            let conflicts = side.is_destination || access.direction == Direction::Write;
            !is_own && conflicts && side.overlaps(bytes.clone())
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
        if !self.watches(access.allocation, access.direction) {
            return;
        }
        let conflict = |lane| self.in_flight[self.scene.group_of(lane)].conflict(access, lane);
        let lanes = lanes_where(access.mask, |lane| conflict(lane).is_some());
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
        element_bytes: u64,
        memory: &dyn Memory,
    ) -> u64 {
        let [shared, count, stride] = [0, 5, 6].map(|operand| probe.operands[operand].get(lane));
        let flights = &mut self.in_flight[self.scene.group_of(lane)];
        self.last_event += 1;
        let event = if flights.events.contains_key(&shared) { shared } else { self.last_event };
        let (_, keys) = flights.events.entry(event).or_insert((probe.site, Vec::new()));
        for (operand, is_destination) in [(1, true), (3, false)].into_iter().filter(|_| count > 0) {
            let (allocation, start) = pointed_to(&probe.operands[operand..], lane, memory);
            let is_local = self.scene.launch.allocations[allocation].space == AddressSpace::Local;
            let step = element_bytes.saturating_mul(if is_local { 1 } else { stride });
            let side =
                Side { start, step, count, element_bytes, is_destination, event, site: probe.site };
            flights.longest = flights.longest.max(side.end() - start);
            flights.sides.insert((allocation, start, is_destination), side);
            keys.push((allocation, start, is_destination));
        }
        if stride == 0 {
            let action = |_| "gives this async copy a stride of 0".to_owned();
            self.scene.complain(NO_STRIDE, probe.site, &Mask::from_iter([lane]), action);
        }
        event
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
    fn watches(&self, _allocation: AllocationId, _direction: Direction) -> bool {
        self.in_flight.iter().any(|flights| !flights.sides.is_empty())
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        self.check(access);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.check(&atomic.access);
    }

    fn probe(&mut self, probe: &mut Probe, memory: &dyn Memory) -> ControlFlow<()> {
        let Some(&remark) = self.probes.role(probe.id) else { return ControlFlow::Continue(()) };
        let mut latest = None;
        for_each_run(probe.mask, self.scene.shape, |group, lanes| match remark {
            Remark::CopyStarts { element_bytes } => {
                let known = latest.filter(|&(of, _)| of == group).map(|(_, event)| event);
                let event = known.unwrap_or_else(|| {
                    self.start(probe, lanes.start, element_bytes.into(), memory)
                });
                latest = Some((group, event));
                probe.results[0][lanes].fill(event);
            }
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
