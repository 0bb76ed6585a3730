//! What differs between Linux, macOS and Windows, for the driver and the command. It knows nothing of
//! kernels.
//!
//! Each system's module gives the same names, and this file shows which. Linux and macOS take most of
//! theirs from `unix`.

#![allow(unsafe_code)]

mod registration;
#[cfg(unix)]
mod unix;

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod this;

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use registration::{REGISTRATION_NAME, registration_of};
pub use this::{NAMES, at_exit, files, guest, processes, vendors};

pub struct Names {
    /// The file of refcl's driver, as Cargo names it.
    pub driver: &'static str,
    /// How the file of any library starts.
    pub library_start: &'static [u8],
    pub loader: &'static str,
    /// What to do if there is none.
    pub loader_advice: &'static str,
    null_device: &'static CStr,
}

/// What is left of the host program when a handler of [`at_exit`] is called.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    /// Whether all its destructors have run, so that what it still holds has leaked.
    pub follows_destructors: bool,
    /// Whether the other threads still run. If not, one may have died with a lock in its hands.
    pub has_threads: bool,
}

/// Where a loader that is started from here looks for drivers, and what it finds.
#[derive(Debug)]
pub struct Search {
    pub place: PathBuf,
    /// The variable that sends it there.
    pub variable: Option<&'static str>,
    pub libraries: Vec<PathBuf>,
    /// A variable that is set and has no effect, in a sentence.
    pub ignored: Option<&'static str>,
    /// Why the Khronos loader would miss what the system's own finds.
    pub flaw_for_khronos: Option<&'static str>,
}

/// Makes a file that all may read appear at once, without disturbing programs that use an old one.
pub fn write_whole(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    files::set_mode(file.path(), 0o644)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Gives standard output for the caller's use alone. What a library prints from now on is dropped.
pub fn take_stdout() -> io::Result<File> {
    let kept = this::files::duplicate(&io::stdout())?;
    // SAFETY: the name ends with a zero, and descriptor 1 stays open, on another file.
    match unsafe { libc::dup2(libc::open(NAMES.null_device.as_ptr(), libc::O_WRONLY), 1) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(kept),
    }
}

/// Ends the process without the exit handlers, which may wait for a library that hangs.
pub fn exit_at_once() -> ! {
    // SAFETY: it may be called at any time.
    unsafe { libc::_exit(1) }
}
