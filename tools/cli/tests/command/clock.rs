//! `cl_khr_kernel_clock`. `tests/kernels/opencl3/kernel_clock.cl` has what one work-item sees.

use crate::spirv_instructions::{gives, module};
use crate::{Folder, assert_has};

const TIMED: &str = "kernel void k(global ulong *out) {
    for (volatile int i = 0; i < get_group_id(0) % 7 * 50; i++) {}
    out[get_global_id(0)] = clock_read_device();
}";

fn timed() -> Folder {
    Folder::with_launch(TIMED, "global = 8192\nlocal = 64\n[arguments]\nout = { count = 8192 }")
}

#[test]
fn a_capture_gets_the_same_times_on_any_number_of_threads() {
    let folder = timed();
    folder.refcl("launch k.toml --no-check --threads 1 --capture taken").expect_code(0);
    for flags in ["--threads 2 --no-check", "--threads 5 --no-check", "--threads 3 --check"] {
        folder.refcl(&format!("launch taken/000001-k.toml {flags}")).expect_code(0);
    }
}

#[test]
fn a_profile_can_drop_one_scope() {
    let folder = timed();
    folder.write("p.toml", "version = 2\nwithout = ['__opencl_c_kernel_clock_scope_device']");
    let log = folder.refcl("build k.cl --device p.toml").expect_code(1).stderr;
    assert_has(&log, "clock_read_device");
}

#[test]
fn spirv_reads_it_whole_or_in_halves_and_only_in_three_scopes() {
    let declarations = "OpCapability ShaderClockKHR
        %long = OpTypeInt 64 0\n%pair = OpTypeVector %int 2\n%invocation = OpConstant %int 4";
    let code = "%first = OpReadClockKHR %long %i1\n%second = OpReadClockKHR %pair %i3
        %a = OpUConvert %int %first\n%b = OpCompositeExtract %int %second 0
        %c = OpCompositeExtract %int %second 1";
    gives(&module("", declarations, code, &["a", "b", "c"]), "", &[1, 2, 0]);
    let misuse = module("", declarations, "%a = OpReadClockKHR %long %invocation", &[]);
    assert_has(&misuse.refcl("build k.spv").expect_code(1).stderr, "a clock's scope must be");
}

#[test]
fn another_devices_times_are_neither_legal_nor_illegal() {
    let source = "kernel void k(global ulong *out) {
        #ifdef DEVICE
        clock_read_device();
        #endif
        *out = clock_read_device();
    }";
    let folder = Folder::with_launch(source, "global = 1\n[arguments]\nout = { count = 1 }");
    assert_has(&crate::legal::compare(&folder, "").expect_code(2).stdout, "not decided");
}
