//! `cl_ext_immutable_memory_objects`.

use refcl_tests::context;

use super::checked::*;
use super::profiles::on_device;
use super::raw::*;

const IMMUTABLE: cl_mem_flags = CL_MEM_IMMUTABLE_EXT | CL_MEM_COPY_HOST_PTR;

fn seven(context: &Context, flags: cl_mem_flags) -> Result<Handle, cl_int> {
    make!(clCreateBuffer(context.handle(), flags, 4, erased(&mut 7)))
}

#[test]
fn it_needs_contents_and_no_flag_for_writing() {
    let context = context();
    assert_eq!(seven(&context, IMMUTABLE | CL_MEM_READ_WRITE), Err(CL_INVALID_VALUE));
    let empty = make!(clCreateBuffer(context.handle(), CL_MEM_IMMUTABLE_EXT, 4, null_mut()));
    assert_eq!(empty, Err(CL_INVALID_VALUE));
}

#[test]
fn no_command_changes_it_or_its_parts() {
    let context = context();
    let (queue, whole) = (context.queue_handle(), seven(&context, IMMUTABLE).unwrap());
    let (kind, mut region) = (CL_BUFFER_CREATE_TYPE_REGION, [0usize, 4]);
    let part = make!(clCreateSubBuffer(whole, 0, kind, erased(&mut region))).unwrap();
    let (other, mut one) = (new_buffer(&context, 0, 4), 1);
    for buffer in [whole, part] {
        let codes = [
            enqueue!(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, erased(&mut one))),
            enqueue!(clEnqueueFillBuffer(queue, buffer, erased(&mut one), 4, 0, 4)),
            enqueue!(clEnqueueCopyBuffer(queue, other, buffer, 0, 0, 4)),
        ];
        assert_eq!(codes, [CL_INVALID_OPERATION; 3]);
        assert_eq!(read::<i32>(queue, buffer), 7);
    }
}

#[test]
fn it_is_no_argument_for_a_kernel_that_writes_it() {
    let context = context();
    let (mut buffer, out) = (seven(&context, IMMUTABLE).unwrap(), new_buffer(&context, 0, 4));
    run(&context, "kernel void k(global int *p, global int *q) { *q = *p; }", &[buffer, out]);
    let writer = kernel(&context, INCREMENT, &[]);
    assert_eq!(
        cl!(clSetKernelArg(writer.handle(), 0, 8, erased(&mut buffer))),
        CL_INVALID_ARG_VALUE
    );
}

#[test]
fn a_profile_can_drop_it() {
    on_device("without = ['cl_ext_immutable_memory_objects']", || {
        assert_eq!(seven(&context(), IMMUTABLE), Err(CL_INVALID_VALUE));
    });
}

finds! {
    a_write_that_casts_const_away: ["error forbidden-access"], |context, _| {
        let buffer = seven(context, IMMUTABLE).unwrap();
        run(context, "kernel void k(global const int *p) { *(global int *)p = 1; }", &[buffer]);
    };
}
