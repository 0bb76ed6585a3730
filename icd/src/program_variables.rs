//! The host's reads and writes of a program's variables, on which SYCL builds its `device_global`.

use opencl_sys::*;
use refcl::{Result, Status};
use refcl_driver::{Block, Command, ProgramObject, Queue, Rectangle};

use crate::enqueue::{EventOut, Submission, WaitCount, WaitList};
use crate::entry::status;
use crate::handle::Handle;
use crate::pointer::{HostPointer, Text};

/// Some bytes of a variable, and as many of the host's.
///
/// # Safety
/// The host must keep `bytes` at `pointer` valid until the command is done.
unsafe fn blocks(
    submission: &Submission,
    program: Handle<ProgramObject>,
    name: Text,
    [offset, bytes]: [usize; 2],
    pointer: HostPointer,
) -> Result<(Block, Block)> {
    let (queue, name) = (&submission.queue, name.read("name")?);
    let variable = program.get()?.variable(&queue.device, &name)?;
    let part = variable.part(offset, bytes).ok_or_else(|| {
        Status::InvalidValue.because(format!("'{name}' has only {} bytes", variable.len()))
    })?;
    // SAFETY: as the caller promises.
    let hosts = unsafe { pointer.block_in(&queue.context, bytes) }?;
    Ok((Block::new(part, Rectangle::linear(0, bytes))?, hosts))
}

pub extern "C" fn clEnqueueReadGlobalVariableINTEL(
    queue: Handle<Queue>,
    program: Handle<ProgramObject>,
    name: Text,
    blocking: cl_bool,
    bytes: usize,
    offset: usize,
    target: HostPointer,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        // SAFETY: the host keeps the range valid until the command is done.
        let (from, to) = unsafe { blocks(&submission, program, name, [offset, bytes], target) }?;
        submission.submit(CL_COMMAND_MEMCPY_INTEL, Command::copy(from, to)?)
    })
}

pub extern "C" fn clEnqueueWriteGlobalVariableINTEL(
    queue: Handle<Queue>,
    program: Handle<ProgramObject>,
    name: Text,
    blocking: cl_bool,
    bytes: usize,
    offset: usize,
    source: HostPointer,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        // SAFETY: the host keeps the range valid until the command is done.
        let (to, from) = unsafe { blocks(&submission, program, name, [offset, bytes], source) }?;
        submission.submit(CL_COMMAND_MEMCPY_INTEL, Command::copy(from, to)?)
    })
}
