//! Numbers that all the processes of a run share, through a file that each maps into its memory.
//!
//! Counting takes no system call, and the count outlives a process however it ends. Once the file
//! is mapped, nothing that the host program does to its descriptors, its user or the disk matters.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Acquire};

use memmap2::MmapRaw;
use xxhash_rust::xxh3::xxh3_64;

use crate::Severity;

/// Kernels whose names hash alike share a place, so a message may name one too many.
const KERNEL_PLACES: usize = 4096;

#[repr(C)]
pub struct Counters {
    pub version: AtomicU64,
    pub launches: AtomicU64,
    /// The launches that ran under a check that was asked for.
    pub checked_launches: AtomicU64,
    lost_errors: AtomicU64,
    lost_others: AtomicU64,
    unfinished: [AtomicU64; KERNEL_PLACES],
}

impl Counters {
    /// The entries that could not be written to the journal: errors, or all the others.
    pub fn lost(&self, severity: Severity) -> &AtomicU64 {
        if severity == Severity::Error { &self.lost_errors } else { &self.lost_others }
    }

    /// Above zero while a launch of the kernel waits or runs.
    pub fn unfinished(&self, kernel: &str) -> &AtomicU64 {
        &self.unfinished[(xxh3_64(kernel.as_bytes()) % KERNEL_PLACES as u64) as usize]
    }

    pub fn all_unfinished(&self) -> u64 {
        self.unfinished.iter().map(|count| count.load(Acquire)).fold(0, u64::wrapping_add)
    }
}

#[derive(Debug)]
pub struct SharedCounters(MmapRaw);

impl SharedCounters {
    /// `file` must have the size of [`Counters`].
    pub fn map(file: &File) -> io::Result<Self> {
        let map = MmapRaw::map_raw(file)?;
        let is_whole = map.len() == size_of::<Counters>();
        is_whole.then_some(Self(map)).ok_or_else(|| io::Error::other("its counters are damaged"))
    }
}

impl std::ops::Deref for SharedCounters {
    type Target = Counters;

    fn deref(&self) -> &Counters {
        // SAFETY: the mapping starts on a page, has the struct's size and lives as long as `self`.
        // The struct holds only atomics, which may have any bits and be changed by other processes.
        unsafe { &*self.0.as_ptr().cast() }
    }
}
