//! The bytes of shared memory that a launch is seen to read and write.
//!
//! A pointer into shared memory says nothing of how much a kernel uses, so two kernels that are given
//! one allocation may or may not conflict. The bytes that they touch tell. Where those are too many
//! runs to list, or the kernel may order itself with another, a use carries a [`Doubt`], and a conflict with
//! it is not decided.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::Mutex;
use refcl_builtins::atomic::MemoryOrder;
use refcl_interp::{
    AllocationId, AtomicAccess, BatchObserver, BatchShape, ByteSet, Direction, Fence, Launch,
    Memory, MemoryAccess, Observer, Offsets, Origin,
};
use rustc_hash::FxHashMap;

use super::{Doubt, How, MemoryUse, Region};

/// Of each allocation, this many runs of bytes in each direction are listed. One range stands for the rest.
const MOST_RUNS: usize = 32;

/// With whether the accesses are atomic.
type Use = (AllocationId, Direction, bool);
type ByUse<T> = FxHashMap<Use, T>;

pub struct SeenUses<'a> {
    launch: &'a Launch<'a>,
    /// Those that are pointers into shared memory. None stands for all global memory, the program's variables too.
    parameters: Option<&'a [usize]>,
    /// None where there was no room for a set.
    touched: Mutex<ByUse<Option<Arc<Touched>>>>,
    /// Whether the kernel has a fence, an atomic on shared memory, and such an atomic that is not relaxed.
    has_fence: AtomicBool,
    has_atomic: AtomicBool,
    has_ordering_atomic: AtomicBool,
}

struct Touched {
    bytes: ByteSet,
    lowest: AtomicUsize,
    end: AtomicUsize,
}

impl Touched {
    fn add(&self, range: Range<usize>) {
        if range.start < self.lowest.load(Relaxed) {
            self.lowest.fetch_min(range.start, Relaxed);
        }
        if range.end > self.end.load(Relaxed) {
            self.end.fetch_max(range.end, Relaxed);
        }
        self.bytes.insert(range);
    }

    /// The first runs, and a range that holds the rest.
    fn runs(&self) -> (Vec<Range<usize>>, Option<Range<usize>>) {
        let end = self.end.load(Relaxed);
        let mut runs = self.bytes.runs(self.lowest.load(Relaxed)..end);
        (runs.by_ref().take(MOST_RUNS).collect(), runs.next().map(|next| next.start..end))
    }
}

impl<'a> SeenUses<'a> {
    pub fn new(launch: &'a Launch<'a>, parameters: Option<&'a [usize]>) -> Self {
        let (touched, has_fence, has_atomic, has_ordering_atomic) = Default::default();
        Self { launch, parameters, touched, has_fence, has_atomic, has_ordering_atomic }
    }

    /// `user` names the launch, given the parameter that it went through.
    pub fn into_uses(self, kernel: &str, user: impl Fn(Option<usize>) -> String) -> Vec<MemoryUse> {
        let mut touched = Vec::from_iter(self.touched.into_inner());
        let synchronises = self.has_ordering_atomic.into_inner()
            || self.has_fence.into_inner() && self.has_atomic.into_inner();
        touched.sort_by_key(|&((id, direction, is_atomic), _)| {
            (id, direction == Direction::Read, is_atomic)
        });
        let mut uses = Vec::new();
        for ((id, direction, is_atomic), touched) in touched {
            let allocation = &self.launch.allocations[id];
            let Some(view) = &allocation.view else { continue };
            let parameter = match allocation.origin {
                Origin::Parameter(index) => Some(index),
                _ => None,
            };
            let start = view.host_pointer().addr();
            let (listed, rest) = touched.map_or((Vec::new(), Some(0..view.len())), |it| it.runs());
            let doubt = synchronises.then_some(Doubt::MayOrderItself);
            let runs = listed
                .into_iter()
                .map(|run| (run, doubt))
                .chain(rest.map(|it| (it, Some(Doubt::Scattered))));
            uses.extend(runs.map(|(run, doubt)| MemoryUse {
                region: Region::linear(start + run.start, run.len()),
                writes: direction == Direction::Write,
                how: How::Seen {
                    argument: parameter.map(|_| Region::linear(start, view.len())),
                    doubt,
                    is_atomic,
                },
                user: user(parameter),
                kernel: Some(kernel.into()),
            }));
        }
        uses
    }

    fn touched(&self, key @ (id, ..): Use) -> Option<Arc<Touched>> {
        let new = || {
            let bytes = ByteSet::new(self.launch.allocations[id].size as usize).ok()?;
            Some(Arc::new(Touched { bytes, lowest: usize::MAX.into(), end: 0.into() }))
        };
        self.touched.lock().entry(key).or_insert_with(new).clone()
    }
}

impl Observer for SeenUses<'_> {
    fn batch(&self, _shape: BatchShape, _turn: u64) -> Box<dyn BatchObserver + '_> {
        Box::new(Batch { seen: self, known: FxHashMap::default() })
    }
}

struct Batch<'a> {
    seen: &'a SeenUses<'a>,
    known: ByUse<Option<Arc<Touched>>>,
}

impl Batch<'_> {
    fn note(&mut self, access: &MemoryAccess, is_atomic: bool) {
        let key @ (id, direction, _) = (access.allocation, access.direction, is_atomic);
        if !self.watches(id, direction) {
            return;
        }
        let known = self.known.entry(key);
        let Some(touched) = known.or_insert_with(|| self.seen.touched(key)) else {
            return;
        };
        for lanes in access.mask.runs() {
            let is_same = matches!(access.offsets, Offsets::Same(_));
            let lanes = if is_same { lanes.start..lanes.start + 1 } else { lanes };
            access.offsets.for_each_span(access.bytes, lanes, |lanes, start| {
                touched.add(start as usize..start as usize + lanes.len() * access.bytes as usize);
            });
        }
    }
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, _direction: Direction) -> bool {
        let allocation = &self.seen.launch.allocations[allocation];
        match (self.seen.parameters, allocation.origin) {
            (None, _) => allocation.view.is_some(),
            (Some(parameters), Origin::Parameter(index)) => parameters.contains(&index),
            (_, origin) => origin == Origin::Indirect,
        }
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        self.note(access, false);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        self.note(&atomic.access, true);
        let order = |lane| atomic.order.get(lane);
        if self.watches(atomic.access.allocation, atomic.access.direction) {
            self.seen.has_atomic.store(true, Relaxed);
            if atomic.access.mask.lanes().any(|lane| order(lane) != MemoryOrder::Relaxed as u64) {
                self.seen.has_ordering_atomic.store(true, Relaxed);
            }
        }
    }

    fn fence(&mut self, _fence: &Fence) {
        self.seen.has_fence.store(true, Relaxed);
    }
}
