//! Events, which are the nodes of the graph of commands.
//!
//! An event counts the events that still block it. The last of those to finish hands it to its
//! queue's thread, so a chain of any length runs without recursion. Callbacks run on a second
//! thread of the queue with no lock held, and so may enqueue commands and wait for them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use refcl::{Error, Result, Status, ensure};
use refcl_checks::Past;

use crate::exit::{self, PendingLaunch};
use crate::footprint::Footprint;
use crate::mistakes::Loan;
use crate::worker::{park_until, spin_until};
use crate::{Attachment, Command, Context, HostChecks, Queue, QueueProperties};

/// Programs expect an event's callbacks to be done when a wait for it ends. Nothing promises that,
/// and a callback may itself need the waiting thread, so the wait for them is bounded.
const CALLBACK_GRACE: Duration = Duration::from_millis(100);

/// An execution status. It only ever falls, and a negative one is an error code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Progress(pub i32);

impl Progress {
    /// Only the checks hold a command back.
    const QUEUED: Self = Self(3);
    pub const SUBMITTED: Self = Self(2);
    pub const RUNNING: Self = Self(1);
    pub const COMPLETE: Self = Self(0);

    fn is_finished(self) -> bool {
        self <= Self::COMPLETE
    }

    fn is_failure(self) -> bool {
        self < Self::COMPLETE
    }
}

/// Nanoseconds on the clock that the device and the host share.
pub fn device_time() -> u64 {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    // Programs take zero for a time that was not recorded.
    EPOCH.elapsed().as_nanos() as u64 + 1
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Timestamps {
    pub queued: u64,
    pub started: u64,
    pub ended: u64,
}

pub struct Event {
    /// None for a user event.
    pub queue: Option<Arc<Queue>>,
    pub context: Arc<Context>,
    /// A `cl_command_type`.
    pub command_type: u32,
    /// Its position in its queue.
    pub(crate) number: u64,
    /// Whether its queue had profiling on when it was enqueued.
    is_profiled: bool,
    /// Written only with `state` locked.
    progress: AtomicI32,
    /// Whether it is finished and its callbacks have returned.
    settled: AtomicBool,
    /// The unfinished events that come before it, and one more until they have all been added.
    blockers: AtomicUsize,
    wait_list_failed: AtomicBool,
    /// Whether the host has asked for its status while its queue was not flushed.
    was_polled: AtomicBool,
    state: Mutex<State>,
    /// If it ends a run of a command buffer, the event that began the run.
    pub(crate) opening: OnceLock<Arc<Self>>,
    /// The commands that the program has made sure are finished when this one is.
    pub(crate) past: Past,
    pub(crate) footprint: Footprint,
    pub(crate) attachment: Attachment,
}

#[derive(Default)]
struct State {
    command: Option<Command>,
    pending: Option<PendingLaunch>,
    loan: Loan,
    dependents: Vec<(Arc<Event>, Dependency)>,
    callbacks: Vec<Callback>,
    waiters: Vec<Thread>,
    timestamps: Timestamps,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dependency {
    /// The later command fails if the earlier one does.
    WaitList,
    /// The later command runs whatever became of the earlier one.
    QueueOrder,
}

struct Callback {
    trigger: Progress,
    function: Box<dyn FnOnce(Progress) + Send>,
}

impl Callback {
    fn call(self, progress: Progress) {
        exit::at_host(|| {
            (self.function)(if progress.is_failure() { progress } else { self.trigger })
        });
    }
}

impl Event {
    pub fn user(context: Arc<Context>, command_type: u32) -> Arc<Self> {
        let mut event = Self::new(context, command_type);
        event.state.get_mut().loan = Loan::of_user_event(&event.context);
        Arc::new(event)
    }

    /// It stays blocked until [`Self::start`].
    pub(crate) fn of_command(
        queue: Arc<Queue>,
        number: u64,
        command_type: u32,
        command: Command,
        loan: Loan,
    ) -> Arc<Self> {
        let context = queue.context.clone();
        let is_profiled = queue.properties().contains(QueueProperties::PROFILING);
        let mut event =
            Self { queue: Some(queue), number, is_profiled, ..Self::new(context, command_type) };
        event.footprint = Footprint::of(&command);
        event.state.get_mut().pending = command.pending_launch();
        event.state.get_mut().command = Some(command);
        event.state.get_mut().loan = loan;
        event.state.get_mut().timestamps.queued = event.timestamp();
        Arc::new(event)
    }

    fn new(context: Arc<Context>, command_type: u32) -> Self {
        Self {
            queue: None,
            context,
            command_type,
            number: 0,
            is_profiled: false,
            progress: AtomicI32::new(Progress::SUBMITTED.0),
            settled: AtomicBool::new(false),
            blockers: AtomicUsize::new(1),
            wait_list_failed: AtomicBool::new(false),
            was_polled: AtomicBool::new(false),
            state: Mutex::default(),
            opening: OnceLock::new(),
            past: Past::default(),
            footprint: Footprint::default(),
            attachment: Attachment::new(),
        }
    }

    /// Its progress, for a host program that asks. With checks on, a command whose queue has not been
    /// flushed seems not to have started, and asking again is a finding.
    pub fn poll(&self) -> Progress {
        if let Some((checks, queue)) =
            HostChecks::of(self.context.device()).zip(self.queue.as_ref())
            && !queue.flushes.covers(self.number)
        {
            if !self.was_polled.swap(true, Ordering::Relaxed) {
                return Progress::QUEUED;
            }
            checks.polled_without_flush(queue);
        }
        self.learn(Past::include_by_polling)
    }

    /// Its progress, for the host program, whose later commands follow it if it is finished.
    fn observe(&self) -> Progress {
        self.learn(Past::include)
    }

    fn learn(&self, include: fn(&Past, &Past)) -> Progress {
        exit::resume();
        let progress = self.progress();
        if progress.is_finished() {
            include(&self.context.order.host, &self.past);
            HostChecks::of(self.context.device()).inspect(|it| it.host_learns(&self.context));
        }
        progress
    }

    pub(crate) fn loan(&self) -> Loan {
        self.state.lock().loan.clone()
    }

    fn progress(&self) -> Progress {
        Progress(self.progress.load(Ordering::Acquire))
    }

    pub fn timestamps(&self) -> Result<Timestamps> {
        ensure!(self.is_profiled, ProfilingInfoNotAvailable, "the event has no profiling queue");
        let is_complete = self.learn(Past::include_by_polling) == Progress::COMPLETE;
        ensure!(is_complete, ProfilingInfoNotAvailable, "the command is not complete");
        let first = self.opening.get().map_or(self, Arc::as_ref).state.lock().timestamps;
        Ok(Timestamps { ended: self.state.lock().timestamps.ended, ..first })
    }

    pub fn finish_user(self: &Arc<Self>, progress: Progress) -> Result<()> {
        ensure!(self.queue.is_none(), InvalidEvent, "the event is not a user event");
        ensure!(progress.is_finished(), InvalidValue, "the status must be CL_COMPLETE or negative");
        let is_first = self.blockers.swap(0, Ordering::AcqRel) != 0;
        ensure!(is_first, InvalidOperation, "the user event's status has been set already");
        self.past.include(&self.context.order.host);
        self.advance(progress);
        Ok(())
    }

    /// Calls `function` once the event has got as far as `trigger`, which may be at once.
    pub fn on_reaching(&self, trigger: Progress, function: impl FnOnce(Progress) + Send + 'static) {
        // The callback may come before a query, which must then not say that nothing has started.
        self.queue.iter().for_each(|queue| queue.flushes.note_flush(self.number + 1));
        let callback = Callback { trigger, function: Box::new(function) };
        let mut state = self.state.lock();
        if self.progress() > trigger {
            return state.callbacks.push(callback);
        }
        drop(state);
        callback.call(self.observe());
    }

    /// Returns when the event is finished, with an error if it failed.
    pub fn wait(self: &Arc<Self>) -> Result<()> {
        Self::wait_for_all(std::slice::from_ref(self))
    }

    /// A failure is told only once all of them are finished.
    pub fn wait_for_all(events: &[Arc<Self>]) -> Result<()> {
        exit::resume();
        let queues = || events.iter().filter_map(|it| Some((it.queue.as_ref()?, it)));
        let checked =
            || queues().filter_map(|it| Some((HostChecks::of(it.0.context.device())?, it)));
        checked().for_each(|(_, (queue, _))| queue.flush());
        // The latest is likely the last to finish, so this thread sleeps only once.
        for event in events.iter().rev().filter(|event| !spin_until(|| event.is_settled())) {
            event.state.lock().waiters.push(thread::current());
            park_until(|| event.progress().is_finished(), None);
        }
        for event in events {
            park_until(|| event.is_settled(), Some(CALLBACK_GRACE));
            // A callback that is stuck holds up all the later ones.
            if !event.is_settled() {
                break;
            }
        }
        checked().for_each(|(checks, (queue, event))| checks.waited_for(queue, event.number));
        events.iter().map(|event| event.outcome()).fold(Ok(()), Result::and)
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.progress().is_finished()
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.progress().is_failure()
    }

    fn is_settled(&self) -> bool {
        self.settled.load(Ordering::Acquire)
    }

    fn outcome(&self) -> Result<()> {
        let progress = self.observe();
        ensure!(
            !progress.is_failure(),
            ExecStatusErrorForEventsInWaitList,
            "the event that was waited for failed with the status {}",
            progress.0
        );
        Ok(())
    }

    /// Makes it wait for these, and fail if one of them does.
    pub(crate) fn follow(self: &Arc<Self>, wait_list: &[Arc<Self>]) {
        HostChecks::of(self.context.device()).inspect(|checks| checks.waits_for(self, wait_list));
        wait_list.iter().for_each(|earlier| self.depend_on(earlier, Dependency::WaitList));
    }

    /// Keeps it blocked until one more call of [`Self::start`].
    pub(crate) fn hold(&self) {
        self.blockers.fetch_add(1, Ordering::Relaxed);
    }

    /// Undoes a [`Self::hold`] for something that will never come, so that the command fails.
    pub(crate) fn give_up(self: &Arc<Self>, cause: &str) {
        let error = Status::ExecStatusErrorForEventsInWaitList.because(cause);
        exit::at_host(|| self.context.host.notify(&error));
        self.unblock(Dependency::WaitList, Progress(error.status.code()));
    }

    pub(crate) fn depend_on(self: &Arc<Self>, earlier: &Self, dependency: Dependency) {
        self.blockers.fetch_add(1, Ordering::Relaxed);
        let mut state = earlier.state.lock();
        match earlier.progress() {
            progress if progress.is_finished() => {
                self.past.include(&earlier.past);
                self.unblock(dependency, progress);
            }
            _ => state.dependents.push((self.clone(), dependency)),
        }
    }

    /// Lets the command run once its dependencies are finished. If they are, `here` says whether
    /// it runs on this thread.
    pub(crate) fn start(self: &Arc<Self>, here: bool) {
        if here && self.blockers.load(Ordering::Acquire) == 1 {
            self.run();
        } else {
            self.unblock(Dependency::QueueOrder, Progress::COMPLETE);
        }
    }

    fn unblock(self: &Arc<Self>, dependency: Dependency, earlier: Progress) {
        if dependency == Dependency::WaitList && earlier.is_failure() {
            self.wait_list_failed.store(true, Ordering::Relaxed);
        }
        if self.blockers.fetch_sub(1, Ordering::AcqRel) == 1
            && let Some(queue) = &self.queue
        {
            let event = self.clone();
            queue.commands.submit(move || event.run());
        }
    }

    fn run(self: &Arc<Self>) {
        let pending = self.state.lock().pending.take();
        let command = self.state.lock().command.take().expect("a command runs once");
        let is_cancelled = self.wait_list_failed.load(Ordering::Relaxed);
        match HostChecks::of(self.context.device()) {
            Some(checks) if is_cancelled => checks.cancelled(&command, &self.past, &self.context),
            Some(checks) => checks.command_starts(&command, self),
            None => {}
        }
        if is_cancelled {
            drop((pending, command));
            return self.advance(Progress(Status::ExecStatusErrorForEventsInWaitList.code()));
        }
        self.advance(Progress::RUNNING);
        let result = catch_unwind(AssertUnwindSafe(|| command.run(self, pending)));
        match result.unwrap_or_else(|_| Err(Error::internal())) {
            Ok(()) => self.advance(Progress::COMPLETE),
            Err(error) => {
                exit::at_host(|| self.context.host.notify(&error));
                self.advance(Progress(error.status.code()));
            }
        }
    }

    fn advance(self: &Arc<Self>, progress: Progress) {
        let (now, is_finished) = (self.timestamp(), progress.is_finished());
        let mut state = self.state.lock();
        self.progress.store(progress.0, Ordering::Release);
        let due: Vec<_> = state.callbacks.extract_if(.., |it| progress <= it.trigger).collect();
        let mut dependents = Vec::new();
        if is_finished {
            state.timestamps.ended = now;
            state.loan = Loan::default();
            dependents = std::mem::take(&mut state.dependents);
            if !due.is_empty() {
                state.waiters.iter().for_each(Thread::unpark);
            }
        } else {
            state.timestamps.started = now;
        }
        drop(state);

        for (dependent, dependency) in dependents {
            dependent.past.include(&self.past);
            dependent.unblock(dependency, progress);
        }
        let (event, has_callbacks) = (self.clone(), !due.is_empty());
        let call_back = move || {
            for callback in due {
                if is_finished {
                    event.observe();
                }
                callback.call(progress);
            }
            if is_finished {
                event.settle();
            }
        };
        match &self.queue {
            Some(queue) if has_callbacks => queue.callbacks.submit(call_back),
            _ => call_back(),
        }
    }

    fn settle(&self) {
        self.queue.iter().for_each(|queue| queue.forget(self));
        self.settled.store(true, Ordering::Release);
        self.state.lock().waiters.drain(..).for_each(|waiter| waiter.unpark());
    }

    fn timestamp(&self) -> u64 {
        if self.is_profiled { device_time() } else { 0 }
    }
}
