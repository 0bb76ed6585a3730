//! A thread that runs jobs in order. It starts with the first job, ends when it has been idle for
//! a while, starts anew in the child of a `fork`, and is never joined.
//!
//! Threads here wait with [`std::thread::park`], which leaves nothing behind that a forked child
//! could trip over.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use refcl::internal::on_large_stack;
use refcl_interp::DefaultFloatEnvironment;

use crate::exit;

const STACK_BYTES: usize = 16 << 20;
/// About what it costs to sleep and be woken.
const SPIN_TIME: Duration = Duration::from_micros(60);
const SKIPS_AFTER_FAILED_SPIN: u32 = 16;
const IDLE_TIME: Duration = Duration::from_secs(2);

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub(crate) struct Worker(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    /// Whether `state` has something for the thread, so that it can spin without the lock.
    has_news: AtomicBool,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    /// The thread that takes the jobs, and the process that it is in.
    server: Option<(Thread, u32)>,
    closed: bool,
}

impl Worker {
    /// `job` must not panic.
    pub fn submit(&self, job: impl FnOnce() + Send + 'static) {
        let process = std::process::id();
        let mut state = self.0.state.lock();
        exit::JOBS.fetch_add(1, Ordering::SeqCst);
        state.jobs.push_back(Box::new(job));
        self.0.has_news.store(true, Ordering::Release);
        if let Some((server, _)) = state.server.clone().filter(|&(_, home)| home == process) {
            drop(state);
            return server.unpark();
        }
        let shared = self.0.clone();
        let builder = thread::Builder::new().name("refcl queue".into()).stack_size(STACK_BYTES);
        let serve = move || {
            exit::IS_QUEUES_THREAD.set(true);
            shared.serve(IDLE_TIME);
        };
        match builder.spawn(serve) {
            Ok(spawned) => state.server = Some((spawned.thread().clone(), process)),
            // With no thread to be had, late is better than never.
            Err(_) => {
                state.server = Some((thread::current(), process));
                drop(state);
                let serve = || self.0.serve(Duration::ZERO);
                let served = on_large_stack(|| {
                    serve();
                    Ok(())
                });
                served.unwrap_or_else(|_| serve());
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.closed = true;
        self.0.has_news.store(true, Ordering::Release);
        state.server.iter().for_each(|(server, _)| server.unpark());
    }
}

impl Shared {
    fn serve(&self, idle_time: Duration) {
        let has_news = || self.has_news.load(Ordering::Acquire);
        loop {
            if !spin_until(has_news) {
                park_until(has_news, Some(idle_time));
            }
            let mut state = self.state.lock();
            let Some(job) = state.jobs.pop_front() else {
                state.server = None;
                return;
            };
            self.has_news.store(state.closed || !state.jobs.is_empty(), Ordering::Relaxed);
            drop(state);
            let _modes = DefaultFloatEnvironment::enter();
            job();
            exit::JOBS.fetch_sub(1, Ordering::SeqCst);
        }
    }
}

/// Whether the condition came true soon enough that sleeping would have been slower.
///
/// A spin that fails suggests that the other thread has no core of its own, so the next few are
/// skipped. Yielding would be worse: on a busy machine it gives up a whole time slice.
pub(crate) fn spin_until(condition: impl Fn() -> bool) -> bool {
    thread_local! {
        static SPINS_TO_SKIP: Cell<u32> = const { Cell::new(0) };
    }
    if condition() {
        return true;
    }
    if let Some(fewer) = SPINS_TO_SKIP.get().checked_sub(1) {
        SPINS_TO_SKIP.set(fewer);
        return false;
    }
    let start = Instant::now();
    while start.elapsed() < SPIN_TIME {
        if condition() {
            return true;
        }
        std::hint::spin_loop();
    }
    SPINS_TO_SKIP.set(SKIPS_AFTER_FAILED_SPIN);
    false
}

/// Whoever makes the condition true must unpark this thread.
pub(crate) fn park_until(condition: impl Fn() -> bool, limit: Option<Duration>) {
    let start = Instant::now();
    while !condition() {
        match limit.map(|limit| limit.checked_sub(start.elapsed())) {
            None => thread::park(),
            Some(Some(left)) => thread::park_timeout(left),
            Some(None) => return,
        }
    }
}
