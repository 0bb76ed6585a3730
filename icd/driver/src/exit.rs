//! What becomes of the launches that are still waiting or running when the host program exits.
//!
//! Their faults count too, so the exit waits while the queues' threads have work, for a few seconds
//! at most. Whatever has not finished by then is reported as not judged.
//!
//! By now the program's stack has gone and its destructors have run. So during the wait a queue's
//! thread stops short of the program's memory and callbacks, and the wait ends at once if a command
//! is already at them. The threads go on only if the program turns out to need them, by asking after
//! an event from a still later destructor.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};
use std::{process, thread};

use parking_lot::Mutex;
use refcl_checks::Finding;

use refcl::Kernel;

const LONGEST_WAIT: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(1);

/// Each kernel with pending launches, and how many it has.
static PENDING: Mutex<BTreeMap<Key, (Kernel, u64)>> = Mutex::new(BTreeMap::new());
/// The jobs that the queues' threads have been given and not finished.
pub(crate) static JOBS: AtomicUsize = AtomicUsize::new(0);
/// How many queues' threads are stopped, and how many are at the program's memory or code.
static STOPPED: AtomicUsize = AtomicUsize::new(0);
static AT_HOST: AtomicUsize = AtomicUsize::new(0);
static IS_HOST_GONE: AtomicBool = AtomicBool::new(false);
static IS_WAIT_OVER: AtomicBool = AtomicBool::new(false);

thread_local! {
    pub(crate) static IS_QUEUES_THREAD: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// The one that enqueued the launches, since a forked child inherits them.
    process: u32,
    kernel: (usize, usize),
}

/// A launch from when it is enqueued until it has run, or failed to.
pub(crate) struct PendingLaunch(Key);

impl PendingLaunch {
    pub fn new(kernel: &Kernel) -> Self {
        let key = Key { process: process::id(), kernel: kernel.identity() };
        let mut pending = PENDING.lock();
        let (_, count) = pending.entry(key).or_insert_with(|| {
            kernel.device().settings().journal.iter().for_each(|it| it.begin(kernel.name()));
            (kernel.clone(), 0)
        });
        *count += 1;
        Self(key)
    }
}

impl Drop for PendingLaunch {
    fn drop(&mut self) {
        let mut pending = PENDING.lock();
        let Entry::Occupied(mut entry) = pending.entry(self.0) else { return };
        entry.get_mut().1 -= 1;
        if entry.get().1 == 0 {
            let (kernel, _) = entry.remove();
            let journal = kernel.device().settings().journal.iter();
            journal
                .filter(|_| self.0.process == process::id())
                .for_each(|it| it.end(kernel.name()));
            // The exit may go on now. Dropping the kernel may free a whole program.
            drop(pending);
        }
    }
}

/// Does something that needs the host program's memory or code, unless the program has gone.
pub(crate) fn at_host<T>(act: impl FnOnce() -> T) -> T {
    struct Leaving;
    impl Drop for Leaving {
        fn drop(&mut self) {
            AT_HOST.fetch_sub(1, SeqCst);
        }
    }
    if IS_HOST_GONE.load(SeqCst) && IS_QUEUES_THREAD.get() {
        STOPPED.fetch_add(1, SeqCst);
        while IS_HOST_GONE.load(SeqCst) {
            thread::sleep(PAUSE);
        }
        STOPPED.fetch_sub(1, SeqCst);
    }
    AT_HOST.fetch_add(1, SeqCst);
    let _leaving = Leaving;
    act()
}

/// For when the program asks after an event.
pub(crate) fn resume() {
    if IS_WAIT_OVER.load(SeqCst) {
        IS_HOST_GONE.store(false, SeqCst);
    }
}

/// To be called as the process exits. Gives whether no launch was waiting or running.
///
/// Unless it still `has_threads`, there is nothing to wait for, and any lock may be held for ever.
pub fn finish_launches(has_threads: bool) -> bool {
    let (process, start) = (process::id(), Instant::now());
    // In a forked child, the lock may be held by a thread that no longer exists.
    let pending = || PENDING.try_lock_for(100 * PAUSE);
    let any_left = || pending().is_some_and(|it| it.keys().any(|key| key.process == process));
    if !any_left() {
        return true;
    }
    if !has_threads {
        let left = pending().map(|it| it.clone()).unwrap_or_default();
        for (kernel, _) in left.values().filter(|it| it.0.device().settings().journal.is_none()) {
            let _ = write!(io::stderr(), "{}", Finding::unfinished(kernel.name()));
        }
        return false;
    }
    IS_HOST_GONE.store(true, SeqCst);
    let has_work = || JOBS.load(SeqCst) > STOPPED.load(SeqCst) && AT_HOST.load(SeqCst) == 0;
    while any_left() && has_work() && start.elapsed() < LONGEST_WAIT {
        thread::sleep(PAUSE);
    }
    let left = pending().map(|it| it.clone()).unwrap_or_default();
    for (_, (kernel, _)) in left.into_iter().filter(|(key, _)| key.process == process) {
        // The command finds them in the journal's counters, as it does those of a killed process.
        if kernel.device().settings().journal.is_none() {
            kernel.device().reporter().publish(vec![Finding::unfinished(kernel.name())]);
        }
    }
    IS_WAIT_OVER.store(true, SeqCst);
    false
}
