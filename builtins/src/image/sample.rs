//! Reads an image through a sampler, by the specification's "Addressing and Filter Modes".
//!
//! Coordinates are computed in `float` as its formulas are. A linear filter's weights and sum are
//! computed in `double`, and rounded once.

use super::pixel::{MAX_PIXEL_BYTES, decode, opaque_black};
use super::round::{floor, round_ties_even};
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
///
/// All of it is inlined, so that a caller who names a constant format gets code for that format.
#[inline(always)]
pub fn read(
    layout: &ImageLayout,
    sampler: Option<Sampler>,
    coordinates: Coordinates,
    pixel: PixelType,
    fetch: impl Fn(usize, &mut [u8]),
) -> Result<[u32; 4], OutsideImage> {
    let pixels = Pixels { layout, pixel, fetch };
    let (x, y, z) = (
        Axis::new(layout, 0, sampler),
        Axis::new(layout, 1, sampler),
        Axis::new(layout, 2, sampler),
    );
    let position = match coordinates {
        Coordinates::Int([i, j, k]) => [x.address(i), y.address(j), z.address(k)],
        Coordinates::Float([u, v, w]) if pixel == PixelType::Float && x.is_filtered() => {
            return Ok(pixels.blend([x.neighbours(u)?, y.neighbours(v)?, z.neighbours(w)?]));
        }
        Coordinates::Float([u, v, w]) => [x.nearest(u), y.nearest(v), z.nearest(w)],
    };
    if x.sampler.addressing == Addressing::None && layout.offset_of(position).is_none() {
        return Err(OutsideImage);
    }
    Ok(pixels.colour_at(position))
}

/// Two pixel indices along one axis, each with its weight.
type Neighbours = [(i32, f64); 2];

struct Pixels<'a, Fetch> {
    layout: &'a ImageLayout,
    pixel: PixelType,
    fetch: Fetch,
}

impl<Fetch: Fn(usize, &mut [u8])> Pixels<'_, Fetch> {
    #[inline(always)]
    fn colour_at(&self, position: [i32; 3]) -> [u32; 4] {
        let format = self.layout.format;
        match self.layout.offset_of(position) {
            Some(offset) => {
                let mut bytes = [0; MAX_PIXEL_BYTES];
                (self.fetch)(offset, &mut bytes[..self.layout.pitch[0]]);
                decode(format, self.pixel, bytes)
            }
            None if format.order.has_opaque_border() => opaque_black(self.pixel),
            None => [0; 4],
        }
    }

    #[inline(always)]
    fn blend(&self, [across, down, deep]: [Neighbours; 3]) -> [u32; 4] {
        let is_weighty = |neighbour: &&(i32, f64)| neighbour.1 != 0.0;
        let mut sum = [-0.0; 4];
        for &(z, z_weight) in deep.iter().filter(is_weighty) {
            for &(y, y_weight) in down.iter().filter(is_weighty) {
                for &(x, x_weight) in across.iter().filter(is_weighty) {
                    let (weight, colour) =
                        (x_weight * y_weight * z_weight, self.colour_at([x, y, z]));
                    for channel in 0..4 {
                        sum[channel] += weight * f64::from(f32::from_bits(colour[channel]));
                    }
                }
            }
        }
        std::array::from_fn(|n| if sum[n].is_nan() { f32::NAN } else { sum[n] as f32 }.to_bits())
    }
}

/// How one coordinate is sampled.
struct Axis {
    size: i32,
    sampler: Sampler,
    /// An array's layer, or a coordinate that the image lacks.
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
        Self { size: layout.extent[axis].clamp(1, i32::MAX as usize) as i32, sampler, is_layer }
    }

    #[inline(always)]
    fn is_filtered(&self) -> bool {
        self.sampler.filter == Filter::Linear
    }

    /// An index that stays outside the image means the border.
    #[inline(always)]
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

    #[inline(always)]
    fn in_pixels(&self, coordinate: f32) -> f32 {
        if !self.sampler.normalized {
            return coordinate;
        }
        let fraction = match self.sampler.addressing {
            Addressing::Repeat => coordinate - floor(coordinate),
            Addressing::MirroredRepeat => {
                (coordinate - 2.0 * round_ties_even(0.5 * coordinate)).abs()
            }
            _ => coordinate,
        };
        fraction * self.size as f32
    }

    #[inline(always)]
    fn nearest(&self, coordinate: f32) -> i32 {
        let index = match self.is_layer {
            true => round_ties_even(coordinate),
            false => floor(self.in_pixels(coordinate)),
        };
        self.address(index as i32)
    }

    #[inline(always)]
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
        let lower = floor(from_centre);
        // `max` turns the NaN from a coordinate that is not finite into 0.
        let share = f64::from((from_centre - lower).max(0.0));
        let (lower, upper) = (lower as i32, (lower as i32).saturating_add(1));
        Ok([(self.address(lower), 1.0 - share), (self.address(upper), share)])
    }
}
