//! Finds the programs that count on a command to run although nothing has flushed its queue. refcl
//! starts every command at once, but a driver may hold it back for ever.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use refcl_checks::{Finding, Kind};

use crate::{Event, Queue};

/// What a queue keeps for this check.
#[derive(Default)]
pub(crate) struct Flushes {
    /// The commands with lower numbers have been flushed.
    flushed: AtomicU64,
    /// For each other queue that holds back a command of this one, the first such pair of numbers.
    awaited: Mutex<Vec<Awaited>>,
}

struct Awaited {
    queue: Weak<Queue>,
    theirs: u64,
    ours: u64,
}

impl Awaited {
    fn unflushed_queue(&self) -> Option<Arc<Queue>> {
        self.queue.upgrade().filter(|queue| !queue.flushes.covers(self.theirs))
    }
}

impl Flushes {
    pub fn note_flush(&self, commands: u64) {
        self.flushed.fetch_max(commands, Relaxed);
    }

    pub fn covers(&self, number: u64) -> bool {
        number < self.flushed.load(Relaxed)
    }

    pub(super) fn note_wait_list(&self, event: &Event, wait_list: &[Arc<Event>]) {
        let mut awaited = self.awaited.lock();
        for (other, theirs) in
            wait_list.iter().filter_map(|it| Some((it.queue.as_ref()?, it.number)))
        {
            awaited.retain(|it| it.unflushed_queue().is_some());
            let queue = Arc::downgrade(other);
            if !std::ptr::eq(&other.flushes, self)
                && !awaited.iter().any(|it| it.queue.ptr_eq(&queue))
            {
                awaited.push(Awaited { queue, theirs, ours: event.number });
            }
        }
    }

    /// For when the host has waited for the commands up to this one.
    pub(super) fn after_wait(&self, number: u64) -> Option<Finding> {
        let needed = Vec::from_iter(self.awaited.lock().extract_if(.., |it| it.ours <= number));
        let unflushed = Vec::from_iter(needed.iter().filter_map(Awaited::unflushed_queue));
        unflushed.iter().for_each(|queue| queue.flush());
        let message =
            "the host waits for a command that waits for another queue, which was not flushed";
        (!unflushed.is_empty()).then(|| missing_flush(message))
    }
}

pub(super) fn missing_flush(message: &str) -> Finding {
    Finding::on_host(Kind::MissingFlush, None, message.into(), "call clFlush on that queue first")
}
