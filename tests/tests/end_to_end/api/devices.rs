//! Finding the platform and its device, and reading their clocks.

use refcl_tests::{context, device};

use super::raw::*;

#[test]
fn the_driver_lists_its_one_platform() {
    let list =
        |room, to, count| call!(c"clGetPlatformIDs" as clIcdGetPlatformIDsKHR_t, (room, to, count));
    let (mut found, mut count) = ([null_mut(); 2], 0);
    assert_eq!(list(0, null_mut(), &raw mut count), CL_SUCCESS);
    assert_eq!(list(2, found.as_mut_ptr(), null_mut()), CL_SUCCESS);
    assert_eq!((count, found), (1, [platform(), null_mut()]));
    assert_eq!(list(0, found.as_mut_ptr(), &raw mut count), CL_INVALID_VALUE);
    assert_eq!(list(1, null_mut(), null_mut()), CL_INVALID_VALUE);
}

#[test]
fn the_platform_gives_its_version_and_extensions_both_as_text_and_as_numbers() {
    let platform = platform();
    let text = |name| info_text!(clGetPlatformInfo(platform, name));
    assert_eq!(text(CL_PLATFORM_PROFILE), "FULL_PROFILE");
    let version = info!(clGetPlatformInfo(platform, CL_PLATFORM_NUMERIC_VERSION) -> cl_version);
    let start = format!("OpenCL {}.{} ", version_major(version), version_minor(version));
    assert!(text(CL_PLATFORM_VERSION).starts_with(&start));

    let rows = info_list!(clGetPlatformInfo(platform, CL_PLATFORM_EXTENSIONS_WITH_VERSION) -> u8);
    let mut names = Vec::from_iter(rows.chunks(size_of::<cl_name_version>()).map(|row| {
        let name = std::ffi::CStr::from_bytes_until_nul(&row[size_of::<cl_version>()..]);
        name.unwrap().to_str().unwrap()
    }));
    let extensions = text(CL_PLATFORM_EXTENSIONS);
    let mut words = Vec::from_iter(extensions.split_whitespace());
    names.sort_unstable();
    words.sort_unstable();
    assert_eq!(names, words);
    assert!(names.contains(&"cl_khr_icd"));

    assert_eq!(ask!(clGetPlatformInfo(platform, UNKNOWN)), CL_INVALID_VALUE);
    assert_eq!(cramped!(clGetPlatformInfo(platform, CL_PLATFORM_NAME)), CL_INVALID_VALUE);
    assert_eq!(ask!(clGetPlatformInfo(device().handle(), CL_PLATFORM_NAME)), CL_INVALID_PLATFORM);
}

#[test]
fn the_device_is_found_by_its_type_and_as_the_default() {
    let (platform, device) = (platform(), device().handle());
    let find = |kind| {
        let (mut found, mut count) = (null_mut(), 0);
        let code = cl!(clGetDeviceIDs(platform, kind, 1, &raw mut found, &raw mut count));
        if code == CL_SUCCESS { Ok((count, found)) } else { Err(code) }
    };
    let (gpu, cpu) = (CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU);
    for kind in [gpu, gpu | cpu, CL_DEVICE_TYPE_DEFAULT, CL_DEVICE_TYPE_ALL] {
        assert_eq!(find(kind), Ok((1, device)), "{kind:#x}");
    }
    assert_eq!(find(CL_DEVICE_TYPE_CUSTOM), Err(CL_DEVICE_NOT_FOUND));
    assert_eq!(find(0), Err(CL_INVALID_DEVICE_TYPE));
    assert_eq!(find(1 << 20), Err(CL_INVALID_DEVICE_TYPE));
    assert_eq!(cl!(clGetDeviceIDs(platform, gpu, 0, &mut null_mut(), &mut 0)), CL_INVALID_VALUE);
    assert_eq!(cl!(clGetDeviceIDs(platform, gpu, 1, null_mut(), null_mut())), CL_INVALID_VALUE);
    assert_eq!(cl!(clGetDeviceIDs(device, gpu, 0, null_mut(), &mut 0)), CL_INVALID_PLATFORM);
}

#[test]
fn the_timers_share_their_clocks_with_each_other_and_with_profiling() {
    let (context, device) = (context(), device().handle());
    let queue = new_queue(&context, CL_QUEUE_PROFILING_ENABLE);
    let kernel = kernel(&context, "kernel void k() {}", &[]);
    let [mut on_device, mut on_host] = [[0u64; 3]; 2];
    ok!(clGetDeviceAndHostTimer(device, &raw mut on_device[0], &raw mut on_host[0]));
    let event = task(queue, &kernel, &[]);
    ok!(clFinish(queue));
    on_device[1] = info!(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START) -> u64);
    ok!(clGetHostTimer(device, &raw mut on_host[1]));
    ok!(clGetDeviceAndHostTimer(device, &raw mut on_device[2], &raw mut on_host[2]));
    for times in [on_device, on_host] {
        assert!(times.is_sorted() && times[0] < times[2], "{times:?}");
    }
}

#[test]
fn a_timer_needs_a_device_and_a_place_for_each_time() {
    let (platform, device) = (platform(), device().handle());
    assert_eq!(cl!(clGetHostTimer(device, null_mut())), CL_INVALID_VALUE);
    assert_eq!(cl!(clGetHostTimer(platform, &mut 0)), CL_INVALID_DEVICE);
    assert_eq!(cl!(clGetDeviceAndHostTimer(device, null_mut(), &mut 0)), CL_INVALID_VALUE);
    assert_eq!(cl!(clGetDeviceAndHostTimer(device, &mut 0, null_mut())), CL_INVALID_VALUE);
    assert_eq!(cl!(clGetDeviceAndHostTimer(platform, &mut 0, &mut 0)), CL_INVALID_DEVICE);
}
