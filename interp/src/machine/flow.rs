//! Chooses which lanes run next.
//!
//! Lanes that part at a branch wait at the start of their blocks, and the earliest block runs
//! first, so they meet again as soon as they can. Independent lanes may also be held at a barrier
//! until their team is complete. [`super::waiting`] sets aside the lanes that loop for long.

use std::hash::{Hash, Hasher};
use std::ops::ControlFlow::{self, Break, Continue};

use refcl_builtins::collective::Team;
use refcl_simd::{Mask, Register};

use super::waiting::Spinner;
use super::{Machine, Pause};
use crate::bytecode::Label;
use crate::run::{random_stream, shuffle};

/// Lanes that wait at one instruction.
struct Entry {
    label: Label,
    lanes: Box<Mask>,
    /// How often other lanes have been set aside since the first of these came.
    age: u32,
}

#[derive(Default)]
pub struct Queue {
    /// The earliest instruction comes last.
    entries: Vec<Entry>,
    /// Entries whose lanes have left. Assigning to an old mask is quicker than making a new one.
    spare: Vec<Entry>,
}

impl Queue {
    #[inline(always)]
    pub fn add(&mut self, label: Label, lanes: &Mask) -> &mut Mask {
        let index = match self.entries.iter().rposition(|entry| entry.label >= label) {
            Some(index) if self.entries[index].label == label => {
                self.entries[index].lanes.add(lanes);
                index
            }
            later => {
                let index = later.map_or(0, |later| later + 1);
                let mut mask = self.spare.pop().map_or_else(Box::default, |entry| entry.lanes);
                mask.assign(lanes);
                self.entries.insert(index, Entry { label, lanes: mask, age: 0 });
                index
            }
        };
        &mut self.entries[index].lanes
    }

    /// Removes the lanes that wait at the earliest instruction, hands them to `receive`, and says
    /// where they waited.
    #[inline(always)]
    fn take_earliest(&mut self, receive: impl FnOnce(&Mask)) -> Option<Label> {
        let entry = self.entries.pop()?;
        let label = entry.label;
        receive(&entry.lanes);
        self.spare.push(entry);
        Some(label)
    }

    pub fn lanes(&self) -> Mask {
        self.entries.iter().flat_map(|entry| entry.lanes.lanes()).collect()
    }

    /// Adds one to every age, and gives the lanes that are then older than `limit`.
    pub fn grow_older(&mut self, limit: u32) -> Mask {
        let mut older = Mask::EMPTY;
        for entry in &mut self.entries {
            entry.age = entry.age.saturating_add(1);
            if entry.age > limit {
                older.add(&entry.lanes);
            }
        }
        older
    }

    /// Takes the members of `team` that wait at the earliest instruction.
    fn take_earliest_of(&mut self, team: &Mask) -> Option<(Label, Mask)> {
        let entry = self.entries.iter_mut().rfind(|it| !it.lanes.intersection(team).is_empty())?;
        let taken = (entry.label, entry.lanes.intersection(team));
        entry.lanes.remove(team);
        self.drop_empty();
        Some(taken)
    }

    fn drop_empty(&mut self) {
        self.spare.extend(self.entries.extract_if(.., |entry| entry.lanes.is_empty()));
    }
}

impl Hash for Queue {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_usize(self.entries.len());
        self.entries.iter().for_each(|entry| (entry.label, &entry.lanes).hash(hasher));
    }
}

/// Where the lanes are that are not running.
#[derive(Default)]
pub struct Flow {
    pub ready: Queue,
    earliest_ready: u32,
    /// Those that are held until their team is complete.
    pub gathering: Queue,
    pub spinners: Vec<Spinner>,
    seeded: Option<Seeded>,
    /// Room for the lanes that take the later way at a branch.
    parting: Mask,
}

/// Under a seed, one sub-group runs until it must wait, and then another.
struct Seeded {
    random: fastrand::Rng,
    sub_groups: Vec<Mask>,
}

impl Flow {
    pub fn ready_masks(&mut self) -> impl Iterator<Item = &mut Mask> {
        self.ready.entries.iter_mut().map(|entry| &mut *entry.lanes)
    }

    /// Moves some of the lanes that are ready to a flow of their own.
    pub fn split_off(&mut self, leaving: &Mask) -> Self {
        let mut other = Self::default();
        while let Some((label, lanes)) = self.ready.take_earliest_of(leaving) {
            other.ready.add(label, &lanes);
        }
        other
    }

    #[inline(always)]
    fn note_earliest(&mut self) {
        let earliest = self.ready.entries.last().map_or(u32::MAX, |entry| entry.label.0);
        self.earliest_ready = if self.seeded.is_some() { 0 } else { earliest };
    }
}

impl Machine<'_> {
    pub(super) fn restart_flow(&mut self) {
        if let Some(seed) = self.run.launch.settings.seed {
            let mut random = random_stream(seed, self.shape.first_group);
            let mut sub_groups: Vec<Mask> =
                self.teams(Team::SubGroup).map(Mask::from_range).collect();
            shuffle(&mut random, &mut sub_groups);
            self.flow.seeded = Some(Seeded { random, sub_groups });
        }
        self.flow.note_earliest();
    }

    /// The lanes in the order that the seed picks, if there is a seed.
    pub(super) fn shuffled(&mut self, mask: &Mask) -> Option<Vec<usize>> {
        let seeded = self.flow.seeded.as_mut()?;
        let mut lanes: Vec<usize> = mask.lanes().collect();
        shuffle(&mut seeded.random, &mut lanes);
        Some(lanes)
    }

    /// The running lanes may go straight to any instruction before this one.
    #[inline(always)]
    pub(super) fn next_stop(&self) -> u32 {
        self.flow.earliest_ready.min(self.next_event)
    }

    /// Sends the running lanes to `target`, and says where to go on.
    #[inline(always)]
    pub(super) fn go(&mut self, target: Label) -> ControlFlow<Pause, Label> {
        if target.0 < self.next_stop() {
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
            && self
                .flow
                .ready
                .take_earliest(
                    #[inline(always)]
                    |lanes| self.mask.add(lanes),
                )
                .is_some()
        {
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
        let later = &mut self.flow.parting;
        self.values.registers.move_lanes(condition, !is_true_first, &mut self.mask, later);
        if self.mask.is_empty() {
            self.mask.assign(later);
            return self.go(second);
        }
        if !later.is_empty() {
            self.flow.ready.add(second, later);
            self.flow.note_earliest();
        }
        self.go(first)
    }

    /// Picks lanes to run when the running ones have ended or are waiting.
    #[inline(always)]
    pub(super) fn next_lanes(&mut self) -> ControlFlow<Pause, Label> {
        if self.flow.seeded.is_none()
            && let Some(label) = self.flow.ready.take_earliest(
                #[inline(always)]
                |lanes| self.mask.assign(lanes),
            )
        {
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
        if self.run.code.has_loops
            && let Some(next) = self.turn_to_lanes_set_aside()
        {
            return next;
        }
        // The rest of the team will never come, which the barrier itself reports.
        let label = self.flow.gathering.take_earliest(|lanes| self.mask.assign(lanes));
        label.map_or(Break(Pause::Finished), Continue)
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
            shuffle(&mut seeded.random, &mut seeded.sub_groups);
        }
        Continue(next)
    }
}
