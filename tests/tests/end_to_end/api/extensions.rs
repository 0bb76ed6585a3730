//! Finding the functions of extensions by name, and calling what is found.

use refcl_tests::{context, device};

use super::checked::run;
use super::images::{format, shape};
use super::profiles::on_device;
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

#[test]
fn a_queue_takes_hints_of_three_levels() {
    let (context, device) = (context(), device().handle());
    for hint in [CL_QUEUE_PRIORITY_KHR, CL_QUEUE_THROTTLE_KHR] {
        let made = [1, 2, 4, 3].map(|level| {
            make!(clCreateCommandQueueWithProperties(
                context.handle(),
                device,
                [hint, level, 0].as_ptr()
            ))
        });
        assert_eq!(made.map(Result::err), [None, None, None, Some(CL_INVALID_VALUE)]);
    }
}

fn srgb_image(context: &Context, flags: cl_mem_flags) -> Result<Handle, cl_int> {
    let (format, shape) = (format(CL_sRGBA, CL_UNORM_INT8), shape(CL_MEM_OBJECT_IMAGE2D, [1; 3]));
    make!(clCreateImage(context.handle(), flags, &format, &shape, null_mut()))
}

#[test]
fn a_write_to_an_srgb_image_converts_all_but_alpha() {
    let context = context();
    let (queue, image) = (context.queue_handle(), srgb_image(&context, CL_MEM_WRITE_ONLY).unwrap());
    let source =
        "kernel void k(write_only image2d_t i) { write_imagef(i, (int2)0, (float4)0.5f); }";
    run(&context, source, &[image]);
    let (out, origin, region) = (new_buffer(&context, 0, 4), [0; 3], [1; 3]);
    complete!(clEnqueueCopyImageToBuffer(queue, image, out, origin.as_ptr(), region.as_ptr(), 0));
    assert_eq!(read::<[u8; 4]>(queue, out), [188, 188, 188, 128]);
}

#[test]
fn without_its_extension_an_srgb_image_is_only_for_reading() {
    on_device("without = ['cl_khr_srgb_image_writes']", || {
        let made = [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY].map(|it| srgb_image(&context(), it).err());
        assert_eq!(made, [None, Some(CL_IMAGE_FORMAT_NOT_SUPPORTED)]);
    });
}

#[test]
fn a_loader_of_version_2_gets_its_word_into_every_handle() {
    in_own_process(&[], || {
        // SAFETY: under that version, every object starts with two words.
        let words = |handle: Handle| unsafe { *handle.cast::<[usize; 2]>() };
        let tag = dispatch_table().clUnloadCompiler.unwrap() as usize;
        assert_eq!(&tag.to_be_bytes(), b"OPENCL31");
        let (platform, old, name) = (platform(), context(), c"clFinish".as_ptr());
        let found = extension!(c"clIcdGetFunctionAddressForPlatformKHR"(platform, name) -> usize);
        assert_eq!(found, dispatch_table().clFinish.unwrap() as usize);
        let set =
            |handle, word: usize| extension!(c"clIcdSetPlatformDispatchDataKHR"(handle, word));
        assert_eq!(set(old.handle(), 1), CL_INVALID_PLATFORM);
        // If the system's loader has put a word there, it needs that one.
        let word = words(platform)[1].max(8);
        assert_eq!(set(platform, word), CL_SUCCESS);
        let many = (0..1000).map(|_| direct!(clCreateUserEvent(old.handle(), null_mut())));
        assert!(many.chain([platform, old.handle()]).all(|handle| words(handle)[1] == word));
    });
}
