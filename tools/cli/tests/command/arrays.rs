//! Structured arrays in launch files. NumPy 2.4 wrote the files in `arrays/`, some of them with the
//! types of PyOpenCL 2026.1.

use refcl_tests::Finished;

use crate::{Folder, assert_has};

const ITEM: &str = "struct { char tag; float a, b; }";

/// Prints a buffer of `ty` that the array fills.
fn load(ty: &str, array: &str, more_keys: &str) -> Finished {
    let source = format!("typedef {ty} T; kernel void k(global T *p) {{}}");
    let rest = format!("global = 1\narguments.p = {{ file = 'p.npy'{more_keys} }}");
    let folder = Folder::with_launch(&source, &rest);
    let path = format!("{}/tests/command/arrays/{array}.npy", env!("CARGO_MANIFEST_DIR"));
    folder.write("p.npy", std::fs::read(path).unwrap());
    folder.refcl("launch k.toml")
}

#[test]
fn records_that_are_laid_out_alike_load() {
    for (ty, array, printed) in [
        ("float4", "pyopencl_float4", "(1.0, 2.0, 3.0, 4.0)"),
        ("float3", "pyopencl_float3", "(1.0, 2.0, 3.0), (4.0, 5.0, 6.0)"),
        ("uchar16", "pyopencl_uchar16", "(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)"),
        (
            "struct { char tag; float3 at; double mass; short ids[2]; }",
            "pyopencl_struct",
            "(1, 2.0, 3.0, 4.0, 5.0, 6, 7)",
        ),
        (ITEM, "aligned", "(1, 2.0, 3.0)"),
        (ITEM, "unnamed", "(1, 2.0, 3.0)"),
        (ITEM, "named_padding", "(1, 2.0, 3.0)"),
        ("struct { char tag; float both[2]; }", "aligned", "(1, 2.0, 3.0)"),
        ("struct __attribute__((packed)) { char tag; float a, b; }", "packed", "(1, 2.0, 3.0)"),
        (
            "struct { char name[4]; struct { short low, high; } ends[2]; float z[2]; }",
            "nested",
            "(97, 98, 0, 0, 1, 2, 3, 4, 5.0, 6.0)",
        ),
        ("struct { float a; float2 b; }", "rows", "(1.0, 2.0, 3.0)"),
    ] {
        assert_eq!(load(ty, array, "").expect_code(0).stdout, format!("p = [{printed}]\n"));
    }
}

#[test]
fn records_that_differ_are_refused_with_the_cause() {
    for (ty, array, cause) in [
        (ITEM, "swapped", "at byte 4 it has 'b' of type '<f4', but the kernel has 'a' of type"),
        (ITEM, "retyped", "it has 'a' of type '<i4', but the kernel has 'a' of type '<f4'"),
        (ITEM, "big_endian", "'a' of type '>f4', which is big-endian"),
        (ITEM, "shifted", "at byte 4 it has no field"),
        (ITEM, "packed", "its records have 9 bytes, but the kernel's have 12"),
        ("int4", "pyopencl_float4", "the kernel has 'x' of type '<i4'"),
        (
            "struct { float y, x, z, w; }",
            "pyopencl_float4",
            "'s0' of type '<f4', but the kernel has 'y'",
        ),
        ("struct { char tag, more; float a, b; }", "aligned", "at byte 1 it has no field"),
        (
            "struct { char name[4]; struct { short high, low; } ends[2]; float z[2]; }",
            "nested",
            "it has 'ends.low' of type '<i2', but the kernel has 'ends[0].high'",
        ),
    ] {
        assert_has(&load(ty, array, "").expect_code(2).stderr, cause);
    }
}

#[test]
fn records_can_be_passed_as_bytes() {
    let printed = load(ITEM, "big_endian", ", type = 'uchar'").expect_code(0).stdout;
    assert_eq!(printed, "p = [1, 0, 0, 0, 64, 0, 0, 0, 64, 64, 0, 0]\n");
}
