//! Makes a test of every file under `kernels`, named after its path.

use std::path::{MAIN_SEPARATOR, PathBuf};

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=kernels");
    let mut tests = String::new();
    for entry in walkdir::WalkDir::new("kernels").sort_by_file_name() {
        let path = entry?.into_path().to_string_lossy().replace(MAIN_SEPARATOR, "/");
        if let Some(stem) = path.strip_prefix("kernels/").and_then(|it| it.strip_suffix(".cl")) {
            let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_lowercase();
            tests += &format!("#[test] fn {name}() {{ check({path:?}); }}\n");
        }
    }
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    std::fs::write(folder.join("kernel_files.rs"), tests)
}
