//! The library functions that refcl computes itself.
//!
//! CORE-MATH has some of them too, but its `double` `pow`, `atan2` and `atan2pi` end the process
//! when they cannot decide a rounding, and its `lgamma` writes to the global `signgam`. A guest in
//! someone else's process may do neither, so those are never called, and so never linked.

pub(crate) mod angle;
mod compare_power;
pub(crate) mod direction;
pub(crate) mod exact;
pub mod fast;
pub mod fast_double;
pub(crate) mod gamma;
mod pair;
pub(crate) mod power;
mod precise;
pub(crate) mod remainder;
