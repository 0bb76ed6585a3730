//! The OpenCL entry points, as an installable client driver. They check their arguments and call
//! the object model in [`refcl_driver`]; they never know how anything is computed.
//!
//! To add one, write it in the file of its area and name it in `dispatch.rs`. Its parameters use
//! the types of `handle.rs` and `pointer.rs`, which need `unsafe` only where one argument gives the
//! length of another. The core functions are exported too, so that a program can link this library in
//! place of a loader.

#![allow(unsafe_code)]
#![allow(non_snake_case, reason = "entry points have the specification's names")]

mod buffer;
mod buffer_commands;
mod command_buffer;
mod constants;
mod context;
mod device;
mod device_info;
mod dispatch;
mod enqueue;
mod entry;
mod event;
mod exec_info;
mod extension_info;
mod handle;
mod image;
mod image_commands;
mod image_requirements;
mod kernel;
mod kernel_commands;
mod kernel_info;
mod mistakes;
mod mutable_dispatch;
mod pipe;
mod platform;
mod pointer;
mod program;
mod program_info;
mod program_variables;
mod properties;
mod query;
mod queue;
mod recording;
mod sampler;
mod semaphore;
mod spirv_info;
mod svm;
mod unsupported;
mod usm;
