//! Making kernel objects and setting their arguments.

use opencl_sys::*;
use refcl::{Argument, Result, Status, bail, ensure};
use refcl_driver::{AddressSpace, Capability, KernelObject, ParameterKind, ProgramObject};

use crate::entry::{create, status};
use crate::handle::Handle;
use crate::platform::{check_has_extension, check_is_after_1_2};
use crate::pointer::{In, Out, Text};

#[unsafe(no_mangle)]
pub extern "C" fn clCreateKernel(
    program: Handle<ProgramObject>,
    name: Text,
    error_code: Out<cl_int>,
) -> Handle<KernelObject> {
    create(error_code, || KernelObject::new(&program.get()?, &name.read("kernel_name")?))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateKernelsInProgram(
    program: Handle<ProgramObject>,
    capacity: cl_uint,
    kernels: Out<Handle<KernelObject>>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let all = KernelObject::all_of(&program.get()?)?;
        if !kernels.is_null() {
            ensure!(
                all.len() <= capacity as usize,
                InvalidValue,
                "there are {} kernels",
                all.len()
            );
            // SAFETY: there is room for them.
            unsafe { kernels.write_at(0, &all.iter().map(Handle::retained).collect::<Vec<_>>()) };
        }
        count.write(all.len() as cl_uint);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCloneKernel(
    kernel: Handle<KernelObject>,
    error_code: Out<cl_int>,
) -> Handle<KernelObject> {
    create(error_code, || {
        check_is_after_1_2()?;
        Ok(kernel.get()?.duplicate())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainKernel(kernel: Handle<KernelObject>) -> cl_int {
    status(|| kernel.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseKernel(kernel: Handle<KernelObject>) -> cl_int {
    status(|| kernel.release())
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelArg(
    kernel: Handle<KernelObject>,
    index: cl_uint,
    bytes: usize,
    value: In<u8>,
) -> cl_int {
    // SAFETY: `bytes` is the size of the value.
    status(|| unsafe { set_argument(&*kernel.get()?, index as usize, bytes, value) })
}

pub extern "C" fn clSetKernelArgDevicePointerEXT(
    kernel: Handle<KernelObject>,
    index: cl_uint,
    address: u64,
) -> cl_int {
    status(|| {
        let (kernel, index) = (kernel.get()?, index as usize);
        check_has_extension(Capability::BufferDeviceAddress)?;
        let parameter = kernel.parameter(index)?;
        let is_global = parameter.kind == ParameterKind::Pointer(AddressSpace::Global);
        ensure!(is_global, InvalidArgIndex, "'{}' is no pointer to global memory", parameter.name);
        kernel.set_shared(index, address)
    })
}

/// # Safety
/// Unless `value` is null, it must have `bytes` bytes.
pub unsafe fn set_argument(
    kernel: &KernelObject,
    index: usize,
    bytes: usize,
    value: In<u8>,
) -> Result<()> {
    // SAFETY: as the caller promises.
    let value = (!value.is_null()).then(|| unsafe { value.bytes(bytes, "arg_value") });
    let parameter = kernel.parameter(index)?;
    let name = &parameter.name;
    if parameter.kind == ParameterKind::Pointer(AddressSpace::Local) {
        ensure!(value.is_none(), InvalidArgValue, "'{name}' is local, so arg_value must be null");
        return kernel.set(index, Argument::local(bytes));
    }
    kernel.check_argument_size(index, bytes)?;
    let value = value.transpose()?;
    match parameter.kind {
        _ if parameter.is_queue => {
            let queue = handle_in(value).get().map_err(|it| Status::InvalidDeviceQueue.because(it));
            kernel.set_queue(index, &*queue?)
        }
        ParameterKind::Numbers { .. } | ParameterKind::Aggregate { .. } => match value {
            Some(value) => kernel.set(index, Argument::bytes(value)),
            None => bail!(InvalidArgValue, "'{name}' needs an arg_value"),
        },
        ParameterKind::Pointer(_) => match handle_in(value).optional()? {
            Some(buffer) => kernel.set_memory(index, &buffer),
            None => kernel.set(index, Argument::null()),
        },
        ParameterKind::Image { .. } => kernel.set_memory(index, &handle_in(value).get()?),
        ParameterKind::Sampler => kernel.set_sampler(index, &*handle_in(value).get()?),
    }
}

/// No value at all counts as a null handle.
fn handle_in<T>(value: Option<&[u8]>) -> Handle<T> {
    Handle::at(value.and_then(<[u8]>::first_chunk).map_or(0, |it| usize::from_ne_bytes(*it)))
}
