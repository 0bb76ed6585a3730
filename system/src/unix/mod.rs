//! What Linux and macOS have in common.

pub mod files;
pub mod guest;
pub mod processes;
pub mod vendors;
