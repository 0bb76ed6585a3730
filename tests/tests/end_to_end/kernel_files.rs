//! Runs each file under `tests/kernels` in several ways, all of which must give what it expects.

use std::fs;
use std::path::Path;
use std::process::Command;

use refcl_tests::kernel_file::{Expected, KernelFile};
use serde_json::Value;

include!(concat!(env!("OUT_DIR"), "/kernel_files.rs"));

const CHECKED: (&str, &str) = ("REFCL_CHECK", "1");
/// Build options and variables that must not change what a kernel does.
const VARIANTS: [(&str, &[(&str, &str)]); 5] = [
    ("", &[]),
    ("-cl-opt-disable", &[]),
    ("", &[("REFCL_SIMD", "portable")]),
    ("", &[("REFCL_BATCH", "32"), ("REFCL_THREADS", "3")]),
    ("", &[CHECKED]),
];

fn check(path: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let file = KernelFile::read(&root.join(path));
    let Expected { error_lines, findings, checked_findings, .. } = &file.expected;
    if !error_lines.is_empty() {
        return check_run(path, &file, VARIANTS[0], None);
    }
    VARIANTS.iter().for_each(|&variant| check_run(path, &file, variant, None));
    // An optimiser may do anything with a kernel that has a fault.
    let levels = if findings.is_empty() && checked_findings.is_empty() { 2 } else { 1 };
    for level in ["-O0", "-O2"].iter().take(levels).filter(|_| file.suits_spirv) {
        let options = format!("-g {level} {}", file.options);
        let module = refcl_tests::spirv::compile(&root.join(path), &options);
        check_run(path, &file, (level, &[CHECKED]), Some(&module));
    }
}

fn check_run(
    path: &str,
    file: &KernelFile,
    (options, variables): (&str, &[(&str, &str)]),
    spirv: Option<&[u8]>,
) {
    let (root, results) = (env!("CARGO_MANIFEST_DIR"), tempfile::tempdir().unwrap());
    let result = |name| results.path().join(name);
    spirv.inspect(|module| fs::write(result("module.spv"), module).unwrap());
    let mut host = Command::new(env!("CARGO_BIN_EXE_kernel-file-host"));
    host.current_dir(root).arg(path).arg(results.path()).arg(options);
    host.env("REFCL_REPORT", result("report")).envs(variables.iter().copied());
    let host = refcl_tests::run_on_driver(host.envs(file.variables.clone()));

    let text = |name| fs::read_to_string(result(name)).unwrap_or_default();
    let context = format!("{path} {options} {variables:?}\n{}{}", text("log"), host.stderr);
    assert!(host.status.success(), "{}: {context}", host.status);
    assert_eq!(error_lines(&text("log")), file.expected.error_lines, "errors of {context}");
    assert_eq!(host.stdout, file.expected.printed, "output of {context}");
    let out = fs::read(result("out")).unwrap_or_default();
    let words = out.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word));
    let expected: Vec<_> = file.expected.words.iter().map(|word| word.cast_signed()).collect();
    assert_eq!(words.take(expected.len()).collect::<Vec<_>>(), expected, "values of {context}");
    let mut findings = file.expected.findings.clone();
    if variables.contains(&CHECKED) {
        findings.extend_from_slice(&file.expected.checked_findings);
    }
    check_findings(&text("report"), &findings, &context);
}

/// The line of each error in a build log, in order. One without a place is on line 0.
fn error_lines(log: &str) -> Vec<u64> {
    let places = log.lines().filter_map(|line| Some(line.split_once(": error: ")?.0));
    let line = |place: &str| place.rsplit(':').nth(1)?.parse().ok();
    let mut lines: Vec<_> = places.map(|place| line(place).unwrap_or(0)).collect();
    lines.sort_unstable();
    lines
}

/// Every expected finding must be reported, and every reported one expected.
fn check_findings(report: &str, expected: &[(String, u64)], context: &str) {
    let findings: Vec<Value> = report.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let matches = |finding: &Value, (kind, line): &(String, u64)| {
        let mut places = finding["related"].as_array().into_iter().flatten().chain([finding]);
        finding["kind"] == *kind && places.any(|place| place["line"] == *line)
    };
    for wanted in expected {
        assert!(findings.iter().any(|it| matches(it, wanted)), "no {wanted:?} in {context}");
    }
    for finding in &findings {
        let is_expected = expected.iter().any(|it| matches(finding, it));
        assert!(is_expected, "unexpected {finding} in {context}");
    }
}
