//! Converts between a stored pixel and the four channels that a kernel sees.
//!
//! The format decides what the channels' bits mean: a kernel that reads or writes a kind of pixel
//! that the format does not have gets or gives those bits unconverted.

use std::sync::LazyLock;

use half::f16;
use smallvec::SmallVec;

use super::format::{Channel, Encoding, Field};
use super::lanes::{each, to_integer};
use super::{ChannelOrder, ImageFormat, ImageLayout, PixelType, raw};

const MAX_PIXEL_BYTES: usize = 16;

/// The bits of red, green, blue and alpha, for each work-item.
pub type Colours<const N: usize> = [[u32; N]; 4];

/// Pixels as memory holds them: each of their little-endian words, for each work-item.
pub struct StoredPixels<const N: usize>([[u32; N]; MAX_PIXEL_BYTES / 4]);

impl Field {
    #[inline(always)]
    fn mask(self) -> u32 {
        ((1u64 << self.bits) - 1) as u32
    }

    #[inline(always)]
    fn signed_max(self) -> i32 {
        (self.mask() >> 1) as i32
    }

    #[inline(always)]
    fn sign_extend(self, raw: u32) -> i32 {
        (raw << (32 - self.bits)) as i32 >> (32 - self.bits)
    }

    /// No field crosses a word.
    #[inline(always)]
    fn word(self) -> usize {
        self.shift as usize / 32
    }
}

/// The colour (0, 0, 0, 1).
#[inline(always)]
pub(super) fn opaque_black(pixel: PixelType) -> [u32; 4] {
    [0, 0, 0, if pixel == PixelType::Float { 1f32.to_bits() } else { 1 }]
}

/// The bytes of one pixel, or of a clump of raw ones, from the bits of red, green, blue and alpha.
pub fn encode(
    format: ImageFormat,
    pixel: PixelType,
    channels: [u32; 4],
) -> SmallVec<[u8; MAX_PIXEL_BYTES]> {
    if format.is_raw() {
        return raw::uniform_clump(format, channels[0]).collect();
    }
    let stored = StoredPixels::encode(format, pixel, &channels.map(|bits| [bits]));
    SmallVec::from_buf_and_len(stored.bytes(0), format.pixel_bytes().unwrap_or(0))
}

impl<const N: usize> StoredPixels<N> {
    #[inline(always)]
    pub(super) fn fetch(
        layout: &ImageLayout,
        offsets: &[usize; N],
        fetch: &impl Fn(usize, &mut [u8]),
    ) -> Self {
        match layout.pitch[0] {
            1 if layout.format.is_raw() => {
                Self([each(|lane| raw::read(layout, offsets[lane], fetch)), [0; N], [0; N], [0; N]])
            }
            1 => Self::fetch_sized::<1>(offsets, fetch),
            2 => Self::fetch_sized::<2>(offsets, fetch),
            4 => Self::fetch_sized::<4>(offsets, fetch),
            8 => Self::fetch_sized::<8>(offsets, fetch),
            _ => Self::fetch_sized::<16>(offsets, fetch),
        }
    }

    #[inline(always)]
    fn fetch_sized<const BYTES: usize>(
        offsets: &[usize; N],
        fetch: &impl Fn(usize, &mut [u8]),
    ) -> Self {
        let mut words = [[0; N]; 4];
        for (lane, &offset) in offsets.iter().enumerate() {
            let mut bytes = [0; MAX_PIXEL_BYTES];
            (*fetch)(offset, &mut bytes[..BYTES]);
            for (word, &bytes) in words.iter_mut().zip(bytes.as_chunks().0).take(BYTES.div_ceil(4))
            {
                word[lane] = u32::from_le_bytes(bytes);
            }
        }
        Self(words)
    }

    /// One work-item's pixel, followed by zeros.
    #[inline(always)]
    pub fn bytes(&self, lane: usize) -> [u8; MAX_PIXEL_BYTES] {
        let mut bytes = [0; MAX_PIXEL_BYTES];
        for (bytes, word) in bytes.as_chunks_mut().0.iter_mut().zip(&self.0) {
            *bytes = word[lane].to_le_bytes();
        }
        bytes
    }

    #[inline(always)]
    pub(super) fn decode(&self, format: ImageFormat, pixel: PixelType) -> Colours<N> {
        let ImageFormat { order, channel_type } = format;
        let mut colours = [[0; N], [0; N], [0; N], [opaque_black(pixel)[3]; N]];
        for (index, &channel) in order.channels().iter().enumerate() {
            let Some(component) = colours.get_mut(channel as usize) else { continue };
            let field = channel_type.field(index);
            let word = &self.0[field.word()];
            let raw = |lane: usize| word[lane] >> (field.shift % 32) & field.mask();
            let signed = |lane| field.sign_extend(raw(lane));
            *component = match channel_type.encoding() {
                _ if order.is_srgb() && channel != Channel::Alpha => {
                    let table = &*LINEAR_OF_SRGB;
                    each(|lane| table[usize::from(raw(lane) as u8)].to_bits())
                }
                Encoding::Unorm => {
                    each(|lane| (raw(lane) as i32 as f32 / field.mask() as f32).to_bits())
                }
                Encoding::Snorm => each(|lane| {
                    (signed(lane) as f32 / field.signed_max() as f32).max(-1.0).to_bits()
                }),
                Encoding::Signed => each(|lane| signed(lane) as u32),
                Encoding::Half => each(|lane| f16::from_bits(raw(lane) as u16).to_f32().to_bits()),
                Encoding::Unsigned | Encoding::Float => each(raw),
            };
        }
        match order {
            ChannelOrder::Intensity => [colours[0]; 4],
            ChannelOrder::Luminance => [colours[0], colours[0], colours[0], colours[3]],
            _ => colours,
        }
    }

    #[inline(always)]
    pub fn encode(format: ImageFormat, pixel: PixelType, colours: &Colours<N>) -> Self {
        let ImageFormat { order, channel_type } = format;
        let mut words = [[0; N]; 4];
        for (index, &channel) in order.channels().iter().enumerate() {
            let Some(bits) = colours.get(channel as usize) else { continue };
            let field = channel_type.field(index);
            let (max, signed_max) = (field.mask(), field.signed_max());
            let real = |lane: usize| f32::from_bits(bits[lane]);
            let signed = |value: i32| value.max(!signed_max).min(signed_max) as u32;
            let unsigned = |value: i32| (value.max(0) as u32).min(max);
            let raw: [u32; N] = match (channel_type.encoding(), pixel) {
                _ if order.is_srgb() && channel != Channel::Alpha => {
                    each(|lane| srgb_of_linear(real(lane)).into())
                }
                (Encoding::Unorm, _) => each(|lane| unsigned(to_integer(real(lane) * max as f32))),
                (Encoding::Snorm, _) => {
                    each(|lane| signed(to_integer(real(lane) * signed_max as f32)))
                }
                (Encoding::Unsigned, PixelType::Int) => each(|lane| unsigned(bits[lane] as i32)),
                (Encoding::Unsigned, _) => each(|lane| bits[lane].min(max)),
                (Encoding::Signed, PixelType::Int) => each(|lane| signed(bits[lane] as i32)),
                (Encoding::Signed, _) => each(|lane| bits[lane].min(signed_max as u32)),
                (Encoding::Half, _) => each(|lane| f16::from_f32(real(lane)).to_bits().into()),
                (Encoding::Float, _) => *bits,
            };
            let word = &mut words[field.word()];
            *word = each(|lane| word[lane] | (raw[lane] & max) << (field.shift % 32));
        }
        Self(words)
    }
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
