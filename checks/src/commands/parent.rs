//! Finds a child launch that conflicts with its parent, which its flags did not make it wait for.
//!
//! refcl starts a child only when its parent has ended, so the result never shows this. Instead the
//! parent's accesses are logged, and compared with the [`SeenUses`](super::SeenUses) of each
//! child. An access comes before a child if
//!
//! - the child waits for the whole kernel, or for the work-group that made the access; or
//! - the work-item that enqueued the child had made it by then, or had since passed a barrier with the
//!   one that did.
//!
//! A wait list, a fence or an atomic that releases could order more, and of what comes after the start
//! of the launch only the bounds are kept. A conflict that rests on one of these is `unchecked`.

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

use super::history::verb;
use super::{Doubt, MemoryUse};
use crate::describe::{Describer, coordinates};
use crate::{Finding, Item, Kind};

const LOGGED_BATCHES: u64 = 64;
const ACCESSES_PER_BATCH: usize = 1 << 14;
/// Among the columns of a launch's operands, where a pointer takes two.
const FLAGS_COLUMN: usize = 5;

/// Counts what a batch is seen to do.
type Step = u64;

struct Access {
    /// On the host.
    bytes: Range<usize>,
    site: Site,
    item: Item,
    step: Step,
    is_atomic: bool,
}

/// An allocation, and whether the accesses to it are atomic.
type Target = (AllocationId, bool);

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
    /// Of the accesses that had no room, the bounds of the bytes and the least site.
    unlogged: [BTreeMap<Target, (Range<usize>, Site)>; 2],
    /// By their events.
    children: BTreeMap<u64, EarlyChild>,
    synchronises: bool,
}

impl Log {
    fn bound(&mut self, writes: usize, target: Target, bytes: Range<usize>, site: Site) {
        let (all, least) = self.unlogged[writes].entry(target).or_insert((bytes.clone(), site));
        (*all, *least) = (all.start.min(bytes.start)..all.end.max(bytes.end), site.min(*least));
    }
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
        if log.children.is_empty() {
            return None;
        }
        for accesses in &mut log.accesses {
            accesses.sort_by_key(|it| (it.bytes.start, it.item.group, it.item.local, it.step));
        }
        let help = "enqueue the child with CLK_ENQUEUE_FLAGS_WAIT_KERNEL";
        let (describer, mut findings) = (Describer::new(self.launch), BTreeMap::new());
        let logged = || log.accesses.iter().flatten();
        let unlogged = log.unlogged.iter().flat_map(BTreeMap::values);
        for site in logged().map(|it| it.site).chain(unlogged.map(|it| it.1)) {
            let finding = || describer.finding(Kind::UnorderedCommands, site, String::new(), help);
            findings.entry(site).or_insert_with(finding);
        }
        let longest = logged().map(|it| it.bytes.len()).max().unwrap_or(0);
        Some(ParentAccesses { log, longest, range: self.launch.range, findings })
    }
}

impl ParentAccesses {
    /// Whether the launch has an access that the child with this event need not follow.
    pub fn may_conflict(&self, event: u64) -> bool {
        let Log { children, accesses, unlogged, .. } = &self.log;
        let has_unordered = |child: &EarlyChild| {
            unlogged.iter().any(|it| !it.is_empty())
                || accesses.iter().flatten().any(|it| !child.follows(it))
        };
        children.get(&event).is_some_and(has_unordered)
    }

    /// `uses` are those of the child that has this event, or of a launch that descends from it. Any of those
    /// may have had a wait list.
    pub fn conflict(&self, event: u64, has_wait_list: bool, uses: &[MemoryUse]) -> Option<Finding> {
        let child = self.log.children.get(&event)?;
        let pairs = uses.iter().flat_map(|used| [(used, true), (used, false)]);
        let mut undecided = None;
        for (used, parent_writes) in pairs.filter(|&(used, writes)| used.writes || writes) {
            let (side, bytes) = (usize::from(parent_writes), used.region.span());
            let accesses = &self.log.accesses[side];
            let first = accesses.partition_point(|it| it.bytes.start + self.longest <= bytes.start);
            let mut near = accesses[first..].iter().take_while(|it| it.bytes.start < bytes.end);
            let clashes = |is_atomic: bool| !(is_atomic && used.how.is_atomic());
            let logged = near.find(|it| {
                it.bytes.end > bytes.start && clashes(it.is_atomic) && !child.follows(it)
            });
            let doubt = (has_wait_list.then_some(Doubt::WaitList))
                .or(self.log.synchronises.then_some(Doubt::MayOrderItself))
                .or(used.how.doubt());
            match (logged, doubt) {
                (Some(access), None) => return Some(self.unordered(access, parent_writes, used)),
                (Some(access), Some(doubt)) => {
                    _ = undecided.get_or_insert((access.site, used, doubt))
                }
                (None, _) => {
                    let mut bounds = self.log.unlogged[side]
                        .iter()
                        .filter(|(target, _)| clashes(target.1))
                        .map(|it| it.1);
                    let near = bounds.find(|(it, _)| it.start < bytes.end && bytes.start < it.end);
                    undecided = undecided.or(near.map(|it| (it.1, used, Doubt::TooMany)));
                }
            }
        }
        let (site, used, doubt) = undecided?;
        let Finding { kernel, mut place, help, related, .. } = self.findings[&site].clone();
        let (user, reason) = (&used.user, doubt.reason());
        place.message =
            format!("this and the child {user} may conflict, in no defined order: {reason}");
        Some(Finding { related, ..Finding::new(Kind::Unchecked, &kernel, place, &help) })
    }

    fn unordered(&self, access: &Access, parent_writes: bool, used: &MemoryUse) -> Finding {
        let id = access.item.in_range(&self.range).global;
        let mut finding = self.findings[&access.site].clone();
        finding.place.message = format!(
            "work-item {} {} here and its child {} {} the same bytes, in no defined order",
            coordinates(&id[..self.range.dimensions.into()]),
            verb(parent_writes, access.is_atomic),
            used.user,
            verb(used.writes, used.how.is_atomic()),
        );
        finding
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

impl Batch<'_> {
    fn note(&mut self, access: &MemoryAccess, is_atomic: bool) {
        let Some(view) = &self.watch.launch.allocations[access.allocation].view else { return };
        let side = usize::from(access.direction == Direction::Write);
        for lane in access.mask.lanes() {
            let start = view.host_pointer().addr().wrapping_add(access.offset(lane) as usize);
            let (bytes, site) = (start..start + access.bytes as usize, access.site);
            if self.room == 0 {
                self.log.bound(side, (access.allocation, is_atomic), bytes, site);
                continue;
            }
            let item = Item::of_lane(self.shape, lane);
            self.log.accesses[side].push(Access { bytes, site, item, step: self.step, is_atomic });
            self.room -= 1;
        }
    }
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, _direction: Direction) -> bool {
        self.watch.launch.allocations[allocation].view.is_some()
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        self.note(access, false);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.note(&atomic.access, true);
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
        for lane in mask.lanes() {
            let (own_until, group_until) = match operands[FLAGS_COLUMN].get(lane) {
                flags if flags == EnqueueFlags::NoWait as u64 => (self.step, self.barriers[lane]),
                flags if flags == EnqueueFlags::WaitGroup as u64 => (Step::MAX, Step::MAX),
                _ => continue,
            };
            let item = Item::of_lane(self.shape, lane);
            let child = EarlyChild { item, own_until, group_until };
            self.log.children.insert(probe.result(1)[lane], child);
        }
        false
    }

    fn finish(&mut self) {
        let (whole, own) = (&mut *self.watch.log.lock(), &mut self.log);
        whole.accesses.iter_mut().zip(&mut own.accesses).for_each(|(all, own)| all.append(own));
        for (side, bounds) in std::mem::take(&mut own.unlogged).into_iter().enumerate() {
            bounds.into_iter().for_each(|(id, (bytes, site))| whole.bound(side, id, bytes, site));
        }
        whole.children.extend(std::mem::take(&mut own.children));
        whole.synchronises |= own.synchronises;
    }
}
