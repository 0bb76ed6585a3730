//! Reads an image through a sampler, by the specification's "Addressing and Filter Modes".
//!
//! Coordinates are computed in `float` as its formulas are. A linear filter's weights and sum are
//! computed in `double`, and rounded once.

use super::lanes::{each, floor, round_ties_even, to_integer};
use super::pixel::{Colours, StoredPixels, opaque_black};
use super::{Addressing, Filter, ImageLayout, PixelType, Sampler, raw};

/// Along each of the three axes, for each work-item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinates<const N: usize> {
    Int([[i32; N]; 3]),
    Float([[f32; N]; 3]),
}

pub struct Sampled<const N: usize> {
    pub colours: Colours<N>,
    /// Where the coordinates name no pixel, and no addressing mode says what to read instead.
    /// The colour is zero there.
    pub is_outside: [bool; N],
}

const NO_SAMPLER: Sampler = Sampler::new(false, Addressing::None, Filter::Nearest);
/// Stands for the offset of the border. A sum of three offsets is at least this if one of them is.
const BORDER: u64 = 1 << 61;

/// `fetch` fills a buffer from a byte offset in the image. Integer coordinates are never
/// normalised, and only `float` reads are filtered.
#[inline(always)]
pub fn read<const N: usize>(
    layout: &ImageLayout,
    sampler: Option<Sampler>,
    coordinates: &Coordinates<N>,
    pixel: PixelType,
    fetch: impl Fn(usize, &mut [u8]),
) -> Sampled<N> {
    let pixels = Pixels { layout, pixel, fetch };
    let axes = [0, 1, 2].map(|axis| Axis::new(layout, axis, sampler));
    let Sampler { addressing, filter, .. } = axes[0].sampler;
    let (mut colours, is_beyond) = match coordinates {
        Coordinates::Float(position) if pixel == PixelType::Float && filter == Filter::Linear => {
            pixels.blend(&axes, position)
        }
        _ => {
            let offsets = nearest_offsets(layout, &axes, coordinates);
            (pixels.colours_at(&offsets), each(|lane| offsets[lane] >= BORDER))
        }
    };
    let is_outside = if addressing == Addressing::None { is_beyond } else { [false; N] };
    if is_outside != [false; N] {
        for channel in &mut colours {
            *channel = each(|lane| if is_outside[lane] { 0 } else { channel[lane] });
        }
    }
    Sampled { colours, is_outside }
}

/// Where the pixel that is nearest to each position lies, unless that is the border.
pub fn nearest<const N: usize>(
    layout: &ImageLayout,
    sampler: Option<Sampler>,
    coordinates: &Coordinates<N>,
) -> [Option<u64>; N] {
    let axes = [0, 1, 2].map(|axis| Axis::new(layout, axis, sampler));
    nearest_offsets(layout, &axes, coordinates).map(|offset| match offset {
        BORDER.. => None,
        _ if layout.format.is_raw() => {
            let (clump, place) = raw::locate(layout, offset as usize);
            Some((clump + place) as u64)
        }
        _ => Some(offset),
    })
}

#[inline(always)]
fn nearest_offsets<const N: usize>(
    layout: &ImageLayout,
    axes: &[Axis; 3],
    coordinates: &Coordinates<N>,
) -> [u64; N] {
    let mut offsets = [0; N];
    for (n, axis) in axes.iter().enumerate().take(layout.kind.coordinates()) {
        let along = axis.offsets(match coordinates {
            Coordinates::Int(position) => position[n],
            Coordinates::Float(position) => axis.nearest(&position[n]),
        });
        offsets = each(|lane| offsets[lane] + along[lane]);
    }
    offsets
}

/// The pixels on one side of a coordinate.
#[derive(Clone, Copy)]
struct Neighbours<const N: usize> {
    offsets: [u64; N],
    weights: [f64; N],
}

struct Pixels<'a, Fetch> {
    layout: &'a ImageLayout,
    pixel: PixelType,
    fetch: Fetch,
}

impl<Fetch: Fn(usize, &mut [u8])> Pixels<'_, Fetch> {
    #[inline(always)]
    fn colours_at<const N: usize>(&self, offsets: &[u64; N]) -> Colours<N> {
        let format = self.layout.format;
        let inside = each(|lane| if offsets[lane] < BORDER { offsets[lane] as usize } else { 0 });
        let stored = StoredPixels::fetch(self.layout, &inside, &self.fetch);
        let mut colours = stored.decode(format, self.pixel);
        if offsets.iter().fold(0, |any, offset| any | offset) >= BORDER {
            let is_opaque = format.order.has_opaque_border();
            let border = if is_opaque { opaque_black(self.pixel) } else { [0; 4] };
            for (channel, border) in colours.iter_mut().zip(border) {
                *channel = each(|lane| if offsets[lane] < BORDER { channel[lane] } else { border });
            }
        }
        colours
    }

    /// Also tells which positions lie beyond the image's edges.
    #[inline(always)]
    fn blend<const N: usize>(
        &self,
        axes: &[Axis; 3],
        position: &[[f32; N]; 3],
    ) -> (Colours<N>, [bool; N]) {
        let dimensions = self.layout.kind.dimensions();
        let mut layer = Neighbours { offsets: [0; N], weights: [1.0; N] };
        if dimensions < self.layout.kind.coordinates() {
            let axis = &axes[dimensions];
            layer.offsets = axis.offsets(axis.nearest(&position[dimensions]));
        }
        let (mut sides, mut is_beyond) = ([[layer; 2]; 3], [false; N]);
        for (n, axis) in axes.iter().enumerate().take(dimensions) {
            let (pixels, inside) = (axis.in_pixels(&position[n]), 0.0..=axis.size as f32);
            is_beyond = each(|lane| is_beyond[lane] | !inside.contains(&pixels[lane]));
            sides[n] = axis.neighbours(&pixels);
        }

        let mut sums = [[-0.0; N]; 4];
        for corner in 0..1 << dimensions {
            let Neighbours { mut offsets, mut weights } = layer;
            for (n, sides) in sides.iter().enumerate().take(dimensions) {
                let side = &sides[corner >> n & 1];
                offsets = each(|lane| offsets[lane] + side.offsets[lane]);
                weights = each(|lane| weights[lane] * side.weights[lane]);
            }
            for (sum, channel) in sums.iter_mut().zip(&self.colours_at(&offsets)) {
                *sum = each(|lane| {
                    let term = weights[lane] * f64::from(f32::from_bits(channel[lane]));
                    // A pixel with no weight adds nothing, even if it is infinite.
                    sum[lane] + if weights[lane] == 0.0 { -0.0 } else { term }
                });
            }
        }
        let mut colours = [[0; N]; 4];
        for (channel, sum) in colours.iter_mut().zip(&sums) {
            *channel = each(|lane| match sum[lane] as f32 {
                rounded if rounded.is_nan() => f32::NAN.to_bits(),
                rounded => rounded.to_bits(),
            });
        }
        (colours, is_beyond)
    }
}

/// How one coordinate is sampled.
struct Axis {
    size: i32,
    pitch: u64,
    sampler: Sampler,
    is_layer: bool,
}

impl Axis {
    #[inline(always)]
    fn new(layout: &ImageLayout, axis: usize, sampler: Option<Sampler>) -> Self {
        let is_layer = axis >= layout.kind.dimensions();
        let sampler = match sampler {
            Some(_) if is_layer => Sampler { addressing: Addressing::ClampToEdge, ..NO_SAMPLER },
            _ => sampler.unwrap_or(NO_SAMPLER),
        };
        let size = layout.extent[axis].clamp(1, i32::MAX as usize) as i32;
        Self { size, pitch: layout.pitch[axis] as u64, sampler, is_layer }
    }

    /// Applies the addressing mode. An index that stays outside the image means the border.
    #[inline(always)]
    fn offsets<const N: usize>(&self, indices: [i32; N]) -> [u64; N] {
        let is_inside = |index: i32| (index as u32) < self.size as u32;
        let indices: [i32; N] = match self.sampler.addressing {
            Addressing::None | Addressing::Clamp => indices,
            Addressing::ClampToEdge => each(|lane| indices[lane].max(0).min(self.size - 1)),
            Addressing::Repeat | Addressing::MirroredRepeat => each(|lane| match indices[lane] {
                index if is_inside(index) => index,
                index => self.repeated(index),
            }),
        };
        each(|lane| match indices[lane] {
            index if is_inside(index) => u64::from(index as u32) * self.pitch,
            _ => BORDER,
        })
    }

    fn repeated(&self, index: i32) -> i32 {
        let (copy, within) = (index.div_euclid(self.size), index.rem_euclid(self.size));
        let is_mirrored = self.sampler.addressing == Addressing::MirroredRepeat && copy % 2 != 0;
        if is_mirrored { self.size - 1 - within } else { within }
    }

    #[inline(always)]
    fn in_pixels<const N: usize>(&self, at: &[f32; N]) -> [f32; N] {
        let size = self.size as f32;
        match self.sampler.addressing {
            _ if !self.sampler.normalized => *at,
            Addressing::Repeat => each(|lane| (at[lane] - floor(at[lane])) * size),
            Addressing::MirroredRepeat => {
                each(|lane| (at[lane] - 2.0 * round_ties_even(0.5 * at[lane])).abs() * size)
            }
            _ => each(|lane| at[lane] * size),
        }
    }

    #[inline(always)]
    fn nearest<const N: usize>(&self, at: &[f32; N]) -> [i32; N] {
        if self.is_layer {
            return each(|lane| to_integer(at[lane]));
        }
        let pixels = self.in_pixels(at);
        each(|lane| to_integer(floor(pixels[lane])))
    }

    #[inline(always)]
    fn neighbours<const N: usize>(&self, pixels: &[f32; N]) -> [Neighbours<N>; 2] {
        let lower: [f32; N] = each(|lane| floor(pixels[lane] - 0.5));
        // `max` turns the NaN from a coordinate that is not finite into 0.
        let shares = each(|lane| f64::from((pixels[lane] - 0.5 - lower[lane]).max(0.0)));
        let lower: [i32; N] = each(|lane| to_integer(lower[lane]));
        let upper = each(|lane| lower[lane].saturating_add(1));
        [
            Neighbours { offsets: self.offsets(lower), weights: each(|lane| 1.0 - shares[lane]) },
            Neighbours { offsets: self.offsets(upper), weights: shares },
        ]
    }
}
