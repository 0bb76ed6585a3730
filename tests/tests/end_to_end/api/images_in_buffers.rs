//! `cl_ext_image_from_buffer`, and `cl_ext_image_requirements_info`, which says what it needs.

use refcl_tests::context;

use super::checked::run;
use super::images::{BYTES, shape};
use super::profiles::on_device;
use super::raw::*;

fn requirement(context: &Context, shape: &cl_image_desc, name: cl_uint) -> Result<usize, cl_int> {
    let (mut answer, format, shape) = (0usize, BYTES, std::ptr::from_ref(shape));
    match extension!(c"clGetImageRequirementsInfoEXT"(
        context.handle(),
        NONE,
        0u64,
        &raw const format,
        shape,
        name,
        8usize,
        &raw mut answer,
        NONE
    )) {
        CL_SUCCESS => Ok(answer),
        code => Err(code),
    }
}

fn image(context: &Context, shape: cl_image_desc) -> Result<Handle, cl_int> {
    make!(clCreateImage(context.handle(), 0, &BYTES, &shape, null_mut()))
}

#[test]
fn a_kernel_reads_a_volume_in_a_buffer_by_its_pitches() {
    let context = context();
    let buffer = buffer_of::<32>(&context, std::array::from_fn(|index| index as u8));
    let volume = shape(CL_MEM_OBJECT_IMAGE3D, [2, 2, 2]);
    let volume = cl_image_desc { image_row_pitch: 4, image_slice_pitch: 16, buffer, ..volume };
    let source =
        "kernel void k(read_only image3d_t i, global uint *p) { *p = read_imageui(i, (int4)1).x; }";
    let out = new_buffer(&context, 0, 4);
    run(&context, source, &[image(&context, volume).unwrap(), out]);
    assert_eq!(read::<u32>(context.queue_handle(), out), 1 + 4 + 16);
}

#[test]
fn an_image_must_meet_the_requirements_that_are_told() {
    on_device("images.pitch_alignment = 8", || {
        let (context, volume) = (context(), shape(CL_MEM_OBJECT_IMAGE3D, [3, 2, 2]));
        let ask = |name| requirement(&context, &volume, name);
        assert_eq!(ask(CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT), Ok(8));
        assert_eq!(ask(CL_IMAGE_REQUIREMENTS_SIZE_EXT), Ok(32));
        assert_eq!(ask(CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT), Ok(2048));
        assert_eq!(ask(CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT), Err(CL_INVALID_IMAGE_DESCRIPTOR));
        let make = |image_row_pitch, bytes| {
            let buffer = new_buffer(&context, 0, bytes);
            image(&context, cl_image_desc { image_row_pitch, buffer, ..volume }).map(drop)
        };
        assert_eq!(make(8, 32), Ok(()));
        assert_eq!(make(4, 32), Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
        assert_eq!(make(8, 31), Err(CL_INVALID_IMAGE_SIZE));
    });
}

#[test]
fn a_profile_can_drop_them() {
    on_device("without = ['cl_ext_image_requirements_info']", || {
        let context = context();
        assert!(address(c"clGetImageRequirementsInfoEXT").is_null());
        let (volume, buffer) = (shape(CL_MEM_OBJECT_IMAGE3D, [2; 3]), new_buffer(&context, 0, 8));
        let refusal = image(&context, cl_image_desc { buffer, ..volume });
        assert_eq!(refusal, Err(CL_INVALID_IMAGE_DESCRIPTOR));
    });
}
