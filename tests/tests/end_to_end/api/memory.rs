//! Buffers, images and shared virtual memory.

use refcl_tests::{context, device};

use super::raw::*;

#[test]
fn a_rectangle_may_be_copied_between_the_rows_of_its_own_buffer() {
    let (context, mut bytes) = (context(), [1u8, 2, 0, 0, 3, 4, 0, 0]);
    let queue = context.queue_handle();
    let buffer =
        make!(clCreateBuffer(context.handle(), CL_MEM_COPY_HOST_PTR, 8, erased(&mut bytes)))
            .unwrap();
    let copy_to = |column: usize| {
        let corners = [[0, 0, 0], [column, 0, 0], [2, 2, 1]];
        let [from, to, region] = corners.each_ref().map(|it| it.as_ptr());
        enqueue!(clEnqueueCopyBufferRect(queue, buffer, buffer, from, to, region, 4, 0, 4, 0))
    };
    assert_eq!(
        [1, 2, 3, usize::MAX].map(copy_to),
        [CL_MEM_COPY_OVERLAP, 0, CL_INVALID_VALUE, CL_INVALID_VALUE]
    );
    assert_eq!(read::<[u8; 8]>(queue, buffer), [1, 2, 1, 2, 3, 4, 3, 4]);
}

#[test]
fn a_copy_within_one_buffer_cannot_change_either_pitch() {
    let context = context();
    let (queue, buffer) = (context.queue_handle(), new_buffer(&context, 0, 256));
    let copy_with = |[row, slice]: [usize; 2]| {
        let corners = [[0, 0, 0], [128, 0, 0], [2, 2, 2]];
        let [from, to, region] = corners.each_ref().map(|it| it.as_ptr());
        enqueue!(clEnqueueCopyBufferRect(
            queue, buffer, buffer, from, to, region, 4, 16, row, slice
        ))
    };
    assert_eq!([[4, 16], [8, 16], [4, 32]].map(copy_with), [0, CL_INVALID_VALUE, CL_INVALID_VALUE]);
}

#[test]
fn bytes_can_be_mapped_for_writing_only_once_at_a_time() {
    let context = context();
    let (queue, buffer) = (context.queue_handle(), new_buffer(&context, 0, 256));
    let region = &mut [128usize, 128];
    let part = make!(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, erased(region)));
    let map = |memory, flags, offset| {
        make!(clEnqueueMapBuffer(queue, memory, CL_TRUE, flags, offset, 8, 0, null(), null_mut()))
    };
    let first = map(buffer, CL_MAP_WRITE, 124).unwrap();
    assert_eq!(map(buffer, CL_MAP_WRITE_INVALIDATE_REGION, 117), Err(CL_INVALID_OPERATION));
    assert_eq!(map(part.unwrap(), CL_MAP_WRITE, 0), Err(CL_INVALID_OPERATION));
    assert!(map(buffer, CL_MAP_WRITE, 116).is_ok());
    assert!([0, 0].into_iter().all(|offset| map(buffer, CL_MAP_READ, offset).is_ok()));
    assert_eq!(enqueue!(clEnqueueUnmapMemObject(queue, buffer, first)), CL_SUCCESS);
    assert!(map(part.unwrap(), CL_MAP_WRITE, 0).is_ok());
}

#[test]
fn a_flat_image_takes_no_slice_pitch() {
    let (context, mut pixels) = (context(), [0u8; 4]);
    let format =
        cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNORM_INT8 };
    let image = make!(clCreateImage2D(context.handle(), 0, &raw const format, 2, 2, 0, null_mut()))
        .unwrap();
    let (queue, to, corners) = (context.queue_handle(), erased(&mut pixels), [[0; 3], [2, 2, 1]]);
    let [origin, region] = corners.each_ref().map(|it| it.as_ptr());
    let read = |pitch| enqueue!(clEnqueueReadImage(queue, image, 1, origin, region, 0, pitch, to));
    assert_eq!([0, 4].map(read), [CL_SUCCESS, CL_INVALID_VALUE]);
}

#[test]
fn a_sub_buffer_inherits_its_parents_limits() {
    let context = context();
    let parent = new_buffer(&context, CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, 256);
    let part = |flags, mut region: [usize; 2]| {
        make!(clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, erased(&mut region)))
    };
    assert_eq!(part(CL_MEM_READ_WRITE, [0, 4]), Err(CL_INVALID_VALUE));
    assert_eq!(part(0, [128, 129]), Err(CL_INVALID_VALUE));
    assert_eq!(part(0, [4, 4]), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    let (queue, part, mut byte) = (context.queue_handle(), part(0, [128, 4]).unwrap(), 0u8);
    let read = enqueue!(clEnqueueReadBuffer(queue, part, CL_TRUE, 0, 1, erased(&mut byte)));
    assert_eq!(read, CL_INVALID_OPERATION);
}

#[test]
fn running_out_of_global_memory_is_an_error_until_some_is_released() {
    let context = context();
    let largest = device().number(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap() as usize;
    let total = device().number(CL_DEVICE_GLOBAL_MEM_SIZE).unwrap() as usize;
    let allocate = |bytes| make!(clCreateBuffer(context.handle(), 0, bytes, null_mut()));
    assert_eq!(allocate(largest + 1), Err(CL_INVALID_BUFFER_SIZE));
    let all: Vec<_> = (0..total / largest).map(|_| allocate(largest).unwrap()).collect();
    assert_eq!(allocate(1), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));
    all.into_iter().for_each(|buffer| ok!(clReleaseMemObject(buffer)));
    assert!(allocate(1).is_ok());
}

#[test]
fn an_image_in_host_memory_keeps_the_hosts_pitch() {
    let (context, mut pixels) = (context(), [9u8; 8]);
    let format =
        cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNORM_INT8 };
    let (flags, host) = (CL_MEM_USE_HOST_PTR, erased(&mut pixels));
    let image =
        make!(clCreateImage2D(context.handle(), flags, &raw const format, 3, 2, 4, host)).unwrap();
    let (queue, mut white) = (context.queue_handle(), [1f32; 4]);
    let (origin, region) = ([1, 0, 0], [2, 2, 1]);
    let (origin, region) = (origin.as_ptr(), region.as_ptr());
    assert_eq!(enqueue!(clEnqueueFillImage(queue, image, erased(&mut white), origin, region)), 0);
    let (mut pitch, none) = (0, null_mut());
    let (flags, to) = (CL_MAP_READ, &raw mut pitch);
    let mapped = make!(clEnqueueMapImage(
        queue,
        image,
        CL_TRUE,
        flags,
        origin,
        region,
        to,
        none,
        0,
        null(),
        null_mut()
    ));
    assert_eq!((mapped, pitch), (Ok(host.wrapping_byte_add(1)), 4));
    assert_eq!(pixels, [9, 255, 255, 9, 9, 255, 255, 9]);
    let unmap = || enqueue!(clEnqueueUnmapMemObject(queue, image, mapped.unwrap()));
    assert_eq!([unmap(), unmap()], [CL_SUCCESS, CL_INVALID_VALUE]);
}

#[test]
fn a_kernel_follows_a_pointer_that_the_host_stored_in_shared_memory() {
    let context = context();
    let [holder, target] =
        [(); 2].map(|()| cl!(clSVMAlloc(context.handle(), CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0)));
    // SAFETY: the allocation has room for a pointer.
    unsafe { holder.cast::<Handle>().write(target) };
    let source =
        "struct link { global int *to; }; kernel void k(global struct link *p) { p->to[1] = 7; }";
    let kernel = kernel(&context, source, &[]);
    ok!(clSetKernelArgSVMPointer(kernel.handle(), 0, holder));
    assert_eq!(wait(task(context.queue_handle(), &kernel, &[])), CL_SUCCESS);
    // SAFETY: the allocation has eight bytes, and the kernel is done.
    assert_eq!(unsafe { target.cast::<[i32; 2]>().read() }, [0, 7]);
}

#[test]
fn a_buffer_over_shared_memory_reaches_the_whole_allocation() {
    let context = context();
    let (queue, shared) = (context.queue_handle(), cl!(clSVMAlloc(context.handle(), 0, 8, 0)));
    let [half, whole] = [4, 8].map(|bytes| {
        make!(clCreateBuffer(context.handle(), CL_MEM_USE_HOST_PTR, bytes, shared)).unwrap()
    });
    task(queue, &kernel(&context, "kernel void k(global int *p) { p[1] = 7; }", &[half]), &[]);
    assert_eq!(read::<[i32; 2]>(queue, whole), [0, 7]);
}
