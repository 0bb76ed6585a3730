//! Lists the files under `tests/kernels` with their contents, for a host that has no files.

use std::path::{self, PathBuf};

const FOLDER: &str = "../kernels";

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let mut rows = String::new();
    for entry in walkdir::WalkDir::new(FOLDER).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() {
            let name =
                path.to_string_lossy()[FOLDER.len() + 1..].replace(path::MAIN_SEPARATOR, "/");
            rows += &format!("({name:?}, include_bytes!({:?})),\n", path::absolute(path)?);
        }
    }
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    std::fs::write(folder.join("files.rs"), format!("&[{rows}]"))
}
