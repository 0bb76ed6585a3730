//! The names of sources that are given as text, and findings that have one cause.

use refcl_tests::context;

use super::checked::run;
use super::raw::*;

/// Builds and runs a kernel that a generator has unrolled, in two sizes.
fn unrolled() {
    let context = context();
    for count in [2, 3] {
        let lines = String::from_iter((1..=count).map(|index| format!("p[{index}] = {count};\n")));
        let source = format!("{}kernel void k(global int *p) {{\n{lines}}}", "\n".repeat(count));
        run(&context, &source, &[buffer_of(&context, [0; 4])]);
    }
}

#[test]
fn a_line_that_is_unrolled_and_rebuilt_is_one_finding() {
    let stderr = in_own_process(&[], unrolled).stderr;
    assert_eq!(stderr.matches("[out-of-bounds]").count(), 1, "{stderr}");
    assert!(stderr.contains("note: the same happens here"), "{stderr}");
}

#[test]
fn a_suppression_may_still_count_the_sources() {
    let folder = tempfile::tempdir().unwrap();
    let rules = folder.path().join("rules.toml");
    std::fs::write(&rules, "version = 1\n[[suppress]]\nfile = 'program-1.cl'").unwrap();
    let stderr = in_own_process(&[("REFCL_SUPPRESS", rules.to_str().unwrap())], unrolled).stderr;
    assert!(stderr.contains("p[1] = 3;") && !stderr.contains("p[1] = 2;"), "{stderr}");
}
