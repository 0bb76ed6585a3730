//! The copy of the driver library inside the command, since Cargo and pip install only that.

#![allow(unsafe_code)]

// Unlike `include_bytes`, this needs no file when the code is only checked.
std::arch::global_asm!(
    ".pushsection .rodata.refcl_driver, \"a\"",
    ".balign 8",
    ".globl REFCL_DRIVER_SIZE, REFCL_DRIVER_START",
    "REFCL_DRIVER_SIZE: .quad 2f - REFCL_DRIVER_START",
    concat!("REFCL_DRIVER_START: .incbin ", env!("REFCL_BUILT_DRIVER")),
    "2: .popsection",
    options(raw),
);

unsafe extern "C" {
    static REFCL_DRIVER_SIZE: u64;
    static REFCL_DRIVER_START: u8;
}

pub fn bytes() -> &'static [u8] {
    // SAFETY: the assembly above puts this many read-only bytes at the start.
    unsafe { std::slice::from_raw_parts(&raw const REFCL_DRIVER_START, REFCL_DRIVER_SIZE as usize) }
}
