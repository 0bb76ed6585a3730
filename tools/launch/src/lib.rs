//! Launch files, as `docs/formats.md` specifies them. It never knows how a kernel is run.
//!
//! Reading takes two steps, since a file leaves its types to the kernel: [`Description::read`]
//! gives the sources to build, and [`Description::bind`] then gives a [`Launch`] made of bytes.
//! A [`Recorder`] writes a `Launch` back.

#![forbid(unsafe_code)]

mod bind;
mod data;
mod data_file;
mod description;
mod difference;
mod element;
mod files;
mod judge;
mod model;
mod names;
mod npy;
mod read_sim;
mod read_toml;
mod record;

pub use description::{Description, Mistake};
pub use difference::{Difference, Gap, Mismatch, Tolerance};
pub use element::{Element, Slot};
pub use files::{Files, text_of};
pub use judge::BufferResult;
pub use model::*;
pub use names::Named;
pub use npy::{check_array, type_string};
pub use record::{Conditions, Recorder};
pub use refcl_ir::Number;

/// The version of the format that is written. Earlier ones are read too.
/// Version 1 differs in how `options` is split into words, and its default device has OpenCL 3.0.
const VERSION: u64 = 2;
