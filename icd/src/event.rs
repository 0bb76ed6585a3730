//! Events: waiting, user events, callbacks and profiling.

use std::sync::Arc;

use opencl_sys::*;
use refcl::{Result, ensure};
use refcl_driver::{Context, Event, Progress};

use crate::entry::{create, status};
use crate::handle::Handle;
use crate::pointer::{HostPointer, In, Out, objects, required};
use crate::query::{AnswerOut, Capacity, Query};

/// # Safety
/// `count` must be the length of the list.
pub unsafe fn events_of_one_context(
    count: cl_uint,
    list: In<Handle<Event>>,
) -> Result<Vec<Arc<Event>>> {
    // SAFETY: as the caller promises.
    let events = objects(unsafe { list.list(count, "event_list") }?)?;
    events.iter().try_for_each(|event| events[0].context.check_same(&event.context, "event"))?;
    Ok(events)
}

#[unsafe(no_mangle)]
pub extern "C" fn clWaitForEvents(count: cl_uint, events: In<Handle<Event>>) -> cl_int {
    // SAFETY: the count is this list's.
    status(|| Event::wait_for_all(&unsafe { events_of_one_context(count, events) }?))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateUserEvent(
    context: Handle<Context>,
    error_code: Out<cl_int>,
) -> Handle<Event> {
    create(error_code, || Ok(Event::user(context.get()?, CL_COMMAND_USER)))
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetUserEventStatus(event: Handle<Event>, progress: cl_int) -> cl_int {
    status(|| event.get()?.finish_user(Progress(progress)))
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetEventCallback(
    handle: Handle<Event>,
    trigger: cl_int,
    callback: Option<extern "C" fn(Handle<Event>, cl_int, HostPointer)>,
    user_data: HostPointer,
) -> cl_int {
    status(|| {
        let (event, callback) = (handle.get()?, required(callback)?);
        ensure!(
            [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].contains(&trigger),
            InvalidValue,
            "a callback is for CL_SUBMITTED, CL_RUNNING or CL_COMPLETE"
        );
        event.on_reaching(Progress(trigger), move |it| callback(handle, it.0, user_data));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainEvent(event: Handle<Event>) -> cl_int {
    status(|| event.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseEvent(event: Handle<Event>) -> cl_int {
    status(|| event.release())
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetEventInfo(
    handle: Handle<Event>,
    name: cl_event_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (event, query) = (handle.get()?, Query::new(capacity, value, size));
        match name {
            CL_EVENT_COMMAND_QUEUE => query.answer(&event.queue),
            CL_EVENT_CONTEXT => query.answer(&event.context),
            CL_EVENT_COMMAND_TYPE => query.answer(event.command_type),
            CL_EVENT_COMMAND_EXECUTION_STATUS => query.answer(event.poll().0),
            CL_EVENT_REFERENCE_COUNT => query.answer(handle.references()),
            _ => query.unknown(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetEventProfilingInfo(
    event: Handle<Event>,
    name: cl_profiling_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (times, query) = (event.get()?.timestamps()?, Query::new(capacity, value, size));
        match name {
            CL_PROFILING_COMMAND_QUEUED | CL_PROFILING_COMMAND_SUBMIT => query.answer(times.queued),
            CL_PROFILING_COMMAND_START => query.answer(times.started),
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => query.answer(times.ended),
            _ => query.unknown(name),
        }
    })
}
