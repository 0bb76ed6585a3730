//! The types of `<stdint.h>` that `softfloat-sys` imports, as they are on x86-64 Linux, the only
//! target whose tests use it. The published `c99` runs CMake to find them, and few users have that.

#![no_std]
#![allow(non_camel_case_types)]

pub type uint_fast8_t = u8;
pub type int_fast64_t = i64;
pub type uint_fast64_t = u64;

#[cfg(not(target_env = "musl"))]
pub use self::{int_fast64_t as int_fast32_t, uint_fast64_t as uint_fast32_t};
#[cfg(target_env = "musl")]
pub use core::primitive::{i32 as int_fast32_t, u32 as uint_fast32_t};
