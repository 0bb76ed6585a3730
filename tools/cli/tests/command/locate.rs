//! `refcl compare --locate`.

use crate::legal::{compare, kernel, with_keys};
use crate::{Folder, assert_has};

fn located(folder: &Folder) -> String {
    compare(folder, "--locate").expect_code(1).stdout
}

#[test]
fn a_dropped_product_is_found_on_its_line_with_its_operands() {
    let text = located(&kernel(
        "float sum = 0;
        for (int j = 0; j < 8; j++)
            sum += EITHER(1, j != 5) * in[j] * x;
        out[i] = sum / 3;",
    ));
    assert_has(&text, "located: k.cl:10, in work-item [0, 0, 0], on visit 6\n");
    for part in ["result: sum is ", "operand: sum is ", "operand: in[j] is ", "operand: x is "] {
        assert_has(&text, part);
    }
}

#[test]
fn a_fault_is_traced_to_another_work_item() {
    let text = located(&kernel(
        "local float tile[64];
        tile[i % 64] = OFF(x * x, i == 70 ? 99 : 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[63 - i % 64];",
    ));
    assert_has(&text, "first: out[121] is ");
    assert_has(&text, "located: k.cl:9, in work-item [70, 0, 0]\n");
}

#[test]
fn probes_reach_headers_macros_and_vectors() {
    let folder = with_keys("float", "out[i] = helper((float4)(x, y, 1, 2)).z;", "");
    let header = "typedef struct { int n; } Box;\r\nenum { ONE = 1 };\r\n#define SCALE(v) \\\r\n v *= EITHER(3.0f, 3.5f)\r\n\
        int two(void) { Box a = { .n = 2 }, b; b = a; int *p = &b.n, q = ONE; return *p * q; }\r\n\
        float4 helper(float4 v) { // é = 1\r\nv += two();\r\nSCALE(v);\r\nreturn v;\r\n}\r\n";
    folder.write("h.h", format!("\u{feff}{header}"));
    folder
        .write("k.cl", folder.read("k.cl").replace("kernel void", "#include \"h.h\"\nkernel void"));
    let text = located(&folder);
    assert_has(&text, "h.h:4, in a macro that line 8 uses");
    assert_has(&text, "result: v.x is ");
}

#[test]
fn a_line_that_only_one_compiler_has_is_named() {
    let text = located(&kernel(
        "float t = x + y;\n#ifdef DEVICE\nif (i == 3) t = 0;\n#endif\nout[i] = t;",
    ));
    assert_has(&text, "located: k.cl:10, in work-item [3, 0, 0]");
    let text = located(&kernel("float t = x;\n#ifndef DEVICE\nt += y;\n#endif\nout[i] = t;"));
    assert_has(&text, "located: k.cl:10, in work-item [0, 0, 0]");
    assert_has(&text, "the device never runs this line");
}

#[test]
fn a_value_with_no_range_is_not_blamed() {
    for innocent in [
        "OFF(native_exp(x), 40)",
        "atomic_inc((global int *)out + 511) + EITHER(0, 1)",
        "in[(int)OFF((x + x) / x, -1)]",
    ] {
        let body = format!(
            "float t = {innocent};\nif (i < 8) out[i] = OFF(x + y, 9);\nif (i == 8) out[i] = t;"
        );
        assert_has(&located(&kernel(&body)), "located: k.cl:9, in work-item [0, 0, 0]");
    }
}

#[test]
fn it_says_when_probing_hides_the_fault_or_cannot_see_it() {
    let shy =
        kernel("#if defined(DEVICE) && !defined(refcl_note_float)\nx++;\n#endif\nout[i] = x;");
    assert_has(&located(&shy), "the fault vanishes under probing");
    let in_a_store = kernel("if (i < 256) vstore2((float2)(OFF(x, 1)), i, out);");
    assert_has(
        &located(&in_a_store),
        "work-group [0, 0, 0] assigns no value outside its range, so the fault is in a store",
    );
}
