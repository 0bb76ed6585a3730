//! Mipmapped images: where their levels lie, and what a sampler says about choosing one.
//!
//! The levels follow each other in memory, the largest first. Each is an image in its own right, so
//! nothing that reads or writes pixels needs to know that there are others.

use serde::{Deserialize, Serialize};

use super::{Filter, ImageLayout};

/// Enough to halve any size that a kernel can name down to 1.
pub const MAX_LEVELS: u32 = 32;

/// One level of an image.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub layout: ImageLayout,
    /// Where it begins in the image's memory.
    pub start: usize,
}

impl ImageLayout {
    /// None if the image has no such level. Each has half the size of the one before, rounded down
    /// but at least 1, and all the layers.
    pub fn level(&self, index: u32) -> Option<Level> {
        let first = Level { layout: Self { levels: 1, ..*self }, start: 0 };
        (index < self.levels.min(MAX_LEVELS)).then(|| (0..index).fold(first, |it, _| it.next()))
    }

    /// The size of its memory: all the levels, with any gap after the last row or slice.
    pub fn bytes(&self) -> usize {
        self.level(self.levels.saturating_sub(1)).map_or(usize::MAX, Level::end)
    }
}

impl Level {
    fn end(self) -> usize {
        let ImageLayout { kind, extent, pitch, .. } = self.layout;
        let last = kind.coordinates().max(2) - 1;
        self.start.saturating_add(pitch[last].saturating_mul(extent[last]))
    }

    fn next(self) -> Self {
        let ImageLayout { kind, format, mut extent, pitch: [pixel, ..], .. } = self.layout;
        extent[..kind.dimensions()].iter_mut().for_each(|size| *size = (*size / 2).max(1));
        let row = format.row_bytes(extent[0]);
        let pitch = [pixel, row, row.saturating_mul(extent[1])];
        Self { layout: ImageLayout { extent, pitch, ..self.layout }, start: self.end() }
    }
}

/// How a sampler turns a level of detail into levels.
///
/// A `sampler_t` is 32 bits, so the two limits are fixed-point numbers, as they are in hardware. The
/// default is all zero bits, which is what a sampler in a kernel's source has there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LevelChoice(u32);

impl LevelChoice {
    pub const DEFAULT: Self = Self(0);

    /// The bit of a `sampler_t` that says to blend the two nearest levels.
    #[doc(hidden)]
    pub const BLENDS: u32 = 1 << 6;
    /// Where it has the lower limit, and where the complement of the upper one.
    #[doc(hidden)]
    pub const LIMIT_SHIFTS: [u32; 2] = [8, 20];
    #[doc(hidden)]
    pub const LIMIT_MASK: u32 = 0xFFF;
    /// What the lowest bit of a limit stands for.
    #[doc(hidden)]
    pub const LIMIT_STEP: f32 = 1.0 / 128.0;

    /// The limits of the level of detail are rounded to multiples of 1/128 between 0 and 32.
    pub fn new(filter: Filter, limits: [f32; 2]) -> Self {
        let [lower, upper] =
            limits.map(|it| ((it / Self::LIMIT_STEP).round() as u32).min(Self::LIMIT_MASK));
        let blends = if filter == Filter::Linear { Self::BLENDS } else { 0 };
        let [lower_shift, upper_shift] = Self::LIMIT_SHIFTS;
        Self(blends | lower << lower_shift | (upper ^ Self::LIMIT_MASK) << upper_shift)
    }

    pub fn filter(self) -> Filter {
        if self.0 & Self::BLENDS == 0 { Filter::Nearest } else { Filter::Linear }
    }

    /// The least and the greatest level of detail.
    pub fn limits(self) -> [f32; 2] {
        let [lower, upper] = Self::LIMIT_SHIFTS.map(|shift| self.0 >> shift & Self::LIMIT_MASK);
        [lower, upper ^ Self::LIMIT_MASK].map(|steps| steps as f32 * Self::LIMIT_STEP)
    }

    pub(super) const fn to_bits(self) -> u32 {
        self.0
    }

    pub(super) const fn from_bits(sampler: u32) -> Self {
        Self(sampler & (Self::BLENDS | u32::MAX << Self::LIMIT_SHIFTS[0]))
    }
}
