//! A batch's accesses and synchronisation, in the order that they ran.
//!
//! Logging lets batches run in parallel though one detector sees them all. An entry is one
//! instruction for all its lanes, with its offsets in the shape that the engine gave them, so
//! lanes that access neighbouring elements cost one entry and no offsets.

use std::ops::Range;

use refcl_interp::{AllocationId, Barrier, Column, Mask, MemoryAccess, Offsets};
use refcl_ir::Inst;

use super::{AccessKind, AtomicSync, Order, Scope};

pub struct Entry {
    /// Its place among the masks of the log.
    mask: usize,
    pub action: Action,
}

pub enum Action {
    Access(Access),
    Fence {
        order: Order,
        scope: Scope,
    },
    /// `is_fenced` is whether its flags name the space of this log.
    Barrier {
        team: Scope,
        scope: Scope,
        is_fenced: bool,
    },
}

pub struct Access {
    pub inst: Inst,
    pub allocation: AllocationId,
    pub bytes: u64,
    /// None if it is in the other space, and is here only to synchronise.
    pub kind: Option<AccessKind>,
    pub sync: Option<AtomicSync>,
    offsets: LoggedOffsets,
    stored: Range<usize>,
}

impl Access {
    /// Whether each lane's bytes follow those of the lane before.
    pub fn is_consecutive(&self) -> bool {
        matches!(self.offsets, LoggedOffsets::Consecutive { .. })
    }
}

enum LoggedOffsets {
    Same(u64),
    Consecutive { start: u64 },
    PerLane(Range<usize>),
}

#[derive(Default)]
pub struct Log {
    entries: Vec<Entry>,
    /// A mask is large, so entries that follow each other with the same lanes share one.
    masks: Vec<Mask>,
    offsets: Vec<u64>,
    stored: Vec<u8>,
}

impl Log {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn mask(&self, entry: &Entry) -> &Mask {
        &self.masks[entry.mask]
    }

    fn push(&mut self, mask: &Mask, action: Action) {
        if self.masks.last() != Some(mask) {
            self.masks.push(*mask);
        }
        self.entries.push(Entry { mask: self.masks.len() - 1, action });
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.entries[..])
            + size_of_val(&self.masks[..])
            + size_of_val(&self.offsets[..])
            + self.stored.len()
    }

    pub fn capacity_bytes(&self) -> usize {
        let Self { entries, masks, offsets, stored } = self;
        entries.capacity() * size_of::<Entry>()
            + masks.capacity() * size_of::<Mask>()
            + offsets.capacity() * size_of::<u64>()
            + stored.capacity()
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.masks.clear();
        self.offsets.clear();
        self.stored.clear();
    }

    pub fn access(
        &mut self,
        access: &MemoryAccess,
        lanes: usize,
        kind: Option<AccessKind>,
        sync: Option<AtomicSync>,
    ) {
        let &MemoryAccess { inst, allocation, bytes, .. } = access;
        let offsets = match access.offsets {
            Offsets::Same(start) => LoggedOffsets::Same(start),
            Offsets::Consecutive { start } => LoggedOffsets::Consecutive { start },
            Offsets::Shaped { start, distances, .. } => {
                let first = self.offsets.len();
                self.offsets.extend(distances.iter().take(lanes).map(|&it| start + u64::from(it)));
                LoggedOffsets::PerLane(first..self.offsets.len())
            }
            Offsets::PerLane(offsets) => {
                let start = self.offsets.len();
                self.offsets.extend_from_slice(&offsets[..lanes.min(offsets.len())]);
                LoggedOffsets::PerLane(start..self.offsets.len())
            }
        };
        let start = self.stored.len();
        if kind == Some(AccessKind::Store) {
            self.stored.resize(start + lanes * bytes as usize, 0);
            interleave(access.stored, bytes as usize, &mut self.stored[start..]);
        }
        let stored = start..self.stored.len();
        let logged = Access { inst, allocation, bytes, kind, sync, offsets, stored };
        self.push(access.mask, Action::Access(logged));
    }

    pub fn fence(&mut self, mask: &Mask, order: Order, scope: Scope) {
        self.push(mask, Action::Fence { order, scope });
    }

    pub fn barrier(&mut self, barrier: &Barrier, is_fenced: bool) {
        let (team, scope) = (barrier.team.into(), Scope::from_bits(barrier.scope.into()));
        let action = Action::Barrier { team, scope, is_fenced };
        self.push(barrier.mask, action);
    }

    /// Those that are to this log's space.
    pub fn accesses(&self) -> impl Iterator<Item = (&Access, AccessKind, &Mask)> {
        self.entries.iter().filter_map(|entry| match &entry.action {
            Action::Access(access) => Some((access, access.kind?, self.mask(entry))),
            _ => None,
        })
    }

    pub fn offsets(&self, access: &Access) -> Offsets<'_> {
        match access.offsets {
            LoggedOffsets::Same(offset) => Offsets::Same(offset),
            LoggedOffsets::Consecutive { start } => Offsets::Consecutive { start },
            LoggedOffsets::PerLane(ref range) => Offsets::PerLane(&self.offsets[range.clone()]),
        }
    }

    /// The bytes of a store, lane after lane. Empty for other accesses.
    pub fn stored(&self, access: &Access) -> &[u8] {
        &self.stored[access.stored.clone()]
    }

    /// Drops the entries that have no bearing on races in these allocations.
    pub fn keep_only(&mut self, contested: &[AllocationId]) {
        if contested.is_empty() {
            return self.clear();
        }
        self.entries.retain(|entry| match &entry.action {
            Action::Access(access) => {
                access.sync.is_some() || contested.contains(&access.allocation)
            }
            _ => true,
        });
    }
}

/// Lays the components of a store out as they go to memory, with `bytes` for each lane.
fn interleave(components: &[Column], bytes: usize, into: &mut [u8]) {
    fn spread<const N: usize>(values: impl Iterator<Item = [u8; N]>, step: usize, into: &mut [u8]) {
        if step == N {
            into.as_chunks_mut().0.iter_mut().zip(values).for_each(|(place, value)| *place = value);
        } else {
            into.chunks_mut(step)
                .zip(values)
                .for_each(|(place, value)| place[..N].copy_from_slice(&value));
        }
    }
    let size = bytes / components.len();
    for (index, component) in components.iter().enumerate() {
        let into = &mut into[index * size..];
        match *component {
            Column::Same(bits) => into
                .chunks_mut(bytes)
                .for_each(|place| place[..size].copy_from_slice(&bits.to_le_bytes()[..size])),
            Column::Bits8(lanes) => {
                spread(lanes.iter().map(|lane| lane.to_le_bytes()), bytes, into)
            }
            Column::Bits16(lanes) => {
                spread(lanes.iter().map(|lane| lane.to_le_bytes()), bytes, into)
            }
            Column::Bits32(lanes) => {
                spread(lanes.iter().map(|lane| lane.to_le_bytes()), bytes, into)
            }
            Column::Bits64(lanes) => {
                spread(lanes.iter().map(|lane| lane.to_le_bytes()), bytes, into)
            }
        }
    }
}
