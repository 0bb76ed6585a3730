//! The course is built into the crate, so a file that is added to it must cause a new build.

fn main() {
    println!("cargo::rerun-if-changed=lessons");
    println!("cargo::rerun-if-changed=exercises");
}
