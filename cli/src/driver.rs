//! Finds refcl's driver library, and makes a program's loader see one driver alone.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

/// The one that `REFCL_DRIVER` names, or else the one beside this executable.
pub fn library() -> Result<PathBuf> {
    let path = match std::env::var_os("REFCL_DRIVER") {
        Some(path) => PathBuf::from(path),
        None => std::env::current_exe()?.with_file_name("librefcl_icd.so"),
    };
    path.canonicalize().with_context(|| {
        let advice = "build it with `cargo build --release`, or name it in REFCL_DRIVER";
        format!("cannot find the driver library {} ({advice})", path.display())
    })
}

/// The result must be kept for as long as the program runs.
pub fn select(library: &Path, program: &mut Command) -> Result<TempDir> {
    let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
    refcl_client::select_driver(library, folder.path(), program)?;
    Ok(folder)
}
