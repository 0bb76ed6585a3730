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
//!
//! Builds and launches run on the calling thread, and with `threads: 1` no other is started.
//! [`Settings`], [`Profile`] and their parts gain fields over time, so fill in the rest of each
//! with `..Default::default()`.

#![forbid(unsafe_code)]

mod argument;
mod binary;
mod buffer;
mod builds;
mod capture;
mod device;
mod diagnostic;
mod enqueue;
mod error;
mod execute;
mod image;
mod kernel;
mod prepare;
mod profile;
mod profile_file;
mod profile_keys;
mod program;
mod range;
mod replay;
mod results;
mod settings;
mod stack;
mod trial;

pub use argument::Argument;
pub use buffer::Buffer;
pub use device::Device;
pub use error::{Error, Result, Status};
pub use execute::Outcome;
pub use image::Image;
pub use kernel::Kernel;
pub use profile::{DeviceType, ImageLimits, NativeBound, Profile, TypeArithmetic};
pub use program::Program;
pub use range::Range;
pub use refcl_builtins::capability::{Capabilities, Capability, Version};
pub use refcl_builtins::image::{
    Addressing, ChannelOrder, ChannelType, Filter, ImageFormat, ImageKind, LevelChoice, Sampler,
};
pub use refcl_builtins::number::{E4M3Fn, E5M2, Element, SmallFloat, Tf32, bf16, f16};
pub use refcl_builtins::types::{FloatMode, Permission, Rounding, ScalarType};
pub use refcl_checks::{
    Baseline, Finding, KernelFilter, Kind, Occasion, Place, RaceClass, Severity, Suppressions,
};
pub use refcl_explain::{ChosenItems, Explanation, Options as ExplainOptions, debugger};
pub use settings::{Arithmetic, Settings, SettingsError, Simd};

/// What refcl's own driver and command build on. Like every other item that the documentation
/// hides, it may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use refcl_frontend::{FEATURES_FROM_2_0, join_options};
    pub use refcl_launch::BufferResult;

    pub use crate::argument::check_size;
    pub use crate::binary::{Binary, BinaryType};
    pub use crate::builds::{Builds, Built, MAX_KEPT_PROGRAMS};
    pub use crate::diagnostic::Diagnostic;
    pub use crate::enqueue::DeviceQueues;
    pub use crate::execute::Invocation;
    pub use crate::image::packed_layout;
    pub use crate::profile_file::{
        FORMAT_VERSION as PROFILE_VERSION, MAX_ALIGNMENT, MAX_COMPUTE_UNITS, MAX_SUB_GROUP_SIZE,
        MAX_WORK_GROUP_SIZE,
    };
    pub use crate::program::{Translation, compile, compile_spirv, link, parse_options};
    pub use crate::replay::{Replay, Writer};
    pub use crate::results::Results;
    pub use crate::settings::environment::{Environment, VENDOR_VARIABLES};
    pub use crate::settings::oclgrind::{oclgrind_advice, oclgrind_variable_advice};
    pub use crate::settings::variable::{Form, Variable};
    pub use crate::settings::{JOURNAL_VARIABLE, VARIABLES};
    pub use crate::stack::on_large_stack;
    pub use crate::trial::{Refusal, Trial, Trials, try_launches};
}
