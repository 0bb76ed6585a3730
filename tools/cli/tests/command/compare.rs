//! `refcl compare`. The other driver is refcl's own, with a profile that makes it differ.

use refcl_tests::Finished;
use serde_json::{Value, json};

use crate::{Folder, assert_has};

/// Only the other driver takes its settings from the environment.
fn compare(folder: &Folder, flags: &str) -> Finished {
    let mut command = folder.command(&format!("compare k.toml {flags} --with"));
    refcl_tests::run(command.arg(refcl_tests::driver()).env("REFCL_DEVICE", "embedded"))
}

fn with_body(body: &str) -> Folder {
    let source = format!("kernel void k(global int *out) {{\n{body}\n}}");
    Folder::with_launch(&source, "global = 2\narguments.out.count = 2")
}

#[test]
fn a_difference_names_the_work_item_and_line_that_wrote_it() {
    let source = "void invert(global float *p, float x) {
        p[0] = 9;
        p[0] += x;
        p[0] = 1 / x;
    }
    kernel void k(global float *out) {
        invert(out + 3 - get_global_id(0), get_global_id(0) + 1);
    }";
    let folder = Folder::with_launch(source, "global = 4\nlocal = 2\narguments.out.count = 4");
    let text = compare(&folder, "--ulps 0").expect_code(1).stdout;
    assert_has(&text, "out: 1 of 4 differ, 1 beyond the tolerance\n    worst: 1 ULP\n");
    assert_has(&text, "out[1] is 0.3333333 (0x3eaaaaaa), but should be 0.33333334 (0x3eaaaaab)");
    assert_has(&text, "work-item [2, 0, 0] of work-group [1, 0, 0] at k.cl:4:");
    assert_has(&text, "called from k.cl:7:");

    compare(&folder, "--relative 1e-8").expect_code(1);
    compare(&folder, "--relative 1e-6").expect_code(0);
    compare(&folder, "--absolute 1e-7").expect_code(0);
    let report: Value = compare(&folder, "--ulps 1 --json").expect_code(0).stdout.parse().unwrap();
    assert_eq!(report["totals"]["within_tolerance"], 1);
    let buffer = &report["launches"][0]["buffers"][0];
    assert_eq!(buffer["histogram"], json!([{ "up_to": 1, "count": 1 }]));
    assert_eq!(buffer["first"]["writer"]["line"], 4);
}

#[test]
fn integers_must_be_equal() {
    let folder = with_body("out[get_global_id(0)] = __OPENCL_VERSION__;");
    assert_has(&compare(&folder, "--ulps 1000").expect_code(1).stdout, "out[0] is 120");
}

#[test]
fn a_race_earns_a_warning() {
    let text = compare(&with_body("*out = get_global_id(0);"), "").expect_code(0).stdout;
    assert_has(&text, "may not be the device's fault\n    k.cl:2:");
}

#[test]
fn a_hang_is_a_result_and_the_run_goes_on() {
    let endless = "#ifdef __EMBEDDED_PROFILE__\nfor (ulong n = 1; n; n++) *out = n;\n#endif";
    let (hanging, sound) = (with_body(endless), with_body("out[get_global_id(0)] = 1;"));
    let flags = format!("'{}' --timeout 3", sound.path("k.toml").display());
    assert_has(&compare(&hanging, &flags).expect_code(1).stdout, "1 identical, 1 hung");
}

#[test]
fn a_crash_is_a_result() {
    let folder =
        with_body("#ifdef __EMBEDDED_PROFILE__\nfor (ulong n = 1; n; n++) *out = n;\n#endif");
    // The limit on processor time ends the process that holds the driver.
    let script = "ulimit -c 0; ulimit -t 1; \"$UNDER_TEST\" compare k.toml --with refcl";
    let ran = folder.refcl(&format!("run --device embedded -- sh -c '{script}'")).expect_code(1);
    assert_has(&ran.stdout, "k.toml: crashed\n  signal");
}

#[test]
fn a_crash_does_not_quote_what_an_earlier_launch_said() {
    let endless = "#ifdef __EMBEDDED_PROFILE__\nfor (ulong n = 1; n; n++) *out = n;\n#endif";
    let folder = with_body(endless);
    folder.write("a.cl", folder.read("k.cl").replace(endless, "*out = 1 / *out;"));
    folder.write("a.toml", folder.read("k.toml").replace("k.cl", "a.cl"));
    let script = "ulimit -c 0; ulimit -t 1; \"$UNDER_TEST\" compare a.toml k.toml --with refcl";
    let ran = folder.refcl(&format!("run --device embedded -- sh -c '{script}'")).expect_code(1);
    assert_has(&ran.stdout, "k.toml: crashed");
    assert!(!ran.stdout.contains("last said"), "{}", ran.stdout);
}

#[test]
fn what_cannot_be_compared_gives_status_2() {
    let folder = with_body("double d = 1; out[get_global_id(0)] = d;");
    assert_has(
        &compare(&folder, "").expect_code(2).stdout,
        "not compared\n  the program did not build",
    );
    assert_has(
        &folder.refcl("compare k.toml --with ./k.cl").expect_code(2).stderr,
        "cannot use ./k.cl",
    );
    assert_has(
        &folder.refcl("compare absent --with refcl").expect_code(2).stderr,
        "absent does not exist",
    );
}

#[test]
fn refcl_gets_the_profile_that_each_launch_asks_for() {
    let folder = with_body("out[get_global_id(0)] = as_int(1.0f / (get_global_id(0) + 3));");
    folder.write("embedded.toml", format!("device = 'embedded'\n{}", folder.read("k.toml")));
    let compared = folder.refcl("compare k.toml embedded.toml k.toml --with refcl");
    assert_has(&compared.expect_code(0).stdout, "3 identical");
}
