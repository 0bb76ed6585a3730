//! The page follows the work-items that findings name, and marks no others.

use serde_json::{Value, json};

use crate::Folder;
use crate::page::launches;

/// Ten work-groups of eight sub-groups. The body starts on line 3.
fn folder(body: &str) -> Folder {
    let source = format!(
        "kernel void k(global int *data) {{\n\
         int i = get_global_id(0), id = get_local_id(0); local int tile[256];\n{body}\n}}"
    );
    let arguments = "arguments.data = { fill = 0, count = 2560, print = false }";
    Folder::with_launch(&source, &format!("global = 2560\nlocal = 256\n{arguments}"))
}

fn launch_with(flags: &str, body: &str) -> Value {
    let folder = folder(body);
    folder.refcl(&format!("launch k.toml --explain page.html {flags}")).expect_code(1);
    launches(&folder.read("page.html")).remove(0)
}

fn launch(body: &str) -> Value {
    launch_with("", body)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// The line and the global id of each lane that is marked for a kind of finding.
fn marks(launch: &Value, kind: &str) -> Vec<(u64, u64)> {
    let mut marks = Vec::new();
    for group in list(&launch["trace"]["groups"]) {
        for timeline in list(&group["timelines"]) {
            let first = number(&group["linear_id"]) * 256 + number(&timeline["sub_group"]) * 32;
            for step in list(&timeline["steps"]) {
                let line =
                    number(&launch["trace"]["lines"][number(&step["line"]) as usize]["line"]);
                let finding =
                    |fault: &Value| &launch["counts"]["findings"][number(&fault[0]) as usize];
                let faults = list(&step["faults"]).filter(|it| finding(it)["kind"] == kind);
                let runs = faults.flat_map(|fault| list(&fault[1]));
                let lanes = runs.flat_map(|run| number(&run[0])..number(&run[1]));
                marks.extend(lanes.map(|lane| (line, first + lane)));
            }
        }
    }
    marks.sort_unstable();
    marks
}

fn drawn_races(launch: &Value) -> Vec<&Value> {
    list(&launch["trace"]["groups"]).flat_map(|group| list(&group["races"])).collect()
}

#[test]
fn every_sort_of_finding_marks_its_lanes_in_any_work_group() {
    // These two are in the sixth sub-group of the fifth work-group.
    let chosen = "(i == 1190 || i == 1192)";
    for (kind, statement, flags) in [
        ("out-of-bounds", format!("data[{chosen} ? -i : i] = 1;"), ""),
        ("division-by-zero", format!("data[i] = 7 / !{chosen};"), "--threads 3"),
        ("uninitialized", format!("int x; if (!{chosen}) x = 1; data[i] = x;"), ""),
        ("uninitialized", format!("int x; if (!{chosen}) x = 1; if (x) data[i] = 1;"), "--seed 4"),
        ("nan", format!("data[i] = isnan(sqrt({chosen} ? -1.0f : 1.0f));"), "--check-nan"),
        ("out-of-bounds", format!("data[{chosen} ? -i : i] = 1;"), "--explain-groups 2"),
    ] {
        assert_eq!(
            marks(&launch_with(flags, &statement), kind),
            [(3, 1190), (3, 1192)],
            "{statement}"
        );
    }
}

#[test]
fn a_fault_late_in_a_long_loop_is_shown_with_its_variables() {
    let launch = launch("if (i == 700) for (int k = 0; k <= 3000; k++)\ntile[k / 3000 * 256] = k;");
    assert_eq!(marks(&launch, "out-of-bounds"), [(4, 700)]);
    let timelines = list(&launch["trace"]["groups"]).flat_map(|group| list(&group["timelines"]));
    let step = timelines.flat_map(|it| list(&it["steps"])).find(|it| it["faults"].is_array());
    let gap = &step.unwrap()["gap"];
    assert!(number(&gap["steps"]) > 3000);
    assert!(list(&gap["variables"]).any(|it| it[1][700 % 32] == "3000"), "{gap}");
}

#[test]
fn a_second_run_leaves_no_trace_in_the_results() {
    let source = "kernel void k(global int *sum) {
        atomic_add(sum, 1);
        if (get_global_id(0) == 2) printf(\"once %d\\n\", sum[9]);
    }";
    let folder = Folder::with_launch(source, "global = 5\nlocal = 1\narguments.sum = [0]");
    let [plain, explained] = ["", "--explain page.html"]
        .map(|flags| folder.refcl(&format!("launch k.toml {flags}")).expect_code(1));
    assert_eq!(explained.stdout, plain.stdout);
    assert_eq!(explained.stderr.matches("[out-of-bounds]").count(), 1);
    let groups = &launches(&folder.read("page.html"))[0]["trace"]["groups"];
    assert_eq!(Vec::from_iter(list(groups).map(|it| number(&it["linear_id"]))), [0, 2, 4]);
}

#[test]
fn a_later_launch_with_a_new_finding_is_followed_too() {
    let folder = folder("data[i + 1] = 1;");
    folder.write("fine.toml", folder.read("k.toml").replace("count = 2560", "count = 2561"));
    folder.refcl("launch fine.toml fine.toml fine.toml k.toml --explain page.html").expect_code(1);
    let launches = launches(&folder.read("page.html"));
    assert!(launches[2]["trace"].is_null());
    assert_eq!(marks(&launches[3], "out-of-bounds"), [(3, 2559)]);
}

#[test]
fn a_race_is_drawn_between_its_own_work_items_across_a_barrier_that_orders_nothing() {
    for barrier in ["barrier(CLK_GLOBAL_MEM_FENCE);", "if (id < 9) barrier(CLK_LOCAL_MEM_FENCE);"] {
        let launch = launch(&format!(
            "if (i == 900) tile[5] = 1;\n{barrier}\nif (i == 1000) data[i] = tile[5];"
        ));
        assert_eq!(marks(&launch, "data-race"), [(3, 900), (5, 1000)], "{barrier}");
        let [race] = drawn_races(&launch)[..] else { panic!("not one race with {barrier}") };
        assert_eq!(race["meeting"], json!({"local_ids": [900 % 256, 1000 % 256], "offset": 20}));
        assert_eq!([&race["phase"], &race["last_phase"]], [0, 1]);
    }
}

#[test]
fn a_race_between_work_groups_is_drawn_in_neither() {
    let launch = launch("data[i] = 1;\nif (i == 600) data[i] = data[1500];");
    assert_eq!(marks(&launch, "data-race"), [(3, 1500), (4, 600)]);
    assert!(drawn_races(&launch).is_empty());
    let parties = list(&launch["trace"]["parties"][0]);
    let parties =
        parties.map(|it| json!([it["work_item"], it["group"], it["verb"], it["element"]]));
    let expected = json!([["600", 2, "reads", "data[1500]"], ["1500", 5, "writes", "data[1500]"]]);
    assert_eq!(Value::from_iter(parties), expected);
}

#[test]
fn a_race_in_a_loop_is_drawn_where_no_barrier_parts_it() {
    let launch = launch(
        "for (int round = 0; round < 3; round++) {
            tile[id] = round;
            barrier(CLK_LOCAL_MEM_FENCE);
            data[i] += tile[255 - id];
        }",
    );
    let [race] = drawn_races(&launch)[..] else { panic!("not one race") };
    assert_eq!([&race["phase"], &race["last_phase"]], [1, 1]);
    let kind = |side: usize| {
        &launch["counts"]["accesses"][number(&race["accesses"][side]) as usize]["kind"]
    };
    assert_eq!([kind(0), kind(1)], ["read", "write"]);
}

#[test]
fn the_sub_group_whose_lanes_part_is_followed() {
    let folder = folder("if (i == 1190) for (int k = 0; k < 500; k++) data[i] += k;");
    folder.refcl("launch k.toml --explain page.html").expect_code(0);
    let group = &launches(&folder.read("page.html"))[0]["trace"]["groups"][1];
    assert_eq!(group["linear_id"], 4);
    assert!(list(&group["timelines"]).any(|it| it["sub_group"] == 5));
}
