//! `refcl grade`. The tests of `tools/course` cover what passes and what fails.

use serde_json::Value;

use crate::page::launches;
use crate::{Folder, assert_has};

/// A solution to `saxpy`, with `body` on line 3.
fn saxpy(body: &str) -> String {
    let head = "kernel void saxpy(global const float *x, global float *y, float a, int n)";
    format!("{head} {{\nint i = get_global_id(0);\n{body}\n}}\n")
}

const RIGHT: &str = "if (i < n) y[i] += a * x[i];";
const ENDLESS: &str = "while (i < n) y[i] += 1;";

/// The file, the outcome and the first problem's kind of each verdict.
fn outcomes(json: &str) -> Vec<String> {
    let line = |line| {
        let verdict: Value = serde_json::from_str(line).unwrap();
        let parts = [&verdict["file"], &verdict["outcome"], &verdict["problems"][0]["kind"]];
        Vec::from_iter(parts.into_iter().filter_map(Value::as_str)).join(" ").replace('\\', "/")
    };
    json.lines().map(line).collect()
}

#[test]
fn a_student_gets_the_starter_fails_and_then_passes() {
    let folder = Folder::with(&[]);
    assert_has(&folder.refcl("grade").expect_code(0).stdout, "saxpy           Scale and add");
    let task = folder.refcl("grade tiled-matmul").expect_code(0).stdout;
    assert_has(&task, "- At most 2500 transactions on input 'large'.");
    assert_has(&folder.refcl("grade saxpy --starter").expect_code(0).stdout, "refcl grade saxpy ");
    assert_eq!(folder.list("", ""), ["saxpy.cl"]);
    assert_has(&folder.refcl("grade saxpy saxpy.cl").expect_code(1).stdout, "nothing writes y[0]");

    folder.write("saxpy.cl", saxpy(RIGHT));
    assert_has(&folder.refcl("grade saxpy --starter").expect_code(2).stderr, "exists already");
    assert_has(&folder.refcl("grade saxpy saxpy.cl").expect_code(0).stdout, "saxpy.cl: passed");
}

#[test]
fn the_page_shows_the_input_that_failed() {
    let folder = Folder::with(&[("mine.cl", &saxpy("y[i] += a * x[i];"))]);
    folder.refcl("grade saxpy mine.cl --explain page.html").expect_code(1);
    let [launch] = &launches(&folder.read("page.html"))[..] else { panic!("not one launch") };
    assert_eq!(launch["global"][0], 128);
    assert_eq!(launch["counts"]["findings"][0]["kind"], "out-of-bounds");

    folder.refcl("grade matmul --starter").expect_code(0);
    folder.refcl("grade matmul matmul.cl --explain page.html").expect_code(1);
    assert_has(&folder.read("page.html"), "C[0] has no value, but should be 19");
}

#[test]
fn no_file_spoils_the_verdicts_on_a_class() {
    let folder = Folder::with(&[
        ("class/a/right.cl", &saxpy(RIGHT)),
        ("class/b/-endless.cl", &saxpy(ENDLESS)),
        ("class/c/huge.cl", &saxpy(&RIGHT.repeat(100_000))),
        ("class/d/notes.txt", "My kernel follows."),
        ("class/d/.right.cl", "An editor's backup."),
        ("class/e/empty.cl", ""),
        ("class/g/zoë k.CL", &saxpy(RIGHT)),
    ]);
    folder.write("class/f/wide.cl", Vec::from_iter(saxpy(RIGHT).bytes().flat_map(|it| [it, 0])));
    let run = folder.refcl("grade saxpy class absent.cl --json").expect_code(1);
    let expected = [
        "class/a/right.cl passed",
        "class/b/-endless.cl failed step-limit",
        "class/c/huge.cl undecided unreadable",
        "class/e/empty.cl failed signature",
        "class/f/wide.cl undecided unreadable",
        "class/g/zoë k.CL passed",
        "absent.cl undecided unreadable",
    ];
    assert_eq!(outcomes(&run.stdout), expected);
    assert_has(&run.stderr, "notes.txt is not a .cl file, and was not graded");
    assert_has(&run.stderr, "7 files: 2 passed, 2 failed, 3 not decided");

    assert_eq!(
        folder.refcl("grade saxpy class/a class/g").expect_code(0).stdout.lines().count(),
        2
    );
    assert_has(
        &folder.refcl("grade saxpy class/a class/f").expect_code(2).stdout,
        "not decided: the file",
    );
    assert_has(&folder.refcl("grade saxpy class/d").expect_code(2).stderr, "no .cl file");
}

#[test]
fn a_file_that_outlasts_the_time_limit_is_not_decided() {
    let folder = Folder::with(&[("slow.cl", &saxpy(ENDLESS))]);
    let flags = "--json --time-limit 1 --step-limit 1000000000000 --explain page.html";
    let run = folder.refcl(&format!("grade saxpy slow.cl {flags}")).expect_code(2);
    assert_eq!(outcomes(&run.stdout), ["slow.cl undecided unchecked"]);
    assert_has(&run.stderr, "page.html was not written");
}

#[cfg(unix)]
#[test]
fn a_link_to_the_reference_and_a_pipe_are_not_read() {
    let folder = Folder::with(&[("class/own.cl", &saxpy(RIGHT))]);
    folder.refcl("grade saxpy --copy ex").expect_code(0);
    let mut make = std::process::Command::new("sh");
    make.args(["-c", "ln -s ../ex/reference.cl link.cl && mkfifo pipe.cl"]);
    assert!(make.current_dir(folder.path("class")).status().unwrap().success());
    let expected = [
        "class/link.cl undecided unreadable",
        "class/own.cl passed",
        "class/pipe.cl undecided unreadable",
    ];
    assert_eq!(outcomes(&folder.refcl("grade ex class --json").expect_code(2).stdout), expected);
}

#[test]
fn a_teacher_makes_an_exercise_from_a_copy() {
    let folder = Folder::with(&[("mine.cl", &saxpy(RIGHT))]);
    folder.refcl("grade saxpy --copy").expect_code(0);
    folder.refcl("grade ./saxpy saxpy/reference.cl").expect_code(0);
    folder.write("saxpy/reference.cl", saxpy("if (i < n) y[i] = a * x[i];"));
    assert_has(&folder.refcl("grade ./saxpy mine.cl").expect_code(1).stdout, "y[0] is 12");
    assert_has(&folder.refcl("grade saxpy mine.cl").expect_code(0).stderr, "write ./saxpy");

    folder.write("saxpy/reference.cl", saxpy("y[i] = a * x[i];"));
    let broken = folder.refcl("grade ./saxpy mine.cl").expect_code(2);
    assert_has(&broken.stderr, "the reference does not pass its own exercise");
    assert_eq!(broken.stdout, "");
    assert_has(&folder.refcl("grade sxapy").expect_code(2).stderr, "those are saxpy, ");
}

#[test]
fn the_environment_changes_no_verdict() {
    let folder = Folder::with(&[("mine.cl", &saxpy("y[i] += a * x[i];"))]);
    let mut command = folder.command("grade saxpy mine.cl --json");
    command.envs([("REFCL_KERNEL", "other"), ("REFCL_CHECK", "0"), ("REFCL_LABEL", "test")]);
    let plain = folder.refcl("grade saxpy mine.cl --json").expect_code(1).stdout;
    assert_eq!(refcl_tests::run(&mut command).expect_code(1).stdout, plain);
}
