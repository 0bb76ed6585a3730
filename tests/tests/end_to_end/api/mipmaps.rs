//! `cl_khr_mipmap_image` and `cl_khr_mipmap_image_writes`, as the host uses them.

use refcl_tests::context;

use super::checked::*;
use super::images::{BYTES, format, shape};
use super::profiles::on_device;
use super::raw::*;

fn mipmapped(
    context: &Context,
    format: cl_image_format,
    shape: cl_image_desc,
    levels: cl_uint,
) -> Result<Handle, cl_int> {
    let shape = cl_image_desc { num_mip_levels: levels, ..shape };
    make!(clCreateImage(context.handle(), 0, &format, &shape, null_mut()))
}

/// Has the sizes 8, 4, 2 and 1, and all of a level is 10 times its number.
fn ramp(context: &Context) -> Handle {
    let square = shape(CL_MEM_OBJECT_IMAGE2D, [8, 8, 0]);
    let image = mipmapped(context, format(CL_R, CL_FLOAT), square, 4).unwrap();
    for level in 0..4 {
        let (origin, region) = ([0, 0, level], [8 >> level, 8 >> level, 1]);
        let (queue, mut colour) = (context.queue_handle(), [10.0 * level as f32; 4]);
        let colour = erased(&mut colour);
        complete!(clEnqueueFillImage(queue, image, colour, origin.as_ptr(), region.as_ptr()));
    }
    image
}

fn sampler(context: &Context, properties: &[(cl_uint, u32)]) -> Result<Handle, cl_int> {
    let list = properties.iter().flat_map(|&(name, value)| [name, value]).chain([0]);
    let list = Vec::from_iter(list.map(u64::from));
    make!(clCreateSamplerWithProperties(context.handle(), list.as_ptr()))
}

#[test]
fn each_level_of_a_volume_has_its_own_pixels_and_pitches() {
    let context = context();
    let (queue, volume) = (context.queue_handle(), shape(CL_MEM_OBJECT_IMAGE3D, [5, 4, 2]));
    let image = mipmapped(&context, BYTES, volume, 3).unwrap();
    assert_eq!(info!(clGetImageInfo(image, CL_IMAGE_NUM_MIP_LEVELS) -> cl_uint), 3);
    let write = |level: usize, region: [usize; 3]| {
        let (origin, mut pixels) = ([0, 0, 0, level], [(level as u8).wrapping_add(1); 40]);
        let (origin, region, from) = (origin.as_ptr(), region.as_ptr(), erased(&mut pixels));
        enqueue!(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, from))
    };
    let sizes = [[5, 4, 2], [2, 2, 1], [1, 1, 1]];
    assert_eq!([2, 1, 0].map(|level| write(level, sizes[level])), [CL_SUCCESS; 3]);
    assert_eq!(write(1, [3, 2, 1]), CL_INVALID_VALUE);
    assert_eq!([3, usize::MAX].map(|level| write(level, [1; 3])), [CL_INVALID_MIP_LEVEL; 2]);

    let (origin, [mut row, mut slice]) = ([0, 0, 0, 1], [0; 2]);
    let mapped = make!(clEnqueueMapImage(
        queue,
        image,
        CL_TRUE,
        CL_MAP_READ,
        origin.as_ptr(),
        sizes[1].as_ptr(),
        &raw mut row,
        &raw mut slice,
        0,
        null(),
        null_mut()
    ));
    // SAFETY: the level has four bytes, and is mapped.
    let pixels = unsafe { *mapped.unwrap().cast::<[u8; 4]>() };
    assert_eq!((pixels, row, slice), ([2; 4], 2, 4));
}

#[test]
fn a_sampler_chooses_blends_and_limits_levels() {
    let context = context();
    let (queue, image, out) = (context.queue_handle(), ramp(&context), new_buffer(&context, 0, 28));
    let source = "kernel void k(global float *out, image2d_t image, sampler_t sampler) {
        float2 at = 0.5f;
        out[0] = read_imagef(image, sampler, at).x;
        out[1] = read_imagef(image, sampler, at, -1.0f).x;
        out[2] = read_imagef(image, sampler, at, 0.5f).x;
        out[3] = read_imagef(image, sampler, at, 1.75f).x;
        out[4] = read_imagef(image, sampler, at, 9.0f).x;
        out[5] = read_imagef(image, sampler, at, (float2)(0.125f, 0), (float2)(0, -0.5f)).x;
        out[6] = get_image_num_mip_levels(image);
    }";
    let blends = (CL_SAMPLER_MIP_FILTER_MODE, CL_FILTER_LINEAR);
    let limits = [(CL_SAMPLER_LOD_MIN, 0.25f32.to_bits()), (CL_SAMPLER_LOD_MAX, 1.5f32.to_bits())];
    for (properties, expected) in [
        (&[][..], [0.0, 0.0, 0.0, 20.0, 30.0, 20.0, 4.0]),
        (&[blends], [0.0, 0.0, 5.0, 17.5, 30.0, 20.0, 4.0]),
        (&[blends, limits[0], limits[1]], [0.0, 2.5, 5.0, 15.0, 15.0, 15.0, 4.0]),
    ] {
        let sampler = sampler(&context, properties).unwrap();
        task(queue, &kernel(&context, source, &[out, image, sampler]), &[]);
        assert_eq!(read::<[f32; 7]>(queue, out), expected, "{properties:x?}");
    }
    let reversed = [(CL_SAMPLER_LOD_MIN, 2f32.to_bits()), limits[1]];
    assert_eq!(sampler(&context, &reversed), Err(CL_INVALID_VALUE));
}

#[test]
fn some_images_cannot_have_levels() {
    let (context, square) = (context(), shape(CL_MEM_OBJECT_IMAGE2D, [4, 4, 0]));
    let in_buffer = cl_image_desc { buffer: new_buffer(&context, 0, 64), ..square };
    let (two_levels, mut host) = (cl_image_desc { num_mip_levels: 2, ..square }, [0u8; 64]);
    let (flags, host) = (CL_MEM_COPY_HOST_PTR, erased(&mut host));
    let view = cl_image_desc { buffer: mipmapped(&context, BYTES, square, 2).unwrap(), ..square };
    let refusals = [
        mipmapped(&context, BYTES, in_buffer, 2),
        mipmapped(&context, BYTES, square, 33),
        mipmapped(&context, format(CL_DEPTH, CL_FLOAT), square, 2),
        mipmapped(&context, BYTES, view, 0),
        make!(clCreateImage(context.handle(), flags, &BYTES, &two_levels, host)),
    ];
    assert_eq!(refusals, [Err(CL_INVALID_IMAGE_DESCRIPTOR); 5]);
}

#[test]
fn a_profile_can_drop_them() {
    on_device("without = ['cl_khr_mipmap_image']", || {
        let (context, row) = (context(), shape(CL_MEM_OBJECT_IMAGE1D, [4, 0, 0]));
        assert_eq!(mipmapped(&context, BYTES, row, 2), Err(CL_INVALID_IMAGE_DESCRIPTOR));
        assert_eq!(sampler(&context, &[(CL_SAMPLER_LOD_MIN, 0)]), Err(CL_INVALID_VALUE));
        let source = b"kernel void k(write_only image1d_t i) { write_imagef(i, 0, 1, (float4)0); }";
        assert!(context.build(source, "").is_err());
    });
}

/// Runs `body` in two work-items.
fn writing(context: &Context, body: &str) {
    let source = format!(
        "kernel void k(write_only image2d_t image) {{ int me = get_global_id(0); {body} }}"
    );
    let kernel = kernel(context, &source, &[ramp(context)]);
    complete!(clEnqueueNDRangeKernel(context.queue_handle(), kernel.handle(), 1, null(), &2, &2));
}

finds! {
    one_place_in_two_levels_is_no_race: [], |context, _| {
        writing(context, "write_imagef(image, (int2)0, me, (float4)me);");
    };
    one_place_in_one_level_is: ["error data-race"], |context, _| {
        writing(context, "write_imagef(image, (int2)0, 2, (float4)me);");
    };
    a_write_outside_its_level: ["error out-of-bounds"], |context, _| {
        writing(context, "write_imagef(image, (int2)(me, 0), 3, (float4)0);");
    };
    a_write_to_a_level_that_is_not_there: ["error out-of-bounds"], |context, _| {
        writing(context, "write_imagef(image, (int2)0, 3 + me, (float4)0);");
    };
    a_level_at_coordinates_that_are_not_normalised: ["error image-misuse"], |context, _| {
        let source = "kernel void k(global float4 *out, image2d_t image) {
            const sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
            *out = read_imagef(image, sampler, (float2)0, 1.0f);
        }";
        run(context, source, &[new_buffer(context, 0, 16), ramp(context)]);
    };
}
