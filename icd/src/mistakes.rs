//! Tells the checks of the host program's mistakes with calls and handles.

use std::sync::{Arc, OnceLock};

use refcl::{Device, Error};
use refcl_driver::{HostChecks, Object, Platform};
use refcl_system::Exit;

use crate::handle;

/// The device, and the process that first asked for it.
static WATCHED: OnceLock<(Device, u32)> = OnceLock::new();

pub fn watch(platform: &Arc<Platform>) {
    WATCHED.get_or_init(|| (platform.device.device.clone(), std::process::id()));
    refcl_system::at_exit(at_exit);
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

fn at_exit(exit: Exit) {
    let all_finished = refcl_driver::finish_launches(exit.has_threads);
    if all_finished || exit.has_threads {
        WATCHED.get().inspect(|(device, _)| device.write_coverage());
    }
    // A forked child has not made the objects that it inherits.
    let is_maker = WATCHED.get().is_some_and(|&(_, process)| process == std::process::id());
    if is_maker && exit.follows_destructors {
        checks().inspect(|checks| checks.leaked(handle::referenced()));
    }
}
