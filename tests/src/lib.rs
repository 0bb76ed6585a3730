//! What end-to-end tests share: reaching the freshly built driver through the system's loader,
//! and running programs. `tests/README.md` says how to add a test.

pub mod kernel_file;
mod process;
pub mod spirv;

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

pub use process::{Finished, run, run_on_driver};
pub use refcl_client as client;

use client::{Api, Context, Device};

/// The driver library that Cargo built for this test, which it leaves beside the test's executable.
pub fn driver() -> PathBuf {
    let test = std::env::current_exe().expect("a test knows its own path");
    let library = test.with_file_name(refcl_system::NAMES.driver);
    assert!(library.exists(), "{} was not built", library.display());
    library
}

/// refcl's device, in this process and with the settings of its environment. A test that needs
/// other settings needs a process of its own: see [`run_on_driver`].
pub fn device() -> Device {
    static DEVICE: OnceLock<Device> = OnceLock::new();
    *DEVICE.get_or_init(|| {
        let (folder, mut this_process) = (tempfile::tempdir().unwrap(), Command::new(""));
        client::select_driver(&driver(), folder.path(), &mut this_process).unwrap();
        for (name, value) in this_process.get_envs() {
            #[allow(unsafe_code)]
            // SAFETY: Rust's own accesses to the environment take a lock, and the only C code
            // that reads it is the loader, which is opened after this.
            unsafe {
                match value {
                    Some(value) => std::env::set_var(name, value),
                    None => std::env::remove_var(name),
                }
            };
        }
        selected_device()
    })
}

pub fn context() -> Context {
    device().context().unwrap()
}

/// The device that the environment selects, which must be refcl's. Loaders skip a driver that they
/// cannot use without a word, and a test must never pass on another one.
pub fn selected_device() -> Device {
    let devices = Api::loader().unwrap_or_else(|error| panic!("{error}")).devices();
    let platforms: Vec<_> = devices.iter().map(|device| device.platform_name().unwrap()).collect();
    assert_eq!(platforms, ["refcl"], "the loader must offer refcl's device alone");
    devices[0]
}
