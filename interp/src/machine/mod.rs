//! Runs bytecode on one batch after another.
//!
//! A machine is a file of registers, the batch's local and private memory, and the mask of the lanes that
//! are running. Pure instructions ignore the mask, as the compiler has made sure that no waiting lane
//! needs what they overwrite. Whatever has an effect obeys it. [`flow`] chooses the lanes that run.

mod access;
mod admit;
mod atomic;
mod batch_memory;
mod collective;
mod compaction;
mod copy;
mod effect;
mod flow;
mod image;
mod input;
mod observers;
mod route;
mod strand;
mod transfer;
mod values;
mod waiting;

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;

use refcl_ir::Site;
use refcl_simd::{CHUNK, IndexCache, Mask, ReadAhead, Surroundings};

use self::batch_memory::BatchMemory;
use self::compaction::Compactor;
use self::flow::Flow;
use self::observers::Observers;
use self::route::Routes;
use self::values::Values;
use self::waiting::Waiting;
use crate::bytecode::{Instruction, Label, Repeat};
use crate::fault::FaultLog;
use crate::run::Run;
use crate::{BatchShape, FaultKind, OutOfMemory};

/// How many iterations pass between looks at whether a loop that had no chunks to spare has thinned out.
const ITERATIONS_BETWEEN_COUNTS: u64 = 8;

/// Why a batch stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    Finished,
    /// Its lanes are in a loop that may be waiting for another batch.
    Waiting,
    /// Its lanes will wait until something else changes memory.
    Stuck,
    Aborted,
}

impl Pause {
    /// Whether the batch can be resumed.
    pub fn is_wait(self) -> bool {
        matches!(self, Self::Waiting | Self::Stuck)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnState {
    NotNeeded,
    Held,
    Passed,
}

pub struct Machine<'a> {
    run: &'a Run<'a>,
    values: Values,
    memory: BatchMemory<'a>,
    flow: Flow,
    waiting: Waiting<'a>,
    compactor: Compactor<'a>,
    /// The lanes that are running.
    mask: Mask,
    all_lanes: Mask,
    pub shape: BatchShape,
    first_group_id: [u64; 3],
    observers: Observers<'a>,
    faults: FaultLog,
    /// Each lane's offset in the access under way.
    offsets: Vec<u64>,
    routes: Routes<'a>,
    index_caches: Vec<IndexCache>,
    index_caches_filled: u64,
    /// None for a load whose memory the launch may change.
    read_aheads: Vec<Option<ReadAhead>>,
    /// The lanes that a transfer turned down; empty between accesses.
    refused: Mask,
    /// Counts the batch's instructions that may have changed what other batches see.
    pub changes: u64,
    iterations: u64,
    /// How many of those the launch's clock has counted.
    iterations_on_clock: u64,
    next_check: u64,
    turn: u64,
    pub turn_state: TurnState,
    /// The turn is passed on when the lanes get here.
    pass_turn_at: u32,
    /// The earliest instruction at which a turn is passed on or lanes are put back.
    next_event: u32,
}

impl<'a> Machine<'a> {
    pub fn new(run: &'a Run<'a>) -> Result<Box<Self>, OutOfMemory> {
        let plan = &run.plan;
        let shape = BatchShape {
            first_group: 0,
            groups: plan.groups_per_batch,
            group_size: plan.group_size(),
        };
        let read_ahead = |&id| run.map.may_read_ahead(id).then(ReadAhead::default);
        let mut machine = Box::new(Self {
            run,
            values: Values::new(&run.code),
            memory: BatchMemory::new(run)?,
            flow: Flow::default(),
            waiting: Waiting::new(),
            compactor: Compactor::default(),
            mask: Mask::from_range(0..shape.lanes()),
            all_lanes: Mask::from_range(0..shape.lanes()),
            shape,
            first_group_id: [0; 3],
            observers: Observers::default(),
            faults: FaultLog::default(),
            offsets: vec![0; plan.capacity().next_multiple_of(CHUNK)],
            routes: Routes::new(run.code.routes),
            index_caches: std::iter::repeat_with(IndexCache::default)
                .take(run.code.index_caches)
                .collect(),
            index_caches_filled: 0,
            read_aheads: run.code.read_aheads.iter().map(read_ahead).collect(),
            refused: Mask::EMPTY,
            changes: 0,
            iterations: 0,
            iterations_on_clock: 0,
            next_check: 0,
            turn: 0,
            turn_state: TurnState::NotNeeded,
            pass_turn_at: u32::MAX,
            next_event: u32::MAX,
        });
        machine.execute(Label(0));
        Ok(machine)
    }

    pub fn start(&mut self, turn: u64, batch: u64) -> Pause {
        let run = self.run;
        let shape = run.plan.batch(&run.launch.range, run.group_count, batch);
        if shape.lanes() != self.shape.lanes() {
            self.all_lanes = Mask::from_range(0..shape.lanes());
        }
        self.shape = shape;
        self.first_group_id = crate::range::coordinates(shape.first_group, run.group_counts);
        (self.turn, self.turn_state, self.pass_turn_at) = (turn, TurnState::NotNeeded, u32::MAX);
        (self.iterations, self.next_check, self.changes) = (0, 0, 0);
        self.iterations_on_clock = 0;
        self.note_next_event();
        self.memory.reset(shape);
        run.observers.iter().for_each(|observer| self.observers.add(observer.batch(shape, turn)));
        self.take_turn_for_observers();
        self.mask.assign(&self.all_lanes);
        self.restart_flow();
        if run.code.has_loops {
            self.waiting = Waiting::new();
        }
        self.continue_at(|machine| machine.go(run.code.body))
    }

    /// Goes on after [`Pause::Waiting`] or [`Pause::Stuck`].
    pub fn resume(&mut self) -> Pause {
        self.continue_at(Self::begin_round)
    }

    fn continue_at(&mut self, first: impl FnOnce(&mut Self) -> ControlFlow<Pause, Label>) -> Pause {
        let pause = match first(self) {
            ControlFlow::Continue(label) => self.execute(label),
            ControlFlow::Break(pause) => pause,
        };
        if pause == Pause::Finished {
            self.observers.tell(|observer| observer.finish());
        }
        if !pause.is_wait() {
            self.observers.clear();
        }
        pause
    }

    /// Runs from `start` until the batch ends or pauses. The loop is compiled for the plan's
    /// instruction set, since the baseline one cannot copy a mask without a call.
    fn execute(&mut self, start: Label) -> Pause {
        self.run.plan.isa.run(
            #[inline(always)]
            || self.dispatch(start),
        )
    }

    #[inline(always)]
    fn dispatch(&mut self, start: Label) -> Pause {
        let instructions = &self.run.code.instructions[..];
        let mut next = start.0 as usize;
        macro_rules! transfer {
            ($outcome:expr) => {
                match $outcome {
                    ControlFlow::Continue(Label(target)) => next = target as usize,
                    ControlFlow::Break(pause) => return pause,
                }
            };
        }
        loop {
            let values = &mut self.values;
            next += 1;
            match instructions[next - 1] {
                Instruction::Scalar { result, args, ref evaluator } => {
                    values[result] =
                        evaluator.call([values[args[0]], values[args[1]], values[args[2]]]);
                }
                Instruction::Threaded(_) => next = self.run_threaded(next - 1),
                Instruction::Splat { result, ty, source } => {
                    let bits = values[source];
                    values.registers.splat(result, ty, bits);
                }
                Instruction::Compute(ref compute) => compute.run(&mut values.registers, &self.mask),
                Instruction::Stretch(ref stretch) => stretch.run(&mut values.registers, &self.mask),
                Instruction::EachLane(ref each) => values.each_lane(each, &self.mask),
                Instruction::Lookup(ref lookup) => self.look_up(lookup.0, lookup.1, lookup.2),
                Instruction::Input(ref input) => self.input(input.0, input.1),
                Instruction::CacheIndex(ref index_cache) => {
                    self.cache_index(index_cache.0, index_cache.1, index_cache.2)
                }
                Instruction::Access(ref access) => self.access(access),
                Instruction::Neighbours(ref all) => {
                    let is_done =
                        !self.goes_in_rows(&instructions[next]) && self.access_neighbours(all);
                    next += if is_done { all.values.len() } else { 0 };
                }
                Instruction::Products(ref sum) => {
                    if self.sum_products(sum) {
                        next = sum.end.0 as usize;
                    }
                }
                Instruction::Effect(ref effect) => {
                    if self.effect(effect).is_break() {
                        self.run.abort();
                        return Pause::Aborted;
                    }
                }
                Instruction::Jump(target) => transfer!(self.go(target)),
                Instruction::Branch { condition, targets: [if_true, if_false] } => {
                    // A predicted branch lets the processor run ahead; a selection would not.
                    if values[condition] != 0 {
                        transfer!(self.go(if_true));
                    } else {
                        transfer!(self.go(if_false));
                    }
                }
                Instruction::Split { condition, targets } => {
                    transfer!(self.split(condition, targets))
                }
                Instruction::Repeat(ref repeat) => {
                    transfer!(self.repeat(repeat, Label(next as u32)))
                }
                Instruction::EnterCompacting(end) => {
                    if let Instruction::Repeat(Repeat { compaction: Some(compaction), .. }) =
                        &instructions[end.0 as usize - 1]
                    {
                        self.consider_compacting(compaction, end);
                    }
                }
                Instruction::EnterPolling(header) => self.waiting.enter_polling_loop(header),
                Instruction::Gather(team) => transfer!(self.gather(team, Label(next as u32))),
                Instruction::End => transfer!(self.next_lanes()),
            }
        }
    }

    #[inline(always)]
    fn run_threaded(&mut self, start: usize) -> usize {
        let around = Surroundings {
            next_stop: self.next_stop(),
            areas: &self.run.map.areas,
            local: self.memory.local.from(0),
            private: if self.memory.capacity == 1 { self.memory.private.from(0) } else { &mut [] },
            iterations: &mut self.iterations,
            last_iteration: self.next_check,
            stores: &mut self.changes,
        };
        self.run.code.threaded.run(start, &mut self.values.scalars, around)
    }

    #[inline(always)]
    fn repeat(&mut self, repeat: &'a Repeat, next: Label) -> ControlFlow<Pause, Label> {
        self.iterations += 1;
        if self.iterations > self.next_check {
            self.check_progress(repeat.site)?;
            if self.iterations > self.waiting.round_ends_at {
                return self.set_aside(repeat, false);
            }
            if self.run.code.may_compact {
                let compaction = repeat.compaction.as_deref();
                let is_thin = compaction.is_some_and(|it| self.consider_compacting(it, next));
                let interval = if is_thin { 0 } else { ITERATIONS_BETWEEN_COUNTS };
                self.next_check = self.next_check.min(self.iterations + interval);
            }
        }
        if repeat.polls { self.poll(repeat) } else { self.go(repeat.target) }
    }

    #[inline(always)]
    fn check_progress(&mut self, site: Site) -> ControlFlow<Pause> {
        let limit = self.run.launch.settings.step_limit.unwrap_or(u64::MAX);
        if self.iterations > limit {
            // Of the batches that reach the limit, the earliest reports it.
            self.take_turn();
            if !self.run.is_aborted() {
                self.fault_all(site, FaultKind::StepLimit);
            }
            self.run.abort();
        }
        if self.run.is_aborted() {
            return ControlFlow::Break(Pause::Aborted);
        }
        self.take_turn_for_observers();
        let is_observed = !self.observers.is_empty();
        self.next_check = if is_observed { 0 } else { limit.min(self.waiting.round_ends_at) };
        ControlFlow::Continue(())
    }

    fn take_turn_for_observers(&mut self) {
        if self.observers.need_turn() {
            self.take_turn();
        }
    }

    /// Called before an operation whose result may depend on the order of the batches.
    #[inline]
    fn take_turn(&mut self) {
        if self.turn_state == TurnState::NotNeeded && self.run.code.takes_turns {
            self.wait_for_turn();
            let past_turns = self.run.code.past_turns.filter(|_| self.waiting.strands.is_empty());
            self.pass_turn_at = past_turns.map_or(u32::MAX, |label| label.0);
            self.note_next_event();
        }
    }

    /// Waits until every earlier batch has ended, is parked, or has passed its turn on.
    fn wait_for_turn(&mut self) {
        self.run.turns.wait_for(self.turn);
        self.turn_state = TurnState::Held;
        self.observers.tell(|observer| observer.begin_turn());
    }

    /// Batches are parked in their order, and the worker then passes the turn on for them.
    pub fn prepare_to_park(&mut self) {
        if self.turn_state == TurnState::NotNeeded {
            self.wait_for_turn();
        }
        self.pass_turn_at = u32::MAX;
        self.note_next_event();
    }

    fn note_next_event(&mut self) {
        self.next_event = self.pass_turn_at.min(self.compactor.next_stop());
    }

    /// Does what is due when the running lanes go to `label`.
    #[inline(never)]
    fn pass_events(&mut self, label: Label) {
        self.restore_lanes(label);
        if label.0 >= self.pass_turn_at {
            self.run.running_past_turn.fetch_add(1, Relaxed);
            self.run.turns.pass(self.turn);
            (self.turn_state, self.pass_turn_at) = (TurnState::Passed, u32::MAX);
        }
        self.note_next_event();
    }

    /// Records `count` faults of some lanes, told by the earliest of them.
    #[cold]
    fn fault(&mut self, site: Site, lanes: &Mask, count: usize, kind: FaultKind) {
        let lane = self.compactor.origin(self.earliest(lanes).unwrap_or(0));
        let (shape, range) = (self.shape, &self.run.launch.range);
        let rank = (shape.linear_group(lane), lane % shape.group_size);
        let is_first = !self.faults.has(site, &kind);
        if is_first || !self.observers.is_empty() {
            let work_item = shape.work_item(range, lane);
            let fault = crate::Fault { kind: kind.clone(), site, work_item, count: count as u64 };
            if is_first {
                (self.run.on_fault)(&fault);
            }
            self.observers.tell(|it| it.fault(&fault, lanes, &self.memory));
        }
        self.faults.record(site, kind, rank, count as u64, || shape.work_item(range, lane));
    }

    /// The lane of the work-item that comes first.
    fn earliest(&self, lanes: &Mask) -> Option<usize> {
        match self.compactor.has_moved_lanes() {
            true => lanes.lanes().min_by_key(|&lane| self.compactor.origin(lane)),
            false => lanes.first(),
        }
    }

    /// Records one fault for all the running lanes.
    fn fault_all(&mut self, site: Site, kind: FaultKind) {
        let lanes = self.mask;
        self.fault(site, &lanes, lanes.count(), kind);
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        self.run.add_faults(std::mem::take(&mut self.faults));
    }
}
