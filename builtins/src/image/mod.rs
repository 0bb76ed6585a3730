//! Images: their formats and layout, and what reading and writing a pixel means.

mod describe;

pub use describe::*;
