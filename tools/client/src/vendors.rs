//! Makes a loader see one driver and no other.

use std::io;
use std::path::Path;
use std::process::Command;

const SYCL_ALLOWLIST: &str = "SYCL_DEVICE_ALLOWLIST";

/// Registers `library` in the empty `folder`, and points the loader of `program` at it. A folder is
/// the one form that both ocl-icd and the Khronos loader understand.
pub fn select_driver(library: &Path, folder: &Path, program: &mut Command) -> io::Result<()> {
    std::fs::write(folder.join("driver.icd"), refcl_system::registration_of(library))?;
    point_loader_at(folder, program);
    Ok(())
}

/// Sets the variables that make the loader of `program` see the drivers of `folder` alone.
pub fn point_loader_at(folder: &Path, program: &mut Command) {
    // Older Khronos loaders put no separator between the folder and a file's name.
    let folder = folder.join("");
    program.env("OCL_ICD_VENDORS", &folder).env("OPENCL_VENDOR_PATH", &folder);
    refcl_system::vendors::hide_others(&folder, program);
    // DPC++ hides the platforms of vendors other than Intel, unless a list allows them.
    if std::env::var_os(SYCL_ALLOWLIST).is_none() {
        program.env(SYCL_ALLOWLIST, "BackendName:opencl");
    }
}
