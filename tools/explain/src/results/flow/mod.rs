//! Follows data through a run of a kernel, from its inputs to what it leaves in memory.
//!
//! Every value that may depend on an input gets a *tag*: a second value beside it, which names a node
//! of a [`graph`]. The tags are part of the kernel ([`instrument`]), so they go through its loops and
//! branches just as the values do. Memory has tags too ([`cells`]). Where two tags meet, and at each
//! access to memory, a probe has the observer ([`batch`]) add a node. Since that happens in the order
//! in which the engine really reads and writes, barriers and races need no rule of their own.
//!
//! The graph has a limit. Once that is met, whatever is written to global memory is marked as lost.

mod batch;
mod cells;
mod graph;
mod instrument;
mod reach;

use std::collections::BTreeSet;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use parking_lot::Mutex;
use refcl_builtins::types::AddressSpace;
use refcl_interp::{
    Allocation, AllocationId, BatchObserver, BatchShape, Launch, Observer, Origin, View,
};
use refcl_ir::Slot;

use self::batch::Batch;
use self::cells::Cells;
use self::graph::Graph;
pub use self::graph::{Bytes, LAST_ARGUMENT_BIT, Node, Role};
pub use self::instrument::FlowProbes;

/// The work-groups in which data is followed.
#[derive(Debug, Default, PartialEq, Eq)]
pub enum Focus {
    #[default]
    Everything,
    /// By linear id.
    Groups(BTreeSet<u64>),
}

/// Where the tags of an allocation are kept.
#[derive(Clone, Copy)]
enum Home {
    /// In one of [`History::global`], from `start` on.
    Global { cells: usize, start: usize },
    /// In the batch, which has a copy for each work-group.
    Local,
    /// In the batch, which has a copy for each lane.
    Private,
    /// Nowhere, since the kernel never reads it.
    Unread,
}

/// What a run leaves behind.
pub struct History {
    graph: Graph,
    /// One for each of the launch's storages, then for its other global memory.
    global: Vec<Cells>,
    work: u64,
    /// The work-groups of each batch that was followed to its end.
    followed: Vec<Range<u64>>,
}

impl History {
    /// Visits each node that led to some bytes of a storage. False if some are missing.
    pub fn walk(
        &mut self,
        storage: usize,
        bytes: Range<usize>,
        visit: impl FnMut(Node, Role),
    ) -> bool {
        self.graph.walk(self.global[storage].runs(bytes).map(|(_, node)| node), visit)
    }

    /// Where the read of a [`Node::Outside`] went, if it was near some memory.
    pub fn stray_read(&self, index: u32) -> Option<Bytes> {
        self.graph.stray_read(index)
    }
}

/// Observes one run, on one thread.
pub struct Flow<'a> {
    launch: &'a Launch<'a>,
    probes: &'a FlowProbes,
    focus: Focus,
    /// The run ends after this much work, which is counted in lanes that take part in a probe.
    max_work: u64,
    /// By allocation.
    homes: Vec<Home>,
    slots: SecondaryMap<Slot, Option<AllocationId>>,
    history: Mutex<History>,
}

impl<'a> Flow<'a> {
    /// `storages` are the memory that the launch's buffers are parts of.
    pub fn new(
        launch: &'a Launch<'a>,
        storages: &[&View],
        probes: &'a FlowProbes,
        focus: Focus,
        max_work: u64,
    ) -> Self {
        let mut global = Vec::from_iter(storages.iter().map(|view| Cells::new(view.len())));
        let mut home = |allocation: &Allocation| match (&allocation.view, allocation.origin) {
            (Some(view), _) => {
                let within = storages.iter().enumerate().find_map(|(cells, storage)| {
                    let start =
                        usize::try_from(view.address().checked_sub(storage.address())?).ok()?;
                    (start < storage.len()).then_some(Home::Global { cells, start })
                });
                within.unwrap_or_else(|| {
                    global.push(Cells::new(view.len()));
                    Home::Global { cells: global.len() - 1, start: 0 }
                })
            }
            (None, Origin::Slot(slot)) if !probes.is_read(slot) => Home::Unread,
            (None, _) if allocation.space == AddressSpace::Local => Home::Local,
            (None, _) => Home::Private,
        };
        let homes = launch.allocations.iter().map(|(_, allocation)| home(allocation)).collect();
        let mut slots = SecondaryMap::new();
        for (id, allocation) in launch.allocations.iter() {
            if let Origin::Slot(slot) = allocation.origin {
                slots[slot] = Some(id);
            }
        }
        let graph = Graph::new(launch.kernel.function().slots.keys());
        let history = Mutex::new(History { graph, global, work: 0, followed: Vec::new() });
        Self { launch, probes, focus, max_work, homes, slots, history }
    }

    pub fn has_run_too_long(&self) -> bool {
        self.history.lock().work > self.max_work
    }

    /// If the first of these work-groups came too late to be followed: as many of them as seem to fit.
    pub fn narrower_focus(&self, groups: impl Iterator<Item = u64>) -> Option<Focus> {
        let (followed, mut groups) = (&self.history.lock().followed, groups.peekable());
        let first = groups.peek()?;
        if followed.is_empty() || followed.iter().any(|batch| batch.contains(first)) {
            return None;
        }
        let mut chosen = BTreeSet::new();
        while chosen.len() < followed.len().div_ceil(2)
            && let Some(group) = groups.next()
        {
            chosen.insert(group);
        }
        Some(Focus::Groups(chosen))
    }

    pub fn into_history(self) -> History {
        self.history.into_inner()
    }
}

impl Observer for Flow<'_> {
    fn batch(&self, shape: BatchShape, _: u64) -> Box<dyn BatchObserver + '_> {
        let is_in_focus = match &self.focus {
            Focus::Everything => true,
            Focus::Groups(chosen) => chosen.range(groups_of(shape)).next().is_some(),
        };
        Box::new(Batch::new(self, shape, is_in_focus && !self.history.lock().graph.is_full()))
    }
}

fn groups_of(shape: BatchShape) -> Range<u64> {
    shape.first_group..shape.first_group + shape.groups as u64
}
