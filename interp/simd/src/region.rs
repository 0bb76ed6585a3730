//! Bytes that other threads may be reading and writing at the same time.
//!
//! Kernels can race, so no reference to these bytes is ever formed: they are only copied through
//! raw pointers, to and from memory that the calling thread has to itself. Rust's memory model
//! gives a racing copy no meaning, and per-element atomics would cost more than half the speed of
//! a streaming kernel. The copies are nonetheless sound on the machine: every bit pattern is a
//! valid value; a value is used only from the private copy, by a later instruction of the
//! interpreter that the compiler cannot see through; and an index that came from memory is
//! bounds-checked in that copy. A race thus yields some mixture of the racing values, as it does
//! on a GPU, and cannot steer an access outside a region.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

#[derive(Clone, Copy, Debug)]
pub struct Region<'memory> {
    start: NonNull<u8>,
    len: usize,
    memory: PhantomData<&'memory [std::cell::Cell<u8>]>,
}

// SAFETY: a region is only ever copied from and to, as the module's comment explains.
unsafe impl Send for Region<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Region<'_> {}

impl<'memory> From<&'memory mut [u8]> for Region<'memory> {
    #[inline(always)]
    fn from(bytes: &'memory mut [u8]) -> Self {
        Self { len: bytes.len(), start: NonNull::from(bytes).cast(), memory: PhantomData }
    }
}

impl Region<'_> {
    pub const EMPTY: Self = Self { start: NonNull::dangling(), len: 0, memory: PhantomData };

    /// # Safety
    /// The bytes must stay allocated for the region's lifetime, with no Rust reference to them,
    /// and be writable if the region is ever written.
    pub unsafe fn from_raw(start: NonNull<u8>, len: usize) -> Self {
        Self { start, len, memory: PhantomData }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// # Panics
    /// If the part is not inside the region; so do all other methods that take an offset.
    #[inline(always)]
    pub fn part(self, offset: usize, len: usize) -> Self {
        assert!(offset <= self.len && len <= self.len - offset, "an access outside its region");
        // SAFETY: the offset was just checked to be inside the region.
        Self { start: unsafe { self.start.add(offset) }, len, memory: PhantomData }
    }

    #[inline(always)]
    pub fn after(self, offset: usize) -> Self {
        self.part(offset, self.len.wrapping_sub(offset))
    }

    #[inline(always)]
    pub fn as_ptr(self) -> *mut u8 {
        self.start.as_ptr()
    }

    #[inline(always)]
    pub fn read(self, offset: usize, into: &mut [u8]) {
        let part = self.part(offset, into.len());
        // SAFETY: the part is as long as `into`, and no reference can overlap a region.
        unsafe { part.as_ptr().copy_to_nonoverlapping(into.as_mut_ptr(), into.len()) }
    }

    #[inline(always)]
    pub fn write(self, offset: usize, bytes: &[u8]) {
        let part = self.part(offset, bytes.len());
        // SAFETY: the part is as long as `bytes`, and no reference can overlap a region.
        unsafe { part.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    /// Overwrites the start of this region with all of `source`. The two may overlap.
    #[inline(always)]
    pub fn copy_from(self, source: Region) {
        let part = self.part(0, source.len);
        // SAFETY: both regions have `source.len` bytes.
        unsafe { part.as_ptr().copy_from(source.as_ptr(), source.len) }
    }

    /// Reads a value of 1, 2, 4 or 8 bytes, at any alignment.
    #[inline(always)]
    pub fn load(self, offset: usize, size: usize) -> u64 {
        // Comparisons are cheaper than the jump table that a `match` would become.
        if size == 4 {
            u32::from_le_bytes(self.array(offset)).into()
        } else if size > 4 {
            u64::from_le_bytes(self.array(offset))
        } else if size == 1 {
            u8::from_le_bytes(self.array(offset)).into()
        } else {
            u16::from_le_bytes(self.array(offset)).into()
        }
    }

    #[inline(always)]
    fn array<const N: usize>(self, offset: usize) -> [u8; N] {
        // SAFETY: the part has `N` bytes, and any bits are valid.
        unsafe { self.part(offset, N).as_ptr().cast::<[u8; N]>().read() }
    }

    #[inline(always)]
    fn set_array<const N: usize>(self, offset: usize, bytes: [u8; N]) {
        // SAFETY: the part has `N` bytes.
        unsafe { self.part(offset, N).as_ptr().cast::<[u8; N]>().write(bytes) }
    }

    #[inline(always)]
    pub fn store(self, offset: usize, size: usize, bits: u64) {
        if size == 4 {
            self.set_array(offset, (bits as u32).to_le_bytes());
        } else if size > 4 {
            self.set_array(offset, bits.to_le_bytes());
        } else if size == 1 {
            self.set_array(offset, [bits as u8]);
        } else {
            self.set_array(offset, (bits as u16).to_le_bytes());
        }
    }

    /// Replaces a value by what `change` makes of it, if anything, and gives the old one. This
    /// is atomic for a 32- or 64-bit value that is aligned to its size.
    #[inline(always)]
    pub fn update(
        self,
        offset: usize,
        size: usize,
        mut change: impl FnMut(u64) -> Option<u64>,
    ) -> u64 {
        let pointer = self.part(offset, size).as_ptr();
        let is_aligned = pointer.addr().is_multiple_of(size);
        // SAFETY: the bytes are inside the region, and a word is only made of aligned ones.
        let (narrow, wide) = unsafe {
            (
                (size == 4 && is_aligned).then(|| AtomicU32::from_ptr(pointer.cast())),
                (size == 8 && is_aligned).then(|| AtomicU64::from_ptr(pointer.cast())),
            )
        };
        // With a single call of `change`, the compiler keeps its state in registers.
        loop {
            let old = match (narrow, wide) {
                (Some(word), _) => word.load(SeqCst).into(),
                (_, Some(word)) => word.load(SeqCst),
                _ => self.load(offset, size),
            };
            let Some(new) = change(old) else { return old };
            let is_done = match (narrow, wide) {
                (Some(word), _) => {
                    word.compare_exchange(old as u32, new as u32, SeqCst, SeqCst).is_ok()
                }
                (_, Some(word)) => word.compare_exchange(old, new, SeqCst, SeqCst).is_ok(),
                _ => {
                    self.store(offset, size, new);
                    true
                }
            };
            if is_done {
                return old;
            }
        }
    }
}
