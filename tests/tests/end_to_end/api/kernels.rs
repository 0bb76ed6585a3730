//! Making kernels, and asking how their launches would be divided.

use refcl_tests::{context, device};

use super::raw::*;

#[test]
fn every_kernel_of_a_built_program_can_be_made_at_once() {
    let program =
        new_program(&context(), c"void f() {} kernel void a() {} kernel void b() { f(); }");
    let (mut kernels, mut count) = ([null_mut(); 3], 0);
    let create = |program, room, to, count| cl!(clCreateKernelsInProgram(program, room, to, count));
    assert_eq!(create(program, 0, null_mut(), &raw mut count), CL_INVALID_PROGRAM_EXECUTABLE);
    ok!(clBuildProgram(program, 0, null(), null(), None, null_mut()));
    assert_eq!((create(program, 0, null_mut(), &raw mut count), count), (CL_SUCCESS, 2));
    assert_eq!(create(program, 1, kernels.as_mut_ptr(), null_mut()), CL_INVALID_VALUE);
    assert_eq!(create(platform(), 3, kernels.as_mut_ptr(), null_mut()), CL_INVALID_PROGRAM);
    assert_eq!(create(program, 3, kernels.as_mut_ptr(), null_mut()), CL_SUCCESS);
    assert!(kernels[2].is_null());
    let mut names =
        [0, 1].map(|it| info_text!(clGetKernelInfo(kernels[it], CL_KERNEL_FUNCTION_NAME)));
    names.sort();
    assert_eq!(names, ["a", "b"]);
}

#[test]
fn a_clone_starts_with_the_arguments_of_its_source_and_then_has_its_own() {
    let context = context();
    let (queue, out) = (context.queue_handle(), buffer_of(&context, [0; 3]));
    let kernel = kernel(&context, "kernel void k(global uchar *p, int i) { p[i]++; }", &[out]);
    let source = kernel.handle();
    ok!(clSetKernelArg(source, 1, 4, erased(&mut 0i32)));
    ok!(clRetainKernel(source));
    let clone = make!(clCloneKernel(source)).unwrap();
    let references = |kernel| info!(clGetKernelInfo(kernel, CL_KERNEL_REFERENCE_COUNT) -> cl_uint);
    assert_eq!([source, clone].map(references), [2, 1]);
    let run = |kernel| {
        complete!(clEnqueueTask(queue, kernel));
        read::<[u8; 3]>(queue, out)
    };
    ok!(clSetKernelArg(source, 1, 4, erased(&mut 1i32)));
    assert_eq!(run(clone), [1, 0, 0]);
    ok!(clSetKernelArg(clone, 1, 4, erased(&mut 2i32)));
    assert_eq!([source, clone].map(run), [[1, 1, 0], [1, 1, 1]]);
    assert_eq!(make!(clCloneKernel(queue)), Err(CL_INVALID_KERNEL));
}

/// Writes the size of a work-group, the size of a sub-group, and the number of sub-groups.
const MEASURE: &str = "kernel void k(global ulong *out) {
    if (get_global_linear_id() != 0) return;
    for (int i = 0; i < 3; i++) out[i] = get_local_size(i);
    out[3] = get_max_sub_group_size();
    out[4] = get_num_sub_groups();
}";

fn measure(context: &Context, global: &[usize], local: *const usize) -> [usize; 5] {
    let (queue, out) = (context.queue_handle(), new_buffer(context, 0, 40));
    let (kernel, dimensions) = (kernel(context, MEASURE, &[out]), global.len() as cl_uint);
    complete!(clEnqueueNDRangeKernel(
        queue,
        kernel.handle(),
        dimensions,
        null(),
        global.as_ptr(),
        local
    ));
    read(queue, out)
}

fn sub_group_info<T: Default>(kernel: &Kernel, name: cl_uint, input: &[usize]) -> T {
    let (size, input) = (size_of_val(input), input.as_ptr().cast());
    info!(clGetKernelSubGroupInfo(kernel.handle(), null_mut(), name, size, input) -> T)
}

#[test]
fn sub_groups_are_as_the_queries_foretell() {
    let context = context();
    let kernel = kernel(&context, MEASURE, &[]);
    for local in [&[100][..], &[1], &[7, 9], &[4, 4, 8]] {
        let foretold =
            [CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE]
                .map(|name| sub_group_info::<usize>(&kernel, name, local));
        assert_eq!(measure(&context, local, local.as_ptr())[3..], foretold, "{local:?}");
    }
    assert_eq!(sub_group_info::<usize>(&kernel, CL_KERNEL_COMPILE_NUM_SUB_GROUPS, &[]), 0);
}

#[test]
fn the_size_for_a_count_of_sub_groups_gives_that_many_whole_ones() {
    let context = context();
    let kernel = kernel(&context, MEASURE, &[]);
    let size_for = |count| -> [usize; 3] {
        sub_group_info(&kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[count])
    };
    let most: usize = sub_group_info(&kernel, CL_KERNEL_MAX_NUM_SUB_GROUPS, &[]);
    for count in [1, 3, most] {
        let local = size_for(count);
        let [.., each, found] = measure(&context, &local, local.as_ptr());
        assert_eq!((found, local), (count, [count * each, 1, 1]));
    }
    assert_eq!(size_for(most + 1), [0; 3]);
}

#[test]
fn a_query_on_sub_groups_needs_the_input_that_its_name_takes() {
    let context = context();
    let (kernel, other, mut sizes) = (kernel(&context, MEASURE, &[]), sub_program(), [1usize; 4]);
    let (kernel, device, sizes) = (kernel.handle(), device().handle(), erased(&mut sizes));
    let query = |kernel, device, name, size, input: Handle| {
        ask!(clGetKernelSubGroupInfo(kernel, device, name, size, input))
    };
    let name = CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE;
    assert_eq!(query(kernel, device, name, 24, sizes), CL_SUCCESS);
    for (size, input) in [(0, sizes), (7, sizes), (32, sizes), (8, null_mut())] {
        assert_eq!(query(kernel, device, name, size, input), CL_INVALID_VALUE, "{size}");
    }
    assert_eq!(query(kernel, device, UNKNOWN, 8, sizes), CL_INVALID_VALUE);
    let other = make!(clCreateKernel(other, c"k".as_ptr())).unwrap();
    assert_eq!(query(other, device, name, 8, sizes), CL_INVALID_DEVICE);
    assert_eq!(query(device, device, name, 8, sizes), CL_INVALID_KERNEL);
    assert_eq!(cramped!(clGetKernelSubGroupInfo(kernel, device, name, 8, sizes)), CL_INVALID_VALUE);
}

/// Calls `clGetKernelSuggestedLocalWorkSize`, which is newer than most loaders, past the loader.
fn suggest(
    queue: Handle,
    kernel: Handle,
    offset: *const usize,
    global: &[usize],
    local: *mut usize,
) -> cl_int {
    let slot = &raw const dispatch_table().clGetKernelSuggestedLocalWorkSize;
    // SAFETY: the bindings give this slot no type, but it has the type of the extension's function.
    let function = unsafe { slot.cast::<clGetKernelSuggestedLocalWorkSizeKHR_t>().read() }.unwrap();
    // SAFETY: callers pass null, or an offset and room for each dimension.
    unsafe { function(queue, kernel, global.len() as cl_uint, offset, global.as_ptr(), local) }
}

#[test]
fn the_suggested_size_is_the_one_that_a_launch_would_choose() {
    let context = context();
    let kernel = kernel(&context, MEASURE, &[new_buffer(&context, 0, 40)]);
    for global in [&[1][..], &[4096], &[1031], &[60, 50], &[6, 10, 14]] {
        let mut local = [0; 3];
        let code =
            suggest(context.queue_handle(), kernel.handle(), null(), global, local.as_mut_ptr());
        assert_eq!(code, CL_SUCCESS);
        let (filled, rest) = local.split_at(global.len());
        assert_eq!(filled, &measure(&context, global, null())[..global.len()], "{global:?}");
        assert!(rest.iter().all(|&size| size == 0));
    }
}

#[test]
fn a_suggestion_needs_what_a_launch_needs() {
    let (context, other, mut local) = (context(), context(), [0; 4]);
    let (unset, ready) =
        (kernel(&context, MEASURE, &[]), kernel(&context, "kernel void k() {}", &[]));
    let (queue, kernel, to) = (context.queue_handle(), ready.handle(), local.as_mut_ptr());
    assert_eq!(suggest(kernel, kernel, null(), &[8], to), CL_INVALID_COMMAND_QUEUE);
    assert_eq!(suggest(queue, queue, null(), &[8], to), CL_INVALID_KERNEL);
    assert_eq!(suggest(other.queue_handle(), kernel, null(), &[8], to), CL_INVALID_CONTEXT);
    assert_eq!(suggest(queue, unset.handle(), null(), &[8], to), CL_INVALID_KERNEL_ARGS);
    assert_eq!(suggest(queue, kernel, null(), &[], to), CL_INVALID_WORK_DIMENSION);
    assert_eq!(suggest(queue, kernel, null(), &[8; 4], to), CL_INVALID_WORK_DIMENSION);
    assert_eq!(suggest(queue, kernel, null(), &[8, 0], to), CL_INVALID_GLOBAL_WORK_SIZE);
    assert_eq!(suggest(queue, kernel, &usize::MAX, &[8], to), CL_INVALID_GLOBAL_OFFSET);
    assert_eq!(suggest(queue, kernel, null(), &[8], null_mut()), CL_INVALID_VALUE);
}
