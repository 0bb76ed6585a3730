//! Finding the functions of extensions by name, and calling what is found.

use refcl_tests::{context, device};

use super::raw::*;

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

#[test]
fn a_required_sub_group_size_rules_the_queries_about_its_kernel() {
    let (context, device) = (context(), device().handle());
    let sizes = info_list!(clGetDeviceInfo(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL) -> usize);
    assert_eq!(sizes, [1, 2, 4, 8, 16, 32, 64, 128]);
    for (attribute, expected) in
        [("", [0, 32, 4]), ("__attribute__((intel_reqd_sub_group_size(8)))", [8, 8, 13])]
    {
        let kernel = kernel(&context, &format!("{attribute} kernel void k() {{}}"), &[]);
        let (kernel, mut local) = (kernel.handle(), 100usize);
        let local = erased(&mut local);
        let answers = [
            CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL,
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
        ]
        .map(|name| info!(clGetKernelSubGroupInfo(kernel, device, name, 8, local) -> usize));
        assert_eq!(answers, expected);
        let spilt = CL_KERNEL_SPILL_MEM_SIZE_INTEL;
        assert_eq!(info!(clGetKernelWorkGroupInfo(kernel, device, spilt) -> u64), 0);
    }
}

#[test]
fn float_and_double_have_every_atomic_and_half_has_none() {
    let [single, double, half] =
        [0x4231, 0x4232, 0x4233].map(|name| info!(clGetDeviceInfo(device().handle(), name) -> u64));
    assert_eq!([single, double, half], [0x70007, 0x70007, 0]);
}

#[test]
fn the_device_and_the_driver_have_uuids_of_their_own() {
    let device = device().handle();
    let [ours, drivers] = [CL_DEVICE_UUID, CL_DRIVER_UUID]
        .map(|name| info_list!(clGetDeviceInfo(device, name) -> u8));
    assert_eq!((ours.len(), ours[6] >> 4), (16, 8));
    assert_ne!(ours, drivers);
    assert_eq!(info!(clGetDeviceInfo(device, CL_DEVICE_LUID_VALID) -> u32), CL_FALSE);
}
