//! Finds refcl's driver library, and makes a program's loader see one driver alone.

#[cfg(bundles_driver)]
mod bundled;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use refcl_checks::{Mark, OutputFormat};
use refcl_system::vendors::STAND_IN;
use refcl_system::{NAMES, REGISTRATION_NAME, registration_of};
use tempfile::TempDir;
use xxhash_rust::xxh3::Xxh3;

pub const FILE_NAME: &str = NAMES.driver;

pub const LIBRARY: OutputFormat =
    OutputFormat { noun: "library", mark: Mark::StartsWith(NAMES.library_start) };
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
        None => cached(&[(FILE_NAME, bundled::bytes())])?.join(FILE_NAME),
    };
    dunce::canonicalize(&path).with_context(|| {
        let advice = "build it with `cargo build --release`, or name it in REFCL_DRIVER";
        format!("cannot find the driver library {} ({advice})", path.display())
    })
}

/// The library that a [`vendors_folder`] leads to. Any other path is itself.
fn behind_folder(path: &Path) -> PathBuf {
    fs::read_to_string(path.join(REGISTRATION_NAME))
        .map_or_else(|_| path.into(), |line| line.trim_end().into())
}

/// A lasting folder that registers the [`library`] alone. ocl-icd also takes a library's path in
/// `OCL_ICD_VENDORS`, but the Khronos loader only a folder, and older ones only with a final `/`.
pub fn vendors_folder() -> Result<PathBuf> {
    let library = library()?;
    let registration = registration_of(&library);
    let stand_in = STAND_IN.map(|name| fs::read(&library).map(|it| (name, it))).transpose()?;
    let mut files = vec![(REGISTRATION_NAME, &registration[..])];
    files.extend(stand_in.as_ref().map(|(name, contents)| (*name, &contents[..])));
    Ok(cached(&files)?.join(""))
}

/// A folder in the user's cache with these files, which is written once for each content.
fn cached(files: &[(&str, &[u8])]) -> Result<PathBuf> {
    let cache = dirs::cache_dir().context("there is no cache folder: set XDG_CACHE_HOME")?;
    let mut hash = Xxh3::new();
    files.iter().for_each(|(_, contents)| hash.update(contents));
    let folder = cache.join("refcl").join(format!("{:016x}", hash.digest()));
    for (name, contents) in files {
        let path = folder.join(name);
        let is_there = || path.metadata().is_ok_and(|it| it.len() == contents.len() as u64);
        // Another process may get there first, and on Windows a library in use cannot be replaced.
        if !is_there()
            && let Err(cause) = refcl_system::write_whole(&path, contents)
            && !is_there()
        {
            return Err(cause).with_context(|| format!("cannot write {}", path.display()));
        }
    }
    Ok(folder)
}

/// The result must be kept for as long as the program runs.
pub fn select(library: &Path, program: &mut Command) -> Result<TempDir> {
    let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
    refcl_client::select_driver(&behind_folder(library), folder.path(), program)?;
    Ok(folder)
}
