//! Making buffers, and what holds for all memory objects.

use std::sync::Arc;

use opencl_sys::*;
use refcl::{Result, Status, ensure};
use refcl_driver::{Capability, Context, MemoryFlags, MemoryObject};

use crate::entry::{create, status};
use crate::handle::{Handle, properties_of, with_properties};
use crate::image::object_type;
use crate::platform::{check_has_extension, check_is_after_1_2};
use crate::pointer::{HostPointer, In, Out, required};
use crate::properties::{Properties, PropertyList};
use crate::query::{AnswerOut, Capacity, NULL, Query};

const PRIVATE_ADDRESS: cl_uint = CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT as cl_uint;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    bytes: usize,
    host: HostPointer,
    error_code: Out<cl_int>,
) -> Handle<MemoryObject> {
    create(error_code, || new_buffer(context, PropertyList::NULL, flags, bytes, host))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateBufferWithProperties(
    context: Handle<Context>,
    properties: PropertyList,
    flags: cl_mem_flags,
    bytes: usize,
    host: HostPointer,
    error_code: Out<cl_int>,
) -> Handle<MemoryObject> {
    create(error_code, || {
        check_is_after_1_2()?;
        new_buffer(context, properties, flags, bytes, host)
    })
}

fn new_buffer(
    context: Handle<Context>,
    properties: PropertyList,
    flags: cl_mem_flags,
    bytes: usize,
    host: HostPointer,
) -> Result<Arc<MemoryObject>> {
    let context = context.get()?;
    let properties = Properties::read(properties, &[PRIVATE_ADDRESS], Status::InvalidProperty)?;
    let wants_address = properties.get(PRIVATE_ADDRESS);
    if let Some(wish) = wants_address {
        check_has_extension(Capability::BufferDeviceAddress)?;
        ensure!(wish <= 1, InvalidProperty, "CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT takes a cl_bool");
    }
    // SAFETY: the host passes memory of the buffer's size, for as long as its flags say.
    let host = unsafe { host.viewer() };
    let flags = MemoryFlags::parse(flags, context.profile())?;
    let buffer = MemoryObject::new_buffer(context, flags, bytes, host)?;
    if wants_address == Some(CL_TRUE.into()) {
        buffer.give_device_address();
    }
    Ok(with_properties(buffer, properties.into_list()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSubBuffer(
    buffer: Handle<MemoryObject>,
    flags: cl_mem_flags,
    create_type: cl_buffer_create_type,
    region: In<[usize; 2]>,
    error_code: Out<cl_int>,
) -> Handle<MemoryObject> {
    create(error_code, || {
        let buffer = buffer.get()?;
        let is_region = create_type == CL_BUFFER_CREATE_TYPE_REGION;
        ensure!(is_region, InvalidValue, "the type must be CL_BUFFER_CREATE_TYPE_REGION");
        let [offset, bytes] = region.read("buffer_create_info")?;
        buffer.sub_buffer(MemoryFlags::parse(flags, buffer.context.profile())?, offset, bytes)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainMemObject(memory: Handle<MemoryObject>) -> cl_int {
    status(|| memory.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseMemObject(memory: Handle<MemoryObject>) -> cl_int {
    status(|| memory.release())
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetMemObjectDestructorCallback(
    handle: Handle<MemoryObject>,
    callback: Option<extern "C" fn(Handle<MemoryObject>, HostPointer)>,
    user_data: HostPointer,
) -> cl_int {
    status(|| {
        let (memory, callback) = (handle.get()?, required(callback)?);
        memory.destructors.add(move || callback(handle, user_data));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetMemObjectInfo(
    handle: Handle<MemoryObject>,
    name: cl_mem_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (memory, query) = (handle.get()?, Query::new(capacity, value, size));
        let kind = memory.image.map(|shape| shape.layout.kind);
        match name {
            CL_MEM_TYPE if memory.pipe.is_some() => query.answer(CL_MEM_OBJECT_PIPE),
            CL_MEM_TYPE => query.answer(kind.map_or(CL_MEM_OBJECT_BUFFER, object_type)),
            CL_MEM_FLAGS => query.answer(memory.flags.bits()),
            CL_MEM_SIZE => query.answer(memory.view().len()),
            CL_MEM_HOST_PTR if memory.flags.contains(MemoryFlags::USE_HOST_PTR) => {
                query.answer(HostPointer::to(memory.view_for_host()).address())
            }
            CL_MEM_HOST_PTR => query.answer(NULL),
            CL_MEM_MAP_COUNT => query.answer(memory.map_count() as cl_uint),
            CL_MEM_REFERENCE_COUNT => query.answer(handle.references()),
            CL_MEM_CONTEXT => query.answer(&memory.context),
            CL_MEM_ASSOCIATED_MEMOBJECT => query.answer(&memory.parent),
            CL_MEM_OFFSET => query.answer(memory.offset),
            CL_MEM_USES_SVM_POINTER => query.answer(memory.shared_allocation().is_some()),
            CL_MEM_PROPERTIES => query.answer(properties_of(&memory)),
            CL_MEM_DEVICE_ADDRESS_EXT => {
                let address = memory.device_address().ok_or_else(|| {
                    let cause = "the buffer was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT";
                    Status::InvalidOperation.because(cause)
                })?;
                query.answer(vec![address; memory.context.devices.len()])
            }
            _ => query.unknown(name),
        }
    })
}
