//! Command buffers, of `cl_khr_command_buffer`: commands that are recorded once and run many times.
//!
//! Each run enqueues them as ordinary commands, so the checks and captures treat them as any others.
//! They lie between two more, and the host sees only the event of the second:
//!
//! ```text
//! wait list ─▶ opening ─▶ the steps, in the order that was recorded among them ─▶ closing
//! ```

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use refcl::{Error, Result, Status, ensure};

use crate::command::Action;
use crate::event::Dependency;
use crate::{
    Attachment, Block, Command, Dispatch, Event, HostChecks, KernelObject, Queue, RecordedLaunch,
    Sizes, Updatable,
};

/// Names a step to those that wait for it. The first is 1, so a variable of 0 is not taken for one.
pub type SyncPoint = u32;

pub struct CommandBuffer {
    /// Where it runs unless another is named. The steps are in order if this is.
    pub queue: Arc<Queue>,
    options: BufferOptions,
    recording: Mutex<Recording>,
    pub(crate) attachment: Attachment,
}

#[derive(Clone, Copy)]
pub struct BufferOptions {
    pub is_mutable: bool,
    /// Whether its runs need no order among them.
    pub allows_simultaneous_use: bool,
    /// Whether the host asserts that no update adds work-groups to a launch.
    pub never_grows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferState {
    Recording,
    /// It is finalized, but a launch still lacks an argument.
    Incomplete,
    Executable,
}

#[derive(Default)]
struct Recording {
    steps: Vec<Step>,
    is_finalized: bool,
    /// The index of the latest step that all later ones wait for.
    barrier: Option<usize>,
    /// The index of the latest step that waits for all earlier ones, and so stands for them.
    awaiting_all: usize,
    /// The closing of the latest run, if the checks are to hold the next run against it.
    last_run: Option<Arc<Event>>,
}

struct Step {
    work: Work,
    /// The indices of the steps that come before it.
    after: Vec<(usize, Dependency)>,
}

enum Work {
    Barrier,
    Copy { from: Block, to: Block },
    Fill { block: Block, pattern: Vec<u8> },
    Launch(Arc<RecordedLaunch>),
}

impl Work {
    fn command(&self, queue: &Queue) -> Result<Command> {
        match self {
            Self::Barrier => Ok(Command::NOTHING),
            Self::Copy { from, to } => Command::transfer(from.clone(), to.clone()),
            Self::Fill { block, pattern } => Command::fill(block.clone(), pattern.clone()),
            Self::Launch(launch) => launch.command(queue),
        }
    }
}

impl Recording {
    fn state(&self) -> BufferState {
        let is_incomplete =
            |step: &Step| matches!(&step.work, Work::Launch(it) if it.has_unset_arguments());
        match self.is_finalized {
            false => BufferState::Recording,
            true if self.steps.iter().any(is_incomplete) => BufferState::Incomplete,
            true => BufferState::Executable,
        }
    }

    fn check_is_open(&self) -> Result<()> {
        ensure!(!self.is_finalized, InvalidOperation, "the command buffer has been finalized");
        Ok(())
    }

    fn index_of(&self, point: SyncPoint) -> Result<usize> {
        (point as usize).checked_sub(1).filter(|&index| index < self.steps.len()).ok_or_else(|| {
            let cause = format!("{point} is no sync point of the command buffer");
            Status::InvalidSyncPointWaitListKhr.because(cause)
        })
    }
}

impl CommandBuffer {
    pub fn new(queue: Arc<Queue>, options: BufferOptions) -> Arc<Self> {
        Arc::new(Self {
            queue,
            options,
            recording: Mutex::default(),
            attachment: Attachment::new(),
        })
    }

    pub fn state(&self) -> BufferState {
        self.recording.lock().state()
    }

    pub fn check_is_recording(&self) -> Result<()> {
        self.recording.lock().check_is_open()
    }

    /// Records a copy, a fill or a barrier.
    pub fn record(&self, command: Command, wait_list: &[SyncPoint]) -> Result<SyncPoint> {
        let work = match command.0 {
            Action::Barrier => Work::Barrier,
            Action::Copy { from, to } => Work::Copy { from, to },
            Action::Fill { block, pattern } => Work::Fill { block, pattern },
            _ => return Err(Error::internal()),
        };
        self.add_step(work, wait_list)
    }

    /// Records a launch with the kernel's arguments as they are now.
    pub fn record_launch(
        self: &Arc<Self>,
        kernel: Arc<KernelObject>,
        sizes: Sizes,
        updatable: Updatable,
        never_grows: bool,
        wait_list: &[SyncPoint],
    ) -> Result<(SyncPoint, Arc<RecordedLaunch>)> {
        let updatable = if self.options.is_mutable { updatable } else { Updatable::empty() };
        let never_grows = never_grows || self.options.never_grows;
        let launch = RecordedLaunch::new(self, kernel, sizes, updatable, never_grows)?;
        Ok((self.add_step(Work::Launch(launch.clone()), wait_list)?, launch))
    }

    fn add_step(&self, work: Work, wait_list: &[SyncPoint]) -> Result<SyncPoint> {
        let mut recording = self.recording.lock();
        recording.check_is_open()?;
        let index = recording.steps.len();
        let point = SyncPoint::try_from(index + 1)
            .map_err(|_| Status::OutOfResources.because("the command buffer is full"))?;
        let awaited =
            wait_list.iter().map(|&it| Ok((recording.index_of(it)?, Dependency::WaitList)));
        let mut after = awaited.collect::<Result<Vec<_>>>()?;
        let is_barrier = matches!(work, Work::Barrier);
        if is_barrier && wait_list.is_empty() {
            after.extend((recording.awaiting_all..index).map(|it| (it, Dependency::QueueOrder)));
            recording.awaiting_all = index;
        } else {
            after.extend(recording.barrier.map(|it| (it, Dependency::QueueOrder)));
        }
        if is_barrier || self.queue.is_in_order() {
            recording.barrier = Some(index);
        }
        recording.steps.push(Step { work, after });
        Ok(point)
    }

    pub fn finalize(&self) -> Result<()> {
        let mut recording = self.recording.lock();
        recording.check_is_open()?;
        recording.is_finalized = true;
        Ok(())
    }

    /// Gives the event of the whole run, which fails if any step does.
    pub fn enqueue(
        &self,
        queue: &Arc<Queue>,
        command_type: u32,
        wait_list: &[Arc<Event>],
    ) -> Result<Arc<Event>> {
        queue.context.check_same(&self.queue.context, "command buffer")?;
        let is_same = Arc::ptr_eq(&queue.device, &self.queue.device);
        ensure!(is_same, InvalidDevice, "the command buffer was recorded for another device");
        let mut recording = self.recording.lock();
        ensure!(recording.is_finalized, InvalidOperation, "the command buffer is not finalized");
        let is_complete = recording.state() == BufferState::Executable;
        ensure!(is_complete, InvalidOperation, "a launch in the command buffer lacks an argument");

        let steps = recording.steps.iter().map(|step| step.work.command(queue));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        let opening = recording.last_run.take().map_or(Command::NOTHING, |last| {
            Command::note(move |opening| {
                let checks = HostChecks::of(opening.context.device());
                checks.inspect(|checks| checks.buffer_runs_again(opening, &last));
            })
        });
        let commands = [opening].into_iter().chain(steps).chain([Command::NOTHING]);
        let events = queue.admit_together(command_type, commands);
        let [opening, steps @ .., closing] = &events[..] else { return Err(Error::internal()) };

        opening.follow(wait_list);
        for (event, step) in steps.iter().zip(&recording.steps) {
            event.depend_on(opening, Dependency::WaitList);
            step.after.iter().for_each(|&(earlier, how)| event.depend_on(&steps[earlier], how));
            closing.depend_on(event, Dependency::WaitList);
        }
        closing.depend_on(opening, Dependency::WaitList);
        closing.opening.get_or_init(|| opening.clone());
        let is_checked = HostChecks::of(queue.context.device()).is_some();
        recording.last_run =
            (is_checked && !self.options.allows_simultaneous_use).then(|| closing.clone());
        drop(recording);
        events.iter().for_each(|event| event.start(false));
        Ok(closing.clone())
    }

    pub fn update(&self) -> Result<Update<'_>> {
        let recording = self.recording.lock();
        ensure!(recording.is_finalized, InvalidOperation, "the command buffer is not finalized");
        ensure!(
            self.options.is_mutable,
            InvalidOperation,
            "the command buffer was not made with CL_COMMAND_BUFFER_MUTABLE_KHR"
        );
        Ok(Update { buffer: self, drafts: BTreeMap::new(), _no_runs_meanwhile: recording })
    }
}

/// Changes to the launches of a buffer, of which all take effect or none.
pub struct Update<'a> {
    buffer: &'a CommandBuffer,
    /// By the address of the launch.
    drafts: BTreeMap<usize, (Arc<RecordedLaunch>, Dispatch)>,
    _no_runs_meanwhile: MutexGuard<'a, Recording>,
}

impl Update<'_> {
    /// What `launch` is to become, for the caller to change these `fields` of.
    pub fn draft(
        &mut self,
        launch: &Arc<RecordedLaunch>,
        fields: Updatable,
    ) -> Result<&mut Dispatch> {
        let is_own = std::ptr::eq(launch.buffer.as_ptr(), self.buffer);
        ensure!(is_own, InvalidMutableCommandKhr, "the command is in another command buffer");
        launch.check_may_change(fields)?;
        let entry = self.drafts.entry(Arc::as_ptr(launch).addr());
        Ok(&mut entry.or_insert_with(|| (launch.clone(), launch.draft())).1)
    }

    pub fn commit(self) -> Result<()> {
        let queue = &self.buffer.queue;
        self.drafts.values().try_for_each(|(launch, draft)| launch.check(draft, queue))?;
        self.drafts.into_values().for_each(|(launch, draft)| launch.replace(draft));
        Ok(())
    }
}
