//! `refcl launch` on Oclgrind's `.sim` files.

use crate::{Folder, assert_has};

const SOURCE: &str =
    "kernel void k(int2 by, global float *in, global float2 *out, global uchar *bits,
                  local int *spare, global int *none) {
    out[0][get_global_id(0)] = in[get_global_id(0)] / by.y;
    bits[get_global_id(0)] += !none;
}";

const SIM: &str =
    "# A comment\nk.cl\nk\n2 1 1\n1 1 1\n\n<size=8> 1\n3 # by\n<size=8 range=1:1:2 ro>
<size=8 noinit dump>\n<size=2 hex dump>\n0a FE\n<size=16>\n<null>";

#[test]
fn buffers_are_dumped_as_oclgrind_does() {
    let ran =
        Folder::with(&[("k.cl", SOURCE), ("k.sim", SIM)]).refcl("launch k.sim").expect_code(0);
    let floats = "\nArgument 'out': 8 bytes\n  out[0] = 0.333333\n  out[1] = 0.666667\n\n";
    let bytes = "\nArgument 'bits': 2 bytes\n  bits[0] = 0x0B\n  bits[1] = 0xFF\n\n";
    assert_eq!(ran.stdout, [floats, bytes].concat());
}

#[test]
fn an_empty_buffer_is_null() {
    let folder =
        Folder::with(&[("k.cl", SOURCE), ("k.sim", &SIM.replace("null", "size=0 fill=0"))]);
    assert_has(&folder.refcl("launch k.sim").expect_code(0).stdout, "bits[0] = 0x0B");
}

#[test]
fn a_mistake_names_its_line_and_cause() {
    for (old, new, message) in [
        ("1 1 1", "1 one 1", "k.sim:5: error: expected three local sizes, but found 'one'"),
        ("1:1:2", "1:1:3", "k.sim:9: error: in: it needs 2 numbers, but has 3"),
        ("noinit", "blank", "k.sim:10: error: 'blank' has no meaning in a header"),
        ("<null>", "<null", "k.sim:14: error: the file ends before the header's '>'"),
        ("<null>", "<null>\n<size=4> 1", "k.sim:15: error: this argument is one too many"),
    ] {
        let folder = Folder::with(&[("k.cl", SOURCE), ("k.sim", &SIM.replace(old, new))]);
        assert_has(&folder.refcl("launch k.sim").expect_code(2).stderr, message);
    }
}
