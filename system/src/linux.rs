//! Linux.

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::OnceLock;

pub use crate::unix::{files, guest, processes, vendors};
use crate::{Exit, Names};

pub const NAMES: Names = Names {
    driver: "librefcl_icd.so",
    library_start: b"\x7fELF",
    loader: "libOpenCL.so.1",
    loader_advice: "install it with `sudo apt-get install ocl-icd-libopencl1`, or as the package \
                    `ocl-icd` on Fedora, Arch and conda-forge",
    null_device: c"/dev/null",
};

static HANDLER: OnceLock<fn(Exit)> = OnceLock::new();

/// Has `handler` called as the process exits. There is room for one.
pub fn at_exit(handler: fn(Exit)) {
    HANDLER.get_or_init(|| handler);
}

extern "C" fn call_handler() {
    HANDLER.get().inspect(|it| it(Exit { follows_destructors: true, has_threads: true }));
}

/// Unlike an `atexit` handler, this runs after the destructors of the host's static variables.
#[used]
// SAFETY: the section holds pointers to C functions that take no arguments, as this is.
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = call_handler;

unsafe extern "C" {
    #[link_name = "stdout"]
    pub(crate) static mut C_STDOUT: *mut libc::FILE;
}

/// Makes the orphans among this process's descendants its children.
pub(crate) fn adopt_orphans() {
    // Where this fails, those that have loaded the driver are still noticed.
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// Their ids. Empty on a kernel that does not list them.
pub(crate) fn children() -> BTreeSet<String> {
    let list = std::fs::read_to_string(format!("/proc/self/task/{}/children", std::process::id()));
    list.unwrap_or_default().split_whitespace().map(Into::into).collect()
}

/// Not every file system can.
pub(crate) fn reserve(file: &File, bytes: u64) {
    let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, bytes);
}

pub(crate) fn forbids_code(folder: &std::path::Path) -> std::io::Result<bool> {
    Ok(rustix::fs::statvfs(folder)?.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC))
}
