//! Reads an image through a sampler, by the specification's "Addressing and Filter Modes".
//!
//! Coordinates are computed in `float` as its formulas are. A linear filter's weights and sum are
//! computed in `double`, and rounded once.

use super::pixel::{MAX_PIXEL_BYTES, decode, opaque_black};
use super::{Addressing, Filter, ImageLayout, PixelType, Sampler};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinates {
    Int([i32; 3]),
    Float([f32; 3]),
}

/// The coordinates name no pixel, and no addressing mode says what to read instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutsideImage;

const NO_SAMPLER: Sampler =
    Sampler { normalized: false, addressing: Addressing::None, filter: Filter::Nearest };

/// The bits of red, green, blue and alpha. `fetch` fills a buffer from a byte offset in the image.
///
/// Integer coordinates are never normalised, and only `float` reads are filtered.
#[inline]
pub fn read(
    layout: &ImageLayout,
    sampler: Option<Sampler>,
    coordinates: Coordinates,
    pixel: PixelType,
    fetch: impl Fn(usize, &mut [u8]),
) -> Result<[u32; 4], OutsideImage> {
    let colour_at = |position| match layout.offset_of(position) {
        Some(offset) => {
            let mut bytes = [0; MAX_PIXEL_BYTES];
            fetch(offset, &mut bytes[..layout.pitch[0]]);
            decode(layout.format, pixel, bytes)
        }
        None if layout.format.order.has_opaque_border() => opaque_black(pixel),
        None => [0; 4],
    };
    let axes = [0, 1, 2].map(|axis| Axis::new(layout, axis, sampler));
    let position = match coordinates {
        Coordinates::Int(indices) => [0, 1, 2].map(|i| axes[i].address(indices[i])),
        Coordinates::Float(reals) if pixel == PixelType::Float && axes[0].is_filtered() => {
            let [x, y, z] = [0, 1, 2].map(|i| axes[i].neighbours(reals[i]));
            return Ok(blend([x?, y?, z?], colour_at));
        }
        Coordinates::Float(reals) => [0, 1, 2].map(|i| axes[i].nearest(reals[i])),
    };
    if axes[0].sampler.addressing == Addressing::None && layout.offset_of(position).is_none() {
        return Err(OutsideImage);
    }
    Ok(colour_at(position))
}

/// Two pixel indices along one axis, each with its weight.
type Neighbours = [(i32, f64); 2];

fn blend(axes: [Neighbours; 3], colour_at: impl Fn([i32; 3]) -> [u32; 4]) -> [u32; 4] {
    let weighty = |axis: usize| axes[axis].into_iter().filter(|&(_, weight)| weight != 0.0);
    let mut sum = [-0.0; 4];
    for (z, z_weight) in weighty(2) {
        for (y, y_weight) in weighty(1) {
            for (x, x_weight) in weighty(0) {
                let weight = x_weight * y_weight * z_weight;
                for (sum, bits) in sum.iter_mut().zip(colour_at([x, y, z])) {
                    *sum += weight * f64::from(f32::from_bits(bits));
                }
            }
        }
    }
    sum.map(|sum| if sum.is_nan() { f32::NAN } else { sum as f32 }.to_bits())
}

/// How one coordinate is sampled.
struct Axis {
    size: i32,
    sampler: Sampler,
    /// An array's layer, or a coordinate that the image lacks.
    is_layer: bool,
}

impl Axis {
    fn new(layout: &ImageLayout, axis: usize, sampler: Option<Sampler>) -> Self {
        let is_layer = axis >= layout.kind.dimensions();
        let sampler = match sampler {
            Some(_) if is_layer => Sampler { addressing: Addressing::ClampToEdge, ..NO_SAMPLER },
            _ => sampler.unwrap_or(NO_SAMPLER),
        };
        Self { size: layout.extent[axis].clamp(1, i32::MAX as usize) as i32, sampler, is_layer }
    }

    fn is_filtered(&self) -> bool {
        self.sampler.filter == Filter::Linear
    }

    /// An index that stays outside the image means the border.
    fn address(&self, index: i32) -> i32 {
        if (0..self.size).contains(&index) {
            return index;
        }
        match self.sampler.addressing {
            Addressing::None | Addressing::Clamp => index,
            Addressing::ClampToEdge => index.clamp(0, self.size - 1),
            Addressing::Repeat => index.rem_euclid(self.size),
            Addressing::MirroredRepeat => match index.div_euclid(self.size) % 2 {
                0 => index.rem_euclid(self.size),
                _ => self.size - 1 - index.rem_euclid(self.size),
            },
        }
    }

    fn in_pixels(&self, coordinate: f32) -> f32 {
        if !self.sampler.normalized {
            return coordinate;
        }
        let fraction = match self.sampler.addressing {
            Addressing::Repeat => coordinate - coordinate.floor(),
            Addressing::MirroredRepeat => {
                (coordinate - 2.0 * (0.5 * coordinate).round_ties_even()).abs()
            }
            _ => coordinate,
        };
        fraction * self.size as f32
    }

    fn nearest(&self, coordinate: f32) -> i32 {
        let index = match self.is_layer {
            true => coordinate.round_ties_even(),
            false => self.in_pixels(coordinate).floor(),
        };
        self.address(index as i32)
    }

    fn neighbours(&self, coordinate: f32) -> Result<Neighbours, OutsideImage> {
        if self.is_layer {
            return Ok([(self.nearest(coordinate), 1.0), (0, 0.0)]);
        }
        let pixels = self.in_pixels(coordinate);
        let is_inside = (0.0..=self.size as f32).contains(&pixels);
        if self.sampler.addressing == Addressing::None && !is_inside {
            return Err(OutsideImage);
        }
        let from_centre = pixels - 0.5;
        let lower = from_centre.floor();
        // `max` turns the NaN from a coordinate that is not finite into 0.
        let share = f64::from((from_centre - lower).max(0.0));
        let (lower, upper) = (lower as i32, (lower as i32).saturating_add(1));
        Ok([(self.address(lower), 1.0 - share), (self.address(upper), share)])
    }
}
