//! Calls any OpenCL driver as a host program would. `refcl compare` reaches other drivers with
//! it, and the tests and benchmarks reach refcl's own. It knows nothing of refcl.
//!
//! The loader is opened at run time, so nothing needs it in order to build. Every call blocks.
//! Drivers are trusted to keep the specification's promises, and kernels to stay in their buffers.

#![allow(unsafe_code)]

mod api;
mod device;
mod memory;
mod program;
mod vendors;

pub use api::{Api, Error, Handle, Result};
pub use device::{Context, Device};
pub use memory::{Buffer, Image, ImageShape, Sampler};
pub use opencl_sys as sys;
pub use program::{Argument, Header, Kernel, Program, Range};
pub use vendors::{point_loader_at, select_driver};
