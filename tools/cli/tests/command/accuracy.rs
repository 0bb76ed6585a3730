//! `refcl accuracy`, on refcl's own driver.

use serde_json::Value;

use crate::{Folder, assert_has};

#[test]
fn every_function_of_refcls_is_correctly_rounded() {
    let ran = Folder::with(&[]).refcl("accuracy --with refcl --samples 256 --json").expect_code(0);
    let report: Value = ran.stdout.parse().unwrap();
    let functions = report["functions"].as_array().unwrap();
    assert!(functions.len() > 200);
    for function in functions {
        assert_eq!(function["correctly_rounded"], 1.0, "{function}");
        assert!(function["worst"]["ulps"].as_f64().unwrap() <= 0.5, "{function}");
    }
}

#[test]
fn rounding_toward_zero_is_within_one_bound_and_over_another() {
    let folder = Folder::with(&[]);
    let mut command =
        folder.command("accuracy --with refcl --types float --functions x/y,x*y --samples 4096");
    let text = refcl_tests::run(command.env("REFCL_DEVICE", "embedded")).expect_code(1).stdout;
    let row = |name| text.lines().find(|line| line.starts_with(name)).unwrap();
    assert_has(row("x/y"), " 1.00     2.5 ");
    assert_has(row("x*y"), "OVER THE BOUND");
    assert!(!row("x/y").contains("OVER"));
}
