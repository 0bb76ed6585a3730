//! Command queues, markers and barriers.

use std::sync::Arc;

use opencl_sys::*;
use refcl::{Result, Status, bail, ensure};
use refcl_driver::{
    Capability, Command, Context, DeviceObject, Event, OnDevice, Queue, QueueProperties,
};

use crate::enqueue::{EventOut, Submission, WaitCount, WaitList};
use crate::entry::{create, status};
use crate::event::events_of_one_context;
use crate::handle::{Handle, properties_of, with_properties};
use crate::platform::{check_is_after_1_2, has_extension};
use crate::pointer::{In, Out};
use crate::properties::{Properties, PropertyList};
use crate::query::{AnswerOut, Capacity, Query};

/// Each queue has a thread of its own, so these change nothing.
const HINTS: [(Capability, cl_uint); 2] = [
    (Capability::PriorityHints, CL_QUEUE_PRIORITY_KHR as cl_uint),
    (Capability::ThrottleHints, CL_QUEUE_THROTTLE_KHR as cl_uint),
];
/// High, medium and low, which are the same for both hints.
const HINT_LEVELS: [u64; 3] = [1 << 0, 1 << 1, 1 << 2];

/// Gives those that a queue of the host's can have too.
fn parse_properties(bits: cl_command_queue_properties) -> Result<QueueProperties> {
    let host_bits = bits & !(CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT);
    let Some(properties) = QueueProperties::from_bits(host_bits) else {
        bail!(InvalidValue, "{bits:#x} has bits that are no queue properties");
    };
    let is_in_order = !properties.contains(QueueProperties::OUT_OF_ORDER);
    ensure!(
        bits == host_bits || !is_in_order,
        InvalidValue,
        "a queue on the device is out of order"
    );
    ensure!(
        bits == host_bits || bits & CL_QUEUE_ON_DEVICE != 0,
        InvalidValue,
        "only a queue on the device can be its default"
    );
    Ok(properties)
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<DeviceObject>,
    properties: cl_command_queue_properties,
    error_code: Out<cl_int>,
) -> Handle<Queue> {
    create(error_code, || {
        let (context, device, parsed) =
            (context.get()?, device.get()?, parse_properties(properties)?);
        ensure!(
            parsed.bits() == properties,
            InvalidQueueProperties,
            "a device queue needs clCreateCommandQueueWithProperties"
        );
        Queue::new(context, device, parsed)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<DeviceObject>,
    properties: PropertyList,
    error_code: Out<cl_int>,
) -> Handle<Queue> {
    create(error_code, || {
        check_is_after_1_2().and_then(|()| new_queue(context, device, properties))
    })
}

/// Unlike the core function, a device of OpenCL 1.2 may have it.
pub extern "C" fn clCreateCommandQueueWithPropertiesKHR(
    context: Handle<Context>,
    device: Handle<DeviceObject>,
    properties: PropertyList,
    error_code: Out<cl_int>,
) -> Handle<Queue> {
    create(error_code, || new_queue(context, device, properties))
}

fn new_queue(
    context: Handle<Context>,
    device: Handle<DeviceObject>,
    properties: PropertyList,
) -> Result<Arc<Queue>> {
    let (context, device) = (context.get()?, device.get()?);
    let mut known = vec![CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE];
    known.extend(HINTS.iter().filter(|it| has_extension(it.0)).map(|it| it.1));
    let list = Properties::read(properties, &known, Status::InvalidValue)?;
    for level in HINTS.iter().filter_map(|it| list.get(it.1)) {
        ensure!(
            HINT_LEVELS.contains(&level),
            InvalidValue,
            "a hint is high, medium or low, not {level:#x}"
        );
    }
    let (bits, size) = (list.get(CL_QUEUE_PROPERTIES).unwrap_or(0), list.get(CL_QUEUE_SIZE));
    let properties = parse_properties(bits)?;
    let queue = if bits & CL_QUEUE_ON_DEVICE == 0 {
        ensure!(size.is_none(), InvalidValue, "only a device queue has a size");
        Queue::new(context, device, properties)?
    } else {
        let has_hint = HINTS.iter().any(|it| list.get(it.1).is_some());
        ensure!(!has_hint, InvalidQueueProperties, "a device queue takes no hints");
        let is_default = bits & CL_QUEUE_ON_DEVICE_DEFAULT != 0;
        Queue::on_device(context, device, properties, size, is_default)?
    };
    Ok(with_properties(queue, list.into_list()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetDefaultDeviceCommandQueue(
    context: Handle<Context>,
    device: Handle<DeviceObject>,
    queue: Handle<Queue>,
) -> cl_int {
    status(|| {
        let context = context.get()?;
        ensure!(context.has_device_queues(), InvalidOperation, "the device has no device queues");
        context.set_default_queue(&*device.get()?, &queue.get()?)
    })
}

fn property_bits(queue: &Queue) -> cl_command_queue_properties {
    let place = match queue.on_device {
        Some(OnDevice { was_default: true, .. }) => CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT,
        Some(_) => CL_QUEUE_ON_DEVICE,
        None => 0,
    };
    queue.properties().bits() | place
}

fn host_queue(queue: Handle<Queue>) -> Result<Arc<Queue>> {
    queue.get().and_then(|queue| queue.check_is_on_host().map(|()| queue))
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainCommandQueue(queue: Handle<Queue>) -> cl_int {
    status(|| queue.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseCommandQueue(queue: Handle<Queue>) -> cl_int {
    status(|| queue.held().map(|queue| queue.flush()).and_then(|()| queue.release()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetCommandQueueInfo(
    handle: Handle<Queue>,
    name: cl_command_queue_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (queue, query) = (handle.get()?, Query::new(capacity, value, size));
        match name {
            CL_QUEUE_CONTEXT => query.answer(&queue.context),
            CL_QUEUE_DEVICE => query.answer(&queue.device),
            CL_QUEUE_REFERENCE_COUNT => query.answer(handle.references()),
            CL_QUEUE_PROPERTIES => query.answer(property_bits(&queue)),
            CL_QUEUE_PROPERTIES_ARRAY => query.answer(properties_of(&queue)),
            CL_QUEUE_DEVICE_DEFAULT => query.answer(queue.device_default()),
            CL_QUEUE_SIZE => match queue.on_device {
                Some(OnDevice { bytes, .. }) => query.answer(bytes),
                None => bail!(InvalidCommandQueue, "only a device queue has a size"),
            },
            _ => query.unknown(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetCommandQueueProperty(
    queue: Handle<Queue>,
    bits: cl_command_queue_properties,
    enable: cl_bool,
    old: Out<cl_command_queue_properties>,
) -> cl_int {
    status(|| {
        let queue = host_queue(queue)?;
        let Some(changed) = QueueProperties::from_bits(bits) else {
            bail!(InvalidValue, "{bits:#x} has bits that are no properties which can change");
        };
        if changed.contains(QueueProperties::OUT_OF_ORDER) {
            // What was enqueued in one mode comes before all that is enqueued in the other.
            barrier(queue.clone(), Vec::new())?;
        }
        old.write(queue.change_properties(changed, enable != CL_FALSE).bits());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clFlush(queue: Handle<Queue>) -> cl_int {
    status(|| host_queue(queue).map(|queue| queue.flush()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clFinish(queue: Handle<Queue>) -> cl_int {
    status(|| host_queue(queue).map(|queue| queue.finish()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMarkerWithWaitList(
    queue: Handle<Queue>,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        Submission::new(queue, wait_count, wait_list, event)?
            .submit(CL_COMMAND_MARKER, Command::MARKER)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueBarrierWithWaitList(
    queue: Handle<Queue>,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        let submission = Submission::new(queue, wait_count, wait_list, event)?;
        submission.submit(CL_COMMAND_BARRIER, Command::BARRIER)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMarker(queue: Handle<Queue>, event: EventOut) -> cl_int {
    status(|| {
        let submission = Submission::after(queue.get()?, Vec::new(), event.required("event")?)?;
        submission.submit(CL_COMMAND_MARKER, Command::MARKER)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueBarrier(queue: Handle<Queue>) -> cl_int {
    status(|| barrier(queue.get()?, Vec::new()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWaitForEvents(
    queue: Handle<Queue>,
    count: cl_uint,
    events: In<Handle<Event>>,
) -> cl_int {
    // SAFETY: the count is this list's.
    status(|| barrier(queue.get()?, unsafe { events_of_one_context(count, events) }?))
}

fn barrier(queue: Arc<Queue>, wait_list: Vec<Arc<Event>>) -> Result<()> {
    Submission::after(queue, wait_list, Out::NULL)?.submit(CL_COMMAND_BARRIER, Command::BARRIER)
}
