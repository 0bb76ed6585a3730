//! The program binaries in `tests/stored`, which earlier releases wrote.

use refcl_tests::{context, device};

use super::raw::*;

#[test]
fn binaries_of_version_1_link_and_run() {
    let (context, device) = (context(), device().handle());
    let load = |bytes: &[u8]| {
        let (length, mut start) = (bytes.len(), bytes.as_ptr());
        let (devices, lengths, starts) = (&raw const device, &raw const length, &raw mut start);
        make!(clCreateProgramWithBinary(context.handle(), 1, devices, lengths, starts, null_mut()))
            .unwrap()
    };
    let parts = [
        load(include_bytes!("../../../stored/v1/object.bin")),
        load(include_bytes!("../../../stored/v1/library.bin")),
    ];
    let (owner, parts) = (context.handle(), parts.as_ptr());
    let linked =
        make!(clLinkProgram(owner, 0, null(), null(), 2, parts, None, null_mut())).unwrap();
    let executable = load(include_bytes!("../../../stored/v1/executable.bin"));
    ok!(clBuildProgram(executable, 0, null(), null(), None, null_mut()));

    for program in [linked, executable] {
        let picture = make!(clCreateKernel(program, c"picture".as_ptr())).unwrap();
        assert_eq!(info!(clGetKernelInfo(picture, CL_KERNEL_NUM_ARGS) -> cl_uint), 4);
        let kernel = make!(clCreateKernel(program, c"k".as_ptr())).unwrap();
        let query = CL_KERNEL_COMPILE_WORK_GROUP_SIZE;
        assert_eq!(info!(clGetKernelWorkGroupInfo(kernel, device, query) -> [usize; 3]), [2, 1, 1]);
        let out = context.buffer(&[0; 16]).unwrap();
        ok!(clSetKernelArg(kernel, 0, 8, erased(&mut out.handle())));
        let (queue, size) = (context.queue_handle(), [2].as_ptr());
        assert_eq!(enqueue!(clEnqueueNDRangeKernel(queue, kernel, 1, null(), size, size)), 0);
        assert_eq!(read::<[i32; 4]>(queue, out.handle()), [40, 19, 21, 12]);
    }
}
