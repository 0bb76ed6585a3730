//! Command queues. Each has a thread of its own, so none can hold up another. An out-of-order
//! queue runs its commands as they become ready.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use refcl::Result;
use refcl_checks::Past;

use crate::command::Action;
use crate::event::Dependency;
use crate::mistakes::{Flushes, Loan};
use crate::worker::Worker;
use crate::{Attachment, Command, Context, DeviceObject, Event, HostChecks, OnDevice};

bitflags::bitflags! {
    /// The bits are those of `cl_command_queue_properties`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct QueueProperties: u64 {
        const OUT_OF_ORDER = 1 << 0;
        const PROFILING = 1 << 1;
    }
}

pub struct Queue {
    pub context: Arc<Context>,
    pub device: Arc<DeviceObject>,
    /// The bits of its [`QueueProperties`].
    properties: AtomicU64,
    /// None for a queue of the host's.
    pub on_device: Option<OnDevice>,
    pub(crate) commands: Worker,
    pub(crate) callbacks: Worker,
    backlog: Mutex<Backlog>,
    pub(crate) flushes: Flushes,
    pub(crate) attachment: Attachment,
}

#[derive(Default)]
struct Backlog {
    /// The events that have not settled, by their numbers.
    pending: BTreeMap<u64, Arc<Event>>,
    next_number: u64,
    /// The number of the latest event that all later ones wait for.
    barrier: Option<u64>,
    /// The number of the latest event that waits for all earlier ones, and so stands for them.
    awaiting_all: u64,
    /// What comes before the events that have settled, and before the barriers among them.
    settled: Past,
    settled_barriers: Past,
}

impl Queue {
    pub fn new(
        context: Arc<Context>,
        device: Arc<DeviceObject>,
        properties: QueueProperties,
    ) -> Result<Arc<Self>> {
        context.check_has(&device)?;
        Ok(Self::assemble(context, device, properties, None))
    }

    pub(crate) fn assemble(
        context: Arc<Context>,
        device: Arc<DeviceObject>,
        properties: QueueProperties,
        on_device: Option<OnDevice>,
    ) -> Arc<Self> {
        let queue = Arc::new(Self {
            context,
            device,
            properties: properties.bits().into(),
            on_device,
            commands: Worker::default(),
            callbacks: Worker::default(),
            backlog: Mutex::default(),
            flushes: Flushes::default(),
            attachment: Attachment::new(),
        });
        let mut queues = queue.context.queues.lock();
        // Clearing out only when the list is full keeps the time linear.
        if queues.len() == queues.capacity() {
            queues.retain(|it| it.strong_count() > 0);
        }
        queues.push(Arc::downgrade(&queue));
        drop(queues);
        queue
    }

    /// `blocking` says that the caller is about to wait for the command.
    pub fn enqueue(
        self: &Arc<Self>,
        command_type: u32,
        command: Command,
        wait_list: &[Arc<Event>],
        blocking: bool,
    ) -> Arc<Event> {
        let suits_caller = command.suits_caller(blocking);
        let event = self.admit(command_type, command, wait_list, blocking);
        event.start(suits_caller);
        event
    }

    /// Gives a command its place in the queue. It stays blocked until [`Event::start`].
    pub(crate) fn admit(
        self: &Arc<Self>,
        command_type: u32,
        command: Command,
        wait_list: &[Arc<Event>],
        blocking: bool,
    ) -> Arc<Event> {
        let is_barrier = self.is_in_order() || matches!(command.0, Action::Barrier);
        let awaits_all =
            wait_list.is_empty() && matches!(command.0, Action::Marker | Action::Barrier);
        let checks = HostChecks::of(self.context.device());
        let loan = checks.map(|it| it.loan(&command, &self.context, blocking)).unwrap_or_default();

        let mut backlog = self.backlog.lock();
        let event = self.append(&mut backlog, command_type, command, loan, awaits_all);
        if is_barrier {
            backlog.barrier = Some(event.number);
        }
        drop(backlog);
        event.follow(wait_list);
        event
    }

    /// As [`Self::admit`], for commands that the queue is to treat as one: it puts them in no order
    /// among themselves, and no other command between them. The caller must make the last of them
    /// wait for all the rest.
    pub(crate) fn admit_together(
        self: &Arc<Self>,
        command_type: u32,
        commands: impl Iterator<Item = Command>,
    ) -> Vec<Arc<Event>> {
        let checks = HostChecks::of(self.context.device());
        let loan = |command: &Command| checks.map(|it| it.loan(command, &self.context, false));
        let commands = Vec::from_iter(commands.map(|it| (loan(&it).unwrap_or_default(), it)));
        let mut backlog = self.backlog.lock();
        let append = |(loan, it)| self.append(&mut backlog, command_type, it, loan, false);
        let events = Vec::from_iter(commands.into_iter().map(append));
        if let Some(last) = events.last().filter(|_| self.is_in_order()) {
            backlog.barrier = Some(last.number);
        }
        events
    }

    /// Adds an event that follows the latest barrier, or all earlier events if it `awaits_all`.
    fn append(
        self: &Arc<Self>,
        backlog: &mut Backlog,
        command_type: u32,
        command: Command,
        loan: Loan,
        awaits_all: bool,
    ) -> Arc<Event> {
        let number = backlog.next_number;
        let event = Event::of_command(self.clone(), number, command_type, command, loan);
        HostChecks::of(self.context.device()).inspect(|checks| checks.enqueued(&event));
        event.past.include(if awaits_all { &backlog.settled } else { &backlog.settled_barriers });
        if awaits_all && !self.is_in_order() {
            for (_, earlier) in backlog.pending.range(backlog.awaiting_all..) {
                event.depend_on(earlier, Dependency::QueueOrder);
            }
            backlog.awaiting_all = number;
        } else if let Some(barrier) = backlog.barrier.and_then(|it| backlog.pending.get(&it)) {
            event.depend_on(barrier, Dependency::QueueOrder);
        }
        backlog.pending.insert(number, event.clone());
        backlog.next_number += 1;
        event
    }

    pub fn properties(&self) -> QueueProperties {
        QueueProperties::from_bits_retain(self.properties.load(Relaxed))
    }

    /// Gives those that it had. Commands that are enqueued already keep them.
    pub fn change_properties(&self, changed: QueueProperties, enable: bool) -> QueueProperties {
        QueueProperties::from_bits_retain(match enable {
            true => self.properties.fetch_or(changed.bits(), Relaxed),
            false => self.properties.fetch_and(!changed.bits(), Relaxed),
        })
    }

    pub(crate) fn is_in_order(&self) -> bool {
        !self.properties().contains(QueueProperties::OUT_OF_ORDER)
    }

    /// Commands are submitted as they are enqueued, so only the checks care.
    pub fn flush(&self) {
        self.flushes.note_flush(self.backlog.lock().next_number);
    }

    /// Waits for every command that has been enqueued so far.
    pub fn finish(&self) {
        self.flush();
        let pending: Vec<_> = self.backlog.lock().pending.values().cloned().collect();
        // A command's failure is told by its event alone.
        let _ = Event::wait_for_all(&pending);
        HostChecks::of(self.context.device()).inspect(|checks| checks.waited_for(self, u64::MAX));
        self.tell_host_of_finished();
    }

    pub(crate) fn unfinished(&self) -> Vec<Arc<Event>> {
        self.backlog.lock().pending.values().filter(|it| !it.is_finished()).cloned().collect()
    }

    /// Puts whatever the host does next after the commands that have settled.
    pub(crate) fn tell_host_of_finished(&self) {
        self.context.order.host.include(&self.backlog.lock().settled);
        HostChecks::of(self.context.device()).inspect(|checks| checks.host_learns(&self.context));
    }

    pub(crate) fn forget(&self, event: &Event) {
        let mut backlog = self.backlog.lock();
        backlog.pending.remove(&event.number);
        backlog.settled.include(&event.past);
        if backlog.barrier == Some(event.number) {
            backlog.settled_barriers.include(&event.past);
        }
    }
}
