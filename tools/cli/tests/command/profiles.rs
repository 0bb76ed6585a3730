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
        ("default", "__OPENCL_VERSION__", 310),
        ("opencl30", "__OPENCL_VERSION__", 300),
        ("mine.toml", "__OPENCL_VERSION__", 300),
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

/// Each expression is computed twice: of a parameter by the engine, and of a constant by folding.
#[test]
fn half_and_double_have_arithmetic_of_their_own() {
    let (half_sum, double_third) = ("as_ushort((half)one + 0x1.8p-11h)", "as_ulong(one / 10.0)");
    let (half_tiny, double_tiny) = ("as_ushort((half)one * 0x1p-20h)", "as_ulong(one * 0x1p-1070)");
    let half_residue = "as_ushort(((half)one + 0x1p-8h) * ((half)one - 0x1p-8h) - (half)one)";
    let double_residue = "as_ulong((one + 0x1p-40) * (one - 0x1p-40) - one) >> 32";
    let float_tiny = "as_uint(one * 0x1p-140f)";
    for (keys, expression, expected) in [
        ("", half_sum, 0x3c01_u32),
        ("half.rounding = 'toward_zero'", half_sum, 0x3c00),
        ("float.rounding = 'toward_zero'", half_sum, 0x3c00),
        ("float.rounding = 'toward_zero'\nhalf.rounding = 'nearest_even'", half_sum, 0x3c01),
        ("half.rounding = 'toward_zero'", double_third, 0x9999_999a),
        ("double.rounding = 'toward_zero'", double_third, 0x9999_9999),
        ("half.flush_subnormals = true", half_tiny, 0),
        ("half.flush_subnormals = true", "as_ushort((half)(one * 0x1p-20f))", 16),
        ("half.flush_subnormals = true", double_tiny, 16),
        ("float.flush_subnormals = true", half_tiny, 16),
        ("double.flush_subnormals = true", double_tiny, 0),
        ("double.flush_subnormals = true", float_tiny, 512),
        ("half.contract = true", half_residue, 0x8100),
        ("half.contract = true", double_residue, 0),
        ("contract = true", double_residue, 0xbaf0_0000),
        ("contract = true\ndouble.contract = false", double_residue, 0),
    ] {
        let source = format!(
            "kernel void k(global uint *out, global float *ones) {{
                size_t i = get_global_id(0);
                {{ float one = ones[i]; out[i] = {expression}; }}
                {{ float one = 1; out[i + 2] = {expression}; }}
            }}"
        );
        let rest = "global = 2\nlocal = 2\n[arguments]\nout.count = 4\nones = [1, 1]";
        let folder = Folder::with_launch(&source, rest);
        folder.write("mine.toml", format!("version = 2\n{keys}"));
        let ran = folder.refcl("launch k.toml --device mine.toml").expect_code(0);
        assert_has(&ran.stdout, &format!("out = {:?}", [expected; 4]));
    }
}

const PRELUDE: &str = "\u{feff}// Modèle\r\n#define cl_acme_twice 1\r
#pragma OPENCL FP_CONTRACT OFF\r
constant int acme_factor = 2;\r
int acme_twice(int n) { return acme_factor * n; }\r
int acme_careless(void) {}\r
";

fn folder_with_prelude(source: &str, rest: &str) -> Folder {
    let folder = Folder::with_launch(source, rest);
    folder.write("devices/modèle.cl", PRELUDE);
    folder.write("devices/acme.toml", "version = 2\ncontract = true\nprelude.file = 'modèle.cl'");
    folder
}

#[test]
fn a_prelude_gives_builtins_and_leaves_the_source_as_it_is() {
    let source = "#pragma OPENCL EXTENSION cl_acme_twice : enable
        int other(void);
        kernel void k(global int *out, float one) {
            out[0] = acme_twice(__LINE__) + other();
            out[1] = (one + 0x1p-20f) * (one - 0x1p-20f) - one != 0;
        }";
    let rest = "options = '-Werror -Dn=1'\nglobal = 1\n[[link]]\nsource = 'other.cl'
        [arguments]\nout.count = 2\none = 1";
    let folder = folder_with_prelude(source, rest);
    folder.write("other.cl", "int other(void) { return acme_twice(100); }");
    let flags = "--device devices/acme.toml --capture runs --coverage lcov.info";
    let ran = folder.refcl(&format!("launch k.toml {flags}")).expect_code(0);
    assert_eq!(ran.stdout, "out = [208, 1]\n");
    assert!(!folder.read("lcov.info").contains("acme"));

    let inside_run = "run --device devices/acme.toml -- sh -c '\"$UNDER_TEST\" launch k.toml'";
    assert_eq!(folder.refcl(inside_run).expect_code(0).stdout, ran.stdout);

    std::fs::remove_dir_all(folder.path("devices")).unwrap();
    assert_has(&folder.refcl("launch runs").expect_code(0).stdout, "out is as expected");
    for name in folder.list("runs/data", ".cl") {
        assert!(!folder.read(format!("runs/data/{name}")).contains("acme_factor"));
    }
}

#[test]
fn an_error_names_its_line_in_the_source_or_in_the_prelude() {
    let folder = folder_with_prelude("\nint a = ;", "");
    let build = || folder.refcl("build k.cl --device devices/acme.toml").expect_code(1).stderr;
    assert_has(&build(), "k.cl:2:9: error");
    folder.write("devices/modèle.cl", "\n\n#include \"k.cl\"");
    assert_has(&build(), "<prelude>:3:10: error: a prelude cannot include a file");
}

/// Lanes part and meet again, share local and private memory, and mix types of several sizes.
const IN_LARGE_GROUPS: &str = "kernel void k(global uint *out, global uint *total) {
    local uint steps[4096];
    uint me = get_local_id(0), size = get_local_size(0), n = get_global_id(0) + 1;
    uchar parities[2] = {0, 0};
    for (; n != 1; n = n & 1 ? 3 * n + 1 : n / 2) parities[n & 1]++;
    steps[me] = parities[0] + (uint)(parities[1] * 2.0);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint other = steps[size - 1 - me];
    out[get_global_id(0)] = other + work_group_scan_exclusive_add(other) + get_sub_group_id();
    if (me % 3 == 0) atomic_inc(total);
}";

fn folder_with_large_groups(size: u32) -> Folder {
    let steps = |id: u32| {
        let next = |&n: &u32| Some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
        let numbers = std::iter::successors(Some(id + 1), next).take_while(|&n| n != 1);
        numbers.map(|n| 1 + n % 2).sum::<u32>()
    };
    let group = |first: u32| {
        (0..size).scan(0, move |sum, me| {
            *sum += steps(first + size - 1 - me);
            Some(*sum + me / 32)
        })
    };
    let (out, total) = (Vec::from_iter(group(0).chain(group(size))), 2 * size.div_ceil(3));
    let rest = format!(
        "options = '-cl-std=CL3.0'\ndevice = 'large.toml'\nglobal = {}\nlocal = {size}
        [arguments]\nout.expect = {out:?}\ntotal.expect = [{total}]",
        2 * size
    );
    let folder = Folder::with_launch(IN_LARGE_GROUPS, &rest);
    let profile = "version = 2\nmax_work_group_size = 4096\nmax_work_item_sizes = [4096, 64, 64]";
    folder.write("large.toml", profile);
    folder
}

#[test]
fn a_profile_may_have_work_groups_of_4096() {
    for size in [1025, 2048, 3000, 4096] {
        let folder = folder_with_large_groups(size);
        for flags in [
            "--no-check",
            "--no-check --simd portable",
            "--no-check --seed 1",
            "--check",
            "--check --stats --explain page.html",
        ] {
            let ran = folder.refcl(&format!("launch k.toml {flags}")).expect_code(0);
            assert_eq!(ran.stdout.matches("is as expected").count(), 2, "{size} with {flags}");
        }
        let refused = folder.refcl("launch k.toml --device default").expect_code(2);
        assert_has(&refused.stderr, "from 1 to 1024 work-items");
    }
}

#[test]
fn a_race_is_found_between_work_items_that_are_1024_apart() {
    let folder = folder_with_large_groups(4096);
    let source = "kernel void k(global uint *out, global uint *total) {
        size_t id = get_global_id(0);
        if (id == 2500 || id == 3524) *total = id;
    }";
    folder.write("k.cl", source);
    let report = folder.refcl("launch k.toml").expect_code(1).stderr;
    ["data-race", "2500", "3524"].iter().for_each(|part| assert_has(&report, part));
}
