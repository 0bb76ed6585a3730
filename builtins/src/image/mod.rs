//! Images: their formats and layout, and what reading and writing a pixel means.
//!
//! Reads and writes are defined for `N` work-items at once, and inlined whole, so that the engine
//! gets vector code from the one definition.

mod describe;
mod format;
mod lanes;
mod levels;
mod pixel;
mod raw;
mod sample;
#[cfg(test)]
mod tests;

pub use describe::*;
pub use format::supported_formats;
pub use levels::{Level, LevelChoice, MAX_LEVELS};
pub use pixel::{Colours, StoredPixels, encode};
pub use sample::{Coordinates, Sampled, nearest, read};
