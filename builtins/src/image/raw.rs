//! The formats of `cl_ext_image_raw10_raw12`, whose pixels are not whole bytes.
//!
//! A row is made of *clumps* of four pixels of 10 bits, or two of 12. A clump has a byte for the top
//! bits of each pixel, and then one with the low bits of all of them, the first pixel's lowest.
//!
//! The layout of such an image counts one byte for a pixel, and has the true pitch of the rows. So
//! sampling needs no rule of its own: it gives a *nominal* offset, which is turned into a true one here.

use super::{ChannelType, ImageFormat, ImageLayout};

impl ImageFormat {
    /// How many neighbouring pixels share bytes. It is 1 in all but the raw formats.
    #[inline(always)]
    pub const fn clump(self) -> usize {
        match self.channel_type {
            ChannelType::UnsignedIntRaw10 => 4,
            ChannelType::UnsignedIntRaw12 => 2,
            _ => 1,
        }
    }

    #[inline(always)]
    pub const fn is_raw(self) -> bool {
        self.clump() > 1
    }

    /// The bytes that hold so many pixels of a row.
    pub fn row_bytes(self, pixels: usize) -> usize {
        match self.is_raw() {
            true => pixels.saturating_add(pixels.div_ceil(self.clump())),
            false => pixels.saturating_mul(self.pixel_bytes().unwrap_or(0)),
        }
    }

    const fn low_bits(self) -> usize {
        8 / self.clump()
    }
}

/// Where the clump of a pixel begins, and the pixel's place in it.
pub(super) fn locate(layout: &ImageLayout, nominal: usize) -> (usize, usize) {
    let (x, clump) = (nominal % layout.pitch[1], layout.format.clump());
    (nominal - x + x / clump * (clump + 1), x % clump)
}

#[cold]
pub(super) fn read(layout: &ImageLayout, nominal: usize, fetch: &dyn Fn(usize, &mut [u8])) -> u32 {
    let ((start, place), format, mut bytes) = (locate(layout, nominal), layout.format, [0; 5]);
    fetch(start, &mut bytes[..=format.clump()]);
    let [top, shared] = [bytes[place], bytes[format.clump()]].map(u32::from);
    let bits = format.low_bits();
    top << bits | shared >> (place * bits) & ((1 << bits) - 1)
}

/// The bytes of a clump whose pixels all have this value, or the greatest that fits.
pub(super) fn uniform_clump(format: ImageFormat, value: u32) -> impl Iterator<Item = u8> {
    let bits = format.low_bits();
    let value = value.min((1 << (8 + bits)) - 1);
    let low = value & ((1 << bits) - 1);
    let shared: u32 = (0..format.clump()).map(|place| low << (place * bits)).sum();
    std::iter::repeat_n((value >> bits) as u8, format.clump()).chain([shared as u8])
}
