//! How a loader learns of drivers: from the registry, from the graphics adapters, and from
//! `OCL_ICD_FILENAMES`.
//!
//! That variable only adds to the others, and an administrator's processes ignore it. So a folder that
//! selects refcl also holds a copy of the driver under the loader's name, which programs find first.
//! The variable still serves a program that has a loader in its own folder.

use std::os::windows::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use windows_registry::LOCAL_MACHINE;
use windows_sys::Win32::System::LibraryLoader::SetDllDirectoryW;

use super::NAMES;
use crate::Search;
use crate::registration::libraries_in;

/// A key of the machine's registry.
pub const SYSTEM_PLACE: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";
pub const RIGHTS_ADVICE: &str = "this needs a terminal that is run as an administrator";
/// The name that the copy of the driver takes.
pub const STAND_IN: Option<&str> = Some(NAMES.loader);

const FILE_NAMES: &str = "OCL_ICD_FILENAMES";

/// The folder that programs are installed under.
pub fn prefix() -> PathBuf {
    Path::new(&env::var_os("ProgramFiles").unwrap_or_default()).join("refcl")
}

/// What [`register`] writes in.
pub fn entry(place: &Path) -> PathBuf {
    Path::new("HKEY_LOCAL_MACHINE").join(place)
}

pub fn register(place: &Path, library: &Path) -> io::Result<()> {
    let key = LOCAL_MACHINE.create(place.to_string_lossy());
    key.and_then(|key| key.set_u32(library.to_string_lossy(), 0)).map_err(as_io)
}

pub fn unregister(place: &Path, library: &Path) -> io::Result<()> {
    let key = LOCAL_MACHINE.options().write().open(place.to_string_lossy());
    key.and_then(|key| key.remove_value(library.to_string_lossy())).map_err(as_io)
}

/// The code of the system's error is the low half of an `HRESULT`.
fn as_io(error: windows_result::Error) -> io::Error {
    io::Error::from_raw_os_error(error.code().0 & 0xffff)
}

/// Has `program` see the drivers of `folder` first, and alone if the folder has a [`STAND_IN`]. That
/// holds for this process too, and for all others that it starts.
pub fn hide_others(folder: &Path, program: &mut Command) {
    program.envs(env::join_paths(libraries_in(folder)).map(|list| (FILE_NAMES, list)));
    if folder.join(NAMES.loader).exists() {
        let wide = Vec::from_iter(folder.as_os_str().encode_wide().chain([0]));
        // SAFETY: the path ends with a zero.
        unsafe { SetDllDirectoryW(wide.as_ptr()) };
        // This comes after the system's folders, but outlasts a program that undoes the other.
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = [folder.into()].into_iter().chain(env::split_paths(&path));
        program.envs(env::join_paths(folders).map(|list| ("PATH", list)));
    }
}

pub fn search() -> Search {
    let added = env::var_os(FILE_NAMES).filter(|it| !it.is_empty());
    let mut libraries = Vec::from_iter(added.iter().flat_map(env::split_paths));
    if let Ok(key) = LOCAL_MACHINE.open(SYSTEM_PLACE) {
        let names = key.values().into_iter().flatten().map(|(name, _)| name);
        libraries.extend(names.filter(|name| key.get_u32(name) == Ok(0)).map(PathBuf::from));
    }
    let ignored = env::var_os("OCL_ICD_VENDORS").map(|_| "On Windows, OCL_ICD_VENDORS is ignored.");
    let place = entry(SYSTEM_PLACE.as_ref());
    Search { place, variable: None, libraries, ignored, flaw_for_khronos: None }
}
