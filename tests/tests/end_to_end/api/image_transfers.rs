//! Moving pixels between images, buffers and the host.

use refcl_tests::context;

use super::images::{BYTES, format, pixels, shape};
use super::raw::*;

const SIZE: [usize; 3] = [4, 3, 1];
const COUNTING: [[u8; 4]; 3] = [[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]];
const BLANK: [[u8; 4]; 3] = [[0; 4]; 3];
const CORNER: [usize; 3] = [0; 3];
const SQUARE: [usize; 3] = [2, 2, 1];

fn picture(context: &Context, flags: cl_mem_flags, mut rows: [[u8; 4]; 3]) -> Handle {
    let (flags, shape) = (flags | CL_MEM_COPY_HOST_PTR, shape(CL_MEM_OBJECT_IMAGE2D, SIZE));
    make!(clCreateImage(context.handle(), flags, &BYTES, &shape, erased(&mut rows))).unwrap()
}

fn rows(context: &Context, picture: Handle) -> [[u8; 4]; 3] {
    pixels(context, picture, SIZE)
}

#[test]
fn a_write_follows_the_hosts_pitch_and_changes_its_region_alone() {
    let (context, mut bytes) = (context(), [1u8, 2, 99, 3, 4, 99]);
    let (queue, image) = (context.queue_handle(), picture(&context, 0, BLANK));
    let (origin, from) = ([1, 1, 0], erased(&mut bytes));
    let command = complete!(clEnqueueWriteImage(
        queue,
        image,
        CL_FALSE,
        origin.as_ptr(),
        SQUARE.as_ptr(),
        3,
        0,
        from
    ));
    assert_eq!(command, CL_COMMAND_WRITE_IMAGE);
    assert_eq!(rows(&context, image), [[0; 4], [0, 1, 2, 0], [0, 3, 4, 0]]);
}

#[test]
fn a_write_needs_pixels_and_a_region_that_the_host_may_change() {
    let (context, mut bytes) = (context(), [0u8; 16]);
    let (queue, image, from) =
        (context.queue_handle(), picture(&context, 0, BLANK), erased(&mut bytes));
    let write = |image, origin: [usize; 3], region: [usize; 3], from| {
        enqueue!(clEnqueueWriteImage(
            queue,
            image,
            CL_TRUE,
            origin.as_ptr(),
            region.as_ptr(),
            0,
            0,
            from
        ))
    };
    for (origin, region) in
        [([3, 0, 0], SQUARE), ([0, 0, 1], SQUARE), (CORNER, [2, 2, 2]), (CORNER, [2, 0, 1])]
    {
        assert_eq!(write(image, origin, region, from), CL_INVALID_VALUE, "{origin:?} {region:?}");
    }
    assert_eq!(write(image, CORNER, SQUARE, null_mut()), CL_INVALID_VALUE);
    assert_eq!(write(new_buffer(&context, 0, 16), CORNER, SQUARE, from), CL_INVALID_MEM_OBJECT);
    let read_only = picture(&context, CL_MEM_HOST_READ_ONLY, BLANK);
    assert_eq!(write(read_only, CORNER, SQUARE, from), CL_INVALID_OPERATION);
}

#[test]
fn a_copy_moves_a_region_to_another_image() {
    let context = context();
    let [from, to] = [COUNTING, BLANK].map(|rows| picture(&context, 0, rows));
    let corners = [[2, 0, 0], [0, 1, 0], SQUARE];
    let [source, target, region] = corners.each_ref().map(|it| it.as_ptr());
    let command =
        complete!(clEnqueueCopyImage(context.queue_handle(), from, to, source, target, region));
    assert_eq!(command, CL_COMMAND_COPY_IMAGE);
    assert_eq!(rows(&context, to), [[0; 4], [3, 4, 0, 0], [7, 8, 0, 0]]);
}

#[test]
fn a_copy_needs_one_format_and_regions_that_lie_apart() {
    let (context, other) = (context(), context());
    let (queue, image) = (context.queue_handle(), picture(&context, 0, COUNTING));
    let copy_to = |to, target: [usize; 3]| {
        enqueue!(clEnqueueCopyImage(
            queue,
            image,
            to,
            CORNER.as_ptr(),
            target.as_ptr(),
            SQUARE.as_ptr()
        ))
    };
    assert_eq!(
        [1, 2, 3].map(|column| copy_to(image, [column, 1, 0])),
        [CL_MEM_COPY_OVERLAP, CL_SUCCESS, CL_INVALID_VALUE]
    );
    assert_eq!(rows(&context, image), [[1, 2, 3, 4], [5, 6, 1, 2], [9, 10, 5, 6]]);
    let (signed, shape) = (format(CL_R, CL_SIGNED_INT8), shape(CL_MEM_OBJECT_IMAGE2D, SIZE));
    let signed = make!(clCreateImage(context.handle(), 0, &signed, &shape, null_mut())).unwrap();
    assert_eq!(copy_to(signed, CORNER), CL_IMAGE_FORMAT_MISMATCH);
    assert_eq!(copy_to(new_buffer(&context, 0, 16), CORNER), CL_INVALID_MEM_OBJECT);
    assert_eq!(copy_to(picture(&other, 0, BLANK), CORNER), CL_INVALID_CONTEXT);
}

#[test]
fn a_region_lies_packed_in_a_buffer() {
    let context = context();
    let (queue, buffer) = (context.queue_handle(), buffer_of(&context, [99; 6]));
    let [from, to] = [COUNTING, BLANK].map(|rows| picture(&context, 0, rows));
    let corners = [[1, 1, 0], [2, 0, 0], SQUARE];
    let [source, target, region] = corners.each_ref().map(|it| it.as_ptr());
    let command = complete!(clEnqueueCopyImageToBuffer(queue, from, buffer, source, region, 1));
    assert_eq!(command, CL_COMMAND_COPY_IMAGE_TO_BUFFER);
    assert_eq!(read::<[u8; 6]>(queue, buffer), [99, 6, 7, 10, 11, 99]);
    let command = complete!(clEnqueueCopyBufferToImage(queue, buffer, to, 2, target, region));
    assert_eq!(command, CL_COMMAND_COPY_BUFFER_TO_IMAGE);
    assert_eq!(rows(&context, to), [[0, 0, 7, 10], [0, 0, 11, 99], [0; 4]]);
}

#[test]
fn a_copy_between_an_image_and_a_buffer_must_fit_both() {
    let context = context();
    let queue = context.queue_handle();
    let (image, buffer) = (picture(&context, 0, BLANK), buffer_of(&context, [0; 4]));
    let both_ways = |image, buffer, column, offset| {
        let corners = [[column, 0, 0], [2, 1, 1]];
        let [origin, region] = corners.each_ref().map(|it| it.as_ptr());
        [
            enqueue!(clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset)),
            enqueue!(clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, region)),
        ]
    };
    assert_eq!(both_ways(image, buffer, 2, 2), [CL_SUCCESS; 2]);
    assert_eq!(both_ways(image, buffer, 3, 2), [CL_INVALID_VALUE; 2]);
    assert_eq!(both_ways(image, buffer, 2, 3), [CL_INVALID_VALUE; 2]);
    assert_eq!(both_ways(image, image, 0, 0), [CL_INVALID_MEM_OBJECT; 2]);
    assert_eq!(both_ways(buffer, buffer, 0, 0), [CL_INVALID_MEM_OBJECT; 2]);
    let shape = cl_image_desc { buffer, ..shape(CL_MEM_OBJECT_IMAGE1D_BUFFER, [4, 0, 0]) };
    let in_buffer = make!(clCreateImage(context.handle(), 0, &BYTES, &shape, null_mut())).unwrap();
    assert_eq!(both_ways(in_buffer, buffer, 0, 2), [CL_INVALID_MEM_OBJECT; 2]);
}
