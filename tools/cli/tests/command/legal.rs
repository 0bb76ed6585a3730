//! The verdicts of `refcl compare`. The device is refcl's own driver, with `DEVICE` defined.

use refcl_tests::Finished;
use serde_json::Value;

use crate::{Folder, assert_has};

/// `OFF(x, n)` is `n` ULPs off on the device, and `EITHER(a, b)` is `b` there.
const MACROS: &str = "#ifdef DEVICE
#define EITHER(a, b) (b)
#else
#define EITHER(a, b) (a)
#endif
#define OFF(x, n) EITHER(x, as_float(as_int(x) + (n)))
";
const SIZES: &str = "global = 512\nlocal = 64\n";
const BUFFERS: &str =
    "arguments.in = { random = [-4, 4], seed = 1, count = 512 }\narguments.out.count = 512";

/// The body starts on line 8.
pub fn with_keys(out: &str, body: &str, keys: &str) -> Folder {
    let source = format!(
        "{MACROS}kernel void k(global const float *in, global {out} *out) {{ int i = get_global_id(0); float x = in[i], y = in[i ^ 1];\n{body}\n}}\n"
    );
    Folder::with_launch(&source, &format!("{keys}\n{SIZES}{BUFFERS}"))
}

pub fn kernel(body: &str) -> Folder {
    with_keys("float", body, "")
}

fn compare_on(folder: &Folder, flags: &str, variables: &[(&str, &str)]) -> Finished {
    let mut command = folder.command(&format!("compare k.toml --with refcl {flags}"));
    refcl_tests::run(command.env("REFCL_BUILD_OPTIONS", "-DDEVICE").envs(variables.iter().copied()))
}

pub fn compare(folder: &Folder, flags: &str) -> Finished {
    compare_on(folder, flags, &[])
}

#[track_caller]
fn verdict(folder: &Folder, expected: &str) -> String {
    let code = match expected {
        "legal" => 0,
        "illegal" => 1,
        _ => 2,
    };
    let text = compare(folder, "").expect_code(code).stdout;
    assert_has(&text, &format!("k.toml: {expected}\n"));
    text
}

#[test]
fn an_error_within_the_bound_is_legal_however_it_grows() {
    let gelu = |ulps| {
        kernel(&format!(
            "float t = OFF(tanh(2 * x), i % 8 == 5 ? {ulps} : 0);\nout[i] = x * (1 + t);"
        ))
    };
    assert_has(&verdict(&gelu(-5), "legal"), "tanh within 5 ULP (k.cl:8)");
    let text = verdict(&gelu(-12), "illegal");
    assert_has(&text, "pattern: all come from lane 5 of every 8 work-items");
    assert_has(&text, "first: out[5] is ");
}

#[test]
fn a_multiplier_that_truncates_is_illegal() {
    let text =
        verdict(&kernel("out[i] = EITHER(x * y, convert_float_rtz((double)x * y));"), "illegal");
    assert_has(&text, "1 ULP outside");
}

#[test]
fn contraction_is_legal_unless_the_pragma_forbids_it() {
    let body = "float p = x * y;\nout[i] = EITHER(p - x, fma(x, y, -x));";
    assert_has(&verdict(&kernel(body), "legal"), "contraction (k.cl:8)");
    let forbidden = format!("{{\n#pragma OPENCL FP_CONTRACT OFF\n{body}}}");
    verdict(&kernel(&forbidden), "illegal");
    verdict(&with_keys("float", &forbidden, "options = '-cl-mad-enable'"), "legal");
    verdict(&kernel("out[i] = EITHER(mad(x, y, x), x * y + x);"), "legal");
    verdict(&kernel("out[i] = EITHER(fma(x, y, x), x * y + x);"), "illegal");
}

#[test]
fn min_and_max_may_give_either_of_two_zeros() {
    verdict(&kernel("out[i] = EITHER(max(x * 0, 0.0f), 0.0f);"), "legal");
    verdict(&kernel("out[i] = EITHER(min(x * 0, -0.0f), -0.0f);"), "legal");
    verdict(&kernel("out[i] = max(x, EITHER(0.0f, -0.0f));"), "illegal");
}

#[test]
fn a_function_of_constants_keeps_its_leeway() {
    verdict(&kernel("float c = 3;\nout[i] = x * OFF(exp(c), 3);"), "legal");
}

#[test]
fn ranges_pass_through_every_kind_of_memory() {
    let body = |ulps| {
        format!(
            "typedef struct {{ float a[4]; }} Four;
            local Four shared[64]; Four own;
            for (int j = 0; j < 4; j++) own.a[(i + j) & 3] = OFF(exp(x), {ulps});
            shared[i % 64] = own; barrier(CLK_LOCAL_MEM_FENCE);
            ((global uint *)out)[i] = ((local uint *)shared)[(i ^ 9) % 64 * 4 + i % 4];
            out[i] *= 2;"
        )
    };
    verdict(&kernel(&body(3)), "legal");
    verdict(&kernel(&body(5)), "illegal");
}

#[test]
fn flushing_is_legal_only_where_it_is_permitted() {
    let body = "out[i] = EITHER(x * 0x1p-130f, 0.0f);";
    verdict(&kernel(body), "illegal");
    let folder = kernel("out[i] = x * 0x1p-100f * 0x1p-30f;");
    folder.write("flushing.toml", "version = 1\nfloat.flush_subnormals = true");
    let ran = compare_on(&folder, "", &[("REFCL_DEVICE", "flushing.toml")]).expect_code(0);
    assert_has(&ran.stdout, "allowed by: flushing");
}

#[test]
fn bounds_follow_the_profile_and_the_options() {
    let (divide, sine) = ("out[i] = OFF(x / y, 2);", "out[i] = sin(x / 2) + EITHER(0, 1e-4f);");
    verdict(&kernel(divide), "legal");
    verdict(
        &with_keys("float", divide, "options = '-cl-fp32-correctly-rounded-divide-sqrt'"),
        "illegal",
    );
    verdict(&kernel(sine), "illegal");
    verdict(&with_keys("float", sine, "options = '-cl-fast-relaxed-math'"), "legal");
    let far_off = |options| with_keys("float", "out[i] = exp(x) * EITHER(1, 1.01f);", options);
    verdict(&far_off("options = '-cl-fast-relaxed-math -cl-std=CL3.0'"), "illegal");
    verdict(&far_off("options = '-cl-fast-relaxed-math'"), "not decided");
    verdict(&kernel("out[i] = OFF(half_exp(x), 8000);"), "legal");
    verdict(&kernel("out[i] = OFF(half_exp(x), 9000);"), "illegal");

    let native = with_keys("float", "out[i] = OFF(native_exp(x), 40);", "");
    assert_has(&verdict(&native, "not decided"), "bounds a function's error (k.cl:8)");
    for (ulps, code) in [(50, 0), (30, 1)] {
        native.write("mine.toml", format!("version = 1\nnative.exp = {ulps}"));
        compare(&native, "--device mine.toml").expect_code(code);
    }
}

#[test]
fn geometric_functions_have_bounds_of_their_own() {
    let length = |ulps| kernel(&format!("out[i] = OFF(length((float4)(x, y, 1, 2)), {ulps});"));
    verdict(&length(4), "legal");
    verdict(&length(7), "illegal");
    verdict(
        &kernel("out[i] = EITHER(dot((float2)(x, y), (float2)(y, 3)), y * 3 + x * y);"),
        "legal",
    );
    verdict(&kernel("out[i] = EITHER(mix(x, y, 0.3f), x * 0.7f + y * 0.3f);"), "legal");
}

#[test]
fn a_branch_that_could_go_either_way_is_followed_both_ways() {
    // On refcl the quotient is exactly 2, and on the device just under.
    let body = |stored| format!("float q = OFF((x + x) / x, -1);\nif (q < 2) out[i] = {stored};");
    verdict(&kernel(&body("y")), "legal");
    verdict(&kernel(&body("EITHER(y, y + 1)")), "not decided");
    // What the branch does not decide is still judged.
    let beside =
        "if (i == 0 && OFF((x + x) / x, -1) < 2) out[0] = 1;\nif (i > 0) out[i] = OFF(x + y, 1);";
    assert_has(&verdict(&kernel(beside), "illegal"), "511 illegal, 1 legal");
}

#[test]
fn a_conversion_may_land_on_either_side() {
    let body = |more| {
        format!("out[i] = clamp((int)OFF((x + x) / x * 50, -1), 0, 255) * 2 + EITHER(0, {more});")
    };
    verdict(&with_keys("int", &body(0), ""), "legal");
    verdict(&with_keys("int", &body(-2), ""), "illegal");
    let looked_up = kernel("out[i] = in[(int)OFF((x + x) / x, -1)];");
    assert_has(&verdict(&looked_up, "not decided"), "an address could legally differ");
}

#[test]
fn a_value_that_the_device_chooses_is_legal() {
    let text = verdict(&with_keys("int", "out[i] = EITHER((int)(x * 1e30f), 7);", ""), "legal");
    assert_has(&text, "values that the device chooses");
    verdict(
        &with_keys("uint", "out[i] = as_uint(sqrt(-fabs(x))) / 2 | EITHER(0, 5);", ""),
        "not decided",
    );
    verdict(&with_keys("uint", "out[i] = EITHER(as_uint(sqrt(-fabs(x))), ~0u);", ""), "legal");
}

#[test]
fn a_sum_may_be_made_in_any_order() {
    let sum = |term| {
        kernel(&format!(
            "uint seen = 0, old;
            do {{ old = seen; seen = atomic_cmpxchg((volatile global uint *)out, old, as_uint(as_float(old) + {term})); }} while (seen != old);"
        ))
    };
    let reordered = compare_on(&sum("x"), "", &[("REFCL_SEED", "3")]).expect_code(0).stdout;
    assert_has(&reordered, "legal\n    allowed by: the order of atomics");
    verdict(&sum("EITHER(x, i == 9 ? 0 : x)"), "illegal");

    let reduce = |other| {
        with_keys(
            "float",
            &format!("out[i] = work_group_reduce_add(EITHER(x, {other}));"),
            "options = '-cl-std=CL3.0'",
        )
    };
    assert_has(&verdict(&reduce("in[i ^ 63]"), "legal"), "the order of a reduction");
    verdict(&reduce("i == 9 ? 0 : x"), "illegal");
}

#[test]
fn a_float_atomic_makes_a_sum_in_any_order() {
    let update = |function, term| {
        let body = format!("atomic_fetch_{function}((global atomic_float *)out, {term});");
        with_keys("float", &body, "options = '-cl-std=CL3.0'")
    };
    let reordered = compare_on(&update("add", "x"), "", &[("REFCL_SEED", "3")]);
    assert_has(&reordered.expect_code(0).stdout, "legal\n    allowed by: the order of atomics");
    verdict(&update("sub", "EITHER(x, i == 9 ? 0 : x)"), "illegal");
    verdict(&update("max", "EITHER(x, x / 2)"), "illegal");
}

#[test]
fn a_reduction_is_judged_over_the_sub_groups_that_the_kernel_requires() {
    let reduce = |other| {
        let source = format!(
            "{MACROS}__attribute__((intel_reqd_sub_group_size(8)))
            kernel void k(global const float *in, global float *out) {{
                int i = get_global_id(0);
                out[i] = sub_group_reduce_add(EITHER(in[i], in[i ^ {other}]));
            }}"
        );
        Folder::with_launch(&source, &format!("options = '-cl-std=CL3.0'\n{SIZES}{BUFFERS}"))
    };
    verdict(&reduce(7), "legal");
    verdict(&reduce(8), "illegal");
}

#[test]
fn atomics_may_hand_out_places_in_any_order() {
    let folder = with_keys("int", "if (i > 0) out[1 + atomic_inc(out)] = i;", "");
    assert_has(
        &compare_on(&folder, "", &[("REFCL_SEED", "3")]).expect_code(0).stdout,
        "in another order",
    );
    verdict(&with_keys("int", "atomic_add(out + i % 4, EITHER(1, i != 9));", ""), "illegal");
}

#[test]
fn a_kernel_with_a_fault_convicts_no_device() {
    let text = verdict(&kernel("out[i / 2] = OFF(x, 1);"), "not decided");
    assert_has(&text, "but the kernel has a race or undefined behaviour");
    let ran = compare(&kernel("out[i] = EITHER(1 / (i % 2), 7);"), "").expect_code(2);
    assert!(!ran.stderr.contains("division-by-zero"), "{}", ran.stderr);
    let folder = kernel("out[i] = get_local_id(0) + EITHER(0, 1);");
    folder.write("k.toml", folder.read("k.toml").replace("local = 64", ""));
    assert_has(&verdict(&folder, "not decided"), "give it 'local'");
}

#[test]
fn where_a_range_has_grown_too_wide_only_the_usual_contraction_is_known() {
    let body = "float a = fabs(x) / 4;\nfor (int j = 0; j < 24; j++) a = EITHER(a * a - 1.9f, fma(a, a, -1.9f));\nout[i] = a;";
    verdict(&kernel(body), "legal");
    let other = kernel(&body.replace("fabs(x) / 4", "OFF(fabs(x) / 5, 1)"));
    assert_has(&verdict(&other, "not decided"), "too wide");
}

#[test]
fn inputs_must_come_back_unchanged() {
    let body = "out[i] = 1;\n#ifdef DEVICE\nif (i == 3) ((global float *)in)[3] = 0;\n#endif";
    assert_has(&verdict(&kernel(body), "illegal"), "on refcl, no work-item writes it");
}

#[test]
fn images_have_the_precision_that_the_specification_gives() {
    let images = |filter: &str, value: &str| {
        let source = format!(
            "{MACROS}kernel void k(read_only image2d_t in, write_only image2d_t out) {{
                const sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_{filter};
                int2 at = (int2)(get_global_id(0), get_global_id(1));
                float2 p = convert_float2(at) + 0.3f;
                write_imagef(out, at, {value});
            }}"
        );
        let image = "extent = [16, 16], channels = 'rgba', channel_type = 'unorm_int8'";
        let rest = format!(
            "global = [16, 16]\narguments.in = {{ {image}, random = [0, 256], seed = 1 }}\narguments.out = {{ {image} }}"
        );
        Folder::with_launch(&source, &rest)
    };
    let scaled = |more| {
        images("NEAREST", &format!("read_imagef(in, sampler, p) * 0.7f + EITHER(0, {more} / 255)"))
    };
    verdict(&scaled("0.09f"), "legal");
    verdict(&scaled("0.3f"), "illegal");
    compare(&scaled("0.3f"), "--ulps 1").expect_code(0);
    compare(&scaled("2.0f"), "--absolute 0.005").expect_code(1);

    let moved = |by| images("LINEAR", &format!("read_imagef(in, sampler, p + EITHER(0, {by}))"));
    verdict(&moved("0.003f"), "legal");
    let far = moved("0.1f");
    assert_has(&verdict(&far, "not decided"), "bounds a sampler's error");
    far.write("mine.toml", "version = 1\nimages.filter_bits = 8");
    compare(&far, "--device mine.toml").expect_code(1);
}

#[test]
fn the_page_and_the_json_have_the_ranges() {
    let folder = kernel("out[i] = OFF(x + y, i / 64 == 2 ? 3 : 0); // </pre><script>");
    let report: Value =
        compare(&folder, "--json --page p.html").expect_code(1).stdout.parse().unwrap();
    let judgement = &report["launches"][0]["buffers"][1]["judgement"];
    assert_eq!((&judgement["illegal"], &judgement["worst"]["excess"]), (&64.into(), &3.into()));
    assert_eq!(judgement["first"]["allowed"]["low"], judgement["first"]["expected"]);
    assert_eq!(judgement["patterns"][0], "all come from work-group [2, 0, 0]");
    let page = folder.read("p.html");
    assert_eq!(
        (page.matches("<circle class=\"wrong\"").count(), page.contains("<script")),
        (64, false)
    );
    assert_has(&compare(&folder, "--page k.cl").expect_code(2).stderr, "left alone");
}

#[test]
fn the_chart_spans_the_whole_buffer() {
    let folder = kernel("out[i] = OFF(x + y, 3);");
    compare(&folder, "--page p.html").expect_code(1);
    assert_has(&folder.read("p.html"), "<title>out[508] is ");
}

#[test]
fn a_profile_that_disagrees_with_the_device_earns_a_warning() {
    let ran = compare_on(&kernel("out[i] = x;"), "", &[("REFCL_DEVICE", "wide64")]).expect_code(0);
    assert_has(&ran.stderr, "warning: the device has sub-groups of 64, and the profile of 32");
}
