//! A run passes only if it was checked, and no finding is lost on its way to the exit status.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::Value;

use crate::{Folder, assert_has};

/// The kind and the count of each line of the report `r.jsonl`.
fn reported(folder: &Folder) -> Vec<String> {
    let brief = |line: &str| {
        let line: Value = line.parse().unwrap();
        format!("{} {}", line["kind"].as_str().unwrap(), line["count"])
    };
    folder.read("r.jsonl").lines().map(brief).collect()
}

#[test]
fn the_summary_adds_up_the_launches_of_all_processes() {
    let script = "sh host launch:good launch:good exit-abruptly; REFCL_CHECK=0 sh host launch:racy";
    assert_eq!(
        Folder::with_host().run_script("--check", script).expect_code(0).stderr,
        "refcl: 3 launches of 2 kernels, 2 of them checked; checks: bounds and other faults, data \
         races, uninitialised values, mistakes of the host\nrefcl: no findings\n"
    );
}

#[test]
fn a_run_that_checked_nothing_does_not_pass() {
    let folder = Folder::with_host();
    for flag in ["--check", "--check-overflow", "--check-nan"] {
        let stderr = folder.run_script(flag, "true").expect_code(2).stderr;
        assert_has(&stderr, "nothing was checked");
        assert!(!stderr.contains("no findings"), "{stderr}");
        folder.run_script(&format!("{flag} --allow-empty"), "true").expect_code(0);
        folder.run_script(flag, "sh host launch:good").expect_code(0);
    }
    folder.run_script("--check", "exit 7").expect_code(7);
    folder.run_script("--check", "REFCL_CHECK= sh host launch:good").expect_code(2);
    assert_eq!(folder.run_script("", "true").expect_code(0).stderr, "");
}

#[test]
fn each_pattern_must_match_a_launch() {
    let (folder, script) = (Folder::with_host(), "sh host launch:good launch:racy");
    let stderr = folder.run_script("--check --kernel g*,rcay", script).expect_code(2).stderr;
    assert_has(&stderr, "no kernel that matches 'rcay' was launched");
    assert_has(&stderr, "include good, racy");
    folder.run_script("--check --kernel g*,rcay --allow-empty", script).expect_code(0);
    folder.run_script("--check --kernel racy,typo", script).expect_code(1);
    folder.run_script("--kernel typo", script).expect_code(2);
}

#[test]
fn a_fault_in_a_kernel_that_is_left_out_is_mentioned() {
    let ran = Folder::with_host().run_script("--kernel good", "sh host launch:good launch:bad");
    assert_has(&ran.expect_code(0).stderr, "left-out: kernel 'bad' has a fault");
}

#[test]
fn a_command_inside_a_run_counts_in_it() {
    let folder = Folder::with_launch(
        "kernel void k(global int *p) { *p = 1; }",
        "global = 1\narguments.p = [0]",
    );
    let script = "\"$UNDER_TEST\" launch k.toml 2>/dev/null; true";
    assert_has(
        &folder.run_script("--check", script).expect_code(0).stderr,
        "1 launch of 1 kernel;",
    );
    folder.write("k.cl", "kernel void k(global int *p) { p[1] = 1; }");
    folder.run_script("--check", script).expect_code(1);
}

#[test]
fn the_loaders_variable_alone_brings_the_settings_and_takes_the_findings() {
    let folder = Folder::with_host();
    let script = "env -i OCL_ICD_VENDORS=\"$OCL_ICD_VENDORS\" /bin/sh host launch:racy";
    assert_has(
        &folder.run_script("--check --report r.jsonl", script).expect_code(1).stderr,
        "data-race",
    );
    assert_eq!(reported(&folder), ["data-race 1"]);
}

#[test]
fn tests_may_clean_the_temporary_folder_or_have_no_room_in_it() {
    let folder = Folder::with_host();
    folder.write("tmp/old", "");
    let run = |script: &str| {
        refcl_tests::run(
            folder.command("run -- sh -c").arg(script).env("TMPDIR", folder.path("tmp")),
        )
    };
    run("sh host launch:bad; rm -r tmp/*").expect_code(1);
    run("rm -r tmp; sh host launch:bad").expect_code(1);
    run("sh host launch:good").expect_code(0);
}

#[test]
fn a_run_whose_folder_is_removed_keeps_its_findings_and_does_not_pass() {
    let (folder, remove) = (Folder::with_host(), "rm -r \"${OCL_ICD_VENDORS:?}\"");
    folder.run_script("", &format!("sh host launch:bad; {remove}")).expect_code(1);
    assert_has(&folder.run_script("", remove).expect_code(2).stderr, "folder was removed");
}

#[test]
fn another_user_reaches_the_driver_the_suppressions_and_the_verdict() {
    let folder = Folder::with_host();
    std::fs::set_permissions(folder.path(""), PermissionsExt::from_mode(0o700)).unwrap();
    std::fs::copy(refcl_tests::driver(), folder.path("driver.so")).unwrap();
    folder.write("known.toml", "version = 1\n[[suppress]]\nkernel = 'racy'");
    let script = "umask 77; exec \"$UNDER_TEST\" run --check --suppress known.toml --report r.jsonl \
                  -- sh -c \"$0\"";
    let run = |program: &str| {
        let mut command = folder.command("run -- sh -c");
        refcl_tests::run(command.args([&format!("REFCL_DRIVER=driver.so; {script}"), program]))
    };
    let modes = "cd $OCL_ICD_VENDORS; stat -c %a .. . $REFCL_REPORT_COPY; \
                 find $(cat *.icd) $REFCL_SUPPRESS -perm -o=r -path \"$PWD/*\" | wc -l";
    assert_eq!(run(modes).stdout, "711\n755\n666\n2\n");
    if rustix::process::geteuid().is_root() {
        folder.write("r.jsonl", "");
        run("sh host become-nobody launch:racy launch:bad").expect_code(1);
        assert_eq!(reported(&folder), ["out-of-bounds 2"]);
    }
}

#[test]
fn the_program_may_close_and_reuse_every_descriptor() {
    let folder = Folder::with_host();
    let steps = "close-descriptors launch:good close-descriptors open:mine launch:bad exit";
    assert_has(
        &folder.run_script("", &format!("sh host {steps}")).expect_code(1).stderr,
        "2 launches",
    );
    assert_eq!(folder.read("mine"), "");
}

#[test]
fn an_error_that_cannot_be_written_down_still_fails_the_run() {
    let script = "ulimit -n 64; sh host launch:good use-up-descriptors launch:bad";
    let ran = Folder::with_host().run_script("", script).expect_code(1);
    assert_has(&ran.stderr, "could not pass on errors");
}

#[test]
fn a_process_that_gets_no_platform_leaves_the_run_undecided() {
    let ran = Folder::with_host().run_script("", "REFCL_SEED=x sh host launch:good; true");
    assert_has(&ran.expect_code(2).stderr, "offered no platform: REFCL_SEED=x");
}

#[test]
fn work_that_is_pending_at_exit_is_judged_or_said_not_to_be() {
    let folder = Folder::with_host();
    folder.run_script("", "sh host enqueue:slow enqueue:good exit").expect_code(1);
    for steps in ["enqueue-gated:good exit", "enqueue-gated:good exit-abruptly"] {
        let ran = folder.run_script("", &format!("sh host {steps}")).expect_code(2);
        assert_has(&ran.stderr, "a launch of kernel 'good' never finished");
    }
}

#[test]
fn without_the_command_the_report_tells_of_pending_work() {
    let lines = |steps: &str| {
        let (folder, mut host) = (Folder::with_host(), Command::new("sh"));
        host.args(["host", steps]).current_dir(folder.path("")).env("REFCL_REPORT", "r.jsonl");
        refcl_tests::run_on_driver(&mut host).expect_code(0);
        reported(&folder)
    };
    assert_eq!(lines("enqueue:slow exit"), ["out-of-bounds 2"]);
    assert_eq!(lines("enqueue-gated:bad exit"), ["unchecked 1"]);
    let endless = lines("enqueue:endless exit");
    assert!(
        endless[0].starts_with("out-of-bounds") && endless[1..] == ["unchecked 1"],
        "{endless:?}"
    );
}

#[test]
fn a_program_that_has_exited_is_not_called_back() {
    let ran = Folder::with_host()
        .run_script("", "sh host enqueue:slow enqueue-with-callback:slow enqueue:slow exit");
    assert_has(&ran.expect_code(1).stderr, "out-of-bounds");
}

#[test]
fn a_launch_that_is_killed_has_reported_what_it_found() {
    let folder = Folder::with_host();
    let script = "sh host launch:endless 2>said &
        until grep -qs data-race said; do sleep 0.05; done; kill -KILL $!; wait; cp r.jsonl then";
    let stderr = folder.run_script("--check --report r.jsonl", script).expect_code(1).stderr;
    assert_has(&folder.read("said"), "still runs: out-of-bounds: host.cl:6:5");
    assert_has(&folder.read("then"), "\"out-of-bounds\"");
    assert_has(&folder.read("then"), "\"data-race\"");
    assert_has(&stderr, "seen at least once in kernel 'endless'");
    assert_has(&stderr, "a launch of kernel 'endless' never finished");
    assert_eq!(reported(&folder).last().unwrap(), "unchecked 1");
}

#[test]
fn a_launch_that_ends_leaves_no_trace_of_its_first_sightings() {
    let folder = Folder::with_host();
    let ran = folder.run_script("--report r.jsonl", "sh host launch:bad launch:bad").expect_code(1);
    assert_has(&ran.stderr, "in kernel 'bad' (4 times)");
    assert_eq!(reported(&folder), ["out-of-bounds 2"; 2]);
    assert!(folder.read("r.jsonl").lines().all(|line| line.starts_with('{')));
}

#[test]
fn a_process_left_in_the_background_is_waited_for_or_said_to_be_running() {
    let folder = Folder::with_host();
    let after_parent = "(while kill -0 $$ 2>/dev/null; do sleep 0.01; done; sh host launch:bad) &";
    folder.run_script("", after_parent).expect_code(1);

    let stays = "sh host launch:good open:ready await:done & until [ -e ready ]; do sleep 0.01; done; echo $!";
    let ran = folder.run_script("", stays);
    let left = ran.stdout.lines().find_map(|line| line.parse().ok()).unwrap();
    let left = rustix::process::Pid::from_raw(left).unwrap();
    rustix::process::kill_process(left, rustix::process::Signal::KILL).unwrap();
    assert_has(&ran.expect_code(2).stderr, "still running");
}

#[test]
fn only_a_rule_that_names_the_kind_accepts_what_was_not_judged() {
    let (folder, script) = (Folder::with_host(), "sh host enqueue-gated:good exit");
    folder.write("s.toml", "version = 1\n[[suppress]]\nkernel = 'good'");
    folder.run_script("--suppress s.toml", script).expect_code(2);
    folder.write("s.toml", "version = 1\n[[suppress]]\nkind = 'unchecked'");
    folder.run_script("--suppress s.toml", script).expect_code(0);
    folder.run_script("--check --suppress s.toml", "true").expect_code(2);
}
