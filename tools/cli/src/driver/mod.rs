//! Finds refcl's driver library, and makes a program's loader see one driver alone.

#[cfg(bundles_driver)]
mod bundled;

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

pub const FILE_NAME: &str = "librefcl_icd.so";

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
        Some(path) => PathBuf::from(path),
        None if bundled::bytes().is_empty() && built.exists() => built,
        None if beside.exists() || bundled::bytes().is_empty() => beside,
        // What `refcl install` left there may be of another version.
        None if fs::read(&packaged).is_ok_and(|it| it == bundled::bytes()) => packaged,
        None => unpack()?,
    };
    path.canonicalize().with_context(|| {
        let advice = "build it with `cargo build --release`, or name it in REFCL_DRIVER";
        format!("cannot find the driver library {} ({advice})", path.display())
    })
}

/// Writes the command's copy to the user's cache, once for each build.
fn unpack() -> Result<PathBuf> {
    let cache = dirs::cache_dir().context("there is no cache folder: set XDG_CACHE_HOME")?;
    let build = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bundled::bytes()));
    let path = cache.join("refcl").join(build).join(FILE_NAME);
    if !path.exists() {
        write_whole(&path, bundled::bytes())?;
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
    refcl_client::select_driver(library, folder.path(), program)?;
    Ok(folder)
}
