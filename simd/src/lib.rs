//! Loops over the lanes of a batch, compiled once for each instruction set and chosen at run time.
//! Every instruction set gives the same bits. The interface is safe: a loop checks the registers
//! and the memory that it is given.

#![allow(unsafe_code)]

mod environment;
mod mask;
mod region;

pub use environment::DefaultFloatEnvironment;
pub use mask::{CHUNK, MAX_LANES, Mask};
pub use region::Region;
