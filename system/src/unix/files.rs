//! Files that the processes of other users must get at.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::Path;

/// Temporary folders that every user can reach.
pub const SHARED_FOLDERS: &[&str] = &["/var/tmp", "/dev/shm", "/tmp"];

/// `mode` is as for `chmod`.
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

/// `right` is one of the lowest three bits of a mode.
pub fn may_others(right: u32, path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.permissions().mode() & right != 0)
}

pub fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.file_type().is_fifo())
}

/// Sets room aside, where the system can, so that the file can grow on a disk that has filled up.
pub fn reserve(file: &File, bytes: u64) {
    crate::this::reserve(file, bytes);
}

/// Whether the copy of a library in this folder could be loaded, and the folder removed afterwards.
pub fn suits_libraries(folder: &Path) -> io::Result<bool> {
    Ok(!crate::this::forbids_code(folder)?)
}

pub(crate) fn duplicate(stream: &impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}
