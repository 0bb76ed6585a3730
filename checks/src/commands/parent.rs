//! Finds a child launch that conflicts with its parent, which its flags did not make it wait for.
//!
//! refcl starts a child only when its parent has ended, so the result never shows this. Instead the
//! parent's plain accesses are logged, and compared with the [`SeenUses`](super::SeenUses) of each
//! child. An access comes before a child if
//!
//! - the child waits for the whole kernel, or for the work-group that made the access; or
//! - the work-item that enqueued the child had made it by then, or had since passed a barrier with the
//!   one that did.
//!
//! A wait list, a fence or an atomic that releases could order more. Then all counts as ordered, and
//! the log is of the start of the launch only. So this can miss a conflict, but not invent one.

use std::collections::BTreeMap;
use std::ops::Range;

use parking_lot::Mutex;
use refcl_builtins::atomic::MemoryOrder;
use refcl_interp::{
    AllocationId, AtomicAccess, Barrier, BatchObserver, BatchShape, Direction, Fence, Launch,
    Memory, MemoryAccess, NdRange, Observer, Probe,
};
use refcl_ir::Site;
use refcl_ir::queue::{EnqueueFlags, QueueCall};

use super::MemoryUse;
use crate::describe::{Describer, coordinates};
use crate::{Finding, Item, Kind};

const LOGGED_BATCHES: u64 = 64;
const ACCESSES_PER_BATCH: usize = 1 << 14;
/// Among the columns of a launch's operands, where a pointer takes two.
const WAIT_COUNT_COLUMN: usize = 1;
const FLAGS_COLUMN: usize = 5;

/// Counts what a batch is seen to do.
type Step = u64;

struct Access {
    /// On the host.
    bytes: Range<usize>,
    site: Site,
    item: Item,
    step: Step,
}

/// A child that does not wait for the whole of its parent.
struct EarlyChild {
    item: Item,
    /// It follows what its work-item did before this step.
    own_until: Step,
    /// And what the rest of the group did before this one.
    group_until: Step,
}

#[derive(Default)]
struct Log {
    /// Reads, then writes.
    accesses: [Vec<Access>; 2],
    /// By their events.
    children: BTreeMap<u64, EarlyChild>,
    synchronises: bool,
}

/// Watches a launch. It must come after the observer that carries out the enqueues.
pub struct ParentWatch<'a> {
    launch: &'a Launch<'a>,
    log: Mutex<Log>,
}

/// What a launch that has ended did, for its children to be checked against.
pub struct ParentAccesses {
    /// Its accesses are in the order of their bytes.
    log: Log,
    longest: usize,
    range: NdRange,
    /// With no message yet.
    findings: BTreeMap<Site, Finding>,
}

impl<'a> ParentWatch<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Self {
        Self { launch, log: Mutex::default() }
    }

    /// None if every child follows all of the launch.
    pub fn finish(self) -> Option<ParentAccesses> {
        let mut log = self.log.into_inner();
        if log.synchronises || log.children.is_empty() {
            return None;
        }
        for accesses in &mut log.accesses {
            accesses.sort_by_key(|it| (it.bytes.start, it.item.group, it.item.local, it.step));
        }
        let help = "enqueue the child with CLK_ENQUEUE_FLAGS_WAIT_KERNEL";
        let (describer, mut findings, mut longest) =
            (Describer::new(self.launch), BTreeMap::new(), 0);
        for Access { bytes, site, .. } in log.accesses.iter().flatten() {
            longest = longest.max(bytes.len());
            let finding = || describer.finding(Kind::UnorderedCommands, *site, String::new(), help);
            findings.entry(*site).or_insert_with(finding);
        }
        Some(ParentAccesses { log, longest, range: self.launch.range, findings })
    }
}

impl ParentAccesses {
    /// `uses` are those of the child that has this event.
    pub fn conflict(&self, event: u64, uses: &[MemoryUse]) -> Option<Finding> {
        let child = self.log.children.get(&event)?;
        let certain = uses.iter().filter(|used| used.how.doubt().is_none());
        let mut pairs = certain.flat_map(|used| [(used, true), (used, false)]);
        pairs.find_map(|(used, parent_writes)| {
            if !used.writes && !parent_writes {
                return None;
            }
            let accesses = &self.log.accesses[usize::from(parent_writes)];
            let bytes = used.region.span();
            let first = accesses.partition_point(|it| it.bytes.start + self.longest <= bytes.start);
            let mut near = accesses[first..].iter().take_while(|it| it.bytes.start < bytes.end);
            let access = near.find(|it| it.bytes.end > bytes.start && !child.follows(it))?;

            let verb = |writes| if writes { "writes" } else { "reads" };
            let id = access.item.in_range(&self.range).global;
            let mut finding = self.findings[&access.site].clone();
            finding.place.message = format!(
                "work-item {} {} here and its child {} {} the same bytes, in no defined order",
                coordinates(&id[..self.range.dimensions.into()]),
                verb(parent_writes),
                used.user,
                verb(used.writes),
            );
            Some(finding)
        })
    }
}

impl EarlyChild {
    fn follows(&self, access: &Access) -> bool {
        let is_own = access.item.local == self.item.local;
        access.item.group == self.item.group
            && access.step < if is_own { self.own_until } else { self.group_until }
    }
}

impl Observer for ParentWatch<'_> {
    fn batch(&self, shape: BatchShape, turn: u64) -> Box<dyn BatchObserver + '_> {
        let room = if turn < LOGGED_BATCHES { ACCESSES_PER_BATCH } else { 0 };
        let barriers = vec![0; shape.lanes()];
        Box::new(Batch { watch: self, shape, room, step: 0, barriers, log: Log::default() })
    }
}

struct Batch<'a> {
    watch: &'a ParentWatch<'a>,
    shape: BatchShape,
    /// How many more accesses it may log.
    room: usize,
    step: Step,
    /// When each lane last passed one.
    barriers: Vec<Step>,
    log: Log,
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, _direction: Direction) -> bool {
        self.watch.launch.allocations[allocation].view.is_some()
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        let Some(view) = &self.watch.launch.allocations[access.allocation].view else { return };
        let accesses = &mut self.log.accesses[usize::from(access.direction == Direction::Write)];
        for lane in access.mask.lanes().take(self.room) {
            let start = view.host_pointer().addr().wrapping_add(access.offset(lane) as usize);
            let (bytes, item) =
                (start..start + access.bytes as usize, Item::of_lane(self.shape, lane));
            accesses.push(Access { bytes, site: access.site, item, step: self.step });
            self.room -= 1;
        }
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        let is_relaxed = |lane| atomic.order.get(lane) == MemoryOrder::Relaxed as u64;
        self.log.synchronises |= !atomic.access.mask.lanes().all(is_relaxed);
    }

    fn fence(&mut self, _fence: &Fence) {
        self.log.synchronises = true;
    }

    fn barrier(&mut self, barrier: &Barrier) {
        self.step += 1;
        barrier.mask.lanes().for_each(|lane| self.barriers[lane] = self.step);
    }

    fn queue_call(&mut self, call: QueueCall, probe: &mut Probe, _memory: &dyn Memory) -> bool {
        let QueueCall::Launch(_) = call else { return false };
        self.step += 1;
        let (mask, operands) = (probe.mask, probe.operands);
        for lane in mask.lanes().filter(|&lane| operands[WAIT_COUNT_COLUMN].get(lane) == 0) {
            let (own_until, group_until) = match operands[FLAGS_COLUMN].get(lane) {
                flags if flags == EnqueueFlags::NoWait as u64 => (self.step, self.barriers[lane]),
                flags if flags == EnqueueFlags::WaitGroup as u64 => (Step::MAX, Step::MAX),
                _ => continue,
            };
            let child =
                EarlyChild { item: Item::of_lane(self.shape, lane), own_until, group_until };
            self.log.children.insert(probe.result(1)[lane], child);
        }
        false
    }

    fn finish(&mut self) {
        let (whole, own) = (&mut *self.watch.log.lock(), &mut self.log);
        whole.accesses.iter_mut().zip(&mut own.accesses).for_each(|(all, own)| all.append(own));
        whole.children.extend(std::mem::take(&mut own.children));
        whole.synchronises |= own.synchronises;
    }
}
