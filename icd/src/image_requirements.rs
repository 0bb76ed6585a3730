//! `cl_ext_image_requirements_info`: what an image would need, before it is made.
//!
//! The host may leave out the format or the type, and the answer must then hold for any.

use opencl_sys::*;
use refcl::{ImageKind, ImageLimits, Result, Status, ensure};
use refcl_driver::Context;

use crate::entry::status;
use crate::handle::Handle;
use crate::image::{kind_of, parse_flags, read_description, read_format};
use crate::pointer::{In, Out};
use crate::properties::{Properties, PropertyList};
use crate::query::{AnswerOut, Capacity, Query};

/// Four channels of 32 bits.
const WIDEST_PIXEL_BYTES: usize = 16;

/// The kinds of image that have the size which a query asks for, each with the coordinate of that.
fn coordinates_for(name: cl_image_requirements_info_ext) -> Option<&'static [(ImageKind, usize)]> {
    use ImageKind::*;
    Some(match name {
        CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT => {
            &[(D1, 0), (D1Buffer, 0), (D1Array, 0), (D2, 0), (D2Array, 0), (D3, 0)]
        }
        CL_IMAGE_REQUIREMENTS_MAX_HEIGHT_EXT => &[(D2, 1), (D2Array, 1), (D3, 1)],
        CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT => &[(D3, 2)],
        CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT => &[(D1Array, 1), (D2Array, 2)],
        _ => return None,
    })
}

fn largest(
    limits: &ImageLimits,
    wanted: Option<ImageKind>,
    coordinates: &[(ImageKind, usize)],
) -> Result<cl_uint> {
    let candidates = coordinates.iter().filter(|it| wanted.is_none_or(|kind| kind == it.0));
    let size =
        candidates.map(|&(kind, axis)| limits.largest(kind)[axis]).min().ok_or_else(|| {
            Status::InvalidImageDescriptor.because("this type of image has no such size")
        })?;
    Ok(size.try_into().unwrap_or(cl_uint::MAX))
}

pub extern "C" fn clGetImageRequirementsInfoEXT(
    context: Handle<Context>,
    properties: PropertyList,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    name: cl_image_requirements_info_ext,
    capacity: Capacity,
    value: AnswerOut,
    size: Out<usize>,
) -> cl_int {
    status(|| {
        let (context, query) = (context.get()?, Query::new(capacity, value, size));
        let limits = &context.profile().images;
        Properties::read(properties, &[], Status::InvalidProperty)?;
        parse_flags(flags, &context)?;
        let format = (!format.is_null()).then(|| read_format(format)).transpose()?;
        let pixel_bytes = format.map_or(Some(WIDEST_PIXEL_BYTES), |it| it.pixel_bytes());
        let pixel_bytes = pixel_bytes.ok_or_else(|| {
            let cause = "the channel order and type do not go together";
            Status::InvalidImageFormatDescriptor.because(cause)
        })?;
        let typed = description.first().filter(|it| it.image_type != 0);
        let kind = typed.as_ref().map(kind_of).transpose()?;
        if let Some(coordinates) = coordinates_for(name) {
            return query.answer(largest(limits, kind, coordinates)?);
        }
        let has_width = description.first().is_none_or(|it| it.image_width != 0);
        ensure!(has_width, InvalidImageDescriptor, "the image has no width");
        match name {
            CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT => {
                query.answer(limits.base_alignment_for(pixel_bytes))
            }
            CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT
            | CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT => {
                query.answer(limits.pitch_alignment_for(pixel_bytes))
            }
            CL_IMAGE_REQUIREMENTS_SIZE_EXT => {
                let format = format.filter(|_| !description.is_null()).ok_or_else(|| {
                    Status::InvalidValue.because("a size needs both image_format and image_desc")
                })?;
                let bytes = read_description(format, description)?.buffer_bytes(&context);
                query.answer(bytes.map_err(|error| Status::InvalidImageDescriptor.because(error))?)
            }
            _ => query.unknown(name),
        }
    })
}
