//! Converts between a stored pixel and the four channels that a kernel sees.
//!
//! The format decides what the channels' bits mean: a kernel that reads or writes a kind of pixel
//! that the format does not have gets or gives those bits unconverted.

use std::sync::LazyLock;

use half::f16;
use smallvec::SmallVec;

use super::format::{Channel, Encoding, Field};
use super::round::round_ties_even;
use super::{ChannelOrder, ImageFormat, PixelType};

pub(super) const MAX_PIXEL_BYTES: usize = 16;

impl Field {
    #[inline(always)]
    fn mask(self) -> u32 {
        ((1u64 << self.bits) - 1) as u32
    }

    #[inline(always)]
    fn signed_max(self) -> i32 {
        (self.mask() >> 1) as i32
    }

    fn sign_extend(self, raw: u32) -> i32 {
        (raw << (32 - self.bits)) as i32 >> (32 - self.bits)
    }
}

/// The colour (0, 0, 0, 1).
pub(super) fn opaque_black(pixel: PixelType) -> [u32; 4] {
    [0, 0, 0, if pixel == PixelType::Float { 1f32.to_bits() } else { 1 }]
}

#[inline(always)]
pub(super) fn decode(
    format: ImageFormat,
    pixel: PixelType,
    bytes: [u8; MAX_PIXEL_BYTES],
) -> [u32; 4] {
    let ImageFormat { order, channel_type } = format;
    let stored = u128::from_le_bytes(bytes);
    let mut colour = opaque_black(pixel);
    for (index, &channel) in order.channels().iter().enumerate() {
        let field = channel_type.field(index);
        let raw = (stored >> field.shift) as u32 & field.mask();
        let Some(component) = colour.get_mut(channel as usize) else { continue };
        *component = match channel_type.encoding() {
            _ if order.is_srgb() && channel != Channel::Alpha => {
                LINEAR_OF_SRGB[usize::from(raw as u8)].to_bits()
            }
            Encoding::Unorm => (raw as f32 / field.mask() as f32).to_bits(),
            Encoding::Snorm => {
                (field.sign_extend(raw) as f32 / field.signed_max() as f32).max(-1.0).to_bits()
            }
            Encoding::Signed => field.sign_extend(raw) as u32,
            Encoding::Half => f16::from_bits(raw as u16).to_f32().to_bits(),
            Encoding::Unsigned | Encoding::Float => raw,
        };
    }
    match order {
        ChannelOrder::Intensity => [colour[0]; 4],
        ChannelOrder::Luminance => [colour[0], colour[0], colour[0], colour[3]],
        _ => colour,
    }
}

/// The bytes of one pixel, from the bits of its red, green, blue and alpha.
#[inline(always)]
pub fn encode(
    format: ImageFormat,
    pixel: PixelType,
    channels: [u32; 4],
) -> SmallVec<[u8; MAX_PIXEL_BYTES]> {
    let ImageFormat { order, channel_type } = format;
    let mut stored = 0;
    for (index, &channel) in order.channels().iter().enumerate() {
        let Some(&bits) = channels.get(channel as usize) else { continue };
        let field = channel_type.field(index);
        let real = f32::from_bits(bits);
        let integer = if pixel == PixelType::Int { i64::from(bits as i32) } else { bits.into() };
        let (max, signed_max) = (i64::from(field.mask()), i64::from(field.signed_max()));
        // Casting a float saturates, and gives 0 for NaN.
        let scaled = |max: i64| round_ties_even(real * max as f32) as i64;
        let raw = match channel_type.encoding() {
            _ if order.is_srgb() && channel != Channel::Alpha => srgb_of_linear(real).into(),
            Encoding::Unorm => scaled(max).clamp(0, max),
            Encoding::Snorm => scaled(signed_max).clamp(!signed_max, signed_max),
            Encoding::Unsigned => integer.clamp(0, max),
            Encoding::Signed => integer.clamp(!signed_max, signed_max),
            Encoding::Half => f16::from_f32(real).to_bits().into(),
            Encoding::Float => bits.into(),
        };
        stored |= ((raw & max) as u128) << field.shift;
    }
    SmallVec::from_buf_and_len(stored.to_le_bytes(), format.pixel_bytes().unwrap_or(0))
}

static LINEAR_OF_SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| match byte as f64 / 255.0 {
        dark @ ..=0.04045 => (dark / 12.92) as f32,
        light => libm::pow((light + 0.055) / 1.055, 2.4) as f32,
    })
});

fn srgb_of_linear(linear: f32) -> u8 {
    let curved = match f64::from(linear) {
        dark @ ..0.003_130_8 => 12.92 * dark,
        light => 1.055 * libm::pow(light, 1.0 / 2.4) - 0.055,
    };
    (curved * 255.0 + 0.5) as u8
}
