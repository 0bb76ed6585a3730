//! Chooses which lanes run next.
//!
//! Lanes that part at a branch wait at the start of their blocks, and the earliest block runs
//! first, so they meet again as soon as they can. Independent lanes may also be held at a barrier
//! until their team is complete, or be set aside while they spin.

use std::ops::ControlFlow::{self, Break, Continue};

use refcl_builtins::collective::Team;
use refcl_ir::{Block, Site};
use refcl_simd::{Mask, Register};
use rustc_hash::FxHashMap;

use super::{Machine, Pause};
use crate::FaultKind;
use crate::bytecode::{Label, Repeat};

/// A loop that may wait is set aside after this many iterations in which no lane left it.
const PATIENT_ITERATIONS: u32 = 64;
/// A memoryless loop is stuck after this many iterations in which memory did not change.
const IDLE_ITERATIONS: u32 = 4;
/// How often lanes that were set aside run again before other batches get a chance.
const ROUNDS_PER_SLICE: u32 = 64;

/// Lanes by the instruction that they wait at; the earliest comes last.
#[derive(Default)]
struct Queue(Vec<(Label, Mask)>);

impl Queue {
    #[inline(always)]
    fn add(&mut self, label: Label, lanes: &Mask) -> &mut Mask {
        let index = match self.0.iter().rposition(|&(waiting, _)| waiting >= label) {
            Some(index) if self.0[index].0 == label => {
                self.0[index].1.add(lanes);
                index
            }
            later => {
                let index = later.map_or(0, |later| later + 1);
                self.0.insert(index, (label, *lanes));
                index
            }
        };
        &mut self.0[index].1
    }

    /// Takes the members of `team` that wait at the earliest instruction.
    fn take_earliest_of(&mut self, team: &Mask) -> Option<(Label, Mask)> {
        let (label, lanes) =
            self.0.iter_mut().rfind(|(_, lanes)| !lanes.intersection(team).is_empty())?;
        let taken = (*label, lanes.intersection(team));
        lanes.remove(team);
        self.drop_empty();
        Some(taken)
    }

    fn drop_empty(&mut self) {
        self.0.retain(|(_, lanes)| !lanes.is_empty());
    }
}

#[derive(Default)]
struct Polling {
    lanes: Mask,
    iterations: u32,
    idle_iterations: u32,
    changes: u64,
}

struct Spinner {
    target: Label,
    site: Site,
    lanes: Mask,
    /// The count of changes to memory at which it was found stuck.
    stuck_at: Option<u64>,
}

#[derive(Default)]
pub struct Flow {
    ready: Queue,
    earliest_ready: u32,
    gathering: Queue,
    spinners: Vec<Spinner>,
    polling: FxHashMap<Block, Polling>,
    rounds: u32,
    seeded: Option<Seeded>,
}

/// Under a seed, one sub-group runs until it must wait, and then another.
struct Seeded {
    random: fastrand::Rng,
    sub_groups: Vec<Mask>,
}

impl Flow {
    pub fn ready_masks(&mut self) -> impl Iterator<Item = &mut Mask> {
        self.ready.0.iter_mut().map(|(_, lanes)| lanes)
    }

    pub fn enter_wait(&mut self, header: Block) {
        self.polling.remove(&header);
    }

    #[inline(always)]
    fn note_earliest(&mut self) {
        let earliest = self.ready.0.last().map_or(u32::MAX, |(label, _)| label.0);
        self.earliest_ready = if self.seeded.is_some() { 0 } else { earliest };
    }
}

impl Machine<'_> {
    pub(super) fn restart_flow(&mut self) {
        self.flow.polling.clear();
        self.flow.rounds = 0;
        if let Some(seed) = self.run.launch.settings.seed {
            let mut random = crate::schedule::random_stream(seed, self.shape.first_group);
            let mut sub_groups: Vec<Mask> =
                self.teams(Team::SubGroup).map(Mask::from_range).collect();
            random.shuffle(&mut sub_groups);
            self.flow.seeded = Some(Seeded { random, sub_groups });
        }
        self.flow.note_earliest();
    }

    /// The lanes in the order that the seed picks, if there is a seed.
    pub(super) fn shuffled(&mut self, mask: &Mask) -> Option<Vec<usize>> {
        let seeded = self.flow.seeded.as_mut()?;
        let mut lanes: Vec<usize> = mask.lanes().collect();
        seeded.random.shuffle(&mut lanes);
        Some(lanes)
    }

    /// The running lanes may go straight to any instruction before this one.
    #[inline(always)]
    pub(super) fn horizon(&self) -> u32 {
        self.flow.earliest_ready.min(self.next_event)
    }

    /// Sends the running lanes to `target`, and says where to go on.
    #[inline(always)]
    pub(super) fn go(&mut self, target: Label) -> ControlFlow<Pause, Label> {
        if target.0 < self.horizon() {
            return Continue(target);
        }
        self.wait_at(target)
    }

    #[inline(always)]
    fn wait_at(&mut self, target: Label) -> ControlFlow<Pause, Label> {
        // Most often the lanes have caught up with the earliest that wait.
        if target.0 == self.flow.earliest_ready
            && target.0 < self.next_event
            && self.flow.seeded.is_none()
            && let Some((_, lanes)) = self.flow.ready.0.last()
        {
            self.mask.add(lanes);
            self.flow.ready.0.pop();
            self.flow.note_earliest();
            return Continue(target);
        }
        self.flow.ready.add(target, &self.mask);
        self.next_lanes()
    }

    #[inline(always)]
    pub(super) fn split(
        &mut self,
        condition: Register,
        [if_true, if_false]: [Label; 2],
    ) -> ControlFlow<Pause, Label> {
        let is_true_first = if_true <= if_false;
        let (first, second) = if is_true_first { (if_true, if_false) } else { (if_false, if_true) };
        let mut later = Mask::EMPTY;
        self.values.registers.move_lanes(condition, !is_true_first, &mut self.mask, &mut later);
        if self.mask.is_empty() {
            self.mask = later;
            return self.go(second);
        }
        if !later.is_empty() {
            self.flow.ready.add(second, &later);
            self.flow.note_earliest();
        }
        self.go(first)
    }

    /// Picks lanes to run when the running ones have ended or are waiting.
    #[inline(always)]
    pub(super) fn next_lanes(&mut self) -> ControlFlow<Pause, Label> {
        if self.flow.seeded.is_none()
            && let Some(&(label, ref lanes)) = self.flow.ready.0.last()
        {
            self.mask = *lanes;
            self.flow.ready.0.pop();
            return self.switch_to(label);
        }
        self.next_lanes_with_care()
    }

    #[inline(always)]
    fn switch_to(&mut self, label: Label) -> ControlFlow<Pause, Label> {
        self.flow.note_earliest();
        if label.0 >= self.next_event {
            self.pass_events(label);
        }
        Continue(label)
    }

    #[inline(never)]
    fn next_lanes_with_care(&mut self) -> ControlFlow<Pause, Label> {
        let flow = &mut self.flow;
        let mut sub_groups = flow.seeded.iter().flat_map(|seeded| &seeded.sub_groups);
        if let Some((label, lanes)) = sub_groups.find_map(|team| flow.ready.take_earliest_of(team))
        {
            self.mask = lanes;
            return self.switch_to(label);
        }
        flow.note_earliest();
        if !flow.spinners.is_empty() {
            return self.retry_spinners();
        }
        // The rest of the team will never come, which the barrier itself reports.
        let Some((label, lanes)) = flow.gathering.0.pop() else { return Break(Pause::Finished) };
        self.mask = lanes;
        Continue(label)
    }

    /// Lets the teams that are now complete go on at `next`.
    pub(super) fn gather(&mut self, team: Team, next: Label) -> ControlFlow<Pause, Label> {
        let teams = self.teams(team).map(Mask::from_range);
        let waiting = self.flow.gathering.add(next, &self.mask);
        self.mask = Mask::EMPTY;
        teams
            .filter(|team| waiting.intersection(team) == *team)
            .for_each(|team| self.mask.add(&team));
        waiting.remove(&self.mask);
        self.flow.gathering.drop_empty();
        if self.mask.is_empty() {
            return self.next_lanes();
        }
        if let Some(seeded) = &mut self.flow.seeded {
            seeded.random.shuffle(&mut seeded.sub_groups);
        }
        Continue(next)
    }

    /// Takes the back edge of a loop that may be waiting.
    pub(super) fn poll(&mut self, repeat: &Repeat) -> ControlFlow<Pause, Label> {
        let polling = self.flow.polling.entry(repeat.header).or_default();
        if polling.lanes != self.mask {
            *polling = Polling { lanes: self.mask, ..Polling::default() };
        }
        polling.iterations += u32::from(repeat.wait.polls);
        polling.idle_iterations += u32::from(repeat.wait.memoryless);
        if std::mem::replace(&mut polling.changes, self.changes) != self.changes {
            polling.idle_iterations = 0;
        }
        let is_stuck = polling.idle_iterations > IDLE_ITERATIONS;
        if !is_stuck && polling.iterations <= PATIENT_ITERATIONS {
            return self.go(repeat.target);
        }
        (polling.iterations, polling.idle_iterations) = (0, 0);
        let stuck_at = is_stuck.then_some(self.changes);
        self.flow.spinners.push(Spinner {
            target: repeat.target,
            site: repeat.site,
            lanes: self.mask,
            stuck_at,
        });
        // In lock-step, the other lanes must not overtake.
        if self.run.code.is_independent { self.next_lanes() } else { self.retry_spinners() }
    }

    fn retry_spinners(&mut self) -> ControlFlow<Pause, Label> {
        if self.flow.spinners.iter().all(|spinner| spinner.stuck_at == Some(self.changes)) {
            return Break(Pause::Stuck);
        }
        self.flow.rounds += 1;
        if self.flow.rounds.is_multiple_of(ROUNDS_PER_SLICE) {
            Break(Pause::Waiting)
        } else {
            self.wake_waiting_lanes()
        }
    }

    pub(super) fn wake_waiting_lanes(&mut self) -> ControlFlow<Pause, Label> {
        for Spinner { target, lanes, .. } in self.flow.spinners.drain(..) {
            self.flow.ready.add(target, &lanes);
        }
        self.next_lanes()
    }

    pub fn report_endless_wait(&mut self) {
        for Spinner { site, lanes, .. } in std::mem::take(&mut self.flow.spinners) {
            self.mask = lanes;
            self.fault_all(site, FaultKind::EndlessWait);
        }
    }
}
