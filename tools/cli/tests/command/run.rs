//! `refcl run`. The OpenCL program is the command's own `compare`, which calls the loader.

use serde_json::Value;

use crate::{Folder, assert_has};

const HOST: &str = "\"$UNDER_TEST\" compare k.toml --with \"\"";

fn folder(index: u32) -> Folder {
    let source = format!("kernel void k(global int *out) {{\n    out[{index}] = 1;\n}}");
    Folder::with_launch(&source, "global = 1\narguments.out = { count = 1 }")
}

#[test]
fn the_program_sees_only_refcl() {
    let ran = folder(0).refcl(&format!("run --device wide64 -- sh -c '{HOST}'")).expect_code(0);
    assert_has(&ran.stdout, "Launches on refcl wide64 (refcl ");
    // The program is `compare`, whose own reference keeps the default profile.
    let warning = "refcl: warning: the device has sub-groups of 64, and the profile of 32\n";
    assert_eq!(ran.stderr, warning);
}

#[test]
fn a_finding_in_a_grandchild_fails_the_run() {
    let folder = folder(1);
    let script = format!("{HOST}; {HOST}; true");
    let ran = folder
        .refcl(&format!("run --report r.jsonl --sarif r.sarif -- sh -c '{script}'"))
        .expect_code(1);
    assert_has(&ran.stderr, "out-of-bounds");
    let lines: Vec<Value> = folder.read("r.jsonl").lines().map(|it| it.parse().unwrap()).collect();
    assert_eq!(lines.iter().map(|it| &it["line"]).collect::<Vec<_>>(), [2, 2]);
    let sarif: Value = folder.read("r.sarif").parse().unwrap();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "out-of-bounds");
    // What is already in the report is not this run's.
    folder.refcl("run --report r.jsonl -- true").expect_code(0);
    assert_eq!(folder.read("r.jsonl").lines().count(), 2);
}

#[test]
fn the_programs_own_failure_comes_first() {
    let folder = folder(1);
    folder.refcl(&format!("run -- sh -c '{HOST}; exit 7'")).expect_code(7);
    assert_has(&folder.refcl("run -- sh -c 'kill -TERM $$'").expect_code(143).stderr, "SIGTERM");
    assert_has(&folder.refcl("run -- ./absent").expect_code(127).stderr, "cannot run ./absent");
}

#[test]
fn a_signal_to_the_command_reaches_the_program() {
    let script = "trap \"exit 9\" TERM; kill -TERM $PPID; while :; do sleep 0.01; done";
    Folder::with(&[]).refcl(&format!("run -- sh -c '{script}'")).expect_code(9);
}

#[test]
fn flags_become_variables_with_whole_paths() {
    let folder = Folder::with(&[]);
    let ran = folder
        .refcl("run --check --allow-empty --seed 5 --threads 3 --capture here env")
        .expect_code(0);
    let capture =
        format!("REFCL_CAPTURE={}\n", folder.path("here").canonicalize().unwrap().display());
    for line in ["REFCL_CHECK=1\n", "REFCL_SEED=5\n", "REFCL_THREADS=3\n", &capture] {
        assert_has(&ran.stdout, line);
    }
}

#[test]
fn a_sycl_program_is_allowed_the_device_unless_the_user_has_a_list() {
    let (folder, name) = (Folder::with(&[]), "SYCL_DEVICE_ALLOWLIST");
    let ran = refcl_tests::run(folder.command("run -- env").env_remove(name));
    assert_has(&ran.stdout, "SYCL_DEVICE_ALLOWLIST=BackendName:opencl\n");
    let ran = refcl_tests::run(folder.command("run -- env").env(name, "DeviceType:gpu"));
    assert_has(&ran.stdout, "SYCL_DEVICE_ALLOWLIST=DeviceType:gpu\n");
}

#[test]
fn other_drivers_that_the_environment_names_are_dropped() {
    let folder = Folder::with(&[]);
    let ran = refcl_tests::run(folder.command("run -- env").env("OCL_ICD_FILENAMES", "other.so"));
    assert!(!ran.expect_code(0).stdout.contains("OCL_ICD_FILENAMES"));
}

#[test]
fn a_bad_flag_stops_the_run_before_it_starts() {
    for (flag, cause) in [
        ("--threads 0", "expected a number from 1"),
        ("--device warp", "expected default, opencl30"),
        ("--suppress absent.toml", "absent.toml"),
        ("--report absent/r.jsonl", "cannot write"),
    ] {
        let ran = Folder::with(&[]).refcl(&format!("run {flag} -- echo started")).expect_code(2);
        assert_has(&ran.stderr, cause);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn finds_the_driver_that_cargo_built_with_it() {
    let folder = Folder::with(&[]);
    let mut command = folder.command("run -- true");
    assert!(command.env_remove("REFCL_DRIVER").status().unwrap().success());
}
