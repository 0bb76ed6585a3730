//! Loops over the lanes of a batch, compiled once for each instruction set and chosen at run time.
//! Every instruction set gives the same bits. The interface is safe: a loop checks the registers
//! and the memory that it is given.

#![allow(unsafe_code)]

mod compute;
mod environment;
mod estimate;
mod float;
mod half;
mod integer;
mod isa;
mod mask;
mod region;
mod registers;
mod scalar;
mod transfer;

pub use compute::{Compute, LaneOp};
pub use environment::DefaultFloatEnvironment;
pub use isa::Isa;
pub use mask::{CHUNK, MAX_LANES, Mask, set_bits};
pub use region::Region;
pub use registers::{Register, Registers};
pub use scalar::{Area, ScalarAccess, ScalarStep, Surroundings, ThreadedCode};
pub use transfer::{Addressing, LaneBases, ReadAhead, Survey, Transfer};
