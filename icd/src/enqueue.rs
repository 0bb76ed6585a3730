//! What all the `clEnqueue*` functions share: a queue, a wait list, and a place for the event.

use std::sync::Arc;

use opencl_sys::{CL_FALSE, cl_bool, cl_command_type, cl_uint};
use refcl::{Result, Status};
use refcl_driver::{Command, Context, Event, MemoryObject, Queue};

use crate::handle::Handle;
use crate::pointer::{In, Out};

/// Only C can make this or a [`WaitCount`], and an entry point gets one of each, so the two belong
/// together.
#[repr(transparent)]
pub struct WaitList(In<Handle<Event>>);

#[repr(transparent)]
pub struct WaitCount(cl_uint);

pub type EventOut = Out<Handle<Event>>;

/// A memory object that a command in `context` may use.
pub fn memory_in(context: &Context, handle: Handle<MemoryObject>) -> Result<Arc<MemoryObject>> {
    let memory = handle.held()?;
    context.check_same(&memory.context, "memory object")?;
    Ok(memory)
}

pub struct Submission {
    pub queue: Arc<Queue>,
    wait_list: Vec<Arc<Event>>,
    event: EventOut,
    blocking: bool,
}

impl Submission {
    pub fn new(
        queue: Handle<Queue>,
        count: WaitCount,
        list: WaitList,
        event: EventOut,
    ) -> Result<Self> {
        let queue = queue.get()?;
        // SAFETY: the count is this list's.
        let wait_list = unsafe { list.0.list_or_null(count.0, "event_wait_list") }
            .and_then(|handles| handles.into_iter().map(Handle::held).collect());
        Self::after(queue, wait_list.map_err(|it| Status::InvalidEventWaitList.because(it))?, event)
    }

    pub fn after(queue: Arc<Queue>, wait_list: Vec<Arc<Event>>, event: EventOut) -> Result<Self> {
        queue.check_is_on_host()?;
        wait_list.iter().try_for_each(|it| queue.context.check_same(&it.context, "event"))?;
        Ok(Self { queue, wait_list, event, blocking: false })
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { blocking: blocking != CL_FALSE, ..self }
    }

    pub fn context(&self) -> &Context {
        &self.queue.context
    }

    pub fn memory(&self, handle: Handle<MemoryObject>) -> Result<Arc<MemoryObject>> {
        memory_in(self.context(), handle)
    }

    pub fn submit(self, command_type: cl_command_type, command: Command) -> Result<()> {
        let blocking = self.blocking;
        self.submit_by(|queue, wait_list| {
            Ok(queue.enqueue(command_type, command, wait_list, blocking))
        })
    }

    /// `enqueue` is given the queue and the wait list.
    pub fn submit_by(
        self,
        enqueue: impl FnOnce(&Arc<Queue>, &[Arc<Event>]) -> Result<Arc<Event>>,
    ) -> Result<()> {
        let event = enqueue(&self.queue, &self.wait_list)?;
        if self.blocking {
            event.wait()?;
        }
        if !self.event.is_null() {
            self.event.write(Handle::retained(&event));
        }
        Ok(())
    }
}
