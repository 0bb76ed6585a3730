//! Which channels a format stores, in what order and size, and which formats a device offers.

use super::{ChannelOrder, ChannelType, ImageFormat, ImageKind};

/// What one stored channel holds. The first four are the indices in a kernel's colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Channel {
    Red,
    Green,
    Blue,
    Alpha,
    Padding,
}

impl ChannelOrder {
    const ALL: [Self; 19] = {
        use ChannelOrder::*;
        [
            Rgba, Bgra, Argb, Abgr, R, A, Rg, Ra, Rgb, Intensity, Luminance, Depth, Srgba, Sbgra,
            Srgb, Rx, Rgx, Rgbx, Srgbx,
        ]
    };

    pub fn from_code(code: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|&order| order as u32 == code)
    }

    /// Whether a write keeps this component of a kernel's colour.
    pub fn stores(self, component: usize) -> bool {
        self.channels().iter().any(|&channel| channel as usize == component)
    }

    /// In the order of memory.
    #[inline(always)]
    pub(super) const fn channels(self) -> &'static [Channel] {
        use Channel::*;
        match self {
            Self::R | Self::Depth | Self::Intensity | Self::Luminance => &[Red],
            Self::A => &[Alpha],
            Self::Rg => &[Red, Green],
            Self::Ra => &[Red, Alpha],
            Self::Rx => &[Red, Padding],
            Self::Rgb | Self::Srgb => &[Red, Green, Blue],
            Self::Rgx => &[Red, Green, Padding],
            Self::Rgba | Self::Srgba => &[Red, Green, Blue, Alpha],
            Self::Bgra | Self::Sbgra => &[Blue, Green, Red, Alpha],
            Self::Argb => &[Alpha, Red, Green, Blue],
            Self::Abgr => &[Alpha, Blue, Green, Red],
            Self::Rgbx | Self::Srgbx => &[Red, Green, Blue, Padding],
        }
    }

    #[inline(always)]
    pub(super) const fn is_srgb(self) -> bool {
        matches!(self, Self::Srgb | Self::Srgbx | Self::Srgba | Self::Sbgra)
    }

    #[inline(always)]
    pub(super) const fn has_opaque_border(self) -> bool {
        matches!(self, Self::R | Self::Rg | Self::Rgb | Self::Srgb | Self::Luminance)
    }
}

/// How a channel's bits stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Unorm,
    Snorm,
    Unsigned,
    Signed,
    Half,
    Float,
}

/// Where a channel lies in a pixel that is read as one little-endian integer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub shift: u32,
    pub bits: u32,
}

impl ChannelType {
    /// What kernels read and write in such channels.
    pub fn pixel_type(self) -> super::PixelType {
        match self.encoding() {
            Encoding::Signed => super::PixelType::Int,
            Encoding::Unsigned => super::PixelType::UInt,
            _ => super::PixelType::Float,
        }
    }

    const ALL: [Self; 18] = {
        use ChannelType::*;
        [
            UnormInt8,
            UnormInt16,
            SnormInt8,
            SnormInt16,
            UnsignedInt8,
            UnsignedInt16,
            UnsignedInt32,
            SignedInt8,
            SignedInt16,
            SignedInt32,
            HalfFloat,
            Float,
            UnormShort565,
            UnormShort555,
            UnormInt101010,
            UnormInt101010_2,
            UnsignedIntRaw10,
            UnsignedIntRaw12,
        ]
    };

    pub fn from_code(code: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|&channel_type| channel_type as u32 == code)
    }

    #[inline(always)]
    pub(super) const fn encoding(self) -> Encoding {
        match self {
            Self::SnormInt8 | Self::SnormInt16 => Encoding::Snorm,
            Self::SignedInt8 | Self::SignedInt16 | Self::SignedInt32 => Encoding::Signed,
            Self::UnsignedInt8 | Self::UnsignedInt16 | Self::UnsignedInt32 => Encoding::Unsigned,
            Self::UnsignedIntRaw10 | Self::UnsignedIntRaw12 => Encoding::Unsigned,
            Self::HalfFloat => Encoding::Half,
            Self::Float => Encoding::Float,
            _ => Encoding::Unorm,
        }
    }

    /// The size of one channel, or of the whole pixel if the type is packed.
    #[inline(always)]
    const fn bytes(self) -> usize {
        use ChannelType::*;
        match self {
            SnormInt8 | UnormInt8 | SignedInt8 | UnsignedInt8 => 1,
            SnormInt16 | UnormInt16 | SignedInt16 | UnsignedInt16 | HalfFloat => 2,
            UnormShort565 | UnormShort555 | UnsignedIntRaw10 | UnsignedIntRaw12 => 2,
            SignedInt32 | UnsignedInt32 | Float | UnormInt101010 | UnormInt101010_2 => 4,
        }
    }

    /// The field of the channel with this place in [`ChannelOrder::channels`].
    #[inline(always)]
    pub(super) const fn field(self, index: usize) -> Field {
        let (shift, bits) = match self {
            Self::UnormShort565 => [(11, 5), (5, 6), (0, 5), (16, 0)][index],
            Self::UnormShort555 => [(10, 5), (5, 5), (0, 5), (15, 1)][index],
            Self::UnormInt101010 => [(20, 10), (10, 10), (0, 10), (30, 2)][index],
            Self::UnormInt101010_2 => [(22, 10), (12, 10), (2, 10), (0, 2)][index],
            _ => ((index * self.bytes() * 8) as u32, self.bytes() as u32 * 8),
        };
        Field { shift, bits }
    }
}

impl ImageFormat {
    /// None if the order and the type do not go together. A raw pixel counts as 1.
    #[inline(always)]
    pub fn pixel_bytes(self) -> Option<usize> {
        use {ChannelOrder::*, ChannelType::*};
        let Self { order, channel_type } = self;
        let channels = match (order, channel_type) {
            _ if self.is_raw() => return (order == R).then_some(1),
            (Rgb | Rgbx, UnormShort565 | UnormShort555 | UnormInt101010)
            | (Rgba, UnormInt101010_2)
            | (Depth, UnormInt16 | Float) => 1,
            (Depth, _) | (_, UnormShort565 | UnormShort555 | UnormInt101010 | UnormInt101010_2) => {
                return None;
            }
            _ if order.is_srgb() && channel_type != UnormInt8 => return None,
            _ => order.channels().len(),
        };
        Some(channels * channel_type.bytes()).filter(|bytes| bytes.is_power_of_two())
    }
}

/// The formats of one kind of image whose pixels are whole bytes. Each can be read, written, or
/// both in one kernel.
pub fn supported_formats(kind: ImageKind) -> Vec<ImageFormat> {
    use ChannelOrder::*;
    let is_offered = |&ImageFormat { order, channel_type }: &ImageFormat| match order {
        Depth => kind.dimensions() == 2,
        Bgra | Argb | Abgr => channel_type.bytes() == 1,
        Intensity | Luminance => {
            !matches!(channel_type.encoding(), Encoding::Signed | Encoding::Unsigned)
        }
        // Devices and tests disagree on the size and the border colour of padded pixels.
        _ => !order.channels().contains(&Channel::Padding),
    };
    let of_order = |order| ChannelType::ALL.map(|channel_type| ImageFormat { order, channel_type });
    let all = ChannelOrder::ALL.into_iter().flat_map(of_order);
    all.filter(|format| format.pixel_bytes().is_some() && !format.is_raw())
        .filter(is_offered)
        .collect()
}
