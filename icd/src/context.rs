//! Contexts, and their way back to the host program.

use std::ffi::{CString, c_char};
use std::sync::Arc;

use opencl_sys::*;
use refcl::{Error, Result, Status, ensure};
use refcl_driver::{Capability, Context, DeviceObject, Host, Platform, View, ZeroedMemory};

use crate::device::device_of_type;
use crate::entry::{create, status};
use crate::handle::{Handle, properties_of, with_properties};
use crate::platform::{check_is_after_1_2, complain, names_of, platform};
use crate::pointer::{HostPointer, In, Out, check_callback, objects, required};
use crate::properties::{Properties, PropertyList};
use crate::query::{AnswerOut, Capacity, Query};

type Notify = extern "C" fn(*const c_char, HostPointer, usize, HostPointer);

struct HostProgram {
    notify: Option<Notify>,
    user_data: HostPointer,
}

impl Host for HostProgram {
    fn print(&self, text: &[u8]) {
        refcl_system::guest::print(text);
    }

    fn can_reach(&self, memory: &View) -> bool {
        refcl_system::guest::is_mapped(memory.host_pointer(), memory.len())
    }

    fn notify(&self, error: &Error) {
        complain(error);
        if let (Some(notify), Ok(text)) = (self.notify, CString::new(error.message.as_str())) {
            notify(text.as_ptr(), HostPointer::default(), 0, self.user_data);
        }
    }
}

fn new_context(
    properties: PropertyList,
    notify: Option<Notify>,
    user_data: HostPointer,
    devices: impl FnOnce() -> Result<Vec<Arc<DeviceObject>>>,
) -> Result<Arc<Context>> {
    let [platform, user_sync] = [CL_CONTEXT_PLATFORM as u32, CL_CONTEXT_INTEROP_USER_SYNC as u32];
    let optional = names_of(Capability::InitializeMemory, &[CL_CONTEXT_MEMORY_INITIALIZE_KHR]);
    let known = [&[platform, user_sync], optional].concat();
    let properties = Properties::read(properties, &known, Status::InvalidProperty)?;
    if let Some(address) = properties.get(platform) {
        Handle::<Platform>::at(address as usize).get()?;
    }
    ensure!(
        properties.get(user_sync).is_none_or(|value| value <= CL_TRUE.into()),
        InvalidProperty,
        "CL_CONTEXT_INTEROP_USER_SYNC must be CL_TRUE or CL_FALSE"
    );
    let zeroed = properties.get(CL_CONTEXT_MEMORY_INITIALIZE_KHR).unwrap_or(0);
    let zeroed = ZeroedMemory::from_bits(zeroed).ok_or_else(|| {
        Status::InvalidProperty.because("only local and private memory can be initialized")
    })?;
    check_callback(&notify, user_data)?;
    let context = Context::new(&devices()?, zeroed, HostProgram { notify, user_data });
    Ok(with_properties(context, properties.into_list()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateContext(
    properties: PropertyList,
    device_count: cl_uint,
    devices: In<Handle<DeviceObject>>,
    notify: Option<Notify>,
    user_data: HostPointer,
    error_code: Out<cl_int>,
) -> Handle<Context> {
    // SAFETY: the count is this list's.
    let devices = || objects(unsafe { devices.list(device_count, "devices") }?);
    create(error_code, || new_context(properties, notify, user_data, devices))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateContextFromType(
    properties: PropertyList,
    device_type: cl_device_type,
    notify: Option<Notify>,
    user_data: HostPointer,
    error_code: Out<cl_int>,
) -> Handle<Context> {
    let devices = || Ok(vec![device_of_type(platform()?, device_type)?]);
    create(error_code, || new_context(properties, notify, user_data, devices))
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainContext(context: Handle<Context>) -> cl_int {
    status(|| context.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseContext(context: Handle<Context>) -> cl_int {
    status(|| context.release())
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetContextInfo(
    handle: Handle<Context>,
    name: cl_context_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (context, query) = (handle.get()?, Query::new(capacity, value, size));
        match name {
            CL_CONTEXT_REFERENCE_COUNT => query.answer(handle.references()),
            CL_CONTEXT_NUM_DEVICES => query.answer(context.devices.len() as cl_uint),
            CL_CONTEXT_DEVICES => query.answer(&context.devices),
            CL_CONTEXT_PROPERTIES => query.answer(properties_of(&context)),
            _ => query.unknown(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetContextDestructorCallback(
    handle: Handle<Context>,
    callback: Option<extern "C" fn(Handle<Context>, HostPointer)>,
    user_data: HostPointer,
) -> cl_int {
    status(|| {
        check_is_after_1_2()?;
        let (context, callback) = (handle.get()?, required(callback)?);
        context.destructors.add(move || callback(handle, user_data));
        Ok(())
    })
}
