//! Holds the batches that may be waiting for others, and runs them in rounds.
//!
//! The holder of the turn runs them, each for a counted number of iterations, so their order is as
//! repeatable as that of the turns. A batch says that it is stuck when its state has come round
//! again. That only holds while no one changes memory, so every change makes all of them prove it
//! afresh. A wait is endless when all are stuck and no one else is left to make a change.

use std::sync::atomic::Ordering::Acquire;
use std::time::{Duration, Instant};

use crate::View;
use crate::machine::{Machine, Pause};
use crate::run::Run;

const MOST_BATCHES: usize = 1024;
const MOST_BYTES: usize = 1 << 30;
/// How long stuck batches wait for the host program, if it has no right to write the memory that it
/// shares with the launch. If it has, they wait for as long as it takes.
const PATIENCE_WITH_HOST: Duration = Duration::from_secs(60);
const PAUSE_FOR_OTHERS: Duration = Duration::from_micros(100);

/// No more batches start while this many are parked.
pub fn capacity(run: &Run) -> usize {
    (MOST_BYTES / run.batch_bytes().max(1)).clamp(2, MOST_BATCHES)
}

struct Entry<'a> {
    machine: Box<Machine<'a>>,
    is_stuck: bool,
}

pub struct Parked<'a> {
    run: &'a Run<'a>,
    entries: Vec<Entry<'a>>,
    turns_since_round: usize,
}

impl<'a> Parked<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        Self { run, entries: Vec::new(), turns_since_round: 0 }
    }

    /// Called at the end of a turn, with its batch if that has not finished.
    pub fn serve(&mut self, waiting: Option<Box<Machine<'a>>>) {
        // With the earliest groups first, a chain of waits ends in one round, however it was shuffled.
        if let Some(machine) = waiting {
            let place = self
                .entries
                .partition_point(|it| it.machine.shape.first_group < machine.shape.first_group);
            self.entries.insert(place, Entry { machine, is_stuck: false });
        }
        self.turns_since_round += 1;
        // The more there are, the rarer the rounds, so each turn pays for two batches at most.
        if 2 * self.turns_since_round >= self.entries.len() {
            self.turns_since_round = 0;
            self.expect_changes();
            self.round();
        }
        self.run_until_fewer_than(capacity(self.run));
    }

    /// Called when every batch has started.
    pub fn finish(mut self) {
        self.run_until_fewer_than(1);
    }

    fn expect_changes(&mut self) {
        for entry in &mut self.entries {
            entry.is_stuck = false;
            entry.machine.forget_past_states();
        }
    }

    fn round(&mut self) {
        let mut changed_memory = false;
        self.entries.retain_mut(|entry| {
            if entry.is_stuck {
                return true;
            }
            let changes = entry.machine.changes;
            let pause = entry.machine.resume();
            changed_memory |= entry.machine.changes != changes;
            entry.is_stuck = pause == Pause::Stuck;
            pause.is_wait()
        });
        if changed_memory {
            self.expect_changes();
        }
    }

    fn run_until_fewer_than(&mut self, limit: usize) {
        let run = self.run;
        let is_crowded = |this: &Self| this.entries.len() >= limit && !run.is_aborted();
        let mut stuck_since = None;
        while is_crowded(self) {
            let others_are_running = run.running_past_turn.load(Acquire) > 0;
            let changes = self.changes();
            self.expect_changes();
            while is_crowded(self) && !self.entries.iter().all(|entry| entry.is_stuck) {
                self.round();
            }
            if !is_crowded(self) {
                return;
            }
            if others_are_running || self.changes() != changes {
                stuck_since = None;
            }
            // Only a host that shares memory needs a clock, and WebAssembly has neither.
            let mut waited = || stuck_since.get_or_insert_with(Instant::now).elapsed();
            let host_may_write = |view: &View| {
                view.is_fine_grained()
                    || view.is_shared_with_host() && waited() < PATIENCE_WITH_HOST
            };
            let mut views = run.launch.allocations.iter().filter_map(|(_, it)| it.view.as_ref());
            if others_are_running || views.any(host_may_write) {
                std::thread::sleep(PAUSE_FOR_OTHERS);
            } else {
                self.entries.iter_mut().for_each(|entry| entry.machine.report_endless_wait());
                run.abort();
            }
        }
    }

    fn changes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.machine.changes).sum()
    }
}
