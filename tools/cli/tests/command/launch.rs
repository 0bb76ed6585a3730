//! `refcl launch` on TOML files.

use crate::{Folder, assert_has};

const COPY: &str = "kernel void copy(global const T *from, global T *to) {
    to[get_global_id(0)] = from[get_global_id(0)];
}";

fn copy(ty: &str, count: usize, from: &str) -> Folder {
    let rest = format!(
        "options = '-DT={ty}'\nglobal = {count}\n[arguments]\nfrom = {from}\nto = {{ count = {count} }}"
    );
    Folder::with_launch(COPY, &rest)
}

/// A file as NumPy writes it.
fn npy(dtype: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), data].concat()
}

#[test]
fn the_examples_give_what_they_expect() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
    let launch =
        |arguments| refcl_tests::run(Folder::with(&[]).command(arguments).current_dir(examples));
    assert_has(
        &launch("launch --no-check .").expect_code(0).stdout,
        "y = [1.0, 3.0, 5.0, 7.0, 9.0, 11.0, 13.0, 15.0]\ny is as expected\n",
    );
    launch("launch reduce.toml resample.toml saxpy.toml").expect_code(0);
    assert_has(&launch("launch race.toml").expect_code(1).stderr, "data-race");
}

#[test]
fn each_kind_of_data_fills_a_buffer() {
    for (ty, count, from, printed) in [
        ("ulong", 2, "[18446744073709551615, 0x10]", "[18446744073709551615, 16]"),
        ("float", 3, "[1_000, -inf, 0x3f800000]", "[1000.0, -inf, 1.0]"),
        ("float3", 2, "[[1, 2, 3], [4, 5, 6]]", "[(1.0, 2.0, 3.0), (4.0, 5.0, 6.0)]"),
        ("char2", 2, "{ fill = -3, count = 2 }", "[(-3, -3), (-3, -3)]"),
        ("int", 3, "{ range = [9, 0, -4] }", "[9, 5, 1]"),
        ("double", 2, "{ range = [0.5, 1, 0.25] }", "[0.5, 0.75]"),
        ("uchar", 2, "{ random = [0, 256], seed = 0, count = 2 }", "[175, 244]"),
        ("uint", 1, "{ type = 'uchar', values = [1, 1, 0, 0] }", "[257]"),
    ] {
        assert_eq!(
            copy(ty, count, from).refcl("launch k.toml").expect_code(0).stdout,
            format!("to = {printed}\n")
        );
    }
}

#[test]
fn an_array_must_have_the_kernels_type() {
    let folder = copy("char3", 2, "'in.npy'");
    folder.write("in.npy", npy("|i1", "(2, 3)", &[1, 2, 3, 4, 5, 6]));
    assert_eq!(
        folder.refcl("launch k.toml").expect_code(0).stdout,
        "to = [(1, 2, 3), (4, 5, 6)]\n"
    );
    folder.write("in.npy", npy("<f8", "(1,)", &[0; 8]));
    assert_has(
        &folder.refcl("launch k.toml").expect_code(2).stderr,
        "it holds '<f8', but the kernel takes '|i1'",
    );
    folder.write("in.npy", npy("|i1", "(8,)", &[0; 7]));
    assert_has(
        &folder.refcl("launch k.toml").expect_code(2).stderr,
        "does not agree with its header",
    );
}

#[test]
fn structs_are_their_numbers_in_order() {
    let source = "typedef struct { char tag; float2 at; } Item;
        kernel void k(Item item, global Item *out, global int *none) { item.tag += !none; out[1] = item; }";
    let rest = "global = 1\n[arguments]\nitem = [4, 1.5, 2]\nnone = 'null'\nout = { expect = [0, 0, 0, 5, 1.5, 3] }";
    let ran = Folder::with_launch(source, rest).refcl("launch k.toml").expect_code(1);
    assert_eq!(ran.stdout, "out = [(0, 0.0, 0.0), (5, 1.5, 2.0)]\n");
    assert_has(&ran.stderr, "out[1].at.y is 2.0, not 3.0");
}

#[test]
fn a_tolerance_lets_a_near_result_pass() {
    for (tolerance, code) in
        [("ulps = 1", 1), ("ulps = 2", 0), ("absolute = 1e-6", 0), ("relative = 1e-8", 1)]
    {
        let rest = format!("global = 1\narguments.out = {{ expect = [0x3f800002], {tolerance} }}");
        Folder::with_launch("kernel void k(global float *out) { *out = 1; }", &rest)
            .refcl("launch k.toml")
            .expect_code(code);
    }
}

#[test]
fn a_mistake_names_its_line_and_cause() {
    for (from, message) in [
        ("[1, 2", "k.toml:7: error: "),
        ("{ fil = 1 }", "k.toml:6: error: unknown key 'fil'"),
        ("{ fill = 1 }", "k.toml:6: error: from: it needs a 'count'"),
        ("[1, 2.5]", "k.toml:6: error: from: 2.5 is not a value of type int"),
        ("{ values = [1], count = 2 }", "k.toml:6: error: from: it needs 2 numbers, but has 1"),
        ("{ range = [0, 9, 0] }", "k.toml:6: error: from: the range's step never leads"),
        ("{ count = 9_000_000_000_000_000_000 }", "over the device's limit"),
        ("{ within = 'pool' }", "k.toml:6: error: from: there is no 'pool' under [buffers]"),
        ("'absent.npy'", "k.toml:6: error: from: absent.npy: No such file"),
        ("[1]\nother = 1", "k.toml:7: error: 'other' is not a parameter of copy(from, to)"),
    ] {
        assert_has(&copy("int", 2, from).refcl("launch k.toml").expect_code(2).stderr, message);
    }
    let folder = copy("int", 2, "[1, 2]");
    let text = folder.read("k.toml");
    for (old, new, message) in [
        ("version = 2", "version = 3", "k.toml:1: error: this refcl reads only versions 1 to 2"),
        ("k.cl", "absent.cl", "k.toml:2: error: cannot read absent.cl"),
        ("global = 2", "global = 2\nkernel = 'move'", "k.toml:5: error: there is no kernel 'move'"),
        ("global = 2", "global = 3\nlocal = 2", "k.toml:5: error: the work-group size"),
        ("from = [1, 2]", "", "k.toml:5: error: there is no argument for 'int* from'"),
    ] {
        folder.write("k.toml", text.replace(old, new));
        assert_has(&folder.refcl("launch k.toml").expect_code(2).stderr, message);
    }
}

#[test]
fn paths_start_from_the_file_however_it_was_saved() {
    let launch = "\u{feff}version = 1\r\nsource = 'k.cl'\r\noptions = '-I inc'\r\nglobal = 1\r\narguments.out.count = 1";
    let folder = Folder::with(&[("my work/k.toml", launch), ("my work/inc/n.h", "#define N 6")]);
    folder.write(
        "my work/k.cl",
        b"// caf\xe9\r\n#include <n.h>\r\nkernel void k(global int *out) { *out = N; }\0",
    );
    assert_eq!(folder.refcl("launch 'my work/k.toml'").expect_code(0).stdout, "out = [6]\n");
}

#[test]
fn findings_before_a_bad_file_reach_the_sarif_file() {
    let source = "kernel void k(global int *p) { p[1] = 0; }";
    let folder = Folder::with_launch(source, "global = 1\narguments.p = { count = 1 }");
    folder.write("bad.toml", "version = 1");
    folder.refcl("launch --sarif out.sarif k.toml bad.toml").expect_code(2);
    assert_has(&folder.read("out.sarif"), r#""ruleId": "out-of-bounds""#);

    let filtered = folder.refcl("launch --check-nan --kernel typo k.toml").expect_code(2);
    assert_has(&filtered.stderr, "no kernel that matches 'typo' was launched");
    assert_has(&filtered.stderr, "refcl: only kernels that match 'typo' were checked");
}

#[test]
fn random_bounds_of_mixed_kinds_must_rise() {
    let folder = copy("float", 1, "{ random = [5.0, 3], seed = 1, count = 1 }");
    assert_has(&folder.refcl("launch k.toml").expect_code(2).stderr, "a low bound, then a higher");
}
