//! Finding the functions of extensions by name, and calling what is found.

use std::ffi::{CStr, c_void};

use refcl_tests::{context, device};

use super::raw::*;

/// What the driver finds with a platform and without one, which must be the same.
fn address(name: &CStr) -> *mut c_void {
    let platform = platform();
    let found = direct!(clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()));
    assert_eq!(direct!(clGetExtensionFunctionAddress(name.as_ptr())), found, "{name:?}");
    found
}

/// Looks up a function, whose type is `$type`, and calls it.
macro_rules! call {
    ($name:literal as $type:ty, ($($argument:expr),* $(,)?)) => {{
        let address = address($name);
        // SAFETY: the headers give the function this type, which is a pointer that may be null.
        let function = unsafe { std::mem::transmute::<*mut c_void, $type>(address) }.unwrap();
        // SAFETY: as in `cl!`.
        unsafe { function($($argument),*) }
    }};
}

#[test]
fn nothing_is_found_for_an_unknown_name_or_platform() {
    assert!(address(c"clNoSuchFunctionKHR").is_null());
    let (device, name) = (device().handle(), c"clIcdGetPlatformIDsKHR".as_ptr());
    assert!(direct!(clGetExtensionFunctionAddressForPlatform(device, name)).is_null());
}

#[test]
fn the_function_for_loaders_lists_the_platform() {
    let (mut found, mut count) = (null_mut(), 0);
    let code =
        call!(c"clIcdGetPlatformIDsKHR" as clIcdGetPlatformIDsKHR_t, (1, &mut found, &mut count));
    assert_eq!((code, count, found), (CL_SUCCESS, 1, platform()));
}

#[test]
fn the_extension_for_queues_makes_one_with_properties() {
    let (context, mut code) = (context(), 1);
    let properties = [CL_QUEUE_PROPERTIES.into(), CL_QUEUE_PROFILING_ENABLE, 0];
    let queue = call!(
        c"clCreateCommandQueueWithPropertiesKHR" as clCreateCommandQueueWithPropertiesKHR_t,
        (context.handle(), device().handle(), properties.as_ptr(), &mut code)
    );
    assert_eq!(code, CL_SUCCESS);
    assert_eq!(info!(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES) -> u64), properties[1]);
}

#[test]
fn the_extension_for_sub_groups_answers_as_the_core_function_does() {
    let kernel = kernel(&context(), "kernel void k() {}", &[]);
    let (kernel, device, name) =
        (kernel.handle(), device().handle(), CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE);
    let (mut local, mut count) = (100usize, 0usize);
    let local = erased(&mut local);
    let code = call!(
        c"clGetKernelSubGroupInfoKHR" as clGetKernelSubGroupInfoKHR_t,
        (kernel, device, name, 8, local, 8, erased(&mut count), null_mut())
    );
    assert_eq!(code, CL_SUCCESS);
    assert_eq!(count, info!(clGetKernelSubGroupInfo(kernel, device, name, 8, local) -> usize));
}

#[test]
fn the_extension_for_work_sizes_suggests_the_size_that_a_launch_gets() {
    let context = context();
    let (queue, out) = (context.queue_handle(), new_buffer(&context, 0, 8));
    let source =
        "kernel void k(global ulong *p) { if (!get_global_id(0)) *p = get_local_size(0); }";
    let (kernel, global, mut local) = (kernel(&context, source, &[out]), 3000, 0);
    let code = call!(
        c"clGetKernelSuggestedLocalWorkSizeKHR" as clGetKernelSuggestedLocalWorkSizeKHR_t,
        (queue, kernel.handle(), 1, null(), &global, &mut local)
    );
    complete!(clEnqueueNDRangeKernel(queue, kernel.handle(), 1, null(), &global, null()));
    assert_eq!((code, local), (CL_SUCCESS, read(queue, out)));
}
