//! Holds the batches that may be waiting for others, and runs them in rounds.
//!
//! Only the holder of the turn runs them, and each runs for a counted number of iterations, so
//! their order is as repeatable as that of the turns.

use std::time::{Duration, Instant};

use super::Run;
use crate::machine::{Machine, Pause};

/// No more batches start while this many, or this many bytes of them, are parked.
const MOST_BATCHES: usize = 1024;
const MOST_BYTES: usize = 1 << 30;
/// How long stuck batches wait for the host program, if it shares memory with the launch.
const PATIENCE_WITH_HOST: Duration = Duration::from_secs(60);
const PAUSE_FOR_HOST: Duration = Duration::from_micros(100);

struct Entry<'a> {
    machine: Box<Machine<'a>>,
    /// Whether it is known to be stuck on memory as it is now.
    is_stuck: bool,
}

pub struct Parked<'a> {
    run: &'a Run<'a>,
    entries: Vec<Entry<'a>>,
}

impl<'a> Parked<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        Self { run, entries: Vec::new() }
    }

    /// Called at the end of a turn, with its batch if that has not finished.
    pub fn serve(&mut self, waiting: Option<(Box<Machine<'a>>, Pause)>) {
        if waiting.as_ref().is_none_or(|(machine, _)| machine.changes > 0) {
            self.unstick();
        }
        self.entries.extend(
            waiting.map(|(machine, pause)| Entry { machine, is_stuck: pause == Pause::Stuck }),
        );
        self.round();
        let Run { launch, map, plan, code, .. } = self.run;
        let bytes = super::batch_bytes(launch, map, plan, code);
        self.run_until_fewer_than((MOST_BYTES / bytes.max(1)).clamp(2, MOST_BATCHES));
    }

    /// Called when every batch has started.
    pub fn finish(mut self) {
        self.run_until_fewer_than(1);
    }

    fn unstick(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.is_stuck = false);
    }

    fn round(&mut self) {
        let mut changed_memory = false;
        self.entries.retain_mut(|entry| {
            if entry.is_stuck && !changed_memory {
                return true;
            }
            let changes = entry.machine.changes;
            let pause = entry.machine.resume();
            changed_memory |= entry.machine.changes != changes;
            entry.is_stuck = pause == Pause::Stuck;
            matches!(pause, Pause::Waiting | Pause::Stuck)
        });
        if changed_memory {
            self.unstick();
        }
    }

    fn run_until_fewer_than(&mut self, limit: usize) {
        let mut views = self.run.launch.allocations.values().filter_map(|each| each.view.as_ref());
        let host_may_help =
            self.entries.len() >= limit && views.any(|view| view.is_shared_with_host());
        let mut stuck_since = None;
        while self.entries.len() >= limit && !self.run.is_aborted() {
            // The host, or a batch that took no turn, may have changed memory.
            self.unstick();
            self.round();
            if self.entries.len() < limit || !self.entries.iter().all(|entry| entry.is_stuck) {
                stuck_since = None;
            } else if host_may_help
                && stuck_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE_WITH_HOST
            {
                std::thread::sleep(PAUSE_FOR_HOST);
            } else {
                self.entries.iter_mut().for_each(|entry| entry.machine.report_endless_wait());
                self.run.abort();
            }
        }
    }
}
