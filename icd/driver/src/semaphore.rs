//! Binary semaphores, of `cl_khr_semaphore`.
//!
//! The first wait to be enqueued takes the first signal to be enqueued, the second takes the
//! second, and so on. A wait then depends on its signal as if that were in its wait list, so the
//! queues and the check of the order need no rule of their own. A wait that comes before its signal
//! is held until the signal is enqueued.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use parking_lot::Mutex;
use refcl::{Result, Status, ensure};

use crate::{Attachment, Command, Context, DeviceObject, Event, HostChecks, Queue};

pub struct Semaphore {
    pub context: Arc<Context>,
    pub device: Arc<DeviceObject>,
    /// The signals that have run, less the waits that have.
    level: Arc<AtomicI64>,
    unpaired: Mutex<Unpaired>,
    pub(crate) attachment: Attachment,
}

/// The oldest first. One of the two is empty, and a correct program has at most one in the other.
#[derive(Default)]
struct Unpaired {
    signals: VecDeque<Arc<Event>>,
    waits: VecDeque<Arc<Event>>,
}

impl Semaphore {
    /// `device` may be left out if the context has only one.
    pub fn new(context: Arc<Context>, device: Option<Arc<DeviceObject>>) -> Result<Arc<Self>> {
        let only_device = || (context.devices.len() == 1).then(|| context.devices[0].clone());
        let device = device.or_else(only_device).ok_or_else(|| {
            Status::InvalidProperty.because("the context has several devices, so one must be named")
        })?;
        context.check_has(&device)?;
        let (level, unpaired, attachment) = Default::default();
        Ok(Arc::new(Self { context, device, level, unpaired, attachment }))
    }

    pub fn is_signalled(&self) -> bool {
        self.level.load(Relaxed) > 0
    }

    fn add_signal(&self, signal: &Arc<Event>) {
        let mut unpaired = self.unpaired.lock();
        if let Some(wait) = unpaired.waits.pop_front() {
            drop(unpaired);
            let queues = wait.queue.as_ref().zip(signal.queue.as_ref());
            if queues.is_some_and(|(one, other)| Arc::ptr_eq(one, other) && one.is_in_order())
                && wait.number < signal.number
            {
                let cause = "a wait can never end, as its signal is behind it in an in-order queue";
                return self.fail(&wait, cause);
            }
            wait.follow(std::slice::from_ref(signal));
            return wait.start(false);
        }
        unpaired.signals.push_back(signal.clone());
        if unpaired.signals.len() > 1 {
            self.checks().inspect(|checks| checks.semaphore_repeats("signals of", "wait"));
        }
    }

    fn add_wait(&self, wait: &Arc<Event>) {
        let mut unpaired = self.unpaired.lock();
        if let Some(signal) = unpaired.signals.pop_front() {
            drop(unpaired);
            return wait.follow(&[signal]);
        }
        wait.hold();
        unpaired.waits.push_back(wait.clone());
        if unpaired.waits.len() > 1 {
            self.checks().inspect(|checks| checks.semaphore_repeats("waits for", "signal"));
        }
    }

    fn fail(&self, wait: &Arc<Event>, cause: &str) {
        self.checks().inspect(|checks| checks.endless_semaphore_wait(cause));
        wait.give_up(cause);
    }

    fn checks(&self) -> Option<HostChecks<'_>> {
        HostChecks::of(self.context.device())
    }
}

/// Nothing can signal it any more, so its waits fail rather than hold up their queues for ever.
impl Drop for Semaphore {
    fn drop(&mut self) {
        for wait in std::mem::take(&mut self.unpaired.get_mut().waits) {
            self.fail(&wait, "a wait can never end, as its semaphore has been released");
        }
    }
}

impl Queue {
    pub fn enqueue_signal(
        self: &Arc<Self>,
        command_type: u32,
        semaphores: &[Arc<Semaphore>],
        wait_list: &[Arc<Event>],
    ) -> Result<Arc<Event>> {
        let signal = self.admit_on(semaphores, 1, command_type, wait_list)?;
        semaphores.iter().for_each(|semaphore| semaphore.add_signal(&signal));
        signal.start(true);
        Ok(signal)
    }

    pub fn enqueue_wait(
        self: &Arc<Self>,
        command_type: u32,
        semaphores: &[Arc<Semaphore>],
        wait_list: &[Arc<Event>],
    ) -> Result<Arc<Event>> {
        let wait = self.admit_on(semaphores, -1, command_type, wait_list)?;
        semaphores.iter().for_each(|semaphore| semaphore.add_wait(&wait));
        wait.start(false);
        Ok(wait)
    }

    /// Admits a command that adds `change` to the level of each semaphore.
    fn admit_on(
        self: &Arc<Self>,
        semaphores: &[Arc<Semaphore>],
        change: i64,
        command_type: u32,
        wait_list: &[Arc<Event>],
    ) -> Result<Arc<Event>> {
        for semaphore in semaphores {
            let is_own = self.device.is_part_of(&semaphore.device);
            ensure!(is_own, InvalidCommandQueue, "the semaphore is for another device");
            self.context.check_same(&semaphore.context, "semaphore")?;
        }
        ensure!(
            !wait_list.iter().any(|event| event.has_failed()),
            ExecStatusErrorForEventsInWaitList,
            "an event in the wait list has failed"
        );
        let levels = Vec::from_iter(semaphores.iter().map(|it| it.level.clone()));
        let command =
            Command::note(move |_| levels.iter().for_each(|it| _ = it.fetch_add(change, Relaxed)));
        Ok(self.admit(command_type, command, wait_list, false))
    }
}
