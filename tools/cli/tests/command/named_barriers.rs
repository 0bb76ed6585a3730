//! `cl_khr_subgroup_named_barrier`. OpenCL C has no words for it, so the kernels call two functions
//! that are then replaced by the instructions, in SPIR-V's assembly language.

use refcl_tests::spirv::{assemble, compile, disassemble};

use crate::{Folder, assert_has};

const HEADER: &str = "typedef local struct named *named;
named make(int count);
void wait(named barrier, int scope, int semantics);
#define LOCAL(barrier) wait(barrier, 2, 0x108)
#define GLOBAL(barrier) wait(barrier, 2, 0x208)
";

/// Two groups of four sub-groups run `body`, in which `me` is the local id.
fn launch(body: &str, out: &str) -> Folder {
    let source = format!(
        "{HEADER} kernel void k(global int *out) {{
            local int tile[128];
            int me = get_local_id(0), sub_group = me / 32;
            out += 128 * get_group_id(0);
            {body}
        }}"
    );
    let folder = Folder::with(&[("k.cl", &source)]);
    let text = disassemble(&compile(&folder.path("k.cl"), "-O1 -cl-std=CL2.0 -cl-kernel-arg-info"));
    let lines = text.lines().map(|line| match Vec::from_iter(line.split_whitespace())[..] {
        [id, "=", "OpTypePointer", _, "%struct_named"] => format!("{id} = OpTypeNamedBarrier"),
        [id, "=", "OpFunctionCall", ty, "%make", count] => {
            format!("{id} = OpNamedBarrierInitialize {ty} {count}")
        }
        [_, "=", "OpFunctionCall", _, "%wait", barrier, scope, semantics] => {
            format!("OpMemoryNamedBarrier {barrier} {scope} {semantics}")
        }
        ["OpCapability", "Kernel"] => format!("{line}\nOpCapability NamedBarrier"),
        _ => line.into(),
    });
    folder.write("k.spv", assemble(&Vec::from_iter(lines).join("\n"), "1.1"));
    let range = "global = 256\nlocal = 128";
    let arguments = format!("[arguments]\nout = {{ fill = 0, count = 256{out} }}");
    folder.write("k.toml", format!("version = 2\nsource = 'k.spv'\n{range}\n{arguments}"));
    folder
}

#[track_caller]
fn finds(body: &str, kind: &str) {
    assert_has(&launch(body, "").refcl("launch k.toml").expect_code(1).stderr, kind);
}

#[test]
fn pairs_of_sub_groups_trade_values_at_barriers_in_different_places() {
    let body = "named low = make(2), high = make(2), all = make(4);
        int value = me;
        if (sub_group == 0) {
            for (int i = 0; i < 3; i++) { tile[me] = value; LOCAL(low); value += tile[me + 32]; LOCAL(low); }
        } else if (sub_group == 1) {
            for (int i = 0; i < 3; i++) { tile[me] = i; LOCAL(low); LOCAL(low); }
        } else {
            out[me] = me; GLOBAL(high); value = out[me ^ 32];
        }
        GLOBAL(all);
        out[127 - me] = value;";
    let value = |me: usize| [me + 3, me, me ^ 32, me ^ 32][me / 32];
    let expected = Vec::from_iter((0..256).map(|at| value(127 - at % 128)));
    let folder = launch(body, &format!(", expect = {expected:?}"));
    for flags in ["--strict", "--no-check", "--strict --seed 1", "--strict --seed 2"] {
        folder.refcl(&format!("launch k.toml {flags}")).expect_code(0);
    }
    folder.write("p.toml", "version = 2\nwithout = ['cl_khr_subgroup_named_barrier']");
    let log = folder.refcl("build k.spv --device p.toml").expect_code(1).stderr;
    assert_has(&log, "needs cl_khr_subgroup_named_barrier");
}

#[test]
fn a_barrier_orders_only_its_members_its_memory_and_its_phase() {
    let pairs = "named low = make(2), high = make(2); named own = sub_group < 2 ? low : high;";
    let right = format!("{pairs} tile[me] = me; LOCAL(own); out[me] = tile[me ^ 32];");
    launch(&right, "").refcl("launch k.toml --strict").expect_code(0);
    for rest in [
        "tile[me] = me; LOCAL(own); out[me] = tile[me ^ 64];",
        "tile[me] = me; GLOBAL(own); out[me] = tile[me ^ 32];",
        "out[me] = me; LOCAL(own); tile[me] = out[me ^ 32]; LOCAL(own); out[me] = tile[me];",
        "tile[me] = 0; LOCAL(own);
            if (sub_group == 1) tile[me] = me; else out[me] = tile[me ^ 32];
            LOCAL(own);",
    ] {
        finds(&format!("{pairs} {rest}"), "data-race");
    }
}

#[test]
fn misuse_is_found() {
    finds("named three = make(3); if (sub_group < 2) LOCAL(three);", "endless-wait");
    finds("named one = make(1); if (me < 5) LOCAL(one);", "barrier-divergence");
    finds("if (sub_group == 0) LOCAL(make(1));", "barrier-divergence");
    for count in ["0", "5", "1 + sub_group / 2"] {
        finds(&format!("out[me] = 1; make({count});"), "makes a named barrier for a number");
    }
    let helper = "} __attribute__((noinline)) void helper() { make(1); }
        kernel void twice() { helper(); helper();";
    let log = launch(helper, "").refcl("build k.spv").expect_code(1).stderr;
    assert_has(&log, "which only a kernel may do");
    let log = launch(&"make(1);".repeat(33), "").refcl("build k.spv").expect_code(1).stderr;
    assert_has(&log, "may make only 32 named barriers");
}
