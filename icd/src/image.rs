//! Making images, and asking about them and their formats.

use std::sync::Arc;

use opencl_sys::*;
use refcl::{ChannelOrder, ChannelType, ImageFormat, ImageKind, Permission};
use refcl::{Result, Status, bail, ensure};
use refcl_driver::{Context, ImageDescription, MemoryFlags, MemoryObject};

use crate::constants::{decode, encode};
use crate::entry::{create, status};
use crate::handle::{Handle, with_properties};
use crate::platform::check_is_after_1_2;
use crate::pointer::{HostPointer, In, Out};
use crate::properties::{Properties, PropertyList};
use crate::query::{AnswerOut, Capacity, Query};

const KINDS: [(cl_mem_object_type, ImageKind); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::D1),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::D1Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::D1Array),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::D2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::D2Array),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::D3),
];

pub fn object_type(kind: ImageKind) -> cl_mem_object_type {
    encode(&KINDS, kind)
}

pub fn kind_of(description: &cl_image_desc) -> Result<ImageKind> {
    let code = description.image_type;
    decode(&KINDS, code.into()).ok_or_else(|| {
        Status::InvalidImageDescriptor.because(format!("{code:#x} is not a type of image"))
    })
}

pub fn read_format(format: In<cl_image_format>) -> Result<ImageFormat> {
    let format = format.first().and_then(|format| {
        let order = ChannelOrder::from_code(format.image_channel_order)?;
        Some(ImageFormat {
            order,
            channel_type: ChannelType::from_code(format.image_channel_data_type)?,
        })
    });
    format.ok_or_else(|| {
        Status::InvalidImageFormatDescriptor.because("the format is null or unknown")
    })
}

fn c_format(format: ImageFormat) -> cl_image_format {
    cl_image_format {
        image_channel_order: format.order as cl_channel_order,
        image_channel_data_type: format.channel_type as cl_channel_type,
    }
}

pub fn read_description(
    format: ImageFormat,
    description: In<cl_image_desc>,
) -> Result<ImageDescription> {
    let Some(given) = description.first() else {
        bail!(InvalidImageDescriptor, "image_desc is null")
    };
    let kind = kind_of(&given)?;
    ensure!(given.num_samples == 0, InvalidImageDescriptor, "the device has no multisampling");
    let (width, height, layers) = (given.image_width, given.image_height, given.image_array_size);
    let (row, slice) = (given.image_row_pitch, given.image_slice_pitch);
    let (extent, pitches) = match kind {
        ImageKind::D1 | ImageKind::D1Buffer => ([width, 1, 1], [row, 0]),
        ImageKind::D1Array => ([width, layers, 1], [row, slice]),
        ImageKind::D2 => ([width, height, 1], [row, 0]),
        ImageKind::D2Array => ([width, height, layers], [row, slice]),
        ImageKind::D3 => ([width, height, given.image_depth], [row, slice]),
    };
    let parent = Handle::at(given.buffer.addr()).optional();
    let parent = parent.map_err(|error| Status::InvalidImageDescriptor.because(error))?;
    Ok(ImageDescription { kind, format, extent, pitches, parent, mip_levels: given.num_mip_levels })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: HostPointer,
    error_code: Out<cl_int>,
) -> Handle<MemoryObject> {
    create(error_code, || new_image(context, PropertyList::NULL, flags, format, description, host))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImageWithProperties(
    context: Handle<Context>,
    properties: PropertyList,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: HostPointer,
    error_code: Out<cl_int>,
) -> Handle<MemoryObject> {
    create(error_code, || {
        check_is_after_1_2()?;
        new_image(context, properties, flags, format, description, host)
    })
}

fn new_image(
    context: Handle<Context>,
    properties: PropertyList,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: HostPointer,
) -> Result<Arc<MemoryObject>> {
    let context = context.get()?;
    let flags = parse_flags(flags, &context)?;
    let description = read_description(read_format(format)?, description)?;
    // No property of images is supported, so the list can only be empty.
    let properties = Properties::read(properties, &[], Status::InvalidProperty)?;
    // SAFETY: the host passes memory of the image's size, for as long as its flags say.
    let image = MemoryObject::new_image(context, flags, description, unsafe { host.viewer() })?;
    Ok(with_properties(image, properties.into_list()))
}

/// `CL_MEM_KERNEL_READ_AND_WRITE` asks for nothing that `CL_MEM_READ_WRITE` does not give.
pub fn parse_flags(flags: cl_mem_flags, context: &Context) -> Result<MemoryFlags> {
    MemoryFlags::parse(flags & !CL_MEM_KERNEL_READ_AND_WRITE, context.profile())
}

/// The functions of OpenCL 1.1 have no descriptor, and so blame the size for a bad pitch.
fn old_style_image(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    (kind, extent, pitches): (ImageKind, [usize; 3], [usize; 2]),
    host: HostPointer,
) -> Result<Arc<MemoryObject>> {
    let context = context.get()?;
    let (flags, format) = (parse_flags(flags, &context)?, read_format(format)?);
    let description =
        ImageDescription { kind, format, extent, pitches, parent: None, mip_levels: 0 };
    // SAFETY: the host passes memory of the image's size, for as long as its flags say.
    let image = MemoryObject::new_image(context, flags, description, unsafe { host.viewer() });
    image.map_err(|error| match error.status {
        Status::InvalidImageDescriptor => Status::InvalidImageSize.because(error),
        _ => error,
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage2D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: HostPointer,
    error_code: Out<cl_int>,
) -> Handle<MemoryObject> {
    let shape = (ImageKind::D2, [width, height, 1], [row_pitch, 0]);
    create(error_code, || old_style_image(context, flags, format, shape, host))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage3D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
    error_code: Out<cl_int>,
) -> Handle<MemoryObject> {
    let shape = (ImageKind::D3, [width, height, depth], [row_pitch, slice_pitch]);
    create(error_code, || {
        ensure!(depth > 1, InvalidImageSize, "clCreateImage3D needs a depth of at least 2");
        old_style_image(context, flags, format, shape, host)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetSupportedImageFormats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    image_type: cl_mem_object_type,
    capacity: cl_uint,
    formats: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> cl_int {
    status(|| {
        let context = context.get()?;
        let permission = match flags & CL_MEM_KERNEL_READ_AND_WRITE {
            0 => parse_flags(flags, &context)?.permission(),
            _ => parse_flags(flags, &context).and(Ok(Permission::ReadWrite))?,
        };
        let Some(kind) = decode(&KINDS, image_type.into()) else {
            bail!(InvalidValue, "{image_type:#x} is not a type of image");
        };
        ensure!(formats.is_null() || capacity != 0, InvalidValue, "num_entries is zero");
        let all: Vec<_> =
            context.image_formats(kind, permission).into_iter().map(c_format).collect();
        // SAFETY: no more are written than there is room for.
        unsafe { formats.write_at(0, &all[..all.len().min(capacity as usize)]) };
        count.write(all.len() as cl_uint);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetImageInfo(
    image: Handle<MemoryObject>,
    name: cl_image_info,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (image, query) = (image.get()?, Query::new(capacity, value, size));
        let shape = image.shape()?;
        let [width, second, third] = shape.layout.extent;
        let (height, depth, layers) = match shape.layout.kind {
            ImageKind::D1 | ImageKind::D1Buffer => (0, 0, 0),
            ImageKind::D1Array => (0, 0, second),
            ImageKind::D2 => (second, 0, 0),
            ImageKind::D2Array => (second, 0, third),
            ImageKind::D3 => (second, third, 0),
        };
        match name {
            CL_IMAGE_FORMAT => query.answer(c_format(shape.layout.format)),
            CL_IMAGE_ELEMENT_SIZE => query.answer(shape.layout.format.row_bytes(1)),
            CL_IMAGE_ROW_PITCH => query.answer(shape.pitches[0]),
            CL_IMAGE_SLICE_PITCH => query.answer(shape.pitches[1]),
            CL_IMAGE_WIDTH => query.answer(width),
            CL_IMAGE_HEIGHT => query.answer(height),
            CL_IMAGE_DEPTH => query.answer(depth),
            CL_IMAGE_ARRAY_SIZE => query.answer(layers),
            CL_IMAGE_BUFFER => query.answer(&image.parent),
            CL_IMAGE_NUM_MIP_LEVELS => query.answer(shape.mip_levels),
            CL_IMAGE_NUM_SAMPLES => query.answer::<cl_uint>(0),
            _ => query.unknown(name),
        }
    })
}
