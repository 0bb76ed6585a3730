//! The C API, called as a C program calls it.

#![allow(unsafe_code)]

#[macro_use]
mod raw;

mod builds;
mod capture;
mod contexts;
mod devices;
mod events;
mod extensions;
mod guest;
mod handles;
mod host_independence;
mod image_transfers;
mod images;
mod kernels;
mod memory;
mod native_kernels;
mod options;
mod pointers;
mod programs;
mod queues;
mod references;
mod samplers;
mod shared_memory;
mod stored;
mod transfers;
mod unsupported;
