//! SPIR-V from clang: its findings, names and variables, and captures and comparisons of it.

use refcl_tests::spirv::compile;

use crate::{Folder, assert_has};

const LAUNCH: &str = "version = 2\nsource = 'k.spv'\nkernel = 'k'\nglobal = 4\nlocal = 4
[arguments]\nout = { count = 4 }\n";

/// Holds the files, `k.spv` from the first of them, and `k.toml`.
fn compiled(files: &[(&str, &str)], options: &str) -> Folder {
    let folder = Folder::with(files);
    folder.write("k.spv", compile(&folder.path(files[0].0), options));
    folder.write("k.toml", LAUNCH);
    folder
}

const OVERRUN: &str = "kernel void k(global int *out) {\n    out[get_global_id(0) + 1] = 7;\n}\n";

#[test]
fn a_finding_has_the_line_of_the_source_or_else_the_instruction() {
    for level in ["-O0", "-O2"] {
        let folder = compiled(&[("k.cl", OVERRUN)], &format!("-g {level}"));
        let report = folder.refcl("launch k.toml").expect_code(1).stderr;
        assert_has(&report, "k.cl:2:");
        assert_has(&report, "out[4]");
        assert_has(&report, "    out[get_global_id(0) + 1] = 7;\n");
    }
    let folder = compiled(&[("k.cl", OVERRUN)], "-O2 -cl-kernel-arg-info");
    let report = folder.refcl("launch k.toml").expect_code(1).stderr;
    assert_has(&report, "k.spv:");
    assert_has(&report, "    OpStore %");
}

#[test]
fn a_fault_in_a_toolchains_header_is_placed_at_the_users_line() {
    let header = "inline void put(global int *at, int value) { *at = value; }
        template <class F> void for_each(F work) { work((int)get_global_id(0)); }";
    let source = "#include \"include/sycl/library.hpp\"
        kernel void k(global int *out) {
            for_each([=](int id) {
                put(out + id / 2, id);
            });
        }";
    for level in ["-O0", "-O2"] {
        let files = [("k.clcpp", source), ("include/sycl/library.hpp", header)];
        let folder = compiled(&files, &format!("-g {level}"));
        let report = folder.refcl("launch k.toml --check").expect_code(1).stderr;
        assert!(report.lines().next().unwrap().contains("k.clcpp:4:"), "{report}");
        assert_has(&report, "[data-race]");
        assert!(!report.contains("library.hpp"), "{report}");
    }
}

#[test]
fn a_constructor_runs_before_the_first_launch_and_once_in_a_replay() {
    let source = "struct Scale { int by; Scale(int half_of) : by(2 * half_of) {} };
        int seed = 21;
        Scale scale(seed++);
        kernel void k(global int *out) { out[get_global_id(0)] = scale.by + seed; }";
    for level in ["-O0", "-O2"] {
        let folder = compiled(&[("k.clcpp", source)], &format!("-g {level}"));
        let launched = folder.refcl("launch k.toml --check --capture runs").expect_code(0);
        assert_has(&launched.stdout, "64, 64, 64, 64");
        assert_eq!(folder.list("runs", ".toml").len(), 1);
        folder.refcl("launch runs").expect_code(0);
    }
}

const SQUARES: &str = "typedef struct { uint low; float2 v; } Pair;
kernel void k(global float *out) {
    Pair pair = {-1, (float2)(get_global_id(0), 0.5f)};
    if (pair.v.x > 2)
        pair.v.x = 0;
    out[get_global_id(0)] = pair.v.x * pair.v.x;
}
";

#[test]
fn the_debugger_the_page_and_coverage_use_the_debug_information() {
    let folder = compiled(&[("k.cl", SQUARES)], "-g -O0");
    folder.write("script", "break 6\ncontinue\nprint pair.low\nprint pair.v.y\n");
    let shown = folder.refcl("launch -q k.toml --debug-script script").stdout;
    assert_has(&shown, "4294967295");
    assert_has(&shown, "0.5");

    folder.refcl("launch k.toml --explain page.html --coverage lcov.info").expect_code(0);
    assert_has(&folder.read("page.html"), "pair.v.x * pair.v.x");
    assert_has(&folder.read("lcov.info"), "DA:5,1\nDA:6,4\n");
}

#[test]
fn a_capture_keeps_the_module_and_another_driver_gets_it() {
    let folder = compiled(&[("k.cl", SQUARES)], "-g -O2");
    folder.refcl("launch k.toml --capture runs").expect_code(0);
    std::fs::remove_file(folder.path("k.spv")).unwrap();
    assert_eq!(folder.list("runs/data", ".spv").len(), 1);
    assert_has(&folder.refcl("compare runs --with refcl").expect_code(0).stdout, "identical");
}

#[test]
fn a_device_can_be_given_a_module_or_its_binary_in_place_of_the_source() {
    let folder =
        compiled(&[("other.cl", &SQUARES.replace("> 2", "> 1")), ("k.cl", SQUARES)], "-O2");
    folder.write("k.toml", LAUNCH.replace("k.spv", "k.cl"));
    folder.refcl("build k.cl -o same.bin").expect_code(0);
    folder.refcl("compare k.toml --with refcl --program same.bin").expect_code(0);
    let judged = folder.refcl("compare k.toml --with refcl --program k.spv").expect_code(1);
    assert_has(&judged.stdout, "illegal");
}

#[test]
fn recursion_and_a_missing_feature_are_refused_by_name() {
    let source = "int down(int n) { return n ? down(n - 1) + 1 : 0; }
        kernel void k(global int *out) { *out = down(*out); }";
    let log = compiled(&[("k.cl", source)], "-g -O0").refcl("build k.spv").expect_code(1).stderr;
    assert_has(&log, "k.cl:1:30: error: this call in 'down' makes 'down' recursive");

    let folder = compiled(&[("k.cl", "kernel void k(global double *out) { *out += 1; }")], "");
    folder.write("small.toml", "version = 2\nwithout = ['cl_khr_fp64']");
    let log = folder.refcl("build k.spv --device small.toml").expect_code(1).stderr;
    assert_has(&log, "Float64 needs cl_khr_fp64");
}

#[test]
fn a_failing_assert_is_found_whatever_the_toolchain_does_about_it() {
    for body in [";", "{}"] {
        let source = format!(
            "void __assert_fail(constant char *what, uint line){body}
            kernel void k(global int *out) {{
                if (get_global_id(0) == 2) __assert_fail(\"id != 2\", 3);
            }}"
        );
        let folder = compiled(&[("k.cl", &source)], "-g -O0");
        let report = folder.refcl("launch k.toml").expect_code(1).stderr;
        assert_has(&report, "k.cl:3:44: error: work-item 2 (group 0, local 2) fails an assert");
    }
}

#[test]
fn barriers_are_for_all_memory_in_hip_and_in_sycls_reductions() {
    let kernel = |wait| {
        format!(
            "namespace sycl {{ inline namespace _V1 {{ namespace detail {{
                void workGroupBarrier() {{ barrier(CLK_LOCAL_MEM_FENCE); }}
            }} }} }}
            kernel void k(global int *out) {{
                if (get_local_id(0) == 0) out[0] = 1;
                {wait};
                if (get_local_id(0) == 1) out[1] = out[0];
            }}"
        )
    };
    let plain = kernel("barrier(CLK_LOCAL_MEM_FENCE)");
    let hip = format!("{plain} kernel void __chip_reset_non_symbols() {{}}");
    for (source, code) in [(plain, 1), (hip, 0), (kernel("sycl::detail::workGroupBarrier()"), 0)] {
        let folder = compiled(&[("k.clcpp", &source)], "-g -O0");
        folder.refcl("launch k.toml --check").expect_code(code);
    }
}

#[test]
fn the_unused_bits_of_bit_fields_need_not_be_set() {
    let source = "#pragma OPENCL EXTENSION __cl_clang_bitfields : enable
        typedef struct { uint a : 3, b : 9; } Flags;
        kernel void k(global int *out) {
            Flags flags;
            flags.a = 1;
            flags.b = 2;
            ((global Flags *)out)[get_global_id(0)] = flags;
        }";
    compiled(&[("k.cl", source)], "-g -O0").refcl("launch k.toml --check").expect_code(0);
}
