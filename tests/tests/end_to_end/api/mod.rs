//! The C API, called as a C program calls it.

#![allow(unsafe_code)]

#[macro_use]
mod raw;

mod capture;
mod events;
mod guest;
mod handles;
mod host_independence;
mod memory;
mod options;
mod pointers;
mod programs;
mod stored;
