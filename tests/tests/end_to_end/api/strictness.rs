//! Calls that lenient drivers let pass.

use refcl_tests::context;

use super::raw::*;

#[test]
fn a_device_of_opencl_1_2_lacks_the_later_functions() {
    let folder = tempfile::tempdir().unwrap();
    let profile = folder.path().join("old.toml");
    std::fs::write(&profile, "version = 1\nopencl = '1.2'\nconstant_buffer_bytes = 65536").unwrap();
    in_own_process(&[("REFCL_DEVICE", profile.to_str().unwrap())], || {
        let context = context();
        let (handle, device) = (context.handle(), context.device().handle());
        assert!(
            info_text!(clGetPlatformInfo(platform(), CL_PLATFORM_VERSION))
                .starts_with("OpenCL 1.2 ")
        );
        let refused = [
            make!(clCreateCommandQueueWithProperties(handle, device, null())),
            make!(clCreateSamplerWithProperties(handle, null())),
        ];
        assert_eq!(refused, [Err(CL_INVALID_OPERATION); 2]);
        let table = |bytes| format!("constant char table[{bytes}] = {{1}}; kernel void k() {{}}");
        assert!(context.build(table(65536).as_bytes(), "").is_ok());
        assert!(context.build(table(65537).as_bytes(), "").is_err());
    });
}

#[test]
fn a_binary_has_kernels_only_once_it_is_built() {
    let (context, binary) = (context(), include_bytes!("../../../stored/program-v1.bin"));
    let (device, mut bytes) = (context.device().handle(), binary.as_ptr());
    let program = make!(clCreateProgramWithBinary(
        context.handle(),
        1,
        &device,
        &binary.len(),
        &mut bytes,
        null_mut()
    ));
    let count = || cl!(clCreateKernelsInProgram(program.unwrap(), 0, null_mut(), &mut 0));
    assert_eq!(count(), CL_INVALID_PROGRAM_EXECUTABLE);
    ok!(clBuildProgram(program.unwrap(), 0, null(), null(), None, null_mut()));
    assert_eq!(count(), CL_SUCCESS);
}

#[test]
fn any_linked_part_can_forbid_groups_that_are_not_uniform() {
    let context = context();
    let launch_with = |helpers_options: &std::ffi::CStr| {
        let parts = [
            (c"void f(void); kernel void k() { f(); }", c"-cl-std=CL3.0"),
            (c"void f(void) {}", helpers_options),
        ];
        let parts = parts.map(|(source, options)| {
            let part = new_program(&context, source);
            ok!(clCompileProgram(
                part,
                0,
                null(),
                options.as_ptr(),
                0,
                null(),
                null_mut(),
                None,
                null_mut()
            ));
            part
        });
        let program = make!(clLinkProgram(
            context.handle(),
            0,
            null(),
            null(),
            2,
            parts.as_ptr(),
            None,
            null_mut()
        ));
        let kernel = make!(clCreateKernel(program.unwrap(), c"k".as_ptr())).unwrap();
        enqueue!(clEnqueueNDRangeKernel(context.queue_handle(), kernel, 1, null(), &3, &2))
    };
    let codes = [c"-cl-std=CL3.0", c"-cl-std=CL1.2", c"-cl-std=CL3.0 -cl-uniform-work-group-size"]
        .map(launch_with);
    assert_eq!(codes, [CL_SUCCESS, CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_GROUP_SIZE]);
}
