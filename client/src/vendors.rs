//! Makes a loader see one driver and no other.

use std::ffi::OsString;
use std::io;
use std::path::Path;

/// Registers `library` in the empty `folder`, and gives the variables that point loaders at it.
/// A folder is the one form that both ocl-icd and the Khronos loader understand.
pub fn select_driver(library: &Path, folder: &Path) -> io::Result<[(&'static str, OsString); 3]> {
    let line = [library.as_os_str().as_encoded_bytes(), b"\n"].concat();
    std::fs::write(folder.join("driver.icd"), line)?;
    // Older Khronos loaders put no separator between the folder and a file's name.
    let folder = folder.join("").into_os_string();
    Ok([
        ("OCL_ICD_VENDORS", folder.clone()),
        ("OPENCL_VENDOR_PATH", folder),
        ("OCL_ICD_FILENAMES", OsString::new()),
    ])
}
