//! Programs, their binaries, and the rules on arguments and launches.

use refcl_tests::{context, device};

use super::raw::*;

const SOURCE: &str = "kernel void k(global int *p) { *p = 42; }";

#[test]
fn new_and_stored_binaries_run_and_a_damaged_one_is_refused() {
    let (context, device) = (context(), device().handle());
    let program = context.build(SOURCE.as_bytes(), "").unwrap();
    let mut binary =
        vec![0u8; info!(clGetProgramInfo(program.handle(), CL_PROGRAM_BINARY_SIZES) -> usize)];
    let mut place = binary.as_mut_ptr();
    ok!(clGetProgramInfo(program.handle(), CL_PROGRAM_BINARIES, 8, erased(&mut place), null_mut()));
    let load = |bytes: &[u8]| {
        let (length, mut start) = (bytes.len(), bytes.as_ptr());
        make!(clCreateProgramWithBinary(
            context.handle(),
            1,
            &raw const device,
            &raw const length,
            &raw mut start,
            null_mut()
        ))
    };
    assert_eq!(load(&binary[1..]), Err(CL_INVALID_BINARY));
    assert_eq!(load(&binary[..binary.len() / 2]), Err(CL_INVALID_BINARY));

    for binary in [&binary[..], include_bytes!("../../../stored/program-v1.bin")] {
        let (loaded, mut buffer) = (load(binary).unwrap(), new_buffer(&context, 0, 4));
        ok!(clBuildProgram(loaded, 0, null(), null(), None, null_mut()));
        let kernel = make!(clCreateKernel(loaded, c"k".as_ptr())).unwrap();
        ok!(clSetKernelArg(kernel, 0, 8, erased(&mut buffer)));
        assert_eq!(enqueue!(clEnqueueTask(context.queue_handle(), kernel)), CL_SUCCESS);
        assert_eq!(read::<i32>(context.queue_handle(), buffer), 42);
    }
}

#[test]
fn a_program_is_built_again_only_once_its_kernels_are_gone() {
    let context = context();
    let program = context.build(SOURCE.as_bytes(), "").unwrap();
    let build = || cl!(clBuildProgram(program.handle(), 0, null(), null(), None, null_mut()));
    let kernel = context.kernel(&program, "k").unwrap();
    assert_eq!(build(), CL_INVALID_OPERATION);
    drop(kernel);
    assert_eq!(build(), CL_SUCCESS);
}

#[test]
fn argument_info_needs_its_option_and_has_the_headers_types() {
    let context = context();
    let kernel = |options| {
        let program =
            context.build(b"kernel void k(constant int *restrict p) {}", options).unwrap();
        context.kernel(&program, "k").unwrap()
    };
    let (with, without) = (kernel("-cl-kernel-arg-info"), kernel(""));
    let name = CL_KERNEL_ARG_TYPE_QUALIFIER;
    let qualifiers = info!(clGetKernelArgInfo(with.handle(), 0, name) -> cl_bitfield);
    assert_eq!(qualifiers, u64::from(CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
    let code = cl!(clGetKernelArgInfo(without.handle(), 0, name, 0, null_mut(), null_mut()));
    assert_eq!(code, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
}

#[test]
fn arguments_must_fit_their_parameters() {
    let context = context();
    let kernel = kernel(&context, "kernel void k(int3 v, local int *l, image2d_t i) {}", &[]);
    let (mut vector, mut buffer) = ([0i32; 4], new_buffer(&context, 0, 4));
    let set = |index, bytes, value| cl!(clSetKernelArg(kernel.handle(), index, bytes, value));
    assert_eq!(set(0, 12, erased(&mut vector)), CL_INVALID_ARG_SIZE);
    assert_eq!(set(0, 16, erased(&mut vector)), CL_SUCCESS);
    assert_eq!(set(1, 16, erased(&mut vector)), CL_INVALID_ARG_VALUE);
    assert_eq!(set(2, 8, erased(&mut buffer)), CL_INVALID_MEM_OBJECT);
    assert_eq!(set(3, 8, erased(&mut buffer)), CL_INVALID_ARG_INDEX);
}

#[test]
fn launches_are_held_to_the_devices_limits() {
    let context = context();
    let program = context.build(b"kernel void k(local int *l) {}", "").unwrap();
    let (queue, kernel) = (context.queue_handle(), context.kernel(&program, "k").unwrap());
    let launch = |local_bytes, global: usize, local: usize| {
        ok!(clSetKernelArg(kernel.handle(), 0, local_bytes, null()));
        enqueue!(clEnqueueNDRangeKernel(
            queue,
            kernel.handle(),
            1,
            null(),
            &raw const global,
            &raw const local
        ))
    };
    assert_eq!(launch(64 << 10, 1024, 1024), CL_SUCCESS);
    assert_eq!(launch(4, 0, 8), CL_SUCCESS);
    assert_eq!(launch(usize::MAX, 8, 8), CL_OUT_OF_RESOURCES);
    assert_eq!(launch(4, 2048, 2048), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(4, 9, 8), CL_INVALID_WORK_GROUP_SIZE, "OpenCL C 1.2 has uniform groups");
}

#[test]
fn a_build_for_a_device_serves_its_sub_devices() {
    let (parent, mut part) = (device().handle(), null_mut());
    let partition = [CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0];
    ok!(clCreateSubDevices(parent, partition.as_ptr(), 1, &raw mut part, null_mut()));
    let devices = [part, parent];
    let context = make!(clCreateContext(null(), 2, devices.as_ptr(), None, null_mut())).unwrap();
    let mut source = c"kernel void k() {}".as_ptr();
    let program = make!(clCreateProgramWithSource(context, 1, &raw mut source, null())).unwrap();
    ok!(clBuildProgram(program, 1, &raw const parent, null(), None, null_mut()));
    let kernel = make!(clCreateKernel(program, c"k".as_ptr())).unwrap();
    let queue = make!(clCreateCommandQueue(context, part, 0)).unwrap();
    assert_eq!(enqueue!(clEnqueueTask(queue, kernel)), CL_SUCCESS);
}
