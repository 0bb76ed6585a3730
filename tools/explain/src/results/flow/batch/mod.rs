//! Follows the data in one batch. If the batch is not followed, it only marks what it writes to global memory as lost.

mod accesses;
mod collectives;

use std::ops::{ControlFlow, Range};

use refcl_interp::{
    AllocationId, AtomicAccess, BatchObserver, BatchShape, Direction, Fault, FaultKind, Mask,
    Memory, MemoryAccess, Probe, saturating_usize,
};
use refcl_ir::Block;

use self::accesses::Touch;
use super::cells::Cells;
use super::graph::{Bytes, NodeId, Tag};
use super::instrument::{Access, Step};
use super::{Flow, History, Home, groups_of};

/// What a probe counts as, in lanes, besides those that are followed through it.
const WORK_OF_A_PROBE: u64 = 16;
/// So much of a batch's local and private memory is followed. Its tags may take four times that.
const MAX_OWN_BYTES: usize = 16 << 20;

pub struct Batch<'a> {
    flow: &'a Flow<'a>,
    shape: BatchShape,
    is_followed: bool,
    /// The tags of its local and private memory, by allocation.
    own: Vec<Cells>,
    /// For each lane, the branches on memory that it is in, the innermost last: where each ends,
    /// and what steered it or one around it.
    branches: Vec<Vec<(Option<Block>, NodeId)>>,
    touches: Vec<Touch>,
    /// The lanes that have read outside memory since the last probe.
    strays: Vec<(usize, Option<Bytes>)>,
}

impl<'a> Batch<'a> {
    pub fn new(flow: &'a Flow<'a>, shape: BatchShape, is_followed: bool) -> Self {
        let allocations = flow.launch.allocations.iter().zip(&flow.homes);
        let mut room = MAX_OWN_BYTES;
        let own = allocations.map(|((_, allocation), home)| {
            let copies = match home {
                Home::Local => shape.groups,
                Home::Private => shape.lanes(),
                Home::Global { .. } | Home::Unread => 0,
            };
            let bytes = saturating_usize(allocation.size).saturating_mul(copies);
            let Some(rest) = room.checked_sub(bytes) else { return Cells::lost() };
            room = rest;
            Cells::new(bytes)
        });
        Self {
            flow,
            shape,
            is_followed,
            own: own.take_while(|_| is_followed).collect(),
            branches: vec![Vec::new(); if is_followed { shape.lanes() } else { 0 }],
            touches: Vec::new(),
            strays: Vec::new(),
        }
    }

    fn home(&self, allocation: AllocationId) -> Home {
        self.flow.homes.get(allocation.as_u32() as usize).copied().unwrap_or(Home::Unread)
    }

    #[inline]
    fn steering(&self, lane: usize) -> NodeId {
        self.branches[lane].last().map_or(NodeId::NONE, |branch| branch.1)
    }

    fn step(&mut self, step: Step, probe: &mut Probe, history: &mut History, memory: &dyn Memory) {
        let (operands, mask, graph) = (probe.operands, probe.mask, &mut history.graph);
        let tag = |operand: usize, lane| Tag::from_bits(operands[operand].get(lane));
        match step {
            Step::Merge => {
                let merged = probe.result(0);
                for lane in mask.lanes() {
                    let all = (1..operands.len())
                        .fold(tag(0, lane), |all, it| graph.merge(all, tag(it, lane)));
                    merged[lane] = all.bits();
                }
            }
            Step::Steer => {
                let steered = probe.result(0);
                mask.lanes()
                    .for_each(|it| steered[it] = graph.steer(tag(0, it), tag(1, it).node).bits());
            }
            Step::HandOver => {
                for index in 0..operands.len() {
                    let steered = probe.result(index);
                    for lane in mask.lanes() {
                        steered[lane] = graph.steer(tag(index, lane), self.steering(lane)).bits();
                    }
                }
            }
            Step::Branch(end) => {
                for lane in mask.lanes() {
                    let by = graph.both(self.steering(lane), tag(0, lane).node);
                    // The branches of a loop's iterations all end at one place.
                    self.branches[lane].pop_if(|branch| branch.0 == end);
                    self.branches[lane].push((end, by));
                }
            }
            Step::Join(block) => {
                for lane in mask.lanes() {
                    let branches = &mut self.branches[lane];
                    let ended = branches.iter().position(|branch| branch.0 == Some(block));
                    branches.truncate(ended.unwrap_or(usize::MAX));
                }
            }
            Step::Declare(slot) => {
                let Some(id) = self.flow.slots[slot] else { return };
                let size = self.flow.launch.allocations[id].size as usize;
                for lanes in mask.runs() {
                    let bytes = lanes.start * size..lanes.end * size;
                    self.own[id.as_u32() as usize].write(bytes, NodeId::NONE);
                }
            }
            Step::Collective(op, team) => self.collective(op, team, probe, history),
            Step::Access(inst, access) => {
                let mut touches = std::mem::take(&mut self.touches);
                touches.retain(|touch| touch.inst == inst);
                match access {
                    Access::Load { count, component_bytes } => {
                        self.load(inst, &touches, (count, Some(component_bytes)), probe, history)
                    }
                    Access::ReadPixel => self.read_pixel(inst, &touches, probe, history),
                    Access::Store { component_bytes } => {
                        self.store(&touches, component_bytes, probe, history, memory)
                    }
                    Access::Copy { piece_bytes } => {
                        self.copy(inst, &touches, piece_bytes, probe, history)
                    }
                    Access::Atomic(op) => self.update(&touches, op, probe, history),
                }
                self.touches = touches;
            }
        }
    }
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, direction: Direction) -> bool {
        match self.home(allocation) {
            Home::Global { .. } => self.is_followed || direction == Direction::Write,
            Home::Local | Home::Private => self.is_followed,
            Home::Unread => false,
        }
    }

    fn access(&mut self, access: &MemoryAccess, _: &dyn Memory) {
        self.note(
            access,
            if access.direction == Direction::Write { access.mask } else { &Mask::EMPTY },
        );
    }

    fn pixels_read(&mut self, access: &MemoryAccess) {
        self.note(access, &Mask::EMPTY);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.note(&atomic.access, atomic.wrote);
    }

    fn fault(&mut self, fault: &Fault, lanes: &Mask, _: &dyn Memory) {
        let bytes = match fault.kind {
            FaultKind::OutOfBounds { allocation, offset, bytes, direction: Direction::Read } => {
                Some(Bytes { allocation, offset, length: bytes })
            }
            FaultKind::InvalidPointer { direction: Direction::Read, .. }
            | FaultKind::OutsideImage { direction: Direction::Read, .. } => None,
            _ => return,
        };
        self.strays.extend(lanes.lanes().filter(|_| self.is_followed).map(|lane| (lane, bytes)));
    }

    fn finish(&mut self) {
        self.flow.history.lock().followed.extend(self.is_followed.then(|| groups_of(self.shape)));
    }

    fn probes(&self) -> Range<u32> {
        self.flow.probes.ids()
    }

    fn probe(&mut self, probe: &mut Probe, memory: &dyn Memory) -> ControlFlow<()> {
        let history = &mut *self.flow.history.lock();
        history.work += WORK_OF_A_PROBE;
        if let Some(step) = self.flow.probes.step(probe.id).filter(|_| self.is_followed) {
            history.work += probe.mask.count() as u64;
            self.step(step, probe, history, memory);
            self.touches.clear();
            self.strays.clear();
            self.is_followed = !history.graph.is_full();
        } else {
            probe.is_news = false;
        }
        match history.work > self.flow.max_work {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}
