//! The types that describe an image, a sampler and an operation on them.

use serde::{Deserialize, Serialize};

use super::LevelChoice;
use crate::types::Arithmetic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageKind {
    D1,
    D1Buffer,
    D1Array,
    D2,
    D2Array,
    D3,
}

impl ImageKind {
    /// How many coordinates name a pixel, an array's layer among them.
    pub const fn coordinates(self) -> usize {
        match self {
            Self::D1 | Self::D1Buffer => 1,
            Self::D1Array | Self::D2 => 2,
            Self::D2Array | Self::D3 => 3,
        }
    }

    /// How many of the coordinates come before an array's layer.
    pub const fn dimensions(self) -> usize {
        self.coordinates() - matches!(self, Self::D1Array | Self::D2Array) as usize
    }
}

/// The discriminants are those of `cl_channel_order`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ChannelOrder {
    R = 0x10B0,
    A = 0x10B1,
    Rg = 0x10B2,
    Ra = 0x10B3,
    Rgb = 0x10B4,
    Rgba = 0x10B5,
    Bgra = 0x10B6,
    Argb = 0x10B7,
    Intensity = 0x10B8,
    Luminance = 0x10B9,
    Rx = 0x10BA,
    Rgx = 0x10BB,
    Rgbx = 0x10BC,
    Depth = 0x10BD,
    Srgb = 0x10BF,
    Srgbx = 0x10C0,
    Srgba = 0x10C1,
    Sbgra = 0x10C2,
    Abgr = 0x10C3,
}

/// The discriminants are those of `cl_channel_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ChannelType {
    SnormInt8 = 0x10D0,
    SnormInt16 = 0x10D1,
    UnormInt8 = 0x10D2,
    UnormInt16 = 0x10D3,
    UnormShort565 = 0x10D4,
    UnormShort555 = 0x10D5,
    UnormInt101010 = 0x10D6,
    SignedInt8 = 0x10D7,
    SignedInt16 = 0x10D8,
    SignedInt32 = 0x10D9,
    UnsignedInt8 = 0x10DA,
    UnsignedInt16 = 0x10DB,
    UnsignedInt32 = 0x10DC,
    HalfFloat = 0x10DD,
    Float = 0x10DE,
    UnormInt101010_2 = 0x10E0,
    UnsignedIntRaw10 = 0x10E3,
    UnsignedIntRaw12 = 0x10E4,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageFormat {
    pub order: ChannelOrder,
    pub channel_type: ChannelType,
}

/// Where an image's pixels lie in its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImageLayout {
    pub kind: ImageKind,
    pub format: ImageFormat,
    /// The extent along each coordinate, and 1 along those that the kind lacks. An array's layers
    /// lie along its last coordinate.
    pub extent: [usize; 3],
    /// The bytes between neighbours along each coordinate; the first is
    /// [`ImageFormat::pixel_bytes`].
    pub pitch: [usize; 3],
    /// More than 1 for a mipmapped image. The other fields describe its first [level](Self::level).
    pub levels: u32,
}

impl ImageLayout {
    /// Where a pixel begins, or None outside the image.
    #[inline]
    pub fn offset_of(&self, coordinates: [i32; 3]) -> Option<usize> {
        let along = |axis: usize| {
            let index = usize::try_from(coordinates[axis]).ok()?;
            (index < self.extent[axis]).then(|| index * self.pitch[axis])
        };
        Some(along(0)? + along(1)? + along(2)?)
    }
}

/// The discriminants are those of the `CLK_ADDRESS_` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

/// The discriminants are those of the `CLK_FILTER_` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Filter {
    Nearest = 0x10,
    Linear = 0x20,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub filter: Filter,
    pub levels: LevelChoice,
}

impl Sampler {
    /// One that a kernel's source could declare.
    pub const fn new(normalized: bool, addressing: Addressing, filter: Filter) -> Self {
        Self { normalized, addressing, filter, levels: LevelChoice::DEFAULT }
    }

    /// The value of a `sampler_t` in a kernel.
    pub const fn to_bits(self) -> u32 {
        self.normalized as u32 | self.addressing as u32 | self.filter as u32 | self.levels.to_bits()
    }

    pub const fn from_bits(bits: u32) -> Self {
        let addressing = match bits & 0xE {
            2 => Addressing::ClampToEdge,
            4 => Addressing::Clamp,
            6 => Addressing::Repeat,
            8 => Addressing::MirroredRepeat,
            _ => Addressing::None,
        };
        let linear = bits & Filter::Linear as u32 != 0;
        let filter = if linear { Filter::Linear } else { Filter::Nearest };
        Self { normalized: bits & 1 != 0, addressing, filter, levels: LevelChoice::from_bits(bits) }
    }
}

/// The channels that a kernel reads or writes. `half` pixels go through `Float`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PixelType {
    Float,
    Int,
    UInt,
}

impl PixelType {
    pub const fn channel(self) -> Arithmetic {
        match self {
            Self::Float => Arithmetic::Float,
            Self::Int => Arithmetic::Int,
            Self::UInt => Arithmetic::UInt,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageQuery {
    /// [`ImageLayout::extent`] along this coordinate.
    Extent(u8),
    ChannelOrder,
    ChannelType,
    Levels,
}
