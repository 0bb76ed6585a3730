//! The library functions that refcl computes itself.

pub(crate) mod angle;
mod compare_power;
pub(crate) mod direction;
pub(crate) mod exact;
pub mod fast;
pub mod fast_double;
mod pair;
pub(crate) mod power;
pub(crate) mod remainder;
