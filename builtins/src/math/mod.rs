//! The library functions that refcl computes itself.
//!
//! The `metallic` crate has some of them too. But nobody knows the inputs that are hardest to round
//! for `pow`, `atan2` and `atan2pi` in `double`, so no fixed precision is sure to be enough. These take
//! as many bits as each rounding needs. And three of its cut-offs are misplaced, in `expm1` and `tgamma`.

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
