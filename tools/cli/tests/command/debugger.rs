//! Scripted runs of the debugger.

use insta::assert_snapshot;

use crate::{Folder, assert_has};

const SOURCE: &str = "\
typedef struct { int x; float2 v; } Point;
constant int offsets[3] = {5, 6, 7};

int twice(int n) {
    int sum = n + n;
    return sum;
}

kernel void k(global int *out) {
    local Point tile[4];
    int id = get_local_id(0);
    Point point = {10 * id, (float2)(id, 0.5f)};
    tile[id] = point;
    barrier(CLK_LOCAL_MEM_FENCE);
    int total = offsets[0];
    for (int k = 0; k < id; k++)
        total += twice(k);
    if (id % 2)
        total = -total;
    out[get_global_id(0)] = total
        + tile[3 - id].x;
}
";

fn folder(source: &str) -> Folder {
    Folder::with_launch(source, "global = 8\nlocal = 4\n[arguments]\nout = { count = 8 }")
}

/// The script has `;` between its commands.
fn debug(source: &str, script: &str) -> String {
    let folder = folder(source);
    folder.write("script", script.replace(';', "\r\n"));
    folder.refcl("launch -q k.toml --debug-script script").stdout
}

#[test]
fn steps_into_over_and_out_of_calls() {
    let script = "item 2; next 4; next; next; step; backtrace; info locals; up; print k; down; \
                  finish; next; next; next; list; next; next; next; next; next";
    assert_snapshot!(debug(SOURCE, script));
}

#[test]
fn breaks_by_line_function_condition_and_work_item() {
    let script = "break 17 if k == 1 && id == 3; tbreak twice; break k.cl:19 item 5; break 14; \
                  break 99; delete 4; run; c; c; lanes total; info items; c; info breakpoints; c";
    assert_snapshot!(debug(SOURCE, script));
}

#[test]
fn prints_c_expressions() {
    let script = "break 15 item 1; c; p tile[id + 1].x; p tile[id].v.yx; p point; p tile; \
                  p (tile + 2)->v.s0 * 1.5f; p &tile[2] - tile; p &tile[1].v; p out; p *out@3; \
                  p offsets[id] << 2 | 1; p -1 < 1u; p (char)200; p/x ~id; p 7 / 2.0; p !id; \
                  p sizeof(point); p get_global_size(0); p id > 0 || 1 / 0; p id ? 3 : 2; \
                  lanes tile[id].x >= 20; item 3; p point.x; item 6; next; p id; \
                  p sizeof(long) + (unsigned char)-1; p get_global_linear_id(); \
                  p get_sub_group_size() * 10 + get_num_sub_groups()";
    assert_snapshot!(debug(SOURCE, script));
}

#[test]
fn names_components_and_numbers_as_the_other_tools_do() {
    let source = "\
kernel void k(global int *out) {
    struct { bool flag; union { float3 v; int8 w; }; } s = {true, {(float3)(1, 2, NAN)}};
    float *y = (float *)&s.v + 1;
    int *last = (int *)&s.w + 7;
    out[0] = 0;
}
";
    let script = "next 3; p y; p last; p s.v; p s.v.s1 == s.v.y; p s.v.hi; p s.v.w; p s.flag; \
                  p (float)s.flag; p *(y - 1) > -s.v.g; p 1.0 / 0";
    let text = debug(source, script);
    let answers = text.lines().skip(5).filter(|line| !line.starts_with("(refcl)"));
    let expected = [
        "y = &s.v.y",
        "last = &s.w.s7",
        "s.v = (1.0, 2.0, nan)",
        "s.v.s1 == s.v.y = 1",
        "s.v.hi = nan",
        "error: the vector has no component 'w'",
        "s.flag = true",
        "(float)s.flag = 1.0",
        "*(y - 1) > -s.v.g = 1",
        "1.0 / 0 = inf",
    ];
    assert_eq!(Vec::from_iter(answers), expected, "{text}");
}

#[test]
fn mistakes_get_an_answer() {
    let script = "jump; p; p total; p tile[4].x; p tile[0].y; p 1 / 0; p id = 1; p (id; p f(1); \
                  p *id; p 1.5 % 2; watch 3; item 8; up; finish; delete 3; list 99; break 3 4; \
                  break 13 if nothing; c; quit";
    assert_snapshot!(debug(SOURCE, script));
    assert_has(&debug(SOURCE, &format!("p {}", "(".repeat(100_000))), "at most 256 tokens");
}

#[test]
fn watches_private_local_and_global_memory() {
    let script =
        "watch tile[2].x; watch out[5]; c; tbreak 16 item 3; c; watch total; c; c; c; c; c";
    assert_snapshot!(debug(SOURCE, script));
}

#[test]
fn stops_at_each_finding() {
    let source = "\
kernel void k(global int *out) {
    local int tile[4];
    int id = get_local_id(0), unset;
    for (int k = 0; k < 4; k++)
        if (id == 2) out[3 * k] = 1;
    tile[id] = id;
    int other = tile[3 - id];
    if (id == 1 && unset)
        other++;
}
";
    assert_snapshot!(debug(source, "c; p k; c; p 3 - id; c; p id; c; p get_group_id(0); c"));
}

#[test]
fn reads_standard_input_and_lasts_across_launches() {
    let folder = folder(SOURCE);
    let commands = "printf 'break 20 item 7\\nnext\\n\\nc\\nc\\np total\\n'";
    folder
        .write("host.sh", format!("{commands} | \"$UNDER_TEST\" launch -q --debug k.toml k.toml"));
    assert_snapshot!(folder.refcl("run -- sh host.sh").expect_code(0).stdout);
}
