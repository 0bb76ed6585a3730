//! `--stats` and `--stats-json`. Each expected count is worked out from the model: sub-groups of 32
//! lanes, lines of 128 bytes, and 32 banks.

use serde_json::{Value, json};

use crate::{Folder, assert_has};

/// 256 work-items make 8 sub-groups. The body starts on line 3.
fn folder(body: &str) -> Folder {
    let source = format!(
        "kernel void k(global const float *in, global float *out) {{\n\
         int i = get_global_id(0), id = get_local_id(0);\n{body}\n}}"
    );
    let arguments = "in = { fill = 1, count = 8192 }\nout = { count = 8192 }";
    Folder::with_launch(&source, &format!("global = 256\nlocal = 64\n[arguments]\n{arguments}"))
}

fn stats_with(flags: &str, body: &str) -> Value {
    let folder = folder(body);
    folder
        .refcl(&format!("launch -q --no-check k.toml --stats-json stats.json {flags}"))
        .expect_code(0);
    serde_json::from_str(&folder.read("stats.json")).unwrap()
}

fn stats(body: &str) -> Value {
    stats_with("", body)
}

/// The requests, their cost and its ideal.
fn traffic(stats: &Value, kind: &str, memory: &str) -> Value {
    let mut accesses = stats["accesses"].as_array().unwrap().iter();
    let access = accesses.find(|it| it["kind"] == kind && it["memory"] == memory).unwrap();
    json!([access["requests"], access["cost"]["actual"], access["cost"]["ideal"]])
}

/// The runs, steps, active lanes and splits.
fn activity(stats: &Value, line: u32) -> Value {
    let line = stats["lines"].as_array().unwrap().iter().find(|it| it["line"] == line).unwrap();
    json!([line["runs"], line["steps"], line["active_lanes"], line["splits"]])
}

#[test]
fn global_patterns_cost_their_lines() {
    let reads = |index: &str| traffic(&stats(&format!("out[i] = in[{index}];")), "read", "in");
    assert_eq!(reads("i"), json!([8, 8, 8]));
    assert_eq!(reads("i ^ 31"), json!([8, 8, 8]));
    assert_eq!(reads("i + 1"), json!([8, 16, 8]));
    assert_eq!(reads("i * 2"), json!([8, 16, 8]));
    assert_eq!(reads("i * 32"), json!([8, 256, 8]));
    assert_eq!(reads("7"), json!([8, 8, 8]));
    let vectors = stats("out[i] = ((global const float4 *)in)[i].x + vload4(i, in).y;");
    assert_eq!(vectors["totals"]["transactions"]["actual"], 32 + 32 + 8);
}

#[test]
fn a_request_that_almost_repeats_the_last_has_its_own_cost() {
    let reads = |index: &str| traffic(&stats(&format!("out[i] = in[{index}];")), "read", "in");
    assert_eq!(reads("i + i / 32 % 2"), json!([8, 12, 8]));
    assert_eq!(reads("i + (id == 63)"), json!([8, 12, 8]));
}

#[test]
fn an_addition_is_lost_only_if_its_smaller_term_leaves_no_trace() {
    for (ty, large) in [("float", "0x1p24f"), ("double", "0x1p53"), ("half", "(half)2048")] {
        // Of the running lanes, a quarter each add 0, 1, 2 and 3 to a number whose ULP is 2.
        let totals = &stats(&format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
             if (id < 40) out[i] = -{large} - ({ty})(id % 4);"
        ))["totals"];
        assert_eq!([&totals["additions"], &totals["lost_additions"]], [120, 40], "{ty}");
    }
}

#[test]
fn padding_a_transposed_tile_ends_its_conflicts() {
    let transpose = |width: u32| {
        stats(&format!(
            "local float tile[32][{width}];
             tile[id / 32][id % 32] = in[i];
             barrier(CLK_LOCAL_MEM_FENCE);
             out[i] = tile[id % 32][id / 32];"
        ))
    };
    let (plain, padded) = (transpose(32), transpose(33));
    assert_eq!(traffic(&plain, "write", "tile"), json!([8, 8, 8]));
    assert_eq!(traffic(&plain, "read", "tile"), json!([8, 256, 8]));
    assert_eq!(traffic(&padded, "read", "tile"), json!([8, 8, 8]));
}

#[test]
fn a_local_broadcast_takes_one_pass() {
    let stats = stats("local float tile[64];\nout[i] = tile[3];");
    assert_eq!(traffic(&stats, "read", "tile"), json!([8, 8, 8]));
}

#[test]
fn atomics_on_one_address_take_turns() {
    let stats = stats("atomic_inc((global int *)out + i % 4);");
    assert_eq!(traffic(&stats, "atomic", "out"), json!([8, 64, 8]));
}

#[test]
fn half_the_lanes_in_a_branch_leave_half_idle() {
    let branch =
        |condition: &str| stats(&format!("if ({condition})\nout[i] = 1;\nelse\nout[i] = 2;"));
    let alternating = branch("i % 2");
    assert_eq!(activity(&alternating, 3), json!([256, 8, 256, 8]));
    assert_eq!(activity(&alternating, 4), json!([128, 8, 128, 0]));
    assert_eq!(activity(&alternating, 6), json!([128, 8, 128, 0]));
    let by_sub_group = branch("id < 32");
    assert_eq!(activity(&by_sub_group, 3), json!([256, 8, 256, 0]));
    assert_eq!(activity(&by_sub_group, 4), json!([128, 4, 128, 0]));
}

#[test]
fn loops_and_jumps_count_their_own_runs() {
    let stats = stats(
        "for (int k = 0; k < 4; k++) {
            if (k > 0) {
                if (k == 2)
                    break;
            }
            out[i] += 1;
        }",
    );
    let runs = [3, 4, 5, 6, 8].map(|line| activity(&stats, line)[0].clone());
    assert_eq!(runs, [3 * 256, 3 * 256, 2 * 256, 256, 2 * 256]);
}

#[test]
fn the_profile_sets_the_model() {
    let stats = stats_with("--device wide64", "out[i] = in[i];");
    let lines = 256 * 4 / stats["model"]["line_bytes"].as_u64().unwrap();
    assert_eq!(traffic(&stats, "read", "in"), json!([4, lines, lines]));
}

#[test]
fn counts_do_not_depend_on_the_engine() {
    let body = "for (int k = 0; k < i % 5; k++)\nout[i] += in[i * i % 8192];";
    let anonymous = |flags| {
        let stats = stats_with(flags, body);
        json!([stats["totals"], stats["accesses"][0]["worst"]])
    };
    assert_eq!(anonymous("--threads 3 --batch 1"), anonymous("--threads 1 --batch 1024"));
}

#[test]
fn the_table_has_the_counts_and_the_advice() {
    let run = folder("if (i % 2)\nout[i] = in[i * 32];").refcl("launch -q --stats k.toml k.toml");
    assert_has(&run.stderr, "the same counts again");
    insta::assert_snapshot!(run.expect_code(0).stderr);
}

#[test]
fn a_seed_changes_no_count_of_atomics() {
    for flags in ["", "--seed 1"] {
        let stats = stats_with(flags, "atomic_inc((global int *)out);");
        assert_eq!(traffic(&stats, "atomic", "out"), json!([8, 256, 8]), "{flags}");
    }
}

#[test]
fn a_seed_gives_one_order_whatever_watches_the_launch() {
    let source =
        "int ticket(local int *next) { int held[2] = { atomic_inc(next) }; return held[0]; }
    kernel void k(global int *out) {
        local int next;
        int id = get_local_id(0), i = get_global_id(0);
        if (id == 0) next = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        int mine = id % 3 ? ticket(&next) : -1;
        for (int k = 0; k < id % 4; k++) mine += k * ticket(&next);
        mine += work_group_reduce_max(mine);
        printf(\"%d %d %d\\n\", i, mine, atomic_inc(out));
    }";
    let folder = Folder::with_launch(
        source,
        "options = '-cl-std=CL2.0'\nglobal = 192\nlocal = 96\narguments.out = [0]",
    );
    let printed = |flags: String| {
        let ran = folder.refcl(&format!("launch k.toml --threads 1 {flags}"));
        ran.expect_code(0).stdout
    };
    for seed in 1..4 {
        let plain = printed(format!("--seed {seed} --no-check"));
        assert_ne!(plain, printed("--no-check".into()));
        for tool in ["", "--stats", "--explain page.html", "--coverage lines.info"] {
            assert_eq!(printed(format!("--seed {seed} {tool}")), plain, "{tool}");
        }
    }
}
