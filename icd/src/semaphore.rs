//! `cl_khr_semaphore`. Its semaphores are binary, so they take no payloads.

use std::sync::Arc;

use opencl_sys::*;
use refcl::{Result, Status, bail, ensure};
use refcl_driver::{Context, DeviceObject, Queue, Semaphore};

use crate::enqueue::{EventOut, Submission, WaitCount, WaitList};
use crate::entry::{create, status};
use crate::handle::{Handle, properties_of, with_properties};
use crate::pointer::{In, Out};
use crate::properties::{Properties, PropertyList};
use crate::query::{AnswerOut, Capacity, Query};

pub extern "C" fn clCreateSemaphoreWithPropertiesKHR(
    context: Handle<Context>,
    properties: PropertyList,
    error_code: Out<cl_int>,
) -> Handle<Semaphore> {
    create(error_code, || {
        let context = context.get()?;
        let (kind, devices) = (CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR);
        let properties =
            Properties::read_with_lists(properties, &[kind], &[devices], Status::InvalidProperty)?;
        let Some(kind) = properties.get(kind) else {
            bail!(InvalidValue, "the properties must have CL_SEMAPHORE_TYPE_KHR")
        };
        let is_binary = kind == u64::from(CL_SEMAPHORE_TYPE_BINARY_KHR);
        ensure!(is_binary, InvalidProperty, "{kind:#x} is not a type of semaphore");
        let device = match properties.values(devices) {
            None => None,
            Some(&[device]) => Some(Handle::at(device as usize).get()?),
            Some(_) => bail!(InvalidDevice, "the list of devices must have exactly one"),
        };
        Ok(with_properties(Semaphore::new(context, device)?, properties.into_list()))
    })
}

pub extern "C" fn clRetainSemaphoreKHR(semaphore: Handle<Semaphore>) -> cl_int {
    status(|| semaphore.retain())
}

pub extern "C" fn clReleaseSemaphoreKHR(semaphore: Handle<Semaphore>) -> cl_int {
    status(|| semaphore.release())
}

pub extern "C" fn clGetSemaphoreInfoKHR(
    handle: Handle<Semaphore>,
    name: cl_semaphore_info_khr,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (semaphore, query) = (handle.get()?, Query::new(capacity, value, size));
        match name {
            CL_SEMAPHORE_CONTEXT_KHR => query.answer(&semaphore.context),
            CL_SEMAPHORE_REFERENCE_COUNT_KHR => query.answer(handle.references()),
            CL_SEMAPHORE_PROPERTIES_KHR => query.answer(properties_of(&semaphore)),
            CL_SEMAPHORE_TYPE_KHR => query.answer(CL_SEMAPHORE_TYPE_BINARY_KHR),
            CL_SEMAPHORE_PAYLOAD_KHR => query.answer(u64::from(semaphore.is_signalled())),
            CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR => query.answer(&semaphore.device),
            _ => query.unknown(name),
        }
    })
}

/// It is a function of `cl_khr_external_semaphore`, which the device does not list. Programs that only
/// want plain semaphores look it up with the rest, and the specification lets a look-up succeed for an
/// extension that is absent. No semaphore can be made with a type of handle, so this is its whole job.
pub extern "C" fn clGetSemaphoreHandleForTypeKHR(
    semaphore: Handle<Semaphore>,
    device: Handle<DeviceObject>,
    handle_type: cl_external_semaphore_handle_type_khr,
) -> cl_int {
    status(|| {
        semaphore.get()?.context.check_has(&*device.get()?)?;
        bail!(InvalidValue, "the semaphore was not made to export handles of type {handle_type:#x}")
    })
}

/// # Safety
/// `count` must be the length of the list.
unsafe fn read_semaphores(
    count: cl_uint,
    list: In<Handle<Semaphore>>,
) -> Result<Vec<Arc<Semaphore>>> {
    // SAFETY: as the caller promises.
    unsafe { list.list(count, "sema_objects") }?.into_iter().map(Handle::held).collect()
}

pub extern "C" fn clEnqueueWaitSemaphoresKHR(
    queue: Handle<Queue>,
    count: cl_uint,
    semaphores: In<Handle<Semaphore>>,
    _payloads: In<u64>,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        Submission::new(queue, wait_count, wait_list, event)?.submit_by(|queue, wait_list| {
            // SAFETY: the count is this list's.
            let semaphores = unsafe { read_semaphores(count, semaphores) }?;
            queue.enqueue_wait(CL_COMMAND_SEMAPHORE_WAIT_KHR, &semaphores, wait_list)
        })
    })
}

pub extern "C" fn clEnqueueSignalSemaphoresKHR(
    queue: Handle<Queue>,
    count: cl_uint,
    semaphores: In<Handle<Semaphore>>,
    _payloads: In<u64>,
    wait_count: WaitCount,
    wait_list: WaitList,
    event: EventOut,
) -> cl_int {
    status(|| {
        Submission::new(queue, wait_count, wait_list, event)?.submit_by(|queue, wait_list| {
            // SAFETY: the count is this list's.
            let semaphores = unsafe { read_semaphores(count, semaphores) }?;
            queue.enqueue_signal(CL_COMMAND_SEMAPHORE_SIGNAL_KHR, &semaphores, wait_list)
        })
    })
}
