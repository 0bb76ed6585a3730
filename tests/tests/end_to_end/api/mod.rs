//! The C API, called as a C program calls it.

#![allow(unsafe_code)]

#[macro_use]
mod raw;
#[macro_use]
mod checked;

mod builds;
mod capture;
mod command_buffers;
mod contexts;
mod device_addresses;
mod device_queues;
mod devices;
mod events;
mod extensions;
mod guest;
mod handles;
mod host_independence;
mod host_memory;
mod image_transfers;
mod images;
mod images_in_buffers;
mod immutable_memory;
mod kernels;
mod memory;
mod mipmaps;
mod native_kernels;
mod options;
mod pipes;
mod pointers;
mod profiles;
mod programs;
mod queues;
mod raw_images;
mod references;
mod samplers;
mod semaphores;
mod shared_memory;
mod sources;
mod spirv;
mod stored;
mod strictness;
mod transfers;
mod unified_memory;
mod unsupported;
mod unwritten;
mod zeroed_memory;
