//! Sums up many results in a few numbers, which must be the same on every host.
//!
//! The library needs no files, and no threads unless the settings ask for them, so it also runs in a
//! browser. The command adds random kernels. `docs/testing.md` says how to use it.

#[path = "../../src/kernel_file.rs"]
pub mod kernel_file;
mod kernels;
mod math;

use std::fmt;

pub use kernels::kernel_files;
pub use math::{hard_cases, roundings};

/// The results of one kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub hash: u64,
}

impl Entry {
    pub fn new(name: String, results: &[u8]) -> Self {
        Self { name, hash: xxhash_rust::xxh3::xxh3_64(results) }
    }

    /// Stands for all of `entries`.
    pub fn sum(name: &str, entries: &[Self]) -> Self {
        let text = String::from_iter(entries.iter().map(|entry| format!("{entry}\n")));
        Self::new(format!("{} {name}", entries.len()), text.as_bytes())
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:016x}  {}", self.hash, self.name)
    }
}
