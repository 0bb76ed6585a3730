//! Loops over the lanes of a batch, compiled once for each instruction set and chosen at run time,
//! and the same operations on single values as [`ThreadedCode`]. Every instruction set gives the same
//! bits. It knows nothing of kernels, work-items or the IR.
//!
//! The interface is safe. A [`Register`] is aligned by construction, the file of [`Registers`] has room
//! for the widest loop at every register, and a [`Transfer`] checks its range of memory once before it
//! starts. An [`Isa`] can only be had for instructions that the processor has.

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
mod stretch;
mod threaded;
mod transfer;

pub use compute::{Compute, LaneOp};
pub use environment::DefaultFloatEnvironment;
pub use isa::Isa;
pub use mask::{CHUNK, MAX_LANES, Mask, NARROW_LANES, set_bits};
pub use region::Region;
pub use registers::{Register, Registers};
pub use stretch::{Factor, Link, Products, Stretch, Terms};
pub use threaded::{Area, ScalarAccess, ScalarStep, Surroundings, ThreadedCode, Unshared};
pub use transfer::{Addressing, IndexCache, LaneBases, ReadAhead, Route, Transfer, Trip};
