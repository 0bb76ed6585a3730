//! Shared virtual memory. It is the host's own, so every allocation is fine-grained and has atomics.

use std::sync::Arc;

use opencl_sys::*;
use refcl::{Result, ensure};
use refcl_driver::{Block, Command, Context, KernelObject, MemoryFlags, Queue, SharedKind};

use crate::buffer_commands::{check_map_flags, check_migration_flags, fill_pattern, mapping};
use crate::device_info::svm_capabilities;
use crate::enqueue::{EventOut, Submission, WaitCount, WaitList};
use crate::entry::{status, value};
use crate::handle::Handle;
use crate::pointer::{HostPointer, In, Out};

type FreeFunction = extern "C" fn(Handle<Queue>, cl_uint, *mut HostPointer, HostPointer);

pub fn check_has_svm(context: &Context) -> Result<()> {
    let has_svm = svm_capabilities(context.profile()) != 0;
    ensure!(has_svm, InvalidOperation, "the device has no shared virtual memory");
    Ok(())
}

/// # Safety
/// As for [`HostPointer::block_in`].
unsafe fn block_at(context: &Context, pointer: HostPointer, bytes: usize) -> Result<Block> {
    check_has_svm(context)?;
    // SAFETY: as the caller promises.
    unsafe { pointer.block_in(context, bytes) }
}

/// # Safety
/// As for [`HostPointer::block_in`], for both pointers.
pub unsafe fn copy_svm(
    context: &Context,
    target: HostPointer,
    source: HostPointer,
    bytes: usize,
) -> Result<Command> {
    // SAFETY: as the caller promises.
    unsafe { Command::copy(block_at(context, source, bytes)?, block_at(context, target, bytes)?) }
}

/// # Safety
/// As for [`HostPointer::block_in`] and [`fill_pattern`].
pub unsafe fn fill_svm(
    context: &Context,
    pointer: HostPointer,
    pattern: In<u8>,
    pattern_bytes: usize,
    bytes: usize,
) -> Result<Command> {
    // SAFETY: as the caller promises.
    unsafe {
        let block = block_at(context, pointer, bytes)?;
        Command::fill(block, fill_pattern(pattern, pattern_bytes, pointer.address(), bytes)?)
    }
}

fn free(context: &Context, pointer: HostPointer) -> Result<()> {
    if pointer.is_null() { Ok(()) } else { context.free_virtual(pointer.address()) }
}

#[unsafe(no_mangle)]
pub extern "C" fn clSVMAlloc(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    bytes: usize,
    alignment: cl_uint,
) -> HostPointer {
    value(Out::NULL, || {
        let context = context.get()?;
        check_has_svm(&context)?;
        let grain = flags & (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS);
        ensure!(grain != CL_MEM_SVM_ATOMICS, InvalidValue, "atomics need a fine-grained buffer");
        let is_known = MemoryFlags::KERNEL_ACCESS
            .contains(MemoryFlags::parse(flags & !grain, context.profile())?);
        ensure!(is_known, InvalidValue, "{flags:#x} has flags that are not for clSVMAlloc");
        let allocation =
            context.allocate_shared(SharedKind::Virtual.into(), bytes, alignment as usize)?;
        match grain {
            0 => context.note_coarse_grained(&allocation),
            _ => allocation.make_fine_grained(),
        }
        Ok(HostPointer::to(&allocation))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSVMFree(context: Handle<Context>, pointer: HostPointer) {
    status(|| free(&*context.get()?, pointer));
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelArgSVMPointer(
    kernel: Handle<KernelObject>,
    index: cl_uint,
    pointer: HostPointer,
) -> cl_int {
    status(|| set_svm_argument(&*kernel.get()?, index, pointer))
}

pub fn set_svm_argument(kernel: &KernelObject, index: cl_uint, pointer: HostPointer) -> Result<()> {
    check_has_svm(&kernel.program.context)?;
    kernel.set_shared(index as usize, pointer.address() as u64)
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMFree(
    queue: Handle<Queue>,
    count: cl_uint,
    pointers: In<HostPointer>,
    function: Option<FreeFunction>,
    user_data: HostPointer,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let context = Arc::clone(&submission.queue.context);
        check_has_svm(&context)?;
        // SAFETY: the count is this list's.
        let mut pointers = unsafe { pointers.list_or_null(count, "svm_pointers") }?;
        let command = Command::host(Vec::new(), move || match function {
            Some(function) => {
                function(queue, count, pointers.as_mut_ptr(), user_data);
                Ok(())
            }
            None => pointers.into_iter().try_for_each(|pointer| free(&context, pointer)),
        });
        submission.submit(CL_COMMAND_SVM_FREE, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMemcpy(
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
        let command = unsafe { copy_svm(submission.context(), target, source, bytes) }?;
        submission.submit(CL_COMMAND_SVM_MEMCPY, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMemFill(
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
        let context = submission.context();
        // SAFETY: the host keeps the range valid until the command is done, and `pattern_bytes` is
        // the size of the pattern.
        let command = unsafe { fill_svm(context, pointer, pattern, pattern_bytes, bytes) }?;
        submission.submit(CL_COMMAND_SVM_MEMFILL, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMap(
    queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    pointer: HostPointer,
    bytes: usize,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let context = &submission.queue.context;
        // SAFETY: the host keeps the range valid until the command is done.
        let block = unsafe { block_at(context, pointer, bytes) }?;
        ensure!(bytes != 0, InvalidValue, "the region to map is empty");
        check_map_flags(flags)?;
        let command = context.map_shared(mapping(block, flags));
        submission.submit(CL_COMMAND_SVM_MAP, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMUnmap(
    queue: Handle<Queue>,
    pointer: HostPointer,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        // SAFETY: the range is empty.
        unsafe { block_at(&submission.queue.context, pointer, 0) }?;
        let command = submission.queue.context.unmap_shared(pointer.address());
        submission.submit(CL_COMMAND_SVM_UNMAP, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMigrateMem(
    queue: Handle<Queue>,
    count: cl_uint,
    pointers: In<HostPointer>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        // SAFETY: the count is this list's.
        let pointers = unsafe { pointers.list(count, "svm_pointers") }?;
        for (index, pointer) in pointers.into_iter().enumerate() {
            // SAFETY: there is a size for each pointer.
            let (context, bytes) =
                (&submission.queue.context, unsafe { sizes.at(index) }.unwrap_or(0));
            // SAFETY: the host keeps the range valid until the command is done.
            unsafe { block_at(context, pointer, bytes) }?;
            let is_shared = context.find_shared(pointer.address()).is_some();
            ensure!(is_shared || bytes == 0, InvalidValue, "a range is in no SVM allocation");
        }
        check_migration_flags(flags)?;
        submission.submit(CL_COMMAND_SVM_MIGRATE_MEM, Command::NOTHING)
    })
}
