//! The files in `tests/stored`, which earlier releases wrote or accepted, mean the same today.

use std::fs;
use std::path::Path;

use refcl::{DeviceType, ImageLimits, Profile};
use refcl_builtins::capability::{Capabilities, Capability, Version};
use refcl_builtins::types::{FloatMode, Rounding};
use refcl_checks::Report;
use serde_json::Value;

use crate::{Folder, assert_has};

const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/stored/v1");

fn copy_of_version_1() -> Folder {
    let (folder, mut pending) = (Folder::with(&[]), vec![Path::new(VERSION_1).to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let name = path.strip_prefix(VERSION_1).unwrap().to_str().unwrap();
            folder.write(name, fs::read(&path).unwrap());
        }
    }
    folder
}

/// `new` may have more fields, and may word its sentences in another way.
#[track_caller]
fn assert_says_the_same(old: &Value, new: &Value, at: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, old) in old {
                let new = new.get(key).unwrap_or_else(|| panic!("{at}.{key} is gone"));
                assert_says_the_same(old, new, &format!("{at}.{key}"));
            }
        }
        // Which advice is given may change, so only the gravest is compared.
        (Value::Array(old), Value::Array(new)) if at.ends_with("advice") && !old.is_empty() => {
            assert_says_the_same(&old[0], &new[0], at);
        }
        // The stored race is of one access with itself, so either work-item may come first.
        (Value::Array(old), Value::Array(new)) if at.ends_with("meeting.local_ids") => {
            assert!(old == new || old.iter().eq(new.iter().rev()), "{at}: {new:?}");
        }
        (Value::Array(old), Value::Array(new)) => {
            assert_eq!(old.len(), new.len(), "the length of {at}");
            old.iter().zip(new).for_each(|(old, new)| assert_says_the_same(old, new, at));
        }
        (Value::String(old), Value::String(_)) if old.contains(' ') || at.ends_with("_id") => {}
        _ => assert_eq!(old, new, "{at}"),
    }
}

fn json_lines(text: &str) -> Value {
    text.lines().filter(|it| !it.trim().is_empty()).map(|it| it.parse::<Value>().unwrap()).collect()
}

#[test]
fn a_launch_file_with_every_key_gives_the_same_results() {
    let folder = copy_of_version_1();
    let ran = folder.refcl("launch launch.toml --capture again").expect_code(0);
    assert_eq!(ran.stdout, folder.read("launch.txt"));
    // A capture shows every input, also those that leave no trace in the results.
    let inputs = |name: &str| {
        let text = folder.read(name);
        let is_input = |line: &&str| !line.starts_with("version") && !line.starts_with("device");
        text.lines().filter(is_input).map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(inputs("again/000001-k.toml"), inputs("capture/000001-k.toml"));
}

#[test]
fn a_launch_file_that_names_no_device_still_gets_opencl_3_0() {
    let source = "kernel void k(global int *out) { *out = __OPENCL_VERSION__; }";
    let launch = "version = 1\nsource = 'k.cl'\nglobal = 1\narguments.out.count = 1";
    let folder = Folder::with(&[("k.cl", source), ("k.toml", launch)]);
    assert_has(&folder.refcl("launch k.toml").expect_code(0).stdout, "[300]");
}

#[test]
fn a_capture_replays_and_can_be_added_to() {
    let folder = copy_of_version_1();
    let replayed = folder.refcl("launch capture").expect_code(0).stdout;
    folder.read("launch.txt").lines().skip(1).for_each(|line| assert_has(&replayed, line));
    assert_eq!(replayed.matches("is as expected").count(), 12);

    let arrays = folder.list("capture/data", ".npy");
    folder.refcl("launch launch.toml --capture capture").expect_code(0);
    assert_eq!(folder.list("capture/data", ".npy"), arrays);
    assert_has(&folder.refcl("compare capture --with refcl").expect_code(0).stdout, "2 identical");

    let refused = folder.refcl("launch incomplete").expect_code(2);
    assert_has(&refused.stderr, "cannot be replayed: a fault ended it early");
}

#[test]
fn a_profile_with_every_key_describes_the_same_device() {
    let expected = Profile {
        name: "stored accelerator".into(),
        device_type: DeviceType::Accelerator,
        version: Version::V3_0,
        embedded: true,
        capabilities: (Capability::ALL.iter().copied())
            .filter(|it| it.name().contains("fp64"))
            .fold(Profile::default().capabilities, Capabilities::without),
        float_mode: FloatMode { rounding: Rounding::TowardZero, flush_subnormals: true },
        contract: true,
        sub_group_size: 8,
        max_work_group_size: 128,
        max_work_item_sizes: [128, 64, 32],
        global_memory_bytes: 256 << 20,
        max_allocation_bytes: 64 << 20,
        global_variable_bytes: 64 << 10,
        local_memory_bytes: 32 << 10,
        constant_buffer_bytes: 128 << 10,
        max_constant_arguments: 8,
        parameter_bytes: 1024,
        printf_buffer_bytes: 1 << 20,
        cache_line_bytes: 64,
        local_memory_banks: 16,
        images: ImageLimits {
            side_2d: 4096,
            side_3d: 256,
            buffer_width: 1 << 16,
            layers: 512,
            read_arguments: 12,
            write_arguments: 6,
            samplers: 4,
            ..ImageLimits::default()
        },
        ..Profile::default()
    };
    let folder = copy_of_version_1();
    let captured = format!("capture/data/{}", folder.list("capture/data", ".toml")[0]);
    for file in ["profile.toml", &captured] {
        assert_eq!(Profile::named(folder.path(file).to_str().unwrap()).as_ref(), Ok(&expected));
    }
}

#[test]
fn suppressions_cover_the_same_findings() {
    let folder = copy_of_version_1();
    let arguments = "launch --check --strict --suppress suppressions.toml faulty.toml";
    folder.refcl(arguments).expect_code(0);
    let rules = folder.read("suppressions.toml");
    for (field, other) in
        [("true", "false"), ("out-of-bounds", "nan"), ("fault?", "k"), ("f*", "g*"), ("= 5", "= 6")]
    {
        folder.write("suppressions.toml", rules.replace(field, other));
        folder.refcl(arguments).expect_code(1);
    }
}

#[test]
fn a_report_is_read_whole() {
    let path = Path::new(VERSION_1).join("report.jsonl");
    let mut lines = json_lines(&fs::read_to_string(&path).unwrap());
    for line in lines.as_array_mut().unwrap() {
        line.as_object_mut().unwrap().remove("version");
    }
    assert_eq!(serde_json::to_value(Report::read(&path).unwrap().findings()).unwrap(), lines);
}

#[test]
fn reports_traces_and_counts_are_kept_and_get_the_same_lines_again() {
    let (folder, names) = (copy_of_version_1(), ["report.jsonl", "trace.jsonl", "counts.jsonl"]);
    let stored = names.map(|name| folder.read(name));
    let outputs = "--report report.jsonl --trace trace.jsonl --stats-json counts.jsonl";
    folder.refcl(&format!("launch --check faulty.toml --trace-items 0,3 {outputs}")).expect_code(1);
    for (name, stored) in names.into_iter().zip(stored) {
        let now = folder.read(name);
        let added = now.strip_prefix(&stored).unwrap_or_else(|| panic!("{name} has changed"));
        let mut stored = json_lines(&stored);
        let lines = stored.as_array_mut().unwrap().iter_mut();
        lines
            .filter(|it| it["same_value"] == true)
            .for_each(|it| it["severity"] = "warning".into());
        if name == "trace.jsonl" {
            stored[0]["version"] = 2.into();
        }
        assert_says_the_same(&stored, &json_lines(added), name);
    }
}

#[test]
fn a_page_is_added_to_in_records_that_its_own_scripts_read() {
    let records = |page: &str| -> Value {
        let records = page.lines().filter_map(|line| {
            line.strip_prefix("<script type=\"application/json\">")?.strip_suffix("</script>")
        });
        records.map(|record| record.parse::<Value>().unwrap()).collect()
    };
    let folder = copy_of_version_1();
    let (stored, path) = (folder.read("page.html"), folder.path("page.html"));
    let settings = refcl::Settings::from_variables(|name| match name {
        "REFCL_EXPLAIN" => Some(path.to_str()?.into()),
        _ => (name == "REFCL_QUIET").then(|| "1".into()),
    });
    let device = refcl::Device::new(settings.unwrap());
    let program =
        refcl::Program::build(&device, "faulty.cl", folder.read("faulty.cl"), "").unwrap();
    let buffers = [&[1, 2, 3, 4][..], &[0]].map(|it| refcl::Buffer::from_slice(it).unwrap());
    let (range, arguments) = (refcl::Range::new(&[4]).with_local(&[4]), buffers.each_ref());
    program.kernel("faulty").unwrap().launch(range, &arguments.map(Into::into)).unwrap();
    let added = folder.read("page.html").strip_prefix(&stored).map(records);
    assert_eq!(records(&stored)[0]["kernel"], "faulty");
    assert_says_the_same(&records(&stored), &added.expect("the page has changed"), "page");

    // The command takes it for a page too, and so may start it afresh.
    folder.refcl("launch faulty.toml --explain page.html").expect_code(1);
    assert_says_the_same(&records(&stored)[0], &records(&folder.read("page.html"))[0], "page");
}
