//! Handles that are wrong, and the lifetimes of objects.

use std::ffi::c_void;

use refcl_tests::context;

use super::raw::*;

#[test]
fn null_released_and_wrong_kinds_of_handle_are_errors() {
    let context = context();
    let released = new_buffer(&context, 0, 4);
    ok!(clReleaseMemObject(released));
    let live = new_buffer(&context, 0, 4);
    for bad in [null_mut(), released, context.handle()] {
        assert_eq!(cl!(clRetainMemObject(bad)), CL_INVALID_MEM_OBJECT);
        assert_eq!(cl!(clReleaseMemObject(bad)), CL_INVALID_MEM_OBJECT);
        assert_eq!(cl!(clFinish(bad)), CL_INVALID_COMMAND_QUEUE);
        assert_eq!(cl!(clReleaseKernel(bad)), CL_INVALID_KERNEL);
        let copy = enqueue!(clEnqueueCopyBuffer(context.queue_handle(), live, bad, 0, 0, 4));
        assert_eq!(copy, CL_INVALID_MEM_OBJECT);
    }
}

#[test]
fn a_wild_handle_in_a_list_is_never_followed() {
    let (context, wild): (_, Handle) = (context(), std::ptr::without_provenance_mut(0x1234));
    let code =
        cl!(clEnqueueMarkerWithWaitList(context.queue_handle(), 1, &raw const wild, null_mut()));
    assert_eq!(code, CL_INVALID_EVENT_WAIT_LIST);
}

#[test]
fn objects_of_two_contexts_do_not_mix() {
    let (first, second) = (context(), context());
    let (own, mut foreign) = (new_buffer(&first, 0, 4), new_buffer(&second, 0, 4));
    let copy = enqueue!(clEnqueueCopyBuffer(first.queue_handle(), own, foreign, 0, 0, 4));
    assert_eq!(copy, CL_INVALID_CONTEXT);
    let kernel = kernel(&first, "kernel void k(global int *p) {}", &[]);
    assert_eq!(
        cl!(clSetKernelArg(kernel.handle(), 0, 8, erased(&mut foreign))),
        CL_INVALID_CONTEXT
    );
}

#[test]
fn an_object_outlives_its_references_while_another_needs_it() {
    unsafe extern "C" fn count(_: Handle, calls: *mut c_void) {
        // SAFETY: the test passes its own counter, and this runs on its thread.
        unsafe { *calls.cast::<u32>() += 1 }
    }
    let (context, mut calls) = (context(), 0u32);
    let (parent, mut region) = (new_buffer(&context, 0, 256), [128usize, 4]);
    ok!(clSetMemObjectDestructorCallback(parent, Some(count), erased(&mut calls)));
    let kind = CL_BUFFER_CREATE_TYPE_REGION;
    let part = make!(clCreateSubBuffer(parent, 0, kind, erased(&mut region))).unwrap();
    assert_eq!(info!(clGetMemObjectInfo(parent, CL_MEM_REFERENCE_COUNT) -> u32), 1);
    ok!(clReleaseMemObject(parent));
    assert_eq!(cl!(clReleaseMemObject(parent)), CL_INVALID_MEM_OBJECT);
    assert_eq!(info!(clGetMemObjectInfo(parent, CL_MEM_SIZE) -> usize), 256);
    assert_eq!(calls, 0);
    ok!(clReleaseMemObject(part));
    assert_eq!(calls, 1);
}

#[test]
fn a_released_argument_fails_the_launch() {
    let context = context();
    let buffer = new_buffer(&context, 0, 4);
    let kernel = kernel(&context, "kernel void k(global int *p) { *p = 1; }", &[buffer]);
    ok!(clReleaseMemObject(buffer));
    let launch = enqueue!(clEnqueueTask(context.queue_handle(), kernel.handle()));
    assert_eq!(launch, CL_INVALID_KERNEL_ARGS);
}
