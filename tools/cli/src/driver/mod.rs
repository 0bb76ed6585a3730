//! Finds refcl's driver library, and makes a program's loader see one driver alone.

#[cfg(bundles_driver)]
mod bundled;

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use refcl_checks::{Mark, OutputFormat};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_64;

pub const FILE_NAME: &str = "librefcl_icd.so";
pub const REGISTRATION_NAME: &str = "refcl.icd";

pub const LIBRARY: OutputFormat =
    OutputFormat { noun: "library", mark: Mark::StartsWith(b"\x7fELF") };
/// A file from which loaders learn the path of a library.
pub const REGISTRATION: OutputFormat =
    OutputFormat { noun: "registration", mark: Mark::LineWith("refcl") };

#[cfg(not(bundles_driver))]
mod bundled {
    pub fn bytes() -> &'static [u8] {
        &[]
    }
}

/// The one that `REFCL_DRIVER` names; or the one beside this executable, or in `../lib/refcl`; or
/// else the command's own copy. A development build has no copy, and takes the one that Cargo built
/// with it.
pub fn library() -> Result<PathBuf> {
    let beside = std::env::current_exe()?.with_file_name(FILE_NAME);
    let packaged = beside.with_file_name("../lib/refcl").join(FILE_NAME);
    let built = beside.with_file_name("deps").join(FILE_NAME);
    let path = match crate::flags::variable("REFCL_DRIVER") {
        Some(path) => behind_folder(path.as_ref()),
        None if bundled::bytes().is_empty() && built.exists() => built,
        None if beside.exists() || bundled::bytes().is_empty() => beside,
        // What `refcl install` left there may be of another version.
        None if fs::read(&packaged).is_ok_and(|it| it == bundled::bytes()) => packaged,
        None => cached(FILE_NAME, bundled::bytes())?,
    };
    path.canonicalize().with_context(|| {
        let advice = "build it with `cargo build --release`, or name it in REFCL_DRIVER";
        format!("cannot find the driver library {} ({advice})", path.display())
    })
}

/// The library that a [`vendors_folder`] leads to. Any other path is itself.
fn behind_folder(path: &Path) -> PathBuf {
    fs::read_to_string(path.join(REGISTRATION_NAME))
        .map_or_else(|_| path.into(), |line| line.trim_end().into())
}

pub fn registration_of(library: &Path) -> Vec<u8> {
    [library.as_os_str().as_encoded_bytes(), b"\n"].concat()
}

/// A lasting folder that registers the [`library`] alone. ocl-icd also takes a library's path in
/// `OCL_ICD_VENDORS`, but the Khronos loader only a folder, and older ones only with a final `/`.
pub fn vendors_folder() -> Result<PathBuf> {
    let mut file = cached(REGISTRATION_NAME, &registration_of(&library()?))?;
    file.pop();
    Ok(file.join(""))
}

/// A file in the user's cache, which is written once for each content.
fn cached(name: &str, contents: &[u8]) -> Result<PathBuf> {
    let cache = dirs::cache_dir().context("there is no cache folder: set XDG_CACHE_HOME")?;
    let path = cache.join("refcl").join(format!("{:016x}", xxh3_64(contents))).join(name);
    if !path.metadata().is_ok_and(|it| it.len() == contents.len() as u64) {
        write_whole(&path, contents)?;
    }
    Ok(path)
}

/// Makes a file that all may read appear at once, without disturbing programs that use an old one.
pub fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        file.as_file().set_permissions(fs::Permissions::from_mode(0o644))?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// The result must be kept for as long as the program runs.
pub fn select(library: &Path, program: &mut Command) -> Result<TempDir> {
    let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
    refcl_client::select_driver(&behind_folder(library), folder.path(), program)?;
    Ok(folder)
}
