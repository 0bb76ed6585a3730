//! `--trace`.

use serde_json::{Value, json};

use crate::Folder;

/// The events of one kind in `t.jsonl`, each as a list of the values of these keys.
fn events(folder: &Folder, kind: &str, keys: &[&str]) -> Value {
    let text = folder.read("t.jsonl");
    let lines = text.lines().map(|line| line.parse::<Value>().unwrap());
    let values = |event: Value| Value::from_iter(keys.iter().map(|&key| event[key].clone()));
    lines.filter(|it| it["event"] == kind).map(values).collect()
}

#[test]
fn each_chosen_work_item_has_its_accesses_in_order() {
    let source = "kernel void k(global short *data) {
        local short2 pair[2];
        pair[get_local_id(0)] = (short2)(data[get_global_id(0)], -1);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc((global int *)data + 2);
    }";
    let folder =
        Folder::with_launch(source, "global = 4\nlocal = 2\narguments.data = [1, 2, 3, 260, 0, 0]");
    folder.refcl("launch k.toml --trace t.jsonl --trace-items 3-9").expect_code(0);
    let expected = r#"{"event":"launch","global":[4,1,1],"kernel":"k","local":[2,1,1],"version":2}
{"item":3,"event":"read","space":"global","name":"data","offset":6,"bytes":2,"data":"0401","line":3}
{"item":3,"event":"write","space":"local","name":"pair","offset":4,"bytes":4,"data":"0401ffff","line":3}
{"item":3,"event":"barrier","line":4}
{"item":3,"event":"atomic","space":"global","name":"data","offset":8,"bytes":4,"op":"add","operands":["0x00000001"],"old":"0x00000003","new":"0x00000004","line":5}
"#;
    assert_eq!(folder.read("t.jsonl"), expected);
}

#[test]
fn operations_come_between_the_accesses_with_or_without_checks() {
    let source = "#include \"twice.h\"
    kernel void k(global float *data) {
        float x = data[get_global_id(0)];
        data[get_global_id(0)] = twice(x) + work_group_reduce_add(x);
    }";
    let rest = "options = '-cl-std=CL3.0 -I.'\nglobal = 2\nlocal = 2\narguments.data = [1.0, 1.5]";
    let folder = Folder::with_launch(source, rest);
    folder.write("twice.h", "float twice(float x) { return x * 2.0f; }");
    let expected = r#"{"event":"launch","global":[2,1,1],"kernel":"k","local":[2,1,1],"version":2}
{"item":1,"event":"operation","op":"global_id.0","operands":[],"result":"0x0000000000000001","line":3}
{"item":1,"event":"read","space":"global","name":"data","offset":4,"bytes":4,"data":"0000c03f","line":3}
{"item":1,"event":"operation","op":"mul.f32","operands":["0x3fc00000","0x40000000"],"result":"0x40400000","file":"twice.h","line":1}
{"item":1,"event":"operation","op":"work_group_reduce.add.f32","operands":["0x3fc00000"],"result":"0x40200000","line":4}
{"item":1,"event":"operation","op":"add.f32","operands":["0x40400000","0x40200000"],"result":"0x40b00000","line":4}
{"item":1,"event":"operation","op":"global_id.0","operands":[],"result":"0x0000000000000001","line":4}
{"item":1,"event":"write","space":"global","name":"data","offset":4,"bytes":4,"data":"0000b040","line":4}
"#;
    for flags in ["--no-check", "--check --check-nan", "--stats --coverage lines.info"] {
        let command =
            format!("launch k.toml --trace t.jsonl --trace-items 1 --trace-operations {flags}");
        folder.refcl(&command).expect_code(0);
        assert_eq!(folder.read("t.jsonl"), expected, "{flags}");
        folder.write("t.jsonl", "");
    }
}

#[test]
fn an_atomic_has_what_it_found_and_what_it_left() {
    let source = "kernel void k(global int *word, global atomic_int *flag) {
        atomic_cmpxchg(word, 5, -2);
        atomic_max(word, 3);
        atomic_store(flag, 9);
        atomic_load(flag);
    }";
    let rest = "options = '-cl-std=CL3.0'\nglobal = 2\narguments = { word = [5], flag = [0] }";
    let folder = Folder::with_launch(source, rest);
    folder.refcl("launch k.toml --trace t.jsonl --trace-items 0,1").expect_code(0);
    let [three, five, nine, minus_two] = ["0x00000003", "0x00000005", "0x00000009", "0xfffffffe"];
    let expected = json!([
        [0, "compare_exchange", [five, minus_two], five, minus_two],
        [0, "max.signed", [three], minus_two, three],
        [0, "store", [nine], null, nine],
        [0, "load", [], nine, nine],
        [1, "compare_exchange", [five, minus_two], minus_two, minus_two],
        [1, "max.signed", [three], three, three],
        [1, "store", [nine], null, nine],
        [1, "load", [], nine, nine],
    ]);
    assert_eq!(events(&folder, "atomic", &["item", "op", "operands", "old", "new"]), expected);
}

#[test]
fn an_image_access_has_its_coordinates_sampler_and_colour() {
    let source = "kernel void k(read_only image2d_t from, sampler_t how, write_only image1d_t to) {
        float4 colour = read_imagef(from, how, (float2)(1.0f, 0.5f));
        write_imagef(to, 1, colour);
    }";
    let rest = "global = 1
        [arguments]
        from = { extent = [2, 1], channels = 'r', channel_type = 'float', values = [0.0, 1.0] }
        how = { normalized = false, addressing = 'clamp_to_edge', filter = 'linear' }
        to = { extent = [2], channels = 'rgba', channel_type = 'unorm_int8' }";
    let folder = Folder::with_launch(source, rest);
    folder.refcl("launch k.toml --trace t.jsonl").expect_code(0);
    let colour =
        r#""colour_type":"float","colour":["0x3f000000","0x00000000","0x00000000","0x3f800000"]"#;
    let expected = [
        format!(
            r#"{{"item":0,"event":"image_read","name":"from","sampler":{{"normalized":false,"addressing":"clamp_to_edge","filter":"linear"}},"coordinate_type":"float","coordinates":["0x3f800000","0x3f000000"],{colour},"line":2}}"#
        ),
        format!(
            r#"{{"item":0,"event":"image_write","name":"to","coordinate_type":"int","coordinates":["0x00000001"],{colour},"offset":4,"bytes":4,"data":"800000ff","line":3}}"#
        ),
    ];
    assert_eq!(Vec::from_iter(folder.read("t.jsonl").lines().skip(1)), expected);
}

#[test]
fn a_trace_is_the_same_on_any_number_of_threads() {
    // Unless they are traced, these atomics may run in any order, as nothing uses their results.
    let source = "kernel void k(global int *sum) { atomic_add(sum, get_global_id(0) & 1); }";
    let folder = Folder::with_launch(source, "global = 65536\nlocal = 64\narguments.sum = [0]");
    let traces = [1, 7].map(|threads| {
        folder.write("t.jsonl", "");
        let flags = "--no-check --trace t.jsonl --trace-operations --trace-items 1,40001,65535";
        folder.refcl(&format!("launch k.toml {flags} --threads {threads}")).expect_code(0);
        folder.read("t.jsonl")
    });
    assert_eq!(traces[0], traces[1]);
    let expected = json!([["0x00000000"], ["0x00004e20"], ["0x00007fff"]]);
    assert_eq!(events(&folder, "atomic", &["old"]), expected);
}

#[test]
fn a_work_item_that_has_used_its_share_is_cut_short() {
    let source = "kernel void k(global int *out) {
        for (int i = 0; i < 10000; i++) *out += i;
    }";
    let folder = Folder::with_launch(source, "global = 1\narguments.out = [0]");
    let command = "launch k.toml --trace t.jsonl --trace-operations --trace-items 0-4095";
    assert_eq!(folder.refcl(command).expect_code(0).stdout, "out = [49995000]\n");
    let text = folder.read("t.jsonl");
    assert!(text.ends_with("{\"item\":0,\"event\":\"truncated\",\"line\":2}\n"));
    assert!((65536..66000).contains(&text.len()), "{}", text.len());
}
