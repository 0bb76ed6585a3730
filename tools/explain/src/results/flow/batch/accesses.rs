//! Moves tags to and from memory.
//!
//! The engine tells where each lane's access went, and the probe after it brings the tags. So an access
//! waits as one [`Touch`] for each lane until its probe comes.

use std::ops::Range;

use refcl_builtins::atomic::AtomicOp;
use refcl_builtins::image::{Filter, Sampler};
use refcl_interp::{AllocationId, Mask, Memory, MemoryAccess, Probe};
use refcl_ir::Inst;

use super::{Batch, Cells, History, Home, NodeId, Tag};
use crate::results::flow::Node;

/// One lane's part in an access.
#[derive(Clone, Copy)]
pub struct Touch {
    pub inst: Inst,
    lane: usize,
    allocation: AllocationId,
    offset: u64,
    bytes: u64,
    /// How many bytes before these were out of bounds.
    skipped: u64,
    /// False for a read, and for an atomic that only read.
    writes: bool,
    /// The bits of a store's first component.
    stored: Option<u64>,
}

impl Touch {
    /// Each piece of this size, with its index in the whole access.
    fn pieces(self, size: u64) -> impl Iterator<Item = (usize, Self)> {
        (0..self.bytes).step_by(size.max(1) as usize).map(move |start| {
            let piece =
                Self { offset: self.offset + start, bytes: size.min(self.bytes - start), ..self };
            (((self.skipped + start) / size) as usize, piece)
        })
    }
}

fn tag(probe: &Probe, operand: usize, lane: usize) -> Tag {
    Tag::from_bits(probe.operands[operand].get(lane))
}

impl Batch<'_> {
    /// `writers` are the lanes that write.
    pub(super) fn note(&mut self, access: &MemoryAccess, writers: &Mask) {
        let MemoryAccess { inst, allocation, bytes, skipped, .. } = *access;
        if self.is_followed {
            self.touches.extend(access.mask.lanes().map(|lane| {
                let stored = access.stored.first().map(|column| column.get(lane));
                let (offset, writes) = (access.offset(lane), writers.contains(lane));
                Touch { inst, lane, allocation, offset, bytes, skipped, writes, stored }
            }));
        } else if let Home::Global { cells, start } = self.home(allocation) {
            let cells = &mut self.flow.history.lock().global[cells];
            let mut lose = |lanes: Range<usize>, offset: u64| {
                let start = start + offset as usize;
                cells.write(start..start + lanes.len() * bytes as usize, NodeId::LOST);
            };
            writers.runs().for_each(|run| access.offsets.for_each_span(bytes, run, &mut lose));
        }
    }

    /// Gives `count` results, each of so many bytes or else of all that was read.
    pub(super) fn load(
        &mut self,
        inst: Inst,
        touches: &[Touch],
        (count, size): (usize, Option<u64>),
        probe: &mut Probe,
        history: &mut History,
    ) {
        let address = probe.operands[0];
        let mut give = |history: &mut History, index, lane, node: NodeId| {
            let by = Tag::from_bits(address.get(lane)).node;
            probe.result(index)[lane] = history.graph.steer(node.into(), by).bits();
        };
        // A lane that is only partly outside has a touch too, for the other components.
        for &(lane, bytes) in &self.strays {
            let node = history.graph.add_stray_read(inst, bytes);
            (0..count).for_each(|index| give(history, index, lane, node));
        }
        for &touch in touches {
            match size.filter(|_| count > 1) {
                None => {
                    let node = self.read(history, touch);
                    give(history, 0, touch.lane, node);
                }
                Some(size) => touch.pieces(size).for_each(|(index, piece)| {
                    let node = self.read(history, piece);
                    give(history, index, touch.lane, node);
                }),
            }
        }
    }

    pub(super) fn read_pixel(
        &mut self,
        inst: Inst,
        touches: &[Touch],
        probe: &mut Probe,
        history: &mut History,
    ) {
        self.load(inst, touches, (1, None), probe, history);
        let Some(&samplers) = probe.operands.get(1) else { return };
        for lane in probe.mask.lanes() {
            if Sampler::from_bits(samplers.get(lane) as u32).filter == Filter::Linear {
                let pixel = &mut probe.result(0)[lane];
                *pixel = history.graph.merge(Tag::from_bits(*pixel), NodeId::BLENDED.into()).bits();
            }
        }
    }

    pub(super) fn store(
        &mut self,
        touches: &[Touch],
        component_bytes: Option<u64>,
        probe: &Probe,
        history: &mut History,
        memory: &dyn Memory,
    ) {
        for &touch in touches {
            let size = component_bytes.unwrap_or(touch.bytes);
            if self.was_overwritten(touch, size, memory) {
                continue;
            }
            for (index, piece) in touch.pieces(size) {
                let value = tag(probe, 1 + component_bytes.map_or(0, |_| index), touch.lane);
                self.write(history, piece, value, tag(probe, 0, touch.lane));
            }
        }
    }

    /// Under a seed, the lanes of one store write in any order. Memory shows whose value stayed.
    fn was_overwritten(&self, touch: Touch, bytes: u64, memory: &dyn Memory) -> bool {
        touch.stored.filter(|_| self.flow.launch.settings.seed.is_some()).is_some_and(|stored| {
            let held = &mut [0; 8][..bytes as usize];
            memory.read(touch.allocation, touch.lane, touch.offset, held)
                && *held != stored.to_le_bytes()[..held.len()]
        })
    }

    pub(super) fn copy(
        &mut self,
        inst: Inst,
        touches: &[Touch],
        piece_bytes: u64,
        probe: &Probe,
        history: &mut History,
    ) {
        let mut sources = vec![None; self.shape.lanes()];
        touches.iter().filter(|it| !it.writes).for_each(|it| sources[it.lane] = Some(*it));
        let mut outside = vec![NodeId::NONE; self.shape.lanes()];
        for &(lane, bytes) in &self.strays {
            outside[lane] = history.graph.add_stray_read(inst, bytes);
        }
        for &to in touches.iter().filter(|it| it.writes) {
            history.work += to.bytes / piece_bytes;
            for (index, piece) in to.pieces(piece_bytes) {
                let from = sources[to.lane].and_then(|from| {
                    let start = (index as u64 * piece_bytes).checked_sub(from.skipped)?;
                    let part = Touch { offset: from.offset + start, bytes: piece.bytes, ..from };
                    (start + piece.bytes <= from.bytes).then_some(part)
                });
                let value = from.map_or(outside[to.lane], |it| self.read(history, it));
                self.write(history, piece, value.into(), tag(probe, 0, to.lane));
            }
        }
    }

    /// The touches are in the order in which the lanes took their turns.
    pub(super) fn update(
        &mut self,
        touches: &[Touch],
        op: AtomicOp,
        probe: &mut Probe,
        history: &mut History,
    ) {
        for &touch in touches {
            let (lane, address, mut old) = (touch.lane, tag(probe, 0, touch.lane), Tag::default());
            if op != AtomicOp::Store {
                old = self.read(history, touch).into();
                probe.result(0)[lane] = history.graph.steer(old, address.node).bits();
            }
            let new = match op {
                _ if !touch.writes => continue,
                AtomicOp::Store | AtomicOp::Exchange => tag(probe, 1, lane),
                AtomicOp::CompareExchange => {
                    let compared = history.graph.both(old.node, tag(probe, 1, lane).node);
                    history.graph.steer(tag(probe, 2, lane), compared)
                }
                _ => history.graph.merge(old, tag(probe, 1, lane)),
            };
            self.write(history, touch, new, address);
        }
    }

    /// The cells that hold a touch, and its bytes in them.
    #[inline]
    fn locate<'c>(
        &'c mut self,
        global: &'c mut [Cells],
        touch: Touch,
    ) -> Option<(&'c mut Cells, Range<usize>)> {
        let index = touch.allocation.as_u32() as usize;
        let size = || self.flow.launch.allocations[touch.allocation].size as usize;
        let (cells, start) = match self.home(touch.allocation) {
            Home::Global { cells, start } => (&mut global[cells], start),
            Home::Local => (&mut self.own[index], touch.lane / self.shape.group_size * size()),
            Home::Private => (&mut self.own[index], touch.lane * size()),
            Home::Unread => return None,
        };
        let start = start + touch.offset as usize;
        Some((cells, start..start + touch.bytes as usize))
    }

    #[inline]
    fn read(&mut self, History { graph, global, .. }: &mut History, touch: Touch) -> NodeId {
        let Some((cells, bytes)) = self.locate(global, touch) else { return NodeId::NONE };
        cells.runs(bytes.clone()).fold(NodeId::NONE, |all, (run, mut node)| {
            if node == NodeId::NONE {
                let Touch { inst, allocation, .. } = touch;
                let offset = u32::try_from(touch.offset + (run.start - bytes.start) as u64);
                node = offset.map_or(NodeId::LOST, |offset| {
                    graph.add(Node::Initial { inst, allocation, offset, bytes: run.len() as u8 })
                });
            }
            graph.both(all, node)
        })
    }

    /// `address` and the lane's branches steer what is written.
    #[inline]
    fn write(
        &mut self,
        History { graph, global, .. }: &mut History,
        touch: Touch,
        value: Tag,
        address: Tag,
    ) {
        let by = graph.both(address.node, self.steering(touch.lane));
        let value = graph.steer(value, by);
        if let Some((cells, bytes)) = self.locate(global, touch) {
            cells.write(bytes, graph.store(touch.inst, value));
        }
    }
}
