//! Links the library so that it is safe to load beside the OpenCL loader.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // The loader exports the same names as we do, and our calls must not end up there.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-Bsymbolic");
        // Our threads are never joined, so their code must outlive `dlclose`.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "macos") {
        // Else a program that links a copy would look for the library where it was built.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/librefcl_icd.dylib");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
