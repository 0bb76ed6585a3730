//! The number formats as Rust types, and [`Element`], the trait that covers them all.

mod element;
mod float;
mod format;
mod small;

pub use element::Element;
pub use half::{bf16, f16};
pub use small::{E4M3Fn, E5M2, SmallFloat, Tf32};

pub(crate) use float::{Float, single, single_bits};
pub(crate) use format::{Dyadic, Format};
