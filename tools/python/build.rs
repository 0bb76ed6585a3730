//! Links the library so that an interpreter can load it, beside anything else.

fn main() {
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        // CORE-MATH's crate defines a `signgam`, which is not ours to export.
        Ok("linux") => println!("cargo::rustc-link-arg-cdylib=-Wl,--exclude-libs,ALL"),
        // Python's own symbols come from the interpreter.
        Ok("macos") => println!("cargo::rustc-link-arg-cdylib=-Wl,-undefined,dynamic_lookup"),
        _ => {}
    }
    println!("cargo::rerun-if-changed=build.rs");
}
