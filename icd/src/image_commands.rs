//! Commands on images.

use std::sync::Arc;

use opencl_sys::*;
use refcl::{ChannelOrder, Result, ensure};
use refcl_driver::{Block, Command, Context, HostAccess, MemoryObject, Queue};

use crate::buffer_commands::{Triple, check_may_map, host_transfer, map};
use crate::enqueue::{EventOut, Submission, WaitCount, WaitList, memory_in};
use crate::entry::{status, value};
use crate::handle::Handle;
use crate::pointer::{HostPointer, In, Out};

fn block(image: &Arc<MemoryObject>, origin: Triple, region: Triple) -> Result<Block> {
    let (level, origin) = read_origin(image, origin)?;
    image.image_block(level, origin, region.read("region")?)
}

/// The level and the coordinates. For a mipmapped image, the level follows the last coordinate.
fn read_origin(image: &MemoryObject, origin: Triple) -> Result<(usize, [usize; 3])> {
    let (layout, mut coordinates) = (image.shape()?.layout, origin.read("the origin")?);
    let level = match coordinates.get_mut(layout.kind.coordinates()) {
        _ if layout.levels == 1 => 0,
        Some(level) => std::mem::take(level),
        // SAFETY: the origin in a mipmapped image of three coordinates has a fourth number.
        None => unsafe { origin.cast::<[usize; 4]>() }.read("the origin")?[3],
    };
    Ok((level, coordinates))
}

/// # Safety
/// The host must keep the region's pixels valid until the command is done.
unsafe fn image_transfer(
    image: &Arc<MemoryObject>,
    access: HostAccess,
    [origin, region]: [Triple; 2],
    host: HostPointer,
    pitches: [usize; 2],
) -> Result<Command> {
    let block = block(image, origin, region)?;
    let in_host = image.shape()?.host_rectangle(region.read("region")?, pitches)?;
    // SAFETY: as the caller promises.
    host_transfer(image, access, block, unsafe { host.block(in_host) }?)
}

/// A region of `image`, and the bytes at `offset` in `buffer` that hold the same pixels.
pub fn image_and_buffer_blocks(
    context: &Context,
    image: Handle<MemoryObject>,
    [origin, region]: [Triple; 2],
    buffer: Handle<MemoryObject>,
    offset: usize,
) -> Result<[Block; 2]> {
    let (image, buffer) = (memory_in(context, image)?, memory_in(context, buffer)?);
    let is_parent = image.parent.as_ref().is_some_and(|parent| Arc::ptr_eq(parent, &buffer));
    ensure!(!is_parent, InvalidMemObject, "the image was made from that very buffer");
    let pixels = block(&image, origin, region)?;
    let bytes = buffer.buffer_block(pixels.rectangle.packed_at(offset))?;
    Ok([pixels, bytes])
}

/// Each pair is of the source and then the target.
pub fn copy_image(
    context: &Context,
    [source, target]: [Handle<MemoryObject>; 2],
    origins: [Triple; 2],
    region: Triple,
) -> Result<Command> {
    let (source, target) = (memory_in(context, source)?, memory_in(context, target)?);
    let is_same = source.shape()?.layout.format == target.shape()?.layout.format;
    ensure!(is_same, ImageFormatMismatch, "the images have different formats");
    Command::copy(block(&source, origins[0], region)?, block(&target, origins[1], region)?)
}

pub fn fill_image(
    context: &Context,
    image: Handle<MemoryObject>,
    colour: In<u32>,
    [origin, region]: [Triple; 2],
) -> Result<Command> {
    let image = memory_in(context, image)?;
    let (shape, block) = (image.shape()?, block(&image, origin, region)?);
    let channels = match shape.layout.format.order {
        ChannelOrder::Depth => [colour.read("fill_color")?; 4],
        // SAFETY: a colour that is no depth has four channels.
        _ => unsafe { colour.cast() }.read("fill_color")?,
    };
    Command::fill(block, shape.encode(channels))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadImage(
    queue: Handle<Queue>,
    image: Handle<MemoryObject>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let (image, pitches) = (submission.memory(image)?, [row_pitch, slice_pitch]);
        // SAFETY: the host keeps the range valid until the command is done.
        let command =
            unsafe { image_transfer(&image, HostAccess::Read, [origin, region], host, pitches) }?;
        submission.submit(CL_COMMAND_READ_IMAGE, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteImage(
    queue: Handle<Queue>,
    image: Handle<MemoryObject>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let (image, pitches) = (submission.memory(image)?, [row_pitch, slice_pitch]);
        // SAFETY: the host keeps the range valid until the command is done.
        let command =
            unsafe { image_transfer(&image, HostAccess::Write, [origin, region], host, pitches) }?;
        submission.submit(CL_COMMAND_WRITE_IMAGE, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyImage(
    queue: Handle<Queue>,
    source: Handle<MemoryObject>,
    target: Handle<MemoryObject>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let origins = [source_origin, target_origin];
        let command = copy_image(submission.context(), [source, target], origins, region)?;
        submission.submit(CL_COMMAND_COPY_IMAGE, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyImageToBuffer(
    queue: Handle<Queue>,
    image: Handle<MemoryObject>,
    buffer: Handle<MemoryObject>,
    origin: Triple,
    region: Triple,
    offset: usize,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let [pixels, bytes] =
            image_and_buffer_blocks(submission.context(), image, [origin, region], buffer, offset)?;
        submission.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER, Command::transfer(pixels, bytes)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBufferToImage(
    queue: Handle<Queue>,
    buffer: Handle<MemoryObject>,
    image: Handle<MemoryObject>,
    offset: usize,
    origin: Triple,
    region: Triple,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let [pixels, bytes] =
            image_and_buffer_blocks(submission.context(), image, [origin, region], buffer, offset)?;
        submission.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE, Command::transfer(bytes, pixels)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueFillImage(
    queue: Handle<Queue>,
    image: Handle<MemoryObject>,
    colour: In<u32>,
    origin: Triple,
    region: Triple,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        let command = fill_image(submission.context(), image, colour, [origin, region])?;
        submission.submit(CL_COMMAND_FILL_IMAGE, command)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMapImage(
    queue: Handle<Queue>,
    image: Handle<MemoryObject>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: Triple,
    region: Triple,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
    error_code: Out<cl_int>,
) -> HostPointer {
    value(error_code, || {
        let submission = Submission::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let image = submission.memory(image)?;
        let (level, _) = image.shape()?.level(read_origin(&image, origin)?.0)?;
        let ([row, slice], block) = (level.pitches, block(&image, origin, region)?);
        check_may_map(&image, flags)?;
        row_pitch.required("image_row_pitch")?.write(row);
        if slice != 0 {
            slice_pitch.required("image_slice_pitch")?;
        }
        slice_pitch.write(slice);
        map(submission, CL_COMMAND_MAP_IMAGE, &image, &block, flags)
    })
}
