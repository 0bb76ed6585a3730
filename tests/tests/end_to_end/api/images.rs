//! Making images, asking about them, and the formats that they may have.

use refcl_tests::{context, device};

use super::raw::*;

/// One byte for each pixel.
pub const BYTES: cl_image_format = format(CL_R, CL_UNSIGNED_INT8);

pub const fn format(order: cl_channel_order, channel: cl_channel_type) -> cl_image_format {
    cl_image_format { image_channel_order: order, image_channel_data_type: channel }
}

pub fn shape(kind: cl_mem_object_type, [width, height, depth]: [usize; 3]) -> cl_image_desc {
    cl_image_desc {
        image_type: kind,
        image_width: width,
        image_height: height,
        image_depth: depth,
        image_array_size: 0,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

/// The first pixels of an image, as many as there are in `region`.
pub fn pixels<T: Default>(context: &Context, image: Handle, region: [usize; 3]) -> T {
    let (mut pixels, origin) = (T::default(), [0; 3]);
    assert_eq!(size_of::<T>(), region.iter().product::<usize>(), "a pixel is one byte");
    let (queue, to) = (context.queue_handle(), erased(&mut pixels));
    complete!(clEnqueueReadImage(
        queue,
        image,
        CL_TRUE,
        origin.as_ptr(),
        region.as_ptr(),
        0,
        0,
        to
    ));
    pixels
}

#[test]
fn an_image_tells_its_shape_with_zero_for_what_its_type_lacks() {
    let context = context();
    let (format, buffer) = (format(CL_RGBA, CL_UNORM_INT16), new_buffer(&context, 0, 40));
    let names = [
        CL_IMAGE_WIDTH,
        CL_IMAGE_HEIGHT,
        CL_IMAGE_DEPTH,
        CL_IMAGE_ARRAY_SIZE,
        CL_IMAGE_ELEMENT_SIZE,
        CL_IMAGE_ROW_PITCH,
        CL_IMAGE_SLICE_PITCH,
    ];
    for (kind, buffer, expected) in [
        (CL_MEM_OBJECT_IMAGE1D, null_mut(), [5, 0, 0, 0, 8, 40, 0]),
        (CL_MEM_OBJECT_IMAGE1D_BUFFER, buffer, [5, 0, 0, 0, 8, 40, 0]),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, null_mut(), [5, 0, 0, 7, 8, 40, 40]),
        (CL_MEM_OBJECT_IMAGE2D, null_mut(), [5, 3, 0, 0, 8, 40, 0]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, null_mut(), [5, 3, 0, 7, 8, 40, 120]),
        (CL_MEM_OBJECT_IMAGE3D, null_mut(), [5, 3, 2, 0, 8, 40, 120]),
    ] {
        let shape = cl_image_desc { image_array_size: 7, buffer, ..shape(kind, [5, 3, 2]) };
        let image = make!(clCreateImage(context.handle(), 0, &format, &shape, null_mut())).unwrap();
        assert_eq!(info!(clGetMemObjectInfo(image, CL_MEM_TYPE) -> cl_mem_object_type), kind);
        assert_eq!(names.map(|name| info!(clGetImageInfo(image, name) -> usize)), expected);
        assert_eq!(info!(clGetImageInfo(image, CL_IMAGE_BUFFER) -> Handle), buffer);
        let told = info!(clGetImageInfo(image, CL_IMAGE_FORMAT) -> [cl_uint; 2]);
        assert_eq!(told, [CL_RGBA, CL_UNORM_INT16]);
        assert_eq!(ask!(clGetImageInfo(image, UNKNOWN)), CL_INVALID_VALUE);
        assert_eq!(cramped!(clGetImageInfo(image, CL_IMAGE_WIDTH)), CL_INVALID_VALUE);
    }
    assert_eq!(ask!(clGetImageInfo(buffer, CL_IMAGE_WIDTH)), CL_INVALID_MEM_OBJECT);
}

#[test]
fn an_image_needs_a_sound_format_and_shape() {
    let (context, flat) = (context(), shape(CL_MEM_OBJECT_IMAGE2D, [2, 2, 0]));
    let create = |flags, format: *const cl_image_format, shape: *const cl_image_desc| {
        make!(clCreateImage(context.handle(), flags, format, shape, null_mut()))
    };
    assert_eq!(create(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, &BYTES, &flat), Err(CL_INVALID_VALUE));
    assert_eq!(create(CL_MEM_COPY_HOST_PTR, &BYTES, &flat), Err(CL_INVALID_HOST_PTR));
    assert_eq!(create(0, null(), &flat), Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    for bad in [format(UNKNOWN, CL_FLOAT), format(CL_R, UNKNOWN), format(CL_R, CL_UNORM_SHORT_565)]
    {
        assert_eq!(create(0, &bad, &flat), Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR), "{bad:?}");
    }
    assert_eq!(create(0, &BYTES, null()), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    let no_image = shape(CL_MEM_OBJECT_BUFFER, [2, 2, 0]);
    assert_eq!(create(0, &BYTES, &no_image), Err(CL_INVALID_IMAGE_DESCRIPTOR));
    let widest = device().number(CL_DEVICE_IMAGE2D_MAX_WIDTH).unwrap() as usize;
    let of_width = |image_width| create(0, &BYTES, &cl_image_desc { image_width, ..flat });
    assert!(of_width(widest).is_ok());
    assert_eq!(of_width(widest + 1), Err(CL_INVALID_IMAGE_SIZE));
}

#[test]
fn an_image_made_with_properties_keeps_them_and_its_pixels() {
    let (context, mut bytes) = (context(), [1u8, 2, 3]);
    let (row, host) = (shape(CL_MEM_OBJECT_IMAGE1D, [3, 0, 0]), erased(&mut bytes));
    let create = |properties| {
        let flags = CL_MEM_COPY_HOST_PTR;
        make!(clCreateImageWithProperties(context.handle(), properties, flags, &BYTES, &row, host))
    };
    for (properties, kept) in [(null(), &[][..]), ([0].as_ptr(), &[0])] {
        let image = create(properties).unwrap();
        assert_eq!(info_list!(clGetMemObjectInfo(image, CL_MEM_PROPERTIES) -> u64), kept);
        assert_eq!(pixels::<[u8; 3]>(&context, image, [3, 1, 1]), [1, 2, 3]);
    }
    assert_eq!(create([UNKNOWN.into(), 1, 0].as_ptr()), Err(CL_INVALID_PROPERTY));
}

#[test]
fn the_old_call_for_a_volume_follows_the_hosts_pitches() {
    let (context, mut numbers) = (context(), Vec::from_iter(0..32u8));
    let (flags, host) = (CL_MEM_COPY_HOST_PTR, erased(&mut numbers[..]));
    let create = |[width, height, depth]: [usize; 3], row, slice| {
        make!(clCreateImage3D(
            context.handle(),
            flags,
            &BYTES,
            width,
            height,
            depth,
            row,
            slice,
            host
        ))
    };
    let image = create([2; 3], 3, 9).unwrap();
    assert_eq!(pixels::<[u8; 8]>(&context, image, [2; 3]), [0, 1, 3, 4, 9, 10, 12, 13]);
    assert_eq!(create([0, 2, 2], 0, 0), Err(CL_INVALID_IMAGE_SIZE));
    assert_eq!(create([2, 2, 1], 0, 0), Err(CL_INVALID_IMAGE_SIZE));
    assert_eq!(create([2; 3], 1, 0), Err(CL_INVALID_IMAGE_SIZE));
    assert_eq!(create([2; 3], 3, 3), Err(CL_INVALID_IMAGE_SIZE));
    assert_eq!(create([2; 3], 3, 7), Err(CL_INVALID_IMAGE_SIZE));
}

#[test]
fn the_listed_formats_include_the_required_ones_and_can_all_be_made() {
    let (context, kind) = (context(), CL_MEM_OBJECT_IMAGE2D);
    let signed = [CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32];
    let unsigned = [CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32];
    let channels = [signed, unsigned, [CL_UNORM_INT8, CL_HALF_FLOAT, CL_FLOAT]].concat();
    let one_way = vec![(CL_RGBA, CL_UNORM_INT16), (CL_BGRA, CL_UNORM_INT8)];
    for (flags, mut required) in [
        (CL_MEM_READ_ONLY, one_way.clone()),
        (CL_MEM_WRITE_ONLY, one_way),
        (CL_MEM_KERNEL_READ_AND_WRITE, channels.iter().map(|&it| (CL_R, it)).collect()),
    ] {
        let mut count = 0;
        ok!(clGetSupportedImageFormats(
            context.handle(),
            flags,
            kind,
            0,
            null_mut(),
            &raw mut count
        ));
        let mut listed = vec![format(0, 0); count as usize];
        ok!(clGetSupportedImageFormats(
            context.handle(),
            flags,
            kind,
            count,
            listed.as_mut_ptr(),
            null_mut()
        ));
        required.extend(channels.iter().map(|&it| (CL_RGBA, it)));
        for format in listed {
            let (flags, shape) = (flags & !CL_MEM_KERNEL_READ_AND_WRITE, shape(kind, [2, 2, 0]));
            let image = make!(clCreateImage(context.handle(), flags, &format, &shape, null_mut()));
            assert!(image.is_ok(), "{format:x?}: {image:?}");
            required
                .retain(|&it| it != (format.image_channel_order, format.image_channel_data_type));
        }
        assert_eq!(required, [], "{flags:#x}");
    }
}

#[test]
fn a_list_of_formats_stops_at_its_room_and_needs_an_image_type() {
    let (context, flat) = (context(), CL_MEM_OBJECT_IMAGE2D);
    let (mut formats, mut count) = ([format(0, 0); 2], 0);
    let mut list = |context, flags, kind, room| {
        cl!(clGetSupportedImageFormats(
            context,
            flags,
            kind,
            room,
            formats.as_mut_ptr(),
            &raw mut count
        ))
    };
    assert_eq!(list(context.queue_handle(), 0, flat, 1), CL_INVALID_CONTEXT);
    assert_eq!(list(context.handle(), 1 << 20, flat, 1), CL_INVALID_VALUE);
    assert_eq!(list(context.handle(), 0, CL_MEM_OBJECT_BUFFER, 1), CL_INVALID_VALUE);
    assert_eq!(list(context.handle(), 0, flat, 0), CL_INVALID_VALUE);
    assert_eq!(list(context.handle(), CL_MEM_READ_ONLY, flat, 1), CL_SUCCESS);
    assert_eq!(formats.map(|it| it.image_channel_order != 0), [true, false]);
    assert!(count > 1);
}
