//! The files that the command and the driver write, and the streams that they print on.

use std::fs::File;
use std::process::Command;

use serde_json::Value;

use crate::{Folder, assert_has};

const FLAGS: [&str; 5] = ["--sarif", "--report", "--trace", "--stats-json", "--explain"];

fn folder(index: u32) -> Folder {
    let source = format!("kernel void k(global int *p) {{ p[{index}] = 1; }}");
    Folder::with_launch(&source, "global = 1\narguments.p = [0]")
}

#[test]
fn an_output_takes_the_place_of_its_own_kind_alone() {
    let folder = folder(1);
    let mut commands = FLAGS.map(|flag| format!("launch k.toml {flag}")).to_vec();
    commands.push("build k.cl -o".into());
    let mut files = vec!["k.cl".to_owned(), "k.toml".into(), "package.json".into()];
    folder.write("package.json", "{\"version\": 1}\n");
    for (index, command) in commands.iter().enumerate() {
        let own = format!("output-{index}");
        folder.write(&own, "");
        for _ in 0..2 {
            assert_ne!(folder.refcl(&format!("{command} {own}")).status.code(), Some(2));
        }
        files.push(own);
    }
    for (index, command) in commands.iter().enumerate() {
        for file in files.iter().filter(|file| **file != format!("output-{index}")) {
            let before = std::fs::read(folder.path(file)).unwrap();
            let refused = folder.refcl(&format!("{command} {file}")).expect_code(2);
            assert_has(&refused.stderr, "left alone");
            assert!(!before.is_empty() && std::fs::read(folder.path(file)).unwrap() == before);
        }
    }
    let twice = folder.refcl("launch k.toml --report new --sarif ./new").expect_code(2);
    assert_has(&twice.stderr, "two outputs");
}

#[test]
fn the_driver_alone_leaves_other_files_alone_too() {
    let folder = Folder::with_host();
    folder.write("mine.txt", "mine");
    for variable in ["REFCL_REPORT", "REFCL_TRACE", "REFCL_STATS_JSON", "REFCL_EXPLAIN"] {
        let mut host = Command::new("sh");
        host.args(["host", "launch:bad"]).current_dir(folder.path(""));
        let ran =
            refcl_tests::run_on_driver(host.env(variable, "mine.txt").env("REFCL_QUIET", "1"));
        assert_has(&ran.stderr, "left alone");
        assert_eq!(folder.read("mine.txt"), "mine");
    }
}

#[test]
fn installing_leaves_other_files_alone() {
    for file in ["vendors/refcl.icd", "lib/refcl/librefcl_icd.so"] {
        let folder = Folder::with(&[(file, "mine")]);
        for command in ["install", "uninstall"] {
            folder.refcl(&format!("{command} --vendors vendors --prefix .")).expect_code(2);
            assert_eq!(folder.read(file), "mine");
        }
    }
}

#[test]
fn streams_take_any_output() {
    let folder = folder(1);
    for (flag, part) in
        FLAGS.into_iter().zip(["ruleId", "severity", "event", "totals", "<!DOCTYPE"])
    {
        folder.refcl(&format!("launch k.toml {flag} /dev/null")).expect_code(1);
        // Here standard output is a file, which has the results in it as well.
        let stdout =
            folder.refcl(&format!("launch k.toml {flag} /dev/stdout")).expect_code(1).stdout;
        assert_has(&stdout, "p = [0]\n");
        assert_has(&stdout, part);
        let piped = format!(
            "rm -f pipe; mkfifo pipe; cat pipe & \"$UNDER_TEST\" launch -q k.toml {flag} pipe; wait"
        );
        assert_has(&folder.run_script("", &piped).stdout, part);
    }
}

#[test]
fn an_output_that_cannot_be_written_fails_the_run() {
    let folder = Folder::with_host();
    for flag in FLAGS {
        let ran =
            folder.run_script(&format!("--check {flag} /dev/full"), "sh host launch:good leak");
        assert_has(&ran.expect_code(2).stderr, "unchecked: cannot write the ");
        folder.run_script(&format!("{flag} /dev/full"), "sh host launch:bad").expect_code(1);
    }
    let removed = "rm -r gone; sh host launch:good";
    folder.write("gone/page.html", "");
    folder.run_script("--explain gone/page.html", removed).expect_code(2);
}

#[test]
fn a_full_stream_changes_no_verdict_and_causes_no_panic() {
    let folder = folder(1);
    folder.write("bad.cl", "kernel void k() { x; }");
    let full = || File::create("/dev/full").unwrap();
    for (arguments, with_stderr_full, with_both_full) in [
        ("run --check --allow-empty -- true", 0, 0),
        ("run --check -- true", 2, 2),
        ("run -- ./absent", 127, 127),
        ("run -- sh -c 'kill -TERM $$'", 143, 143),
        ("launch k.toml", 1, 2),
        ("launch absent.toml", 2, 2),
        ("lesson barriers", 0, 2),
        ("build bad.cl", 1, 1),
        ("completions bash", 0, 2),
        ("driver --library", 0, 2),
    ] {
        let mut command = folder.command(arguments);
        let code = |command: &mut Command| command.output().unwrap().status.code().unwrap();
        assert_eq!(code(command.stderr(full())), with_stderr_full, "{arguments}");
        assert_eq!(code(command.stdout(full())), with_both_full, "{arguments}");
    }
}

#[test]
fn a_command_that_is_killed_leaves_no_earlier_verdict_in_its_sarif() {
    let folder = folder(0);
    folder.refcl("launch k.toml --sarif s.sarif").expect_code(0);
    assert_has(&folder.read("s.sarif"), "\"executionSuccessful\": true");
    // The program sees the file as it would be left.
    let meanwhile = folder.run_script("--sarif s.sarif", "cat s.sarif").expect_code(0).stdout;
    assert_has(&meanwhile, "\"executionSuccessful\": false");
}

#[test]
fn a_command_inside_a_run_adds_to_its_page() {
    let (folder, launch) = (folder(0), "\"$UNDER_TEST\" launch k.toml");
    folder.run_script("--explain page.html", &format!("{launch}; {launch}")).expect_code(0);
    assert_eq!(crate::page::launches(&folder.read("page.html")).len(), 2);
}

#[test]
fn sarif_has_all_that_github_requires() {
    let folder = Folder::with_host();
    let script = "launch:bad launch:racy leak enqueue-gated:good exit";
    folder.refcl(&format!("run --check --sarif s.sarif -- sh host {script}")).expect_code(1);
    let log: Value = folder.read("s.sarif").parse().unwrap();
    let (run, list) = (&log["runs"][0], |value: &Value| value.as_array().unwrap().clone());
    let is_text = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
    let is_level = |value: &Value| ["error", "warning"].contains(&value.as_str().unwrap());
    for rule in list(&run["tool"]["driver"]["rules"]) {
        let texts = ["shortDescription", "fullDescription", "help"].map(|key| &rule[key]["text"]);
        assert!(texts.into_iter().all(is_text) && is_level(&rule["defaultConfiguration"]["level"]));
    }
    let mut files = std::collections::BTreeMap::new();
    for result in list(&run["results"]) {
        assert!(is_text(&result["message"]["text"]) && is_level(&result["level"]));
        assert!(is_text(&result["partialFingerprints"]["primaryLocationLineHash"]));
        for location in [list(&result["relatedLocations"]), list(&result["locations"])].concat() {
            let place = &location["physicalLocation"];
            let region = ["startLine", "startColumn", "endLine", "endColumn"];
            assert!(region.iter().all(|key| place["region"][key].as_u64() >= Some(1)), "{place}");
            files.insert(result["ruleId"].to_string(), place["artifactLocation"]["uri"].clone());
        }
    }
    let files: Vec<_> = files.values().collect();
    assert_eq!(files, ["host.cl", "host", "host.cl", "host"], "{log:#}");
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
}
