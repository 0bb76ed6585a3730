//! The copy of the driver library inside the command, since Cargo and pip install only that.

#![allow(unsafe_code)]

// Unlike `include_bytes`, this needs no file when the code is only checked.
std::arch::global_asm!(
    concat!(".pushsection ", env!("REFCL_CONSTANT_SECTION")),
    ".balign 8",
    ".globl {driver}",
    "{driver}: .quad 3f - 2f",
    concat!("2: .incbin ", env!("REFCL_BUILT_DRIVER")),
    "3: .byte 0",
    ".popsection",
    driver = sym REFCL_DRIVER,
);

#[repr(C)]
struct Counted {
    len: usize,
    bytes: [u8; 0],
}

unsafe extern "C" {
    static REFCL_DRIVER: Counted;
}

pub fn bytes() -> &'static [u8] {
    // SAFETY: the assembly above puts this many read-only bytes after the count.
    unsafe { std::slice::from_raw_parts((&raw const REFCL_DRIVER.bytes).cast(), REFCL_DRIVER.len) }
}
