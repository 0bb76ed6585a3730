//! An OpenCL device made purely of software, for use from Rust with no loader.
//!
//! ```
//! use refcl::{Argument, Buffer, Device, Program, Range, Settings};
//!
//! let source = "kernel void scale(global int *data, int by) { data[get_global_id(0)] *= by; }";
//! let device = Device::new(Settings::default());
//! let kernel = Program::build(&device, "scale.cl", source, "")?.kernel("scale")?;
//! let data = Buffer::from_slice(&[1, 2, 3])?;
//! kernel.launch(Range::new(&[3]), &[Argument::from(&data), Argument::value(10)])?;
//! assert_eq!(data.to_vec::<i32>(), [10, 20, 30]);
//! # Ok::<(), refcl::Error>(())
//! ```

#![forbid(unsafe_code)]

mod argument;
mod buffer;
mod capture;
mod device;
#[doc(hidden)]
pub mod driver;
mod environment;
mod error;
mod execute;
mod image;
mod kernel;
mod profile;
mod profile_file;
mod program;
mod range;
mod replay;
mod settings;
mod stack;

pub use argument::Argument;
pub use buffer::Buffer;
pub use device::Device;
#[doc(hidden)]
pub use environment::{Environment, VENDOR_VARIABLES};
pub use error::{Error, Result, Status};
pub use execute::Outcome;
pub use image::Image;
pub use kernel::Kernel;
pub use profile::{DeviceType, ImageLimits, Profile};
pub use program::Program;
pub use range::Range;
pub use refcl_builtins::image::{
    Addressing, ChannelOrder, ChannelType, Filter, ImageFormat, ImageKind, Sampler,
};
pub use refcl_builtins::number::{E4M3Fn, E5M2, Element, SmallFloat, Tf32, bf16, f16};
pub use refcl_builtins::types::Permission;
pub use refcl_checks::{Finding, KernelFilter, Kind, Place, Suppressions};
pub use refcl_explain::{Options as ExplainOptions, debugger};
#[doc(hidden)]
pub use refcl_frontend::join_options;
#[doc(hidden)]
pub use replay::{Replay, Writer};
#[doc(hidden)]
pub use settings::JOURNAL_VARIABLE;
pub use settings::{Arithmetic, Settings, SettingsError, Simd};
