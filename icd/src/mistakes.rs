//! Tells the checks of the host program's mistakes with calls and handles.

use std::sync::{Arc, OnceLock};

use refcl::{Device, Error};
use refcl_driver::{HostChecks, Object, Platform};

use crate::handle;

/// The device, and the process that first asked for it.
static WATCHED: OnceLock<(Device, u32)> = OnceLock::new();

pub fn watch(platform: &Arc<Platform>) {
    WATCHED.get_or_init(|| (platform.device.device.clone(), std::process::id()));
}

fn checks() -> Option<HostChecks<'static>> {
    HostChecks::of(&WATCHED.get()?.0)
}

/// `path` is the Rust path of something inside the entry point.
pub fn call_failed(path: &str, error: &Error) {
    let is_entry_point = |name: &&str| {
        name.strip_prefix("cl").is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    if let Some(checks) = checks() {
        checks.call_failed(path.split("::").find(is_entry_point).unwrap_or("a call"), error);
    }
}

pub fn released<T: Object>() {
    checks().inspect(|checks| checks.released::<T>());
}

extern "C" fn at_exit() {
    refcl_driver::finish_launches();
    WATCHED.get().inspect(|(device, _)| device.write_coverage());
    // A forked child has not made the objects that it inherits.
    if WATCHED.get().is_some_and(|&(_, process)| process == std::process::id()) {
        checks().inspect(|checks| checks.leaked(handle::referenced()));
    }
}

/// Unlike an `atexit` handler, this runs after the destructors of the host's static variables.
#[cfg(target_os = "linux")]
#[used]
// SAFETY: the section holds pointers to C functions that take no arguments, as this is.
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = at_exit;
