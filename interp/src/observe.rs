//! How checks and explanations watch a launch. They are told of memory accesses and of
//! synchronisation, and for anything else they put an [`Op::Probe`](refcl_ir::Op) in the kernel.

use std::ops::{ControlFlow, Range};

use refcl_builtins::atomic::{AtomicOp, FenceFlags};
use refcl_builtins::collective::Team;
use refcl_ir::queue::QueueCall;
use refcl_ir::{Inst, ProbeId, Site};

use crate::{AllocationId, BatchShape, Direction, Fault, Mask};

/// For an observer that takes everyone's probes.
pub const ALL_PROBES: Range<u32> = 0..u32::MAX;

pub trait Observer: Sync {
    /// Called as each batch starts. Batches run on several threads at once, but their atomics on
    /// global memory take turns, in an order that does not depend on the threads. `turn` is the
    /// batch's place in that order, from 0.
    fn batch(&self, shape: BatchShape, turn: u64) -> Box<dyn BatchObserver + '_>;
}

/// Dropped when its batch ends. `mask` is always the lanes that take part.
pub trait BatchObserver: Send {
    /// Whether it needs to hear of such an access now. One that no observer needs is much faster. An
    /// answer stands until the observer has been told something.
    fn watches(&self, _allocation: AllocationId, _direction: Direction) -> bool {
        true
    }

    /// Called before the access, for the lanes that are in bounds. An instruction whose lanes
    /// point into several allocations makes a call for each, and one for each lane that is only
    /// partly in bounds. A copy reads, then writes.
    fn access(&mut self, _access: &MemoryAccess, _memory: &dyn Memory) {}

    /// Called after a read of an image that it watches, with the nearest pixel of each lane.
    fn pixels_read(&mut self, _access: &MemoryAccess) {}

    /// Called after the operation. The lanes took their turns in ascending order.
    fn atomic(&mut self, _atomic: &AtomicAccess) {}

    fn fence(&mut self, _fence: &Fence) {}

    /// Called when the lanes go on from a barrier; they may be of several teams.
    fn barrier(&mut self, _barrier: &Barrier) {}

    /// Called when lanes have polled in vain for a while in the loop at `site`, and others may run.
    fn set_aside(&mut self, _site: Site, _lanes: &Mask) {}

    /// Called as a fault happens. Its work-item is the first of `lanes`, which all have it.
    fn fault(&mut self, _fault: &Fault, _lanes: &Mask, _memory: &dyn Memory) {}

    /// Whether the batch should wait for its turn before it goes much further.
    fn needs_turn(&self) -> bool {
        false
    }

    /// Called when the batch first gets its turn: every earlier batch is parked, or has ended and
    /// dropped its observers.
    fn begin_turn(&mut self) {}

    /// Called when the batch has run to its end, which it does not if the launch ends early.
    fn finish(&mut self) {}

    /// Carries out a call on device queues, whose operands and results are given as a probe's are.
    /// If it is ordered, the batch has its turn. Says whether the call changed anything.
    fn queue_call(&mut self, _call: QueueCall, _probe: &mut Probe, _memory: &dyn Memory) -> bool {
        false
    }

    /// The ids of the probes that it takes.
    fn probes(&self) -> Range<u32> {
        0..0
    }

    /// `Break` ends the launch.
    fn probe(&mut self, _probe: &mut Probe, _memory: &dyn Memory) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// The bits of one value in each lane.
#[derive(Clone, Copy, Debug)]
pub enum Column<'a> {
    Same(u64),
    Bits8(&'a [u8]),
    Bits16(&'a [u16]),
    Bits32(&'a [u32]),
    Bits64(&'a [u64]),
}

impl Column<'_> {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> u64 {
        match self {
            Self::Same(bits) => *bits,
            Self::Bits8(lanes) => lanes[lane].into(),
            Self::Bits16(lanes) => lanes[lane].into(),
            Self::Bits32(lanes) => lanes[lane].into(),
            Self::Bits64(lanes) => lanes[lane],
        }
    }
}

/// Where in an allocation each lane's access starts. A private or a local allocation stands for
/// the lane's own copy, or its group's.
#[derive(Clone, Copy, Debug)]
pub enum Offsets<'a> {
    Same(u64),
    /// Lane `n` is at `start + n * bytes`, wrapping, where `bytes` is the size of the access.
    Consecutive {
        start: u64,
    },
    /// Lane `n` is at `start + distances[n]`. Within a batch, one name always stands for the same distances.
    Shaped {
        start: u64,
        distances: &'a [u32],
        name: u64,
    },
    PerLane(&'a [u64]),
}

impl Offsets<'_> {
    /// `bytes` is the size of the access.
    #[inline(always)]
    pub fn get(self, lane: usize, bytes: u64) -> u64 {
        match self {
            Self::Same(offset) => offset,
            Self::Consecutive { start } => start.wrapping_add(lane as u64 * bytes),
            Self::Shaped { start, distances, .. } => start + u64::from(distances[lane]),
            Self::PerLane(offsets) => offsets[lane],
        }
    }

    /// Visits the parts of `lanes` whose accesses follow each other, each with its first offset.
    #[inline]
    pub fn for_each_span(
        self,
        bytes: u64,
        mut lanes: Range<usize>,
        mut visit: impl FnMut(Range<usize>, u64),
    ) {
        let mut is_first = true;
        while !lanes.is_empty() {
            let length = match self {
                Self::Same(_) => 1,
                Self::Consecutive { .. } => lanes.len(),
                Self::Shaped { distances, .. } => {
                    following(&distances[lanes.clone()], bytes, is_first)
                }
                Self::PerLane(offsets) => following(&offsets[lanes.clone()], bytes, is_first),
            };
            visit(lanes.start..lanes.start + length, self.get(lanes.start, bytes));
            (lanes.start, is_first) = (lanes.start + length, false);
        }
    }
}

/// How many of the first offsets follow each other. It pays to ask whether all do only once for some lanes.
#[inline(always)]
fn following<T: Copy + Into<u64>>(offsets: &[T], bytes: u64, tries_all: bool) -> usize {
    let gap = |(&from, &to): (&T, &T)| to.into().wrapping_sub(from.into()) ^ bytes;
    let (gaps, last) = (|| offsets.iter().zip(&offsets[1..]).map(gap), offsets.len() - 1);
    // With no early exit, the look at all of them compiles to vector code.
    let all_follow = tries_all
        && offsets[0].into() + last as u64 * bytes == offsets[last].into()
        && gaps().fold(0, |any, gap| any | gap) == 0;
    1 + if all_follow { last } else { gaps().take_while(|&gap| gap == 0).count() }
}

#[derive(Clone, Copy, Debug)]
pub struct MemoryAccess<'a> {
    pub inst: Inst,
    pub site: Site,
    pub mask: &'a Mask,
    pub direction: Direction,
    pub allocation: AllocationId,
    pub offsets: Offsets<'a>,
    pub bytes: u64,
    /// How many bytes the instruction would have moved before these, had they been in bounds.
    pub skipped: u64,
    /// The components that a store is about to write; empty for other instructions.
    pub stored: &'a [Column<'a>],
}

impl MemoryAccess<'_> {
    #[inline(always)]
    pub fn offset(&self, lane: usize) -> u64 {
        self.offsets.get(lane, self.bytes)
    }
}

/// `order` and `scope` hold discriminants of `MemoryOrder` and `MemoryScope`, if the kernel is right.
#[derive(Clone, Copy, Debug)]
pub struct AtomicAccess<'a> {
    pub access: MemoryAccess<'a>,
    pub op: AtomicOp,
    /// The lanes that wrote: none for a load, and not those whose comparison failed.
    pub wrote: &'a Mask,
    /// What each lane found in memory. None for a store, and for an integer atomic whose result
    /// nothing uses.
    pub found: Option<Column<'a>>,
    pub order: Column<'a>,
    pub scope: Column<'a>,
    /// Under a seed, observers hear of each lane by itself. This has all the lanes that run the
    /// instruction together, and is given only with the first.
    pub together: Option<&'a Mask>,
}

impl<'a> AtomicAccess<'a> {
    /// What a device would see as one request, once for each.
    pub fn request(&self) -> Option<MemoryAccess<'a>> {
        self.together.map(|mask| MemoryAccess { mask, ..self.access })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Fence<'a> {
    pub site: Site,
    pub mask: &'a Mask,
    pub flags: Column<'a>,
    pub order: Column<'a>,
    pub scope: Column<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Barrier<'a> {
    pub inst: Inst,
    pub site: Site,
    pub mask: &'a Mask,
    pub team: Team,
    /// As the first lane gave them.
    pub flags: FenceFlags,
    pub scope: u32,
}

#[derive(Debug)]
pub struct Probe<'a> {
    pub id: ProbeId,
    pub site: Site,
    pub mask: &'a Mask,
    /// A pointer takes two columns: its [`AllocationId`]'s index, then its offset.
    pub operands: &'a [Column<'a>],
    /// An observer may clear this, if it watches just what it did before.
    pub is_news: bool,
    /// A row for each result up to the last that was asked for. Most probes leave all as zeros.
    pub(crate) results: Vec<Vec<u64>>,
    pub(crate) capacity: usize,
}

impl Probe<'_> {
    /// One of its results, with a place for each lane. They start as zeros.
    pub fn result(&mut self, index: usize) -> &mut [u64] {
        while self.results.len() <= index {
            self.results.push(vec![0; self.capacity]);
        }
        &mut self.results[index]
    }
}

/// The memory that a batch can reach.
pub trait Memory {
    /// Reads as `lane` would. False, with nothing read, if the range is outside the allocation.
    fn read(&self, allocation: AllocationId, lane: usize, offset: u64, into: &mut [u8]) -> bool;

    /// The allocation that an address belongs to, and the offset in it.
    fn locate(&self, address: u64) -> (AllocationId, u64);
}
