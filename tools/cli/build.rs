//! Tells a release build where Cargo leaves the driver library, so that the command can carry it.

use std::env;
use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(bundles_driver)");
    if env::var("PROFILE").is_ok_and(|it| it == "release") {
        let (file, section) = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
            Ok("windows") => ("refcl_icd.dll", r#".rdata, "dr""#),
            Ok("macos") => ("librefcl_icd.dylib", "__TEXT, __const"),
            _ => ("librefcl_icd.so", r#".rodata.refcl_driver, "a""#),
        };
        // `refcl-icd` is a dependency, so its library is there before the command is compiled.
        let out = env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
        let profile =
            Path::new(&out).ancestors().nth(3).expect("OUT_DIR is in the profile's folder");
        // It goes into a template of assembly, where a brace would start an operand.
        let library = format!("{:?}", profile.join("deps").join(file));
        let library = library.replace('{', "{{").replace('}', "}}");
        println!("cargo::rustc-env=REFCL_BUILT_DRIVER={library}");
        println!("cargo::rustc-env=REFCL_CONSTANT_SECTION={section}");
        println!("cargo::rustc-cfg=bundles_driver");
    }
}
