//! Tests that reach refcl as a user's program does, through the system's loader.

mod api;
mod kernel_files;
mod mistakes;
mod platform;
