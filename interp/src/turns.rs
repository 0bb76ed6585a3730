//! Lets batches through one at a time, in ascending order.
//!
//! A batch waits for its turn before its first operation whose result depends on order. Those operations
//! thus happen as they would on one thread. The lowest batch that has not passed can always go on, so the
//! turns cannot deadlock.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::{Condvar, Mutex};

/// A turn is often only microseconds away, which is less than it takes to sleep and wake.
const SPINS_BEFORE_SLEEP: u32 = 1 << 10;

#[derive(Default)]
pub struct Turns {
    current: AtomicU64,
    cancelled: AtomicBool,
    /// Turns that were given up before they came.
    skipped: Mutex<BTreeSet<u64>>,
    advanced: Condvar,
}

impl Turns {
    /// Returns at once if the turn has come or gone, or the launch was ended.
    pub fn wait_for(&self, turn: u64) {
        let is_due = || self.current.load(Acquire) >= turn || self.is_cancelled();
        for _ in 0..SPINS_BEFORE_SLEEP {
            if is_due() {
                return;
            }
            std::hint::spin_loop();
        }
        self.advanced.wait_while(&mut self.skipped.lock(), |_| !is_due());
    }

    /// Ends a turn, or gives it up in advance.
    pub fn pass(&self, turn: u64) {
        let mut skipped = self.skipped.lock();
        if turn != self.current.load(Relaxed) {
            skipped.insert(turn);
            return;
        }
        let mut next = turn + 1;
        while skipped.remove(&next) {
            next += 1;
        }
        self.current.store(next, Release);
        self.advanced.notify_all();
    }

    pub fn cancel(&self) {
        let _guard = self.skipped.lock();
        self.cancelled.store(true, Release);
        self.advanced.notify_all();
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Acquire)
    }
}
