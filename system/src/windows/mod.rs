//! Windows.

pub mod files;
pub mod guest;
pub mod processes;
pub mod vendors;

use std::sync::OnceLock;

use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};

use crate::{Exit, Names};

pub const NAMES: Names = Names {
    driver: "refcl_icd.dll",
    library_start: b"MZ",
    loader: "OpenCL.dll",
    loader_advice: "it comes with a graphics driver, and a program that `refcl run` starts needs none",
    null_device: c"NUL",
};

static HANDLER: OnceLock<fn(Exit)> = OnceLock::new();

/// Has `handler` called as the process exits, and keeps this library loaded until then, since its
/// threads are never joined. There is room for one.
pub fn at_exit(handler: fn(Exit)) {
    extern "C" fn call_handler() {
        // A library's handlers run as it is detached, which other libraries may be later.
        HANDLER.get().inspect(|it| it(Exit { follows_destructors: false, has_threads: false }));
    }
    if HANDLER.set(handler).is_ok() {
        let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
        let mut library = std::ptr::null_mut();
        // SAFETY: with these flags the second argument is any address in the library, and the
        // function then stays loaded.
        unsafe {
            GetModuleHandleExW(flags, (&raw const HANDLER).cast(), &raw mut library);
            libc::atexit(call_handler);
        }
    }
}
