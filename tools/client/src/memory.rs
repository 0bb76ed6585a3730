//! Buffers, images and samplers.

use std::ptr::{null, null_mut};

use opencl_sys::{
    CL_BUFFER_CREATE_TYPE_REGION, CL_MEM_COPY_HOST_PTR, CL_MEM_OBJECT_IMAGE1D_ARRAY,
    CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE3D, CL_TRUE,
    cl_addressing_mode, cl_filter_mode, cl_image_desc, cl_image_format, cl_mem_object_type,
};

use crate::api::{Owned, check};
use crate::{Context, Error, Handle, Result};

#[derive(Debug)]
pub struct Buffer {
    pub(crate) object: Owned,
    size: usize,
}

impl Buffer {
    pub fn handle(&self) -> Handle {
        self.object.handle
    }
}

#[derive(Debug)]
pub struct Image {
    pub(crate) object: Owned,
    shape: ImageShape,
}

#[derive(Debug)]
pub struct Sampler(pub(crate) Owned);

#[derive(Clone, Copy, Debug)]
pub struct ImageShape {
    pub kind: cl_mem_object_type,
    pub format: cl_image_format,
    /// The extent along each coordinate, and 1 along the rest. Layers are the last coordinate.
    pub extent: [usize; 3],
    /// The bytes between neighbours along each coordinate. The first must be the format's size.
    pub pitch: [usize; 3],
}

impl ImageShape {
    fn bytes(&self) -> usize {
        // A driver takes a pitch of zero to leave no gap, and no pixel is larger than a `float4`.
        let pixel = if self.pitch[0] == 0 { 16 } else { 0 };
        (0..3).fold(pixel, |inner, axis| {
            self.extent[axis].saturating_mul(self.pitch[axis].max(inner))
        })
    }

    /// The row pitch and the slice pitch, as the API counts them.
    fn pitches(&self) -> (usize, usize) {
        match self.kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => (self.pitch[1], self.pitch[1]),
            CL_MEM_OBJECT_IMAGE2D => (self.pitch[1], 0),
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => (self.pitch[1], self.pitch[2]),
            _ => (0, 0),
        }
    }

    fn description(&self, buffer: Handle) -> cl_image_desc {
        let [width, height, depth] = self.extent;
        let (image_row_pitch, image_slice_pitch) = self.pitches();
        cl_image_desc {
            image_type: self.kind,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: if self.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { height } else { depth },
            image_row_pitch,
            image_slice_pitch,
            num_mip_levels: 0,
            num_samples: 0,
            buffer,
        }
    }

    /// A copy of `pixels` with the padding after the last row, which drivers may touch.
    fn padded(&self, pixels: &[u8]) -> Vec<u8> {
        let mut padded = pixels.to_vec();
        padded.resize(self.bytes().max(pixels.len()), 0);
        padded
    }
}

impl Context {
    pub fn buffer(&self, contents: &[u8]) -> Result<Buffer> {
        let (api, size) = (self.device.api, contents.len());
        // SAFETY: the driver copies `size` bytes before it returns.
        let object = Owned::create("clCreateBuffer", api.clReleaseMemObject, |code| unsafe {
            (api.clCreateBuffer)(self.handle(), CL_MEM_COPY_HOST_PTR, size, contents.as_ptr(), code)
        })?;
        Ok(Buffer { object, size })
    }

    pub fn sub_buffer(&self, parent: &Buffer, offset: usize, size: usize) -> Result<Buffer> {
        let (api, region) = (self.device.api, [offset, size]);
        let kind = CL_BUFFER_CREATE_TYPE_REGION;
        // SAFETY: a `cl_buffer_region` is two sizes.
        let object = Owned::create("clCreateSubBuffer", api.clReleaseMemObject, |code| unsafe {
            (api.clCreateSubBuffer)(parent.handle(), 0, kind, region.as_ptr(), code)
        })?;
        Ok(Buffer { object, size })
    }

    pub fn read(&self, buffer: &Buffer) -> Result<Vec<u8>> {
        let mut bytes = vec![0; buffer.size];
        let (read, none) = (self.device.api.clEnqueueReadBuffer, null_mut());
        let (queue, to) = (self.queue.handle, bytes.as_mut_ptr());
        // SAFETY: the read blocks, and there is room for the whole buffer.
        let code =
            unsafe { read(queue, buffer.handle(), CL_TRUE, 0, buffer.size, to, 0, none, none) };
        check("clEnqueueReadBuffer", code).map(|()| bytes)
    }

    pub fn image(&self, shape: ImageShape, pixels: &[u8]) -> Result<Image> {
        self.create_image(shape, CL_MEM_COPY_HOST_PTR, null_mut(), shape.padded(pixels).as_ptr())
    }

    /// An image whose pixels are the bytes of `buffer`.
    pub fn image_in_buffer(&self, shape: ImageShape, buffer: &Buffer) -> Result<Image> {
        self.create_image(shape, 0, buffer.handle(), null())
    }

    fn create_image(
        &self,
        shape: ImageShape,
        flags: u64,
        buffer: Handle,
        pixels: *const u8,
    ) -> Result<Image> {
        let (api, description) = (self.device.api, shape.description(buffer));
        let (format, description) = (&raw const shape.format, &raw const description);
        // SAFETY: both callers give memory for the whole image, which is copied or retained.
        let object = Owned::create("clCreateImage", api.clReleaseMemObject, |code| unsafe {
            (api.clCreateImage)(self.handle(), flags, format, description, pixels, code)
        })?;
        Ok(Image { object, shape })
    }

    /// Overwrites the pixels in `pixels`, and leaves the padding between rows.
    pub fn read_image(&self, image: &Image, pixels: &mut [u8]) -> Result<()> {
        if pixels.is_empty() {
            return Err(Error::Misuse("an image has at least one pixel"));
        }
        let mut padded = image.shape.padded(pixels);
        let (read, none) = (self.device.api.clEnqueueReadImage, null_mut());
        let (queue, handle, to) = (self.queue.handle, image.object.handle, padded.as_mut_ptr());
        let (origin, region) = ([0; 3], image.shape.extent.as_ptr());
        let (row, slice) = image.shape.pitches();
        // SAFETY: the read blocks, and there is room for the whole image.
        check("clEnqueueReadImage", unsafe {
            read(queue, handle, CL_TRUE, origin.as_ptr(), region, row, slice, to, 0, none, none)
        })?;
        pixels.copy_from_slice(&padded[..pixels.len()]);
        Ok(())
    }

    pub fn sampler(
        &self,
        normalized: bool,
        addressing: cl_addressing_mode,
        filter: cl_filter_mode,
    ) -> Result<Sampler> {
        let api = self.device.api;
        // SAFETY: the context is alive.
        Owned::create("clCreateSampler", api.clReleaseSampler, |code| unsafe {
            (api.clCreateSampler)(self.handle(), normalized.into(), addressing, filter, code)
        })
        .map(Sampler)
    }
}
