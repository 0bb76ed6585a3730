//! `cl_intel_unified_shared_memory`, on which SYCL and HIP build their pointers. It is shared virtual
//! memory under other names, with no maps.

use opencl_sys::*;
use refcl::{Result, Status, ensure};
use refcl_driver::{
    Block, Capability, Command, Context, DeviceObject, Home, KernelObject, Queue, SharedKind,
    SharedRequest,
};

use crate::buffer_commands::{check_migration_flags, fill_pattern};
use crate::enqueue::{EventOut, Submission, WaitCount, WaitList};
use crate::entry::{status, value};
use crate::handle::Handle;
use crate::platform::check_has_extension;
use crate::pointer::{HostPointer, In, Out};
use crate::properties::{Properties, PropertyList};
use crate::query::{AnswerOut, Capacity, Query};

const ALLOCATION_FLAGS: cl_uint = CL_MEM_ALLOC_FLAGS_INTEL as cl_uint;

fn check_has_usm() -> Result<()> {
    check_has_extension(Capability::UnifiedSharedMemory)
}

fn allocate(
    context: Handle<Context>,
    home: Home,
    device: Handle<DeviceObject>,
    properties: PropertyList,
    bytes: usize,
    alignment: cl_uint,
) -> Result<HostPointer> {
    let context = context.get()?;
    check_has_usm()?;
    let device = if home == Home::Device { Some(device.get()?) } else { device.optional()? };
    device.iter().try_for_each(|device| context.check_has(device))?;
    let properties = Properties::read(properties, &[ALLOCATION_FLAGS], Status::InvalidProperty)?;
    let flags = properties.get(ALLOCATION_FLAGS).unwrap_or(0);
    let placement = flags & !CL_MEM_ALLOC_WRITE_COMBINED_INTEL;
    let placements =
        [CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL];
    ensure!(
        placement == 0 || home == Home::Both && placements.contains(&placement),
        InvalidProperty,
        "{flags:#x} is no valid set of flags for this kind of allocation"
    );
    let request = SharedRequest { kind: SharedKind::Unified(home), device, flags };
    let allocation = context.allocate_shared(request, bytes, alignment as usize);
    // The extension has no code of its own for a full device.
    allocation.map(|view| HostPointer::to(&view)).map_err(|error| match error.status {
        Status::MemObjectAllocationFailure => Status::OutOfResources.because(error),
        _ => error,
    })
}

pub extern "C" fn clHostMemAllocINTEL(
    context: Handle<Context>,
    properties: PropertyList,
    bytes: usize,
    alignment: cl_uint,
    error_code: Out<cl_int>,
) -> HostPointer {
    let no_device = Handle::default();
    value(error_code, || allocate(context, Home::Host, no_device, properties, bytes, alignment))
}

pub extern "C" fn clDeviceMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<DeviceObject>,
    properties: PropertyList,
    bytes: usize,
    alignment: cl_uint,
    error_code: Out<cl_int>,
) -> HostPointer {
    value(error_code, || allocate(context, Home::Device, device, properties, bytes, alignment))
}

pub extern "C" fn clSharedMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<DeviceObject>,
    properties: PropertyList,
    bytes: usize,
    alignment: cl_uint,
    error_code: Out<cl_int>,
) -> HostPointer {
    value(error_code, || allocate(context, Home::Both, device, properties, bytes, alignment))
}

fn free(context: Handle<Context>, pointer: HostPointer, waits: bool) -> Result<()> {
    let context = context.get()?;
    check_has_usm()?;
    if pointer.is_null() { Ok(()) } else { context.free_unified(pointer.address(), waits) }
}

pub extern "C" fn clMemFreeINTEL(context: Handle<Context>, pointer: HostPointer) -> cl_int {
    status(|| free(context, pointer, false))
}

pub extern "C" fn clMemBlockingFreeINTEL(context: Handle<Context>, pointer: HostPointer) -> cl_int {
    status(|| free(context, pointer, true))
}

pub extern "C" fn clGetMemAllocInfoINTEL(
    context: Handle<Context>,
    pointer: HostPointer,
    name: cl_mem_info_intel,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (context, query) = (context.get()?, Query::new(capacity, value, size));
        check_has_usm()?;
        let found = context.shared_request(pointer.address());
        let (view, request) =
            found.filter(|it| matches!(it.1.kind, SharedKind::Unified(_))).unzip();
        match name {
            CL_MEM_ALLOC_TYPE_INTEL => query.answer(match request.map(|it| it.kind) {
                Some(SharedKind::Unified(Home::Host)) => CL_MEM_TYPE_HOST_INTEL,
                Some(SharedKind::Unified(Home::Device)) => CL_MEM_TYPE_DEVICE_INTEL,
                Some(SharedKind::Unified(Home::Both)) => CL_MEM_TYPE_SHARED_INTEL,
                _ => CL_MEM_TYPE_UNKNOWN_INTEL,
            }),
            CL_MEM_ALLOC_BASE_PTR_INTEL => {
                query.answer(view.map_or(0, |it| HostPointer::to(&it).address()))
            }
            CL_MEM_ALLOC_SIZE_INTEL => query.answer(view.map_or(0, |it| it.len())),
            CL_MEM_ALLOC_DEVICE_INTEL => query.answer(request.and_then(|it| it.device)),
            ALLOCATION_FLAGS => query.answer(request.map_or(0, |it| it.flags)),
            _ => query.unknown(name),
        }
    })
}

pub extern "C" fn clSetKernelArgMemPointerINTEL(
    kernel: Handle<KernelObject>,
    index: cl_uint,
    pointer: HostPointer,
) -> cl_int {
    status(|| {
        let kernel = kernel.get()?;
        check_has_usm()?;
        kernel.set_shared(index as usize, pointer.address() as u64)
    })
}

/// # Safety
/// As for [`HostPointer::block_in`].
unsafe fn block_at(submission: &Submission, pointer: HostPointer, bytes: usize) -> Result<Block> {
    check_has_usm()?;
    // SAFETY: as the caller promises.
    unsafe { pointer.block_in(&submission.queue.context, bytes) }
}

pub extern "C" fn clEnqueueMemFillINTEL(
    queue: Handle<Queue>,
    pointer: HostPointer,
    pattern: In<u8>,
    pattern_bytes: usize,
    bytes: usize,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        // SAFETY: the host keeps the range valid until the command is done.
        let block = unsafe { block_at(&submission, pointer, bytes) }?;
        // SAFETY: `pattern_bytes` is the size of the pattern.
        let pattern = unsafe { fill_pattern(pattern, pattern_bytes, pointer.address(), bytes) }?;
        submission.submit(CL_COMMAND_MEMFILL_INTEL, Command::fill(block, pattern)?)
    })
}

/// An older form of the fill, which takes the low byte of `byte` as C's `memset` does.
pub extern "C" fn clEnqueueMemsetINTEL(
    queue: Handle<Queue>,
    pointer: HostPointer,
    byte: cl_int,
    bytes: usize,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        // SAFETY: the host keeps the range valid until the command is done.
        let block = unsafe { block_at(&submission, pointer, bytes) }?;
        submission.submit(CL_COMMAND_MEMFILL_INTEL, Command::fill(block, vec![byte as u8])?)
    })
}

pub extern "C" fn clEnqueueMemcpyINTEL(
    queue: Handle<Queue>,
    blocking: cl_bool,
    target: HostPointer,
    source: HostPointer,
    bytes: usize,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        // SAFETY: the host keeps both ranges valid until the command is done.
        let (from, to) = unsafe {
            (block_at(&submission, source, bytes)?, block_at(&submission, target, bytes)?)
        };
        submission.submit(CL_COMMAND_MEMCPY_INTEL, Command::copy(from, to)?)
    })
}

/// A hint may name any memory at all, but not pass the end of an allocation, or name a freed one.
fn hint(
    submission: Submission,
    command_type: cl_command_type,
    pointer: HostPointer,
    bytes: usize,
) -> Result<()> {
    check_has_usm()?;
    submission.queue.context.shared_block(pointer.address(), bytes)?;
    submission.submit(command_type, Command::NOTHING)
}

pub extern "C" fn clEnqueueMigrateMemINTEL(
    queue: Handle<Queue>,
    pointer: HostPointer,
    bytes: usize,
    flags: cl_mem_migration_flags,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        check_migration_flags(flags)?;
        hint(submission, CL_COMMAND_MIGRATEMEM_INTEL, pointer, bytes)
    })
}

pub extern "C" fn clEnqueueMemAdviseINTEL(
    queue: Handle<Queue>,
    pointer: HostPointer,
    bytes: usize,
    advice: cl_uint,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        ensure!(advice == 0, InvalidValue, "the extension defines no advice, so it must be zero");
        hint(submission, CL_COMMAND_MEMADVISE_INTEL, pointer, bytes)
    })
}
