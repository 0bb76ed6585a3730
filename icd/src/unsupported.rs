//! The entry points of features that the device does not have.

use opencl_sys::*;
use refcl::{Result, bail};
use refcl_driver::{Context, DeviceObject, Object, ProgramObject};

use crate::entry::{status, value};
use crate::handle::Handle;
use crate::pointer::{HostPointer, In, Out, objects};

/// An argument that is not looked at. All are integers or pointers, and so are passed alike.
type Unread = usize;

fn lacks<T: Object, R>(handle: Handle<T>, feature: &str) -> Result<R> {
    handle.get()?;
    bail!(InvalidOperation, "the device has no {feature}")
}

/// Fills the slots of other extensions. The C caller clears away whatever arguments it passed.
pub extern "C" fn refuse() -> cl_int {
    status(|| bail!(InvalidOperation, "the device does not have this extension"))
}

/// As [`refuse`], for the functions that make an object and store their error code.
pub extern "C" fn refuse_after_two(_: Unread, _: Unread, error_code: Out<cl_int>) -> HostPointer {
    error_code.write(refuse());
    HostPointer::default()
}

pub extern "C" fn refuse_after_three(
    _: Unread,
    _: Unread,
    _: Unread,
    error_code: Out<cl_int>,
) -> HostPointer {
    refuse_after_two(0, 0, error_code)
}

pub extern "C" fn refuse_after_four(
    _: Unread,
    _: Unread,
    _: Unread,
    _: Unread,
    error_code: Out<cl_int>,
) -> HostPointer {
    refuse_after_two(0, 0, error_code)
}

pub extern "C" fn refuse_after_five(
    _: Unread,
    _: Unread,
    _: Unread,
    _: Unread,
    _: Unread,
    error_code: Out<cl_int>,
) -> HostPointer {
    refuse_after_two(0, 0, error_code)
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetProgramReleaseCallback(program: Handle<ProgramObject>) -> cl_int {
    status(|| lacks(program, "destructors of program-scope variables"))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithBuiltInKernels(
    context: Handle<Context>,
    device_count: cl_uint,
    devices: In<Handle<DeviceObject>>,
    _: Unread,
    error_code: Out<cl_int>,
) -> HostPointer {
    value(error_code, || {
        let context = context.get()?;
        // SAFETY: the count is this list's.
        let devices = objects(unsafe { devices.list(device_count, "device_list") }?)?;
        devices.iter().try_for_each(|device| context.check_has(device))?;
        bail!(InvalidValue, "the device has no built-in kernels")
    })
}
