//! Holds every loop, on every instruction set of this processor, equal to its definition.

mod compute;
mod read_ahead;
#[cfg(target_arch = "x86_64")]
mod stretch;
mod threaded;
mod transfer;

use refcl_simd::{MAX_LANES, Mask, Register};

/// Registers far enough apart for any type.
fn register(index: usize) -> Register {
    Register::at(index * MAX_LANES * 8, false).unwrap()
}

/// Full, sparse, dense or a single stretch.
fn random_mask(random: &mut fastrand::Rng, lanes: usize) -> Mask {
    match random.u8(..4) {
        0 => Mask::from_range(0..lanes),
        1 => (0..lanes).filter(|_| random.u8(..8) == 0).collect(),
        2 => (0..lanes).filter(|_| random.u8(..8) != 0).collect(),
        _ => Mask::from_range(random.usize(..lanes / 2)..random.usize(lanes / 2..=lanes)),
    }
}
