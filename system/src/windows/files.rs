//! Files take their rights from their folder, so a run's processes must be the same user's.

use std::fs::File;
use std::io;
use std::os::windows::io::AsHandle;
use std::path::Path;

/// Each user has a temporary folder of their own.
pub const SHARED_FOLDERS: &[&str] = &[];

pub fn set_mode(_path: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

pub fn may_others(_right: u32, _path: &Path) -> bool {
    true
}

pub fn is_pipe(path: &Path) -> bool {
    path.starts_with(r"\\.\pipe")
}

/// Room that is set aside lasts only while this handle is open, and others do the writing.
pub fn reserve(_file: &File, _bytes: u64) {}

pub fn suits_libraries(_folder: &Path) -> io::Result<bool> {
    Ok(true)
}

pub(crate) fn duplicate(stream: &impl AsHandle) -> io::Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}
