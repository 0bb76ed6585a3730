//! The files from which loaders on Linux and macOS learn of drivers. refcl keeps such a file on every
//! system, as the record of which driver a folder selects.

use std::fs;
use std::path::{Path, PathBuf};

pub const REGISTRATION_NAME: &str = "refcl.icd";

pub fn registration_of(library: &Path) -> Vec<u8> {
    [library.as_os_str().as_encoded_bytes(), b"\n"].concat()
}

/// For a folder of `.icd` files, one such file, or a library.
pub(crate) fn libraries_in(place: &Path) -> Vec<PathBuf> {
    let is_registration = |path: &Path| path.extension().is_some_and(|it| it == "icd");
    match fs::read_dir(place) {
        Ok(entries) => {
            let files =
                entries.flatten().map(|entry| entry.path()).filter(|it| is_registration(it));
            files.flat_map(|file| libraries_in(&file)).collect()
        }
        Err(_) if is_registration(place) => {
            fs::read_to_string(place).iter().map(|it| it.trim().into()).collect()
        }
        Err(_) => vec![place.into()],
    }
}
