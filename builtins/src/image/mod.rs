//! Images: their formats and layout, and what reading and writing a pixel means.

mod describe;
mod format;
mod pixel;
mod round;
mod sample;
#[cfg(test)]
mod tests;

pub use describe::*;
pub use format::supported_formats;
pub use pixel::encode;
pub use sample::{Coordinates, OutsideImage, read};
