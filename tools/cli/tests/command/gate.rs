//! What a project needs to turn the checks on: severities, a baseline, labels and coverage.

use crate::{Folder, assert_has};

const LAUNCH: &str = "global = 4\n[arguments]\nout = { count = 4 }";
const FAULT: &str = "    out[4 + get_global_id(0)] = 1;\n";

fn with_body(body: &str) -> Folder {
    Folder::with_launch(&kernel(body), LAUNCH)
}

fn kernel(body: &str) -> String {
    format!("kernel void k(global int *out) {{\n{body}}}\n")
}

#[test]
fn a_launch_is_checked_unless_that_is_refused() {
    let folder = with_body("    out[0] = get_global_id(0);\n");
    assert_has(
        &folder.refcl("launch k.toml").expect_code(1).stderr,
        "(shared-element) [data-race]",
    );
    assert_eq!(folder.refcl("launch --no-check k.toml").expect_code(0).stderr, "");
}

#[test]
fn a_warning_fails_only_a_strict_run() {
    let folder = with_body("    out[0] = 1;\n");
    assert_has(&folder.refcl("launch k.toml").expect_code(0).stderr, "0 errors, 1 warning");
    assert_has(&folder.refcl("launch --strict k.toml").expect_code(1).stderr, "with --strict");
}

#[test]
fn a_baseline_accepts_what_it_has_wherever_that_moves() {
    let (folder, launch) = (with_body(FAULT), "launch k.toml --baseline known.jsonl");
    assert_has(&folder.refcl(launch).expect_code(2).stderr, "--update-baseline writes one");
    folder.refcl(&format!("{launch} --update-baseline")).expect_code(0);
    folder.write(
        "known.jsonl",
        format!("\u{feff}\r\n{}", folder.read("known.jsonl").replace('\n', "\r\n")),
    );
    folder.write(
        "k.cl",
        format!("// Moved.\n\n{}", kernel("\tout[ 4+get_global_id(0) ]=1; // Reformatted.\n")),
    );
    let accepted = folder.refcl(launch).expect_code(0).stderr;
    assert_has(&accepted, "no findings\nrefcl: the baseline accepts 1 other finding");
    assert!(!accepted.contains("error"), "{accepted}");

    for added in [FAULT, &FAULT.replace('4', "5")] {
        folder.write("k.cl", kernel(&format!("{FAULT}{added}")));
        assert_has(&folder.refcl(launch).expect_code(1).stderr, "k.cl:3:5: error");
    }
    folder.write("k.cl", kernel(""));
    let stale = folder.refcl(&format!("{launch} --strict")).expect_code(0).stderr;
    assert_has(
        &stale,
        "the baseline's out-of-bounds at `out[4+get_global_id(0)]=1;` was not found",
    );
    folder.refcl(&format!("{launch} --update-baseline")).expect_code(0);
    assert_eq!(folder.read("known.jsonl"), "");
    folder.refcl("launch k.toml --baseline k.cl --update-baseline").expect_code(2);
    assert_eq!(folder.read("k.cl"), kernel(""));
}

#[test]
fn a_baseline_accepts_no_other_side_of_a_race_and_no_other_caller() {
    let helper = "void put(global int *p, int i) { p[i] = 1; }\n";
    let race =
        "    local int l[4]; int i = get_local_id(0);\n    l[i] = i;\n    out[i] = l[3 - i];\n";
    for (body, old, new) in [(race, "3 - i", "i ^ 1"), ("    put(out, 9);\n", "9", "-9")] {
        let (folder, launch) = (with_body(""), "launch k.toml --baseline known.jsonl");
        folder.write("k.cl", helper.to_owned() + &kernel(body));
        folder.refcl(&format!("{launch} --update-baseline")).expect_code(0);
        folder.refcl(launch).expect_code(0);
        folder.write("k.cl", helper.to_owned() + &kernel(&body.replace(old, new)));
        assert_has(&folder.refcl(launch).expect_code(1).stderr, new);
    }
}

#[test]
fn a_baseline_keeps_the_entries_of_checks_that_are_off() {
    let folder = with_body("    out[0] = get_global_id(0);\n");
    let update = "launch k.toml --baseline known.jsonl --update-baseline";
    folder.refcl(update).expect_code(0);
    let known = folder.read("known.jsonl");
    assert_eq!(folder.refcl(&format!("{update} --no-check")).expect_code(0).stderr, "");
    assert_eq!(folder.read("known.jsonl"), known);
}

#[test]
fn the_first_launches_are_counted_for_each_source() {
    let folder = with_body("");
    folder.write("racy.cl", kernel("    out[0] = get_global_id(0);\n"));
    folder.write("racy.toml", folder.read("k.toml").replace("k.cl", "racy.cl"));
    folder.refcl("launch --check-first 1 k.toml racy.toml").expect_code(1);
    let unchecked = folder.refcl("launch --no-check --check-first 1 racy.toml").expect_code(2);
    assert_has(&unchecked.stderr, "nothing was checked");
}

#[test]
fn a_run_that_fails_drops_nothing_from_the_baseline() {
    let (folder, update) = (Folder::with_host(), "--baseline known.jsonl --update-baseline");
    folder.run_script(update, "sh host launch:bad").expect_code(0);
    let known = folder.read("known.jsonl");
    folder.run_script(update, "sh host launch:good; exit 3").expect_code(3);
    assert_eq!(folder.read("known.jsonl"), known);
}

#[test]
fn a_suppression_that_covers_nothing_is_named() {
    let folder = with_body(FAULT);
    folder.write("rules.toml", "version = 1\n[[suppress]]\nline = 2\n[[suppress]]\nkind = 'printf'\n[[suppress]]\nkind = 'nan'");
    let stderr = folder.refcl("launch k.toml --suppress rules.toml").expect_code(0).stderr;
    assert_has(&stderr, "a suppression covers no finding (rule 2, printf)");
    assert!(!stderr.contains("rule 3"), "{stderr}");
    assert_has(&stderr, "other findings were left out by 1 suppression");
}

#[test]
fn a_finding_says_which_process_launch_and_test_made_it() {
    let folder = Folder::with_host();
    let script = "echo $$ > id; REFCL_LABEL='second test' exec sh host launch:good launch:bad";
    let stderr = folder.run_script("--report found.jsonl", script).expect_code(1).stderr;
    assert_has(&stderr, "  during: second test\n");
    let found: serde_json::Value = serde_json::from_str(&folder.read("found.jsonl")).unwrap();
    assert_eq!(found["process"].to_string(), folder.read("id").trim());
    assert_eq!((&found["launch"], &found["label"]), (&2.into(), &"second test".into()));
}

#[test]
fn sources_that_are_given_as_text_can_be_saved() {
    let folder = Folder::with_host();
    folder
        .run_script("--save-sources kept", "sh host launch:good launch:good; sh host launch:good")
        .expect_code(0);
    let [name] = &folder.list("kept", ".cl")[..] else { panic!("one text has one name") };
    assert_has(&folder.read(format!("kept/{name}")), "kernel void racy");
}

#[test]
fn only_the_first_launches_can_be_checked() {
    let run = Folder::with_host().run_script(
        "--check --check-first 2",
        "sh host launch:racy launch:racy launch:racy launch:good",
    );
    let stderr = run.expect_code(1).stderr;
    assert_has(&stderr, "4 launches of 2 kernels, 3 of them checked");
    assert_has(&stderr, "in kernel 'racy' (2 times)");
}

#[test]
fn coverage_adds_up_the_work_items_of_all_processes() {
    let source = "int unused(int x) {\n    return x;\n}\n".to_owned()
        + &kernel(
            "    int me = get_global_id(0);\n    if (me > 0)\n        out[me] = 1;\n    if (me > 9)\n        out[me] = 2;\n",
        );
    let folder = with_body("");
    folder.write("k.cl", source);
    folder.write("lines.info", "TN:refcl_1\nSF:old.cl\nDA:1,1\nend_of_record\n");
    let script =
        "\"$UNDER_TEST\" launch k.toml k.toml k.toml; \"$UNDER_TEST\" launch --no-check k.toml";
    folder.run_script("--coverage lines.info", script).expect_code(0);
    let text = folder.read("lines.info");
    assert_eq!(text.matches("SF:").count(), 1, "{text}");
    for line in [
        "FNDA:0,unused",
        "FNDA:16,k",
        "DA:2,0",
        "DA:5,16",
        "DA:7,12",
        "DA:9,0",
        ",0,12",
        ",1,4",
        "BRF:4\nBRH:3",
    ] {
        assert_has(&text, &format!("{line}\n"));
    }
}

#[test]
fn oclgrinds_words_are_answered_with_ours() {
    let folder = with_body("    out[get_global_id(0)] = N;\n");
    assert_has(&folder.refcl("run --data-races true").expect_code(2).stderr, "use --check");
    let mut launch = folder.command("launch k.toml --build-options '-DN=7 -w'");
    let run = refcl_tests::run(launch.env("OCLGRIND_INST_COUNTS", "1")).expect_code(0);
    assert_has(
        &run.stderr,
        "OCLGRIND_INST_COUNTS is Oclgrind's, and refcl does not read it: use --stats",
    );
    assert_has(&run.stdout, "7");
}

#[test]
fn a_noinit_buffer_is_unwritten() {
    let source = kernel("    out[get_global_id(0)] += 1;\n");
    let folder =
        Folder::with(&[("k.cl", &source), ("k.sim", "k.cl\nk\n1 1 1\n1 1 1\n<size=4 noinit>")]);
    assert_has(&folder.refcl("launch k.sim").expect_code(1).stderr, "[uninitialized]");
}
