//! Commands on buffers, and those that suit any memory object.

use std::sync::Arc;

use opencl_sys::*;
use refcl::{Result, ensure};
use refcl_driver::{Block, Command, Context, HostAccess, Mapping, MemoryObject, Queue, Rectangle};

use crate::enqueue::{EventOut, Submission, WaitCount, WaitList, memory_in};
use crate::entry::{status, value};
use crate::handle::Handle;
use crate::pointer::{HostPointer, In, Out};

/// An origin or a region.
pub type Triple = In<[usize; 3]>;

/// The size of the widest vector.
const MAX_PATTERN_BYTES: usize = 128;

/// Reads or writes a block of `memory`.
pub fn host_transfer(
    memory: &MemoryObject,
    access: HostAccess,
    block: Block,
    host: Block,
) -> Result<Command> {
    memory.flags.check_host_may(access)?;
    match access {
        HostAccess::Read => Command::transfer(block, host),
        HostAccess::Write => Command::transfer(host, block),
    }
}

/// # Safety
/// The host must keep `in_host` valid until the command is done.
unsafe fn buffer_transfer(
    buffer: &Arc<MemoryObject>,
    access: HostAccess,
    in_buffer: Rectangle,
    host: HostPointer,
    in_host: Rectangle,
) -> Result<Command> {
    // SAFETY: as the caller promises.
    host_transfer(buffer, access, buffer.buffer_block(in_buffer)?, unsafe { host.block(in_host) }?)
}

fn rectangle(origin: Triple, region: Triple, pitches: [usize; 2]) -> Result<Rectangle> {
    Rectangle::new(origin.read("the origin")?, region.read("region")?, pitches)
}

/// Reads the pattern for a fill of `bytes` bytes at the offset or address `start`.
///
/// # Safety
/// `length` must be the size of the pattern.
pub unsafe fn fill_pattern(
    pattern: In<u8>,
    length: usize,
    start: usize,
    bytes: usize,
) -> Result<Vec<u8>> {
    ensure!(
        length.is_power_of_two() && length <= MAX_PATTERN_BYTES,
        InvalidValue,
        "a pattern's size must be a power of two up to {MAX_PATTERN_BYTES}, not {length}"
    );
    ensure!(
        start.is_multiple_of(length) && bytes.is_multiple_of(length),
        InvalidValue,
        "a fill must start and end at multiples of the pattern's size"
    );
    // SAFETY: as the caller promises.
    Ok(unsafe { pattern.bytes(length, "pattern") }?.to_vec())
}

/// Each pair is of the source and then the target.
pub fn copy_buffer(
    context: &Context,
    [source, target]: [Handle<MemoryObject>; 2],
    offsets: [usize; 2],
    bytes: usize,
) -> Result<Command> {
    let (source, target) = (memory_in(context, source)?, memory_in(context, target)?);
    let [from, to] = offsets.map(|offset| Rectangle::linear(offset, bytes));
    Command::copy(source.buffer_block(from)?, target.buffer_block(to)?)
}

/// As [`copy_buffer`]. Each side has a row pitch and a slice pitch.
pub fn copy_rectangle(
    context: &Context,
    [source, target]: [Handle<MemoryObject>; 2],
    origins: [Triple; 2],
    region: Triple,
    pitches: [[usize; 2]; 2],
) -> Result<Command> {
    let (source, target) = (memory_in(context, source)?, memory_in(context, target)?);
    let from = rectangle(origins[0], region, pitches[0])?;
    let to = rectangle(origins[1], region, pitches[1])?;
    ensure!(
        !Arc::ptr_eq(&source, &target) || from.pitches() == to.pitches(),
        InvalidValue,
        "a copy within one buffer cannot change a pitch"
    );
    Command::copy(source.buffer_block(from)?, target.buffer_block(to)?)
}

/// # Safety
/// `pattern_bytes` must be the size of the pattern.
pub unsafe fn fill_buffer(
    context: &Context,
    buffer: Handle<MemoryObject>,
    pattern: In<u8>,
    pattern_bytes: usize,
    offset: usize,
    bytes: usize,
) -> Result<Command> {
    let block = memory_in(context, buffer)?.buffer_block(Rectangle::linear(offset, bytes))?;
    // SAFETY: as the caller promises.
    Command::fill(block, unsafe { fill_pattern(pattern, pattern_bytes, offset, bytes) }?)
}

pub fn check_map_flags(flags: cl_map_flags) -> Result<()> {
    let is_valid =
        flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
    ensure!(is_valid, InvalidValue, "{flags:#x} is not a valid set of map flags");
    Ok(())
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result<()> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure!(flags & !known == 0, InvalidValue, "{flags:#x} is not a valid set of migration flags");
    Ok(())
}

pub fn mapping(block: Block, flags: cl_map_flags) -> Mapping {
    Mapping::new(block, flags & !CL_MAP_READ != 0)
        .discarding(flags == CL_MAP_WRITE_INVALIDATE_REGION)
}

pub fn check_may_map(memory: &MemoryObject, flags: cl_map_flags) -> Result<()> {
    check_map_flags(flags)?;
    if flags & CL_MAP_READ != 0 {
        memory.flags.check_host_may(HostAccess::Read)?;
    }
    if flags & !CL_MAP_READ != 0 {
        memory.flags.check_host_may(HostAccess::Write)?;
    }
    Ok(())
}

/// The flags must have passed [`check_may_map`].
pub fn map(
    submission: Submission,
    command_type: cl_command_type,
    memory: &Arc<MemoryObject>,
    block: &Block,
    flags: cl_map_flags,
) -> Result<HostPointer> {
    let mapping = mapping(block.clone(), flags);
    let pointer = HostPointer::to(&memory.map(&mapping)?);
    let submitted = submission.submit(command_type, Command::map(mapping));
    submitted.inspect_err(|_| drop(memory.unmap(pointer.address())))?;
    Ok(pointer)
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadBuffer(
    queue: Handle<Queue>,
    buffer: Handle<MemoryObject>,
    blocking: cl_bool,
    offset: usize,
    bytes: usize,
    host: HostPointer,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let (buffer, part) = (submission.memory(buffer)?, Rectangle::linear(offset, bytes));
        // SAFETY: the host keeps the range valid until the command is done.
        let command =
            unsafe { buffer_transfer(&buffer, HostAccess::Read, part, host, part.packed_at(0)) }?;
        submission.submit(CL_COMMAND_READ_BUFFER, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteBuffer(
    queue: Handle<Queue>,
    buffer: Handle<MemoryObject>,
    blocking: cl_bool,
    offset: usize,
    bytes: usize,
    host: HostPointer,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let (buffer, part) = (submission.memory(buffer)?, Rectangle::linear(offset, bytes));
        // SAFETY: the host keeps the range valid until the command is done.
        let command =
            unsafe { buffer_transfer(&buffer, HostAccess::Write, part, host, part.packed_at(0)) }?;
        submission.submit(CL_COMMAND_WRITE_BUFFER, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<MemoryObject>,
    blocking: cl_bool,
    buffer_origin: Triple,
    host_origin: Triple,
    region: Triple,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: HostPointer,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let buffer = submission.memory(buffer)?;
        let in_buffer = rectangle(buffer_origin, region, [buffer_row_pitch, buffer_slice_pitch])?;
        let in_host = rectangle(host_origin, region, [host_row_pitch, host_slice_pitch])?;
        // SAFETY: the host keeps the range valid until the command is done.
        let command =
            unsafe { buffer_transfer(&buffer, HostAccess::Read, in_buffer, host, in_host) }?;
        submission.submit(CL_COMMAND_READ_BUFFER_RECT, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<MemoryObject>,
    blocking: cl_bool,
    buffer_origin: Triple,
    host_origin: Triple,
    region: Triple,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: HostPointer,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let buffer = submission.memory(buffer)?;
        let in_buffer = rectangle(buffer_origin, region, [buffer_row_pitch, buffer_slice_pitch])?;
        let in_host = rectangle(host_origin, region, [host_row_pitch, host_slice_pitch])?;
        // SAFETY: the host keeps the range valid until the command is done.
        let command =
            unsafe { buffer_transfer(&buffer, HostAccess::Write, in_buffer, host, in_host) }?;
        submission.submit(CL_COMMAND_WRITE_BUFFER_RECT, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBuffer(
    queue: Handle<Queue>,
    source: Handle<MemoryObject>,
    target: Handle<MemoryObject>,
    source_offset: usize,
    target_offset: usize,
    bytes: usize,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let offsets = [source_offset, target_offset];
        let command = copy_buffer(submission.context(), [source, target], offsets, bytes)?;
        submission.submit(CL_COMMAND_COPY_BUFFER, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBufferRect(
    queue: Handle<Queue>,
    source: Handle<MemoryObject>,
    target: Handle<MemoryObject>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let (buffers, origins) = ([source, target], [source_origin, target_origin]);
        let pitches =
            [[source_row_pitch, source_slice_pitch], [target_row_pitch, target_slice_pitch]];
        let command = copy_rectangle(submission.context(), buffers, origins, region, pitches)?;
        submission.submit(CL_COMMAND_COPY_BUFFER_RECT, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueFillBuffer(
    queue: Handle<Queue>,
    buffer: Handle<MemoryObject>,
    pattern: In<u8>,
    pattern_bytes: usize,
    offset: usize,
    bytes: usize,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let context = submission.context();
        // SAFETY: `pattern_bytes` is the size of the pattern.
        let command =
            unsafe { fill_buffer(context, buffer, pattern, pattern_bytes, offset, bytes) }?;
        submission.submit(CL_COMMAND_FILL_BUFFER, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMapBuffer(
    queue: Handle<Queue>,
    buffer: Handle<MemoryObject>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    bytes: usize,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
    error_code: Out<cl_int>,
) -> HostPointer {
    value(error_code, || {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let buffer = submission.memory(buffer)?;
        let block = buffer.buffer_block(Rectangle::linear(offset, bytes))?;
        ensure!(bytes != 0, InvalidValue, "the region to map is empty");
        check_may_map(&buffer, flags)?;
        map(submission, CL_COMMAND_MAP_BUFFER, &buffer, &block, flags)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueUnmapMemObject(
    queue: Handle<Queue>,
    memory: Handle<MemoryObject>,
    mapped: HostPointer,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let command = submission.memory(memory)?.unmap(mapped.address())?;
        submission.submit(CL_COMMAND_UNMAP_MEM_OBJECT, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMigrateMemObjects(
    queue: Handle<Queue>,
    count: cl_uint,
    objects: In<Handle<MemoryObject>>,
    flags: cl_mem_migration_flags,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        // SAFETY: the count is this list's.
        let objects = unsafe { objects.list(count, "mem_objects") }?;
        let objects = objects.into_iter().map(|it| submission.memory(it)).collect::<Result<_>>()?;
        check_migration_flags(flags)?;
        let discards = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED != 0;
        let command = if discards { Command::discard(objects) } else { Command::NOTHING };
        submission.submit(CL_COMMAND_MIGRATE_MEM_OBJECTS, command)
    })
}
