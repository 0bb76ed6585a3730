//! `--device`: what a profile changes in a kernel's results, and the limits that it enforces.

use crate::{Folder, assert_has};

fn launch(device: &str, body: &str, local: usize) -> refcl_tests::Finished {
    let source = format!("kernel void k(global uint *out, float one) {{ {body} }}");
    let rest = format!("global = {local}\nlocal = {local}\n[arguments]\nout.count = 1\none = 1");
    let folder = Folder::with_launch(&source, &rest);
    folder.write(
        "mine.toml",
        "version = 1\nsub_group_size = 4\n[float]\nrounding = 'toward_positive'",
    );
    folder.refcl(&format!("launch k.toml --device {device}"))
}

#[test]
fn a_profile_decides_widths_and_arithmetic() {
    let third = "as_uint(one / 3)";
    let tiny = "as_uint(one * 0x1p-140f)";
    let residue = "as_uint((one + 0x1p-20f) * (one - 0x1p-20f) - one)";
    for (device, expression, expected) in [
        ("wide64", "get_max_sub_group_size()", 64_u32),
        ("mine.toml", "get_max_sub_group_size()", 4),
        ("default", third, 0x3eaa_aaab),
        ("embedded", third, 0x3eaa_aaaa),
        ("mine.toml", "as_uint(one + 0x1p-60f)", 0x3f80_0001),
        ("default", tiny, 512),
        ("embedded", tiny, 0),
        ("default", residue, 0),
        ("wide32", residue, 0xab80_0000),
        ("embedded", "__OPENCL_VERSION__ + __EMBEDDED_PROFILE__", 121),
    ] {
        let ran = launch(device, &format!("*out = {expression};"), 128).expect_code(0);
        assert_eq!(ran.stdout, format!("out = [{expected}]\n"), "{expression} on {device}");
    }
}

#[test]
fn limits_are_enforced() {
    let large = "local uint tile[8192]; tile[(int)one] = 1; *out = tile[1];";
    for (device, body, local, cause) in [
        ("minimum", "*out = 1;", 2, "from 1 to 1 work-items"),
        ("embedded", large, 1, "bytes of local memory; the limit is 16384"),
        ("embedded", "double d = one; *out = d;", 1, "double"),
    ] {
        launch("default", body, local).expect_code(0);
        assert_has(&launch(device, body, local).expect_code(2).stderr, cause);
    }
}

#[test]
fn limits_on_arguments_are_enforced() {
    let record = "struct { int words[80]; } a";
    let words = format!("a = {{ type = 'int', values = {:?} }}", [0; 80]);
    for (parameters, arguments, cause) in [
        ("constant int *a", "a.count = 5000", "20000 bytes in a constant buffer"),
        (record, &words, "320 bytes of arguments"),
    ] {
        let source = format!("kernel void k({parameters}) {{}}");
        let folder = Folder::with_launch(&source, &format!("global = 1\n[arguments]\n{arguments}"));
        folder.refcl("launch k.toml").expect_code(0);
        assert_has(&folder.refcl("launch k.toml --device embedded").expect_code(2).stderr, cause);
    }
}

#[test]
fn the_limit_on_a_global_variable_is_enforced() {
    let folder = Folder::with(&[("k.cl", "global char table[SIZE];")]);
    folder.refcl("build k.cl -- -cl-std=CL3.0 -DSIZE=16777216").expect_code(0);
    let refused = folder.refcl("build k.cl -- -cl-std=CL3.0 -DSIZE=16777217").expect_code(1);
    assert_has(&refused.stderr, "'table' has 16777217 bytes; the limit is 16777216");
}
