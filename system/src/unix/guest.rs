//! What the driver needs of the process that has loaded it.

/// Writes through the C library's stream, to keep its place among the program's own output.
pub fn print(text: &[u8]) {
    // SAFETY: the stream is the C library's own, which locks it, and `text` has that length.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), crate::this::C_STDOUT);
        libc::fflush(crate::this::C_STDOUT);
    }
}

/// Whether the process has memory at all these addresses.
pub fn is_mapped(start: *mut u8, len: usize) -> bool {
    // SAFETY: this only asks. With these flags `msync` changes nothing, and fails for pages that
    // are not mapped.
    unsafe {
        let before = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::msync(start.wrapping_sub(before).cast(), before + len, libc::MS_ASYNC) == 0
    }
}
