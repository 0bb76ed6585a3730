//! Finds the files that a class has handed in.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use refcl_ir::printable;
use walkdir::{DirEntry, WalkDir};

use crate::say;

/// Puts the `.cl` files under each folder in its place, in the order of their paths.
pub fn submissions(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        match path.is_dir() {
            true => files.extend(search(path)),
            false => files.push(path.clone()),
        }
    }
    ensure!(!files.is_empty(), "there is no .cl file to grade in {}", paths[0].display());
    Ok(files)
}

/// No student is to be passed over in silence. So it names the other files that are not hidden, and
/// keeps a folder that cannot be listed, which then gets the verdict of an unreadable file.
fn search(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_shown = |it: &DirEntry| !it.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    walk.filter_entry(is_shown).filter_map(|entry| match entry {
        Err(error) => error.path().map(Into::into),
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) if entry.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("cl")) => {
            Some(entry.into_path())
        }
        Ok(entry) => {
            let path = printable(&entry.path().to_string_lossy());
            say(format_args!("refcl: {path} is not a .cl file, and was not graded\n"));
            None
        }
    })
}
