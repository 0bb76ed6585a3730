//! Finds data races: two accesses to one byte, one of them a write, that the OpenCL memory model
//! does not order. It follows happens-before, so it does not matter that lanes run in lock-step.
//!
//! The method is that of FastTrack (Flanagan and Freund, 2009), with the shortcut for barriers that
//! BARRACUDA (Eizenberg and others, 2017) takes for warps. Shadow memory remembers a few earlier
//! accesses to each byte, and a new access races with each conflicting one that is not ordered
//! before it. An access's way through the check is:
//!
//! 1. [`facts`] and [`areas`] decide before the launch which memory needs a shadow. What a [`proof`]
//!    shows to have no race needs none.
//! 2. A batch only writes its accesses, fences and barriers in a [`log`] as it runs.
//! 3. A [`detector`] replays the log. It gives each access a stamp ([`history`]) and follows what
//!    barriers and atomic operations order ([`order`], [`releases`]).
//! 4. [`cells`] compares the access with the stamps in the [`shadow`], and adds its own.
//! 5. A race gets a [`class`], which decides its severity and its advice.
//!
//! An async copy is an agent of its own. So it races even with the work-item that happens to copy
//! an element, unless a barrier lies between. What follows the call is left to [`super::copies`].
//!
//! Local and global memory have separate orders, and so separate detectors. A batch replays its
//! local log itself at each barrier, and skips the arrays that pass a quick [`screen`]. The
//! global logs all go to one detector, in the order of the batches' [`turns`], so the findings do
//! not depend on the threads.
//!
//! A finding is a race of this run, and a run with none has no race in the order that its atomic
//! operations took. Where the check has had to drop something that an access could race with, or
//! runs short of memory, it says so with a finding of [`crate::Kind::Unchecked`].

mod access_kind;
mod affine;
mod areas;
mod cells;
mod class;
mod detector;
mod displaced;
mod facts;
mod guards;
mod history;
mod log;
mod order;
mod phases;
mod proof;
mod releases;
mod scope;
mod screen;
mod shadow;
mod turns;
mod wording;

use access_kind::{AccessKind, AtomicSync};
use areas::{Areas, Space};
use cells::{Gap, Race, RaceKey};
use detector::Detector;
use facts::KernelFacts;
use guards::Guards;
use log::Log;
use order::BatchOrder;
use phases::Phases;
use proof::{Prover, Uses};
use refcl_builtins::atomic::{AtomicOp, FenceFlags};
use refcl_builtins::collective::Team;
use refcl_interp::{
    AllocationId, AtomicAccess, Barrier, BatchObserver, BatchShape, Column, Direction, Fence, Mask,
    Memory, MemoryAccess, Observer,
};
use refcl_ir::analysis::Pointers;
use refcl_ir::{Block, Function, Inst, Op};
use scope::{Order, Scope};
use screen::Screen;
use turns::{Backlog, Turns};

use super::{Check, Watch};
use crate::headroom::Headroom;
use crate::live::Audience;
use crate::tally::Tally;
use crate::{Checks, Finding};

/// A log that has grown to this size is replayed.
const MAX_LOG_BYTES: usize = 1 << 20;

/// What the check has learnt of a kernel.
#[derive(Debug)]
pub struct Races {
    facts: KernelFacts,
    uses: Uses,
}

impl Races {
    /// `lifted` is the kernel with its variables in registers, if `function` is not.
    pub fn new(
        function: &Function,
        lifted: Option<&Function>,
        blocks: &[Block],
        pointers: &Pointers,
        wanted: Checks,
    ) -> Self {
        let facts = KernelFacts::new(function, lifted, blocks, wanted);
        Self { facts, uses: Uses::new(function, blocks, pointers) }
    }
}

/// What every detector of a launch works from.
pub struct RaceContext<'a> {
    facts: &'a KernelFacts,
    function: &'a Function,
    areas: Areas,
    group_size: usize,
    sub_group_size: usize,
    headroom: Headroom,
    races: Tally<'a, RaceKey, Race>,
    /// The accesses that may race with one that was not kept.
    gaps: Tally<'a, (Inst, Gap), ()>,
}

pub struct RaceCheck<'a> {
    context: RaceContext<'a>,
    phases: &'a Phases,
    global: Turns,
    /// Whether each event is replayed at once, for someone who listens.
    is_live: bool,
}

impl Check for Races {
    fn watch<'a>(&'a self, audience: Audience<'a>) -> Option<Box<dyn Watch + 'a>> {
        let (Self { facts, uses }, launch) = (self, audience.describer.launch);
        // A race takes two work-items, or one and a copy.
        (launch.range.global != [1; 3] || facts.has_copies).then_some(())?;
        let areas = Areas::new(&Prover { launch, facts, uses, guards: Guards::new(launch.kernel) });
        Space::ALL.into_iter().find(|&space| areas.has(space))?;
        let context = RaceContext {
            facts,
            function: launch.kernel.function(),
            areas,
            group_size: launch.range.group_size(),
            sub_group_size: launch.settings.sub_group_size.max(1) as usize,
            headroom: Headroom::default(),
            gaps: Tally::new(audience, |describer, (inst, gap), item, _| {
                wording::describe_gap(describer, inst, gap, item)
            }),
            races: Tally::new(audience, |describer, key, _, race| {
                wording::describe(describer, facts, key, race)
            }),
        };
        let is_live = audience.listener.is_some();
        Some(Box::new(RaceCheck {
            global: Turns::new(&context),
            context,
            phases: &uses.phases,
            is_live,
        }))
    }
}

impl Watch for RaceCheck<'_> {
    fn findings(self: Box<Self>) -> Vec<Finding> {
        self.global.finish(&self.context);
        let RaceContext { races, gaps, headroom, function, .. } = self.context;
        let stopped = headroom.finding(Some(&function.name), "data races");
        races.findings().into_iter().chain(gaps.findings()).chain(stopped).collect()
    }
}

impl Observer for RaceCheck<'_> {
    fn batch(&self, shape: BatchShape, turn: u64) -> Box<dyn BatchObserver + '_> {
        let backlog = |space| self.context.areas.has(space).then(|| Backlog::new(shape));
        let local = backlog(Space::Local).map(|backlog| Local {
            backlog,
            detector: Detector::new(&self.context),
            screen: Screen::default(),
            replayed_part: false,
        });
        let global = backlog(Space::Global);
        let doubtful = Some(self.context.areas.doubtful_in(Phases::FIRST));
        Box::new(Batch { check: self, shape, turn, has_turn: false, local, doubtful, global })
    }
}

/// A batch's check of its local memory.
struct Local {
    backlog: Backlog,
    detector: Detector,
    screen: Screen,
    /// Whether some of the events since the last barrier have been replayed already.
    replayed_part: bool,
}

impl Local {
    fn replay_part(&mut self, context: &RaceContext) {
        self.backlog.replay(&mut self.detector, context);
        self.replayed_part = true;
    }

    /// Checks the events since the last barrier, none of which can race with a later one.
    fn end_interval(&mut self, context: &RaceContext) {
        if !std::mem::take(&mut self.replayed_part) {
            let Backlog { log, order } = &mut self.backlog;
            if !log.entries().is_empty() {
                self.screen.keep_conflicts(log, order.shape, context);
            }
            if log.entries().is_empty() {
                return;
            }
        }
        self.backlog.replay(&mut self.detector, context);
        self.detector.forget();
        self.backlog.order = BatchOrder::new(self.backlog.order.shape);
    }
}

struct Batch<'a> {
    check: &'a RaceCheck<'a>,
    shape: BatchShape,
    turn: u64,
    has_turn: bool,
    local: Option<Local>,
    /// The local arrays that may have a race in this phase. None, for all of them, while the lanes
    /// may be in different phases. What was left out before they parted is over by then for the
    /// lanes that have passed a barrier, and was proved not to race with what the others still do.
    doubtful: Option<&'a [AllocationId]>,
    global: Option<Backlog>,
}

impl Batch<'_> {
    /// None if accesses to it need not be followed now.
    fn space(&self, allocation: AllocationId) -> Option<Space> {
        let is_doubtful = || self.doubtful.is_none_or(|arrays| arrays.contains(&allocation));
        let space = self.check.context.areas.space(allocation);
        space.filter(|&space| space == Space::Global || is_doubtful())
    }

    fn log(&mut self, space: Space) -> Option<&mut Log> {
        match space {
            Space::Local => self.local.as_mut().map(|local| &mut local.backlog.log),
            Space::Global => self.global.as_mut().map(|backlog| &mut backlog.log),
        }
    }

    fn record(&mut self, access: &MemoryAccess, kind: AccessKind, sync: Option<AtomicSync>) {
        let context = &self.check.context;
        let Some(space) = self.space(access.allocation) else { return };
        let lanes = self.shape.lanes();
        let sync = sync.filter(|_| context.facts.synchronises);
        if let Some(log) = self.log(space) {
            let before = log.capacity_bytes();
            log.access(access, lanes, Some(kind), sync);
            if log.capacity_bytes() > before {
                context.headroom.take(log.capacity_bytes() - before);
            }
        }
        if let Some(sync) = sync.and_then(|sync| sync.in_other_space(context.facts))
            && let Some(log) = self.log(space.other())
        {
            log.access(access, lanes, None, Some(sync));
        }
        // Another batch may act on this operation as soon as this one is parked.
        self.replay_if_due(sync.is_some() && space == Space::Global);
    }

    fn replay_if_due(&mut self, urgent: bool) {
        let RaceCheck { ref context, is_live, .. } = *self.check;
        if let Some(local) = self.local.as_mut().filter(|local| is_live || local.backlog.is_full())
        {
            local.replay_part(context);
        }
        if let Some(backlog) = &mut self.global
            && self.has_turn
            && (urgent || is_live || backlog.is_full())
        {
            self.check.global.replay_now(backlog, context);
        }
    }
}

impl BatchObserver for Batch<'_> {
    fn watches(&self, allocation: AllocationId, _direction: Direction) -> bool {
        self.space(allocation).is_some() && !self.check.context.headroom.ran_out()
    }

    fn access(&mut self, access: &MemoryAccess, _memory: &dyn Memory) {
        let RaceContext { facts, function, .. } = self.check.context;
        let is_polling =
            || matches!(function.insts[access.inst].op, Op::Load(load) if load.volatile);
        match access.direction {
            Direction::Read if facts.has_legacy_atomics && is_polling() => {
                self.record(access, AccessKind::Poll, Some(AtomicSync::POLL));
            }
            Direction::Read => self.record(access, AccessKind::Read, None),
            Direction::Write if access.stored.is_empty() => {
                self.record(access, AccessKind::Fill, None)
            }
            Direction::Write => self.record(access, AccessKind::Store, None),
        }
    }

    fn pixels_read(&mut self, access: &MemoryAccess) {
        self.record(access, AccessKind::Read, None);
    }

    fn atomic(&mut self, atomic: &AtomicAccess) {
        if self.space(atomic.access.allocation).is_none() {
            return;
        }
        for_each_alike(
            atomic.access.mask,
            [atomic.order, atomic.scope],
            |lanes, [order, scope]| {
                let (order, scope) = (Order::from_bits(order), Scope::from_bits(scope));
                let reads = match order {
                    Order::Legacy => self.check.context.facts.result_is_used[atomic.access.inst],
                    _ => atomic.op != AtomicOp::Store,
                };
                let overwrites = atomic.op == AtomicOp::Store;
                let write = match (order, atomic.op) {
                    (Order::Legacy, AtomicOp::Exchange | AtomicOp::CompareExchange) => {
                        AccessKind::LegacySwap
                    }
                    _ => AccessKind::AtomicWrite(scope),
                };
                let (wrote, mut only_read) = (lanes.intersection(atomic.wrote), *lanes);
                only_read.remove(&wrote);
                for (mask, kind) in [(&wrote, write), (&only_read, AccessKind::AtomicRead(scope))] {
                    if !mask.is_empty() {
                        let sync =
                            AtomicSync { order, scope, reads, writes: kind.writes(), overwrites };
                        self.record(&MemoryAccess { mask, ..atomic.access }, kind, Some(sync));
                    }
                }
            },
        );
    }

    fn fence(&mut self, fence: &Fence) {
        let operands = [fence.flags, fence.order, fence.scope];
        for_each_alike(fence.mask, operands, |lanes, [flags, order, scope]| {
            let flags = FenceFlags::from_bits_truncate(flags as u32);
            for space in Space::ALL.into_iter().filter(|space| space.is_fenced_by(flags)) {
                if let Some(log) = self.log(space) {
                    log.fence(lanes, Order::from_bits(order), Scope::from_bits(scope));
                }
            }
        });
        self.replay_if_due(false);
    }

    fn barrier(&mut self, barrier: &Barrier) {
        let context = &self.check.context;
        let is_whole =
            barrier.team == Team::WorkGroup && barrier.mask.count() == self.shape.lanes();
        let ends_interval = is_whole && Space::Local.is_fenced_by(barrier.flags);
        if let Some(phase) = self.check.phases.after(barrier.inst) {
            self.doubtful = is_whole.then(|| context.areas.doubtful_in(phase));
        }
        for space in Space::ALL {
            let is_fenced = space.is_fenced_by(barrier.flags);
            match (space, &mut self.local) {
                (Space::Local, Some(local)) if ends_interval => local.end_interval(context),
                _ => self.log(space).into_iter().for_each(|log| log.barrier(barrier, is_fenced)),
            }
        }
        self.replay_if_due(false);
    }

    fn needs_turn(&self) -> bool {
        let is_behind = |backlog: &Backlog| {
            self.check.is_live || backlog.is_full() || self.check.global.is_full()
        };
        !self.has_turn && self.global.as_ref().is_some_and(is_behind)
    }

    fn begin_turn(&mut self) {
        self.has_turn = true;
        self.check.global.advance_to(self.turn, &self.check.context);
    }
}

/// Visits each set of lanes that agree in these operands, which is nearly always all of them.
fn for_each_alike<const N: usize>(
    mask: &Mask,
    operands: [Column; N],
    mut visit: impl FnMut(&Mask, [u64; N]),
) {
    let of_lane = |lane| operands.map(|operand| operand.get(lane));
    let are_uniform = operands.iter().all(|operand| matches!(operand, Column::Same(_)));
    let mut left = *mask;
    while let Some(first) = left.first().map(of_lane) {
        let is_alike = |&lane: &usize| of_lane(lane) == first;
        let alike = if are_uniform { left } else { left.lanes().filter(is_alike).collect() };
        visit(&alike, first);
        left.remove(&alike);
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        // A second panic would abort the host program.
        if std::thread::panicking() {
            return;
        }
        if let Some(local) = &mut self.local {
            local.end_interval(&self.check.context);
        }
        if let Some(backlog) = self.global.take() {
            self.check.global.submit(self.turn, backlog, &self.check.context);
        }
    }
}
