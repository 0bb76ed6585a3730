//! Making kernel objects and setting their arguments.

use opencl_sys::*;
use refcl::driver::{AddressSpace, KernelObject, ParameterKind, ProgramObject};
use refcl::{Argument, Result, ensure};

use crate::entry::{create, status};
use crate::handle::Handle;
use crate::pointer::{In, Out};

pub extern "C" fn clCreateKernel(
    program: Handle<ProgramObject>,
    name: In<u8>,
    error_code: Out<cl_int>,
) -> Handle<KernelObject> {
    create(error_code, || KernelObject::new(&program.get()?, &name.text("kernel_name")?))
}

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
            kernels.write_all(&all.iter().map(Handle::retained).collect::<Vec<_>>());
        }
        count.write(all.len() as cl_uint);
        Ok(())
    })
}

pub extern "C" fn clCloneKernel(
    kernel: Handle<KernelObject>,
    error_code: Out<cl_int>,
) -> Handle<KernelObject> {
    create(error_code, || Ok(kernel.get()?.duplicate()))
}

pub extern "C" fn clRetainKernel(kernel: Handle<KernelObject>) -> cl_int {
    status(|| kernel.retain())
}

pub extern "C" fn clReleaseKernel(kernel: Handle<KernelObject>) -> cl_int {
    status(|| kernel.release())
}

pub extern "C" fn clSetKernelArg(
    kernel: Handle<KernelObject>,
    index: cl_uint,
    bytes: usize,
    value: In<u8>,
) -> cl_int {
    status(|| set_argument(&*kernel.get()?, index as usize, bytes, value))
}

fn set_argument(kernel: &KernelObject, index: usize, bytes: usize, value: In<u8>) -> Result<()> {
    let parameter = kernel.parameter(index)?;
    let name = &parameter.name;
    if parameter.kind == ParameterKind::Pointer(AddressSpace::Local) {
        ensure!(value.is_null(), InvalidArgValue, "'{name}' is local, so arg_value must be null");
        return kernel.set(index, Argument::local(bytes));
    }
    kernel.check_argument_size(index, bytes)?;
    match parameter.kind {
        ParameterKind::Numbers { .. } | ParameterKind::Aggregate { .. } => {
            ensure!(!value.is_null(), InvalidArgValue, "'{name}' needs an arg_value");
            kernel.set(index, Argument::bytes(value.bytes(bytes, "arg_value")?))
        }
        ParameterKind::Pointer(_) => match handle_at(value).optional()? {
            Some(buffer) => kernel.set_memory(index, &buffer),
            None => kernel.set(index, Argument::null()),
        },
        ParameterKind::Image { .. } => kernel.set_memory(index, &handle_at(value).get()?),
        ParameterKind::Sampler => kernel.set_sampler(index, &*handle_at(value).get()?),
    }
}

/// No value at all counts as a null handle.
fn handle_at<T>(value: In<u8>) -> Handle<T> {
    value.cast().at(0).unwrap_or_default()
}
