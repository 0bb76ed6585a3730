//! What each OpenCL operation and builtin means on one value, the number formats, and the table
//! of capabilities. This crate knows nothing of syntax, lanes or the API.

#![forbid(unsafe_code)]

pub mod atomic;
pub mod bounds;
pub mod capability;
pub mod collective;
pub mod eval;
pub mod image;
pub mod math;
pub mod number;
pub mod op;
pub mod printf;
pub mod types;
