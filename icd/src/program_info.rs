//! Queries about programs and their builds.

use opencl_sys::*;
use refcl_driver::{Build, DeviceObject, ProgramObject};

use crate::entry::status;
use crate::handle::Handle;
use crate::pointer::Out;
use crate::query::{AnswerOut, Capacity, Query};

#[unsafe(no_mangle)]
pub extern "C" fn clGetProgramInfo(
    handle: Handle<ProgramObject>,
    name: cl_program_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (program, query) = (handle.get()?, Query::new(capacity, value, size));
        let binaries = || program.builds().iter().map(Build::binary).collect::<Vec<_>>();
        match name {
            CL_PROGRAM_REFERENCE_COUNT => query.answer(handle.references()),
            CL_PROGRAM_CONTEXT => query.answer(&program.context),
            CL_PROGRAM_NUM_DEVICES => query.answer(program.devices.len() as cl_uint),
            CL_PROGRAM_DEVICES => query.answer(&program.devices),
            CL_PROGRAM_SOURCE => {
                query.answer_parts(program.source().map_or(&[], |it| it.bytes), &[0])
            }
            CL_PROGRAM_IL => query.answer_parts(&program.spirv().unwrap_or_default(), &[]),
            CL_PROGRAM_BINARY_SIZES => {
                query.answer(binaries().iter().map(Vec::len).collect::<Vec<_>>())
            }
            CL_PROGRAM_BINARIES => {
                for (place, binary) in query.places(program.devices.len())?.iter().zip(binaries()) {
                    // SAFETY: the host has made room for the size that it was told.
                    unsafe { place.write_at(0, &binary) };
                }
                Ok(())
            }
            CL_PROGRAM_NUM_KERNELS => query.answer(program.executable()?.kernels().len()),
            CL_PROGRAM_KERNEL_NAMES => query.answer(program.executable()?.kernel_names().join(";")),
            CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
                query.answer(false)
            }
            _ => query.unknown(name),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetProgramBuildInfo(
    program: Handle<ProgramObject>,
    device: Handle<DeviceObject>,
    name: cl_program_build_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let build = program.get()?.build_for(&*device.get()?)?;
        let query = Query::new(capacity, value, size);
        match name {
            CL_PROGRAM_BUILD_STATUS => query.answer(build.status as cl_build_status),
            CL_PROGRAM_BUILD_OPTIONS => query.answer(build.options),
            CL_PROGRAM_BUILD_LOG => query.answer(build.log),
            CL_PROGRAM_BINARY_TYPE => query.answer(
                build
                    .binary_type()
                    .map_or(CL_PROGRAM_BINARY_TYPE_NONE, |it| it as cl_program_binary_type),
            ),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
                query.answer(build.global_variable_bytes() as usize)
            }
            _ => query.unknown(name),
        }
    })
}
