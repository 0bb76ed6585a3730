//! Commands that run kernels, native ones among them.

use opencl_sys::*;
use refcl::{Range, Result, Status, ensure};
use refcl_driver::{Command, KernelObject, MemoryObject, Queue, Sizes, View};

use crate::enqueue::{EventOut, Submission, WaitCount, WaitList};
use crate::entry::status;
use crate::handle::Handle;
use crate::pointer::{HostPointer, In, Out, required};

/// # Safety
/// Each of `lists` must be null or have a size for each dimension.
unsafe fn read_sizes<const N: usize>(
    dimensions: cl_uint,
    lists: [In<usize>; N],
) -> Result<[Option<Vec<usize>>; N]> {
    let is_valid = (1..=3).contains(&dimensions);
    ensure!(is_valid, InvalidWorkDimension, "work_dim must be 1, 2 or 3, not {dimensions}");
    // SAFETY: as the caller promises.
    Ok(lists.map(|sizes| unsafe { sizes.optional_list(dimensions as usize) }))
}

/// Takes the offset, the global size and the local size.
///
/// # Safety
/// As for [`read_sizes`].
pub unsafe fn launch_sizes(dimensions: cl_uint, lists: [In<usize>; 3]) -> Result<Sizes> {
    // SAFETY: as the caller promises.
    let [offset, global, local] = unsafe { read_sizes(dimensions, lists) }?;
    // No global size is an empty one, and the launch then acts as a marker.
    Ok(Sizes { global: global.unwrap_or_else(|| vec![0; dimensions as usize]), local, offset })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueNDRangeKernel(
    queue: Handle<Queue>,
    kernel: Handle<KernelObject>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let kernel = kernel.get()?;
        // SAFETY: each has a size for each dimension.
        let sizes = unsafe { launch_sizes(dimensions, [offset, global, local]) }?;
        let command = kernel.launch(&submission.queue, sizes.range())?;
        submission.submit(CL_COMMAND_NDRANGE_KERNEL, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueTask(
    queue: Handle<Queue>,
    kernel: Handle<KernelObject>,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let command = kernel.get()?.launch(&submission.queue, Range::new(&[1]).with_local(&[1]))?;
        submission.submit(CL_COMMAND_TASK, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueNativeKernel(
    queue: Handle<Queue>,
    function: Option<extern "C" fn(HostPointer)>,
    arguments: HostPointer,
    bytes: usize,
    buffer_count: cl_uint,
    buffers: In<Handle<MemoryObject>>,
    places: In<usize>,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let function = required(function)?;
        ensure!(arguments.is_null() == (bytes == 0), InvalidValue, "args and cb_args disagree");
        // SAFETY: the count is this list's.
        let buffers = unsafe { buffers.list_or_null(buffer_count, "mem_list") }?;
        // SAFETY: there is a place for each buffer.
        let places = unsafe { places.list_or_null(buffer_count, "args_mem_loc") }?;
        let copy = View::allocate_shared(bytes, 1)?;
        if bytes != 0 {
            // SAFETY: `bytes` is the size of the arguments.
            copy.copy_from(0, &unsafe { arguments.view(bytes) }?, 0, bytes);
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
        let command = Command::host(used, move || {
            function(if copy.is_empty() { HostPointer::default() } else { HostPointer::to(&copy) });
            Ok(())
        });
        submission.submit(CL_COMMAND_NATIVE_KERNEL, command)
    })
}

#[unsafe(no_mangle)]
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
        // SAFETY: each has a size for each dimension.
        let [offset, global] = unsafe { read_sizes(dimensions, [offset, global]) }?;
        let global = global.filter(|sizes| !sizes.contains(&0));
        let global =
            global.ok_or_else(|| Status::InvalidGlobalWorkSize.because("the range is empty"))?;
        let range = Range::of(&global, None, offset.as_deref());
        let local = kernel.group_size(&queue, range)?.map(|size| size as usize);
        // SAFETY: it has room for each dimension.
        unsafe {
            suggestion.required("suggested_local_work_size")?.write_at(0, &local[..global.len()])
        };
        Ok(())
    })
}
