//! The `clCommand*` functions of `cl_khr_command_buffer`. Each makes the command that its
//! `clEnqueue*` twin makes, and puts it in a command buffer.

use std::sync::Arc;

use opencl_sys::*;
use refcl::{Result, Status, ensure};
use refcl_driver::{
    Capability, Command, CommandBuffer, Context, KernelObject, MemoryObject, Queue, RecordedLaunch,
    Sizes, SyncPoint, Updatable,
};

use crate::buffer_commands::{Triple, copy_buffer, copy_rectangle, fill_buffer};
use crate::entry::status;
use crate::handle::{Handle, with_properties};
use crate::image_commands::{copy_image, fill_image, image_and_buffer_blocks};
use crate::kernel_commands::launch_sizes;
use crate::mutable_dispatch::asserts_no_growth;
use crate::platform::{has_extension, names_of};
use crate::pointer::{HostPointer, In, Out};
use crate::properties::{Properties, PropertyList};
use crate::svm::{copy_svm, fill_svm};

const UPDATABLE_FIELDS: cl_uint = CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR as cl_uint;
const ASSERTS: cl_uint = CL_MUTABLE_DISPATCH_ASSERTS_KHR as cl_uint;

/// Only C can make this or a [`PointCount`], and an entry point gets one of each, so the two belong
/// together.
#[repr(transparent)]
pub struct PointList(In<SyncPoint>);

#[repr(transparent)]
pub struct PointCount(cl_uint);

/// The arguments that all these functions share.
struct Recorder {
    buffer: Arc<CommandBuffer>,
    wait_list: Vec<SyncPoint>,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
}

impl Recorder {
    fn new(
        buffer: Handle<CommandBuffer>,
        queue: Handle<Queue>,
        count: PointCount,
        list: PointList,
        point: Out<SyncPoint>,
        handle: Out<Handle<RecordedLaunch>>,
    ) -> Result<Self> {
        let buffer = buffer.get()?;
        ensure!(queue.is_null(), InvalidCommandQueue, "command_queue must be null");
        buffer.check_is_recording()?;
        // SAFETY: the count is this list's.
        let wait_list = unsafe { list.0.list_or_null(count.0, "sync_point_wait_list") }
            .map_err(|error| Status::InvalidSyncPointWaitListKhr.because(error))?;
        Ok(Self { buffer, wait_list, point, handle })
    }

    /// Records what `make` gives, which is no launch.
    fn record(
        self,
        properties: PropertyList,
        make: impl FnOnce(&Context) -> Result<Command>,
    ) -> Result<()> {
        Properties::read(properties, &[], Status::InvalidValue)?;
        ensure!(self.handle.is_null(), InvalidValue, "only a launch has a mutable_handle");
        let command = make(&self.buffer.queue.context)?;
        self.point.write(self.buffer.record(command, &self.wait_list)?);
        Ok(())
    }

    fn record_launch(
        self,
        properties: PropertyList,
        kernel: Arc<KernelObject>,
        sizes: Sizes,
    ) -> Result<()> {
        let known = names_of(Capability::MutableDispatch, &[UPDATABLE_FIELDS, ASSERTS]);
        let properties = Properties::read(properties, known, Status::InvalidValue)?;
        ensure!(
            self.handle.is_null() || has_extension(Capability::MutableDispatch),
            InvalidValue,
            "mutable_handle must be null, as the device lacks mutable dispatch"
        );
        let fields = properties.get(UPDATABLE_FIELDS).unwrap_or(Updatable::all().bits());
        let updatable = Updatable::from_bits(fields).ok_or_else(|| {
            Status::InvalidValue.because(format!("{fields:#x} has bits that are no fields"))
        })?;
        let never_grows = asserts_no_growth(properties.get(ASSERTS))?;
        let (point, launch) =
            self.buffer.record_launch(kernel, sizes, updatable, never_grows, &self.wait_list)?;
        self.point.write(point);
        if !self.handle.is_null() {
            // The host holds no reference to it: it lasts as long as its buffer.
            self.handle.write(Handle::of(&with_properties(launch, properties.into_list())));
        }
        Ok(())
    }
}

pub extern "C" fn clCommandBarrierWithWaitListKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList,
    wait_count: PointCount,
    wait_list: PointList,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    status(|| {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, point, handle)?;
        recorder.record(properties, |_| Ok(Command::BARRIER))
    })
}

pub extern "C" fn clCommandCopyBufferKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList,
    source: Handle<MemoryObject>,
    target: Handle<MemoryObject>,
    source_offset: usize,
    target_offset: usize,
    bytes: usize,
    wait_count: PointCount,
    wait_list: PointList,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    status(|| {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, point, handle)?;
        recorder.record(properties, |context| {
            copy_buffer(context, [source, target], [source_offset, target_offset], bytes)
        })
    })
}

pub extern "C" fn clCommandCopyBufferRectKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList,
    source: Handle<MemoryObject>,
    target: Handle<MemoryObject>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    wait_count: PointCount,
    wait_list: PointList,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    status(|| {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, point, handle)?;
        let (buffers, origins) = ([source, target], [source_origin, target_origin]);
        let pitches =
            [[source_row_pitch, source_slice_pitch], [target_row_pitch, target_slice_pitch]];
        recorder.record(properties, |context| {
            copy_rectangle(context, buffers, origins, region, pitches)
        })
    })
}

pub extern "C" fn clCommandCopyBufferToImageKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList,
    source: Handle<MemoryObject>,
    image: Handle<MemoryObject>,
    offset: usize,
    origin: Triple,
    region: Triple,
    wait_count: PointCount,
    wait_list: PointList,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    status(|| {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, point, handle)?;
        recorder.record(properties, |context| {
            let [pixels, bytes] =
                image_and_buffer_blocks(context, image, [origin, region], source, offset)?;
            Command::transfer(bytes, pixels)
        })
    })
}

pub extern "C" fn clCommandCopyImageKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList,
    source: Handle<MemoryObject>,
    target: Handle<MemoryObject>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    wait_count: PointCount,
    wait_list: PointList,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    status(|| {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, point, handle)?;
        recorder.record(properties, |context| {
            copy_image(context, [source, target], [source_origin, target_origin], region)
        })
    })
}

pub extern "C" fn clCommandCopyImageToBufferKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList,
    image: Handle<MemoryObject>,
    target: Handle<MemoryObject>,
    origin: Triple,
    region: Triple,
    offset: usize,
    wait_count: PointCount,
    wait_list: PointList,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    status(|| {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, point, handle)?;
        recorder.record(properties, |context| {
            let [pixels, bytes] =
                image_and_buffer_blocks(context, image, [origin, region], target, offset)?;
            Command::transfer(pixels, bytes)
        })
    })
}

pub extern "C" fn clCommandFillBufferKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList,
    target: Handle<MemoryObject>,
    pattern: In<u8>,
    pattern_bytes: usize,
    offset: usize,
    bytes: usize,
    wait_count: PointCount,
    wait_list: PointList,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    status(|| {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, point, handle)?;
        // SAFETY: `pattern_bytes` is the size of the pattern.
        recorder.record(properties, |context| unsafe {
            fill_buffer(context, target, pattern, pattern_bytes, offset, bytes)
        })
    })
}

pub extern "C" fn clCommandFillImageKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList,
    image: Handle<MemoryObject>,
    colour: In<u32>,
    origin: Triple,
    region: Triple,
    wait_count: PointCount,
    wait_list: PointList,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    status(|| {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, point, handle)?;
        recorder.record(properties, |context| fill_image(context, image, colour, [origin, region]))
    })
}

pub extern "C" fn clCommandSVMMemcpyKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList,
    target: HostPointer,
    source: HostPointer,
    bytes: usize,
    wait_count: PointCount,
    wait_list: PointList,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    status(|| {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, point, handle)?;
        // SAFETY: the host keeps both ranges valid for as long as it runs the buffer.
        recorder.record(properties, |context| unsafe { copy_svm(context, target, source, bytes) })
    })
}

pub extern "C" fn clCommandSVMMemFillKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList,
    pointer: HostPointer,
    pattern: In<u8>,
    pattern_bytes: usize,
    bytes: usize,
    wait_count: PointCount,
    wait_list: PointList,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    status(|| {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, point, handle)?;
        // SAFETY: the host keeps the range valid for as long as it runs the buffer, and
        // `pattern_bytes` is the size of the pattern.
        recorder.record(properties, |context| unsafe {
            fill_svm(context, pointer, pattern, pattern_bytes, bytes)
        })
    })
}

pub extern "C" fn clCommandNDRangeKernelKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: PropertyList,
    kernel: Handle<KernelObject>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    wait_count: PointCount,
    wait_list: PointList,
    point: Out<SyncPoint>,
    handle: Out<Handle<RecordedLaunch>>,
) -> cl_int {
    status(|| {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, point, handle)?;
        let kernel = kernel.get()?;
        // SAFETY: each has a size for each dimension.
        let sizes = unsafe { launch_sizes(dimensions, [offset, global, local]) }?;
        recorder.record_launch(properties, kernel, sizes)
    })
}
