//! `refcl build`, and the command's help.

use refcl_tests::client::sys::cl_int;

use crate::{Folder, assert_has};

const SOURCE: &str =
    "int twice(int x) { return x * FACTOR; }\nkernel void k(global int *p) { *p = twice(21); }";

#[test]
fn an_error_has_its_place_and_fails_the_build() {
    let built = Folder::with(&[("a b.cl", SOURCE)]).refcl("build 'a b.cl'").expect_code(1);
    assert!(built.stderr.starts_with("a b.cl:1:31: error: "), "{}", built.stderr);
}

#[test]
fn the_optimised_form_has_folded_the_call() {
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    let ir = |stage| {
        folder.refcl(&format!("build k.cl {stage} -- -D 'FACTOR=(1 + 1)'")).expect_code(0).stdout
    };
    assert_has(&ir("--emit-ir"), "twice");
    let optimised = ir("--emit-ir=optimized");
    assert!(!optimised.contains("call") && optimised.contains(", 42\n"), "{optimised}");
    assert_has(&ir("--emit-ir=bytecode"), "for each batch:");
}

#[test]
fn each_argument_reaches_the_compiler_as_it_is() {
    let source = "#include <n.h>\n_Static_assert(N == 49 && sizeof S == 5, \"\");";
    let folder = Folder::with(&[("k.cl", source), ("o'brien #2/n.h", "")]);
    folder.refcl(r#"build k.cl -- -I "o'brien #2" "-DN='1'" -D 'S="a \\b"'"#).expect_code(0);
}

#[test]
#[allow(unsafe_code)]
fn the_driver_loads_the_binary() {
    type Handle = refcl_tests::client::Handle;
    type Create = unsafe extern "C" fn(
        Handle,
        u32,
        &Handle,
        &usize,
        &*const u8,
        &mut cl_int,
        &mut cl_int,
    ) -> Handle;
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    folder.refcl("build k.cl -o k.bin -- -DFACTOR=2").expect_code(0);
    let (binary, context) = (std::fs::read(folder.path("k.bin")).unwrap(), refcl_tests::context());
    let (device, mut status, mut code) = (context.device(), -1, -1);
    // SAFETY: this is the function's signature, and each list has one entry.
    unsafe {
        let create = device.api().library().get::<Create>("clCreateProgramWithBinary").unwrap();
        create(
            context.handle(),
            1,
            &device.handle(),
            &binary.len(),
            &binary.as_ptr(),
            &mut status,
            &mut code,
        );
    }
    assert_eq!((status, code), (0, 0));
}

#[test]
fn help_has_examples_and_shells_get_completions() {
    let folder = Folder::with(&[]);
    for command in ["run", "launch", "build", "compare"] {
        assert_has(
            &folder.refcl(&format!("{command} --help")).stdout,
            &format!("\n  refcl {command} "),
        );
    }
    assert_has(&folder.refcl("completions bash").expect_code(0).stdout, "--capture");
}

#[test]
fn a_minus_sign_from_a_document_is_named() {
    let folder = Folder::with(&[("k.cl", "kernel void k(global int *o) { *o = 2 \u{2212} 1; }")]);
    assert_has(&folder.refcl("build k.cl").expect_code(1).stderr, "type - in its place");
}
