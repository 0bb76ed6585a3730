//! Retaining and releasing each kind of object.

use refcl_tests::{context, device};

use super::raw::*;

/// Takes a new object to two references, and then to none. `$invalid` is the error for a handle
/// that is not of its kind.
macro_rules! assert_counts {
    ($object:expr, $retain:ident, $release:ident, $query:ident($name:expr), $invalid:expr) => {{
        let (object, other_kind) = ($object, platform());
        let count = || info!($query(object, $name) -> cl_uint);
        assert_eq!(count(), 1);
        ok!($retain(object));
        assert_eq!(count(), 2);
        ok!($release(object));
        assert_eq!(count(), 1);
        ok!($release(object));
        assert_eq!([cl!($retain(other_kind)), cl!($release(other_kind))], [$invalid; 2]);
    }};
}

#[test]
fn a_sub_device_counts_its_references() {
    assert_counts!(
        sub_device(),
        clRetainDevice,
        clReleaseDevice,
        clGetDeviceInfo(CL_DEVICE_REFERENCE_COUNT),
        CL_INVALID_DEVICE
    );
}

#[test]
fn the_root_device_always_has_one_reference() {
    let root = device().handle();
    let count = || info!(clGetDeviceInfo(root, CL_DEVICE_REFERENCE_COUNT) -> cl_uint);
    ok!(clRetainDevice(root));
    assert_eq!(count(), 1);
    ok!(clReleaseDevice(root));
    assert_eq!(count(), 1);
}

#[test]
fn a_context_counts_its_references() {
    let context = make!(clCreateContext(null(), 1, &device().handle(), None, null_mut())).unwrap();
    assert_counts!(
        context,
        clRetainContext,
        clReleaseContext,
        clGetContextInfo(CL_CONTEXT_REFERENCE_COUNT),
        CL_INVALID_CONTEXT
    );
}

#[test]
fn a_queue_counts_its_references() {
    assert_counts!(
        new_queue(&context(), 0),
        clRetainCommandQueue,
        clReleaseCommandQueue,
        clGetCommandQueueInfo(CL_QUEUE_REFERENCE_COUNT),
        CL_INVALID_COMMAND_QUEUE
    );
}

#[test]
fn a_sampler_counts_its_references() {
    let context = context();
    let sampler = make!(clCreateSamplerWithProperties(context.handle(), null())).unwrap();
    assert_counts!(
        sampler,
        clRetainSampler,
        clReleaseSampler,
        clGetSamplerInfo(CL_SAMPLER_REFERENCE_COUNT),
        CL_INVALID_SAMPLER
    );
}

#[test]
fn a_program_counts_its_references() {
    assert_counts!(
        new_program(&context(), c"kernel void k() {}"),
        clRetainProgram,
        clReleaseProgram,
        clGetProgramInfo(CL_PROGRAM_REFERENCE_COUNT),
        CL_INVALID_PROGRAM
    );
}

#[test]
fn a_kernel_counts_its_references() {
    let program = context().build(b"kernel void k() {}", "").unwrap();
    let kernel = make!(clCreateKernel(program.handle(), c"k".as_ptr())).unwrap();
    assert_counts!(
        kernel,
        clRetainKernel,
        clReleaseKernel,
        clGetKernelInfo(CL_KERNEL_REFERENCE_COUNT),
        CL_INVALID_KERNEL
    );
}

#[test]
fn an_event_counts_its_references() {
    assert_counts!(
        user_event(&context()),
        clRetainEvent,
        clReleaseEvent,
        clGetEventInfo(CL_EVENT_REFERENCE_COUNT),
        CL_INVALID_EVENT
    );
}
