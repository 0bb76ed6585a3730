//! How a loader learns of drivers: from a folder of files, each of which names a library.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::registration::libraries_in;
use crate::{REGISTRATION_NAME, Search, registration_of, write_whole};

/// Where a loader looks unless it is sent elsewhere.
pub const SYSTEM_PLACE: &str = "/etc/OpenCL/vendors";
pub const RIGHTS_ADVICE: &str =
    "the system's folders need root: try `sudo \"$(command -v refcl)\"`";
/// A loader can be kept from other drivers, so nothing need take its place.
pub const STAND_IN: Option<&str> = None;

/// The folder that programs are installed under.
pub fn prefix() -> PathBuf {
    "/usr/local".into()
}

/// What [`register`] writes.
pub fn entry(place: &Path) -> PathBuf {
    place.join(REGISTRATION_NAME)
}

pub fn register(place: &Path, library: &Path) -> io::Result<()> {
    write_whole(&entry(place), &registration_of(library))
}

pub fn unregister(place: &Path, _library: &Path) -> io::Result<()> {
    fs::remove_file(entry(place))
}

/// Does what remains, once `OCL_ICD_VENDORS` names a folder, for `program` to see its drivers alone.
pub fn hide_others(_folder: &Path, program: &mut Command) {
    // It must not be left empty: that corrupts the heap of the loader in PyOpenCL's wheel.
    program.env_remove("OCL_ICD_FILENAMES");
}

pub fn search() -> Search {
    let set = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let (variable, place, flaw_for_khronos) =
        match (set("OCL_ICD_VENDORS"), set("OPENCL_VENDOR_PATH")) {
            (Some(place), _) => {
                let flaw = "OCL_ICD_VENDORS does not name a folder, which the Khronos loader needs";
                (Some("OCL_ICD_VENDORS"), place.clone(), (!place.is_dir()).then_some(flaw))
            }
            (None, Some(place)) => {
                let flaw = "OPENCL_VENDOR_PATH is ignored by the Khronos loader";
                (Some("OPENCL_VENDOR_PATH"), place, Some(flaw))
            }
            (None, None) => (None, SYSTEM_PLACE.into(), None),
        };
    let ignored = set("OCL_ICD_FILENAMES").map(|_| "Debian's loader ignores OCL_ICD_FILENAMES.");
    Search { libraries: libraries_in(&place), place, variable, ignored, flaw_for_khronos }
}
