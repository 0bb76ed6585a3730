//! Images: their formats and layout, and what reading and writing a pixel means.

mod describe;

pub use describe::*;

use smallvec::SmallVec;

use crate::types::Permission;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinates {
    Int([i32; 3]),
    Float([f32; 3]),
}

/// The coordinates name no pixel, and no addressing mode says what to read instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutsideImage;

pub fn read(
    _layout: &ImageLayout,
    _sampler: Option<Sampler>,
    _coordinates: Coordinates,
    _pixel: PixelType,
    _fetch: impl Fn(usize, &mut [u8]),
) -> Result<[u32; 4], OutsideImage> {
    todo!()
}

pub fn encode(_format: ImageFormat, _pixel: PixelType, _channels: [u32; 4]) -> SmallVec<[u8; 16]> {
    todo!()
}

pub fn supported_formats(_kind: ImageKind, _permission: Permission) -> Vec<ImageFormat> {
    todo!()
}

impl ImageLayout {
    pub fn offset_of(&self, _coordinates: [i32; 3]) -> Option<usize> {
        todo!()
    }
}

impl ImageFormat {
    pub fn pixel_bytes(self) -> Option<usize> {
        todo!()
    }
}

impl ChannelOrder {
    pub fn from_code(_code: u32) -> Option<Self> {
        todo!()
    }
}

impl ChannelType {
    pub fn from_code(_code: u32) -> Option<Self> {
        todo!()
    }
}
