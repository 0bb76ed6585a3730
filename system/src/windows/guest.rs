//! What the driver needs of the process that has loaded it.

use windows_sys::Win32::System::Memory::{MEM_COMMIT, MEMORY_BASIC_INFORMATION, VirtualQuery};

/// Writes through the C library's stream, to keep its place among the program's own output.
pub fn print(text: &[u8]) {
    unsafe extern "C" {
        fn __acrt_iob_func(descriptor: u32) -> *mut libc::FILE;
    }
    // SAFETY: the stream is the C library's own, which locks it, and `text` has that length.
    unsafe {
        let stdout = __acrt_iob_func(1);
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}

/// Whether the process has memory at all these addresses.
pub fn is_mapped(start: *mut u8, len: usize) -> bool {
    let (mut next, mut region) = (start, MEMORY_BASIC_INFORMATION::default());
    while next.addr() < start.addr() + len {
        // SAFETY: this only asks, and `region` has the size that is given.
        let is_known = unsafe { VirtualQuery(next.cast(), &raw mut region, size_of_val(&region)) };
        if is_known == 0 || region.State != MEM_COMMIT {
            return false;
        }
        next = region.BaseAddress.wrapping_byte_add(region.RegionSize).cast();
    }
    true
}
