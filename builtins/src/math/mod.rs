//! The library functions that refcl computes itself.

pub(crate) mod angle;
mod compare_power;
pub(crate) mod exact;
pub(crate) mod power;
