//! Keeps lanes that loop for long from holding up those that they may be waiting for.
//!
//! Lanes are *set aside* at a back edge when they have looped for a counted number of iterations:
//! few if the loop polls, and many otherwise. The lanes behind them may then run. When none is left
//! to run, a *round* ends: the batch goes on with the next, or yields to other batches. Nothing here
//! depends on time, so the order is the same in every run.
//!
//! The engine is deterministic. So if a round ends in a state that an earlier one ended in, and no
//! shared memory was written between them, the batch will repeat those rounds until someone else
//! changes memory: it is *stuck*. No loop that ends by itself can be found so. States are compared
//! by their hashes, with Brent's way of finding a cycle, which keeps only one.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::ops::ControlFlow::{self, Break};

use refcl_builtins::collective::Team;
use refcl_ir::{Block, Site};
use refcl_simd::Mask;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::flow::Flow;
use super::strand::Strand;
use super::{Machine, Pause, TurnState};
use crate::FaultKind;
use crate::bytecode::{Label, Repeat};

/// Lanes are set aside after this many iterations of any loops.
pub const ITERATIONS_PER_ROUND: u64 = 1 << 12;
/// The same for a loop that polls, counted from when a lane last left it.
const POLLS_PER_ROUND: u32 = 64;

/// Lanes that have been held up for this many rounds overtake a loop that may be waiting for them.
const ROUNDS_BEFORE_OVERTAKING: u32 = 64;
/// A batch yields to others after this many rounds in loops that poll.
const POLLING_ROUNDS_PER_SLICE: u32 = 64;
/// The same for loops that only read. They are seldom waits, and a parked batch has no thread.
const READING_ROUNDS_PER_SLICE: u32 = 1 << 14;

/// Lanes that keep taking and releasing locks in step could get in each other's way for ever. So
/// after this many rounds in which atomics changed memory, each gets a few polls alone.
const CONTENDED_ROUNDS_PER_SOLO: u32 = 128;
const POLLS_PER_SOLO: u32 = 4;

/// A state is hashed once in as many rounds as it has this many bytes.
const HASHED_BYTES_PER_ROUND: usize = 16 << 10;

/// Lanes that have been set aside.
#[derive(Clone)]
pub struct Spinner {
    target: Label,
    site: Site,
    lanes: Mask,
    /// After how many such rounds the batch yields, if the loop can be a wait at all.
    rounds_per_slice: Option<u32>,
    polls: bool,
    is_closed: bool,
}

/// How a loop that polls has fared since lanes entered it or were set aside in it.
struct Polling {
    fewest_lanes: usize,
    polls: u32,
}

/// The search for a state that comes round again.
#[derive(Default)]
struct Cycle {
    quiet_rounds: u64,
    checkpoint: Option<u128>,
    /// Whether one was found. Every lane then overtakes, and only a second cycle counts.
    is_suspected: bool,
}

#[derive(Default)]
pub struct Waiting<'a> {
    /// The last iteration before lanes are set aside.
    pub round_ends_at: u64,
    pub atomics_changed_memory: bool,
    /// The strands that are not running, the next one first.
    pub strands: VecDeque<Strand<'a>>,
    polling: FxHashMap<Block, Polling>,
    /// The lanes that have yet to run in a solo round, the next ones last. None in other rounds.
    soloists: Option<Vec<(Label, Mask)>>,
    contended_rounds: u32,
    rounds_in_slice: u32,
    changes_before_round: u64,
    cycle: Cycle,
}

impl Waiting<'_> {
    pub fn new() -> Self {
        Self { round_ends_at: ITERATIONS_PER_ROUND, ..Self::default() }
    }

    pub fn enter_polling_loop(&mut self, header: Block) {
        self.polling.remove(&header);
    }
}

impl Machine<'_> {
    /// Takes the back edge of a loop that polls.
    pub(super) fn poll(&mut self, repeat: &Repeat) -> ControlFlow<Pause, Label> {
        let (waiting, fewest_lanes) = (&mut self.waiting, self.mask.count());
        let afresh = || Polling { fewest_lanes, polls: 0 };
        let polling = waiting.polling.entry(repeat.header).or_insert_with(afresh);
        if fewest_lanes < polling.fewest_lanes {
            *polling = afresh();
        }
        polling.polls += 1;
        let patience = if waiting.soloists.is_some() { POLLS_PER_SOLO } else { POLLS_PER_ROUND };
        if polling.polls < patience {
            return self.go(repeat.target);
        }
        waiting.polling.remove(&repeat.header);
        self.set_aside(repeat, true)
    }

    /// Sets the running lanes aside at a back edge. `polls` says that they have polled in vain.
    #[inline(never)]
    pub(super) fn set_aside(&mut self, repeat: &Repeat, polls: bool) -> ControlFlow<Pause, Label> {
        self.waiting.round_ends_at = self.iterations + ITERATIONS_PER_ROUND;
        // A seed may have started a batch before the one that it waits for.
        let rounds_per_slice = match polls || self.run.plan.seeded {
            true => POLLING_ROUNDS_PER_SLICE,
            false => READING_ROUNDS_PER_SLICE,
        };
        let site = repeat.waiting_loop.unwrap_or(repeat.site);
        if polls {
            self.observers.tell(|observer| observer.set_aside(site, &self.mask));
        }
        self.flow.spinners.push(Spinner {
            target: repeat.target,
            site,
            lanes: self.mask,
            rounds_per_slice: repeat.waiting_loop.map(|_| rounds_per_slice),
            polls,
            is_closed: repeat.is_closed,
        });

        let overdue_after = match repeat.waiting_loop {
            _ if polls || self.waiting.cycle.is_suspected => 0,
            Some(_) => ROUNDS_BEFORE_OVERTAKING,
            None => u32::MAX,
        };
        let overdue = self.flow.ready.grow_older(overdue_after);
        if self.run.code.is_independent {
            if !overdue.is_empty() || self.waiting.soloists.is_some() {
                return self.next_lanes();
            }
        } else if !overdue.is_empty() && self.split_off(&overdue) {
            self.waiting.cycle.checkpoint = None;
        }
        self.end_round()
    }

    /// Called when no lane is ready to run. None if none has been set aside either.
    pub(super) fn turn_to_lanes_set_aside(&mut self) -> Option<ControlFlow<Pause, Label>> {
        if let Some((target, lanes)) = self.waiting.soloists.as_mut().and_then(Vec::pop) {
            self.waiting.polling.clear();
            self.flow.ready.add(target, &lanes);
            return Some(self.next_lanes());
        }
        self.waiting.soloists = None;
        if !self.flow.spinners.is_empty() {
            return Some(self.end_round());
        }
        let mut next = self.waiting.strands.pop_front()?;
        self.swap_strand(&mut next);
        Some(self.wake_spinners())
    }

    fn end_round(&mut self) -> ControlFlow<Pause, Label> {
        let waiting = &mut self.waiting;
        waiting.contended_rounds += u32::from(std::mem::take(&mut waiting.atomics_changed_memory));
        let is_quiet =
            std::mem::replace(&mut waiting.changes_before_round, self.changes) == self.changes;
        if !is_quiet {
            self.forget_past_states();
        } else if self.has_come_round() {
            if self.waiting.cycle.is_suspected {
                return Break(Pause::Stuck);
            }
            self.waiting.cycle = Cycle { is_suspected: true, ..Cycle::default() };
        }

        // Having polled global memory and changed none, it most likely waits for another batch.
        let is_idle = is_quiet && self.turn_state == TurnState::Held;
        let spinners = self.flow.spinners.iter();
        let slice = spinners
            .filter_map(|it| if it.polls && is_idle { Some(1) } else { it.rounds_per_slice });
        self.waiting.rounds_in_slice = self.waiting.rounds_in_slice.saturating_add(1);
        if slice.min().is_some_and(|rounds| self.waiting.rounds_in_slice >= rounds) {
            self.waiting.rounds_in_slice = 0;
            return Break(Pause::Waiting);
        }
        self.begin_round()
    }

    pub(super) fn begin_round(&mut self) -> ControlFlow<Pause, Label> {
        self.waiting.polling.clear();
        if self.waiting.contended_rounds >= CONTENDED_ROUNDS_PER_SOLO {
            self.waiting.contended_rounds = 0;
            if self.run.code.is_independent {
                self.waiting.soloists = Some(self.take_soloists());
            }
        }
        if let Some(mut next) = self.waiting.strands.pop_front() {
            self.swap_strand(&mut next);
            self.waiting.strands.push_back(next);
        }
        self.wake_spinners()
    }

    fn wake_spinners(&mut self) -> ControlFlow<Pause, Label> {
        for Spinner { target, lanes, .. } in self.flow.spinners.drain(..) {
            self.flow.ready.add(target, &lanes);
        }
        self.next_lanes()
    }

    /// A sub-group stays together if the kernel can tell who runs with whom.
    fn take_soloists(&mut self) -> Vec<(Label, Mask)> {
        let teams: Vec<Mask> = match self.run.launch.kernel.analysis().has_collectives {
            true => self.teams(Team::SubGroup).map(Mask::from_range).collect(),
            false => self.all_lanes.lanes().map(|lane| Mask::from_iter([lane])).collect(),
        };
        let spinners = std::mem::take(&mut self.flow.spinners);
        let parts = |team| spinners.iter().map(move |it| (it.target, it.lanes.intersection(team)));
        teams.iter().rev().flat_map(parts).filter(|(_, lanes)| !lanes.is_empty()).collect()
    }

    /// For when shared memory may have changed.
    pub fn forget_past_states(&mut self) {
        self.waiting.cycle = Cycle::default();
    }

    fn has_come_round(&mut self) -> bool {
        // What lanes compute in a loop that they can never leave, such as a sum, changes nothing.
        let is_closed =
            |flow: &Flow| !flow.spinners.is_empty() && flow.spinners.iter().all(|it| it.is_closed);
        if is_closed(&self.flow) && self.waiting.strands.iter().all(|it| is_closed(&it.flow)) {
            return true;
        }
        let bytes = self.run.batch_bytes().saturating_mul(1 + self.waiting.strands.len());
        let stride = (1 + bytes / HASHED_BYTES_PER_ROUND) as u64;
        self.waiting.cycle.quiet_rounds += 1;
        let rounds = self.waiting.cycle.quiet_rounds;
        if !rounds.is_multiple_of(stride) {
            return false;
        }
        let state = Some(self.hash_of_state());
        let checkpoint = &mut self.waiting.cycle.checkpoint;
        let is_same = state == *checkpoint;
        if checkpoint.is_none() || (rounds / stride).is_power_of_two() {
            *checkpoint = state;
        }
        is_same
    }

    /// Covers all that decides what the batch does next, but for shared memory.
    fn hash_of_state(&self) -> u128 {
        let (mut hasher, waiting) = (Xxh3Default::new(), &self.waiting);
        hasher.write(self.memory.local.all());
        waiting.contended_rounds.hash(&mut hasher);
        let others = waiting.strands.iter().map(|it| (&it.values, &it.private, &it.flow));
        for (values, private, flow) in
            others.chain([(&self.values, &self.memory.private, &self.flow)])
        {
            hasher.write(private.all());
            for &location in &self.run.code.loop_state {
                hasher.write(values.bytes(location, self.shape.lanes()));
            }
            flow.ready.hash(&mut hasher);
            flow.gathering.hash(&mut hasher);
            flow.spinners.iter().for_each(|it| (it.target, it.lanes).hash(&mut hasher));
        }
        hasher.digest128()
    }

    pub fn report_endless_wait(&mut self) {
        loop {
            for Spinner { site, lanes, .. } in std::mem::take(&mut self.flow.spinners) {
                self.mask = lanes;
                self.fault_all(site, FaultKind::EndlessWait);
            }
            let Some(mut next) = self.waiting.strands.pop_front() else { return };
            self.swap_strand(&mut next);
        }
    }
}
