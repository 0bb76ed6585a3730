//! What the page holds of a launch's results, and of where they came from.

use serde_json::{Value, json};

use crate::page::records;
use crate::{Folder, assert_has};

/// The record of results that `k.toml` leaves.
struct Shown(Value);

impl Shown {
    fn of(source: &str, launch: &str) -> Self {
        Self::with_flags(source, launch, "")
    }

    fn with_flags(source: &str, launch: &str, flags: &str) -> Self {
        let folder = Folder::with_launch(source, launch);
        let run = folder.refcl(&format!("launch -q k.toml --explain page.html {flags}"));
        let page = folder.read("page.html");
        assert!(page.len() < 5 << 20, "{} bytes", page.len());
        Self(records(&page, "results").pop().unwrap_or_else(|| panic!("{}", run.stderr)))
    }

    fn buffer(&self, name: &str) -> &Value {
        list(&self.0["detail"]["buffers"]).iter().find(|it| it["name"] == name).unwrap()
    }

    /// One of the lists that the part with this number has, at that number.
    fn held(&self, name: &str, index: u64, key: &str) -> &Value {
        let start = |part: &Value| part["start"].as_u64().unwrap();
        let part = list(&self.buffer(name)["parts"]).iter().rfind(|it| start(it) <= index).unwrap();
        &part[key][(index - start(part)) as usize]
    }

    /// The origin of a number on one line, with inputs as `name[start..=end]` or `name[start..=end/step]`.
    fn story(&self, name: &str, index: u64) -> String {
        let (origin, detail) = (self.held(name, index, "origins"), &self.0["detail"]);
        let entry = |table: &str, index: &Value| &detail[table][index.as_u64().unwrap() as usize];
        let line = |index: &Value| entry("lines", index)["line"].clone();
        if origin["by"].is_null() {
            return "nothing wrote it".into();
        }
        let mut words = vec![format!("{} at {}", origin["by"][0], line(&origin["by"][1]))];
        words.extend((origin["writes"] != 1).then(|| format!("{} writes", origin["writes"])));
        for (key, prefix) in [("inputs", ""), ("steering", "by ")] {
            for inputs in list(&origin[key]) {
                let run = |run: &Value| match [0, 1, 2].map(|it| run[it].as_u64().unwrap()) {
                    [start, _, 1] => start.to_string(),
                    [start, 1, length] => format!("{start}..={}", start + length - 1),
                    [start, step, length] => {
                        format!("{start}..={}/{step}", start + (length - 1) * step)
                    }
                };
                let runs = Vec::from_iter(list(&inputs[2]).iter().map(run)).join(" ");
                let name = entry("buffers", &inputs[0])["name"].as_str().unwrap();
                words.push(format!("{prefix}{name}[{runs}]"));
            }
        }
        let mut notes = Vec::from_iter(list(&origin["notes"]).iter().map(|index| {
            let note = entry("notes", index);
            let texts =
                ["kind", "name"].into_iter().filter_map(|it| Some(note[it].as_str()?.into()));
            Vec::from_iter(texts.chain(note.get("line").map(|it| format!("at {}", line(it)))))
                .join(" ")
        }));
        notes.sort();
        words.extend(notes);
        words.extend(origin.get("is_cut_short").map(|_| "cut short".into()));
        words.join(", ")
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// One work-group of 8 runs `body`, which starts on line 3.
fn of_body(body: &str) -> Shown {
    let source = format!(
        "kernel void k(global const int *a, global const int *b, global int *out, int n) {{
            int i = get_global_id(0);
            {body}
        }}"
    );
    let launch = "options = '-cl-std=CL3.0'\nglobal = 8\nlocal = 8\n[arguments]
        a = { range = [0, 32] }\nb = [3, 1, 3, 0, 0, 2, 3, 1]\nout = { count = 8 }\nn = 3";
    Shown::of(&source, launch)
}

#[test]
fn data_is_followed_through_local_memory_and_barriers() {
    let source = "kernel void k(global const int *in, global int *out) {
        local int sums[16];
        int i = get_local_id(0);
        sums[i] = in[i];
        for (int gap = 1; gap < 16; gap *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            int more = i > gap ? sums[i - gap] : 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            sums[i] += more;
        }
        out[i] = sums[i];
    }";
    let launch = "global = 16\nlocal = 16\n[arguments]
        in = { fill = 1, count = 16 }\nout = { expect = { range = [1, 17] } }";
    for flags in ["", "--seed 3"] {
        let shown = Shown::with_flags(source, launch, flags);
        assert_has(&shown.0["complaints"][0].to_string(), "out[1] is 1, but should be 2");
        assert_eq!(shown.buffer("out")["wrong"], 15);
        assert_eq!([shown.held("out", 5, "actual"), shown.held("out", 5, "expected")], ["5", "6"]);
        assert_eq!(shown.story("out", 5), "[5] at 11, in[1..=5], store at 4, store at 9");
    }
}

#[test]
fn only_what_flowed_is_an_input() {
    for (body, story) in [
        ("out[i] = a[i] * n + b[7 - i];", "[2] at 3, a[2], b[5], other n = 3"),
        ("int x = a[0]; x = a[1]; if (i < n) out[i] = x;", "[2] at 3, a[1]"),
        ("out[i] = a[i]; out[i] = i;", "[2] at 3, 2 writes"),
        ("if (i != 2) out[i] = 1;", "nothing wrote it"),
        ("out[7 - i] += a[i * n];", "[5] at 3, a[15], out[2]"),
        (
            "int s = 0; for (int k = 0; k < n; k++) s += a[i + 8 * k]; out[i] = s;",
            "[2] at 3, a[2..=18/8]",
        ),
        (
            "int p[4]; for (int k = 0; k < 4; k++) p[k] = a[4 * i + k];\nout[i] = p[n];",
            "[2] at 4, a[11], store at 3",
        ),
        ("out[i] = vload4(i, a).z;", "[2] at 3, a[10]"),
        ("out[i] = ((global const char *)a)[4 * i + 5];", "[2] at 3, a[3]"),
        ("((global short *)out)[2 * i + 1] = a[i];", "[2] at 3, a[2]"),
        (
            "typedef struct { int x[20]; } S; S s = *(global const S *)(a + i);\nout[i] = s.x[n];",
            "[2] at 4, a[5], store at 3",
        ),
        (
            "local int t[8]; event_t e = async_work_group_copy(t, a + 8, 8, 0); wait_group_events(1, &e);\nout[i] = t[7 - i];",
            "[2] at 4, a[13], store at 3",
        ),
        ("out[i] = work_group_scan_exclusive_add(a[i]);", "[2] at 3, a[0..=1]"),
        (
            "out[i] = work_group_reduce_max(b[i]) + work_group_broadcast(a[i], 6);",
            "[2] at 3, a[6], b[0..=7]",
        ),
    ] {
        assert_eq!(of_body(body).story("out", 2), story, "{body}");
    }
}

#[test]
fn inputs_that_choose_are_told_apart() {
    for (body, story) in [
        ("out[i] = a[b[i]];", "[2] at 3, a[3], by b[2]"),
        ("out[i] = b[i] > 1 ? a[0] : a[1];", "[2] at 3, a[0], by b[2]"),
        ("int x = 0; if (b[i] > 5) x = a[i]; out[i] = x;", "[2] at 3, by b[2]"),
        ("if (b[i] == 0) return; out[i] = a[i];", "[2] at 3, a[2], by b[2]"),
        ("if (b[i]) out[i] = 1; out[i] = a[i];", "[2] at 3, 2 writes, a[2]"),
        ("int k = i; while (b[k]) k++; out[i] = k;", "[2] at 3, by b[2..=3]"),
        ("atomic_add(out + 3 - b[i], a[i]);", "[7] at 3, 2 writes, a[1 7], out[2], by b[1 7]"),
    ] {
        assert_eq!(of_body(body).story("out", 2), story, "{body}");
    }
}

#[test]
fn values_that_came_from_nowhere_are_named() {
    for (body, story) in [
        ("out[i] = b[i + 6] + a[i];", "[2] at 3, a[2], outside b[8] at 3"),
        ("local int t[16]; t[i] = a[i];\nout[i] = t[i + 8];", "[2] at 4, unwritten t[10] at 4"),
        (
            "int sum; for (int k = 0; k < 2; k++) sum += a[k]; out[i] = sum;",
            "[2] at 3, a[0..=1], unset sum",
        ),
    ] {
        assert_eq!(of_body(body).story("out", 2), story, "{body}");
    }
}

#[test]
fn the_winner_of_a_race_is_the_one_whose_value_stayed() {
    let source =
        "kernel void k(global const int *a, global int *out) { *out = a[get_global_id(0)]; }";
    let launch = "global = 64\nlocal = 32\n[arguments]\na = { range = [0, 64] }\nout = [-1]";
    for seed in 0..6 {
        let shown = Shown::with_flags(source, launch, &format!("--threads 1 --seed {seed}"));
        let winner = shown.held("out", 0, "actual").as_str().unwrap();
        assert_eq!(shown.story("out", 0), format!("[{winner}] at 1, 64 writes, a[{winner}]"));
    }
}

#[test]
fn vectors_images_and_variables_have_origins() {
    let source = "global int calls = 5;
    constant float weights[2] = {1, 2};
    kernel void k(read_only image2d_t image, global float3 *out) {
        int x = get_global_id(0);
        float red = read_imagef(image, (int2)(x, 1)).x;
        out[x] = (float3)(weights[x & 1], red, atomic_inc(&calls));
    }";
    let launch = "options = '-cl-std=CL2.0'\nglobal = 4\n[arguments]\nout = { count = 4 }
        image = { extent = [4, 2], channels = 'r', channel_type = 'float', range = [0, 8] }";
    let shown = Shown::of(source, launch);
    assert_eq!(shown.buffer("out")["fields"], json!([".x", ".y", ".z"]));
    assert_eq!(shown.story("out", 3), "[1] at 6, other weights");
    assert_eq!(shown.story("out", 4), "[1] at 6, image[5]");
    assert_eq!(shown.story("out", 5), "[1] at 6, other calls");
}

#[test]
fn a_tolerance_decides_which_numbers_are_wrong() {
    let shown = Shown::of(
        "kernel void k(global float *out) { out[get_global_id(0)] = 1; }",
        "global = 3\n[arguments]\nout = { expect = [1, 1.05, 2], absolute = 0.1 }",
    );
    assert_eq!(shown.buffer("out")["parts"][0]["wrong"], json!([2]));
}

#[test]
fn a_large_launch_is_followed_where_it_first_goes_wrong() {
    let source = "kernel void k(global const int *in, global int *out) {
        int i = get_global_id(0), sum = i == 200003;
        for (int k = 0; k < 8; k++) sum += in[i + k];
        out[i] = sum;
    }";
    let launch = "global = 262144\nlocal = 256\n[arguments]
        in = { fill = 1, count = 262152 }\nout = { count = 262144, expect = { fill = 8 } }";
    let shown = Shown::of(source, launch);
    assert_eq!(shown.story("out", 200_003), "[200003] at 4, in[200003..=200010]");
    assert_eq!(shown.story("out", 0), "[0] at 4, cut short");
    assert_eq!(list(&shown.buffer("out")["sample"]["wrong"]).len(), 1);
}

#[test]
fn private_memory_that_is_too_large_to_follow_says_so() {
    let source = "kernel void k(global const int *in, global int *out) {
        int i = get_global_id(0), large[1 << 15];
        large[i] = in[i];
        out[i] = large[i] + in[0];
    }";
    let launch =
        "global = 256\nlocal = 256\n[arguments]\nin = { count = 256 }\nout = { count = 256 }";
    assert_eq!(Shown::of(source, launch).story("out", 9), "[9] at 4, in[0], cut short");
}

#[test]
fn memory_that_has_no_contents_shows_no_number() {
    let folder = Folder::with(&[
        ("k.cl", "kernel void k(global int *out) { out[0] = 0; out[2] = out[3]; }"),
        ("k.sim", "k.cl\nk\n1 1 1\n1 1 1\n<size=16 noinit>"),
    ]);
    folder.refcl("launch k.sim --explain page.html");
    let shown = Shown(records(&folder.read("page.html"), "results").remove(0));
    assert_eq!(shown.buffer("out")["parts"][0]["actual"], json!(["0", null, "0", null]));
    assert_eq!(shown.story("out", 2), "[0,0,0] at 1, unwritten out[3] at 1");
}

#[test]
fn a_failed_build_of_a_host_program_is_on_the_page() {
    let folder = Folder::with_host();
    folder.run_script(
        "--explain page.html --build-options -Dget_global_id=missing",
        "sh host launch:good",
    );
    assert_has(&records(&folder.read("page.html"), "refusal")[0].to_string(), "'missing'");
}

#[test]
fn a_launch_that_ended_early_says_so() {
    let source = "kernel void k(global int *out) { for (int k = 0; k < 9; ) out[0]++; }";
    let shown = Shown::with_flags(source, "global = 1\n[arguments]\nout = [0]", "--step-limit 99");
    assert_eq!(shown.0["ended_early"], true);
    assert_eq!(shown.0["detail"]["unfollowed"], "the launch ended early");
}

#[test]
fn every_launch_on_a_page_keeps_its_verdict() {
    let source = "kernel void k(global int *out) { *out = 1; }";
    let folder = Folder::with_launch(source, "global = 1\n[arguments]\nout = { expect = [2] }");
    folder.refcl(&format!("launch -q {} --explain page.html", "k.toml ".repeat(20))).expect_code(1);
    let page = folder.read("page.html");
    let (launches, results) = (records(&page, "launch"), records(&page, "results"));
    assert_eq!([launches.len(), results.len()], [20, 20]);
    assert!(launches.iter().zip(&results).all(|(launch, it)| launch["at"] == it["launch_at"]));
    assert!(results.iter().all(|it| list(&it["complaints"]).len() == 1));
    assert!(results[0]["detail"].is_object() && results[19]["detail"].is_null());
}
