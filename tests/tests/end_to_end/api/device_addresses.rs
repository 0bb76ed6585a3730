//! `cl_ext_buffer_device_address`: buffers that kernels reach by their addresses.

use refcl_tests::context;

use super::checked::*;
use super::raw::*;

const FOLLOW: &str = "kernel void k(ulong address) { *(global int *)address += 1; }";

/// A buffer of 256 zeros, and its address.
fn addressed(context: &Context, flags: cl_mem_flags) -> (Handle, u64) {
    let (properties, mut zeros) = ([CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0], [0u8; 256]);
    let (flags, zeros) = (flags | CL_MEM_COPY_HOST_PTR, erased(&mut zeros));
    let buffer = make!(clCreateBufferWithProperties(
        context.handle(),
        properties.as_ptr(),
        flags,
        256,
        zeros
    ));
    (buffer.unwrap(), address_of(buffer.unwrap()))
}

fn address_of(buffer: Handle) -> u64 {
    info!(clGetMemObjectInfo(buffer, CL_MEM_DEVICE_ADDRESS_EXT) -> u64)
}

fn set_address(kernel: &Kernel, address: u64) -> cl_int {
    type Function = Option<unsafe extern "C" fn(Handle, cl_uint, u64) -> cl_int>;
    call!(c"clSetKernelArgDevicePointerEXT" as Function, (kernel.handle(), 0, address))
}

fn increment(context: &Context, address: u64) {
    let kernel = kernel(context, INCREMENT, &[]);
    assert_eq!(set_address(&kernel, address), CL_SUCCESS);
    wait(task(context.queue_handle(), &kernel, &[]));
}

fn follow(context: &Context, mut address: u64, is_declared: bool) {
    let (kernel, address) = (kernel(context, FOLLOW, &[]), erased(&mut address));
    ok!(clSetKernelArg(kernel.handle(), 0, 8, address));
    if is_declared {
        ok!(clSetKernelExecInfo(kernel.handle(), CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, 8, address));
    }
    wait(task(context.queue_handle(), &kernel, &[]));
}

#[test]
fn only_a_buffer_that_asked_for_one_has_an_address_and_so_do_its_parts() {
    let context = context();
    let (buffer, address) = addressed(&context, 0);
    let (kind, mut region) = (CL_BUFFER_CREATE_TYPE_REGION, [128usize, 4]);
    let part = make!(clCreateSubBuffer(buffer, 0, kind, erased(&mut region))).unwrap();
    assert_eq!(address_of(part), address + 128);
    let plain = new_buffer(&context, 0, 4);
    assert_eq!(ask!(clGetMemObjectInfo(plain, CL_MEM_DEVICE_ADDRESS_EXT)), CL_INVALID_OPERATION);
    assert_eq!(set_address(&kernel(&context, FOLLOW, &[]), address), CL_INVALID_ARG_INDEX);
}

#[test]
fn a_capture_that_lacks_such_a_buffer_says_so() {
    let folder = tempfile::tempdir().unwrap();
    in_own_process(&[("REFCL_CAPTURE", folder.path().to_str().unwrap())], || {
        let context = context();
        follow(&context, addressed(&context, 0).1, true);
    });
    let text = std::fs::read_to_string(folder.path().join("000001-k.toml")).unwrap();
    assert!(text.contains("shared memory that is no argument"), "{text}");
}

finds! {
    an_address_is_an_argument_or_is_declared: [], |context, queue| {
        let (buffer, address) = addressed(context, 0);
        mapped(queue, buffer, CL_MAP_WRITE, 4, |first| poke(first, 10));
        increment(context, address + 4);
        follow(context, address, true);
        assert_eq!(read::<[i32; 2]>(queue, buffer), [11, 1]);
    };
    an_undeclared_address: ["error invalid-pointer"], |context, _| {
        follow(context, addressed(context, 0).1, false);
    };
    the_end_of_the_buffer: ["error out-of-bounds"], |context, _| {
        increment(context, addressed(context, 0).1 + 256);
    };
    a_write_to_a_buffer_for_reading: ["error forbidden-access"], |context, _| {
        follow(context, addressed(context, CL_MEM_READ_ONLY).1, true);
    };
    the_address_of_a_released_buffer: ["error invalid-pointer"], |context, _| {
        let (buffer, address) = addressed(context, 0);
        ok!(clReleaseMemObject(buffer));
        increment(context, address);
    };
}
