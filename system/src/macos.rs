//! macOS. Its OpenCL framework takes no drivers, so a program links refcl's library in its place, or
//! brings a loader, which then works as on Linux.

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::OnceLock;

pub use crate::unix::{files, guest, processes, vendors};
use crate::{Exit, Names};

pub const NAMES: Names = Names {
    driver: "librefcl_icd.dylib",
    library_start: b"\xcf\xfa\xed\xfe",
    loader: "libOpenCL.1.dylib",
    loader_advice: "macOS comes with none: link the library that `refcl driver --library` names in \
                    place of the OpenCL framework, or use Homebrew's `opencl-icd-loader`",
    null_device: c"/dev/null",
};

static HANDLER: OnceLock<fn(Exit)> = OnceLock::new();

/// Has `handler` called as the process exits. There is room for one.
pub fn at_exit(handler: fn(Exit)) {
    extern "C" fn call_handler() {
        // Static variables that were made before this call are destroyed after it.
        HANDLER.get().inspect(|it| it(Exit { follows_destructors: false, has_threads: true }));
    }
    if HANDLER.set(handler).is_ok() {
        // SAFETY: the function stays loaded, as does any library with thread-local variables.
        unsafe { libc::atexit(call_handler) };
    }
}

unsafe extern "C" {
    #[link_name = "__stdoutp"]
    pub(crate) static mut C_STDOUT: *mut libc::FILE;
}

/// Orphans go to launchd, so only those that have loaded the driver are noticed.
pub(crate) fn adopt_orphans() {}

pub(crate) fn children() -> BTreeSet<String> {
    BTreeSet::new()
}

/// A file system that copies on writing can promise no room.
pub(crate) fn reserve(_: &File, _: u64) {}

pub(crate) fn forbids_code(folder: &std::path::Path) -> std::io::Result<bool> {
    Ok(rustix::fs::statfs(folder)?.f_flags & libc::MNT_NOEXEC as u32 != 0)
}
