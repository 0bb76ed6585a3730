//! `cl_khr_command_buffer`: making a command buffer, running it and asking about it. The functions
//! that fill it are in `recording.rs`.

use opencl_sys::*;
use refcl::{Result, Status, ensure};
use refcl_driver::{BufferOptions, BufferState, Capability, CommandBuffer, Queue};

use crate::enqueue::{EventOut, Submission, WaitCount, WaitList};
use crate::entry::{create, status};
use crate::handle::{Handle, properties_of, with_properties};
use crate::mutable_dispatch::asserts_no_growth;
use crate::platform::{has_extension, names_of};
use crate::pointer::{In, Out};
use crate::properties::{Properties, PropertyList};
use crate::query::{AnswerOut, Capacity, Query};

const FLAGS: cl_uint = CL_COMMAND_BUFFER_FLAGS_KHR as cl_uint;
/// `CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR`, for which `opencl_sys` has a wrong number.
const ASSERTS: cl_uint = 0x12B7;

/// Several queues would need `cl_khr_command_buffer_multi_device`.
fn only_queue(count: cl_uint, queues: In<Handle<Queue>>) -> Result<Handle<Queue>> {
    ensure!(count == 1, InvalidValue, "a command buffer has one queue, not {count}");
    queues.read("queues")
}

fn parse_options(properties: &Properties) -> Result<BufferOptions> {
    let flags = properties.get(FLAGS).unwrap_or(0);
    let known = match has_extension(Capability::MutableDispatch) {
        true => CL_COMMAND_BUFFER_MUTABLE_KHR | CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR,
        false => 0,
    };
    ensure!(flags & !known == 0, InvalidValue, "{flags:#x} has flags that the device lacks");
    Ok(BufferOptions {
        is_mutable: flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0,
        allows_simultaneous_use: flags & CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR != 0,
        never_grows: asserts_no_growth(properties.get(ASSERTS))?,
    })
}

pub extern "C" fn clCreateCommandBufferKHR(
    queue_count: cl_uint,
    queues: In<Handle<Queue>>,
    properties: PropertyList,
    error_code: Out<cl_int>,
) -> Handle<CommandBuffer> {
    create(error_code, || {
        let queue = only_queue(queue_count, queues)?.get()?;
        queue.check_is_on_host()?;
        let known = [&[FLAGS], names_of(Capability::MutableDispatch, &[ASSERTS])].concat();
        let properties = Properties::read(properties, &known, Status::InvalidValue)?;
        let buffer = CommandBuffer::new(queue, parse_options(&properties)?);
        Ok(with_properties(buffer, properties.into_list()))
    })
}

pub extern "C" fn clRetainCommandBufferKHR(buffer: Handle<CommandBuffer>) -> cl_int {
    status(|| buffer.retain())
}

pub extern "C" fn clReleaseCommandBufferKHR(buffer: Handle<CommandBuffer>) -> cl_int {
    status(|| buffer.release())
}

pub extern "C" fn clFinalizeCommandBufferKHR(buffer: Handle<CommandBuffer>) -> cl_int {
    status(|| buffer.get()?.finalize())
}

pub extern "C" fn clEnqueueCommandBufferKHR(
    queue_count: cl_uint,
    queues: In<Handle<Queue>>,
    buffer: Handle<CommandBuffer>,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let buffer = buffer.get()?;
        let queue = match queue_count == 0 && queues.is_null() {
            true => Handle::of(&buffer.queue),
            false => only_queue(queue_count, queues)?,
        };
        Submission::new(queue, wait_count, wait_list, event)?.submit_by(|queue, wait_list| {
            buffer.enqueue(queue, CL_COMMAND_COMMAND_BUFFER_KHR, wait_list)
        })
    })
}

pub extern "C" fn clGetCommandBufferInfoKHR(
    handle: Handle<CommandBuffer>,
    name: cl_command_buffer_info_khr,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (buffer, query) = (handle.get()?, Query::new(capacity, value, size));
        match name {
            CL_COMMAND_BUFFER_NUM_QUEUES_KHR => query.answer::<cl_uint>(1),
            CL_COMMAND_BUFFER_QUEUES_KHR => query.answer(&buffer.queue),
            CL_COMMAND_BUFFER_CONTEXT_KHR => query.answer(&buffer.queue.context),
            CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => query.answer(handle.references()),
            CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => query.answer(properties_of(&buffer)),
            CL_COMMAND_BUFFER_STATE_KHR => query.answer(match buffer.state() {
                BufferState::Recording => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
                BufferState::Incomplete => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
                BufferState::Executable => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            }),
            _ => query.unknown(name),
        }
    })
}
