//! Tells a release build where Cargo leaves the driver library, so that the command can carry it.

use std::env;
use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(bundles_driver)");
    let is = |name, value| env::var(name).is_ok_and(|it| it == value);
    if is("PROFILE", "release") && is("CARGO_CFG_TARGET_OS", "linux") {
        // `refcl-icd` is a dependency, so its library is there before the command is compiled.
        let out = env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
        let library = Path::new(&out).join("../../../deps/librefcl_icd.so");
        println!("cargo::rustc-env=REFCL_BUILT_DRIVER={library:?}");
        println!("cargo::rustc-cfg=bundles_driver");
    }
}
