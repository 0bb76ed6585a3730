//! `refcl lesson`.

use crate::page::launches;
use crate::{Folder, assert_has};

/// Each lesson, with the start of its flawed kernel's first piece of advice.
const FLAWS: [(&str, &str); 8] = [
    ("index-space", "An access outside"),
    ("divergence", "Lanes diverge"),
    ("coalescing", "Accesses to 'in' are not coalesced"),
    ("bank-conflicts", "Bank conflicts on 'tile'"),
    ("barriers", "Two work-items access the same byte"),
    ("atomics", "Two work-items access the same byte"),
    ("reduction", "Atomics on 'total' queue up"),
    ("float-order", "Rounding swallows"),
];

#[test]
fn every_lesson_shows_its_flaw_and_then_fixes_it() {
    let folder = Folder::with(&[]);
    let list = folder.refcl("lesson").expect_code(0).stdout;
    let names = list.lines().map_while(|line| line.split_whitespace().next());
    assert_eq!(names.collect::<Vec<_>>(), FLAWS.map(|(name, _)| name));
    for (name, flaw) in FLAWS {
        folder.refcl(&format!("lesson {name}")).expect_code(0);
        let [flawed, fixed] = &launches(&folder.read(format!("{name}.html")))[..] else {
            panic!("{name} does not make two launches");
        };
        assert_has(&flawed["counts"]["advice"][0]["title"].to_string(), flaw);
        assert_eq!(fixed["counts"]["advice"].to_string(), "[]", "{name}");
    }
}

#[test]
fn a_copy_runs_and_is_never_overwritten() {
    let folder = Folder::with(&[]);
    folder.refcl("lesson coalescing --copy").expect_code(0);
    folder.refcl("launch coalescing --explain page.html").expect_code(0);
    folder.write("coalescing/kernels.cl", "mine");
    assert_has(&folder.refcl("lesson coalescing --copy").expect_code(2).stderr, "exists already");
    assert_eq!(folder.read("coalescing/kernels.cl"), "mine");
}

#[test]
fn a_copy_keeps_its_text_and_opens_on_the_kernel_that_was_edited() {
    let folder = Folder::with(&[]);
    assert_has(
        &folder.refcl("lesson index-space --copy mine").expect_code(0).stdout,
        "refcl lesson ",
    );
    folder.refcl("lesson mine").expect_code(0);
    let title = folder.read("mine/lesson.txt").lines().next().unwrap().to_owned();
    assert_has(&folder.read("mine.html"), &format!(r#"{{"record":"lesson","text":"{title}"#));
    assert!(!folder.read("mine.html").contains(r#""opens_on":"#));

    let source = folder.read("mine/kernels.cl");
    let (flawed, fixed) = source.split_once("void fixed").unwrap();
    let edit = |added| {
        let fixed = fixed.replacen('{', &format!("{{ {added}"), 1);
        folder.write("mine/kernels.cl", format!("{flawed}void fixed{fixed}"));
    };
    edit("barrier(CLK_LOCAL_MEM_FENCE);");
    folder.refcl("lesson ./mine").expect_code(0);
    assert_has(&folder.read("mine.html"), r#""opens_on":1"#);
    folder.refcl("launch mine --explain page.html").expect_code(1);
    assert_has(&folder.read("page.html"), r#""opens_on":0"#);
    edit("if (get_global_id(0) == 0) barrier(CLK_LOCAL_MEM_FENCE);");
    folder.refcl("lesson ./mine").expect_code(1);
    edit("oops;");
    folder.refcl("lesson ./mine").expect_code(2);
    assert_has(&folder.read("mine.html"), r#""record":"refusal""#);
}

#[test]
fn a_teachers_folder_is_a_lesson() {
    let launch = |value| {
        format!("version = 2\nsource = 'k.cl'\nglobal = 1\narguments.out.expect = [{value}]")
    };
    let folder = Folder::with(&[
        ("week 1/lesson.txt", "\u{feff}Zähler\r\nOne paragraph.\r\n"),
        ("week 1/k.cl", "kernel void k(global int *out) { *out = 7; }"),
        ("week 1/better.toml", &launch(7)),
        ("week 1/flawed-first.toml", &launch(8)),
    ]);
    let run = folder.refcl("lesson 'week 1' -q").expect_code(0);
    assert_has(&run.stdout, "Zähler\n\nOne paragraph.\n\n== flawed-first ==\n\n== better ==");
    assert_eq!(launches(&folder.read("week 1.html")).len(), 2);
    folder.write("week 1/better.toml", launch(8));
    folder.refcl("lesson 'week 1'").expect_code(1);
    assert_has(
        &folder.refcl("lesson .").expect_code(2).stderr,
        "lesson.txt: error: there is no such",
    );
    assert_has(&folder.refcl("lesson week").expect_code(2).stderr, "those are index-space, ");
}

#[test]
fn the_manuals_session_of_the_debugger_fits_the_lesson_on_barriers() {
    let folder = Folder::with(&[("script", "break 6 item 5\ncontinue\nprint tile[id + 1]\n")]);
    let run = folder.refcl("lesson barriers --debug-script script").expect_code(0);
    assert_has(&(run.stdout + &run.stderr), "tile[id + 1] = 6\n");
}

#[test]
fn an_endless_loop_in_a_lesson_ends() {
    let folder = Folder::with(&[
        ("mine/lesson.txt", "Mine\n\nIt never ends."),
        ("mine/k.cl", "kernel void k(global int *o) { for (ulong k = 1; k; k += 2) *o += 1; }"),
        ("mine/k.toml", "version = 2\nsource = 'k.cl'\nglobal = 1\narguments.o = [0]"),
    ]);
    assert_has(&folder.refcl("lesson ./mine").expect_code(1).stderr, "step-limit");
}
