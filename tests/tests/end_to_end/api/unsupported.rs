//! Optional features that the device lacks: its queries must say so, and their calls must fail.

use std::ffi::c_void;

use refcl_tests::{context, device};

use super::raw::*;

#[test]
fn there_are_no_destructors_of_programs() {
    extern "C" fn nothing(_: Handle, _: *mut c_void) {}
    let context = context();
    let program = context.build(b"kernel void k() {}", "").unwrap();
    let name = CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT;
    assert_eq!(info!(clGetProgramInfo(program.handle(), name) -> cl_bool), CL_FALSE);
    let register = |program| cl!(clSetProgramReleaseCallback(program, Some(nothing), null_mut()));
    assert_eq!(register(program.handle()), CL_INVALID_OPERATION);
    assert_eq!(register(context.handle()), CL_INVALID_PROGRAM);
}

#[test]
fn there_are_no_built_in_kernels() {
    let context = context();
    assert_eq!(device().text(CL_DEVICE_BUILT_IN_KERNELS).unwrap(), "");
    let create = |context, count, device: Handle| {
        make!(clCreateProgramWithBuiltInKernels(context, count, &device, c"k".as_ptr()))
    };
    assert_eq!(create(context.handle(), 1, device().handle()), Err(CL_INVALID_VALUE));
    assert_eq!(create(context.handle(), 0, device().handle()), Err(CL_INVALID_VALUE));
    assert_eq!(create(sub_context(), 1, device().handle()), Err(CL_INVALID_DEVICE));
    assert_eq!(create(context.queue_handle(), 1, device().handle()), Err(CL_INVALID_CONTEXT));
}

/// The specification names no error here. But loaders export these functions whatever the driver
/// has, so a program can call them, and must then see a failure.
#[test]
fn nothing_is_shared_with_opengl() {
    const GL_TEXTURE_2D: cl_uint = 0x0de1;
    assert!(!device().text(CL_DEVICE_EXTENSIONS).unwrap().contains("cl_khr_gl_"));
    let context = context();
    let (queue, buffer) = (context.queue_handle(), new_buffer(&context, 0, 4));
    for made in [
        make!(clCreateFromGLBuffer(context.handle(), 0, 1)),
        make!(clCreateFromGLTexture(context.handle(), 0, GL_TEXTURE_2D, 0, 1)),
        make!(clCreateEventFromGLsyncKHR(context.handle(), null_mut())),
    ] {
        assert!(made.is_err_and(cl_int::is_negative), "{made:?}");
    }
    assert!(enqueue!(clEnqueueAcquireGLObjects(queue, 1, &buffer)).is_negative());
}
