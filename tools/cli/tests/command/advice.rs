//! The advice of `--stats` and of the page names the true cause.

use serde_json::Value;

use crate::{Folder, assert_has};

/// The body starts on line 3. `x` and `y` are the global ids.
fn advice_on(body: &str, sizes: &str, code: i32) -> Vec<Value> {
    let source = format!(
        "kernel void k(global const int *in, global int *out) {{\n\
         int x = get_global_id(0), y = get_global_id(1);\n{body}\n}}"
    );
    let arguments = "in = { fill = 1, count = 8192 }\nout = { fill = 0, count = 8192 }";
    let folder = Folder::with_launch(&source, &format!("{sizes}\n[arguments]\n{arguments}"));
    folder.refcl("launch -q k.toml --stats-json stats.json").expect_code(code);
    let stats: Value = folder.read("stats.json").parse().unwrap();
    stats["advice"].as_array().unwrap().clone()
}

const LINE: &str = "global = 128\nlocal = 64";
const SQUARE: &str = "global = [32, 32]\nlocal = [16, 16]";
const LONG_WORK: &str = "for (int k = 0; k < 30; k++) y = y * 7 + x;";

#[track_caller]
fn blamed_line(body: &str) -> Value {
    let advice = advice_on(&format!("{body}\nout[x] = y;"), LINE, 0);
    let blame = advice.iter().find(|it| it["title"] == "Lanes diverge at a branch");
    blame.unwrap_or_else(|| panic!("no branch is blamed in {advice:?}"))["line"].clone()
}

#[test]
fn the_blamed_branch_is_the_one_that_keeps_lanes_waiting() {
    let cheap = "if (x == 3)\ny = 2;";
    assert_eq!(blamed_line(&format!("if (x % 4) {{\n{cheap}\n}} else\n{LONG_WORK}")), 3);
    assert_eq!(blamed_line(&format!("if (x % 4 == 0) {{\n{cheap}\n{LONG_WORK}\n}}")), 3);
    assert_eq!(blamed_line(&format!("if (x % 32) {{\nif (x % 4 == 0)\n{LONG_WORK}\n}}")), 4);
    assert_eq!(blamed_line(&format!("if (x % 4) return;\n{cheap}\n{LONG_WORK}")), 3);
    assert_eq!(blamed_line(&format!("{cheap}\nfor (int n = x % 32; n > 0; n--)\ny += n * x;")), 5);
}

#[test]
fn a_branch_is_blamed_for_the_function_that_it_calls() {
    let source =
        "int work(int x) {\nif (x == 0)\nx++;\nfor (int k = 0; k < 30; k++) x ^= k;\nreturn x; }
        kernel void k(global int *out) {
            if (get_global_id(0) % 4 == 0)
                out[get_global_id(0) / 4] = work(get_global_id(0));
        }";
    let folder = Folder::with_launch(source, "global = 64\narguments.out = { count = 16 }");
    let run = folder.refcl("launch -q k.toml --stats").expect_code(0);
    assert_has(&run.stderr, "k.cl:7: Lanes diverge at a branch");
}

#[test]
fn lanes_with_no_work_item_are_not_blamed_on_a_branch() {
    let body = format!("if (x == 3)\ny = 2;\n{LONG_WORK}\nout[x] = y;");
    let advice = advice_on(&body, "global = 64\nlocal = 8", 0);
    assert_eq!(advice[0]["title"], "Work-groups leave lanes empty");
}

#[test]
fn wasted_cache_lines_get_their_true_cause() {
    let title = |body, sizes| advice_on(body, sizes, 0)[0]["title"].to_string();
    assert_has(&title("out[x + 1] = 1;", LINE), "straddle");
    assert_has(&title("out[200 - x] = 1;", LINE), "straddle");
    assert_has(&title("out[y * 64 + x + 24] = 1;", SQUARE), "straddle");
    assert_has(&title("out[x * 64 + y] = 1;", SQUARE), "not coalesced");
    assert_has(&title("out[x / 8 * 64 + x % 8] = 1;", LINE), "not coalesced");
    assert_has(&title("if (x % 2) ((global int4 *)out)[x] = 1;", LINE), "leave gaps");
}

#[test]
fn two_accesses_of_one_line_to_one_array_are_told_once() {
    assert_eq!(advice_on("out[x] = in[3 * x] + in[3 * x + 1];", LINE, 0).len(), 1);
}

#[test]
fn a_tile_of_short_rows_is_told_once_and_does_not_straddle() {
    for read in ["in[y * 64 + x]", "in[y * 64]"] {
        let advice = advice_on(&format!("out[y * 64 + x] = {read};"), SQUARE, 0);
        assert_eq!(advice.len(), 1, "{advice:?}");
        assert_has(&advice[0]["problem"].to_string(), "spans 2 rows of 16 work-items");
    }
    let wide = "global = [32, 32]\nlocal = [32, 8]";
    assert!(advice_on("out[y * 64 + x] = in[y * 64 + x];", wide, 0).is_empty());
}

#[test]
fn the_endless_loop_is_named_and_not_one_inside_it() {
    let loops = "for (int t = 0; t <= x; )\nfor (int k = 0; k < 3; k++)\nsum += in[k];";
    let advice =
        advice_on(&format!("long sum = 0;\n{loops}\nout[x] = sum >> 40;"), "global = 2", 1);
    assert_eq!(advice[0]["line"], 4);
}

#[test]
fn only_a_loop_that_polls_gets_the_hint_for_a_wait() {
    let remedy = |body| {
        let advice = advice_on(body, "global = 2\nlocal = 2", 1);
        assert_eq!(advice.len(), 1, "the counts of a broken launch are no ground for advice");
        advice[0]["remedy"].to_string()
    };
    for forgotten_step in [
        "for (int k = 0; k < 8; ) y |= in[k];\nout[x] = y;",
        "long sum = 0;\nfor (int k = 0; k < 8; ) sum += in[k];\nout[x] = sum >> 40;",
        "while (in[x] != 0) y |= 1;\nout[x] = y;",
        "while (atomic_or(out, 0) != 0) {}\nfor (int k = 0; k < in[0]; ) y |= 1;\nout[x + 1] = y;",
    ] {
        assert_has(&remedy(forgotten_step), "a step such as i++ may be missing");
    }
    assert_has(&remedy("while (atomic_or(out, 0) == 0) {}"), "some work-item makes the change");
}
