//! Commands that run kernels, native ones among them.

use opencl_sys::*;
use refcl::driver::{Command, KernelObject, MemoryObject, Queue, View};
use refcl::{Range, Result, Status, ensure};

use crate::enqueue::{EventOut, Submission, WaitList};
use crate::entry::status;
use crate::handle::Handle;
use crate::pointer::{HostPointer, In, Out, required};

/// Checks the number of dimensions, and gives a function that reads one size for each.
fn sizes_reader(dimensions: cl_uint) -> Result<impl Fn(In<usize>) -> Option<Vec<usize>>> {
    let is_valid = (1..=3).contains(&dimensions);
    ensure!(is_valid, InvalidWorkDimension, "work_dim must be 1, 2 or 3, not {dimensions}");
    Ok(move |sizes: In<usize>| sizes.optional_list(dimensions as usize))
}

pub extern "C" fn clEnqueueNDRangeKernel(
    queue: Handle<Queue>,
    kernel: Handle<KernelObject>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let kernel = kernel.get()?;
        let [offset, global, local] = [offset, global, local].map(sizes_reader(dimensions)?);
        // No global size is an empty one, and the launch then acts as a marker.
        let global = global.unwrap_or_else(|| vec![0; dimensions as usize]);
        let range = Range { global: &global, local: local.as_deref(), offset: offset.as_deref() };
        let command = kernel.launch(&submission.queue, range)?;
        submission.submit(CL_COMMAND_NDRANGE_KERNEL, command)
    })
}

pub extern "C" fn clEnqueueTask(
    queue: Handle<Queue>,
    kernel: Handle<KernelObject>,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let command = kernel.get()?.launch(&submission.queue, Range::new(&[1]).with_local(&[1]))?;
        submission.submit(CL_COMMAND_TASK, command)
    })
}

pub extern "C" fn clEnqueueNativeKernel(
    queue: Handle<Queue>,
    function: Option<extern "C" fn(HostPointer)>,
    arguments: HostPointer,
    bytes: usize,
    buffer_count: cl_uint,
    buffers: In<Handle<MemoryObject>>,
    places: In<usize>,
    wait_count: cl_uint,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let function = required(function)?;
        ensure!(arguments.is_null() == (bytes == 0), InvalidValue, "args and cb_args disagree");
        let buffers = buffers.list_or_null(buffer_count, "mem_list")?;
        let places = places.list_or_null(buffer_count, "args_mem_loc")?;
        let copy = View::allocate_shared(bytes, 1)?;
        if bytes != 0 {
            copy.copy_from(0, &arguments.view(bytes)?, 0, bytes);
        }
        let mut used = Vec::new();
        for (buffer, place) in buffers.into_iter().zip(places) {
            let buffer = submission.memory(buffer)?;
            buffer.check_is_buffer()?;
            let place = copy.part(place.wrapping_sub(arguments.address()), size_of::<usize>());
            let place =
                place.ok_or_else(|| Status::InvalidValue.because("a place is outside args"))?;
            place.write(0, &HostPointer::to(buffer.view()).address().to_ne_bytes());
            used.push(buffer);
        }
        let command = Command::host(move || {
            function(if copy.is_empty() { HostPointer::default() } else { HostPointer::to(&copy) });
            drop(used);
            Ok(())
        });
        submission.submit(CL_COMMAND_NATIVE_KERNEL, command)
    })
}

pub extern "C" fn clGetKernelSuggestedLocalWorkSize(
    queue: Handle<Queue>,
    kernel: Handle<KernelObject>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    suggestion: Out<usize>,
) -> cl_int {
    status(|| {
        let (queue, kernel) = (queue.get()?, kernel.get()?);
        let [offset, global] = [offset, global].map(sizes_reader(dimensions)?);
        let global = global.filter(|sizes| !sizes.contains(&0));
        let global =
            global.ok_or_else(|| Status::InvalidGlobalWorkSize.because("the range is empty"))?;
        let range = Range { global: &global, local: None, offset: offset.as_deref() };
        let local = kernel.group_size(&queue, range)?.map(|size| size as usize);
        suggestion.required("suggested_local_work_size")?.write_all(&local[..global.len()]);
        Ok(())
    })
}
