//! `cl_ext_image_raw10_raw12`.

use refcl_tests::context;

use super::images::{format, shape};
use super::profiles::on_device;
use super::raw::*;

const RAW10: cl_channel_type = 0x10E3;
const RAW12: cl_channel_type = 0x10E4;

/// Has two rows, each of 6 bytes of which the format may use fewer.
fn raw_image(
    context: &Context,
    channel: cl_channel_type,
    width: usize,
    flags: cl_mem_flags,
) -> Result<Handle, cl_int> {
    let mut rows: [u8; 12] = [1, 2, 3, 0xFF, 0b11_10_01_00, 0x5A, 0, 0, 0, 0, 0b01, 0];
    let shape = cl_image_desc { image_row_pitch: 6, ..shape(CL_MEM_OBJECT_IMAGE2D, [width, 2, 0]) };
    let (flags, format) = (flags | CL_MEM_COPY_HOST_PTR, format(CL_R, channel));
    make!(clCreateImage(context.handle(), flags, &format, &shape, erased(&mut rows)))
}

fn pixels(context: &Context, image: Handle) -> [u32; 8] {
    let source = "kernel void k(global uint *out, image2d_t image) {
        for (int i = 0; i < 8; i++) out[i] = read_imageui(image, (int2)(i % 4, i / 4)).x;
    }";
    let (queue, out) = (context.queue_handle(), new_buffer(context, 0, 32));
    task(queue, &kernel(context, source, &[out, image]), &[]);
    read(queue, out)
}

#[test]
fn a_pixel_has_a_byte_of_its_own_and_low_bits_from_a_shared_one() {
    let context = context();
    let [ten, twelve] =
        [RAW10, RAW12].map(|it| raw_image(&context, it, 4, CL_MEM_READ_ONLY).unwrap());
    assert_eq!(pixels(&context, ten), [4, 9, 14, 1023, 1, 0, 0, 0]);
    assert_eq!(pixels(&context, twelve), [0x013, 0x020, 0xFFA, 0xE45, 0, 0, 0, 0x010]);

    let fill = |image, origin: [usize; 3], region: [usize; 3]| {
        let (queue, mut colour) = (context.queue_handle(), [0x1A6u32; 4]);
        let colour = erased(&mut colour);
        enqueue!(clEnqueueFillImage(queue, image, colour, origin.as_ptr(), region.as_ptr()))
    };
    assert_eq!(fill(ten, [0, 1, 0], [4, 1, 1]), CL_SUCCESS);
    assert_eq!(pixels(&context, ten), [4, 9, 14, 1023, 0x1A6, 0x1A6, 0x1A6, 0x1A6]);
    assert_eq!(fill(twelve, [2, 0, 0], [2, 2, 1]), CL_SUCCESS);
    assert_eq!(pixels(&context, twelve), [0x013, 0x020, 0x1A6, 0x1A6, 0, 0, 0x1A6, 0x1A6]);
    assert_eq!(fill(twelve, [1, 0, 0], [2, 1, 1]), CL_INVALID_VALUE);
}

#[test]
fn a_raw_image_is_whole_clumps_and_only_for_reading() {
    let context = context();
    assert_eq!(raw_image(&context, RAW10, 2, CL_MEM_READ_ONLY), Err(CL_INVALID_IMAGE_SIZE));
    assert_eq!(raw_image(&context, RAW12, 2, 0), Err(CL_IMAGE_FORMAT_NOT_SUPPORTED));
}

#[test]
fn a_profile_can_drop_them() {
    on_device("without = ['cl_ext_image_raw10_raw12']", || {
        let made = raw_image(&context(), RAW10, 4, CL_MEM_READ_ONLY);
        assert_eq!(made, Err(CL_IMAGE_FORMAT_NOT_SUPPORTED));
    });
}
