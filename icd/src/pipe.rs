//! Making pipes, and asking about them.

use opencl_sys::*;
use refcl::{bail, ensure};
use refcl_driver::{Context, MemoryFlags, MemoryObject, PipeShape};

use crate::entry::{create, status};
use crate::handle::Handle;
use crate::pointer::{In, Out};
use crate::query::{AnswerOut, Capacity, EMPTY_LIST, Query};

#[unsafe(no_mangle)]
pub extern "C" fn clCreatePipe(
    context: Handle<Context>,
    flags: cl_mem_flags,
    packet_bytes: cl_uint,
    capacity: cl_uint,
    properties: In<cl_pipe_properties>,
    error_code: Out<cl_int>,
) -> Handle<MemoryObject> {
    create(error_code, || {
        let context = context.get()?;
        context.check_has_pipes()?;
        ensure!(properties.is_null(), InvalidValue, "properties must be null");
        let flags = MemoryFlags::parse(flags, context.profile())?;
        MemoryObject::new_pipe(context, flags, PipeShape { packet_bytes, capacity })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetPipeInfo(
    pipe: Handle<MemoryObject>,
    name: cl_pipe_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let query = Query::new(capacity, value, size);
        let Some(shape) = pipe.get()?.pipe else {
            bail!(InvalidMemObject, "the object is no pipe")
        };
        match name {
            CL_PIPE_PACKET_SIZE => query.answer(shape.packet_bytes),
            CL_PIPE_MAX_PACKETS => query.answer(shape.capacity),
            CL_PIPE_PROPERTIES => query.answer(EMPTY_LIST),
            _ => query.unknown(name),
        }
    })
}
